//! Replaces what marked loops leave behind with constants, ahead of unrolling them.
//!
//! Where the result of each loop bounds the next, unrolling alone needs a round on the whole
//! function for every loop. This goes down the chain once.

use super::budget;
use super::fold::{Folded, fold};
use super::unroll::count_trips;
use crate::analysis::Facts;
use crate::analysis::loops::{Loop, is_marked_unroll};
use crate::edit::values::replace_value;
use spirv_opt_core::{Id, Inst, IrContext, Use};

/// `function` must be pruned.
pub(crate) fn fold_loop_results(ctx: &mut IrContext, facts: &Facts, function: Id) {
    if !facts.structured {
        return;
    }
    for (the_loop, _) in Loop::all(ctx, function) {
        if is_marked_unroll(ctx, the_loop.header) && the_loop.is_innermost(ctx) {
            let users = replace_results(ctx, facts, &the_loop);
            fold_onwards(ctx, facts, users.unwrap_or_default());
        }
    }
}

/// Returns the instructions after `the_loop` that it gave a constant.
fn replace_results(ctx: &mut IrContext, facts: &Facts, the_loop: &Loop) -> Option<Vec<Inst>> {
    // With a trip count, the loop is known not to leave before the last iteration.
    let iterations = count_trips(ctx, facts, the_loop).ok()?.saturating_add(1);
    if iterations > budget::left(ctx) / the_loop.size(ctx) {
        return None;
    }
    let counting = the_loop.last_iteration(ctx, facts, iterations);
    budget::charge_work(ctx, counting.work);
    let last = counting.trips.ok().filter(|last| last.number == iterations)?;

    let mut users = Vec::new();
    for result in the_loop.code(ctx).map(|inst| ctx.result(inst)).collect::<Vec<_>>() {
        let Some(value) = last.values.get(&result) else { continue };
        let outside: Vec<Use> =
            ctx.strong_uses(result).filter(|place| the_loop.is_outside(ctx, *place)).collect();
        for place in outside {
            let constant = value.intern(ctx, ctx.type_of(result));
            ctx.set_use(place, constant);
            users.push(place.inst);
        }
    }
    Some(users)
}

/// Folds those of `pending` that now compute a constant, and their users in turn.
fn fold_onwards(ctx: &mut IrContext, facts: &Facts, mut pending: Vec<Inst>) {
    while let Some(inst) = pending.pop() {
        if ctx.is_alive(inst)
            && ctx.effects(inst).is_pure()
            && ctx.id_operands(inst).all(|id| ctx.def(id).is_some_and(|def| ctx.is_global(def)))
            && let Some(Folded::Value(value)) = fold(ctx, facts, inst, &mut Vec::new())
        {
            pending.extend(ctx.strong_uses(ctx.result(inst)).map(|place| place.inst));
            replace_value(ctx, inst, value);
        }
    }
}
