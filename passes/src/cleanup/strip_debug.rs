//! Removes names, sources, lines and debug info.

use crate::edit::non_semantic::remove_sets;
use crate::edit::sweep::kill_in_section;
use spirv_opt_core::{ExtSet, Inst, IrContext, Op, Result, Section};

pub(super) fn run(ctx: &mut IrContext) -> Result<()> {
    let is_line = |inst: &Inst| matches!(ctx.op(*inst), Op::Line | Op::NoLine);
    let lines: Vec<Inst> = ctx.instructions().filter(is_line).collect();
    lines.into_iter().for_each(|line| ctx.kill_inst(line));
    kill_in_section(ctx, Section::Names, |_, _| true);
    kill_in_section(ctx, Section::ModuleProcessed, |_, _| true);
    kill_in_section(ctx, Section::Sources, |ctx, inst| ctx.op(inst) != Op::String);
    remove_sets(ctx, |set| set.is_debug_info() || set == ExtSet::GraphDebugInfo);
    // What is left may use strings, as `DebugPrintf` does.
    kill_in_section(ctx, Section::Sources, |ctx, string| ctx.is_unused(ctx.result(string)));
    Ok(())
}
