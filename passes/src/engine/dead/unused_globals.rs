//! Removes module-scope declarations that nothing refers to.

use crate::analysis::legality::matters_unused;
use spirv_opt_core::{Id, IrContext, Op, Section};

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
