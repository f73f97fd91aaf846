//! Machinery shared by the end-to-end tests and xtask.

pub mod consumer;
pub mod files;
pub mod filetest;
pub mod fuzz;
pub mod generator;
pub mod interop;
pub mod lavapipe;
pub mod mutation;
pub mod spirv_cross;
pub mod validation;

/// Compiles the Rust in the manual.
#[cfg(doctest)]
#[doc = include_str!("../../docs/library.md")]
#[doc = include_str!("../../docs/writing-a-pass.md")]
struct Manual;
