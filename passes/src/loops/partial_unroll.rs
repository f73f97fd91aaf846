//! `--loop-unroll-partial`.
//!
//! The odd iterations are peeled off first. The iteration that leaves is then always the first of
//! its group, so only the original body keeps its exit test and nothing after the loop changes.

use super::nest::{MAX_LEVELS, MAX_TRIPS};
use super::rounds::{Branches, rewrite_loops};
use crate::engine::flow::Cloner;
use crate::engine::inline::Budget;
use crate::transform::operands::{DONT_UNROLL, UNROLL};
use spirv_opt_core::{IrContext, Result};

pub(super) fn unroll_partially(ctx: &mut IrContext, factor: usize) -> Result<()> {
    let (mut cloner, mut budget) = (Cloner::default(), Budget::new(ctx));
    rewrite_loops(ctx, MAX_LEVELS + 1, Branches::Decided, |ctx, facts, the_loop, _| {
        let is_marked = ctx.merge(the_loop.header).is_some_and(|merge| merge.control & UNROLL != 0);
        let counted =
            the_loop.counted.as_ref().filter(|it| is_marked && factor > 1 && !it.has_continue);
        let Some(trips) = counted.and_then(|it| it.trips(ctx, facts, MAX_TRIPS)) else {
            return false;
        };
        let (is_full, odd) = (trips.count <= factor, trips.count % factor);
        let copies = if is_full { trips.count } else { odd + factor - 1 };
        if !budget.spend(ctx, copies.saturating_mul(trips.size), "loops were not unrolled") {
            return false;
        }
        the_loop.preheader(ctx);
        the_loop.set_control(ctx, DONT_UNROLL);
        let Some(mut counted) = the_loop.counted.take() else { return true };
        if is_full {
            counted.unroll(ctx, &mut cloner, trips.count);
        } else {
            counted.peel_staying(ctx, &mut cloner, odd);
            counted.repeat_staying(ctx, &mut cloner, factor - 1);
        }
        true
    })
}
