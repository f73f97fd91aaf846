//! Removal of what cannot affect the result: code, lanes of values, and declarations.

mod code;
mod debug_values;
mod declarations;
mod lanes;

pub(crate) use code::{Marks, remove_dead_code};
pub(crate) use debug_values::remove_idle_debug_values;
pub(crate) use declarations::remove_dead_declarations;
pub(crate) use lanes::{Follow, remove_dead_lanes};
