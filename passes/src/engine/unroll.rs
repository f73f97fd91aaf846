//! Full unrolling of loops whose trip count follows from constants.
//!
//! The iterations that stay in the loop are peeled off one after another. The loop itself then
//! serves as the last visit to the exit test, so nothing after it needs to change.

use super::budget::Budget;
use crate::analysis::Facts;
use crate::analysis::loops::{Loop, Trips, loops_behind};
use crate::edit::cloning::Cloner;
use crate::limits::{
    MAX_HINTED_TRIPS, MAX_LOOP_LEVELS, MAX_UNHINTED_TRIPS, MAX_UNUSUAL_LOOP_GROWTH,
};
use spirv_opt_core::grammar::LoopControl;
use spirv_opt_core::{Id, IrContext};

/// Which loops to unroll. A loop marked `Unroll` that picks resources by its counter always is.
/// Otherwise the mark is followed for plain `for` loops, as drivers expect, and for any other
/// that grows little. The rest keep it for the driver.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Unroll {
    /// Those marked `Unroll`.
    Hinted,
    /// Those that become smaller.
    Shrinking,
    /// Those marked `Unroll`, and those that become smaller.
    HintedOrShrinking,
}

/// Unrolls the innermost loops that qualify, and returns whether there were any. `function` must be
/// pruned. Fold its branches afterwards.
pub(crate) fn unroll_loops(
    ctx: &mut IrContext,
    facts: &Facts,
    cloner: &mut Cloner,
    budget: &mut Budget,
    function: Id,
    which: Unroll,
) -> bool {
    let cfg = ctx.cfg(function);
    let headers = cfg.blocks().filter(|block| cfg.construct(*block).is_some_and(|it| it.is_loop()));
    let headers: Vec<_> = headers.collect();
    if headers.is_empty() || !facts.structured {
        return false;
    }
    let (dominators, structure) = (ctx.dominators(function), ctx.structure(function));
    let mut has_changed_inside = vec![false; cfg.len()];
    let mut changed = false;
    for &header in headers.iter().rev() {
        let control = ctx
            .merge(cfg.label(header))
            .map_or(LoopControl::DontUnroll, |merge| merge.loop_control());
        let mut unrolled = has_changed_inside[header.index()];
        if !unrolled
            && !control.has(LoopControl::DontUnroll)
            && (control.has(LoopControl::Unroll) || which != Unroll::Hinted)
            && let Some(mut the_loop) = Loop::unrollable(ctx, &cfg, &dominators, &structure, header)
        {
            let is_hinted = control.has(LoopControl::Unroll);
            let is_wanted = is_hinted
                && ((which != Unroll::Shrinking
                    && the_loop.is_plain_for_loop(ctx)
                    && unrolls_completely(ctx, function, &the_loop))
                    || the_loop.indexes_handles(ctx, facts));
            let allowance =
                if is_hinted && which != Unroll::Shrinking { MAX_UNUSUAL_LOOP_GROWTH } else { 0 };
            let trips = the_loop.trips(
                ctx,
                facts,
                if is_wanted { MAX_HINTED_TRIPS } else { MAX_UNHINTED_TRIPS },
            );
            if let Some(trips) = trips.filter(|trips| is_wanted || growth(trips) <= allowance)
                && budget.spend(ctx, trips.count * the_loop.size(ctx), "loops were not unrolled")
            {
                the_loop.unroll(ctx, cloner, trips.count);
                (unrolled, changed) = (true, true);
            }
        }
        if let Some(outer) = structure.enclosing_loop(header) {
            has_changed_inside[outer.index()] |= unrolled;
        }
    }
    changed
}

/// Whether no loop would be left inside the copies of `outer`: each in it is marked, and counts
/// from or up to something that is constant in a copy.
fn unrolls_completely(ctx: &IrContext, function: Id, outer: &Loop) -> bool {
    let (cfg, dominators, structure) =
        (ctx.cfg(function), ctx.dominators(function), ctx.structure(function));
    let waits_for_outer = |header: Id| {
        let is_marked = ctx.merge(header)?.loop_control().has(LoopControl::Unroll);
        let inner = Loop::unrollable(
            ctx,
            &cfg,
            &dominators,
            &structure,
            cfg.block(header).filter(|_| is_marked)?,
        )?;
        let loops = loops_behind(ctx, function, inner.counted?.condition(ctx))?;
        Some(loops.iter().all(|it| outer.has_block(*it)) && loops.iter().any(|it| *it != header))
    };
    outer.inner_loops(ctx).nth(MAX_LOOP_LEVELS).is_none()
        && outer.inner_loops(ctx).all(|it| waits_for_outer(it) == Some(true))
}

fn growth(trips: &Trips) -> usize {
    (trips.count * trips.remaining_size).saturating_sub(trips.size)
}
