//! The order in which the engines work on a module.

use super::function::{FunctionOptimizer, Goal};
use crate::analysis::code::defined_functions;
use crate::edit::duplicates::unify_constants;
use crate::edit::storage_class::fix_storage_class;
use crate::engine::dead::{remove_dead_declarations, remove_dead_functions};
use crate::engine::inline::{Inliner, Unneeded};
use crate::engine::memory::{Localize, localize_outputs, localize_privates, remove_unread_stores};
use crate::engine::spec_constants::fold_spec_constants;
use spirv_opt_core::{Id, IrContext, Op, Result};

/// Drops what is plainly unused, and gives equal constants one id so that values can be numbered.
pub(crate) fn prepare(ctx: &mut IrContext) -> Result<()> {
    remove_dead_functions(ctx);
    fold_spec_constants(ctx);
    unify_constants(ctx);
    Ok(())
}

pub(crate) fn inline_for_speed(ctx: &mut IrContext) -> Result<()> {
    inline_everything(ctx, Goal::Speed);
    Ok(())
}

/// A function with several callers is simplified before it is copied. One with a single caller is
/// left for that caller's turn, since simplifying at every level of a chain would be quadratic.
pub(crate) fn inline_everything(ctx: &mut IrContext, goal: Goal) {
    let (mut optimizer, mut inliner) =
        (FunctionOptimizer::new(ctx, goal), Inliner::new(ctx, Unneeded::Remove));
    let order = ctx.call_graph().bottom_up(ctx.root_functions());
    let uses: Vec<(usize, usize)> =
        order.iter().map(|function| calls_and_other_uses(ctx, *function)).collect();
    for (function, (calls, others)) in order.into_iter().zip(uses) {
        if calls == 1 && others == 0 && inliner.can_inline(ctx, &optimizer.facts, function) {
            continue;
        }
        inliner.inline_into(ctx, &optimizer.facts, &mut optimizer.budget, function, &|_, _| true);
        if calls > 1 && inliner.can_inline(ctx, &optimizer.facts, function) {
            optimizer.simplify(ctx, function);
        }
    }
    remove_dead_functions(ctx);
    fix_storage_class(ctx);
}

pub(crate) fn calls_and_other_uses(ctx: &IrContext, function: Id) -> (usize, usize) {
    let calls = ctx.strong_uses(function).filter(|it| ctx.op(it.inst) == Op::FunctionCall).count();
    (calls, ctx.strong_uses(function).count() - calls + usize::from(ctx.is_exported(function)))
}

pub(crate) fn simplify_for_speed(ctx: &mut IrContext) -> Result<()> {
    simplify_functions(ctx, Goal::Speed);
    Ok(())
}

pub(crate) fn simplify_functions(ctx: &mut IrContext, goal: Goal) {
    let mut optimizer = FunctionOptimizer::new(ctx, goal);
    localize_privates(ctx, Localize::IntoEntryPoints);
    if goal != Goal::Legality {
        localize_outputs(ctx, &optimizer.facts);
    }
    let functions: Vec<Id> = defined_functions(ctx);
    functions.iter().for_each(|function| optimizer.simplify(ctx, *function));
    fix_storage_class(ctx);
    for function in remove_unread_stores(ctx, &optimizer.facts) {
        optimizer.simplify(ctx, function);
    }
    functions.iter().for_each(|function| optimizer.finish(ctx, *function));
}

pub(crate) fn sweep(ctx: &mut IrContext) -> Result<()> {
    remove_dead_functions(ctx);
    remove_dead_declarations(ctx);
    Ok(())
}
