//! One module, from its source to the bytes of its output.

use crate::changes::Changes;
use crate::command::Command;
use crate::common::{Format, Source, terminal};
use crate::output;
use crate::stats::Measured;
use crate::watch::Watcher;
use anyhow::{Context, Result, anyhow, ensure};
use spirv_opt_rs::{Error, IrContext, Report, disassemble, require_memory};

/// What it takes to disassemble a binary.
const TEXT_MEMORY_PER_BYTE: usize = 12;

/// An optimized module that is not yet written.
pub struct Finished {
    pub output: Vec<u8>,
    /// Lines for standard error.
    pub notes: String,
    pub measured: Measured,
    /// Handed over so that the caller decides whether freeing it is worth the time.
    pub context: Option<IrContext>,
}

pub fn run(command: &Command, source: Source<'_>) -> Result<Finished> {
    optimize(command, source).with_context(|| source.to_string())
}

fn optimize(command: &Command, source: Source<'_>) -> Result<Finished> {
    let optimizer = &command.optimizer;
    let loses_input = command.report.as_ref().is_some_and(|page| output::is_source(page, source));
    ensure!(!loses_input, "--report would overwrite it");
    let input = source.load(optimizer.target_env())?;
    let before = input.len();
    let mut watcher = Watcher::new(command.print_all);
    let (report, binary, context) = match IrContext::from_bytes(&input) {
        Ok(mut ctx) => {
            drop(input);
            watcher.changes = Changes::new(command, &ctx);
            let outcome = optimizer.run_observed(&mut ctx, &mut watcher);
            if let Some(changes) = &watcher.changes {
                let failure = outcome.as_ref().err().map(ToString::to_string);
                changes.write_report(source, failure)?;
            }
            let report = outcome?;
            watcher.finish(&ctx);
            (report, ctx.to_bytes()?, Some(ctx))
        }
        // What cannot be read cannot be disassembled or reported on either.
        Err(error) if command.format == Format::Assembly => {
            return Err(unreadable(command, error, "--emit=text"));
        }
        Err(error) if command.report.is_some() => {
            return Err(unreadable(command, error, "--report"));
        }
        Err(error) => (optimizer.pass_through(error)?, input, None),
    };
    let measured = Measured { before, after: binary.len(), passes: watcher.times };
    let output = match (&context, command.format) {
        (Some(ctx), Format::Assembly) => {
            require_memory(binary.len().saturating_mul(TEXT_MEMORY_PER_BYTE))?;
            disassemble(ctx).into_bytes()
        }
        _ => binary,
    };
    Ok(Finished { output, notes: notes(source, &report), measured, context })
}

/// The error for a module that cannot be read, though `flag` needs to.
pub fn unreadable(command: &Command, error: Error, flag: &str) -> anyhow::Error {
    match command.optimizer.pass_through(error.clone()) {
        Ok(_) => anyhow!("{error}, and with {flag} it cannot be passed through"),
        Err(error) => error.into(),
    }
}

/// The lines for standard error that `report` calls for.
pub fn notes(source: Source<'_>, report: &Report) -> String {
    let warnings = report.warnings.iter().map(|text| format!("warning: {source}: {text}"));
    let verdict = report.verification.iter().map(|it| format!("verify: {source}: {it}"));
    let bisection = report.bisection.iter().map(|it| format!("bisect: {source}: {it}"));
    warnings.chain(bisection).chain(verdict).map(terminal::line).collect()
}
