//! Constants.

use super::contents::Contents;
use super::wants::{INT, Want};
use crate::operand::FUNCTION_TYPE;
use crate::validate::facts::Traits;
use crate::validate::{Check, Current, Sweep};
use crate::{Decoration, Id, Op, Type};

impl<'a> Sweep<'a> {
    /// A module-scope instruction that is neither a type nor a variable.
    pub(crate) fn conform_constant(&mut self, it: &Current<'a>) -> Check {
        let [first] = it.ids();
        match it.op {
            Op::ConstantNull => {
                require!(
                    !self.holds(it.ty, Contents::NO_NULL),
                    "the type {} has no null value",
                    it.ty
                );
                Ok(())
            }
            Op::ConstantComposite | Op::SpecConstantComposite => match self.op_of(it.ty) {
                Op::TypeTensorARM => self.conform_tensor_constant(it),
                Op::TypeVectorIdEXT => self.vector_constituents(it),
                _ => Ok(()),
            },
            Op::ConstantCompositeReplicateEXT | Op::SpecConstantCompositeReplicateEXT => {
                let op = self.op_of(first);
                require!(
                    op.is_constant()
                        || matches!(op, Op::Undef | Op::PoisonKHR)
                        || (op.is_spec_constant() && it.op.is_spec_constant()),
                    "{first} is not a constant that can be part of this one"
                );
                self.replicated(it, first)
            }
            Op::ConstantDataKHR | Op::SpecConstantDataKHR => self.constant_data(it),
            Op::ConstantSizeOfEXT => {
                self.expect_result(it, &const { INT.bits(32 | 64) })?;
                require!(self.is_descriptor(first), "{first} must be a descriptor type");
                Ok(())
            }
            Op::ConstantFunctionPointerINTEL => {
                let Some(function) = self.ctx.def_if(first, Op::Function) else {
                    reject!("{first} is not a function");
                };
                let signature = self.ctx.id_at(function, FUNCTION_TYPE);
                require!(
                    self.pointer(it.result)?.pointee == signature,
                    "the result must point to the function type {signature}"
                );
                Ok(())
            }
            Op::ConstantPipeStorage => self.expect_result(it, &Want::Declared(Op::TypePipeStorage)),
            Op::GraphConstantARM => self.conform_graph_constant(it),
            Op::SpecConstantOp => {
                let nested =
                    Current { op: Op(first.get() as u16), operands: &it.operands[1..], ..*it };
                match nested.op {
                    Op::CooperativeMatrixLengthKHR | Op::CooperativeMatrixLengthNV => {
                        self.conform_cooperative(&nested)
                    }
                    _ => Ok(()),
                }
            }
            _ => Ok(()),
        }
    }

    pub(crate) fn is_descriptor(&self, ty: Id) -> bool {
        self.holds(ty, Contents::DESCRIPTOR)
            && !matches!(self.op_of(ty), Op::TypeArray | Op::TypeRuntimeArray | Op::TypeStruct)
    }

    fn vector_constituents(&self, it: &Current<'a>) -> Check {
        let [_, length] = self.operands_of(it.ty);
        if let Some(count) = self.integer(length) {
            require!(it.operands.len() as u64 == count, "the result has {count} part(s)");
        }
        Ok(())
    }

    /// Checks that every part of the result can be `value`.
    pub(crate) fn replicated(&self, it: &Current<'a>, value: Id) -> Check {
        match (self.ctx.ty(it.ty), self.op_of(it.ty)) {
            (Type::Struct { members }, _) => {
                members.iter().try_for_each(|member| self.expect_type(value, Id::new(*member)))
            }
            (_, Op::TypeTensorARM) => self.tensor_constituent(it.ty, value),
            _ => {
                let part = self.ctx.part_type(it.ty, 0);
                require!(
                    part != Id::NONE && !self.has(it.ty, Traits::UNSIZED),
                    "the result must be a composite"
                );
                self.expect_type(value, part)
            }
        }
    }

    fn constant_data(&self, it: &Current<'a>) -> Check {
        self.expect_result(it, &Want::Array(&INT, None))?;
        require!(!self.marks(it.ty).has(Decoration::ArrayStride), "the array cannot have a stride");
        require!(!it.operands.is_empty(), "there must be at least one word of data");
        if let Some(count) = self.ctx.part_count(it.ty) {
            let width = self.shape(self.ctx.part_type(it.ty, 0)).width;
            let words = (u64::from(count) * u64::from(width)).div_ceil(u32::BITS.into());
            require!(it.operands.len() as u64 == words, "the array takes {words} word(s) of data");
        }
        Ok(())
    }
}
