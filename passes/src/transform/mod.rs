//! Rewrites that several passes share.

pub(crate) mod dead_functions;
pub(crate) mod duplicates;
pub(crate) mod interfaces;
pub(crate) mod non_semantic;
pub(crate) mod preserved;
pub(crate) mod sweep;
pub(crate) mod unused_globals;
