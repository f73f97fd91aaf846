//! The dot products of integers, and those of narrow floats that accumulate.

use super::contents::Contents;
use super::wants::{FLOAT32, FLOATS, Form, INT, INTS, RESULT, UINT, Want, Width, agree};
use crate::validate::{Check, Current, Sweep};
use crate::{Capability, Op};

impl<'a> Sweep<'a> {
    pub(crate) fn conform_dot_product(&self, it: &Current<'a>) -> Check {
        match it.op {
            op if (Op::SDot..=Op::SUDotAccSat).contains(&op) => self.integer_dot(it),
            Op::FDot2MixAcc32VALVE | Op::FDot2MixAcc16VALVE | Op::FDot4MixAcc32VALVE => {
                self.mixed_dot(it)
            }
            _ => Ok(()),
        }
    }

    fn integer_dot(&self, it: &Current<'a>) -> Check {
        let ([left, right, accumulator], accumulates) = (it.ids(), it.op >= Op::SDotAccSat);
        let is_unsigned = matches!(it.op, Op::UDot | Op::UDotAccSat);
        let is_mixed = matches!(it.op, Op::SUDot | Op::SUDotAccSat);
        self.expect_result(it, if is_unsigned { &UINT } else { &INT })?;
        self.expect_signature(
            it,
            it.operands,
            signature!(INT; INTS, INTS.width(Width::OfOperand(0))),
        )?;
        if accumulates {
            self.expect_type(accumulator, it.ty)?;
        }
        let numeric = |value| self.numeric(self.type_of(value));
        let Some((left, right)) = numeric(left).zip(numeric(right)) else { return Ok(()) };
        let width = left.scalar.width;
        let (Form::Vector(count), Form::Vector(other)) = (left.form, right.form) else {
            require!(
                left.form == right.form && width == 32,
                "packed factors are two 32-bit scalars"
            );
            require!(
                it.operands.len() > 2 + usize::from(accumulates),
                "packed factors need a format"
            );
            require!(it.shape.width >= 8, "the result must be as wide as the components");
            return self
                .expect_capability(Capability::DotProductInput4x8BitPacked, "a packed factor");
        };
        require!(agree(count, other), "both factors must have as many components");
        require!(it.shape.width >= width, "the result must be as wide as the components");
        require!(
            !((is_unsigned || is_mixed) && right.scalar.signed
                || is_unsigned && left.scalar.signed),
            "a factor that is taken as unsigned must have an unsigned type"
        );
        if (count, width) == (Some(4), 8) && self.features.has(Capability::DotProductInput4x8Bit) {
            return Ok(());
        }
        self.expect_capability(Capability::DotProductInputAll, "a factor of this type")
    }

    fn mixed_dot(&self, it: &Current<'a>) -> Check {
        const HALVES: Want = FLOATS.bits(16).count(&[2]);
        const BYTES: Want = FLOATS.bits(8).count(&[4]);
        let signature = match it.op {
            Op::FDot2MixAcc32VALVE => signature!(FLOAT32; HALVES, Want::TypeOf(0), RESULT),
            Op::FDot2MixAcc16VALVE => {
                signature!(Want::ComponentOf(Some(0)); HALVES, Want::TypeOf(0), RESULT)
            }
            _ => signature!(FLOAT32; BYTES, BYTES, RESULT),
        };
        self.expect_signature(it, it.operands, signature)?;
        let [left] = it.ids();
        let needed = match it.op {
            Op::FDot4MixAcc32VALVE => return Ok(()),
            _ if self.holds(self.type_of(left), Contents::BFLOAT16) => {
                Capability::DotProductBFloat16AccVALVE
            }
            Op::FDot2MixAcc32VALVE => Capability::DotProductFloat16AccFloat32VALVE,
            _ => Capability::DotProductFloat16AccFloat16VALVE,
        };
        self.expect_capability(needed, "a factor of this type")
    }
}
