//! Running an engine on every function.

use super::Facts;
use super::flow::prune;
use super::mending::mend_uses;
use spirv_opt_core::{Id, IrContext, Result};

pub(crate) fn defined_functions(ctx: &IrContext) -> Vec<Id> {
    ctx.functions().filter(|function| ctx.entry_block(*function).is_some()).collect()
}

/// Runs `work` on each function that has a body, with its unreachable blocks removed first.
pub(crate) fn for_each_function<T>(
    ctx: &mut IrContext,
    mut work: impl FnMut(&mut IrContext, &Facts, Id) -> T,
) -> Result<()> {
    let facts = Facts::new(ctx);
    for function in defined_functions(ctx) {
        prune(ctx, function);
        let revision = ctx.revision();
        work(ctx, &facts, function);
        if ctx.revision() != revision {
            mend_uses(ctx, function);
        }
    }
    Ok(())
}
