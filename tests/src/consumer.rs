//! Checks that a consumer that reads an input reads the output, and with the same meaning.

use crate::filetest::{self, Sides};
use crate::fuzz::pipeline;
use crate::generator::{Profile, generate_with};
use anyhow::{Context, Result, bail, ensure};
use spirv_opt_core::{ErrorKind, IrContext};
use spirv_opt_interp::{Settings, Verdict, compare};
use spirv_opt_rs::{Optimizer, builtin_passes};
use std::cell::Cell;
use std::ops::Range;
use std::path::Path;

/// The flags whose very job is to make a form that the consumers do not have.
const NEW_FORMS: [&str; 3] =
    ["--convert-to-untyped", "--upgrade-memory-model", "--convert-to-sampled-image"];

/// A tool that translates shaders on their way to a driver.
pub struct Consumer {
    /// Its name, with which the names of the filetests about it start.
    pub name: &'static str,
    /// What it makes of a module, as SPIR-V again.
    pub translate: fn(&IrContext) -> Result<IrContext>,
}

impl Consumer {
    /// Returns whether the two translations were seen to agree. They are not compared if the
    /// consumer refuses or misreads `before`.
    pub fn check(&self, before: &IrContext, after: &IrContext, flags: &[String]) -> Result<bool> {
        let is_new_form = |flag: &String| NEW_FORMS.iter().any(|name| flag.starts_with(name));
        let read_before = (self.translate)(before).ok().filter(|_| !flags.iter().any(is_new_form));
        let Some(read_before) = read_before else { return Ok(false) };
        let read_after =
            (self.translate)(after).with_context(|| format!("{} refuses the output", self.name))?;
        if verdict(before, &read_before) != Verdict::Same {
            return Ok(false);
        }
        // In naga's translation nothing is undefined, so this shows what became of unwritten values.
        let keeps_behavior = builtin_passes(flags)?.iter().all(|it| it.preserves_behavior());
        match verdict(if keeps_behavior { &read_before } else { after }, &read_after) {
            Verdict::Differs(difference) => {
                bail!("{} reads another meaning: {difference}", self.name)
            }
            verdict => Ok(verdict == Verdict::Same),
        }
    }

    /// Checks the filetests with `filter` in their path. Returns how many were seen to agree.
    pub fn check_filetests(&self, filter: &str) -> Result<usize> {
        let compared = Cell::new(0);
        filetest::for_each(filter, |test| {
            let Some(Sides { before, after, .. }) = test.run()? else { return Ok(()) };
            let is_pass = |flag: &&String| builtin_passes([flag]).is_ok();
            let passes: Vec<String> = test.flags.iter().filter(is_pass).cloned().collect();
            let agrees = before.validate().is_ok() && self.check(&before, &after, &passes)?;
            let name = test.path.file_name().unwrap_or_default().to_string_lossy();
            let must_agree = name.starts_with(self.name);
            ensure!(agrees || !must_agree, "{} does not read its input", self.name);
            compared.set(compared.get() + usize::from(agrees));
            Ok(())
        })?;
        Ok(compared.get())
    }

    /// Checks generated programs, and keeps those that fail in `folder`. Returns how many were seen
    /// to agree.
    pub fn check_generated(&self, seeds: Range<u64>, folder: &Path) -> Result<usize> {
        let (mut compared, mut failures) = (0, Vec::new());
        for seed in seeds {
            let (before, flags) = (generate_with(seed, Profile::Portable), pipeline(seed));
            before.validate()?;
            let mut after = before.clone();
            match Optimizer::new().with_flags(&flags)?.run(&mut after) {
                Err(error) if error.kind() == ErrorKind::Refused => continue,
                outcome => outcome?,
            };
            match self.check(&before, &after, &flags) {
                Ok(agrees) => compared += usize::from(agrees),
                Err(error) => {
                    let path = folder.join(format!("{}-{seed}.spv", self.name));
                    std::fs::write(&path, before.to_bytes()?)?;
                    failures.push(format!("{} {}: {error:#}", path.display(), flags.join(" ")));
                }
            }
        }
        ensure!(failures.is_empty(), "{compared} agree, but not:\n{}", failures.join("\n"));
        Ok(compared)
    }
}

fn verdict(first: &IrContext, second: &IrContext) -> Verdict {
    let mut settings = Settings::default();
    (settings.trials, settings.steps) = (4, 200_000);
    compare(first, second, &settings).verdict
}
