//! Binary or assembly.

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
