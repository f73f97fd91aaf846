//! The grammar's names for the values of operands.

use spirv_opt_core::grammar::OperandKind;

/// The name of `value`, which is empty if the grammar has none.
pub(crate) fn name_of(kind: OperandKind, value: u32) -> &'static str {
    kind.enumerant(value).map_or("", |enumerant| enumerant.name())
}

/// The bits that are set in `mask`, lowest first.
pub(crate) fn bits_of(mut mask: u32) -> impl Iterator<Item = u32> {
    std::iter::from_fn(move || {
        let lowest = mask & mask.wrapping_neg();
        mask ^= lowest;
        (lowest != 0).then_some(lowest)
    })
}

/// Whether `mask` has a bit with one of these names.
pub(crate) fn has_any(kind: OperandKind, mask: u32, names: &[&str]) -> bool {
    bits_of(mask).any(|bit| names.contains(&name_of(kind, bit)))
}
