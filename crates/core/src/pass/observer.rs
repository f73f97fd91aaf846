//! Watching a run.

use super::{Outcome, Pass, Step};
use crate::{IrContext, Result};

/// Watches a run, to print or measure each pass and each of its steps. An error ends the run.
pub trait Observer {
    /// Called just before `pass` runs.
    fn before_pass(&mut self, _ctx: &IrContext, _pass: &dyn Pass) -> Result<()> {
        Ok(())
    }

    /// Called once `pass` has run and its claims are checked.
    fn after_pass(&mut self, _ctx: &IrContext, _pass: &dyn Pass, _outcome: Outcome) -> Result<()> {
        Ok(())
    }

    /// Called just before `step` runs.
    fn before_step(&mut self, _ctx: &IrContext, _step: Step<'_>) -> Result<()> {
        Ok(())
    }

    /// Called just after `step` has run. The module need not be valid until the pass ends, since a
    /// later step may repair it.
    fn after_step(&mut self, _ctx: &IrContext, _step: Step<'_>, _changed: bool) -> Result<()> {
        Ok(())
    }
}

impl Observer for () {}
