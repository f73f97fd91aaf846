//! What each pass and step changes, for `--print-changes`, `--print-steps` and `--report`.

use crate::command::Command;
use crate::common::{Source, terminal};
use crate::engines::Engines;
use crate::output::NewContents;
use crate::{output, page};
use spirv_opt_rs::diff::{Style, diff};
use spirv_opt_rs::{IrContext, Result, Step};
use std::io::{IsTerminal, stderr};
use std::time::{Duration, Instant};

/// How many unchanged instructions are shown around each change.
const CONTEXT: usize = 3;
const WORD_BYTES: isize = 4;

/// One run of one pass.
pub struct PassRun {
    pub name: String,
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
    passes: Vec<PassRun>,
    engines: Engines,
    running: Option<RunningStep>,
    /// The module after the last step that changed it, under `--print-steps`.
    latest_step: Option<IrContext>,
    /// A line for each step that has changed the module in the running pass.
    step_lines: String,
}

struct RunningStep {
    /// Taken beforehand, since a step may remove its function.
    description: String,
    growth: isize,
    started: Instant,
}

impl<'a> Changes<'a> {
    /// A record that starts from `input`, if `command` asks for one.
    pub fn new(command: &'a Command, input: &IrContext) -> Option<Self> {
        (command.print_changes || command.print_steps || command.report.is_some()).then(|| Self {
            command,
            latest: input.clone(),
            input_bytes: input.to_bytes().map_or(0, |bytes| bytes.len()),
            passes: Vec::new(),
            engines: Engines::default(),
            running: None,
            latest_step: command.print_steps.then(|| input.clone()),
            step_lines: String::new(),
        })
    }

    pub fn start_step(&mut self, ctx: &IrContext, step: Step<'_>) {
        let (description, growth) = (step.describe(ctx), ctx.growth());
        self.running = Some(RunningStep { description, growth, started: Instant::now() });
    }

    pub fn end_step(&mut self, ctx: &IrContext, step: Step<'_>, changed: bool) {
        let Some(RunningStep { description, growth, started }) = self.running.take() else {
            return;
        };
        let bytes = (ctx.growth() - growth) * WORD_BYTES;
        self.engines.add(step.name(), started.elapsed(), changed.then_some(bytes));
        if changed && step.name() != step.pass() {
            self.step_lines += &terminal::line(format_args!(";   {description}: {bytes:+} bytes"));
        }
        if let Some(latest) = self.latest_step.as_mut().filter(|_| changed) {
            let made = ctx.with_location_markers().into_owned();
            compare(latest, &made, Some((&format!("pass {}, {description}", step.pass()), "")));
            *latest = made;
        }
    }

    /// Records a pass, and the module that it made if it changed anything.
    pub fn record(&mut self, pass: &str, time: Duration, made: Option<&IrContext>) -> Result<()> {
        let mut bytes = self.passes.last().map_or(self.input_bytes, |pass| pass.bytes);
        let (mut change, step_lines) = (None, std::mem::take(&mut self.step_lines));
        if let Some(made) = made {
            let made = made.with_location_markers().into_owned();
            bytes = made.to_bytes()?.len();
            let title = format!("pass {pass}");
            let heading = self.command.print_changes.then_some((&*title, &*step_lines));
            change = Some(compare(&self.latest, &made, heading));
            self.latest = made;
        }
        self.passes.push(PassRun { name: pass.to_owned(), time, bytes, change });
        Ok(())
    }

    /// Writes the report, if one is wanted. A run that failed gets one too, up to its `failure`.
    pub fn write_report(&self, source: Source<'_>, failure: Option<String>) -> anyhow::Result<()> {
        let Some(path) = &self.command.report else { return Ok(()) };
        let page = page::html(
            &source.to_string(),
            self.input_bytes,
            &self.passes,
            &self.engines.0,
            failure,
        );
        output::write(&[NewContents { path, bytes: page.as_bytes(), source }])
    }
}

/// What changed from `old` to `new`. With a `heading`, a title and lines to follow it, it is printed.
fn compare(old: &IrContext, new: &IrContext, heading: Option<(&str, &str)>) -> Change {
    let diff = diff(old, new);
    let has_new_version = old.version() != new.version();
    let style = Style::new().friendly_names(true).context(CONTEXT).header(has_new_version);
    let hunks = diff.render(&style);
    let change = Change { removed: diff.removed(), added: diff.added(), hunks };
    if let Some((title, lines)) = heading {
        terminal::note(&(terminal::line(format_args!("; {title}: {}", change.summary())) + lines));
        match stderr().is_terminal() {
            true => terminal::note(&diff.render(&style.color(true))),
            false => terminal::note(&change.hunks),
        }
    }
    change
}
