//! Restores the rules of SPIR-V and of its consumers that forwarding a value to its uses can break.

use super::portable::make_portable;
use super::values::{just_before, recompute};
use crate::analysis::Facts;
use crate::analysis::legality::{is_tied_to_block, may_repeat};
use spirv_opt_core::{AccessChain, Id, Inst, IrContext, Op, Type, Use};

/// To be run on a function after any engine has changed it.
pub(crate) fn repair_uses(ctx: &mut IrContext, facts: &Facts, function: Id) {
    restore_validity(ctx, facts, function);
    make_portable(ctx, facts, function);
}

/// The part of [`repair_uses`] that is enough for code that is still to be optimized.
pub(crate) fn restore_validity(ctx: &mut IrContext, facts: &Facts, function: Id) {
    let is_suspect = |inst: &Inst| match ctx.op(*inst) {
        Op::Load | Op::SampledImage | Op::Image | Op::CopyObject => {
            is_tied_to_block(ctx, ctx.result_type(*inst))
        }
        _ => {
            AccessChain::new(ctx, *inst).is_some()
                && ctx.id_operands(*inst).any(|it| is_negative(ctx, it))
        }
    };
    // Users first, since repeating one brings its operands into other blocks.
    for inst in ctx.body(function).filter(is_suspect).collect::<Vec<_>>().into_iter().rev() {
        match AccessChain::new(ctx, inst) {
            Some(chain) => hide_negative_indices(ctx, chain),
            None if ctx.op(inst) == Op::SampledImage || may_repeat(ctx, facts, inst) => {
                repeat_where_used(ctx, inst)
            }
            None => {}
        }
    }
}

/// To be run after specialization constants have become ordinary ones.
pub(crate) fn repair_constant_indices(ctx: &mut IrContext) {
    let code = ctx.functions().flat_map(|function| ctx.body(function));
    let chains: Vec<AccessChain> = code.filter_map(|inst| AccessChain::new(ctx, inst)).collect();
    chains.into_iter().for_each(|chain| hide_negative_indices(ctx, chain));
}

/// An image, sampler or sampled image may be used only in the block that makes it.
fn repeat_where_used(ctx: &mut IrContext, maker: Inst) {
    let (handle, home) = (ctx.result(maker), ctx.block_of(maker));
    // What only passes a handle on is not legal anywhere, and legalization has to see that it is one.
    let is_sampled_image = ctx.op(maker) == Op::SampledImage;
    let consumes =
        |op| op != Op::Phi && (is_sampled_image || !matches!(op, Op::Store | Op::ReturnValue));
    let away = ctx.strong_uses(handle).filter(|it| consumes(ctx.op(it.inst)));
    let away = away
        .filter_map(|it| Some((ctx.block_of(it.inst).filter(|block| Some(*block) != home)?, it)));
    let mut away: Vec<(Id, Use)> = away.collect();
    away.sort_unstable_by_key(|(block, _)| *block);
    for in_block in away.chunk_by(|a, b| a.0 == b.0) {
        let at = match in_block {
            [(_, only)] => just_before(ctx, only.inst),
            _ => ctx.block_start(in_block[0].0),
        };
        let copy = recompute(ctx, maker, at);
        in_block.iter().for_each(|(_, place)| ctx.set_use(*place, copy));
    }
    if !away.is_empty() && ctx.is_unused(handle) {
        ctx.kill_inst(maker);
    }
}

#[inline]
fn is_negative(ctx: &IrContext, index: Id) -> bool {
    ctx.def_if(index, Op::Constant).is_some_and(|constant| {
        ctx.operands(constant).last().is_some_and(|word| word.cast_signed() < 0)
            && matches!(ctx.ty(ctx.result_type(constant)), Type::Int { signed: true, .. })
    })
}

/// A constant index may not be negative, even in code that never runs. The same bits may be.
fn hide_negative_indices(ctx: &mut IrContext, chain: AccessChain) {
    for operand in chain.first_index()..ctx.operands(chain.inst).len() {
        let index = ctx.id_at(chain.inst, operand);
        let number = ctx.constant_bits(index).zip(ctx.scalar_width(ctx.type_of(index)));
        if let Some((bits, width)) = number.filter(|_| is_negative(ctx, index)) {
            let unsigned = ctx.int_type(width, false);
            let same_bits = ctx.scalar_constant(unsigned, bits);
            ctx.set_operand(chain.inst, operand, same_bits);
        }
    }
}
