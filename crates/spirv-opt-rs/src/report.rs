//! What a run hands back.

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
}
