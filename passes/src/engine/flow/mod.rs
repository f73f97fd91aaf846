//! Edits of control flow that keep it structured.
//!
//! An edit may leave unreachable blocks, stale phi entries and blocks out of order. [`prune`] mends
//! all three, and is the only code that does.

mod blocks;
mod branches;
mod cloning;
mod dominance;
mod frontier;
mod if_conversion;
mod merging;
mod prune;
mod sinking;
mod tidy;
mod wrappers;

pub(crate) use blocks::{
    CONTINUE_TARGET, isolate_loop_header, new_block_after, retarget, split_before,
    split_predecessors,
};
pub(crate) use branches::{fold_branches, is_reached_in_order, known_successor};
pub(crate) use cloning::Cloner;
pub(crate) use dominance::repair_dominance;
pub(crate) use frontier::Frontiers;
pub(crate) use if_conversion::{convert_ifs, select_phis};
pub(crate) use merging::{Merging, merge_blocks};
pub(crate) use prune::prune;
pub(crate) use sinking::{Sink, sink, sink_into_branches};
pub(crate) use tidy::tidy_control_flow;
