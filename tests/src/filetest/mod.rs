//! Filetests: a module, the flags to run on it, and the expected output beside it.
//!
//! `docs/testing.md` describes the format.

pub mod expectation;
mod listing;

use crate::files;
use anyhow::{Context, Result, bail, ensure};
use spirv_opt_rs::verify::{self, Verdict};
use spirv_opt_rs::{Assembler, IrContext, Optimizer, TargetEnv};
use std::fs;
use std::path::{Path, PathBuf};

/// The interpreter's budget for one filetest. They are small, and there are many.
const STEPS: u64 = 500_000;

/// One filetest.
pub struct Filetest {
    /// Its `.spvasm` file.
    pub path: PathBuf,
    /// The flags to run.
    pub flags: Vec<String>,
    /// The target environment.
    pub env: TargetEnv,
    source: String,
}

/// The two sides of a filetest that is not meant to fail.
pub struct Sides {
    /// The assembled input.
    pub before: IrContext,
    /// The result of the flags.
    pub after: IrContext,
    warnings: Vec<String>,
}

/// Calls `action` on each filetest whose path has `filter`, and fails with all of their failures.
/// Returns how many there were.
pub fn for_each(filter: &str, action: impl Fn(&Filetest) -> Result<()>) -> Result<usize> {
    let root = files::folder("filetests");
    let name = |path: &Path| path.strip_prefix(&root).unwrap_or(path).display().to_string();
    let mut paths = files::with_extension(&root, "spvasm")?;
    paths.retain(|path| name(path).contains(filter));
    ensure!(!paths.is_empty(), "no filetest has {filter:?} in its path");
    let failure = |path: &PathBuf| {
        let error = Filetest::load(path).and_then(|test| action(&test)).err()?;
        Some(format!("{}: {error:#}", name(path)))
    };
    let failures: Vec<String> = paths.iter().filter_map(failure).collect();
    ensure!(
        failures.is_empty(),
        "{}\n\n{} of {} filetests failed",
        failures.join("\n\n"),
        failures.len(),
        paths.len()
    );
    Ok(paths.len())
}

impl Filetest {
    /// Reads the filetest at `path`.
    pub fn load(path: &Path) -> Result<Self> {
        let source = fs::read_to_string(path)?;
        let flags = directive(&source, "flags").context("it has no `; flags:` line")?;
        let flags = shlex::split(flags).context("a quote in its flags is not closed")?;
        let env = directive(&source, "env").unwrap_or("spv1.6").parse()?;
        Ok(Self { path: path.to_owned(), flags, env, source })
    }

    /// Runs the flags and makes every check but that against the blessed output. Gives nothing for
    /// a test that fails as it is meant to.
    pub fn run(&self) -> Result<Option<Sides>> {
        let words = Assembler::new().version(self.env.version()).assemble(&self.source)?;
        let before = IrContext::from_words(words)?;
        let mut after = before.clone();
        let mut optimizer = Optimizer::new().with_options(|options| options.check_context = true);
        // Only a valid module can be executed.
        if !self.has_flag("--skip-validation") {
            let mut settings = verify::Settings::default();
            settings.steps = STEPS;
            optimizer = optimizer.with_verification(settings);
        }
        let outcome = optimizer.with_flags(&self.flags).and_then(|it| it.run(&mut after));
        match (outcome, directive(&self.source, "error")) {
            (Ok(report), None) => {
                self.check_verdict(report.verification.as_ref())?;
                // Under a flag that changes behavior, only the output has to give the words.
                if report.verification.is_some_and(|it| it.unchecked_passes.is_empty()) {
                    expectation::check(&self.source, &before).context("the input")?;
                }
                expectation::check(&self.source, &after).context("the output")?;
                Ok(Some(Sides { before, after, warnings: report.warnings }))
            }
            (Err(error), None) => Err(error.into()),
            (Ok(_), Some(wanted)) => bail!("it succeeded, but should fail with {wanted:?}"),
            (Err(error), Some(wanted)) => {
                ensure!(
                    error.to_string().contains(wanted),
                    "it failed without {wanted:?}: {error}"
                );
                Ok(None)
            }
        }
    }

    /// Fails unless the interpreter saw both sides agree, or the file says why it cannot.
    fn check_verdict(&self, verification: Option<&verify::Report>) -> Result<()> {
        let Some(report) = verification else { return Ok(()) };
        match (&report.verdict, directive(&self.source, "inconclusive")) {
            (Verdict::Same, Some(_)) => {
                bail!("its sides agree, so drop its `; inconclusive:` line")
            }
            (Verdict::Same, None) => Ok(()),
            (_, Some(reason)) if !reason.is_empty() => Ok(()),
            // Its flags are meant to change behavior, so there is nothing to compare.
            _ if report.blocks == 0 && !report.unchecked_passes.is_empty() => Ok(()),
            _ => bail!(
                "its behavior is not checked ({report})\n\
                 Make it write a defined result to a buffer or an output. If it cannot, add the \
                 line `; inconclusive: REASON` below `; flags:`."
            ),
        }
    }

    /// Runs the test and compares its output with the blessed one.
    pub fn check(&self) -> Result<()> {
        let (actual, blessed) = (self.output()?.unwrap_or_default(), self.blessed());
        let same = actual.lines().zip(blessed.lines()).take_while(|(a, b)| a == b).count();
        let (actual, blessed) = (actual.lines().nth(same), blessed.lines().nth(same));
        ensure!(
            actual == blessed,
            "its output differs at line {}; if that is right, run `cargo xtask bless`\n\
             blessed: {}\n actual: {}",
            same + 1,
            blessed.map_or("(nothing)", str::trim),
            actual.map_or("(nothing)", str::trim),
        );
        Ok(())
    }

    /// Runs the test and makes its output the blessed one. Returns whether that changed it.
    pub fn bless(&self) -> Result<bool> {
        match self.output()? {
            output if output.as_deref().unwrap_or_default() == self.blessed() => return Ok(false),
            Some(output) => fs::write(self.blessed_path(), output)?,
            None => fs::remove_file(self.blessed_path())?,
        }
        Ok(true)
    }

    /// Whether `flag` is among its flags.
    pub fn has_flag(&self, flag: &str) -> bool {
        self.flags.iter().any(|given| given == flag)
    }

    /// Whether it says that `spirv-val` refuses its input, which only legalization makes valid.
    pub fn has_invalid_input(&self) -> bool {
        directive(&self.source, "invalid input").is_some()
    }

    fn output(&self) -> Result<Option<String>> {
        self.run()?.map(|sides| listing::of(self, &sides)).transpose()
    }

    fn blessed(&self) -> String {
        fs::read_to_string(self.blessed_path()).unwrap_or_default()
    }

    fn blessed_path(&self) -> PathBuf {
        self.path.with_extension("out")
    }
}

fn directive<'a>(source: &'a str, name: &str) -> Option<&'a str> {
    let prefix = format!("; {name}:");
    source.lines().find_map(|line| line.strip_prefix(&prefix)).map(str::trim)
}
