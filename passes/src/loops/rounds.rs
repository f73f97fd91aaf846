//! The order in which passes rewrite loops, and the clean-up between rounds.

use crate::analysis::Facts;
use crate::analysis::loops::Loop;
use crate::edit::prune::prune;
use crate::engine::flow::tidy_control_flow;
use crate::engine::functions::for_each_function;
use rustc_hash::{FxHashMap, FxHashSet};
use spirv_opt_core::operand::CONDITION;
use spirv_opt_core::{Inst, IrContext, Result};

/// Whether a rewrite leaves branches on constants.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Branches {
    Kept,
    Decided,
}

/// Makes the conditional `branch` test the constant `value`. [`Branches::Decided`] then folds it.
pub(super) fn fix_condition(ctx: &mut IrContext, branch: Inst, value: bool) {
    let constant = ctx.bool_constant(value);
    ctx.set_operand(branch, CONDITION, constant);
}

/// Offers each loop to `rewrite`, which says whether it changed it, for at most `rounds` rounds.
/// It also gets the counted loop that the merge block enters, if there is one.
///
/// Later and inner loops come first, and a loop around a changed one waits for the next round. So
/// what is known about a loop is still true at its turn, and a round needs only one analysis.
pub(super) fn rewrite_loops(
    ctx: &mut IrContext,
    rounds: usize,
    branches: Branches,
    mut rewrite: impl FnMut(&mut IrContext, &Facts, &mut Loop, Option<&Loop>) -> bool,
) -> Result<()> {
    for_each_function(ctx, |ctx, facts, function| {
        if !facts.structured {
            return;
        }
        for _ in 0..rounds {
            let (mut stale, mut by_entry) = (FxHashSet::default(), FxHashMap::default());
            for (mut the_loop, outer) in Loop::all(ctx, function).into_iter().rev() {
                if stale.contains(&the_loop.header) {
                    continue;
                }
                let next =
                    ctx.merge(the_loop.header).and_then(|merge| by_entry.remove(&merge.block));
                if rewrite(ctx, facts, &mut the_loop, next.as_ref()) {
                    stale.extend(outer.into_iter().chain([the_loop.header]));
                } else if let Some(counted) = &the_loop.counted {
                    by_entry.insert(counted.entry, the_loop);
                }
            }
            if stale.is_empty() {
                break;
            } else if branches == Branches::Decided {
                tidy_control_flow(ctx, facts, function);
            }
            prune(ctx, function);
        }
    })
}
