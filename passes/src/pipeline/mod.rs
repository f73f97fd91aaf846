//! The presets: the order in which the engines work on a module, and on one function.
//!
//! Each run of an engine is a named step, `steps.run(ctx, "name", |ctx| engine(ctx, ..))`. A limit
//! may skip every step from some point on. So each must leave the module valid, or be followed by a
//! `steps.repair` that does, which is never skipped.

pub(crate) mod choosers;
pub(crate) mod function;
pub(crate) mod module;
pub(crate) mod size;
