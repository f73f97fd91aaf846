//! Passes that tidy a module's declarations and leave its code alone.

use crate::Flag;

pub(crate) const FLAGS: &[Flag] = &[];
