//! The contract between a pass and the manager that runs it.

mod manager;
mod observer;
mod step;

pub use manager::{Check, PassManager, run_passes, run_passes_observed};
pub use observer::Observer;
pub use step::{Step, Steps};

use crate::{Analyses, IrContext, Result};

/// A transformation of a module.
pub trait Pass: Send + Sync {
    /// The name in reports and errors. For a built-in pass it is the flag without its dashes.
    fn name(&self) -> &str;

    /// Transforms the module and says what that did.
    fn run(&self, ctx: &mut IrContext) -> Result<Outcome>;

    /// Whether the module computes the same, through the same interface, afterwards. Verification
    /// does not compare across a pass that says no.
    fn preserves_behavior(&self) -> bool {
        true
    }

    /// Whether the pass wants `OpLine`, `DebugLine`, `DebugScope` and their opposites among the
    /// instructions. Otherwise they are out of the way, as each instruction's
    /// [`Location`](crate::Location), and follow the code that the pass moves or copies.
    fn sees_location_markers(&self) -> bool {
        false
    }

    /// Whether the module is of no use without the pass, which therefore runs past a limit on steps.
    #[doc(hidden)]
    fn is_required(&self) -> bool {
        !self.preserves_behavior()
    }

    /// Whether the pass may replace most of the code, and needs the memory for that.
    #[doc(hidden)]
    fn runs_engines(&self) -> bool {
        false
    }

    /// [`Pass::run`], as the manager calls it. A pass that runs engines makes a step of each run.
    #[doc(hidden)]
    fn run_in_steps(&self, ctx: &mut IrContext, steps: Steps<'_>) -> Result<Outcome> {
        steps.whole_pass(ctx, |ctx| self.run(ctx))
    }
}

macro_rules! forward_pass {
    ($($pointer:ty),*) => {$(
        impl<P: Pass + ?Sized> Pass for $pointer {
            fn name(&self) -> &str {
                (**self).name()
            }

            fn run(&self, ctx: &mut IrContext) -> Result<Outcome> {
                (**self).run(ctx)
            }

            fn preserves_behavior(&self) -> bool {
                (**self).preserves_behavior()
            }

            fn sees_location_markers(&self) -> bool {
                (**self).sees_location_markers()
            }

            fn is_required(&self) -> bool {
                (**self).is_required()
            }

            fn runs_engines(&self) -> bool {
                (**self).runs_engines()
            }

            fn run_in_steps(&self, ctx: &mut IrContext, steps: Steps<'_>) -> Result<Outcome> {
                (**self).run_in_steps(ctx, steps)
            }
        }
    )*};
}

forward_pass!(&P, Box<P>, std::sync::Arc<P>);

/// What a pass did.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Outcome {
    changed: bool,
    preserved: Analyses,
}

impl Outcome {
    /// A pass that edited the module or did not. One that did preserves no analysis unless it
    /// says so.
    pub fn new(changed: bool) -> Self {
        Self { changed, preserved: if changed { Analyses::empty() } else { Analyses::all() } }
    }

    /// Also claims that `analyses` are still right. That holds for all of them unless the pass used
    /// [`IrContext::operands_untracked`].
    pub fn preserving(self, analyses: Analyses) -> Self {
        Self { preserved: self.preserved | analyses, ..self }
    }

    /// Whether the module was edited.
    pub fn changed(self) -> bool {
        self.changed
    }

    /// The analyses that are still right.
    pub fn preserved(self) -> Analyses {
        self.preserved
    }
}
