//! Small rewrites that keep a module valid.

pub(crate) mod blocks;
pub(crate) mod builder;
pub(crate) mod cloning;
mod continues;
pub(crate) mod dominance;
pub(crate) mod duplicates;
pub(crate) mod extensions;
pub(crate) mod forward_references;
pub(crate) mod interfaces;
pub(crate) mod logical_copy;
pub(crate) mod loops;
pub(crate) mod memory_operands;
pub(crate) mod non_semantic;
pub(crate) mod output_pointers;
mod portable;
pub(crate) mod prune;
pub(crate) mod repair;
pub(crate) mod storage_class;
pub(crate) mod sweep;
pub(crate) mod texel_offsets;
pub(crate) mod types;
pub(crate) mod unrolling;
pub(crate) mod values;
pub(crate) mod variable_info;
