//! Removes the instructions of a section that meet a condition.

use spirv_opt_core::{Inst, IrContext, Section};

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
