//! The memory operands of loads, stores and copies.

use smallvec::SmallVec;
use spirv_opt_core::grammar::{MemoryAccess, OperandKind};
use spirv_opt_core::operand::position_of;
use spirv_opt_core::{At, Id, Inst, IrContext, Op, Version, View, words};

/// A memory-operands mask with its parameters.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct MemoryOperands {
    mask: MemoryAccess,
    /// The parameter of each bit of [`Self::WITH_PARAMETER`] that is set.
    parameters: [u32; Self::WITH_PARAMETER.len()],
}

impl MemoryOperands {
    const WITH_PARAMETER: [MemoryAccess; 5] = [
        MemoryAccess::Aligned,
        MemoryAccess::MakePointerAvailable,
        MemoryAccess::MakePointerVisible,
        MemoryAccess::AliasScopeINTELMask,
        MemoryAccess::NoAliasINTELMask,
    ];

    /// The memory operands at the start of `words`, which may be empty, and the words after them.
    fn parse(words: &[u32]) -> (Self, &[u32]) {
        let mut words = words.iter();
        let mut next = || words.next().copied().unwrap_or(0);
        let mask = MemoryAccess(next());
        let parameters = Self::WITH_PARAMETER.map(|bit| if mask.has(bit) { next() } else { 0 });
        (Self { mask, parameters }, words.as_slice())
    }

    /// What the memory operands of a copy say of its write, and of its read.
    fn of_copy(words: &[u32]) -> (Self, Self) {
        let (target, rest) = Self::parse(words);
        let source = if rest.is_empty() { target } else { Self::parse(rest).0 };
        (
            target.without(MemoryAccess::MakePointerVisible),
            source.without(MemoryAccess::MakePointerAvailable),
        )
    }

    /// With bits set that take no parameter.
    pub(crate) fn with(self, bits: MemoryAccess) -> Self {
        Self { mask: self.mask | bits, ..self }
    }

    /// With one bit set that takes a parameter.
    pub(crate) fn with_parameter(mut self, bit: MemoryAccess, parameter: impl Into<u32>) -> Self {
        let slot = Self::WITH_PARAMETER.iter().position(|it| *it == bit);
        self.parameters[slot.expect("the bit takes a parameter")] = parameter.into();
        self.with(bit)
    }

    fn without(self, bits: MemoryAccess) -> Self {
        Self { mask: self.mask.without(bits), ..self }
    }

    /// The memory operands of a copy that writes as `self` and reads as `source`. Before SPIR-V 1.4
    /// one mask has to serve for both.
    fn copy_words(self, source: Self, version: Version) -> SmallVec<[u32; 4]> {
        if version >= Version::new(1, 4) && self.words() != source.words() {
            return self.words().into_iter().chain(source.words()).collect();
        }
        let parameters = std::array::from_fn(|slot| {
            if self.has(Self::WITH_PARAMETER[slot]) { self } else { source }.parameters[slot]
        });
        Self { mask: self.mask | source.mask, parameters }.optional_words()
    }

    /// Whether any of `bits` is set.
    fn has(self, bits: MemoryAccess) -> bool {
        self.mask.has(bits)
    }

    /// The mask and its parameters.
    fn words(self) -> SmallVec<[u32; 4]> {
        let parameters = Self::WITH_PARAMETER.into_iter().zip(self.parameters);
        let present = parameters.filter(|(bit, _)| self.has(*bit)).map(|(_, word)| word);
        std::iter::once(self.mask.0).chain(present).collect()
    }

    /// Like [`Self::words`], but empty where no bit is set.
    fn optional_words(self) -> SmallVec<[u32; 4]> {
        if self.mask == MemoryAccess::None { SmallVec::new() } else { self.words() }
    }
}

/// Turns the `OpCopyMemory` `copy` into the `OpStore` of a new load of a `ty`, and returns the load.
pub(crate) fn split_copy(ctx: &mut IrContext, copy: Inst, ty: Id) -> Option<Id> {
    let View::CopyMemory { target, source, access } = ctx.view(copy) else { return None };
    let (write, read) = MemoryOperands::of_copy(access);
    let load = words![source].into_iter().chain(read.optional_words());
    let value = ctx.emit(At::Before(copy), Op::Load, ty, load);
    ctx.rewrite(copy, Op::Store, words![target, value].into_iter().chain(write.optional_words()));
    Some(value)
}

/// The operand word where the memory operands of `inst` start or would start. `None` if it cannot
/// have any, or lacks an optional operand that has to come before them.
pub(crate) fn access_start(ctx: &IrContext, inst: Inst) -> Option<usize> {
    let start = position_of(ctx.op(inst), OperandKind::MemoryAccess)?;
    (start <= ctx.operands(inst).len()).then_some(start)
}

/// Changes the memory operands that end the load or store `inst`, if it has an [`access_start`].
pub(crate) fn edit_access(
    ctx: &mut IrContext,
    inst: Inst,
    edit: impl FnOnce(MemoryOperands) -> MemoryOperands,
) {
    let Some(start) = access_start(ctx, inst) else { return };
    let old = MemoryOperands::parse(&ctx.operands(inst)[start..]).0;
    let new = edit(old);
    if new != old {
        ctx.edit_operands(inst, |words| _ = words.splice(start.., new.words()));
    }
}

/// Changes the memory operands of the write and of the read of an `OpCopyMemory`, sized or not.
pub(crate) fn edit_copy_access(
    ctx: &mut IrContext,
    copy: Inst,
    edit: impl FnOnce(MemoryOperands, MemoryOperands) -> (MemoryOperands, MemoryOperands),
) {
    let Some(start) = access_start(ctx, copy) else { return };
    let current = || MemoryOperands::of_copy(&ctx.operands(copy)[start..]);
    let (write, read) = current();
    let (write, read) = edit(write, read);
    // Read again, not kept: optimized builds of Rust 1.95 let `edit` overwrite a kept pair.
    if (write, read) != current() {
        let access = write.copy_words(read, ctx.version());
        ctx.edit_operands(copy, |words| _ = words.splice(start.., access));
    }
}
