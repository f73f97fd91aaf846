//! The one table of pass flags. The command line, `--help` and the manual are made from it.

use crate::flag::Flag;
use crate::{cleanup, legalize, loops, lowering, optimize, resources, specialize, stages};

/// Every pass flag, family by family.
pub fn flags() -> impl Iterator<Item = &'static Flag> + Clone {
    [
        optimize::FLAGS,
        legalize::FLAGS,
        loops::FLAGS,
        cleanup::FLAGS,
        specialize::FLAGS,
        resources::FLAGS,
        stages::FLAGS,
        lowering::FLAGS,
    ]
    .into_iter()
    .flatten()
}
