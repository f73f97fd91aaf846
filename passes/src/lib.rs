//! The passes of spirv-opt-rs, and the registry of their flags.
//!
//! Each group of modules below uses only the groups above it, and a family never uses another.

mod flag;
mod limits;

mod analysis;

mod edit;

mod engine;

mod pipeline;

pub mod tools;

mod cleanup;
mod legalize;
mod loops;
mod lowering;
mod optimize;
mod resources;
mod specialize;
mod stages;

mod registry;

#[doc(hidden)]
pub use engine::fold::algebra;
pub use flag::{Argument, Flag};
pub use registry::flags;
pub use specialize::Variants;
pub use stages::{LiveInputs, Pipeline};
