//! Full unrolling of loops whose trip count follows from constants.
//!
//! The iterations that stay in the loop are peeled off one after another. The loop itself then
//! serves as the last visit to the exit test, so nothing after it needs to change.

use super::budget;
use crate::analysis::Facts;
use crate::analysis::loops::{Loop, Uncounted, is_marked_unroll, loops_behind};
use crate::edit::cloning::{Cloner, labels_and_contents};
use crate::limits::{MAX_LOOP_LEVELS, MAX_UNHINTED_TRIPS, MAX_UNUSUAL_LOOP_GROWTH};
use spirv_opt_core::grammar::LoopControl;
use spirv_opt_core::{Cfg, Dominators, Id, IrContext, Structure};

/// What a warning says of them when the budget runs out.
pub(crate) const NOT_UNROLLED: &str = "loops were not unrolled";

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
            && the_loop.has_counters(ctx)
        {
            let is_hinted = control.has(LoopControl::Unroll);
            let is_wanted = is_hinted
                && ((which != Unroll::Shrinking
                    && the_loop.is_plain_for_loop(ctx)
                    && unrolls_completely(ctx, &cfg, &dominators, &structure, &the_loop))
                    || the_loop.indexes_handles(ctx, facts));
            let allowance =
                if is_hinted && which != Unroll::Shrinking { MAX_UNUSUAL_LOOP_GROWTH } else { 0 };
            let trips = match is_wanted {
                true => pay_for_trips(ctx, facts, &the_loop),
                false => pay_for_few_trips(ctx, facts, &the_loop, allowance),
            };
            if let Some(count) = trips {
                the_loop.unroll(ctx, cloner, count);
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
///
/// The analyses may be from before later loops were unrolled: new ones for each loop would be quadratic.
fn unrolls_completely(
    ctx: &IrContext,
    cfg: &Cfg,
    dominators: &Dominators,
    structure: &Structure,
    outer: &Loop,
) -> bool {
    let waits_for_outer = |header: Id| {
        let block = cfg.block(header).filter(|_| is_marked_unroll(ctx, header))?;
        let inner = Loop::unrollable(ctx, cfg, dominators, structure, block)?;
        let loops = loops_behind(ctx, cfg, dominators, inner.counted?.condition(ctx))?;
        Some(loops.iter().all(|it| outer.has_block(*it)) && loops.iter().any(|it| *it != header))
    };
    outer.inner_loops(ctx).nth(MAX_LOOP_LEVELS).is_none()
        && outer.inner_loops(ctx).all(|it| waits_for_outer(it) == Some(true))
}

/// What the budget takes for each copy of `the_loop`.
pub(crate) fn price_of_iteration(ctx: &IrContext, the_loop: &Loop) -> usize {
    budget::price(ctx, labels_and_contents(ctx, &the_loop.blocks).into_iter()).max(1)
}

/// Counts the trips of `the_loop` and pays for that. It runs no more than could be copied.
pub(crate) fn count_trips(
    ctx: &mut IrContext,
    facts: &Facts,
    the_loop: &Loop,
) -> Result<usize, Uncounted> {
    // The end of a stride is found in the iteration after the first.
    let counting = the_loop.trips(ctx, facts, 1 + budget::left(ctx) / the_loop.size(ctx));
    budget::charge_work(ctx, counting.work);
    counting.trips
}

/// The trip count of a loop that the user wants unrolled, once its copies are paid for.
fn pay_for_trips(ctx: &mut IrContext, facts: &Facts, the_loop: &Loop) -> Option<usize> {
    let count = match count_trips(ctx, facts, the_loop) {
        Ok(count) => count,
        Err(Uncounted::TooLong) => usize::MAX,
        Err(Uncounted::Unknown) => return None,
    };
    let price = count.saturating_mul(price_of_iteration(ctx, the_loop));
    budget::spend(ctx, price, NOT_UNROLLED).then_some(count)
}

/// The same for a short loop, if it grows by at most `allowance` instructions.
fn pay_for_few_trips(
    ctx: &mut IrContext,
    facts: &Facts,
    the_loop: &Loop,
    allowance: usize,
) -> Option<usize> {
    let count = the_loop.trips_within(ctx, facts, MAX_UNHINTED_TRIPS, allowance)?;
    let price = count * price_of_iteration(ctx, the_loop);
    let is_paid = match allowance {
        0 => budget::try_spend(ctx, price),
        _ => budget::spend(ctx, price, NOT_UNROLLED),
    };
    is_paid.then_some(count)
}
