//! What a run hands back.

use std::fmt;

/// An optimized module, in the form that it was given in, and what happened to it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Optimized<T> {
    /// The module.
    pub output: T,
    /// What happened to it.
    pub report: Report,
}

/// What happened to a module.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Report {
    /// Whether any pass edited the module.
    pub changed: bool,
    /// What the user should know, though it did not stop the run.
    pub warnings: Vec<String>,
    /// What verification observed, if it was asked for. A difference is an error instead.
    pub verification: Option<crate::verify::Report>,
    /// How far the run got, if it had a [bisect limit](crate::Optimizer::with_bisect_limit).
    pub bisection: Option<Bisection>,
}

/// How far a run with a limit on its steps got.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Bisection {
    /// The last step within the limit, [described](crate::Step::describe), with its pass.
    pub last_step: Option<String>,
    /// Whether the limit kept any step from running.
    pub is_cut_short: bool,
}

impl fmt::Display for Bisection {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (&self.last_step, self.is_cut_short) {
            (Some(last), true) => write!(f, "stopped after {last}"),
            (None, true) => write!(f, "stopped before the first step"),
            (Some(last), false) => {
                write!(f, "skipped nothing; the last within the limit was {last}")
            }
            (None, false) => write!(f, "skipped nothing"),
        }
    }
}
