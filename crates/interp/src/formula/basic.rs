//! The core instructions.

use super::Formula::{
    self, Comparison, Division, Exact, Partial, Poisoning, Rounded, Signed, Unsigned,
};
use super::Operands;
use crate::scalar::Scalar;
use spirv_opt_core::Op;

pub(crate) fn core_formula(op: Op) -> Option<Formula> {
    Some(match op {
        Op::IAdd => Formula::ADD,
        Op::ISub => Unsigned(u64::wrapping_sub),
        Op::IMul => Formula::MULTIPLY,
        Op::SNegate => Unsigned(|a, _| a.wrapping_neg()),
        Op::UDiv => Division(|x| x.unsigned(0).checked_div(x.unsigned(1))),
        Op::UMod => Division(|x| x.unsigned(0).checked_rem(x.unsigned(1))),
        Op::SDiv => Division(|x| signed_division(x, |a, b| a / b)),
        Op::SRem => Division(|x| signed_division(x, |a, b| a % b)),
        Op::SMod => Division(|x| {
            signed_division(
                x,
                |a, b| if a % b != 0 && (a < 0) != (b < 0) { a % b + b } else { a % b },
            )
        }),

        Op::BitwiseAnd | Op::LogicalAnd => Formula::AND,
        Op::BitwiseOr | Op::LogicalOr => Formula::Or,
        Op::BitwiseXor => Unsigned(|a, b| a ^ b),
        Op::Not | Op::LogicalNot => Unsigned(|a, _| !a),
        Op::ShiftLeftLogical => Poisoning(|x| Some(x.unsigned(0) << shift(x)?)),
        Op::ShiftRightLogical => Poisoning(|x| Some(x.unsigned(0) >> shift(x)?)),
        Op::ShiftRightArithmetic => Poisoning(|x| Some((x.signed(0) >> shift(x)?) as u64)),
        Op::BitCount => Unsigned(|a, _| a.count_ones().into()),
        Op::BitReverse => Partial(|x| Some(x.unsigned(0).reverse_bits() >> (64 - x.width()))),
        Op::BitFieldInsert => Poisoning(|x| {
            let (offset, mask) = field(x, 2)?;
            Some(x.unsigned(0) & !(mask << offset) | (x.unsigned(1) & mask) << offset)
        }),
        Op::BitFieldUExtract => {
            Poisoning(|x| field(x, 1).map(|(offset, mask)| x.unsigned(0) >> offset & mask))
        }
        Op::BitFieldSExtract => Poisoning(|x| {
            let (offset, mask) = field(x, 1)?;
            let (value, sign) = (x.unsigned(0) >> offset & mask, mask & !(mask >> 1));
            Some((value ^ sign).wrapping_sub(sign))
        }),

        Op::IEqual | Op::LogicalEqual | Op::PtrEqual => Formula::EQUAL,
        Op::INotEqual | Op::LogicalNotEqual | Op::PtrNotEqual => Unsigned(|a, b| (a != b).into()),
        Op::ULessThan => Unsigned(|a, b| (a < b).into()),
        Op::ULessThanEqual => Unsigned(|a, b| (a <= b).into()),
        Op::UGreaterThan => Unsigned(|a, b| (a > b).into()),
        Op::UGreaterThanEqual => Unsigned(|a, b| (a >= b).into()),
        Op::SLessThan => Signed(|a, b| (a < b).into()),
        Op::SLessThanEqual => Signed(|a, b| (a <= b).into()),
        Op::SGreaterThan => Signed(|a, b| (a > b).into()),
        Op::SGreaterThanEqual => Signed(|a, b| (a >= b).into()),

        Op::FAdd => Formula::FLOAT_ADD,
        Op::FSub => Formula::FLOAT_SUBTRACT,
        Op::FMul | Op::VectorTimesScalar | Op::MatrixTimesScalar => Formula::FLOAT_MULTIPLY,
        Op::FDiv => Formula::FLOAT_DIVIDE,
        Op::FNegate => Formula::FLOAT_NEGATE,
        Op::FmaKHR => Formula::FMA,
        Op::FRem => Rounded(|a, b, _| libm::fmod(a, b)),
        Op::FMod => Rounded(|a, b, _| match libm::fmod(a, b) {
            0.0 => libm::copysign(0.0, b),
            rest if (rest < 0.0) != (b < 0.0) => rest + b,
            rest => rest,
        }),

        Op::FOrdEqual => Comparison(|a, b| a == b),
        Op::FOrdNotEqual | Op::LessOrGreater => Comparison(|a, b| a != b && !unordered(a, b)),
        Op::FOrdLessThan => Comparison(|a, b| a < b),
        Op::FOrdLessThanEqual => Comparison(|a, b| a <= b),
        Op::FOrdGreaterThan => Comparison(|a, b| a > b),
        Op::FOrdGreaterThanEqual => Comparison(|a, b| a >= b),
        Op::FUnordEqual => Comparison(|a, b| a == b || unordered(a, b)),
        Op::FUnordNotEqual => Comparison(|a, b| a != b),
        Op::FUnordLessThan => Comparison(|a, b| a < b || unordered(a, b)),
        Op::FUnordLessThanEqual => Comparison(|a, b| a <= b || unordered(a, b)),
        Op::FUnordGreaterThan => Comparison(|a, b| a > b || unordered(a, b)),
        Op::FUnordGreaterThanEqual => Comparison(|a, b| a >= b || unordered(a, b)),
        Op::Ordered => Comparison(|a, b| !unordered(a, b)),
        Op::Unordered | Op::IsNan => Comparison(unordered),
        Op::IsInf => Comparison(|a, _| a.is_infinite()),
        Op::IsFinite => Comparison(|a, _| a.is_finite()),
        Op::SignBitSet => Signed(|a, _| (a < 0).into()),
        Op::IsNormal => Partial(|x| {
            Some((x.real(0).is_finite() && x.real(0).abs() >= x.types[0].least_normal()).into())
        }),

        Op::UConvert | Op::ConvertPtrToU | Op::ConvertUToPtr => Formula::ZERO_EXTEND,
        Op::SConvert => Formula::SIGN_EXTEND,
        Op::SatConvertSToU => Partial(|x| Some((x.signed(0).max(0) as u64).min(x.result.mask()))),
        Op::SatConvertUToS => Partial(|x| Some(x.unsigned(0).min(x.result.mask() >> 1))),
        Op::FConvert => Formula::FLOAT_CONVERT,
        Op::QuantizeToF16 => {
            Exact(|a, _, _| Scalar::Half.flush(Scalar::Half.real(Scalar::Half.round(a))))
        }
        Op::ConvertUToF => Partial(|x| Some(to_float(x.unsigned(0).into(), x.result))),
        Op::ConvertSToF => Partial(|x| Some(to_float(x.signed(0).into(), x.result))),
        Op::ConvertFToU => Poisoning(|x| to_integer(x, 0)),
        Op::ConvertFToS => Poisoning(|x| to_integer(x, -1 << (x.result.width() - 1))),
        _ => return None,
    })
}

/// `op` with the promise that it does not wrap around, as a signed or an unsigned operation.
pub(crate) fn no_wrap_formula(op: Op, is_signed: bool) -> Option<Formula> {
    fn signed(x: &Operands, f: fn(i64, i64) -> Option<i64>) -> Option<u64> {
        let exact = f(x.signed(0), x.signed(1))?;
        (x.result.signed(exact as u64) == exact).then_some(exact as u64)
    }
    fn unsigned(x: &Operands, f: fn(u64, u64) -> Option<u64>) -> Option<u64> {
        f(x.unsigned(0), x.unsigned(1)).filter(|exact| *exact <= x.result.mask())
    }
    Some(Poisoning(match (op, is_signed) {
        (Op::IAdd, true) => |x| signed(x, i64::checked_add),
        (Op::ISub, true) => |x| signed(x, i64::checked_sub),
        (Op::IMul, true) => |x| signed(x, i64::checked_mul),
        (Op::SNegate, true) => |x| signed(x, |a, _| a.checked_neg()),
        (Op::ShiftLeftLogical, true) => |x| {
            signed(x, |a, b| (i128::from(a) << b.clamp(0, 64)).try_into().ok())
                .filter(|_| shift(x).is_some())
        },
        (Op::ShiftLeftLogical, false) => |x| {
            let exact = u128::from(x.unsigned(0)) << shift(x)?;
            exact.try_into().ok().filter(|exact| *exact <= x.result.mask())
        },
        (Op::IAdd, false) => |x| unsigned(x, u64::checked_add),
        (Op::ISub, false) => |x| unsigned(x, u64::checked_sub),
        (Op::IMul, false) => |x| unsigned(x, u64::checked_mul),
        _ => return None,
    }))
}

/// The conversion `op` when it is decorated `SaturatedConversion`. A NaN gives zero.
pub(crate) fn saturated_formula(op: Op) -> Option<Formula> {
    fn signed(x: &Operands, value: i64) -> Option<u64> {
        let greatest = (x.result.mask() >> 1) as i64;
        Some(value.clamp(!greatest, greatest) as u64)
    }
    Some(Partial(match op {
        Op::UConvert => |x| Some(x.unsigned(0).min(x.result.mask())),
        Op::SConvert => |x| signed(x, x.signed(0)),
        Op::ConvertFToU => |x| Some((x.real(0) as u64).min(x.result.mask())),
        Op::ConvertFToS => |x| signed(x, x.real(0) as i64),
        _ => return None,
    }))
}

/// The new value of an atomic update, from the old one and the operand if there is one.
pub(crate) fn atomic_formula(op: Op) -> Option<Formula> {
    Some(match op {
        Op::AtomicIIncrement => Unsigned(|a, _| a.wrapping_add(1)),
        Op::AtomicIDecrement => Unsigned(|a, _| a.wrapping_sub(1)),
        Op::AtomicIAdd => Formula::ADD,
        Op::AtomicISub => Unsigned(u64::wrapping_sub),
        Op::AtomicSMin => Signed(i64::min),
        Op::AtomicUMin => Unsigned(u64::min),
        Op::AtomicSMax => Signed(i64::max),
        Op::AtomicUMax => Unsigned(u64::max),
        Op::AtomicAnd => Formula::AND,
        Op::AtomicOr => Formula::Or,
        Op::AtomicXor => Unsigned(|a, b| a ^ b),
        Op::AtomicFAddEXT => Formula::FLOAT_ADD,
        Op::AtomicFMinEXT => Exact(|a, b, _| libm::fmin(a, b)),
        Op::AtomicFMaxEXT => Exact(|a, b, _| libm::fmax(a, b)),
        _ => return None,
    })
}

fn unordered(a: f64, b: f64) -> bool {
    a.is_nan() || b.is_nan()
}

fn signed_division(x: &Operands, divide: fn(i64, i64) -> i64) -> Option<u64> {
    let (a, b) = (x.signed(0), x.signed(1));
    let overflows = b == -1 && a == -1 << (x.width() - 1);
    (b != 0 && !overflows).then(|| divide(a, b) as u64)
}

fn shift(x: &Operands) -> Option<u64> {
    Some(x.unsigned(1)).filter(|amount| *amount < x.width().into())
}

/// The offset, and a mask of the length, of the bit field that operands `first..` describe.
fn field(x: &Operands, first: usize) -> Option<(u64, u64)> {
    let (offset, length) = (x.unsigned(first), x.unsigned(first + 1));
    (offset.checked_add(length)? <= x.width().into())
        .then(|| (offset % 64, ((1u128 << length) - 1) as u64))
}

fn to_float(integer: i128, float: Scalar) -> u64 {
    // Going through `f64` would round a 64-bit integer twice.
    float.round(if float == Scalar::Double { integer as f64 } else { f64::from(integer as f32) })
}

/// Truncates to the integer type whose least value is `least`, if the result fits.
fn to_integer(x: &Operands, least: i128) -> Option<u64> {
    let whole = x.real(0) as i128;
    (!x.real(0).is_nan() && (least..least + (1 << x.result.width())).contains(&whole))
        .then_some(whole as u64)
}
