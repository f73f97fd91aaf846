//! Puts generated programs through passes with every check on, and shrinks what fails.

mod external;
mod shrink;

use crate::generator::{Profile, generate_with};
use fastrand::Rng;
use spirv_opt_core::{Error, ErrorKind, IrContext, Result};
use spirv_opt_interp::{Report, Settings, verify_passes};
use spirv_opt_passes::{Argument, Flag, flags};
use spirv_opt_rs::builtin_passes;
use std::path::PathBuf;
use std::sync::mpsc;
use std::time::Duration;

/// The most flags in a random pipeline.
const MAX_FLAGS: u32 = 8;
/// Enough for the interpreter to try lanes that diverge, and resources that overlap, twice each.
const TRIALS: u32 = 8;

/// A module and the flags to run on it.
#[derive(Clone)]
pub struct Case {
    /// The input.
    pub module: IrContext,
    /// Pass flags as on the command line, any argument after `=`.
    pub flags: Vec<String>,
    /// A program with the command line of `spirv-opt`, to run in place of the built-in passes.
    pub optimizer: Option<PathBuf>,
}

/// The flags that preserve behavior and need an argument.
const FLAGS_WITH_ARGUMENTS: [&str; 3] =
    ["--loop-unroll-partial=2", "--loop-fission=1", "--loop-fusion=64"];

/// The flags that can be given with no argument.
pub fn plain_flags() -> impl Iterator<Item = &'static Flag> {
    flags().filter(|flag| !matches!(flag.argument(), Argument::Required(_)))
}

/// The pipeline for `seed`: a preset for half of all seeds, or else random flags that preserve
/// behavior.
pub fn pipeline(seed: u64) -> Vec<String> {
    let names = plain_flags().filter(|flag| flag.preserves_behavior()).map(Flag::name);
    // It only reports, and refuses compute shaders.
    let names = names.filter(|name| *name != "--analyze-live-input");
    let all: Vec<&str> = names.chain(FLAGS_WITH_ARGUMENTS).collect();
    let presets: Vec<&str> = all.iter().copied().filter(|name| name.starts_with("-O")).collect();
    let mut rng = Rng::with_seed(!seed);
    let (pool, count) = if rng.bool() { (presets, 1) } else { (all, rng.u32(1..=MAX_FLAGS)) };
    (0..count).filter_map(|_| rng.choice(&pool)).map(|name| name.to_string()).collect()
}

impl Case {
    /// The generated program of `seed`, with the [`pipeline`] of `seed`.
    pub fn new(seed: u64) -> Self {
        Self { module: generate_with(seed, Profile::Wide), flags: pipeline(seed), optimizer: None }
    }

    /// Runs the passes, checking the context and validating after each, and compares the result
    /// with the input in the interpreter. There is no report if a pass refuses the module.
    pub fn check(&self) -> Result<Option<Report>> {
        let mut ctx = IrContext::from_words(self.module.to_words()?)?;
        ctx.validate()?;
        let mut settings = Settings::default();
        settings.trials = TRIALS;
        if let Some(optimizer) = &self.optimizer {
            return external::check(optimizer, &self.flags, &ctx, &settings);
        }
        let options = ctx.options_mut();
        (options.check_context, options.validate_after_all) = (true, true);
        let report = match verify_passes(&mut ctx, &builtin_passes(&self.flags)?, &settings) {
            Err(error) if error.kind() == ErrorKind::Refused => return Ok(None),
            other => other?,
        };
        // Only now are the location markers back among the instructions.
        IrContext::from_words(ctx.to_words()?)?
            .validate()
            .map_err(|it| it.in_pass("(the output)"))?;
        Ok(Some(report))
    }

    /// The case as a filetest, with `error` in its comment.
    pub fn to_filetest(&self, error: &Error) -> String {
        let comment: String = error.to_string().lines().map(|line| format!("; {line}\n")).collect();
        let text = spirv_opt_text::Disassembler::new().header(false).disassemble(&self.module);
        format!(
            "{comment}; flags: {}\n; env: spv{}\n\n{text}",
            self.flags.join(" "),
            self.module.version()
        )
    }
}

/// The pass and the cause of `error`, without what differs from one program to the next.
pub fn symptom(error: &Error) -> String {
    let line = error.message().lines().next().unwrap_or_default();
    // A difference names the entry point, then what differs, and then perhaps both values.
    let cause = match error.kind() {
        ErrorKind::Miscompiled => line.split(": ").nth(1).unwrap_or(line),
        _ => line,
    };
    let words =
        cause.split(' ').filter(|word| !word.contains(|letter: char| letter.is_ascii_digit()));
    format!("{}: {}", error.pass().unwrap_or_default(), words.collect::<Vec<_>>().join(" "))
}

/// What `work` returns, unless it takes longer than `limit` or panics. It is then left running.
pub fn within<T: Send + 'static>(
    limit: Duration,
    work: impl FnOnce() -> T + Send + 'static,
) -> Option<T> {
    let (sender, receiver) = mpsc::channel();
    std::thread::spawn(move || sender.send(work()));
    receiver.recv_timeout(limit).ok()
}
