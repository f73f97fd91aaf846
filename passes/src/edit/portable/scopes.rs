//! The values that naga fails to carry out of the loop or branch that made them.

use crate::analysis::Facts;
use crate::analysis::portability::is_in_scope;
use spirv_opt_core::{At, Id, Inst, IrContext, Op};

/// naga carries no value to an atomic, and panics as it carries one to a subgroup operation.
pub(super) fn copy_operands_into_scope(
    ctx: &mut IrContext,
    facts: &Facts,
    function: Id,
    inst: Inst,
) {
    for value in ctx.id_operands(inst).collect::<Vec<_>>() {
        if !is_carried_out(ctx, function, value, inst)
            || !facts.is_plain_data(ctx, ctx.type_of(value))
        {
            continue;
        }
        let names_it = |at: &usize| ctx.id_mask(inst)[*at] && ctx.id_at(inst, *at) == value;
        let places: Vec<usize> = (0..ctx.operands(inst).len()).filter(names_it).collect();
        if !places.is_empty() {
            let copy = ctx.emit(At::Before(inst), Op::CopyObject, ctx.type_of(value), [value]);
            places.into_iter().for_each(|at| ctx.set_operand(inst, at, copy));
        }
    }
}

/// naga leaves the layers out of an image's size, which then fits no variable of its type.
pub(super) fn split_size_in_scope(ctx: &mut IrContext, function: Id, query: Inst) {
    let size = ctx.result(query);
    for user in ctx.users(size) {
        if matches!(ctx.op(user), Op::CompositeExtract | Op::VectorShuffle)
            && ctx.id_operands(user).all(|it| it == size)
            && is_carried_out(ctx, function, size, user)
        {
            ctx.move_inst(user, At::After(query));
        }
    }
}

fn is_carried_out(ctx: &IrContext, function: Id, value: Id, user: Inst) -> bool {
    let blocks = ctx.def_block(value).zip(ctx.block_of(user));
    let Some((home, away)) = blocks.filter(|(home, away)| home != away) else { return false };
    let (cfg, structure) = (ctx.cfg(function), ctx.structure(function));
    let blocks = cfg.block(home).zip(cfg.block(away));
    blocks.is_some_and(|(home, away)| !is_in_scope(&cfg, &structure, home, away))
}
