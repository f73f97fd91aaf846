//! Which descriptors an instruction uses, and what it has to know about them.

use super::memory::chain_form;
use super::{Lowered, Lowering};
use crate::layout::innermost_element;
use crate::program::{Check, Purpose, Step};
use crate::scalar::Scalar;
use spirv_opt_core::grammar::Class;
use spirv_opt_core::{Decoration, Id, Inst, Op, StorageClass};

/// What is known of the way that a pointer or image was made.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Origin {
    /// It is the same descriptor in every invocation.
    pub is_fixed: bool,
    /// It, or an index or pointer that it was made from, is `NonUniform`.
    is_hinted: bool,
}

impl Lowering<'_> {
    /// Notes the descriptors that `inst` uses or passes on. It comes before the steps of `inst`.
    pub(super) fn follow_descriptors(&mut self, inst: Inst) -> Lowered {
        let ctx = self.ctx;
        let op = ctx.op(inst);
        let only_names = match op {
            Op::Load => {
                ctx.storage_class_of(ctx.pointer(inst)) == Some(StorageClass::UniformConstant)
            }
            Op::SampledImage | Op::Image | Op::CopyObject => true,
            _ => chain_form(op).is_some(),
        };
        // Legalization has yet to trace where these take an image.
        let hides = matches!(op, Op::Phi | Op::Select | Op::FunctionCall | Op::ReturnValue)
            || (op.class() == Class::Composite && !only_names);
        for (position, operand) in ctx.id_operands(inst).enumerate() {
            let Some(value) = self.values[operand] else { continue };
            let is_used = !only_names && !hides && (op != Op::Store || position == 0);
            if value.scalar == Scalar::Handle && self.is_resource(operand) {
                let is_image = ctx.def_op(ctx.type_of(operand)) != Op::TypeAccelerationStructureKHR;
                let is_stray =
                    ctx.def_block(operand) != ctx.block_of(inst) || !(is_used || only_names);
                self.program.has_stray_handle |= is_image && is_stray;
                for lane in (0..value.cells).filter(|_| is_used) {
                    self.emit(Step::UseDescriptor(value.first + lane));
                    self.check_one_descriptor(inst, operand, lane)?;
                }
            } else if value.scalar == Scalar::Pointer && is_used {
                let is_buffer = matches!(
                    ctx.storage_class_of(operand),
                    Some(StorageClass::Uniform | StorageClass::StorageBuffer)
                );
                let is_access =
                    !matches!(op, Op::PtrEqual | Op::PtrNotEqual | Op::PtrDiff | Op::Bitcast);
                if (is_buffer && is_access) || op == Op::ImageTexelPointer {
                    self.check_one_descriptor(inst, operand, 0)?;
                }
            }
        }
        if only_names && self.has_descriptor_array {
            self.origins[ctx.result(inst)] = self.origin_of_result(inst);
        }
        Ok(())
    }

    fn is_resource(&self, id: Id) -> bool {
        matches!(
            self.ctx.def_op(self.ctx.type_of(id)),
            Op::TypeImage
                | Op::TypeSampler
                | Op::TypeSampledImage
                | Op::TypeAccelerationStructureKHR
        )
    }

    fn is_non_uniform(&self, id: Id) -> bool {
        self.ctx.has_decoration(id, Decoration::NonUniform)
    }

    fn check_one_descriptor(&mut self, inst: Inst, operand: Id, lane: u32) -> Lowered {
        let origin = self.origins[operand];
        let is_texel_pointer = self.ctx.op(inst) == Op::ImageTexelPointer;
        let is_allowed = self.is_non_uniform(operand)
            || (is_texel_pointer && self.is_non_uniform(self.ctx.result(inst)));
        if self.has_descriptor_array && !origin.is_fixed && !is_allowed {
            let mut operand = self.value(operand)?.lane(lane)?.lanes(1)?;
            if is_texel_pointer {
                operand.scalar = Scalar::Handle;
            }
            self.meet(Purpose::Check(Check::OneDescriptor {
                operand,
                is_hinted: origin.is_hinted,
            }));
        }
        Ok(())
    }

    fn origin_of_result(&self, inst: Inst) -> Origin {
        let ctx = self.ctx;
        let is_hinted = |id: Id| self.origins[id].is_hinted || self.is_non_uniform(id);
        let is_fixed = match ctx.op(inst) {
            Op::AccessChain | Op::InBoundsAccessChain => {
                let base = ctx.pointer(inst);
                let (element, depth) = innermost_element(ctx, ctx.pointee_of(base));
                let picks_descriptor = ctx.storage_class_of(base)
                    == Some(StorageClass::UniformConstant)
                    || ctx.has_decoration(element, Decoration::Block)
                    || ctx.has_decoration(element, Decoration::BufferBlock);
                let mut indices = ctx.id_operands(inst).skip(1).take(depth);
                self.origins[base].is_fixed
                    && (!picks_descriptor || indices.all(|index| self.known(index).is_some()))
            }
            Op::Load => self.origins[ctx.pointer(inst)].is_fixed,
            _ => ctx.id_operands(inst).all(|operand| self.origins[operand].is_fixed),
        };
        Origin { is_fixed, is_hinted: ctx.id_operands(inst).any(is_hinted) }
    }
}
