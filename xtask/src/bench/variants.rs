//! Makes a variant of each module with a `Specializer`, and with the installed spirv-opt.
//!
//! The values are each module's own defaults, the only ones that it suggests. A module whose
//! defaults are unfit, as when they give an array no elements, is named and left out.
//! Our time is that of the call, and spirv-opt's that of its process.

use super::REFERENCE;
use super::measure::{best_of, geometric_mean};
use crate::shell;
use anyhow::{Context, Result, bail, ensure};
use cpu_time::ThreadTime;
use spirv_opt_rs::{Decoration, IrContext, Op, Section, SpecValue, Specializer};
use spirv_opt_tests::files;
use std::cmp::Reverse;
use std::fs;
use std::path::Path;
use std::process::Command;

const USAGE: &str = "cargo xtask variants DIR [--every=K]";
const RUNS: usize = 5;
/// What a variant aims for, beside spirv-opt's.
const TARGET_SPEEDUP: f64 = 50.0;
const TARGET_SIZE_RATIO: f64 = 1.05;

struct Measurement {
    preparation_seconds: f64,
    variant_seconds: f64,
    speedup: f64,
    size_ratio: f64,
}

pub fn run(arguments: &[String]) -> Result<()> {
    let (folder, every) = match arguments {
        [folder] => (folder, 1),
        [folder, every] => (folder, every.strip_prefix("--every=").context(USAGE)?.parse()?),
        _ => bail!("usage: {USAGE}"),
    };
    // The library is timed in this process, so that has to be an optimized one.
    if cfg!(debug_assertions) {
        let mut optimized = shell::cargo("run --quiet --release --package xtask -- variants");
        return shell::run(optimized.arg(std::path::absolute(folder)?).args(&arguments[1..]));
    }
    let mut modules = Vec::new();
    for path in files::with_extension(folder.as_ref(), "spv")? {
        let values = defaults(&IrContext::from_bytes(&fs::read(&path)?)?);
        modules.extend((!values.is_empty()).then_some((path, values)));
    }

    println!("prepare ms  variant ms  speedup   size  module");
    let mut all = Vec::new();
    for (path, values) in modules.iter().step_by(usize::max(every, 1)) {
        let name = path.strip_prefix(folder).unwrap_or(path).display();
        match measure(path, values) {
            Ok(it) => {
                let [once, each] = [it.preparation_seconds, it.variant_seconds].map(|it| it * 1e3);
                let (speedup, size) = (it.speedup, it.size_ratio);
                println!("{once:10.2}  {each:10.2}  {speedup:6.1}x  {size:.3}  {name}");
                all.push(it);
            }
            Err(error) => println!("left out: {name}: {error}"),
        }
    }
    ensure!(!all.is_empty(), "{folder} has no module with specialization constants to measure");
    summarize(&all);
    Ok(())
}

fn summarize(all: &[Measurement]) {
    let mean = |part: fn(&Measurement) -> f64| geometric_mean(all.iter().map(part));
    println!("\n{} modules, in CPU time and geometric means:", all.len());
    println!(
        "  {:.2} ms to prepare, then {:.2} ms for a variant",
        mean(|it| it.preparation_seconds) * 1e3,
        mean(|it| it.variant_seconds) * 1e3
    );
    println!(
        "  {:.1}x faster than {REFERENCE}, {:.1}x at worst; {} are at least {TARGET_SPEEDUP}x",
        mean(|it| it.speedup),
        all.iter().map(|it| it.speedup).fold(f64::INFINITY, f64::min),
        all.iter().filter(|it| it.speedup >= TARGET_SPEEDUP).count()
    );
    println!(
        "  {:.3} of its size, {:.3} at worst; {} are at most {TARGET_SIZE_RATIO}",
        mean(|it| it.size_ratio),
        all.iter().map(|it| it.size_ratio).fold(0.0, f64::max),
        all.iter().filter(|it| it.size_ratio <= TARGET_SIZE_RATIO).count()
    );
}

fn measure(path: &Path, values: &[(u32, String)]) -> Result<Measurement> {
    let output = tempfile::NamedTempFile::new()?;
    let pairs: Vec<String> = values.iter().map(|(id, value)| format!("{id}:{value}")).collect();
    let mut reference = Command::new(REFERENCE);
    reference.arg("--set-spec-const-default-value").arg(pairs.join(" "));
    reference.args(["--freeze-spec-const", "-O"]).arg(path).arg("-o").arg(output.path());
    let theirs = best_of(&mut reference)?.with_context(|| format!("{REFERENCE} fails"))?;

    let bytes = fs::read(path)?;
    let values: Vec<(u32, SpecValue)> =
        values.iter().map(|(id, value)| (*id, value.as_str().into())).collect();
    let (specializer, preparation_seconds) = quickest(|| Specializer::from_bytes(&bytes))?;
    let (variant, variant_seconds) = quickest(|| specializer.variant_bytes(&values))?;
    IrContext::from_bytes(&variant.output)?.validate()?;
    Ok(Measurement {
        preparation_seconds,
        variant_seconds,
        speedup: theirs.cpu_seconds / variant_seconds,
        size_ratio: variant.output.len() as f64 / fs::metadata(output.path())?.len() as f64,
    })
}

/// What `work` gives, and the CPU seconds of its quickest run.
fn quickest<T>(work: impl Fn() -> spirv_opt_rs::Result<T>) -> Result<(T, f64)> {
    let mut runs = Vec::new();
    for _ in 0..RUNS {
        let start = ThreadTime::now();
        runs.push((work()?, start.elapsed().as_secs_f64()));
    }
    runs.into_iter().min_by(|a, b| a.1.total_cmp(&b.1)).context("there were no runs")
}

/// Each `SpecId` with its default as a literal.
fn defaults(ctx: &IrContext) -> Vec<(u32, String)> {
    let default = |inst| {
        let spec_id = ctx.decoration_value(ctx.result(inst), Decoration::SpecId)?;
        let mut literal = String::new();
        match ctx.number_type(ctx.result_type(inst)) {
            Some(ty) => ty.push(ctx.operands(inst), &mut literal)?,
            None => literal = (ctx.op(inst) == Op::SpecConstantTrue).to_string(),
        }
        Some((spec_id, literal))
    };
    // Of constants that share an id the largest counts, as a workgroup size defaults to a mere 1.
    let mut values: Vec<_> = ctx.section(Section::Globals).filter_map(default).collect();
    values.sort_by_key(|(spec_id, literal)| (*spec_id, Reverse(literal.parse::<u64>().ok())));
    values.dedup_by_key(|(spec_id, _)| *spec_id);
    values
}
