//! Passes that fix specialization constants.

use crate::Flag;

pub(crate) const FLAGS: &[Flag] = &[];
