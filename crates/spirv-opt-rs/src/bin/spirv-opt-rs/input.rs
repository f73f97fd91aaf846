//! Where a module comes from.

use crate::files;
use anyhow::Result;
use std::fmt;
use std::path::Path;

/// A file, or standard input.
#[derive(Clone, Copy)]
pub enum Source<'a> {
    Stdin,
    File(&'a Path),
}

impl Source<'_> {
    /// The binary form of the module.
    pub fn load(self) -> Result<Vec<u8>> {
        match self {
            Self::Stdin => files::read_stdin(),
            Self::File(path) => files::read(path),
        }
    }
}

impl fmt::Display for Source<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Stdin => f.write_str("standard input"),
            Self::File(path) => path.display().fmt(f),
        }
    }
}
