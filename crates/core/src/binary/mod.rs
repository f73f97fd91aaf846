//! The binary form. Writing what was read gives the same bytes.

mod read;
mod rspirv;
mod write;

/// The size of the largest module that is read.
pub const MAX_MODULE_BYTES: usize = 1 << 30;

/// The highest id bound that is read. [`Options::max_id_bound`](crate::Options::max_id_bound) can
/// be raised this far.
pub const MAX_ID_BOUND: u32 = 1 << 26;

pub(crate) const HEADER_WORDS: usize = 5;
