//! Removes the instructions of a section that meet a condition.

use spirv_opt_core::{Decoration, Inst, IrContext, Section};

/// Kills the instructions of `section` that `unwanted` accepts, asking about each in order.
pub(crate) fn kill_in_section(
    ctx: &mut IrContext,
    section: Section,
    mut unwanted: impl FnMut(&IrContext, Inst) -> bool,
) {
    let doomed: Vec<Inst> = ctx.section(section).filter(|inst| unwanted(ctx, *inst)).collect();
    // The annotations of an id are a list, which is cheapest to shorten from its end.
    doomed.into_iter().rev().for_each(|inst| ctx.kill_inst(inst));
}

/// Kills every decoration in the module whose kind `unwanted` accepts.
pub(crate) fn kill_decorations(ctx: &mut IrContext, unwanted: impl Fn(Decoration) -> bool) {
    kill_in_section(ctx, Section::Annotations, |ctx, inst| {
        ctx.as_decoration(inst).is_some_and(|it| unwanted(it.kind))
    });
}
