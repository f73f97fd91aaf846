//! The presets, and the engines that they and many single flags are made of.

use crate::Flag;

pub(crate) const FLAGS: &[Flag] = &[];
