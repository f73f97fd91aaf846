//! The larger families of rules that only Vulkan has. Smaller ones stand with the universal rules
//! for the same instructions.

pub(super) mod block_layout;
mod built_in_table;
mod built_ins;
mod decorations;
mod interfaces;
mod locations;
mod variables;
