//! Passes that adapt code to a device, driver or memory model.

use crate::Flag;

pub(crate) const FLAGS: &[Flag] = &[];
