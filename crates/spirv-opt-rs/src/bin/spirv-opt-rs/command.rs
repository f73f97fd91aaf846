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
    pub print_steps: bool,
    pub report: Option<PathBuf>,
    pub time_report: bool,
    pub stats: Option<StatsFormat>,
}

impl Command {
    /// A flag that was given and that follows the passes of one module, if there is one.
    pub fn tracing_flag(&self) -> Option<&'static str> {
        let flags = [
            ("--print-all", self.print_all),
            ("--print-changes", self.print_changes),
            ("--print-steps", self.print_steps),
            ("--report", self.report.is_some()),
        ];
        flags.into_iter().find_map(|(flag, is_given)| is_given.then_some(flag))
    }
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
