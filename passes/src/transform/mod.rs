//! Rewrites that several passes share.

pub(crate) mod dead_functions;
pub(crate) mod duplicates;
pub(crate) mod forward_references;
pub(crate) mod image_type;
pub(crate) mod interfaces;
pub(crate) mod multidim_arrays;
pub(crate) mod non_semantic;
pub(crate) mod preserved;
pub(crate) mod specialization;
pub(crate) mod sweep;
pub(crate) mod type_contents;
pub(crate) mod unused_globals;
