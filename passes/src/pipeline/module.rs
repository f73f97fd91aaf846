//! The order in which the engines work on a module.

use super::choosers::keep_choosers;
use super::function::{FunctionOptimizer, Goal};
use crate::analysis::code::{calls_to, defined_functions};
use crate::analysis::legality::is_called_from_outside;
use crate::analysis::resources::may_hide_handles;
use crate::edit::duplicates::unify_constants;
use crate::edit::repair::restore_validity;
use crate::edit::storage_class::fix_storage_class;
use crate::engine::dead::{remove_dead_declarations, remove_dead_functions};
use crate::engine::inline::{Inliner, Unneeded};
use crate::engine::memory::{Localize, localize_outputs, localize_privates, remove_unread_stores};
use crate::engine::spec_constants::fold_spec_constants;
use spirv_opt_core::{Id, IrContext, Steps};

/// Starts a preset. Earlier passes may have changed what rules are allowed, so all code gets a look.
pub(crate) fn prepare(ctx: &mut IrContext, steps: Steps<'_>) {
    ctx.make_everything_news();
    prepare_for(ctx, steps, Goal::Speed);
}

/// Drops what is plainly unused, and gives equal constants one id so that values can be numbered.
pub(crate) fn prepare_for(ctx: &mut IrContext, steps: Steps<'_>, goal: Goal) {
    steps.run(ctx, "dead-functions", remove_dead_functions);
    steps.run(ctx, "fold-spec-constants", fold_spec_constants);
    steps.run(ctx, "unify-constants", unify_constants);
    steps.repair(ctx, "keep-choosers", |ctx| keep_choosers(ctx, goal));
}

pub(crate) fn inline_for_speed(ctx: &mut IrContext, steps: Steps<'_>) {
    inline_everything(ctx, steps, Goal::Speed);
}

/// A function with several callers is simplified before it is copied. One with a single caller is
/// left for that caller's turn, since simplifying at every level of a chain would be quadratic.
pub(crate) fn inline_everything(ctx: &mut IrContext, steps: Steps<'_>, goal: Goal) {
    let (mut optimizer, mut inliner) =
        (FunctionOptimizer::new(ctx, steps, goal), Inliner::new(ctx, Unneeded::Remove));
    let order = ctx.call_graph().bottom_up(ctx.root_functions());
    let uses: Vec<(usize, usize)> =
        order.iter().map(|function| calls_and_other_uses(ctx, *function)).collect();
    let (mut changed, is_mistyped) = (false, goal == Goal::Legality || has_mistyped_call(ctx));
    for (function, (calls, others)) in order.into_iter().zip(uses) {
        if calls == 1 && others == 0 && inliner.can_inline(ctx, &optimizer.facts, function) {
            continue;
        }
        changed |= steps.on(function).run(ctx, "inline", |ctx| {
            inliner.inline_unrepaired(ctx, &optimizer.facts, function, &|_, _| true)
        });
        if calls > 1 && inliner.can_inline(ctx, &optimizer.facts, function) {
            optimizer.simplify(ctx, function);
        }
    }
    steps.run(ctx, "dead-functions", remove_dead_functions);
    for function in defined_functions(ctx).into_iter().filter(|_| changed) {
        steps
            .on(function)
            .repair(ctx, "repair-uses", |ctx| restore_validity(ctx, &optimizer.facts, function));
    }
    if is_mistyped {
        steps.repair(ctx, "fix-storage-class", fix_storage_class);
    }
}

/// Whether an argument has another type than its parameter, as it may before legalization.
fn has_mistyped_call(ctx: &IrContext) -> bool {
    let calls = ctx.functions().flat_map(|function| calls_to(ctx, function));
    let mut arguments = calls.flat_map(|call| ctx.passed_arguments(call));
    arguments.any(|(argument, parameter)| ctx.type_of(argument) != ctx.type_of(parameter))
}

pub(crate) fn calls_and_other_uses(ctx: &IrContext, function: Id) -> (usize, usize) {
    let calls = calls_to(ctx, function).count();
    (
        calls,
        ctx.strong_uses(function).count() - calls
            + usize::from(is_called_from_outside(ctx, function)),
    )
}

pub(crate) fn simplify_for_speed(ctx: &mut IrContext, steps: Steps<'_>) {
    simplify_functions(ctx, steps, Goal::Speed);
}

pub(crate) fn simplify_functions(ctx: &mut IrContext, steps: Steps<'_>, goal: Goal) {
    let mut optimizer = FunctionOptimizer::new(ctx, steps, goal);
    steps.run(ctx, "localize-privates", |ctx| localize_privates(ctx, Localize::IntoEntryPoints));
    if goal != Goal::Legality {
        steps.run(ctx, "localize-outputs", |ctx| localize_outputs(ctx, &optimizer.facts));
    }
    let functions: Vec<Id> = defined_functions(ctx);
    functions.iter().for_each(|function| optimizer.simplify(ctx, *function));
    // Only promoting such variables can have brought a pointer to code that expects another type.
    if goal == Goal::Legality || may_hide_handles(ctx, &optimizer.facts) {
        steps.repair(ctx, "fix-storage-class", fix_storage_class);
    }
    for function in
        steps.run(ctx, "unread-stores", |ctx| remove_unread_stores(ctx, &optimizer.facts))
    {
        optimizer.simplify(ctx, function);
    }
    for function in functions {
        optimizer.resolve_choices(ctx, function);
        optimizer.finish(ctx, function);
    }
}

pub(crate) fn sweep(ctx: &mut IrContext, steps: Steps<'_>) {
    steps.run(ctx, "dead-functions", remove_dead_functions);
    steps.run(ctx, "dead-declarations", remove_dead_declarations);
}
