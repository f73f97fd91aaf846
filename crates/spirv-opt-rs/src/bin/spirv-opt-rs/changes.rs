//! What each pass changes, for `--print-changes` and `--report`.

use crate::command::Command;
use crate::common::terminal;
use crate::{output, page};
use spirv_opt_rs::diff::{Style, diff};
use spirv_opt_rs::{IrContext, Result};
use std::io::{IsTerminal, stderr};
use std::time::Duration;

/// How many unchanged instructions are shown around each change.
const CONTEXT: usize = 3;

/// One run of one pass.
pub struct Step {
    pub pass: String,
    pub time: Duration,
    /// The size of the module afterwards.
    pub bytes: usize,
    pub change: Option<Change>,
}

pub struct Change {
    pub removed: usize,
    pub added: usize,
    /// The hunks, without color. Empty if only ids or order changed.
    pub hunks: String,
}

impl Change {
    pub fn summary(&self) -> String {
        match self.hunks.is_empty() {
            true => "only ids or order changed".to_owned(),
            false => format!("-{} +{} instructions", self.removed, self.added),
        }
    }
}

pub struct Changes<'a> {
    command: &'a Command,
    /// The module after the last pass that changed it.
    latest: IrContext,
    input_bytes: usize,
    steps: Vec<Step>,
}

impl<'a> Changes<'a> {
    /// A record that starts from `input`, if `command` asks for one.
    pub fn new(command: &'a Command, input: &IrContext) -> Option<Self> {
        (command.print_changes || command.report.is_some()).then(|| Self {
            command,
            latest: input.clone(),
            input_bytes: input.to_bytes().map_or(0, |bytes| bytes.len()),
            steps: Vec::new(),
        })
    }

    /// Records a pass, and the module that it made if it changed anything.
    pub fn record(&mut self, pass: &str, time: Duration, made: Option<&IrContext>) -> Result<()> {
        let mut bytes = self.steps.last().map_or(self.input_bytes, |step| step.bytes);
        let mut change = None;
        if let Some(made) = made {
            let made = made.with_location_markers().into_owned();
            bytes = made.to_bytes()?.len();
            change = Some(self.compare(pass, &made));
            self.latest = made;
        }
        self.steps.push(Step { pass: pass.to_owned(), time, bytes, change });
        Ok(())
    }

    fn compare(&self, pass: &str, made: &IrContext) -> Change {
        let diff = diff(&self.latest, made);
        let has_new_version = self.latest.version() != made.version();
        let style = Style::new().friendly_names(true).context(CONTEXT).header(has_new_version);
        let hunks = diff.render(&style);
        let change = Change { removed: diff.removed(), added: diff.added(), hunks };
        if self.command.print_changes {
            terminal::note(&terminal::line(format_args!("; pass {pass}: {}", change.summary())));
            match stderr().is_terminal() {
                true => terminal::note(&diff.render(&style.color(true))),
                false => terminal::note(&change.hunks),
            }
        }
        change
    }

    /// Writes the report, if one is wanted. A run that failed gets one too, up to its `failure`.
    pub fn write_report(&self, title: &str, failure: Option<String>) -> anyhow::Result<()> {
        let Some(path) = &self.command.report else { return Ok(()) };
        output::write(path, page::html(title, self.input_bytes, &self.steps, failure).as_bytes())
    }
}
