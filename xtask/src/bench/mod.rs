//! Runs the release build beside the installed spirv-opt, on the same modules in the same run.

mod chart;
pub mod clients;
mod diff;
mod measure;
mod validator;
pub mod variants;

use crate::shell;
use anyhow::{Context, Result, bail, ensure};
use measure::{Cost, best_of, geometric_mean};
use spirv_opt_tests::files;
use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

const USAGE: &str = "cargo xtask bench [CORPUS] [--flags=FLAGS]... [--every=K] [--chart=FILE]";
const DEFAULT_FLAGS: [&str; 3] = ["-O", "-Os", "--compact-ids"];
const REFERENCE: &str = "spirv-opt";

pub fn run(arguments: &[String]) -> Result<()> {
    let (mut corpus, mut every) = (files::folder("shaders"), 1);
    let (mut flag_sets, mut chart_file) = (Vec::new(), shell::target_dir()?.join("benchmark.svg"));
    for argument in arguments {
        match argument.split_once('=') {
            Some(("--flags", flags)) => flag_sets.push(flags),
            Some(("--every", step)) => every = step.parse::<usize>()?.max(1),
            Some(("--chart", file)) => chart_file = file.into(),
            _ if argument.starts_with('-') => bail!("usage: {USAGE}"),
            _ => corpus = std::path::absolute(argument)?,
        }
    }
    if flag_sets.is_empty() {
        flag_sets.extend(DEFAULT_FLAGS);
    }
    let modules: Vec<_> =
        files::with_extension(&corpus, "spv")?.into_iter().step_by(every).collect();
    ensure!(!modules.is_empty(), "{} holds no .spv file", corpus.display());
    let version =
        Command::new(REFERENCE).arg("--version").output().context("cannot run spirv-opt")?;
    let version = String::from_utf8([version.stdout, version.stderr].concat())?;
    let ours = shell::build_program("spirv-opt-rs", "release")?;
    let bench = Bench { ours, scratch: tempfile::tempdir()? };
    println!("{} modules of {}, beside {}", modules.len(), corpus.display(), version.trim());

    for (index, flags) in flag_sets.iter().enumerate() {
        let comparison = bench.compare(flags, &modules)?;
        comparison.print(&corpus, modules.len());
        if index == 0 {
            fs::write(&chart_file, chart::svg(&comparison))?;
        }
    }
    diff::run(&bench, flag_sets[0], &corpus, &modules)?;
    validator::run(&bench, &modules)?;
    println!();
    shell::run(
        shell::cargo("bench --quiet -p spirv-opt-tests --bench in_process --").arg(&corpus),
    )?;
    println!("\nwrote {}", chart_file.display());
    Ok(())
}

struct Bench {
    ours: PathBuf,
    scratch: tempfile::TempDir,
}

/// One module under each program, in a process of its own.
struct Row {
    module: PathBuf,
    input_bytes: u64,
    reference: Run,
    /// The reference with `--skip-validation`. Ours always validates.
    unvalidated: Run,
    ours: Run,
}

struct Run {
    cost: Cost,
    output_bytes: u64,
}

struct Comparison<'a> {
    flags: &'a str,
    /// The modules that the reference does not fail on.
    rows: Vec<Row>,
    /// All of them in one process of ours, by number of threads.
    batches: Vec<(usize, Cost)>,
}

impl Bench {
    fn compare<'a>(&self, flags: &'a str, modules: &[PathBuf]) -> Result<Comparison<'a>> {
        let mut rows = Vec::new();
        for module in modules {
            let theirs = |flags: &str| self.run_one(REFERENCE.as_ref(), flags, module);
            let Some(reference) = theirs(flags)? else { continue };
            let Some(unvalidated) = theirs(&format!("--skip-validation {flags}"))? else {
                continue;
            };
            let ours = self.run_one(self.ours.as_ref(), flags, module)?;
            let ours = ours.with_context(|| format!("{flags} fails on {}", module.display()))?;
            let input_bytes = module.metadata()?.len();
            rows.push(Row { module: module.clone(), input_bytes, reference, unvalidated, ours });
        }
        ensure!(!rows.is_empty(), "{REFERENCE} {flags} fails on every module");

        // Numbered copies, since modules in different folders may share a name.
        let inputs = tempfile::tempdir_in(&self.scratch)?;
        for (index, row) in rows.iter().enumerate() {
            fs::copy(&row.module, inputs.path().join(format!("{index}.spv")))?;
        }
        let mut thread_counts = vec![1, std::thread::available_parallelism()?.get()];
        thread_counts.dedup();
        let batch = |threads: usize| {
            let mut command = Command::new(&self.ours);
            command.args(flags.split_whitespace()).arg(format!("-j{threads}")).arg(inputs.path());
            let cost = best_of(command.arg("--out-dir").arg(self.scratch.path().join("batch")))?;
            Ok((threads, cost.context("the batch fails")?))
        };
        let batches = thread_counts.into_iter().map(batch).collect::<Result<_>>()?;
        Ok(Comparison { flags, rows, batches })
    }

    fn run_one(&self, program: &OsStr, flags: &str, module: &Path) -> Result<Option<Run>> {
        let output = self.scratch.path().join("output.spv");
        let mut command = Command::new(program);
        command.args(flags.split_whitespace()).arg(module).arg("-o").arg(&output);
        let run = |cost| Ok(Run { cost, output_bytes: output.metadata()?.len() });
        best_of(&mut command)?.map(run).transpose()
    }
}

/// One of the runs of a row, and its name.
type Program = (&'static str, fn(&Row) -> &Run);

const PROGRAMS: [Program; 3] = [
    ("spirv-opt", |row| &row.reference),
    ("spirv-opt --skip-validation", |row| &row.unvalidated),
    ("spirv-opt-rs", |row| &row.ours),
];

impl Comparison<'_> {
    /// The cost of all its processes, one after another, and the size of all their outputs.
    fn total(&self, (_, run): Program) -> Run {
        let runs = self.rows.iter().map(run);
        let cost = runs.clone().map(|run| run.cost).fold(Cost::default(), Cost::then);
        Run { cost, output_bytes: runs.map(|run| run.output_bytes).sum() }
    }

    fn input_bytes(&self) -> u64 {
        self.rows.iter().map(|row| row.input_bytes).sum()
    }

    fn geometric_mean(&self, ratio: impl Fn(&Row) -> f64) -> f64 {
        geometric_mean(self.rows.iter().map(ratio))
    }

    fn print(&self, corpus: &Path, offered: usize) {
        let (count, bytes) = (self.rows.len(), self.input_bytes());
        println!("\n{}: {count} modules, {bytes} bytes", self.flags);
        if count < offered {
            println!("({} are left out because {REFERENCE} fails on them)", offered - count);
        }
        let line = |name: &str, cost: Cost, bytes: u64| {
            let Cost { cpu_seconds, wall_seconds, peak_mb } = cost;
            println!("{name:32} {cpu_seconds:9.3} {wall_seconds:9.3} {peak_mb:8.1} {bytes:11}");
        };
        println!("{:32} {:>9} {:>9} {:>8} {:>11}", "", "CPU s", "wall s", "peak MB", "bytes out");
        let totals = PROGRAMS.map(|program| self.total(program));
        for ((name, _), total) in PROGRAMS.iter().zip(&totals) {
            line(name, total.cost, total.output_bytes);
        }
        let [.., ours] = &totals;
        for (threads, cost) in &self.batches {
            line(&format!("spirv-opt-rs, one batch, -j{threads}"), *cost, ours.output_bytes);
        }

        for ((name, run), total) in PROGRAMS.iter().zip(&totals).take(2) {
            let speedup = |row: &Row| run(row).cost.cpu_seconds / row.ours.cost.cpu_seconds;
            println!(
                "CPU time beside {name}: {:.1}x less per module (geometric mean), {:.1}x at worst, \
                 {:.1}x in total, {:.1}x in one batch",
                self.geometric_mean(speedup),
                self.rows.iter().map(speedup).fold(f64::INFINITY, f64::min),
                total.cost.cpu_seconds / ours.cost.cpu_seconds,
                total.cost.cpu_seconds / self.batches[0].1.cpu_seconds,
            );
        }
        let size = |row: &Row| row.ours.output_bytes as f64 / row.reference.output_bytes as f64;
        println!("size over {REFERENCE}'s: {:.3} (geometric mean)", self.geometric_mean(size));

        let mut slowest: Vec<&Row> = self.rows.iter().collect();
        slowest.sort_by(|a, b| {
            b.unvalidated.cost.cpu_seconds.total_cmp(&a.unvalidated.cost.cpu_seconds)
        });
        println!("the slowest for {REFERENCE} --skip-validation:");
        for row in slowest.into_iter().take(3) {
            let name = row.module.strip_prefix(corpus).unwrap_or(&row.module).display();
            println!("  {name}: {} against our {}", row.unvalidated.cost, row.ours.cost);
        }
    }
}
