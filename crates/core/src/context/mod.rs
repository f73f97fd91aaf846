//! [`IrContext`]. Each file here adds one group of its methods.

mod access_chain;
mod accessors;
mod constants;
mod debug_info;
mod decorations;
mod edit;
mod globals;
mod image_type;
mod layout;
mod locations;
mod news;
mod query;
mod renumber;
mod types;
mod view;

pub use access_chain::{AccessChain, ChainStep};
pub use decorations::AppliedDecoration;
pub use edit::At;
pub use globals::EntryPoint;
pub use image_type::ImageType;
pub use layout::Merge;
pub use locations::Location;
pub use types::Type;
pub use view::{ExtInst, View};

use crate::analysis::Cache;
use crate::grammar::MAGIC;
use crate::ir::Module;
use crate::{Options, Version};

/// A module, its analyses, and the options of the run that is optimizing it.
///
/// Queries accept any id, defined or not, so they work on fragments and invalid modules.
/// Analyses are built when first needed, and every edit keeps them current or drops them.
#[derive(Clone, Debug)]
pub struct IrContext {
    pub(crate) module: Module,
    pub(crate) cache: Cache,
    locations: Option<locations::Attached>,
    revision: u64,
    growth: isize,
    ledger: Ledger,
    options: Options,
    warnings: Vec<String>,
}

/// The account of a run's budget of work and growth, in instructions. The passes set the prices.
#[derive(Clone, Copy, Debug)]
pub struct Ledger {
    /// The size of the module when the run began.
    pub input: usize,
    /// What the run has drawn since.
    pub spent: usize,
}

impl IrContext {
    /// A module with no instructions.
    pub fn new(version: Version) -> Self {
        let header = [MAGIC, version.word(), 0, 1, 0];
        Self::from_module(Module::new(header, header.to_vec(), 0))
    }

    pub(crate) fn from_module(module: Module) -> Self {
        let (cache, options) = Default::default();
        Self {
            ledger: Ledger { input: module.nodes.len(), spent: 0 },
            module,
            cache,
            locations: None,
            revision: 0,
            growth: 0,
            options,
            warnings: Vec::new(),
        }
    }

    /// The options that passes, the pass manager and the validator follow.
    #[inline]
    pub fn options(&self) -> &Options {
        &self.options
    }

    /// The options, to change them.
    pub fn options_mut(&mut self) -> &mut Options {
        &mut self.options
    }

    /// A number that grows with every edit. Compare two to learn whether anything was edited.
    #[inline]
    pub fn revision(&self) -> u64 {
        self.revision
    }

    /// How many words the edits so far have added, less those that they have removed.
    #[doc(hidden)]
    pub fn growth(&self) -> isize {
        self.growth
    }

    /// What the run has drawn from its budget.
    #[doc(hidden)]
    pub fn ledger(&self) -> Ledger {
        self.ledger
    }

    /// Draws `amount` from the budget of the run.
    #[doc(hidden)]
    pub fn charge(&mut self, amount: usize) {
        self.ledger.spent = self.ledger.spent.saturating_add(amount);
    }

    /// Begins another run, with a budget for the module as it is now.
    #[doc(hidden)]
    pub fn renew_budget(&mut self) {
        if self.revision != 0 {
            self.ledger.input = self.module.living().count();
        }
        self.ledger.spent = 0;
    }

    /// How many ids are defined.
    #[doc(hidden)]
    pub fn id_count(&self) -> usize {
        self.module.id_count
    }

    /// Records something that the user should know, but that does not stop the run.
    pub fn warn(&mut self, message: impl Into<String>) {
        // An engine repeats itself in each round, and in turn with the others.
        const REMEMBERED: usize = 8;
        let message = message.into();
        if self.warnings.iter().rev().take(REMEMBERED).all(|earlier| *earlier != message) {
            self.warnings.push(message);
        }
    }

    /// Removes and returns the warnings so far.
    pub fn take_warnings(&mut self) -> Vec<String> {
        std::mem::take(&mut self.warnings)
    }

    /// The SPIR-V version in the header.
    #[inline]
    pub fn version(&self) -> Version {
        Version::from_word(self.module.header[1])
    }

    /// Changes the version in the header, and nothing else.
    pub fn set_version(&mut self, version: Version) {
        self.revision += u64::from(version != self.version());
        self.module.header[1] = version.word();
    }

    /// The five words of the header.
    #[doc(hidden)]
    pub fn header(&self) -> [u32; 5] {
        self.module.header
    }

    /// The id bound in the header, which may be far above the highest id.
    pub fn id_bound(&self) -> u32 {
        self.module.header[3]
    }

    /// A number above every id that occurs, however high the header's bound is.
    #[inline]
    #[doc(hidden)]
    pub fn id_limit(&self) -> u32 {
        self.module.id_limit
    }

    /// A number above the [`index`](crate::Inst::index) of every instruction.
    #[inline]
    #[doc(hidden)]
    pub fn inst_limit(&self) -> usize {
        self.module.nodes.len()
    }
}
