//! The presets: the order in which the engines work on a module, and on one function.

pub(crate) mod function;
pub(crate) mod module;
pub(crate) mod size;
