//! Running an engine on every function.

use super::dead::remove_idle_debug_values;
use crate::analysis::Facts;
use crate::analysis::code::defined_functions;
use crate::edit::prune::prune;
use crate::edit::repair::repair_uses;
use spirv_opt_core::{Id, IrContext, Result};

/// Runs `work` on each function that has a body, with its unreachable blocks removed first.
pub(crate) fn for_each_function<T>(
    ctx: &mut IrContext,
    mut work: impl FnMut(&mut IrContext, &Facts, Id) -> T,
) -> Result<()> {
    let facts = Facts::new(ctx);
    ctx.make_everything_news();
    for function in defined_functions(ctx) {
        prune(ctx, function);
        let revision = ctx.revision();
        work(ctx, &facts, function);
        if ctx.revision() != revision {
            repair_uses(ctx, &facts, function);
            remove_idle_debug_values(ctx, function);
        }
    }
    Ok(())
}
