//! Compares two folders of modules pairwise with the interpreter.

use anyhow::{Context, Result, bail};
use cpu_time::ThreadTime;
use spirv_opt_core::{Inst, IrContext, Op, StorageClass, View};
use spirv_opt_interp::{Report, Settings, Verdict, compare};
use spirv_opt_tests::files;
use std::collections::BTreeMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;
use std::time::Duration;

#[derive(Default)]
struct Options {
    /// How many mutants to make of each module.
    mutants: usize,
    /// Take only every so many modules.
    every: usize,
    strict_float: bool,
    verbose: bool,
}

#[derive(Default)]
struct Totals {
    same: usize,
    differs: usize,
    inconclusive: usize,
    times: Vec<Duration>,
    coverages: Vec<f64>,
    log_ratios: Vec<f64>,
    /// What became of each mutant, by the folder of its module.
    mutants: BTreeMap<String, Vec<Fate>>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Fate {
    Caught,
    Missed,
    /// It drops a store to a local variable that nothing reads, so it cannot be caught.
    Equivalent,
}

pub fn run(arguments: &[String]) -> Result<()> {
    let [before, after, flags @ ..] = arguments else { bail!("compare needs two folders") };
    let mut options = Options { every: 1, ..Options::default() };
    for flag in flags {
        match flag.split_once('=').unwrap_or((flag, "")) {
            ("--mutants", count) => options.mutants = count.parse()?,
            ("--every", count) => options.every = count.parse::<std::num::NonZero<usize>>()?.get(),
            ("--strict-float", "") => options.strict_float = true,
            ("--verbose", "") => options.verbose = true,
            _ => bail!("unknown option {flag}"),
        }
    }

    let mut totals = Totals::default();
    for path in files::with_extension(Path::new(before), "spv")?.iter().step_by(options.every) {
        let name = path.strip_prefix(before)?;
        let counterpart = Path::new(after).join(name);
        if counterpart.exists() {
            totals.add(name, &read(path)?, &read(&counterpart)?, &options);
        } else {
            println!("{}: skipped, as {after} does not have it", name.display());
        }
    }
    if totals.times.is_empty() {
        bail!("the folders have no module in common");
    }
    totals.print();
    if totals.differs > 0 {
        bail!("{} modules differ", totals.differs);
    }
    Ok(())
}

fn read(path: &Path) -> Result<IrContext> {
    IrContext::from_bytes(&std::fs::read(path)?).with_context(|| path.display().to_string())
}

impl Totals {
    fn add(&mut self, name: &Path, before: &IrContext, after: &IrContext, options: &Options) {
        let mut settings = Settings::default();
        settings.strict_float = options.strict_float;
        let start = ThreadTime::now();
        let report = compare(before, after, &settings);
        let time = start.elapsed();
        self.times.push(time);
        if options.verbose || report.verdict != Verdict::Same {
            println!("{}: {report} [{time:.0?}]", name.display());
        }
        match report.verdict {
            Verdict::Same => self.same += 1,
            Verdict::Differs(_) => return self.differs += 1,
            Verdict::Inconclusive(_) => return self.inconclusive += 1,
        }
        self.coverages.push(report.coverage());
        self.log_ratios
            .push((report.instructions_after as f64 / report.instructions_before as f64).ln());

        let folder = Path::new(".").join(name).parent().unwrap_or(name).display().to_string();
        for inst in mutation_sites(name, after, &report).into_iter().take(options.mutants) {
            let fate = if is_unread_store(after, inst) {
                Fate::Equivalent
            } else if compare(before, &mutant(after, inst), &settings).difference().is_some() {
                Fate::Caught
            } else {
                Fate::Missed
            };
            if options.verbose && fate == Fate::Missed {
                println!("  missed: {} at word {}", after.op(inst), after.word_offset(inst));
            }
            self.mutants.entry(folder.clone()).or_default().push(fate);
        }
    }

    fn print(&mut self) {
        let mean = |values: &[f64]| values.iter().sum::<f64>() / values.len() as f64;
        self.times.sort_unstable();
        println!("{} same, {} differ, {} inconclusive", self.same, self.differs, self.inconclusive);
        let (median, longest) =
            (self.times[self.times.len() / 2], self.times[self.times.len() - 1]);
        println!("CPU time: median {median:.1?}, longest {longest:.1?}");
        println!("blocks executed: mean {:.1}%", 100.0 * mean(&self.coverages));
        println!(
            "executed instructions, after / before: geometric mean {:.4}",
            mean(&self.log_ratios).exp()
        );

        let all: Vec<Fate> = self.mutants.values().flatten().copied().collect();
        let folders = self.mutants.iter().map(|(folder, results)| (folder.as_str(), results));
        for (folder, results) in folders.chain((!all.is_empty()).then_some(("all", &all))) {
            let count = |fate| results.iter().filter(|it| **it == fate).count();
            let (caught, made, equivalent) =
                (count(Fate::Caught), results.len(), count(Fate::Equivalent));
            let percent = |whole: usize| 100.0 * caught as f64 / whole as f64;
            println!(
                "mutants caught in {folder}: {caught} of {made} ({:.1}%; {:.1}% without the {equivalent} that drop an unread store)",
                percent(made),
                percent(made - equivalent)
            );
        }
    }
}

fn is_unread_store(ctx: &IrContext, inst: Inst) -> bool {
    let View::Store { pointer, .. } = ctx.view(inst) else { return false };
    let only_writes =
        |user: Inst| matches!(ctx.view(user), View::Store { value, .. } if value != pointer);
    matches!(ctx.view_def(pointer), View::Variable { class: StorageClass::Function, .. })
        && ctx.strong_uses(pointer).all(|it| only_writes(it.inst))
}

/// The executed additions, subtractions, conditional branches and stores, shuffled by `name`.
fn mutation_sites(name: &Path, ctx: &IrContext, report: &Report) -> Vec<Inst> {
    let executed = report.executed_after.iter().flat_map(|block| ctx.insts(*block));
    let is_site = |inst: &Inst| {
        matches!(
            ctx.op(*inst),
            Op::IAdd | Op::ISub | Op::FAdd | Op::FSub | Op::BranchConditional | Op::Store
        )
    };
    let mut sites: Vec<Inst> = executed.filter(is_site).collect();
    sites.sort_by_cached_key(|inst| {
        let mut hasher = DefaultHasher::new();
        (name.file_name(), inst.index()).hash(&mut hasher);
        hasher.finish()
    });
    sites
}

fn mutant(original: &IrContext, inst: Inst) -> IrContext {
    let mut ctx = original.clone();
    let operands = original.operands(inst).iter().copied();
    match original.op(inst) {
        Op::IAdd => ctx.rewrite(inst, Op::ISub, operands),
        Op::ISub => ctx.rewrite(inst, Op::IAdd, operands),
        Op::FAdd => ctx.rewrite(inst, Op::FSub, operands),
        Op::FSub => ctx.rewrite(inst, Op::FAdd, operands),
        Op::BranchConditional => ctx.edit_operands(inst, |operands| operands.swap(1, 2)),
        _ => ctx.kill_inst(inst),
    }
    ctx
}
