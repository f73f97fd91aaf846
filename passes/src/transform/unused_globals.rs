//! Removes module-scope declarations that nothing refers to.

use super::duplicates::is_continued;
use super::operands::TARGET;
use super::preserved::is_preserved;
use spirv_opt_core::{Decoration, ExecutionMode, Id, IdSet, Inst, IrContext, Op, Section};

/// Removes the unused declarations whose opcode `wanted` accepts, and those that only they used.
pub(crate) fn remove_unused_globals(ctx: &mut IrContext, wanted: impl Fn(Op) -> bool) {
    let globals = ctx.section(Section::Globals).filter(|inst| wanted(ctx.op(*inst)));
    let candidates = globals.map(|inst| ctx.result(inst)).collect();
    remove_if_unused(ctx, candidates, wanted);
}

/// [`remove_unused_globals`], starting from `pending` alone.
pub(crate) fn remove_if_unused(
    ctx: &mut IrContext,
    mut pending: Vec<Id>,
    wanted: impl Fn(Op) -> bool,
) {
    while let Some(id) = pending.pop() {
        let Some(inst) = ctx.def(id).filter(|inst| wanted(ctx.op(*inst))) else { continue };
        if ctx.is_global(inst) && ctx.is_unused(id) && !matters_unused(ctx, id) {
            let decorations = ctx.decorations(id).map(|it| it.inst);
            pending.push(ctx.result_type(inst));
            pending.extend(ctx.id_operands(inst));
            pending.extend(decorations.flat_map(|it| ctx.id_operands(it).skip(1)));
            ctx.kill_inst(inst);
        }
    }
}

fn matters_unused(ctx: &IrContext, id: Id) -> bool {
    ctx.is_exported(id)
        || is_preserved(ctx, id)
        || overrides_workgroup_size(ctx, id)
        || ctx.def(id).is_some_and(|inst| is_continued(ctx, inst))
}

/// A constant decorated `WorkgroupSize` sets that size by being there, which matters unless every
/// entry point says the same with `LocalSize`.
fn overrides_workgroup_size(ctx: &IrContext, id: Id) -> bool {
    if ctx.def_op(id).is_variable() || !ctx.has_decoration(id, Decoration::BuiltIn) {
        return false;
    }
    let size = || ctx.def_operands(id).iter().map(|part| ctx.constant_u32(Id::new(*part)));
    let agrees = |mode: &Inst| match ctx.operands(*mode) {
        [_, kind, local_size @ ..] if ExecutionMode(*kind) == ExecutionMode::LocalSize => {
            size().eq(local_size.iter().copied().map(Some))
        }
        _ => false,
    };
    let modes = ctx.section(Section::ExecutionModes).filter(agrees);
    let agreeing: IdSet = modes.map(|mode| ctx.id_at(mode, TARGET)).collect();
    let entry_points = ctx.entry_points();
    entry_points.is_empty() || entry_points.iter().any(|it| !agreeing.contains(it.function))
}
