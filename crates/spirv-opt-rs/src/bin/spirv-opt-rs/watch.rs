//! Watches the passes run, for the flags that report on them.

use crate::stats::PassTime;
use crate::terminal;
use spirv_opt_rs::{IrContext, Observer, Outcome, Pass, Result, disassemble};
use std::time::Instant;

pub struct Watcher {
    prints: bool,
    started: Instant,
    pub times: Vec<PassTime>,
}

impl Watcher {
    /// A watcher that times each pass and, if `prints`, shows the module before it.
    pub fn new(prints: bool) -> Self {
        Self { prints, started: Instant::now(), times: Vec::new() }
    }

    pub fn finish(&self, ctx: &IrContext) {
        self.print(ctx, "after last", "pass");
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

impl Observer for Watcher {
    fn before_pass(&mut self, ctx: &IrContext, pass: &dyn Pass) -> Result<()> {
        self.print(ctx, "before pass", pass.name());
        self.started = Instant::now();
        Ok(())
    }

    fn after_pass(&mut self, _: &IrContext, pass: &dyn Pass, _: Outcome) -> Result<()> {
        self.times.push((pass.name().to_owned(), self.started.elapsed()));
        Ok(())
    }
}
