//! Removes module-scope variables that nothing refers to.

use crate::analysis::legality::matters_unused;
use spirv_opt_core::{Analyses, Id, IrContext, Outcome, Pass, Result};

#[derive(Default)]
pub(super) struct EliminateDeadVariables;

impl Pass for EliminateDeadVariables {
    fn name(&self) -> &str {
        "eliminate-dead-variables"
    }

    /// `kill_def` is a tracked edit, so every analysis stays right.
    fn run(&self, ctx: &mut IrContext) -> Result<Outcome> {
        let mut pending: Vec<Id> = ctx.global_variables().collect();
        let mut changed = false;
        while let Some(variable) = pending.pop() {
            if ctx.is_unused(variable) && !matters_unused(ctx, variable) {
                pending.extend(variables_named_by(ctx, variable));
                changed |= ctx.kill_def(variable);
            }
        }
        Ok(Outcome::new(changed).preserving(Analyses::all()))
    }
}

/// The variables that only `variable` may have kept alive: its initializer, and its counter buffer.
fn variables_named_by(ctx: &IrContext, variable: Id) -> impl Iterator<Item = Id> {
    let insts = ctx.def(variable).into_iter().chain(ctx.decorations(variable).map(|it| it.inst));
    let named = insts.flat_map(|inst| ctx.id_operands(inst));
    named.filter(move |id| *id != variable && ctx.def_op(*id).is_variable())
}
