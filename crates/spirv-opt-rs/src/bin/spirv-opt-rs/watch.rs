//! Watches the passes run, for the flags that report on them.

use spirv_opt_rs::{IrContext, Observer, Outcome, Pass, Result};
use std::time::{Duration, Instant};

/// The time that each pass took, in the order that they ran.
pub type PassTimes = Vec<(String, Duration)>;

#[derive(Default)]
pub struct Watcher {
    started: Option<Instant>,
    pub times: PassTimes,
}

impl Observer for Watcher {
    fn before_pass(&mut self, _: &IrContext, _: &dyn Pass) -> Result<()> {
        self.started = Some(Instant::now());
        Ok(())
    }

    fn after_pass(&mut self, _: &IrContext, pass: &dyn Pass, _: Outcome) -> Result<()> {
        self.times.extend(self.started.map(|start| (pass.name().to_owned(), start.elapsed())));
        Ok(())
    }
}
