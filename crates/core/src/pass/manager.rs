//! Runs passes in order, checks what each claims, and finds the step at fault.

use super::step::Stepper;
use super::{Observer, Outcome, Pass, Step};
use crate::{Analyses, Error, ErrorKind, IrContext, MAX_ID_BOUND, Result};
use std::panic::{AssertUnwindSafe, catch_unwind};

/// Runs `passes` in order, and returns whether any changed the module.
///
/// After each pass, the analyses that it does not preserve are dropped and the context is checked:
/// always that a pass that reports no change made none, and with
/// [`Options::check_context`](crate::Options::check_context) that every analysis still marked valid
/// is right. A pass that panics gives an error. After an error the module may be half transformed.
pub fn run_passes<P: Pass>(ctx: &mut IrContext, passes: &[P]) -> Result<bool> {
    run_passes_observed(ctx, passes, &mut ())
}

/// [`run_passes`], with an observer.
pub fn run_passes_observed<P: Pass>(
    ctx: &mut IrContext,
    passes: &[P],
    observer: &mut dyn Observer,
) -> Result<bool> {
    PassManager::default().run(ctx, passes, observer)
}

/// A test of the module that a pass has made.
pub type Check<'a> = &'a dyn Fn(&IrContext) -> Result<()>;

/// The settings and the progress of a run.
#[derive(Clone, Copy, Default)]
pub struct PassManager<'a> {
    /// After this many steps, only those run that the module needs.
    pub step_limit: Option<u32>,
    /// Tests the module after each pass that changed it. Its error is blamed on a step.
    pub check: Option<Check<'a>>,
    /// How many steps have run.
    pub steps_done: u32,
    /// Whether the limit has kept a step from running.
    pub has_skipped: bool,
}

impl PassManager<'_> {
    /// [`run_passes_observed`], under these settings.
    pub fn run<P: Pass>(
        &mut self,
        ctx: &mut IrContext,
        passes: &[P],
        observer: &mut dyn Observer,
    ) -> Result<bool> {
        // Even where validation is skipped: no analysis can describe such a module.
        if let Some(id) = ctx.module.redefined.filter(|_| !passes.is_empty()) {
            return Err(Error::new(ErrorKind::Invalid, format!("{id} is defined twice")));
        }
        // A pass may run others, and then expects the locations as it had them.
        let nested = ctx.has_attached_locations();
        if !passes.is_empty() {
            ctx.require_memory_for_passes(passes.iter().any(Pass::runs_engines))?;
        }
        let mut changed = false;
        for pass in passes {
            observer.before_pass(ctx, pass)?;
            let outcome = self.run_checked(ctx, pass, observer)?;
            let effect = if outcome.changed() { "changed" } else { "no change" };
            log::debug!("{}: {effect}", pass.name());
            observer.after_pass(ctx, pass, outcome)?;
            changed |= outcome.changed();
        }
        if !nested {
            ctx.emit_locations();
        }
        if changed {
            keep_ids_in_bound(ctx)?;
        }
        if nested {
            ctx.attach_locations();
        }
        Ok(changed)
    }

    fn run_checked(
        &mut self,
        ctx: &mut IrContext,
        pass: &dyn Pass,
        observer: &mut dyn Observer,
    ) -> Result<Outcome> {
        let is_checked = self.check.is_some() || ctx.options().validate_after_all;
        let input = is_checked.then(|| ctx.clone());
        let limit = self.step_limit.filter(|_| !pass.is_required()).unwrap_or(u32::MAX);
        let stepper = Stepper::new(observer, pass.name(), self.steps_done, limit);
        let outcome = run_pass(ctx, pass, &stepper);
        stepper.take_failure().map_or(Ok(()), Err)?;
        let outcome = outcome.map_err(|error| error.in_pass(pass.name()))?;

        let last = stepper.latest();
        if let Some(input) = input.filter(|_| outcome.changed())
            && let Err(error) = self.check_output(ctx)
        {
            let has_engines = !last.is_whole_pass();
            let blamed = has_engines.then(|| self.blame(&input, pass, last.number().min(limit)));
            return Err(blamed.flatten().unwrap_or(error).in_pass(pass.name()));
        }
        self.steps_done = last.number();
        self.has_skipped |= stepper.has_skipped();
        Ok(outcome)
    }

    fn check_output(&self, ctx: &IrContext) -> Result<()> {
        if ctx.options().validate_after_all {
            ctx.validate()?;
        }
        self.check.map_or(Ok(()), |check| check(ctx))
    }

    /// Finds by bisection the step of `pass`, up to `last`, with which its output starts to fail.
    ///
    /// Checking after each step would be slower, and would blame those that leave the module for a
    /// later step to repair.
    fn blame(&self, input: &IrContext, pass: &dyn Pass, last: u32) -> Option<Error> {
        let fault_up_to = |limit: u32| {
            let (mut ctx, mut spotter) = (input.clone(), Spotter { number: limit, seen: None });
            let stepper = Stepper::new(&mut spotter, pass.name(), self.steps_done, limit);
            let error = run_pass(&mut ctx, pass, &stepper).and_then(|_| self.check_output(&ctx));
            error.err().map(|error| spotter.seen.into_iter().fold(error, Error::in_step))
        };
        if fault_up_to(self.steps_done).is_some() {
            return None;
        }
        let (mut good, mut bad) = (self.steps_done, last);
        while good + 1 < bad {
            let middle = good.midpoint(bad);
            match fault_up_to(middle) {
                Some(_) => bad = middle,
                None => good = middle,
            }
        }
        fault_up_to(bad)
    }
}

/// Describes the step that has a certain number.
struct Spotter {
    number: u32,
    seen: Option<String>,
}

impl Observer for Spotter {
    fn before_step(&mut self, ctx: &IrContext, step: Step<'_>) -> Result<()> {
        if step.number() == self.number {
            self.seen = Some(step.describe(ctx));
        }
        Ok(())
    }
}

fn run_pass(ctx: &mut IrContext, pass: &dyn Pass, stepper: &Stepper<'_>) -> Result<Outcome> {
    if pass.sees_location_markers() {
        ctx.emit_locations();
    } else {
        ctx.attach_locations();
    }
    let revision = ctx.revision();
    let run = AssertUnwindSafe(|| pass.run_in_steps(ctx, stepper.steps()));
    let outcome = catch_unwind(run).unwrap_or_else(|panic| {
        let text =
            panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref().copied());
        Err(Error::new(ErrorKind::Internal, format!("internal error: {}", text.unwrap_or("panic"))))
    });
    let outcome = outcome.map_err(|error| {
        ctx.invalidate(Analyses::all());
        match stepper.unfinished().filter(|step| !step.is_whole_pass()) {
            Some(step) => error.in_step(step.describe(ctx)),
            None => error,
        }
    })?;
    ctx.invalidate(!outcome.preserved());

    if !outcome.changed() && ctx.revision() != revision {
        return Err(Error::new(
            ErrorKind::Inconsistent,
            "it edited the module but reported no change",
        ));
    }
    if ctx.options().check_context {
        ctx.check_consistency()?;
    }
    if outcome.changed() {
        keep_ids_in_bound(ctx)?;
    }
    Ok(outcome)
}

fn keep_ids_in_bound(ctx: &mut IrContext) -> Result<()> {
    let limit = ctx.options().max_id_bound.min(MAX_ID_BOUND);
    if ctx.id_bound() > limit {
        ctx.compact_ids();
    }
    if ctx.id_bound() > limit {
        let message = format!(
            "the module needs an id bound of {}, over the maximum of {limit}",
            ctx.id_bound()
        );
        return Err(Error::new(ErrorKind::Limit, message));
    }
    Ok(())
}
