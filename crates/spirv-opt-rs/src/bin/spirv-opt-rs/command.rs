//! The settings of a run.

use crate::common::Format;
use spirv_opt_rs::Optimizer;
use std::num::NonZero;
use std::path::PathBuf;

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

#[derive(Clone, Copy)]
pub enum StatsFormat {
    Table,
    Json,
}
