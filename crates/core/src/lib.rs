//! The IR of spirv-opt-rs, its analyses, and the machinery that runs passes over it.
//!
//! [`IrContext`] owns a module. Values, types, blocks and functions are named by their [`Id`], and
//! instructions by an [`Inst`] handle. Every edit goes through the context, which keeps each
//! analysis current or drops it. A [`Pass`] is run by [`run_passes`], which checks what the pass
//! claims to have preserved.

mod analysis;
mod binary;
pub mod block_layout;
mod context;
mod error;
mod hash_index;
mod ir;
mod memory;
pub mod operand;
mod options;
mod pass;
pub mod print;
mod validate;

pub use analysis::{
    Analyses, Block, CallGraph, Cfg, Construct, ConstructKind, Dominators, Structure, Use,
};
pub use binary::{MAX_ID_BOUND, MAX_MODULE_BYTES};
pub use context::{
    AccessChain, AppliedDecoration, At, ChainStep, EntryPoint, ExtInst, ImageType, IrContext,
    Ledger, Location, Merge, Type, View,
};
pub use error::{Error, ErrorKind, Result};
#[doc(hidden)]
pub use hash_index::HashIndex;
pub use ir::{Id, IdMap, IdSet, Inst, Section};
pub use memory::require_memory;
pub use options::Options;
pub use pass::{
    Check, Observer, Outcome, Pass, PassManager, Step, Steps, run_passes, run_passes_observed,
};
pub use spirv_opt_grammar as grammar;
pub use spirv_opt_grammar::{
    BuiltIn, Capability, DebugOp, Decoration, Effects, ExecutionMode, ExecutionModel, ExtSet,
    GlslOp, Op, StorageClass, Version,
};
pub use validate::{Client, DescriptorLayout, Profile, ValidatorOptions, Violation, ViolationKind};

/// An array of operand words from any mix of ids, enumerants and numbers.
#[macro_export]
macro_rules! words {
    ($($word:expr),* $(,)?) => { [$(::core::convert::Into::<u32>::into($word)),*] };
}
