//! Questions about a module. Nothing here changes its code.

pub(crate) mod arguments;
pub(crate) mod branches;
pub(crate) mod candidates;
pub(crate) mod code;
pub(crate) mod conditions;
pub(crate) mod constant_operands;
pub(crate) mod cost;
pub(crate) mod derived;
pub(crate) mod evaluate;
pub(crate) mod facts;
pub(crate) mod float_controls;
pub(crate) mod frontier;
pub(crate) mod known_bits;
pub(crate) mod lanes;
pub(crate) mod legality;
pub(crate) mod loops;
pub(crate) mod pointers;
pub(crate) mod portability;
pub(crate) mod ranges;
pub(crate) mod resources;
pub(crate) mod texel_offsets;
pub(crate) mod types;
pub(crate) mod uniformity;
pub(crate) mod usage;
pub(crate) mod workgroup;

pub(crate) use facts::Facts;
