//! Machinery shared by the end-to-end tests and xtask.

pub mod files;
pub mod filetest;
pub mod fuzz;
pub mod generator;
pub mod interop;
pub mod mutation;
