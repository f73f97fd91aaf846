//! Respells the forms that some consumer does not read; `analysis::portability` says which.
//!
//! These arise wherever a value is forwarded to its uses, so they are repaired once, afterwards.

use super::logical_copy::copy_part_by_part;
use super::values::{just_before, recompute};
use crate::analysis::Facts;
use crate::analysis::facts::Contents;
use crate::analysis::lanes::lane_count;
use crate::analysis::portability::{
    is_in_scope, is_plainly_out_of_range, is_plainly_zero, may_extract_from_logical_copy,
    may_switch_on, reaches_lane_of_aggregate,
};
use rustc_hash::{FxHashMap, FxHashSet};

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
        _ => false,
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
            _ => {
                hide_indices_out_of_range(ctx, inst);
                repeat_out_of_scope(ctx, function, inst);
            }
        }
    }
}

/// Makes an integer operand the result of an instruction, which no consumer looks through.
fn hide_operand(ctx: &mut IrContext, inst: Inst, operand: usize) {
    let value = ctx.id_at(inst, operand);
    let hidden = ctx.emit(just_before(ctx, inst), Op::BitwiseOr, ctx.type_of(value), [value; 2]);
    ctx.set_operand(inst, operand, hidden);
}

fn hide_indices_out_of_range(ctx: &mut IrContext, inst: Inst) {
    let Some(chain) = AccessChain::new(ctx, inst) else { return };
    let steps = chain.steps(ctx).filter(|step| is_plainly_out_of_range(ctx, *step));
    for step in steps.collect::<Vec<_>>() {
        if ctx.def_op(step.composite) != Op::TypeStruct {
            hide_operand(ctx, inst, step.operand);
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

fn respell_kernel(ctx: &mut IrContext, function: Id) {
    let is_unread = |inst: &Inst| {
        ctx.op(*inst) == Op::CompositeConstruct || reaches_lane_of_aggregate(ctx, *inst)
    };
    for inst in ctx.body(function).filter(is_unread).collect::<Vec<_>>() {
        if ctx.op(inst) == Op::CompositeConstruct {
            construct_by_inserts(ctx, inst);
        } else {
            reach_vector_first(ctx, inst);
        }
    }
}

fn construct_by_inserts(ctx: &mut IrContext, construct: Inst) -> Option<()> {
    let (ty, at) = (ctx.result_type(construct), At::Before(construct));
    ctx.part_count(ty).filter(|count| *count > 0)?;
    let is_vector = ctx.def_op(ty) == Op::TypeVector;
    let width = |part: Id| if is_vector { lane_count(ctx, ctx.type_of(part)) } else { Some(1) };
    let listed: Option<Vec<(Id, u32)>> =
        ctx.id_operands(construct).map(|part| Some((part, width(part)?))).collect();
    let mut parts = Vec::new();
    for (part, width) in listed? {
        if is_vector && ctx.def_op(ctx.type_of(part)) == Op::TypeVector {
            let component = ctx.part_type(ty, 0);
            let lane =
                |lane: u32| ctx.emit(at, Op::CompositeExtract, component, words![part, lane]);
            parts.extend((0..width).map(lane));
        } else {
            parts.push(part);
        }
    }
    let (last, others) = parts.split_last()?;
    let mut whole = ctx.undef(ty);
    for (part, index) in others.iter().zip(0u32..) {
        whole = ctx.emit(at, Op::CompositeInsert, ty, words![*part, whole, index]);
    }
    ctx.rewrite(construct, Op::CompositeInsert, words![*last, whole, others.len() as u32]);
    Some(())
}

/// Splits an extract or insert into one for the vector and one for its lane.
fn reach_vector_first(ctx: &mut IrContext, inst: Inst) -> Option<()> {
    let (object, composite, path) = match ctx.view(inst) {
        View::Extract { composite, path } => (None, composite, path),
        View::Insert { object, composite, path } => (Some(object), composite, path),
        _ => return None,
    };
    let (&lane, outer) = path.split_last()?;
    let (ty, at) = (ctx.type_at(ctx.type_of(composite), outer), At::Before(inst));
    let place = [&words![composite], outer].concat();
    let vector = ctx.emit(at, Op::CompositeExtract, ty, place.iter().copied());
    match object {
        None => ctx.rewrite(inst, Op::CompositeExtract, words![vector, lane]),
        Some(object) => {
            let updated = ctx.emit(at, Op::CompositeInsert, ty, words![object, vector, lane]);
            ctx.rewrite(inst, Op::CompositeInsert, words![updated].into_iter().chain(place));
        }
    }
    Some(())
}
