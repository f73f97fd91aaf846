//! Restores the rules of SPIR-V that forwarding a value to its uses can break.

use super::values::{just_before, recompute};
use spirv_opt_core::{Id, Inst, IrContext, Op, Type};

/// To be run on a function after any engine has changed it.
pub(crate) fn mend_uses(ctx: &mut IrContext, function: Id) {
    let is_suspect = |inst: &Inst| match ctx.op(*inst) {
        Op::SampledImage => true,
        op => op.is_access_chain() && ctx.id_operands(*inst).skip(1).any(|it| is_negative(ctx, it)),
    };
    for inst in ctx.body(function).filter(is_suspect).collect::<Vec<_>>() {
        if ctx.op(inst) == Op::SampledImage {
            repeat_where_used(ctx, inst);
        } else {
            hide_negative_indices(ctx, inst);
        }
    }
}

/// An `OpSampledImage` may be used only in its own block.
fn repeat_where_used(ctx: &mut IrContext, maker: Inst) {
    let (sampled_image, home) = (ctx.result(maker), ctx.block_of(maker));
    let away = ctx.strong_uses(sampled_image).filter(|it| ctx.block_of(it.inst) != home);
    for place in away.filter(|it| ctx.op(it.inst) != Op::Phi).collect::<Vec<_>>() {
        let copy = recompute(ctx, maker, just_before(ctx, place.inst));
        ctx.set_use(place, copy);
    }
    if ctx.is_unused(sampled_image) {
        ctx.kill_inst(maker);
    }
}

#[inline]
fn is_negative(ctx: &IrContext, index: Id) -> bool {
    ctx.def_op(index) == Op::Constant
        && matches!(ctx.ty(ctx.type_of(index)), Type::Int { signed: true, .. })
        && ctx.def_operands(index).last().is_some_and(|word| word.cast_signed() < 0)
}

/// A constant index may not be negative, even in code that never runs. The same bits may be.
fn hide_negative_indices(ctx: &mut IrContext, chain: Inst) {
    for operand in 1..ctx.operands(chain).len() {
        let index = ctx.id_at(chain, operand);
        let number = ctx.constant_bits(index).zip(ctx.scalar_width(ctx.type_of(index)));
        if let Some((bits, width)) = number.filter(|_| is_negative(ctx, index)) {
            let unsigned = ctx.int_type(width, false);
            let same_bits = ctx.scalar_constant(unsigned, bits);
            ctx.set_operand(chain, operand, same_bits);
        }
    }
}
