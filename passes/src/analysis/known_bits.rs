//! Which bits of an integer can be set.

use super::evaluate::{Number, splat};
use spirv_opt_core::{Id, IrContext, Op};

/// How many instructions deep the search goes.
const DEPTH: u32 = 4;

/// A mask of the bits that may be set in any lane of the integer `id`, unless that is poison.
pub(crate) fn possible_bits(ctx: &IrContext, id: Id) -> Option<u64> {
    bits_within(ctx, id, DEPTH)
}

fn bits_within(ctx: &IrContext, id: Id, depth: u32) -> Option<u64> {
    let number_of = |id: Id| Number::of(ctx, ctx.type_of(id));
    let shape @ (number, _) = number_of(id)?;
    let (all, width) = (number.mask(), u64::from(number.width()));
    let Some(def) = ctx.def(id).filter(|_| depth > 0 && !ctx.is_decorated(id)) else {
        return Some(all);
    };
    let [x, y, z] = ctx.ids(def);
    let of = |operand: Id| bits_within(ctx, operand, depth - 1);
    let up_to = |largest: u64| u64::MAX.checked_shr(largest.leading_zeros()).unwrap_or(0);
    let amount = || splat(ctx, y).filter(|amount| *amount < width);
    let divisor = || splat(ctx, y).filter(|divisor| *divisor > 0);
    let bits = || match ctx.op(def) {
        Op::BitwiseAnd => Some(of(x)? & of(y)?),
        Op::BitwiseOr | Op::BitwiseXor => Some(of(x)? | of(y)?),
        Op::ShiftRightLogical => amount().and_then(|amount| Some(of(x)? >> amount)),
        Op::ShiftLeftLogical => amount().and_then(|amount| Some(of(x)? << amount)),
        Op::UMod => Some(up_to(divisor()? - 1)),
        Op::UDiv => divisor().and_then(|divisor| Some(up_to(of(x)? / divisor))),
        Op::UConvert => of(x),
        Op::Bitcast if number_of(x) == Some(shape) => of(x),
        Op::Select => Some(of(y)? | of(z)?),
        _ => splat(ctx, id),
    };
    Some(bits().map_or(all, |bits| bits & all))
}
