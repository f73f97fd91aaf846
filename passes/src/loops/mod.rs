//! Loop transformations and code motion.

use crate::Flag;

pub(crate) const FLAGS: &[Flag] = &[];
