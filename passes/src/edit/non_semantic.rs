//! Removes extended instructions that only describe the module.

use super::extensions::{FORWARD_REFERENCES, NON_SEMANTIC_INFO, remove_extension};
use spirv_opt_core::{ExtSet, Id, Inst, IrContext, Op, Section};

/// Whether `inst` is of a `NonSemantic` set other than debug info, which the context repairs
/// itself.
pub(crate) fn is_remark(ctx: &IrContext, inst: Inst) -> bool {
    ctx.ext_inst(inst).is_some_and(|it| it.set.is_non_semantic() && !it.set.is_debug_info())
}

/// Whether the module imports any `NonSemantic` set.
pub(crate) fn has_non_semantic_set(ctx: &IrContext) -> bool {
    let mut imports = ctx.section(Section::Imports);
    imports.any(|import| set_of(ctx, import).is_some_and(ExtSet::is_non_semantic))
}

fn set_of(ctx: &IrContext, import: Inst) -> Option<ExtSet> {
    ctx.imported_set(ctx.result(import))
}

/// Kills the [remarks](is_remark) that refer to any of `ids`, directly or through each other.
pub(crate) fn kill_remarks_about(ctx: &mut IrContext, mut ids: Vec<Id>) {
    while let Some(id) = ids.pop() {
        let users = ctx.uses(id).map(|it| it.inst).filter(|user| is_remark(ctx, *user));
        for remark in users.collect::<Vec<_>>() {
            if ctx.is_alive(remark) {
                ids.push(ctx.result(remark));
                ctx.kill_inst(remark);
            }
        }
    }
}

/// Removes the extended sets that `unwanted` accepts: their instructions, their imports, and the
/// extensions that only they needed. The location markers must be among the instructions.
pub(crate) fn remove_sets(ctx: &mut IrContext, unwanted: impl Fn(ExtSet) -> bool) {
    let imports = ctx.section(Section::Imports);
    let mut doomed: Vec<Inst> =
        imports.filter(|it| set_of(ctx, *it).is_some_and(&unwanted)).collect();
    if doomed.is_empty() {
        return;
    }
    let is_of_set = |inst: &Inst| ctx.ext_inst(*inst).is_some_and(|it| unwanted(it.set));
    doomed.extend(ctx.instructions().filter(is_of_set));
    let results = doomed.iter().map(|inst| ctx.result(*inst)).collect();
    // Users go first, or the context would repair debug info that is about to go.
    doomed.into_iter().rev().for_each(|inst| ctx.kill_inst(inst));
    kill_remarks_about(ctx, results);

    if !has_non_semantic_set(ctx) {
        remove_extension(ctx, NON_SEMANTIC_INFO);
    }
    if !ctx.instructions().any(|inst| ctx.op(inst) == Op::ExtInstWithForwardRefsKHR) {
        remove_extension(ctx, FORWARD_REFERENCES);
    }
}
