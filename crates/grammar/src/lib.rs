//! What SPIR-V instructions look like and what they may do.
//!
//! The operand tables are generated from the Khronos grammars by `cargo xtask grammar`. Opcodes
//! and enumerants are kept as raw numbers with named constants, so a value that is newer than this
//! crate can still be held. They convert from the `rspirv::spirv` type of the same name.

mod decode;
mod effects;
mod ext_set;
mod generated;
mod info;
mod vocabulary;

pub use decode::{
    DecodeContext, DecodeError, Operand, decode_operands, decode_string, encode_string,
};
pub use effects::Effects;
pub use ext_set::ExtSet;
pub use generated::names::*;
pub use info::{
    Category, Class, Entry, Enumerant, InstructionInfo, OperandKind, OperandSpec, Quantifier,
};
pub use vocabulary::{
    AddressingModel, BuiltIn, Capability, DebugOp, Decoration, ExecutionMode, ExecutionModel,
    GlslOp, MemoryModel, Op, OpenClOp, StorageClass, Version,
};

/// The first word of every module.
pub const MAGIC: u32 = 0x0723_0203;
