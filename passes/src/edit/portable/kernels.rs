//! Respells what llvm-spirv does not read in a kernel.

use crate::analysis::lanes::lane_count;
use crate::analysis::portability::reaches_lane_of_aggregate;
use crate::edit::blocks::split_predecessors;
use crate::edit::prune::prune;
use spirv_opt_core::{At, Id, Inst, IrContext, Op, View, words};

pub(super) fn respell_kernel(ctx: &mut IrContext, function: Id) {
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
    funnel_repeated_edges(ctx, function);
}

/// LLVM's phi has an entry for each edge, and llvm-spirv 15 gives it one for each block.
fn funnel_repeated_edges(ctx: &mut IrContext, function: Id) {
    let mut repeated = Vec::new();
    for from in ctx.blocks(function) {
        let targets = ctx.terminator(from).into_iter().flat_map(|it| ctx.id_operands(it));
        let mut joins: Vec<Id> = targets
            .filter(|to| ctx.def_op(*to) == Op::Label && ctx.phis(*to).next().is_some())
            .collect();
        joins.sort_unstable();
        let runs = joins.chunk_by(|a, b| a == b).filter(|run| run.len() > 1);
        repeated.extend(runs.map(|run| (from, run[0])));
    }
    repeated.iter().for_each(|&(from, to)| _ = split_predecessors(ctx, to, &[from]));
    if !repeated.is_empty() {
        prune(ctx, function);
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
