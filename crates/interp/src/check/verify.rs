//! Runs a pipeline and checks its work.

use super::trials::Tally;
use super::{Report, Settings, Verdict, compare};
use spirv_opt_core::{
    Error, ErrorKind, IrContext, Observer, Outcome, Pass, Result, run_passes_observed,
};

/// Runs `passes` as [`run_passes`](spirv_opt_core::run_passes) does, and compares the module before
/// and after them.
///
/// On a difference the error is [`ErrorKind::Miscompiled`] and names the first pass at fault.
/// Passes that do not [preserve behavior](Pass::preserves_behavior) split the pipeline: the
/// stretches between them are compared, and the report lists those that changed the module. It
/// describes the stretch with the weakest evidence. Floats are compared bit for bit if `settings`
/// or the options of `ctx` ask for strict floats.
pub fn verify_passes<P: Pass>(
    ctx: &mut IrContext,
    passes: &[P],
    settings: &Settings,
) -> Result<Report> {
    verify_passes_observed(ctx, passes, settings, &mut ())
}

/// [`verify_passes`], with an observer, which sees each pass once.
pub fn verify_passes_observed<P: Pass>(
    ctx: &mut IrContext,
    passes: &[P],
    settings: &Settings,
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
        first: 0,
        next: 0,
        reports: Vec::new(),
        unchecked: Vec::new(),
    };
    run_passes_observed(ctx, passes, &mut verifier)?;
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
    reports: Vec<Report>,
    unchecked: Vec<String>,
}

impl<P: Pass> Verifier<'_, P> {
    fn check_stretch(&mut self, ctx: &IrContext) -> Result<()> {
        let report = compare(&self.baseline, ctx, &self.settings);
        if let Some(difference) = report.difference() {
            let stretch = &self.passes[self.first..self.next];
            let mut blame = Blame { baseline: &self.baseline, settings: &self.settings };
            run_passes_observed(&mut self.baseline.clone(), stretch, &mut blame)?;
            // Only a pass that does not do the same twice gets here.
            return Err(Error::new(ErrorKind::Miscompiled, difference.to_string()));
        }
        self.reports.push(report);
        Ok(())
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
            self.unchecked.extend(outcome.changed().then(|| pass.name().to_owned()));
        }
        Ok(())
    }
}

/// Fails after the first pass whose output differs from the baseline.
struct Blame<'a> {
    baseline: &'a IrContext,
    settings: &'a Settings,
}

impl Observer for Blame<'_> {
    fn after_pass(&mut self, ctx: &IrContext, pass: &dyn Pass, outcome: Outcome) -> Result<()> {
        match outcome.changed().then(|| compare(self.baseline, ctx, self.settings).verdict) {
            Some(Verdict::Differs(difference)) => {
                Err(Error::new(ErrorKind::Miscompiled, difference.to_string()).in_pass(pass.name()))
            }
            _ => Ok(()),
        }
    }
}
