//! The operands that SPIR-V requires to be constants, and that an HLSL front end may leave computed.

use spirv_opt_core::grammar::{Class, ImageOperands, OperandKind};
use spirv_opt_core::operand::position_of;
use spirv_opt_core::{Id, Inst, IrContext, Op, Version};

/// The operand word with the invocation that a broadcast reads from.
const BROADCAST_LANE: usize = 2;

/// Those in `function` that are not constants yet.
pub(crate) fn missing_constants(ctx: &IrContext, function: Id) -> impl Iterator<Item = Id> + '_ {
    let operands = ctx.body(function).filter_map(|inst| constant_operand(ctx, inst));
    operands.filter(|operand| ctx.def_block(*operand).is_some())
}

fn constant_operand(ctx: &IrContext, inst: Inst) -> Option<Id> {
    match ctx.op(inst) {
        Op::GroupNonUniformBroadcast | Op::GroupNonUniformQuadBroadcast => {
            (ctx.version() < Version::new(1, 5)).then(|| ctx.id_at(inst, BROADCAST_LANE))
        }
        op if op.class() == Class::Image => {
            let mask = position_of(op, OperandKind::ImageOperands)?;
            let present = ImageOperands(*ctx.operands(inst).get(mask)?);
            // Only a gather takes these, and it has no `Grad` and no other offset.
            let earlier = present.within(ImageOperands::Bias | ImageOperands::Lod).0.count_ones();
            let offsets = mask + 1 + earlier as usize;
            present.has(ImageOperands::ConstOffsets).then(|| ctx.id_at(inst, offsets))
        }
        _ => None,
    }
}
