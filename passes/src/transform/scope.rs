//! The values of a scope operand.

pub(crate) const DEVICE: u32 = 1;
pub(crate) const WORKGROUP: u32 = 2;
pub(crate) const SUBGROUP: u32 = 3;
pub(crate) const INVOCATION: u32 = 4;
pub(crate) const QUEUE_FAMILY: u32 = 5;
