//! Finding the project's test files.

use anyhow::Result;
use std::path::{Path, PathBuf};
use walkdir::WalkDir;

/// A folder of this crate, such as `shaders` or `filetests`.
pub fn folder(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(name)
}

/// The files under `root` that have `extension`, sorted.
pub fn with_extension(root: &Path, extension: &str) -> Result<Vec<PathBuf>> {
    let mut paths = Vec::new();
    for entry in WalkDir::new(root).sort_by_file_name() {
        paths.push(entry?.into_path());
    }
    paths.retain(|path| path.extension().is_some_and(|found| found == extension));
    Ok(paths)
}
