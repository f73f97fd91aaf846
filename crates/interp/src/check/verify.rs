//! Runs a pipeline and checks its work.

use super::trials::Tally;
use super::{Report, Settings, Verdict, compare};
use spirv_opt_core::{
    Error, ErrorKind, IrContext, Observer, Outcome, Pass, PassManager, Result, Step,
};

/// Runs `passes` as [`run_passes`](spirv_opt_core::run_passes) does, and compares the module before
/// and after them.
///
/// On a difference the error is [`ErrorKind::Miscompiled`] and names the first pass and step at fault.
/// Passes that do not [preserve behavior](Pass::preserves_behavior) split the pipeline: the
/// stretches between them are compared, and the report lists those that changed the module. It
/// describes the stretch with the weakest evidence. Floats are compared bit for bit if `settings`
/// or the options of `ctx` ask for strict floats.
pub fn verify_passes<P: Pass>(
    ctx: &mut IrContext,
    passes: &[P],
    settings: &Settings,
) -> Result<Report> {
    verify_passes_observed(ctx, passes, settings, &mut PassManager::default(), &mut ())
}

/// [`verify_passes`] under `manager`, with an observer, which sees each pass once.
pub fn verify_passes_observed<P: Pass>(
    ctx: &mut IrContext,
    passes: &[P],
    settings: &Settings,
    manager: &mut PassManager<'_>,
    observer: &mut dyn Observer,
) -> Result<Report> {
    let settings = Settings {
        strict_float: settings.strict_float || ctx.options().strict_float,
        ..settings.clone()
    };
    let mut verifier = Verifier {
        passes,
        settings,
        observer,
        baseline: ctx.clone(),
        step_limit: manager.step_limit,
        steps_before: manager.steps_done,
        steps_done: manager.steps_done,
        first: 0,
        next: 0,
        reports: Vec::new(),
        unchecked: Vec::new(),
    };
    manager.run(ctx, passes, &mut verifier)?;
    if verifier.first < passes.len() || verifier.unchecked.is_empty() {
        verifier.check_stretch(ctx)?;
    }

    let strength =
        |report: &Report| (report.verdict == Verdict::Same, (report.coverage() * 1000.0) as u32);
    let weakest = verifier.reports.into_iter().min_by_key(strength);
    let report = weakest.unwrap_or_else(|| {
        Tally::default().into_report(Verdict::Inconclusive("no pass preserves behavior".into()))
    });
    Ok(Report { unchecked_passes: verifier.unchecked, ..report })
}

struct Verifier<'a, P> {
    passes: &'a [P],
    settings: Settings,
    observer: &'a mut dyn Observer,
    /// The module as it was before pass `first`. The passes from there to `next` have run since.
    baseline: IrContext,
    first: usize,
    next: usize,
    step_limit: Option<u32>,
    /// How many steps had run before pass `first`, and have run now.
    steps_before: u32,
    steps_done: u32,
    reports: Vec<Report>,
    unchecked: Vec<String>,
}

impl<P: Pass> Verifier<'_, P> {
    fn check_stretch(&mut self, ctx: &IrContext) -> Result<()> {
        let report = self.compare(ctx).map_err(|error| self.blame().unwrap_or(error))?;
        self.reports.push(report);
        Ok(())
    }

    fn compare(&self, ctx: &IrContext) -> Result<Report> {
        let report = compare(&self.baseline, ctx, &self.settings);
        match report.difference() {
            Some(difference) => Err(Error::new(ErrorKind::Miscompiled, difference.to_string())),
            None => Ok(report),
        }
    }

    /// Runs the stretch again, comparing after each pass. That finds nothing only if a pass does
    /// not do the same twice.
    fn blame(&self) -> Option<Error> {
        let mut manager = PassManager {
            check: Some(&|ctx| self.compare(ctx).map(drop)),
            step_limit: self.step_limit,
            steps_done: self.steps_before,
            has_skipped: false,
        };
        manager.run(&mut self.baseline.clone(), &self.passes[self.first..self.next], &mut ()).err()
    }
}

impl<P: Pass> Observer for Verifier<'_, P> {
    fn before_pass(&mut self, ctx: &IrContext, pass: &dyn Pass) -> Result<()> {
        if !pass.preserves_behavior() && self.first < self.next {
            self.check_stretch(ctx)?;
        }
        self.observer.before_pass(ctx, pass)
    }

    fn after_pass(&mut self, ctx: &IrContext, pass: &dyn Pass, outcome: Outcome) -> Result<()> {
        self.observer.after_pass(ctx, pass, outcome)?;
        self.next += 1;
        if !pass.preserves_behavior() {
            (self.baseline, self.first) = (ctx.clone(), self.next);
            self.steps_before = self.steps_done;
            self.unchecked.extend(outcome.changed().then(|| pass.name().to_owned()));
        }
        Ok(())
    }

    fn before_step(&mut self, ctx: &IrContext, step: Step<'_>) -> Result<()> {
        self.steps_done = step.number();
        self.observer.before_step(ctx, step)
    }

    fn after_step(&mut self, ctx: &IrContext, step: Step<'_>, changed: bool) -> Result<()> {
        self.observer.after_step(ctx, step, changed)
    }
}
