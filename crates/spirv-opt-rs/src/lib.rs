//! A SPIR-V optimizer and pass framework with the flags of `spirv-opt`.
//!
//! An [`Optimizer`] is a pipeline of passes. It validates what goes in and what comes out.
//!
//! ```
//! use spirv_opt_rs::{Optimizer, Preset};
//!
//! # let shader = std::fs::read("../../tests/shaders/pbr.frag.spv")?;
//! let optimizer = Optimizer::new()
//!     .with_preset(Preset::Performance)
//!     .with_flags(["--strip-debug", "--target-env=vulkan1.2"])?;
//! let optimized = optimizer.optimize_bytes(&shader)?;
//! assert!(optimized.output.len() < shader.len());
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! A [`Validator`] lists the rules that a module breaks in a [`TargetEnv`].
//!
//! ```
//! use spirv_opt_rs::{Validator, ViolationKind};
//!
//! # let shader = std::fs::read("../../tests/shaders/pbr.frag.spv")?;
//! let validator = Validator::new().with_target_env("vulkan1.3".parse()?);
//! assert!(validator.validate_bytes(&shader).is_empty());
//! assert_eq!(validator.validate_bytes(&shader[..21])[0].kind(), ViolationKind::Encoding);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! A [`Pass`] of your own edits an [`IrContext`]. Add it with [`Optimizer::with_pass`], or run it
//! with [`run_passes`], alone or among [`builtin_passes`].
//!
//! ```
//! use spirv_opt_rs::{Decoration, IrContext, Outcome, Pass, Result, run_passes};
//!
//! /// Warns about each resource that has no binding.
//! struct RequireBindings;
//!
//! impl Pass for RequireBindings {
//!     fn name(&self) -> &str {
//!         "require-bindings"
//!     }
//!
//!     fn run(&self, ctx: &mut IrContext) -> Result<Outcome> {
//!         for variable in ctx.global_variables().collect::<Vec<_>>() {
//!             let has = |decoration| ctx.has_decoration(variable, decoration);
//!             if has(Decoration::DescriptorSet) && !has(Decoration::Binding) {
//!                 ctx.warn(format!("{variable} has no binding"));
//!             }
//!         }
//!         Ok(Outcome::new(false))
//!     }
//! }
//!
//! let words = spirv_opt_rs::assemble(
//!     "OpDecorate %1 DescriptorSet 0
//!      %sampler = OpTypeSampler
//!      %pointer = OpTypePointer UniformConstant %sampler
//!      %1 = OpVariable %pointer UniformConstant",
//! )?;
//! let mut ctx = IrContext::from_words(words)?;
//! let passes = [RequireBindings];
//! run_passes(&mut ctx, &passes)?;
//! assert_eq!(ctx.take_warnings(), ["%1 has no binding"]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! The library uses no clock, thread or file. The default features are only for the command-line
//! programs, so depend on it with `default-features = false`.
//!
//! What this reference shows is stable. The other `spirv-opt-*` crates are internal, so name their
//! items only through this one.

mod checks;
mod flags;
mod link;
mod optimizer;
mod report;
mod specializer;
mod target_env;
mod validator;
mod validator_flags;

pub use flags::{Flag, builtin_passes, flags};
pub use optimizer::{Optimizer, Preset};
pub use report::{Bisection, Optimized, Report};
pub use rspirv;
pub use specializer::{SpecValue, Specializer};
#[doc(hidden)]
pub use spirv_opt_core::require_memory;
pub use spirv_opt_core::{
    Analyses, AppliedDecoration, At, Block, BuiltIn, CallGraph, Capability, Cfg, Construct,
    ConstructKind, DebugOp, Decoration, Dominators, Effects, EntryPoint, Error, ErrorKind,
    ExecutionMode, ExecutionModel, ExtInst, ExtSet, GlslOp, Id, IdMap, IdSet, Inst, IrContext,
    Location, MAX_ID_BOUND, MAX_MODULE_BYTES, Merge, Observer, Op, Options, Outcome, Pass, Result,
    Section, Step, StorageClass, Structure, Type, Use, Version, View, run_passes, words,
};
pub use spirv_opt_core::{DescriptorLayout, ValidatorOptions, Violation, ViolationKind};
pub use spirv_opt_passes::Argument;
pub use spirv_opt_text::{AssembleError, Assembler, Disassembler, assemble, disassemble};
pub use target_env::TargetEnv;
pub use validator::Validator;

/// What really differs between two modules, whatever their ids.
pub mod diff {
    pub use spirv_opt_diff::{Diff, Differ, Style, diff};
}

/// The vocabulary that few passes need, and the encoding of strings.
pub mod grammar {
    pub use spirv_opt_core::grammar::{
        AddressingModel, Class, MAGIC, MemoryModel, OpenClOp, decode_string, encode_string,
    };
}

/// The tools of the built-in passes, for your own. Each keeps a valid module valid.
pub mod tools {
    pub use spirv_opt_passes::tools::{
        Builder, Guard, Legality, NewFunction, add_buffer, add_function, add_interface_variable,
        clean_function, inline_call, replace_value, simplify_function, split_block, wrap_in_if,
    };
}

/// Testing that passes preserve behavior, by running the module before and after them.
pub mod verify {
    pub use spirv_opt_interp::{Difference, Report, Settings, Verdict, compare, verify_passes};
}
