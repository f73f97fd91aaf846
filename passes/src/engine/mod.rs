//! The engines behind the presets. Most single flags are configurations of them.

pub(crate) mod counted;
pub(crate) mod dead;
pub(crate) mod evaluate;
pub(crate) mod facts;
pub(crate) mod flow;
pub(crate) mod fold;
pub(crate) mod functions;
pub(crate) mod inline;
pub(crate) mod memory;
pub(crate) mod mending;
pub(crate) mod signatures;
pub(crate) mod simplify;
pub(crate) mod spec_constants;
pub(crate) mod twins;
pub(crate) mod unroll;
pub(crate) mod values;

pub(crate) use facts::Facts;
