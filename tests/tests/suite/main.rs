//! The tests that need nothing but Rust.

mod assembly;
mod filetests;
mod ir;
