//! Puts generated programs through passes for as long as asked, and shrinks the failures.

use anyhow::{Context, Result, bail, ensure};
use spirv_opt_rs::verify::Verdict;
use spirv_opt_tests::fuzz::{Case, symptom, within};
use spirv_opt_tests::generator::describe;
use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::{Duration, Instant};

const USAGE: &str = "usage: cargo xtask fuzz [--seconds N | --count N] [--seed S] [--out DIR] \
     [--optimizer PROGRAM] [--no-shrink] [--flags FLAG...]";

/// Longer than this for one program counts as a hang.
const PATIENCE: Duration = Duration::from_secs(30);

struct Plan {
    time: Duration,
    count: usize,
    seed: u64,
    out: PathBuf,
    optimizer: Option<PathBuf>,
    shrinks: bool,
    /// The pipeline for every program, or none for random ones.
    flags: Vec<String>,
}

fn parse(arguments: &[String]) -> Result<Plan> {
    let out = crate::workspace_root().join("target/fuzz");
    let mut plan = Plan {
        time: Duration::from_secs(60),
        count: usize::MAX,
        seed: 0,
        out,
        optimizer: None,
        shrinks: true,
        flags: Vec::new(),
    };
    let mut arguments = arguments.iter();
    while let Some(option) = arguments.next() {
        let mut value = || arguments.next().context(USAGE);
        match option.as_str() {
            "--seconds" => plan.time = Duration::from_secs(value()?.parse().context(USAGE)?),
            "--count" => {
                (plan.count, plan.time) = (value()?.parse().context(USAGE)?, Duration::MAX)
            }
            "--seed" => plan.seed = value()?.parse().context(USAGE)?,
            "--out" => plan.out = value()?.into(),
            "--optimizer" => plan.optimizer = Some(value()?.into()),
            "--no-shrink" => plan.shrinks = false,
            "--flags" => {
                plan.flags = arguments
                    .by_ref()
                    .flat_map(|it| it.split_whitespace())
                    .map(String::from)
                    .collect()
            }
            _ => bail!(USAGE),
        }
    }
    Ok(plan)
}

pub fn run(arguments: &[String]) -> Result<()> {
    let (plan, start) = (parse(arguments)?, Instant::now());
    let (mut programs, mut compared, mut refused) = (0, 0, 0);
    // Only the first failure of each kind is shrunk, since one fault tends to show many times.
    let mut failures: BTreeMap<String, usize> = BTreeMap::new();
    for seed in (plan.seed..).take(plan.count).take_while(|_| start.elapsed() < plan.time) {
        let mut case = Case { optimizer: plan.optimizer.clone(), ..Case::new(seed) };
        if !plan.flags.is_empty() {
            case.flags.clone_from(&plan.flags);
        }
        let flags = case.flags.join(" ");
        let (outcome, case) = within(PATIENCE, move || (case.check(), case))
            .with_context(|| format!("seed {seed} hangs or panics outside a pass with {flags}"))?;
        programs += 1;
        match outcome {
            Ok(Some(report)) if report.verdict == Verdict::Same => compared += 1,
            Ok(Some(report)) => println!("seed {seed}, {}: {report}", describe(seed)),
            Ok(None) => refused += 1,
            Err(error) => {
                ensure!(error.pass().is_some(), "seed {seed}: {error}");
                let count = failures.entry(symptom(&error)).or_default();
                *count += 1;
                println!("seed {seed}, {}, {flags}: {}", describe(seed), symptom(&error));
                if *count == 1 && plan.shrinks {
                    let (case, error) = quietly(|| case.shrink(error));
                    let path = plan.out.join(format!("seed-{seed}.spvasm"));
                    std::fs::create_dir_all(&plan.out)?;
                    std::fs::write(&path, case.to_filetest(&error))?;
                    println!("{}: {error}", path.display());
                }
            }
        }
    }
    println!(
        "{programs} programs in {:.1} s: {compared} compared equal, {refused} refused, {} failed",
        start.elapsed().as_secs_f64(),
        failures.values().sum::<usize>()
    );
    failures.iter().for_each(|(kind, count)| println!("{count:6} {kind}"));
    ensure!(failures.is_empty(), "some programs failed");
    Ok(())
}

/// Runs `work` without printing the panics that the pass manager catches.
pub fn quietly<T>(work: impl FnOnce() -> T) -> T {
    let hook = std::panic::take_hook();
    std::panic::set_hook(Box::new(|_| {}));
    let result = work();
    std::panic::set_hook(hook);
    result
}
