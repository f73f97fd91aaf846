//! Which bits of an integer can be set.
//!
//! A mask is also an upper bound, and a clear top bit shows that a value is not negative.

use super::evaluate::{Number, Operation, Value, sign_extend, splat};
use spirv_opt_core::{GlslOp, Id, IrContext, Op};

/// How many instructions deep the search goes.
const DEPTH: u32 = 4;

/// A mask of the bits that may be set in any lane of the integer `id`, unless that is poison.
pub(crate) fn possible_bits(ctx: &IrContext, id: Id) -> Option<u64> {
    bits_within(ctx, id, DEPTH)
}

fn bits_within(ctx: &IrContext, id: Id, depth: u32) -> Option<u64> {
    let (number @ Number::Int(width), _) = Number::of(ctx, ctx.type_of(id))? else { return None };
    let bits = || {
        let def = ctx.def(id).filter(|_| !ctx.is_decorated(id))?;
        if ctx.op(def) == Op::Constant {
            return ctx.constant_bits(id);
        } else if ctx.op(def).is_constant() {
            return Value::of(ctx, id)?.lanes.into_iter().reduce(|all, lane| all | lane);
        }
        let (depth, (operation, first)) = (depth.checked_sub(1)?, Operation::of(ctx, def));
        let argument = |index| ctx.id_at(def, first + index);
        let bits = |index| bits_within(ctx, argument(index), depth);
        match operation {
            Operation::Core(Op::UConvert | Op::CompositeExtract) => bits(0),
            Operation::Core(Op::Bitcast) => bits(0)
                .filter(|_| Number::of(ctx, ctx.type_of(argument(0))).unzip().0 == Some(number)),
            Operation::Core(Op::Select) => Some(bits(1)? | bits(2)?),
            _ => of_arithmetic(operation, width, bits, |index| splat(ctx, argument(index))),
        }
    };
    Some(bits().unwrap_or(u64::MAX) & number.mask())
}

/// The bits of all numbers from zero to `largest`.
pub(super) fn up_to(largest: u64) -> u64 {
    u64::MAX.checked_shr(largest.leading_zeros()).unwrap_or(0)
}

/// The bits of all multiples of two to the power of `zeros`.
fn above(zeros: u32) -> u64 {
    u64::MAX.checked_shl(zeros).unwrap_or(0)
}

/// The bits of a result, from the `bits` of each argument and its value if that is a `constant`.
fn of_arithmetic(
    operation: Operation,
    width: u32,
    bits: impl Fn(usize) -> Option<u64>,
    constant: impl Fn(usize) -> Option<u64>,
) -> Option<u64> {
    use Operation::{Core, Glsl};
    let sign = 1 << (width - 1);
    let both = || Some((bits(0)?, bits(1)?));
    // Where the first argument may be anything and the result then too, the second is not searched.
    let bounded = || Some((bits(0).filter(|x| *x != up_to(sign))?, bits(1)?));
    let amount = || constant(1).filter(|amount| *amount < width.into());
    let quotient = |(x, _)| Some(up_to(u64::checked_div(x, constant(1).unwrap_or(1))?));
    let remainder = |(x, y): (u64, u64)| Some(up_to(x.min(y.checked_sub(1)?)));
    let non_negative = || bounded().filter(|(x, y)| (x | y) < sign);
    let upper_limit = || constant(2).filter(|high| constant(1).is_some_and(|low| low <= *high));
    match operation {
        Core(Op::BitwiseAnd) => both().map(|(x, y)| x & y),
        Core(Op::BitwiseOr | Op::BitwiseXor) | Glsl(GlslOp::UMax | GlslOp::SMin) => {
            bounded().map(|(x, y)| x | y)
        }
        Core(Op::IAdd) => bounded().map(|(x, y)| match x & y {
            0 => x | y,
            _ => up_to(x.saturating_add(y)) & above((x | y).trailing_zeros()),
        }),
        Core(Op::IMul) => both().map(|(x, y)| {
            up_to(x.saturating_mul(y)) & above(x.trailing_zeros() + y.trailing_zeros())
        }),
        Core(Op::ShiftLeftLogical) => amount().and_then(|amount| Some(bits(0)? << amount)),
        Core(Op::ShiftRightLogical) => amount().and_then(|amount| Some(bits(0)? >> amount)),
        Core(Op::ShiftRightArithmetic) => {
            amount().and_then(|amount| Some((sign_extend(bits(0)?, width) >> amount) as u64))
        }
        Core(Op::UDiv) => both().and_then(quotient),
        Core(Op::SDiv) => non_negative().and_then(quotient),
        Core(Op::UMod) => both().and_then(remainder),
        Core(Op::SMod | Op::SRem) => non_negative().and_then(remainder),
        Core(Op::BitFieldUExtract) => {
            let (offset, count) = (constant(1)?, constant(2)?);
            (offset.saturating_add(count) <= width.into()).then(|| !above(count as u32))
        }
        Glsl(GlslOp::UMin) => both().map(|(x, y)| up_to(x.min(y))),
        Glsl(GlslOp::SMax) => both().map(|(x, y)| (x | y) & !sign | x & y),
        Glsl(GlslOp::UClamp) => upper_limit().map(up_to),
        Glsl(GlslOp::SClamp) => upper_limit().filter(|high| *high < sign).map(up_to),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::analysis::evaluate::integer_lane;

    /// The proofs of the rules take these masks on trust.
    #[test]
    fn every_result_of_four_bits_is_within_its_mask() {
        let operations = (0..256).map(|it| Operation::Core(Op(it)));
        let mut checked = 0;
        for operation in operations.chain((0..96).map(|it| Operation::Glsl(GlslOp(it)))) {
            for masks in (0..16 * 16 * 16).map(|it| [it & 15, it >> 4 & 15, it >> 8]) {
                for are_constant in [false, true] {
                    let constant = |index: usize| are_constant.then_some(masks[index]);
                    let Some(mask) = of_arithmetic(operation, 4, |it| Some(masks[it]), constant)
                    else {
                        continue;
                    };
                    let firsts = (0..16).filter(|x| x & !masks[0] == 0);
                    let fits = |y: &u64| constant(1).map_or(y & !masks[1] == 0, |it| it == *y);
                    for (x, y) in firsts.flat_map(|x| (0..16).filter(fits).map(move |y| (x, y))) {
                        let result = integer_lane(operation, 4, [x, y, masks[2], 0]).unwrap_or(0);
                        assert_eq!(
                            result & 15 & !mask,
                            0,
                            "{operation:?} of {x}, {y} in {masks:?}"
                        );
                        checked += 1;
                    }
                }
            }
        }
        assert!(checked > 1_000_000, "only {checked} results had a mask");
    }
}
