//! How much of a program the trials have exercised.

use crate::run::Observed;

/// A set of small numbers that only grows.
#[derive(Debug, Default)]
pub(super) struct Marks {
    marked: Vec<bool>,
    count: usize,
}

impl Marks {
    pub fn add(&mut self, marks: &[bool]) {
        self.marked.resize(self.marked.len().max(marks.len()), false);
        for (ever, now) in self.marked.iter_mut().zip(marks) {
            self.count += usize::from(!*ever & now);
            *ever |= now;
        }
    }

    pub fn contains(&self, index: usize) -> bool {
        self.marked.get(index) == Some(&true)
    }

    pub fn count(&self) -> usize {
        self.count
    }
}

/// What the search is steered by.
#[derive(Debug, Default)]
pub(super) struct Coverage {
    blocks: Marks,
    /// The blocks of runs whose results were mostly defined.
    pub sound_blocks: Marks,
    /// The registers that were not zero in such a run. A term that is always zero hides faults.
    nonzero_registers: Marks,
}

impl Coverage {
    pub fn add(&mut self, observed: &Observed, is_mostly_defined: bool) {
        self.blocks.add(&observed.entered);
        if is_mostly_defined {
            self.sound_blocks.add(&observed.entered);
            self.nonzero_registers.add(&observed.nonzero_registers);
        }
    }

    /// A number that grows with every discovery.
    pub fn progress(&self) -> usize {
        self.blocks.count + self.sound_blocks.count + self.nonzero_registers.count
    }
}
