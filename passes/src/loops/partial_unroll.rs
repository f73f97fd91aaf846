//! `--loop-unroll-partial`.
//!
//! The odd iterations are peeled off first. The iteration that leaves is then always the first of
//! its group, so only the original body keeps its exit test and nothing after the loop changes.

use super::rounds::{Branches, rewrite_loops};
use crate::edit::cloning::Cloner;
use crate::engine::budget::Budget;
use crate::limits::{MAX_COUNTED_TRIPS, MAX_LOOP_LEVELS};
use spirv_opt_core::grammar::LoopControl;
use spirv_opt_core::{IrContext, Result};

pub(super) fn unroll_partially(ctx: &mut IrContext, factor: usize) -> Result<()> {
    let (mut cloner, mut budget) = (Cloner::default(), Budget::new(ctx));
    rewrite_loops(ctx, MAX_LOOP_LEVELS + 1, Branches::Decided, |ctx, facts, the_loop, _| {
        let is_marked = ctx
            .merge(the_loop.header)
            .is_some_and(|merge| merge.loop_control().has(LoopControl::Unroll));
        let counted =
            the_loop.counted.as_ref().filter(|it| is_marked && factor > 1 && !it.has_continue);
        let Some(trips) = counted.and_then(|_| the_loop.trips(ctx, facts, MAX_COUNTED_TRIPS))
        else {
            return false;
        };
        let (is_full, odd) = (trips.count <= factor, trips.count % factor);
        let copies = if is_full { trips.count } else { odd + factor - 1 };
        if !budget.spend(ctx, copies.saturating_mul(trips.size), "loops were not unrolled") {
            return false;
        }
        the_loop.preheader(ctx);
        the_loop.set_control(ctx, LoopControl::DontUnroll);

        if is_full {
            the_loop.unroll(ctx, &mut cloner, trips.count);
        } else {
            the_loop.peel_staying(ctx, &mut cloner, odd);
            the_loop.repeat_staying(ctx, &mut cloner, factor - 1);
        }
        true
    })
}
