//! Respells the forms that some consumer does not read; `analysis::portability` says which.
//!
//! These arise wherever a value is forwarded to its uses, so they are repaired once, afterwards.

mod deferred;
mod kernels;
mod loop_exits;
mod loop_phis;
mod scopes;

use super::logical_copy::copy_part_by_part;
use super::values::{just_before, recompute};
use crate::analysis::Facts;
use crate::analysis::facts::Contents;
use crate::analysis::portability::{
    is_in_scope, is_plainly_out_of_range, is_plainly_zero, may_extract_from_logical_copy,
    may_switch_on,
};
use deferred::{pin_untracked_loads, pin_values_in_loops};
use kernels::respell_kernel;
use loop_exits::fill_empty_header;
use loop_phis::order_loop_phis;
use rustc_hash::{FxHashMap, FxHashSet};
use scopes::{copy_operands_into_scope, split_size_in_scope};
use spirv_opt_core::grammar::Class;
use spirv_opt_core::operand::CONDITION;
use spirv_opt_core::{AccessChain, At, Id, Inst, IrContext, Op, Type, Use, View, words};

/// Where a division has its divisor.
const DIVISOR: usize = 1;

pub(super) fn make_portable(ctx: &mut IrContext, facts: &Facts, function: Id) {
    if !facts.structured {
        return respell_kernel(ctx, function);
    }
    let is_suspect = |inst: &Inst| match ctx.op(*inst) {
        Op::AccessChain | Op::InBoundsAccessChain | Op::CopyObject => {
            gives_logical_pointer(ctx, facts, *inst)
        }
        Op::SDiv | Op::UDiv | Op::SRem | Op::UMod | Op::Switch | Op::CopyLogical => true,
        Op::ImageQuerySize | Op::ImageQuerySizeLod => true,
        op => matches!(op.class(), Class::Atomic | Class::NonUniform),
    };
    // Users come first, so that what they are made from follows their copies.
    for inst in ctx.body(function).filter(is_suspect).collect::<Vec<_>>().into_iter().rev() {
        match ctx.op(inst) {
            Op::SDiv | Op::UDiv | Op::SRem | Op::UMod => {
                if is_plainly_zero(ctx, ctx.id_at(inst, DIVISOR)) {
                    hide_operand(ctx, inst, DIVISOR);
                }
            }
            Op::Switch => {
                if !may_switch_on(ctx, ctx.condition(inst)) {
                    hide_operand(ctx, inst, CONDITION);
                }
            }
            Op::CopyLogical => extract_before_copying(ctx, inst),
            Op::ImageQuerySize | Op::ImageQuerySizeLod => split_size_in_scope(ctx, function, inst),
            op if matches!(op.class(), Class::Atomic | Class::NonUniform) => {
                copy_operands_into_scope(ctx, facts, function, inst)
            }
            _ => {
                narrow_constant_indices(ctx, inst);
                hide_indices_out_of_range(ctx, inst);
                repeat_out_of_scope(ctx, function, inst);
            }
        }
    }
    if facts.has_untracked_memory {
        pin_untracked_loads(ctx, facts, function);
    }
    respell_loops(ctx, facts, function);
}

fn respell_loops(ctx: &mut IrContext, facts: &Facts, function: Id) {
    let heads_loop = |block: &Id| ctx.merge(*block).is_some_and(|it| it.continue_target.is_some());
    let headers: Vec<Id> = ctx.blocks(function).filter(heads_loop).collect();
    for &header in &headers {
        order_loop_phis(ctx, header);
        fill_empty_header(ctx, header);
    }
    if !headers.is_empty() {
        pin_values_in_loops(ctx, facts, function);
    }
}

/// Makes an integer operand the result of an instruction, which no consumer looks through.
fn hide_operand(ctx: &mut IrContext, inst: Inst, operand: usize) {
    let value = ctx.id_at(inst, operand);
    let hidden = ctx.emit(just_before(ctx, inst), Op::BitwiseOr, ctx.type_of(value), [value; 2]);
    ctx.set_operand(inst, operand, hidden);
}

/// naga takes a computed index of any width, but no constant of 64 bits.
fn narrow_constant_indices(ctx: &mut IrContext, inst: Inst) {
    let Some(chain) = AccessChain::new(ctx, inst) else { return };
    for operand in chain.first_index()..ctx.operands(inst).len() {
        let index = ctx.id_at(inst, operand);
        if let Some(bits) = ctx.constant_bits(index).filter(|it| *it < 1 << 31)
            && ctx.scalar_width(ctx.type_of(index)) == Some(64)
        {
            let narrow = ctx.u32_constant(bits as u32);
            ctx.set_operand(inst, operand, narrow);
        }
    }
}

fn hide_indices_out_of_range(ctx: &mut IrContext, inst: Inst) {
    let Some(chain) = AccessChain::new(ctx, inst) else { return };
    let steps = chain.steps(ctx).filter(|step| is_plainly_out_of_range(ctx, *step));
    for step in steps.collect::<Vec<_>>() {
        if ctx.def_op(step.composite) != Op::TypeStruct {
            // Twice, so that SPIRV-Cross puts it in a variable, which a GLSL compiler does not fold.
            (0..2).for_each(|_| hide_operand(ctx, inst, step.operand));
        }
    }
}

/// Whether `inst` gives a pointer that no variable can hold.
fn gives_logical_pointer(ctx: &IrContext, facts: &Facts, inst: Inst) -> bool {
    let ty = ctx.result_type(inst);
    matches!(ctx.ty(ty), Type::Pointer { .. })
        && facts.contents(ctx, ty).contains(Contents::LOGICAL_POINTER)
}

/// Makes the result of `maker` again in each block that uses it outside of its construct.
fn repeat_out_of_scope(ctx: &mut IrContext, function: Id, maker: Inst) {
    let home = ctx.block_of(maker);
    let is_away = |place: &Use| ctx.block_of(place.inst) != home && ctx.op(place.inst) != Op::Phi;
    let away: Vec<Use> = ctx.strong_uses(ctx.result(maker)).filter(is_away).collect();
    if away.is_empty() {
        return;
    }
    let (cfg, structure) = (ctx.cfg(function), ctx.structure(function));
    let Some(home) = home.and_then(|label| cfg.block(label)) else { return };
    let mut copies = FxHashMap::<Id, Id>::default();
    for place in away {
        let user = ctx.block_of(place.inst).and_then(|label| cfg.block(label));
        if let Some(user) = user.filter(|user| !is_in_scope(&cfg, &structure, home, *user)) {
            let label = cfg.label(user);
            let copy = copies.entry(label);
            let copy = *copy.or_insert_with(|| recompute(ctx, maker, ctx.block_start(label)));
            ctx.set_use(place, copy);
        }
    }
    if ctx.is_unused(ctx.result(maker)) {
        ctx.kill_inst(maker);
    }
}

/// Turns each struct or array that is extracted from the logical `copy` into a copy of its own.
fn extract_before_copying(ctx: &mut IrContext, copy: Inst) {
    let mut pending = vec![copy];
    while let Some(copy) = pending.pop() {
        let [source] = ctx.ids(copy);
        for user in ctx.users(ctx.result(copy)) {
            if let View::Extract { path, .. } = ctx.view(user)
                && !may_extract_from_logical_copy(ctx, user)
            {
                let ty = ctx.type_at(ctx.type_of(source), path);
                let operands = [&words![source], path].concat();
                if ty == ctx.result_type(user) {
                    ctx.rewrite(user, Op::CompositeExtract, operands);
                } else {
                    let part = ctx.emit(At::Before(user), Op::CompositeExtract, ty, operands);
                    ctx.rewrite(user, Op::CopyLogical, [part]);
                    pending.push(user);
                }
            }
        }
        if ctx.is_unused(ctx.result(copy)) {
            ctx.kill_inst(copy);
        } else if is_taken_apart_later(ctx, copy) {
            pending.extend(copy_part_by_part(ctx, copy));
        }
    }
}

/// Whether a struct or array is extracted from something that the logical `copy` was put into.
fn is_taken_apart_later(ctx: &IrContext, copy: Inst) -> bool {
    const MAX_VISITS: usize = 256;
    let ty = ctx.result_type(copy);
    let is_aggregate = |ty: Id| matches!(ctx.ty(ty), Type::Struct { .. } | Type::Array { .. });
    if !ctx.def_operands(ty).iter().any(|part| is_aggregate(Id::new(*part))) {
        return false;
    }
    let (mut pending, mut seen) = (vec![copy], FxHashSet::default());
    while let Some(holder) = pending.pop().filter(|_| seen.len() < MAX_VISITS) {
        for user in ctx.strong_uses(ctx.result(holder)).map(|it| it.inst) {
            match ctx.op(user) {
                Op::CompositeExtract if !may_extract_from_logical_copy(ctx, user) => return true,
                Op::CompositeInsert | Op::CompositeConstruct | Op::CopyObject => {
                    pending.extend(seen.insert(user).then_some(user));
                }
                _ => {}
            }
        }
    }
    false
}
