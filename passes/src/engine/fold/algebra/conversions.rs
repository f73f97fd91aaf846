//! Conversions between widths and sorts.

pub(super) const RULES: &[super::Rule] = crate::rules! {
    undo_uwiden:              UNarrow(UWiden(x)) => x;
    undo_swiden:              SNarrow(SWiden(x)) => x;
    snarrow_uwidened:         SNarrow(UWiden(x)) => x;
    unarrow_swidened:         UNarrow(SWiden(x)) => x;
    uwiden_twice:             UWiden(UWiden(x)) => UWiden(x);
    swiden_twice:             SWiden(SWiden(x)) => SWiden(x);
    uwiden_less:              UNarrow(UWiden(x)) => UWiden(x);
    swiden_less:              SNarrow(SWiden(x)) => SWiden(x);
    unarrow_widened:          UNarrow(UWiden(x)) => UNarrow(x);
    snarrow_widened:          SNarrow(SWiden(x)) => SNarrow(x);
    undo_fwiden:              FNarrow(FWiden(x)) => x;
    unsigned_choice_to_float: ConvertUToF(once(Select(c, A, B))) => Select(c, ConvertUToF(A), ConvertUToF(B));
    signed_choice_to_float:   ConvertSToF(once(Select(c, A, B))) => Select(c, ConvertSToF(A), ConvertSToF(B));
};
