//! The rules that passes rely on. These files also drive the sweep.
//!
//! A module that breaks one is refused, so a rule that is added here breaks commands that work. It
//! belongs with the conformance rules.

mod annotations;
pub(super) mod arithmetic;
mod composites;
mod constants;
pub(super) mod control_flow;
pub(super) mod debug_info;
mod entry_points;
pub(super) mod features;
mod functions;
mod glsl;
pub(super) mod images;
pub(super) mod memory;
mod operands;
pub(super) mod order;
mod structured;
pub(super) mod synchronization;
pub(super) mod types;
