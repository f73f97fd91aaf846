//! Passes that reshape descriptors, bindings and stage interfaces.

mod binding;
mod switch_descriptor_set;

use crate::{Argument, Flag};

pub(crate) const FLAGS: &[Flag] = &[Flag::with_argument(
    "--switch-descriptorset",
    Argument::Required(switch_descriptor_set::ARGUMENT),
    "Move the resources of descriptor set FROM to set TO.",
    switch_descriptor_set::parse,
)
.changing_behavior()];
