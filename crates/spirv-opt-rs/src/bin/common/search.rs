//! Finding the modules in a folder, for the programs that take folders.

use crate::common::Format;
use std::path::{Path, PathBuf};
use walkdir::{DirEntry, WalkDir};

/// The `.spv` files under `folder`, but not in the folders that `is_skipped` accepts. What cannot be
/// searched is listed too, and fails in its turn.
pub fn modules(folder: &Path, is_skipped: impl Fn(&Path) -> bool) -> Vec<PathBuf> {
    let walk = WalkDir::new(folder).min_depth(1).sort_by_file_name().into_iter();
    let entries = walk.filter_entry(|it| !(it.file_type().is_dir() && is_skipped(it.path())));
    let paths = entries.filter_map(|entry| match entry {
        Ok(entry) => is_module(&entry).then(|| entry.into_path()),
        Err(error) => Some(error.path().unwrap_or(folder).to_owned()),
    });
    paths.collect()
}

/// A pipe or device is none, since reading it may never end. A broken link may be meant as one.
fn is_module(entry: &DirEntry) -> bool {
    Format::Binary.names(entry.path())
        && (entry.file_type().is_file() || !entry.path().metadata().is_ok_and(|it| !it.is_file()))
}
