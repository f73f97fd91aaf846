//! One module, from its source to the bytes of its output.

use crate::args::Command;
use crate::input::Source;
use crate::terminal;
use crate::watch::Watcher;
use anyhow::{Context, Result};
use spirv_opt_rs::IrContext;

/// An optimized module that is not yet written.
pub struct Finished {
    pub output: Vec<u8>,
    /// Lines for standard error.
    pub notes: String,
    /// Kept so that a process that is about to end can skip freeing it.
    _context: Option<IrContext>,
}

pub fn run(command: &Command, source: Source<'_>) -> Result<Finished> {
    optimize(command, source).with_context(|| source.to_string())
}

fn optimize(command: &Command, source: Source<'_>) -> Result<Finished> {
    let binary = source.load()?;
    let mut watcher = Watcher::default();
    let (report, output, context) = match IrContext::from_bytes(&binary) {
        Ok(mut ctx) => {
            drop(binary);
            (command.optimizer.run_observed(&mut ctx, &mut watcher)?, ctx.to_bytes()?, Some(ctx))
        }
        Err(error) => (command.optimizer.pass_through(error)?, binary, None),
    };
    let warnings = report.warnings.iter();
    let mut notes: String =
        warnings.map(|text| terminal::line(format_args!("warning: {source}: {text}"))).collect();
    if command.time_report {
        for (pass, time) in &watcher.times {
            notes += &format!("{:10.3} ms  {pass}\n", time.as_secs_f64() * 1e3);
        }
    }
    Ok(Finished { output, notes, _context: context })
}
