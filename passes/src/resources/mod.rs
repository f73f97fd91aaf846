//! Passes that reshape descriptors, bindings and stage interfaces.

use crate::Flag;

pub(crate) const FLAGS: &[Flag] = &[];
