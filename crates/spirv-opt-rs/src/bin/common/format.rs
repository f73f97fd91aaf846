//! Binary or assembly.

use spirv_opt_rs::grammar::MAGIC;
use std::path::Path;

/// The form of a module in a file.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Format {
    #[default]
    Binary,
    Assembly,
}

impl Format {
    /// The form that a file's name promises.
    pub fn of(path: &Path) -> Self {
        if Self::Assembly.names(path) { Self::Assembly } else { Self::Binary }
    }

    /// Whether `bytes` start with the magic number, in either byte order.
    pub fn starts_binary(bytes: &[u8]) -> bool {
        bytes.starts_with(&MAGIC.to_le_bytes()) || bytes.starts_with(&MAGIC.to_be_bytes())
    }

    pub fn extension(self) -> &'static str {
        match self {
            Self::Binary => "spv",
            Self::Assembly => "spvasm",
        }
    }

    /// Whether `path` has this format's extension.
    pub fn names(self, path: &Path) -> bool {
        path.extension().is_some_and(|found| found.eq_ignore_ascii_case(self.extension()))
    }
}
