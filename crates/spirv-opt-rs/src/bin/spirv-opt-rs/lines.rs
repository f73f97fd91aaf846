//! Text files that list flags or inputs.

use crate::common::read::{self, NOT_TEXT};
use anyhow::{Context, Result};
use std::path::Path;

/// The lines of a file, whichever kind of line end it has.
pub fn read(path: &Path) -> Result<Vec<String>> {
    let text = read::decode(&read::file(path)?).context(NOT_TEXT)?.replace("\r\n", "\n");
    Ok(text.split(['\n', '\r']).map(str::to_owned).collect())
}
