//! `--loop-unroll-partial`.
//!
//! The odd iterations are peeled off first. The iteration that leaves is then always the first of
//! its group, so only the original body keeps its exit test and nothing after the loop changes.

use super::rounds::{Branches, rewrite_loops};
use crate::analysis::loops::{Uncounted, is_marked_unroll};
use crate::edit::cloning::Cloner;
use crate::engine::budget;
use crate::engine::unroll::{NOT_UNROLLED, count_trips, price_of_iteration};
use crate::limits::MAX_LOOP_LEVELS;
use spirv_opt_core::grammar::LoopControl;
use spirv_opt_core::{IrContext, Result};

pub(super) fn unroll_partially(ctx: &mut IrContext, factor: usize) -> Result<()> {
    let mut cloner = Cloner::default();
    rewrite_loops(ctx, MAX_LOOP_LEVELS + 1, Branches::Decided, |ctx, facts, the_loop, _| {
        let is_marked = is_marked_unroll(ctx, the_loop.header);
        if !is_marked || factor <= 1 || the_loop.counted.is_none_or(|it| it.has_continue) {
            return false;
        }
        let trips = match count_trips(ctx, facts, the_loop) {
            Ok(trips) => trips,
            Err(Uncounted::Unknown) => return false,
            Err(Uncounted::TooLong) => {
                budget::give_up(ctx, NOT_UNROLLED);
                return false;
            }
        };
        let (is_full, odd) = (trips <= factor, trips % factor);
        let copies = if is_full { trips } else { odd + factor - 1 };
        let price = copies.saturating_mul(price_of_iteration(ctx, the_loop));
        if !budget::spend(ctx, price, NOT_UNROLLED) {
            return false;
        }
        the_loop.preheader(ctx);
        the_loop.set_control(ctx, LoopControl::DontUnroll);

        if is_full {
            the_loop.unroll(ctx, &mut cloner, trips);
        } else {
            the_loop.peel_staying(ctx, &mut cloner, odd);
            the_loop.repeat_staying(ctx, &mut cloner, factor - 1);
        }
        true
    })
}
