//! How hard, and how strictly, to compare.

/// How [`compare`](crate::compare) chooses inputs and judges results.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Settings {
    /// Selects the inputs. Trial `n` of an entry point is reported as seed `seed + n`.
    pub seed: u64,
    /// The most trials for each entry point. Fewer are run once they stop reaching new blocks.
    pub trials: u32,
    /// No new trial starts after this many steps, or twice as many while nothing has been
    /// observed. The entry points of a module share them, and one run may take a fifth. A step is
    /// about one scalar instruction.
    pub steps: u64,
    /// Floats must agree bit for bit, except that all NaNs are alike.
    pub strict_float: bool,
    /// Also try other values than the defaults for specialization constants.
    pub vary_spec_constants: bool,
}

impl Settings {
    /// A few short trials, for checking many small modules.
    #[doc(hidden)]
    pub fn quick() -> Self {
        Self { trials: 16, steps: 1_000_000, ..Self::default() }
    }
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            seed: 0,
            trials: 4000,
            steps: 60_000_000,
            strict_float: false,
            vary_spec_constants: true,
        }
    }
}
