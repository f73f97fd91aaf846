//! The result of a comparison.

use spirv_opt_core::Id;
use std::fmt;

/// Whether two modules behave alike.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Verdict {
    /// Results were observed, and all of them agree. That is evidence, not proof.
    Same,
    /// The modules disagree.
    Differs(Difference),
    /// Nothing was observed, for this reason.
    Inconclusive(String),
}

/// The first disagreement that was found.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Difference {
    /// The name of the entry point or exported function.
    pub entry_point: String,
    /// The seed of the trial.
    pub seed: u64,
    /// The place in the interface and both values, or what else went wrong.
    pub description: String,
}

impl Difference {
    pub(super) fn new(entry_point: &str, seed: u64, description: String) -> Self {
        Self { entry_point: entry_point.into(), seed, description }
    }
}

impl fmt::Display for Difference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "entry point {:?}, seed {}: {}", self.entry_point, self.seed, self.description)
    }
}

/// A verdict and the evidence behind it. It prints as one line.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Report {
    /// The verdict.
    pub verdict: Verdict,
    /// How many trials ran to the end on both sides.
    pub trials: u32,
    /// How many blocks of the first module can be reached from its entry points and exports.
    pub blocks: usize,
    /// How many of those the trials executed.
    pub blocks_executed: usize,
    /// The labels of the second module's blocks that the trials executed, in ascending order.
    #[doc(hidden)]
    pub executed_after: Vec<Id>,
    /// How many instructions of the first module the trials executed. Labels, variables, merge
    /// instructions and debug info do not count.
    pub instructions_before: u64,
    /// The same for the second module, on the same inputs.
    pub instructions_after: u64,
    /// The passes that change behavior on purpose, across which nothing was compared.
    pub unchecked_passes: Vec<String>,
}

impl Report {
    /// The share of blocks that were executed, from 0 to 1.
    pub fn coverage(&self) -> f64 {
        self.blocks_executed as f64 / self.blocks.max(1) as f64
    }

    /// The disagreement, if one was found.
    pub fn difference(&self) -> Option<&Difference> {
        match &self.verdict {
            Verdict::Differs(difference) => Some(difference),
            _ => None,
        }
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.verdict {
            Verdict::Same => {
                let Self { trials, blocks, blocks_executed, .. } = self;
                let percent = blocks_executed * 100 / blocks.max(&1);
                write!(
                    f,
                    "no difference in {trials} trials, which executed {blocks_executed} of {blocks} blocks ({percent}%)"
                )?;
            }
            Verdict::Differs(difference) => write!(f, "differs: {difference}")?,
            Verdict::Inconclusive(reason) => write!(f, "inconclusive: {reason}")?,
        }
        if !self.unchecked_passes.is_empty() {
            write!(
                f,
                "; not checked, as meant to change behavior: {}",
                self.unchecked_passes.join(", ")
            )?;
        }
        Ok(())
    }
}
