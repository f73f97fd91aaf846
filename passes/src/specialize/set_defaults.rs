//! Changes the default values of specialization constants.

use super::values::{SpecValues, set_defaults};
use crate::flag::Transform;
use spirv_opt_core::Result;

pub(super) fn parse(argument: Option<&str>) -> Result<Transform> {
    let values: SpecValues = argument.unwrap_or_default().parse()?;
    Ok(Box::new(move |ctx| {
        // A build gives one list to all its shaders, so a value that misses one is no error.
        set_defaults(ctx, &values).into_iter().for_each(|complaint| ctx.warn(complaint));
        Ok(())
    }))
}
