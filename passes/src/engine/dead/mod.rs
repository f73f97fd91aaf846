//! Removal of what cannot affect the result: code, lanes of values, and declarations.

mod code;
mod debug_values;
mod declarations;
mod functions;
mod lanes;
mod members;
mod unused_globals;

pub(crate) use code::{Marks, remove_dead_code};
pub(crate) use debug_values::remove_idle_debug_values;
pub(crate) use declarations::remove_dead_declarations;
pub(crate) use functions::remove_dead_functions;
pub(crate) use lanes::{Follow, remove_dead_lanes};
pub(crate) use members::eliminate_dead_members;
pub(crate) use unused_globals::{remove_if_unused, remove_unused_globals};
