//! Watches the passes run, for the flags that report on them.

use crate::changes::Changes;
use crate::common::terminal;
use crate::stats::PassTime;
use spirv_opt_rs::{IrContext, Observer, Outcome, Pass, Result, Step, disassemble};
use std::time::Instant;

pub struct Watcher<'a> {
    prints: bool,
    started: Instant,
    pub times: Vec<PassTime>,
    pub changes: Option<Changes<'a>>,
}

impl Watcher<'_> {
    /// A watcher that times each pass and, if `prints`, shows the module before it.
    pub fn new(prints: bool) -> Self {
        Self { prints, started: Instant::now(), times: Vec::new(), changes: None }
    }

    pub fn finish(&self, ctx: &IrContext) {
        self.print(ctx, "after last", "pass");
    }

    /// The time that recording takes is not counted as the pass's.
    fn record_step(&mut self, record: impl FnOnce(&mut Changes<'_>)) -> Result<()> {
        if let Some(changes) = &mut self.changes {
            let paused = Instant::now();
            record(changes);
            self.started += paused.elapsed();
        }
        Ok(())
    }

    fn print(&self, ctx: &IrContext, when: &str, pass: &str) {
        if self.prints {
            terminal::note(&terminal::line(format_args!(
                "; IR {when} {pass}\n{}",
                disassemble(ctx)
            )));
        }
    }
}

impl Observer for Watcher<'_> {
    fn before_pass(&mut self, ctx: &IrContext, pass: &dyn Pass) -> Result<()> {
        self.print(ctx, "before pass", pass.name());
        self.started = Instant::now();
        Ok(())
    }

    fn after_pass(&mut self, ctx: &IrContext, pass: &dyn Pass, outcome: Outcome) -> Result<()> {
        let (time, made) = (self.started.elapsed(), outcome.changed().then_some(ctx));
        self.times.push((pass.name().to_owned(), time));
        self.changes.as_mut().map_or(Ok(()), |changes| changes.record(pass.name(), time, made))
    }

    fn before_step(&mut self, ctx: &IrContext, step: Step<'_>) -> Result<()> {
        self.record_step(|changes| changes.start_step(ctx, step))
    }

    fn after_step(&mut self, ctx: &IrContext, step: Step<'_>, changed: bool) -> Result<()> {
        self.record_step(|changes| changes.end_step(ctx, step, changed))
    }
}
