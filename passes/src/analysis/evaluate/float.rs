//! Floating-point operations.
//!
//! They are computed in 64 bits and then rounded, which for the basic operations gives the same as
//! computing in the narrower type. Results and arguments that devices disagree on (NaN, infinity,
//! subnormals) are left alone, except in comparisons.

use super::{Licences, Number, Operation, Value, sign_extend};
use half::f16;
use smallvec::SmallVec;
use spirv_opt_core::{GlslOp, Op};
use std::f64::consts::PI;

/// The number that `bits` encode in a float of `width` bits.
pub(crate) fn decode(bits: u64, width: u32) -> f64 {
    match width {
        16 => f16::from_bits(bits as u16).to_f64(),
        32 => f32::from_bits(bits as u32).into(),
        _ => f64::from_bits(bits),
    }
}

/// The nearest float of `width` bits, if that is a normal number or an exact zero.
pub(crate) fn encode(value: f64, width: u32) -> Option<u64> {
    let bits = match width {
        16 => f16::from_f32(value as f32).to_bits().into(),
        32 => (value as f32).to_bits().into(),
        _ => value.to_bits(),
    };
    // A device may flush before it rounds, so the value has to be normal both ways.
    let is_safe = is_normal(value, width) && is_normal(decode(bits, width), width);
    (value == 0.0 || is_safe).then_some(bits)
}

fn is_normal(value: f64, width: u32) -> bool {
    let smallest = match width {
        16 => f16::MIN_POSITIVE.to_f64(),
        32 => f32::MIN_POSITIVE.into(),
        _ => f64::MIN_POSITIVE,
    };
    value.is_finite() && value.abs() >= smallest
}

pub(super) fn ordinary(bits: u64, width: u32) -> Option<f64> {
    Some(decode(bits, width)).filter(|value| *value == 0.0 || is_normal(*value, width))
}

/// `source` is the type of the first argument, and `result` that of the result.
pub(super) fn lane(
    operation: Operation,
    result: Number,
    source: Number,
    bits: [u64; 4],
    licences: Licences,
) -> Option<u64> {
    let width = source.width();
    let may_approximate = licences.contains(Licences::APPROXIMATE);
    let rounded = match (operation, source) {
        (Operation::Core(Op::ConvertUToF), _) => exact_float(bits[0].into())?,
        (Operation::Core(Op::ConvertSToF), _) => exact_float(sign_extend(bits[0], width).into())?,
        (Operation::Core(op), Number::Float(_)) if result == Number::Bool => {
            let [a, b] = [bits[0], bits[1]].map(|bits| decode(bits, width));
            let is_subnormal =
                |value: f64| value.is_finite() && value != 0.0 && !is_normal(value, width);
            return compare(op, a, b)
                .filter(|_| !is_subnormal(a) && !is_subnormal(b))
                .map(u64::from);
        }
        (_, Number::Float(_)) => {
            let [a, b, c] =
                [ordinary(bits[0], width)?, ordinary(bits[1], width)?, ordinary(bits[2], width)?];
            match (operation, result) {
                (Operation::Core(Op::ConvertFToU), Number::Int(width)) => {
                    return (a > -1.0 && a < libm::exp2(width.into())).then_some(a as u64);
                }
                (Operation::Core(Op::ConvertFToS), Number::Int(width)) => {
                    let limit = libm::exp2((width - 1).into());
                    return (a >= -limit && a < limit).then_some(a as i64 as u64);
                }
                (_, Number::Float(_)) => exact(operation, a, b, c, licences)
                    .or_else(|| approximate(operation, a, b, c).filter(|_| may_approximate))?,
                _ => return None,
            }
        }
        _ => return None,
    };
    let encoded = encode(rounded, result.width())?;
    // Vulkan leaves the rounding of a conversion to the device.
    let is_conversion =
        matches!(operation, Operation::Core(Op::FConvert | Op::ConvertUToF | Op::ConvertSToF));
    (may_approximate || !is_conversion || decode(encoded, result.width()) == rounded)
        .then_some(encoded)
}

fn exact_float(integer: i128) -> Option<f64> {
    Some(integer as f64).filter(|float| *float as i128 == integer)
}

fn compare(op: Op, a: f64, b: f64) -> Option<bool> {
    let unordered = a.is_nan() || b.is_nan();
    Some(match op {
        Op::IsNan => a.is_nan(),
        Op::IsInf => a.is_infinite(),
        Op::FOrdEqual => a == b,
        Op::FOrdNotEqual => !unordered && a != b,
        Op::FOrdLessThan => a < b,
        Op::FOrdLessThanEqual => a <= b,
        Op::FOrdGreaterThan => a > b,
        Op::FOrdGreaterThanEqual => a >= b,
        Op::FUnordEqual => unordered || a == b,
        Op::FUnordNotEqual => a != b,
        Op::FUnordLessThan => unordered || a < b,
        Op::FUnordLessThanEqual => unordered || a <= b,
        Op::FUnordGreaterThan => unordered || a > b,
        Op::FUnordGreaterThanEqual => unordered || a >= b,
        _ => return None,
    })
}

/// A product or quotient, unless it is zero only because it is too small even for 64 bits.
fn unless_underflowed(result: f64, operands: [f64; 2]) -> Option<f64> {
    (result != 0.0 || operands.contains(&0.0)).then_some(result)
}

/// The operations that every device has to round correctly or that need no rounding, and division
/// where that has its own licence.
fn exact(operation: Operation, a: f64, b: f64, c: f64, licences: Licences) -> Option<f64> {
    let rounds_to_nearest = licences.contains(Licences::NEAREST);
    // Which zero the minimum of two gives is up to the device.
    let is_ordered = |a: f64, b: f64| {
        licences.contains(Licences::NO_SIGNED_ZERO) || a != b || a.to_bits() == b.to_bits()
    };
    let min = |a: f64, b: f64| is_ordered(a, b).then_some(if b < a { b } else { a });
    let max = |a: f64, b: f64| is_ordered(a, b).then_some(if a < b { b } else { a });
    Some(match operation {
        Operation::Core(Op::FAdd) if rounds_to_nearest => a + b,
        Operation::Core(Op::FSub) if rounds_to_nearest => a - b,
        Operation::Core(Op::FMul | Op::VectorTimesScalar) if rounds_to_nearest => {
            unless_underflowed(a * b, [a, b])?
        }
        Operation::Core(Op::FDiv)
            if licences.contains(Licences::RECIPROCAL | Licences::NEAREST) =>
        {
            unless_underflowed(a / b, [a, b])?
        }
        Operation::Core(Op::FNegate) => -a,
        Operation::Core(Op::FConvert) => a,
        Operation::Glsl(GlslOp::FAbs) => a.abs(),
        Operation::Glsl(GlslOp::Floor) => libm::floor(a),
        Operation::Glsl(GlslOp::Ceil) => libm::ceil(a),
        Operation::Glsl(GlslOp::Trunc) => libm::trunc(a),
        Operation::Glsl(GlslOp::RoundEven) => libm::rint(a),
        Operation::Glsl(GlslOp::Round) if (a - libm::trunc(a)).abs() != 0.5 => libm::rint(a),
        Operation::Glsl(GlslOp::Step) => f64::from(u8::from(b >= a)),
        Operation::Glsl(GlslOp::FMin | GlslOp::NMin) => min(a, b)?,
        Operation::Glsl(GlslOp::FMax | GlslOp::NMax) => max(a, b)?,
        Operation::Glsl(GlslOp::FClamp | GlslOp::NClamp) if b <= c => min(max(a, b)?, c)?,
        _ => return None,
    })
}

/// The operations that a device only has to come close on. Outside its domain each gives NaN or
/// infinity, which is then not folded.
fn approximate(operation: Operation, a: f64, b: f64, c: f64) -> Option<f64> {
    Some(match operation {
        Operation::Core(Op::FDiv) => unless_underflowed(a / b, [a, b])?,
        Operation::Core(Op::FRem) => libm::fmod(a, b),
        Operation::Core(Op::FMod) => a - b * libm::floor(a / b),
        Operation::Glsl(op) => match op {
            GlslOp::FSign => f64::from(i8::from(a > 0.0) - i8::from(a < 0.0)),
            GlslOp::Fract => a - libm::floor(a),
            GlslOp::Radians => a * PI / 180.0,
            GlslOp::Degrees => a * 180.0 / PI,
            GlslOp::Sin => libm::sin(a),
            GlslOp::Cos => libm::cos(a),
            GlslOp::Tan => libm::tan(a),
            GlslOp::Asin => libm::asin(a),
            GlslOp::Acos => libm::acos(a),
            GlslOp::Atan => libm::atan(a),
            GlslOp::Atan2 if a != 0.0 || b > 0.0 => libm::atan2(a, b),
            GlslOp::Sinh => libm::sinh(a),
            GlslOp::Cosh => libm::cosh(a),
            GlslOp::Tanh => libm::tanh(a),
            GlslOp::Pow if a > 0.0 || (a == 0.0 && b > 0.0) => libm::pow(a, b),
            GlslOp::Exp => libm::exp(a),
            GlslOp::Exp2 => libm::exp2(a),
            GlslOp::Log => libm::log(a),
            GlslOp::Log2 => libm::log2(a),
            GlslOp::Sqrt => libm::sqrt(a),
            GlslOp::InverseSqrt => 1.0 / libm::sqrt(a),
            GlslOp::FMix => a * (1.0 - c) + b * c,
            GlslOp::Fma => a * b + c,
            GlslOp::SmoothStep if a < b => {
                let t = ((c - a) / (b - a)).clamp(0.0, 1.0);
                t * t * (3.0 - 2.0 * t)
            }
            _ => return None,
        },
        _ => return None,
    })
}

/// The geometric operations, in which a lane of the result depends on several.
pub(super) fn across_lanes(
    operation: Operation,
    arguments: &[Value],
) -> Option<SmallVec<[u64; 4]>> {
    let Number::Float(width) = arguments.first()?.number else { return None };
    let floats = |value: &Value| {
        value.lanes.iter().map(|it| ordinary(*it, width)).collect::<Option<Vec<f64>>>()
    };
    let (a, b) = (floats(arguments.first()?)?, floats(arguments.last()?)?);
    let dot = |a: &[f64], b: &[f64]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f64>();
    let length = |a: &[f64]| libm::sqrt(dot(a, a));
    let result = match (operation, &a[..], &b[..]) {
        (Operation::Core(Op::Dot), ..) => vec![dot(&a, &b)],
        (Operation::Glsl(GlslOp::Length), ..) => vec![length(&a)],
        (Operation::Glsl(GlslOp::Distance), ..) => {
            vec![length(&a.iter().zip(&b).map(|(a, b)| a - b).collect::<Vec<_>>())]
        }
        (Operation::Glsl(GlslOp::Normalize), ..) => {
            a.iter().map(|lane| lane / length(&a)).collect()
        }
        (Operation::Glsl(GlslOp::Cross), [ax, ay, az], [bx, by, bz]) => {
            vec![ay * bz - az * by, az * bx - ax * bz, ax * by - ay * bx]
        }
        _ => return None,
    };
    result.into_iter().map(|lane| encode(lane, width)).collect()
}
