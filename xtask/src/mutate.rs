//! Holds the validator against spirv-val on a folder of valid modules and on mutants of them, and
//! looks for mutants that make a pass panic or hang.

use anyhow::{Context, Result, bail, ensure};
use fastrand::Rng;
use spirv_opt_rs::{ErrorKind, IrContext, Validator, Version, run_passes};
use spirv_opt_tests::fuzz::{plain_flags, within};
use spirv_opt_tests::{files, mutation::mutate};
use std::collections::BTreeMap;
use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

const USAGE: &str = "usage: cargo xtask mutate [--count N] [--seed S] [--no-passes] DIR...";

/// The least share of the invalid mutants that the validator must reject.
const BAR: f64 = 0.9;

/// Longer than this for all passes on one mutant counts as a hang.
const PATIENCE: Duration = Duration::from_secs(60);

/// How often each finding occurred, and the first mutant that showed it.
#[derive(Default)]
struct Findings(BTreeMap<String, (usize, PathBuf)>);

impl Findings {
    fn add(&mut self, finding: &str, mutant: &[u8]) -> Result<()> {
        let line = finding.lines().next().unwrap_or_default();
        let kind = line.replace(|it: char| it.is_ascii_digit(), "");
        let (count, path) = self.0.entry(kind).or_insert_with(|| (0, scratch_path(mutant, "spv")));
        *count += 1;
        if *count == 1 {
            fs::write(path, mutant)?;
        }
        Ok(())
    }

    /// Prints the findings and returns how many there are.
    fn report(&self, title: &str) -> usize {
        let total = self.0.values().map(|(count, _)| count).sum();
        println!("{title}: {total}");
        self.0.iter().for_each(|(kind, (count, path))| {
            println!("{count:6} {kind}\n       {}", path.display())
        });
        total
    }
}

pub fn run(arguments: &[String]) -> Result<()> {
    let (mut count, mut seed, mut runs_passes, mut paths) = (2000, 0, true, Vec::new());
    let mut arguments = arguments.iter();
    while let Some(argument) = arguments.next() {
        match argument.as_str() {
            "--count" => count = arguments.next().context(USAGE)?.parse().context(USAGE)?,
            "--seed" => seed = arguments.next().context(USAGE)?.parse().context(USAGE)?,
            "--no-passes" => runs_passes = false,
            folder => paths.extend(files::with_extension(folder.as_ref(), "spv")?),
        }
    }
    fs::create_dir_all(scratch_folder())?;
    let [mut wrongly_rejected, mut missed, mut panics, mut unvalidated_panics] =
        <[Findings; 4]>::default();
    let mut modules = Vec::new();
    for path in &paths {
        let bytes = fs::read(path)?;
        match read_valid(&bytes) {
            Ok(module) => modules.push(module),
            Err(error) if reference_error(&bytes)?.is_none() => {
                wrongly_rejected.add(error.message(), &bytes)?
            }
            Err(_) => {}
        }
    }

    let (mut rng, mut invalid, mut valid) = (Rng::with_seed(seed), 0, 0);
    while invalid < count {
        let words = mutate(rng.choice(&modules).context(USAGE)?, &mut rng)?;
        let mutant: Vec<u8> = words.iter().flat_map(|word| word.to_le_bytes()).collect();
        let (ours, theirs) = (read_valid(&mutant), reference_error(&mutant)?);
        *(if theirs.is_some() { &mut invalid } else { &mut valid }) += 1;
        match (&ours, theirs) {
            (Ok(_), Some(error)) => missed.add(&error, &mutant)?,
            (Err(error), None) => wrongly_rejected.add(error.message(), &mutant)?,
            _ => {}
        }
        if let (true, Ok(module)) = (runs_passes, IrContext::from_words(words)) {
            let Some(errors) =
                crate::fuzz::quietly(|| within(PATIENCE, move || panics_on(&module)))
            else {
                let path = scratch_path(&mutant, "spv");
                fs::write(&path, &mutant)?;
                bail!("a pass hangs on {}", path.display());
            };
            let findings = if ours.is_ok() { &mut panics } else { &mut unvalidated_panics };
            errors.iter().try_for_each(|error| findings.add(error, &mutant))?;
        }
    }

    let caught = count - missed.report("invalid, but accepted");
    let mut faults = wrongly_rejected.report("valid, but rejected");
    if runs_passes {
        faults += panics.report("panics of passes on accepted mutants");
        faults += unvalidated_panics.report("panics of passes with --skip-validation");
    }
    let share = caught as f64 / count as f64;
    println!("{} of {} modules accepted, {valid} valid mutants tried", modules.len(), paths.len());
    println!("{caught} of {count} invalid mutants rejected ({:.1}%)", 100.0 * share);
    ensure!(faults == 0 && share >= BAR, "the check does not hold");
    Ok(())
}

fn read_valid(bytes: &[u8]) -> spirv_opt_rs::Result<IrContext> {
    let module = IrContext::from_bytes(bytes)?;
    let first = Validator::new().validate(&module).into_iter().next();
    first.map_or(Ok(module), |violation| Err(violation.into()))
}

/// The internal errors from running each pass by itself on `module`.
fn panics_on(module: &IrContext) -> Vec<String> {
    let pipelines = plain_flags().filter_map(|flag| flag.passes(None).ok());
    let errors = pipelines.filter_map(|passes| {
        let mut module = module.clone();
        module.options_mut().check_context = false;
        run_passes(&mut module, &passes).err()
    });
    errors
        .filter(|error| error.kind() == ErrorKind::Internal)
        .map(|error| error.to_string())
        .collect()
}

fn scratch_folder() -> PathBuf {
    crate::workspace_root().join("target/mutants")
}

fn scratch_path(module: &[u8], extension: &str) -> PathBuf {
    let mut hasher = DefaultHasher::new();
    module.hash(&mut hasher);
    scratch_folder().join(format!("{:016x}.{extension}", hasher.finish()))
}

/// What spirv-val has against `module` in the universal environment of its version. The verdict is
/// kept on disk, as asking again takes most of the time of a run.
fn reference_error(module: &[u8]) -> Result<Option<String>> {
    let cached = scratch_path(module, "verdict");
    if !cached.exists() {
        fs::write(&cached, spirv_val(module, &scratch_folder().join("current.spv"))?)?;
    }
    Ok(Some(fs::read_to_string(cached)?).filter(|verdict| !verdict.is_empty()))
}

fn spirv_val(module: &[u8], file: &Path) -> Result<String> {
    let word = module.as_chunks().0.get(1).context("the module has no header")?;
    let env = format!("spv{}", Version::from_word(u32::from_le_bytes(*word)));
    fs::write(file, module)?;
    let output = Command::new("spirv-val").args(["--target-env", &env]).arg(file).output();
    let output = output.context("cannot run spirv-val")?;
    Ok(match output.status.success() {
        true => String::new(),
        false => format!("{}{}", String::from_utf8_lossy(&output.stderr), output.status),
    })
}
