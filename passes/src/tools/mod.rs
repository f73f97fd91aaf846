//! What users' passes get of the built-in passes' tools. All of it is stable API.
//!
//! These wrap the edits and engines, and also do the repairing that a pipeline would do later.

mod blocks;
mod declarations;
mod functions;
mod values;

pub use crate::edit::builder::Builder;
pub use blocks::{Guard, split_block, wrap_in_if};
pub use declarations::{NewFunction, add_buffer, add_function, add_interface_variable};
pub use functions::{clean_function, inline_call, simplify_function};
pub use values::{Legality, replace_value};
