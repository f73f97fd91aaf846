//! Descriptor sets and bindings.

use spirv_opt_core::{Error, ErrorKind, Result};

/// The two decimal numbers of `text`, which has the `form` `A:B`.
pub(super) fn parse_pair(text: &str, form: &str) -> Result<(u32, u32)> {
    let pair = text.split_once(':').and_then(|(a, b)| Some((a.parse().ok()?, b.parse().ok()?)));
    pair.ok_or_else(|| Error::new(ErrorKind::Usage, format!("expected {form}, found {text:?}")))
}
