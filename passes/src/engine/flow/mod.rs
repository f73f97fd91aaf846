//! Edits of control flow that keep it structured.
//!
//! An edit may leave unreachable blocks, stale phi entries and blocks out of order. `prune` repairs
//! all three, and is the only code that does.

mod branches;
mod early_exits;
mod exit_flags;
mod if_conversion;
mod merging;
mod sinking;
mod tidy;
mod wrappers;

pub(crate) use branches::fold_branches;
pub(crate) use if_conversion::{Measure, convert_ifs, select_phis};
pub(crate) use merging::{Merging, merge_blocks};
pub(crate) use sinking::{Sink, sink, sink_into_branches};
pub(crate) use tidy::tidy_control_flow;
pub(crate) use wrappers::force_out_wrappers;
