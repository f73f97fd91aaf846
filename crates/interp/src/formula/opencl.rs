//! `OpenCL.std`.

use super::Formula::{self, Exact, Partial, Rounded, Unsigned};
use super::glsl_formula;
use spirv_opt_core::GlslOp;
use spirv_opt_core::grammar::OpenClOp as Cl;

pub(crate) fn opencl_formula(op: Cl) -> Option<Formula> {
    Some(match op {
        Cl::round => Exact(|a, _, _| libm::round(a)),
        Cl::copysign => Exact(|a, b, _| libm::copysign(a, b)),
        Cl::pow => Rounded(|a, b, _| libm::pow(a, b)),
        Cl::atan2 => Rounded(|a, b, _| libm::atan2(a, b)),
        Cl::fmod => Rounded(|a, b, _| libm::fmod(a, b)),
        Cl::hypot => Rounded(|a, b, _| libm::hypot(a, b)),
        Cl::cbrt => Rounded(|a, _, _| libm::cbrt(a)),
        Cl::erf => Rounded(|a, _, _| libm::erf(a)),
        Cl::erfc => Rounded(|a, _, _| libm::erfc(a)),
        Cl::expm1 => Rounded(|a, _, _| libm::expm1(a)),
        Cl::log1p => Rounded(|a, _, _| libm::log1p(a)),
        Cl::exp10 | Cl::native_exp10 | Cl::half_exp10 => Rounded(|a, _, _| libm::exp10(a)),
        Cl::log10 | Cl::native_log10 | Cl::half_log10 => Rounded(|a, _, _| libm::log10(a)),
        Cl::native_recip | Cl::half_recip => Rounded(|a, _, _| 1.0 / a),
        Cl::native_divide | Cl::half_divide => Formula::FLOAT_DIVIDE,
        Cl::u_abs => Formula::ZERO_EXTEND,
        Cl::u_mul_hi => Formula::UNSIGNED_HIGH_PRODUCT,
        Cl::s_mul_hi => Formula::SIGNED_HIGH_PRODUCT,
        Cl::popcount => Unsigned(|a, _| a.count_ones().into()),
        Cl::clz => Partial(|x| Some((x.unsigned(0).leading_zeros() - (64 - x.width())).into())),
        Cl::ctz => Partial(|x| Some(x.unsigned(0).trailing_zeros().min(x.width()).into())),
        _ => return glsl_formula(glsl_twin(op)?),
    })
}

fn glsl_twin(op: Cl) -> Option<GlslOp> {
    Some(match op {
        Cl::acos => GlslOp::Acos,
        Cl::acosh => GlslOp::Acosh,
        Cl::asin => GlslOp::Asin,
        Cl::asinh => GlslOp::Asinh,
        Cl::atan => GlslOp::Atan,
        Cl::atanh => GlslOp::Atanh,
        Cl::ceil => GlslOp::Ceil,
        Cl::cos | Cl::native_cos | Cl::half_cos => GlslOp::Cos,
        Cl::cosh => GlslOp::Cosh,
        Cl::degrees => GlslOp::Degrees,
        Cl::exp | Cl::native_exp | Cl::half_exp => GlslOp::Exp,
        Cl::exp2 | Cl::native_exp2 | Cl::half_exp2 => GlslOp::Exp2,
        Cl::fabs => GlslOp::FAbs,
        Cl::fclamp => GlslOp::NClamp,
        Cl::floor => GlslOp::Floor,
        Cl::fma | Cl::mad => GlslOp::Fma,
        Cl::fmax | Cl::fmax_common => GlslOp::NMax,
        Cl::fmin | Cl::fmin_common => GlslOp::NMin,
        Cl::log | Cl::native_log | Cl::half_log => GlslOp::Log,
        Cl::log2 | Cl::native_log2 | Cl::half_log2 => GlslOp::Log2,
        Cl::mix => GlslOp::FMix,
        Cl::powr | Cl::native_powr | Cl::half_powr => GlslOp::Pow,
        Cl::radians => GlslOp::Radians,
        Cl::rint => GlslOp::RoundEven,
        Cl::rsqrt | Cl::native_rsqrt | Cl::half_rsqrt => GlslOp::InverseSqrt,
        Cl::s_abs => GlslOp::SAbs,
        Cl::s_clamp => GlslOp::SClamp,
        Cl::s_max => GlslOp::SMax,
        Cl::s_min => GlslOp::SMin,
        Cl::sin | Cl::native_sin | Cl::half_sin => GlslOp::Sin,
        Cl::sinh => GlslOp::Sinh,
        Cl::smoothstep => GlslOp::SmoothStep,
        Cl::sqrt | Cl::native_sqrt | Cl::half_sqrt => GlslOp::Sqrt,
        Cl::step => GlslOp::Step,
        Cl::tan | Cl::native_tan | Cl::half_tan => GlslOp::Tan,
        Cl::tanh => GlslOp::Tanh,
        Cl::trunc => GlslOp::Trunc,
        Cl::u_clamp => GlslOp::UClamp,
        Cl::u_max => GlslOp::UMax,
        Cl::u_min => GlslOp::UMin,
        _ => return None,
    })
}
