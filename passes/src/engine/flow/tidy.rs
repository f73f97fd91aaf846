//! The clean-up after branches have been decided.

use super::wrappers::dissolve_wrappers;
use super::{Merging, fold_branches, merge_blocks};
use crate::analysis::Facts;
use crate::edit::prune::prune;
use spirv_opt_core::{Id, IrContext};

/// Each round removes a level of wrappers.
const MAX_ROUNDS: usize = 24;

/// Folds decided branches and dissolves what that leaves without purpose. Returns whether it did.
pub(crate) fn tidy_control_flow(ctx: &mut IrContext, facts: &Facts, function: Id) -> bool {
    let mut changed = fold_branches(ctx, function);
    if changed {
        prune(ctx, function);
    }
    for _ in 0..MAX_ROUNDS {
        if !facts.structured || !dissolve_wrappers(ctx, function) {
            break;
        }
        prune(ctx, function);
        changed = true;
    }
    if changed {
        merge_blocks(ctx, facts, function, Merging::Plain);
    }
    changed
}
