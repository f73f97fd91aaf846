//! A SPIR-V optimizer and pass framework with the flags of `spirv-opt`.

mod flags;
mod optimizer;
mod report;
mod target_env;

pub use flags::{Flag, flags};
pub use optimizer::{Optimizer, Preset};
pub use report::{Optimized, Report};
pub use rspirv;
pub use spirv_opt_core::*;
pub use spirv_opt_passes::Argument;
pub use spirv_opt_text::{AssembleError, Assembler, Disassembler, assemble, disassemble};
pub use target_env::TargetEnv;
