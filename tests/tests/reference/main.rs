//! The tests that need the reference tools or lavapipe. Run them with `--ignored`.

mod assembly;
mod filetests;
mod generated;
mod interpreter;
mod link;
mod spirv_cross;
mod validation;
