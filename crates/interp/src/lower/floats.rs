//! How much freedom each float operation leaves, and conversions that round or saturate.

use super::{Lowered, Lowering};
use crate::float_controls::decorated_rounding;
use crate::formula::Formula::{self, Exact};
use crate::formula::{core_formula, saturated_formula};
use crate::names::has_any;
use crate::program::{FloatRules, Unusual};
use crate::scalar::{Rounding, Scalar};
use spirv_opt_core::grammar::OperandKind;
use spirv_opt_core::{Decoration, Id, Inst, Op};

/// What one instruction says about its floats, beyond the controls of the entry point.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Licence {
    /// It has to round just as it is written.
    is_precise: bool,
    /// A NaN or an overflow gives an undefined value.
    pub assumes_finite: bool,
    rounding: Option<Rounding>,
}

impl Lowering<'_> {
    pub(super) fn licence_of(&self, inst: Inst) -> Licence {
        let (ctx, result) = (self.ctx, self.ctx.result(inst));
        let fast_math = ctx.decoration_value(result, Decoration::FPFastMathMode).unwrap_or(0);
        Licence {
            is_precise: ctx.has_decoration(result, Decoration::NoContraction)
                || self.adds_rounding_offset(inst),
            assumes_finite: has_any(
                OperandKind::FPFastMathMode,
                fast_math,
                &["NotNaN", "NotInf", "Fast"],
            ),
            rounding: decorated_rounding(ctx, result),
        }
    }

    /// Whether `inst` adds or subtracts a constant such as 2^23 or 1.5 * 2^23. Shaders do that for
    /// the sake of its rounding, so noise must not blur it.
    fn adds_rounding_offset(&self, inst: Inst) -> bool {
        let is_offset = |id: Id| {
            let Some(value) = self.values[id].filter(|value| value.scalar.is_float()) else {
                return false;
            };
            let constant = self.program.constants.get(value.first as usize).and_then(|it| it.get());
            constant.is_some_and(|bits| {
                let spacing = value.scalar.real(bits).abs() * value.scalar.epsilon();
                [0.5, 0.75, 1.0, 1.5].contains(&spacing) && value.scalar.width() >= 32
            })
        };
        matches!(self.ctx.op(inst), Op::FAdd | Op::FSub)
            && self.ctx.id_operands(inst).any(is_offset)
    }

    /// The rules of the current instruction, for an operation between these types.
    pub(super) fn float_rules(&self, operand: Scalar, result: Scalar) -> FloatRules {
        let (licence, floats) = (self.licence, &self.program.floats);
        let control = floats.get(if result.is_float() { result } else { operand });
        let unusual = Unusual {
            rounding: licence.rounding.unwrap_or(control.rounding),
            flushes_operands: floats.get(operand).flushes_subnormals,
            flushes_result: control.flushes_subnormals,
        };
        FloatRules {
            approximate: !self.setting.exact_floats
                && !licence.is_precise
                && unusual.rounding == Rounding::Nearest,
            keeps_special_values: control.keeps_special_values && !licence.assumes_finite,
            keeps_zero_sign: control.keeps_zero_sign,
            keeps_subnormals: control.keeps_subnormals,
            unusual: (unusual != Unusual::default()).then_some(unusual),
        }
    }

    /// Lowers `op` if it is a conversion that saturates or does not round as usual, and returns
    /// whether it is.
    pub(super) fn special_conversion(
        &mut self,
        op: Op,
        result: Id,
        operands: &[u32],
    ) -> Lowered<bool> {
        let saturates = self.ctx.has_decoration(result, Decoration::SaturatedConversion);
        let saturated = saturated_formula(op).filter(|_| saturates);
        let scalar = self.layouts[self.layout_of(result)].scalar;
        let whole = match (op, self.licence.rounding) {
            (Op::ConvertUToF | Op::ConvertSToF, _) => None,
            (Op::ConvertFToU | Op::ConvertFToS, Some(rounding)) => Some(match rounding {
                Rounding::Nearest => Exact(|a, _, _| libm::rint(a)),
                Rounding::Zero => Exact(|a, _, _| libm::trunc(a)),
                Rounding::Up => Exact(|a, _, _| libm::ceil(a)),
                Rounding::Down => Exact(|a, _, _| libm::floor(a)),
            }),
            _ => return saturated.map_or(Ok(false), |it| self.apply(it, result, operands)),
        };
        let (Some(convert), [value]) = (saturated.or(core_formula(op)), self.values(operands)?)
        else {
            return Ok(false);
        };
        let (first, between, second) = match whole {
            Some(whole) if value.scalar.is_float() => (whole, value.scalar, convert),
            None if scalar.is_float() && self.float_rules(scalar, scalar).unusual.is_some() => {
                (convert, Scalar::Double, Formula::FLOAT_CONVERT)
            }
            _ => return Ok(false),
        };
        let (between, to) = (self.mapped_to(between, first, [value])?, self.define(result)?);
        self.map(second, to, &[between])?;
        Ok(true)
    }
}
