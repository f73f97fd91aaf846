//! The `Offset` image operand, which Vulkan allows only on gathers.

use spirv_opt_core::grammar::{Class, ImageOperands, OperandKind};
use spirv_opt_core::operand::position_of;
use spirv_opt_core::{Id, Inst, IrContext, Op};

/// Where an image instruction has its `Offset`.
#[derive(Clone, Copy)]
pub(crate) struct TexelOffset {
    pub(crate) inst: Inst,
    /// The operand words with the image operands' mask, and with the offset.
    pub(crate) mask: usize,
    pub(crate) operand: usize,
}

impl TexelOffset {
    /// Those in `function`.
    pub(crate) fn all(ctx: &IrContext, function: Id) -> impl Iterator<Item = Self> + '_ {
        let on_images = ctx.body(function).filter(|inst| ctx.op(*inst).class() == Class::Image);
        on_images.filter_map(|inst| Self::of(ctx, inst))
    }

    fn of(ctx: &IrContext, inst: Inst) -> Option<Self> {
        let mask = position_of(ctx.op(inst), OperandKind::ImageOperands)?;
        let present = ImageOperands(*ctx.operands(inst).get(mask)?);
        let earlier = [(ImageOperands::Bias, 1), (ImageOperands::Lod, 1), (ImageOperands::Grad, 2)];
        let skipped: usize = earlier.iter().filter(|it| present.has(it.0)).map(|it| it.1).sum();
        (present.has(ImageOperands::Offset) && !present.has(ImageOperands::ConstOffset))
            .then_some(Self { inst, mask, operand: mask + 1 + skipped })
    }

    pub(crate) fn value(self, ctx: &IrContext) -> Id {
        ctx.id_at(self.inst, self.operand)
    }

    /// Whether it is legal only once it is a `ConstOffset`.
    pub(crate) fn must_be_constant(self, ctx: &IrContext) -> bool {
        !matches!(
            ctx.op(self.inst),
            Op::ImageGather
                | Op::ImageDrefGather
                | Op::ImageSparseGather
                | Op::ImageSparseDrefGather
        )
    }
}
