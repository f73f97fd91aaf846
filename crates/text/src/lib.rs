//! The SPIR-V assembler and disassembler, in the syntax of spirv-as and spirv-dis.
//!
//! This crate is internal to `spirv-opt-rs`, which exports the stable part of it.
//!
//! ```
//! use spirv_opt_core::IrContext;
//! use spirv_opt_text::{Disassembler, assemble};
//!
//! let words = assemble("%t = OpTypeFloat 32  %7 = OpConstant %t 0x1.8p+0")?;
//! let ctx = IrContext::from_words(words)?;
//! let text = Disassembler::new().header(false).indent(false).disassemble(&ctx);
//! assert_eq!(text, "%float = OpTypeFloat 32\n%float_1_5 = OpConstant %float 1.5\n");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod assembler;
mod disassembler;
mod encoder;
mod error;
mod ids;
mod lexer;
mod names;

pub use assembler::{Assembler, assemble};
pub use disassembler::{Disassembler, disassemble, header_lines};
pub use error::AssembleError;
pub use names::FriendlyNames;
