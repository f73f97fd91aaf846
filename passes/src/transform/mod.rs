//! Rewrites that several passes share.

pub(crate) mod access_chain;
pub(crate) mod calls;
pub(crate) mod dead_functions;
pub(crate) mod dead_members;
pub(crate) mod duplicates;
pub(crate) mod extensions;
pub(crate) mod forward_references;
pub(crate) mod image_type;
pub(crate) mod interfaces;
pub(crate) mod interlock;
pub(crate) mod interpolants;
pub(crate) mod logical_copy;
pub(crate) mod memory_access;
pub(crate) mod multidim_arrays;
pub(crate) mod non_semantic;
pub(crate) mod operands;
pub(crate) mod output_pointers;
pub(crate) mod preserved;
pub(crate) mod scope;
pub(crate) mod specialization;
pub(crate) mod storage_class;
pub(crate) mod sweep;
pub(crate) mod type_contents;
pub(crate) mod unused_globals;
