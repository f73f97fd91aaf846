//! `GLSL.std.450` and AMD's three-way minimum and maximum. A NaN stands for an undefined result.

use super::Formula::{self, Exact, Partial, Rounded, Signed, Unsigned};
use spirv_opt_core::GlslOp;

pub(crate) fn glsl_formula(op: GlslOp) -> Option<Formula> {
    Some(match op {
        // Which way a half goes is up to the implementation.
        GlslOp::Round => Exact(|a, _, _| only_if(a - libm::floor(a) != 0.5, libm::round(a))),
        GlslOp::RoundEven => Exact(|a, _, _| libm::rint(a)),
        GlslOp::Trunc => Exact(|a, _, _| libm::trunc(a)),
        GlslOp::Floor => Exact(|a, _, _| libm::floor(a)),
        GlslOp::Ceil => Exact(|a, _, _| libm::ceil(a)),
        GlslOp::Fract => Exact(|a, _, _| a - libm::floor(a)),
        GlslOp::FAbs => Exact(|a, _, _| a.abs()),
        GlslOp::FSign => Exact(|a, _, _| if a == 0.0 { 0.0 } else { a.signum() }),
        GlslOp::Radians => Rounded(|a, _, _| a.to_radians()),
        GlslOp::Degrees => Rounded(|a, _, _| a.to_degrees()),
        GlslOp::Sin => Rounded(|a, _, _| libm::sin(a)),
        GlslOp::Cos => Rounded(|a, _, _| libm::cos(a)),
        GlslOp::Tan => Rounded(|a, _, _| libm::tan(a)),
        GlslOp::Asin => Rounded(|a, _, _| libm::asin(a)),
        GlslOp::Acos => Rounded(|a, _, _| libm::acos(a)),
        GlslOp::Atan => Rounded(|a, _, _| libm::atan(a)),
        GlslOp::Sinh => Rounded(|a, _, _| libm::sinh(a)),
        GlslOp::Cosh => Rounded(|a, _, _| libm::cosh(a)),
        GlslOp::Tanh => Rounded(|a, _, _| libm::tanh(a)),
        GlslOp::Asinh => Rounded(|a, _, _| libm::asinh(a)),
        GlslOp::Acosh => Rounded(|a, _, _| libm::acosh(a)),
        GlslOp::Atanh => Rounded(|a, _, _| libm::atanh(a)),
        GlslOp::Atan2 => Rounded(|y, x, _| only_if(x != 0.0 || y != 0.0, libm::atan2(y, x))),
        GlslOp::Pow => {
            Rounded(|x, y, _| only_if(x > 0.0 || (x == 0.0 && y > 0.0), libm::pow(x, y)))
        }
        GlslOp::Exp => Rounded(|a, _, _| libm::exp(a)),
        GlslOp::Exp2 => Rounded(|a, _, _| libm::exp2(a)),
        GlslOp::Log => Rounded(|a, _, _| libm::log(a)),
        GlslOp::Log2 => Rounded(|a, _, _| libm::log2(a)),
        GlslOp::Sqrt => Formula::SQRT,
        GlslOp::InverseSqrt => Rounded(|a, _, _| 1.0 / libm::sqrt(a)),
        GlslOp::Fma => Formula::FMA,
        GlslOp::FMix => Rounded(|x, y, a| x * (1.0 - a) + y * a),
        GlslOp::Step => Exact(|edge, x, _| only_if(!(edge + x).is_nan(), f64::from(x >= edge))),
        GlslOp::SmoothStep => Rounded(|low, high, x| {
            let t = ((x - low) / (high - low)).clamp(0.0, 1.0);
            only_if(low < high, t * t * (3.0 - 2.0 * t))
        }),
        GlslOp::Ldexp => Partial(|x| {
            let bits = x.result.round(libm::scalbn(x.real(0), i32::try_from(x.signed(1)).ok()?));
            x.result.real(bits).is_finite().then_some(bits)
        }),

        GlslOp::FMin => Exact(|a, b, _| min(a, b)),
        GlslOp::FMax => Exact(|a, b, _| max(a, b)),
        GlslOp::FClamp => Exact(|x, low, high| only_if(low <= high, min(max(x, low), high))),
        GlslOp::NMin => Exact(|a, b, _| libm::fmin(a, b)),
        GlslOp::NMax => Exact(|a, b, _| libm::fmax(a, b)),
        GlslOp::NClamp => {
            Exact(|x, low, high| only_if(low <= high, libm::fmin(libm::fmax(x, low), high)))
        }

        GlslOp::SAbs => Signed(|a, _| a.wrapping_abs()),
        GlslOp::SSign => Signed(|a, _| a.signum()),
        GlslOp::UMin => Unsigned(u64::min),
        GlslOp::UMax => Unsigned(u64::max),
        GlslOp::SMin => Signed(i64::min),
        GlslOp::SMax => Signed(i64::max),
        GlslOp::UClamp => Partial(|x| clamp([0, 1, 2].map(|index| x.unsigned(index)))),
        GlslOp::SClamp => {
            Partial(|x| clamp([0, 1, 2].map(|index| x.signed(index))).map(|it| it as u64))
        }
        GlslOp::FindILsb => {
            Unsigned(|a, _| if a == 0 { u64::MAX } else { a.trailing_zeros().into() })
        }
        GlslOp::FindUMsb => Unsigned(|a, _| a.checked_ilog2().map_or(u64::MAX, u64::from)),
        GlslOp::FindSMsb => Signed(|a, _| a.max(!a).checked_ilog2().map_or(-1, i64::from)),
        _ => return None,
    })
}

/// `SPV_AMD_shader_trinary_minmax`: minimum, maximum and median, each of floats, unsigned and signed.
pub(crate) fn amd_trinary_formula(number: u32) -> Option<Formula> {
    fn sorted<T: Ord>(value: impl Fn(usize) -> T) -> [T; 3] {
        let mut values = [0, 1, 2].map(value);
        values.sort_unstable();
        values
    }
    let formulas = [
        Exact(|a, b, c| min(min(a, b), c)),
        Partial(|x| Some(sorted(|index| x.unsigned(index))[0])),
        Partial(|x| Some(sorted(|index| x.signed(index))[0] as u64)),
        Exact(|a, b, c| max(max(a, b), c)),
        Partial(|x| Some(sorted(|index| x.unsigned(index))[2])),
        Partial(|x| Some(sorted(|index| x.signed(index))[2] as u64)),
        Exact(|a, b, c| max(min(a, b), min(max(a, b), c))),
        Partial(|x| Some(sorted(|index| x.unsigned(index))[1])),
        Partial(|x| Some(sorted(|index| x.signed(index))[1] as u64)),
    ];
    formulas.get(number.checked_sub(1)? as usize).copied()
}

fn only_if(is_defined: bool, value: f64) -> f64 {
    if is_defined { value } else { f64::NAN }
}

fn min(a: f64, b: f64) -> f64 {
    if b < a || b.is_nan() { b } else { a }
}

fn max(a: f64, b: f64) -> f64 {
    if a < b || b.is_nan() { b } else { a }
}

fn clamp<T: Ord>([x, low, high]: [T; 3]) -> Option<T> {
    (low <= high).then(|| x.clamp(low, high))
}
