//! The engines, on one call or one function.

use crate::analysis::Facts;
use crate::edit::prune::prune;
use crate::edit::repair::repair_uses;
use crate::engine::dead::{Marks, remove_dead_code};
use crate::engine::inline::{Inliner, Unneeded};
use crate::pipeline::function::{FunctionOptimizer, Goal};
use spirv_opt_core::{Id, Inst, IrContext, Steps};

/// Replaces `call` with the code of its callee, which stays in the module. Returns whether it did:
/// a function that `-O` would not inline, such as a recursive one, stays a call.
pub fn inline_call(ctx: &mut IrContext, call: Inst) -> bool {
    let Some(caller) = ctx.function_of(call) else { return false };
    let facts = Facts::new(ctx);
    let mut inliner = Inliner::new(ctx, Unneeded::Keep);
    inliner.inline_into(ctx, &facts, caller, &|_, other| other == call)
}

/// Does to `function` what `-O` does, except to inline and to unroll loops that would grow.
pub fn simplify_function(ctx: &mut IrContext, function: Id) {
    if ctx.entry_block(function).is_some() {
        let mut optimizer = FunctionOptimizer::new(ctx, Steps::UNSEEN, Goal::QuickBuild);
        optimizer.simplify(ctx, function);
        optimizer.finish(ctx, function);
    }
}

/// Tidies `function` after edits: removes unreachable blocks, the phi entries of lost edges and
/// dead code, and puts the blocks in order.
pub fn clean_function(ctx: &mut IrContext, function: Id) {
    if ctx.entry_block(function).is_some() {
        let facts = Facts::new(ctx);
        prune(ctx, function);
        remove_dead_code(ctx, &facts, &mut Marks::default(), function);
        repair_uses(ctx, &facts, function);
    }
}
