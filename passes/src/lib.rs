//! The passes of spirv-opt-rs, in folders by family, and the registry of their flags.
//!
//! A pass uses the core crate and the shared transforms, never the inside of another pass.

mod cleanup;
mod engine;
mod link;
mod loops;
mod optimize;
mod registry;
mod resources;
mod specialize;
mod target;
mod transform;

pub use link::Pipeline;
pub use registry::{Argument, Flag, flags};
pub use specialize::Variants;
