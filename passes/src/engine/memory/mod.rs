//! The transformations that take values out of memory.

mod arguments;
mod copies;
mod forwarding;
mod globals;
mod narrowing;
mod parts;
mod promotion;
mod splitting;
mod values;

pub(crate) use arguments::pass_by_value;
pub(crate) use copies::propagate_array_copies;
pub(crate) use forwarding::{Forwarded, MemoryState};
pub(crate) use globals::{Localize, localize_outputs, localize_privates, remove_unread_stores};
pub(crate) use narrowing::{narrow_loads, narrow_single_extracts};
pub(crate) use parts::access_locals_whole;
pub(crate) use promotion::{Promote, demote_handle_phis, promote_variables};
pub(crate) use splitting::{Splitting, split_variables};
pub(crate) use values::split_values;

use crate::analysis::pointers::Accesses;
use spirv_opt_core::IrContext;

/// Kills the stores and the chains of a variable. The loads must be gone.
fn kill_rest(ctx: &mut IrContext, accesses: &Accesses) {
    accesses.stores.iter().chain(accesses.chains.iter().rev()).for_each(|it| ctx.kill_inst(*it));
}
