//! The one account of what is safe. Engines and passes ask here, and do not judge by the opcode.
//!
//! | File | Question |
//! |---|---|
//! | `behavior` | What does this instruction do, given its operands, types and decorations? |
//! | `motion` | May it be merged with an equal one, repeated, speculated or moved? |
//! | `poison` | May this value be poison? |
//! | `memory` | Who else can touch this memory, and may two accesses overlap? |
//! | `variables` | May this variable become values, or be split? |
//! | `calls` | May this function be inlined, or lose a parameter? |
//! | `visibility` | Can anything outside the module see this declaration? |
//! | `decorations` | What does a decoration mean for the code that has it? |
//! | `hazards` | Has the module any of the rare features that the other answers weigh? |
//!
//! The default is no: what is not known here pins the code that has it. Whether merge instructions
//! can be trusted is [`Facts::structured`](super::Facts::structured).

mod behavior;
mod calls;
mod decorations;
mod hazards;
mod memory;
mod motion;
mod poison;
mod variables;
mod visibility;

pub(crate) use behavior::{Behavior, behavior, local_written_by, may_evaluate, may_remove};
pub(crate) use calls::{
    is_by_value, may_change_signature, may_inline, may_merge_returns, may_substitute,
};
pub(crate) use decorations::{computes_as_written, is_permission, is_pinned, is_promise};
pub(crate) use hazards::Hazards;
pub(crate) use memory::{
    Overlap, Region, WideStructs, indices_select_apart, is_plain, may_add_indices, may_resize_load,
    overlap, region, region_of,
};
pub(crate) use motion::{
    depends_on_active_set, is_harmless_read, is_tied_to_block, is_tied_to_loop, is_total,
    leaves_loop, may_forward, may_join, may_merge, may_move, may_repeat, may_speculate,
    needs_uniform_index, picks_descriptor,
};
pub(crate) use poison::may_be_poison;
pub(crate) use variables::{may_promote, may_reshape, may_store_to};
pub(crate) use visibility::{
    Observer, exposes_members, is_called_from_outside, is_continued, is_linked, is_preserved,
    is_seen_by_pipeline, matters_unused, observer,
};
