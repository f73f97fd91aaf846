//! The engines behind the presets. Most single flags are configurations of them.

pub(crate) mod budget;
pub(crate) mod choices;
pub(crate) mod dead;
pub(crate) mod flow;
pub(crate) mod fold;
pub(crate) mod forced_unroll;
pub(crate) mod functions;
pub(crate) mod gpu;
pub(crate) mod inline;
pub(crate) mod loop_results;
pub(crate) mod memory;
pub(crate) mod signatures;
pub(crate) mod simplify;
pub(crate) mod spec_constants;
pub(crate) mod twins;
pub(crate) mod unroll;
