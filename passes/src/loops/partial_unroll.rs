//! `--loop-unroll-partial`.
//!
//! The odd iterations are peeled off first. The iteration that leaves is then always the first of
//! its group, so only the original body keeps its exit test and nothing after the loop changes.

use super::nest::{Branches, DONT_UNROLL, MAX_LEVELS, MAX_TRIPS, UNROLL, rewrite_loops};
use crate::engine::flow::Cloner;
use crate::engine::inline::Budget;
use spirv_opt_core::{IrContext, Result};

pub(super) fn unroll_partially(ctx: &mut IrContext, factor: usize) -> Result<()> {
    let (mut cloner, mut budget) = (Cloner::default(), Budget::new(ctx));
    rewrite_loops(ctx, MAX_LEVELS + 1, Branches::Decided, |ctx, facts, it, _| {
        let is_marked = ctx.merge(it.header).is_some_and(|merge| merge.control & UNROLL != 0);
        let counted = it.counted.as_ref().filter(|it| is_marked && factor > 1 && !it.has_continue);
        let Some(trips) = counted.and_then(|it| it.trips(ctx, facts, MAX_TRIPS)) else {
            return false;
        };
        let (is_full, odd) = (trips.count <= factor, trips.count % factor);
        let copies = if is_full { trips.count } else { odd + factor - 1 };
        if !budget.spend(ctx, copies.saturating_mul(trips.size), "loops were not unrolled") {
            return false;
        }
        it.preheader(ctx);
        it.set_control(ctx, DONT_UNROLL);
        let Some(mut counted) = it.counted.take() else { return true };
        if is_full {
            counted.unroll(ctx, &mut cloner, trips.count);
        } else {
            counted.peel_staying(ctx, &mut cloner, odd);
            counted.repeat_staying(ctx, &mut cloner, factor - 1);
        }
        true
    })
}
