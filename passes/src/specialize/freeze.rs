//! Turns all specialization constants, or the listed ones, into ordinary constants.

use super::values::{freeze, no_such_constant, parse_spec_id, spec_ids};
use crate::flag::Transform;
use spirv_opt_core::{Error, ErrorKind, Result};
use std::collections::BTreeSet;

pub(super) fn parse(argument: Option<&str>) -> Result<Transform> {
    let listed = argument.map(parse_list).transpose()?;
    Ok(Box::new(move |ctx| {
        let Some(listed) = &listed else {
            freeze(ctx, |_| true);
            return Ok(());
        };
        // A build gives one list to all its shaders, so an id that misses one is no error.
        listed.difference(&spec_ids(ctx)).for_each(|id| ctx.warn(no_such_constant(id)));
        freeze(ctx, |spec_id| spec_id.is_some_and(|it| listed.contains(&it)));
        Ok(())
    }))
}

fn parse_list(text: &str) -> Result<BTreeSet<u32>> {
    let parse = |item: &str| {
        parse_spec_id(item)
            .ok_or_else(|| Error::new(ErrorKind::Usage, format!("expected an ID, found {item:?}")))
    };
    text.split(',').map(parse).collect()
}
