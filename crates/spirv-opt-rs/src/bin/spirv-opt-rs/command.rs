//! The settings of a run.

use spirv_opt_rs::Optimizer;
use std::num::NonZero;
use std::path::{Path, PathBuf};

/// Everything about a run of the optimizer.
#[derive(Default)]
pub struct Command {
    pub optimizer: Optimizer,
    pub inputs: Vec<PathBuf>,
    pub output: Option<Output>,
    pub link_stages: bool,
    pub format: Format,
    pub threads: Option<NonZero<usize>>,
    pub print_all: bool,
    pub print_changes: bool,
    pub report: Option<PathBuf>,
    pub time_report: bool,
    pub stats: Option<StatsFormat>,
}

/// Where the user said that the results go.
pub enum Output {
    File(PathBuf),
    Folder(PathBuf),
    InPlace,
}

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

#[derive(Clone, Copy)]
pub enum StatsFormat {
    Table,
    Json,
}
