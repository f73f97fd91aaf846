//! The tests that need nothing but Rust.

mod filetests;
