//! Runs passes in order, and checks what each claims.

use super::{Outcome, Pass};
use crate::{Analyses, Error, ErrorKind, IrContext, MAX_ID_BOUND, Result};
use std::panic::{AssertUnwindSafe, catch_unwind};

/// Watches a run, to print or measure each pass. An error ends the run.
pub trait Observer {
    /// Called just before `pass` runs.
    fn before_pass(&mut self, _ctx: &IrContext, _pass: &dyn Pass) -> Result<()> {
        Ok(())
    }

    /// Called once `pass` has run and its claims are checked.
    fn after_pass(&mut self, _ctx: &IrContext, _pass: &dyn Pass, _outcome: Outcome) -> Result<()> {
        Ok(())
    }
}

impl Observer for () {}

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
    // Even where validation is skipped: no analysis can describe such a module.
    if let Some(id) = ctx.module.redefined.filter(|_| !passes.is_empty()) {
        return Err(Error::new(ErrorKind::Invalid, format!("{id} is defined twice")));
    }
    // A pass may run others, and then expects the locations as it had them.
    let nested = ctx.has_attached_locations();
    let mut changed = false;
    for pass in passes {
        observer.before_pass(ctx, pass)?;
        let outcome = run_pass(ctx, pass).map_err(|error| error.in_pass(pass.name()))?;
        log::debug!("{}: {}", pass.name(), if outcome.changed() { "changed" } else { "no change" });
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

fn run_pass(ctx: &mut IrContext, pass: &dyn Pass) -> Result<Outcome> {
    if pass.sees_location_markers() {
        ctx.emit_locations();
    } else {
        ctx.attach_locations();
    }
    let revision = ctx.revision();
    let outcome = catch_unwind(AssertUnwindSafe(|| pass.run(ctx))).unwrap_or_else(|panic| {
        let text =
            panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref().copied());
        Err(Error::new(ErrorKind::Internal, format!("internal error: {}", text.unwrap_or("panic"))))
    });
    let outcome = outcome.inspect_err(|_| ctx.invalidate(Analyses::all()))?;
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
        if ctx.options().validate_after_all {
            ctx.validate()?;
        }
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
