//! The tests that need nothing but Rust.

mod assembly;
mod canonical_ids;
mod diff;
mod filetests;
mod generated;
mod growth;
mod interpreter;
mod ir;
mod optimize;
mod untaken_arms;
mod validation;
mod variants;
