//! Removes functions that cannot be called.

use crate::analysis::legality::is_called_from_outside;
use crate::edit::non_semantic::{has_non_semantic_set, is_remark, kill_remarks_about};
use spirv_opt_core::{Id, IdSet, IrContext};

/// Removes the functions that no entry point, export or function pointer leads to.
pub(crate) fn remove_dead_functions(ctx: &mut IrContext) {
    let roots = ctx.root_functions().into_iter().filter(|it| !is_only_remarked_on(ctx, *it));
    let live: IdSet = ctx.call_graph().bottom_up(roots).into_iter().collect();
    let dead: Vec<Id> = ctx.functions().filter(|function| !live.contains(*function)).collect();

    let may_have_remarks = has_non_semantic_set(ctx);
    for function in dead {
        if may_have_remarks {
            let results = ctx.body(function).filter_map(|inst| ctx.result(inst).some());
            kill_remarks_about(ctx, results.chain([function]).collect());
        }
        ctx.kill_def(function);
    }
}

/// Whether non-semantic instructions are all that make `function` a root.
fn is_only_remarked_on(ctx: &IrContext, function: Id) -> bool {
    let mut users = ctx.strong_uses(function).map(|it| it.inst);
    users.all(|user| ctx.block_of(user).is_some() || is_remark(ctx, user))
        && !is_called_from_outside(ctx, function)
}
