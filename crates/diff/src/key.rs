//! Hashes that stand for instructions.

use spirv_opt_core::{Id, Inst, IrContext};

/// A hash that is the same on every host. A collision can only make the diff longer: lines are
/// compared word by word before they are shown as unchanged.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Key(u64);

impl Key {
    /// The key of nothing.
    pub(crate) const EMPTY: Key = Key(0);

    pub(crate) fn of(value: impl Into<u64>) -> Key {
        Key::EMPTY.with(value)
    }

    pub(crate) fn with(self, value: impl Into<u64>) -> Key {
        const ODD_GOLDEN_RATIO: u64 = 0x9E37_79B9_7F4A_7C15;
        let mixed = (self.0.rotate_left(23) ^ value.into()).wrapping_add(ODD_GOLDEN_RATIO);
        let mixed = mixed.wrapping_mul(ODD_GOLDEN_RATIO);
        Key(mixed ^ mixed >> 29)
    }

    pub(crate) fn with_words(self, words: &[u32]) -> Key {
        words.iter().fold(self, |key, word| key.with(*word))
    }

    /// Like `with`, but the order of the calls does not matter.
    pub(crate) fn with_unordered(self, other: Key) -> Key {
        Key(self.0.wrapping_add(other.0))
    }

    /// Itself, unless it is the key of nothing.
    pub(crate) fn some(self) -> Option<Key> {
        (self != Key::EMPTY).then_some(self)
    }

    /// The key of all but the result of `inst`, where `id` says what each id counts as.
    pub(crate) fn of_inst<T: Into<u64>>(
        ctx: &IrContext,
        inst: Inst,
        mut id: impl FnMut(Id) -> T,
    ) -> Key {
        let head = Key::of(ctx.op(inst).0)
            .with(ctx.result_type(inst).some().map_or(0, |it| id(it).into()));
        let operands = ctx.operands(inst).iter().zip(ctx.id_mask(inst));
        operands.fold(head, |key, (word, is_id)| match is_id {
            true => key.with(id(Id::new(*word))),
            false => key.with(*word),
        })
    }
}

impl From<Key> for u64 {
    fn from(key: Key) -> u64 {
        key.0
    }
}
