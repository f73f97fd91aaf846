//! Constants, specialization constants and `OpUndef`.

use super::order::is_from_extension;
use crate::grammar::Class;
use crate::validate::facts::{Kind, Traits};
use crate::validate::{Check, Current, Sweep, each_id};
use crate::{Capability, Op};

impl<'a> Sweep<'a> {
    pub(crate) fn constant(&mut self, it: &Current<'a>) -> Check {
        require!(
            !self.has(it.ty, Traits::STORAGE_ONLY),
            "an 8- or 16-bit constant needs the arithmetic capability of its type"
        );
        match it.op {
            Op::ConstantTrue | Op::ConstantFalse | Op::SpecConstantTrue | Op::SpecConstantFalse => {
                it.expect_scalar_result(Kind::Bool)
            }
            Op::Constant | Op::SpecConstant => self.number(it),
            Op::ConstantComposite | Op::SpecConstantComposite => self.constant_composite(it),
            Op::ConstantNull => {
                require!(
                    !self.has(it.ty, Traits::NO_NULL | Traits::UNSIZED)
                        && !matches!(self.op_of(it.ty), Op::TypeVoid | Op::TypeFunction),
                    "the type {} has no null value",
                    it.ty
                );
                Ok(())
            }
            Op::ConstantSampler => {
                require!(self.op_of(it.ty) == Op::TypeSampler, "the result must be a sampler");
                Ok(())
            }
            Op::SpecConstantOp => self.spec_constant_op(it),
            _ => Ok(()),
        }
    }

    pub(crate) fn undef(&self, it: &Current<'a>) -> Check {
        require!(
            !matches!(self.op_of(it.ty), Op::TypeVoid | Op::TypeFunction),
            "there are no values of the type {}",
            it.ty
        );
        require!(
            !self.has(it.ty, Traits::STORAGE_ONLY),
            "an 8- or 16-bit OpUndef needs the arithmetic capability of its type"
        );
        Ok(())
    }

    fn number(&self, it: &Current<'a>) -> Check {
        let shape = it.shape;
        require!(shape.is_number() && shape.lanes == 1, "the result must be a scalar number");
        let width = self.ctx.def_operands(it.ty)[0];
        let words = width.div_ceil(u32::BITS) as usize;
        require!(it.operands.len() == words, "a number of {width} bits takes {words} word(s)");
        if let (&[word], Some(spare @ 1..)) = (it.operands, u32::BITS.checked_sub(width)) {
            let extended = match shape.signed {
                true => ((word << spare) as i32 >> spare) as u32,
                false => word << spare >> spare,
            };
            require!(word == extended, "the bits above the number's width must extend it");
        }
        Ok(())
    }

    fn constant_composite(&self, it: &Current<'a>) -> Check {
        for (index, part) in each_id(it.operands).enumerate() {
            let op = self.op_of(part);
            require!(
                op.is_constant()
                    || matches!(op, Op::Undef | Op::PoisonKHR)
                    || (op.is_spec_constant() && it.op == Op::SpecConstantComposite),
                "{part} is not a constant that can be part of this one"
            );
            if self.op_of(it.ty) != Op::TypeTensorARM {
                self.expect_type(part, self.part_type(it.ty, index as u32)?)?;
            }
        }
        self.expect_part_count(it)
    }

    fn spec_constant_op(&mut self, it: &Current<'a>) -> Check {
        let (opcode, operands) = (it.operands[0], &it.operands[1..]);
        let nested = Current { op: Op(opcode as u16), operands, ..*it };
        let features = &self.features;
        let is_allowed = match nested.op {
            Op::SConvert
            | Op::FConvert
            | Op::SNegate
            | Op::Not
            | Op::IAdd
            | Op::ISub
            | Op::IMul
            | Op::UDiv
            | Op::SDiv
            | Op::UMod
            | Op::SRem
            | Op::SMod
            | Op::VectorShuffle
            | Op::CompositeExtract
            | Op::CompositeInsert
            | Op::CooperativeMatrixLengthKHR
            | Op::CooperativeMatrixLengthNV => true,
            op if (Op::LogicalEqual..=Op::SLessThanEqual).contains(&op) => true,
            op if (Op::ShiftRightLogical..=Op::BitwiseAnd).contains(&op) => true,
            Op::QuantizeToF16 => features.has(Capability::Shader),
            Op::UConvert => {
                features.since(4)
                    || features.has(Capability::Kernel)
                    || features.has_extension("SPV_AMD_gpu_shader_int16")
            }
            Op::ConvertFToS
            | Op::ConvertSToF
            | Op::ConvertFToU
            | Op::ConvertUToF
            | Op::ConvertPtrToU
            | Op::ConvertUToPtr
            | Op::GenericCastToPtr
            | Op::PtrCastToGeneric
            | Op::Bitcast
            | Op::FNegate
            | Op::FAdd
            | Op::FSub
            | Op::FMul
            | Op::FDiv
            | Op::FRem
            | Op::FMod
            | Op::AccessChain
            | Op::InBoundsAccessChain
            | Op::PtrAccessChain
            | Op::InBoundsPtrAccessChain => features.has(Capability::Kernel),
            op => is_from_extension(op),
        };
        require!(is_allowed, "{} cannot compute a specialization constant here", nested.op);
        if is_from_extension(nested.op) {
            return Ok(());
        }
        let mut traits = self.fact(it.ty).traits;
        for id in self.ctx.id_operands(it.inst) {
            require!(!self.has(id, Traits::NOT_A_VALUE), "{id} is not a value");
            traits |= self.fact(id).traits;
        }
        match nested.op.class() {
            Class::Other => Ok(()),
            _ => self.operation(&nested, traits.contains(Traits::EXOTIC)),
        }
    }
}
