//! How much of a program the trials have exercised.

use crate::run::{Observed, Richness};

/// How often each of some numbered things was seen, and which candidate saw it first.
#[derive(Debug, Default)]
pub(super) struct Marks {
    hits: Vec<u32>,
    finders: Vec<u32>,
    count: usize,
}

impl Marks {
    pub fn add(&mut self, marks: impl ExactSizeIterator<Item = bool>, candidate: u32) {
        let length = self.hits.len().max(marks.len());
        self.hits.resize(length, 0);
        self.finders.resize(length, 0);
        for ((hits, finder), is_marked) in self.hits.iter_mut().zip(&mut self.finders).zip(marks) {
            if is_marked & (*hits == 0) {
                (*finder, self.count) = (candidate, self.count + 1);
            }
            *hits += u32::from(is_marked);
        }
    }

    pub fn contains(&self, index: usize) -> bool {
        self.hits.get(index).is_some_and(|hits| *hits > 0)
    }

    pub fn count(&self) -> usize {
        self.count
    }
}

/// What the search is steered by. A run is sound if its results are mostly defined.
#[derive(Debug, Default)]
pub(super) struct Coverage {
    blocks: Marks,
    /// The blocks of sound runs, in each module.
    pub sound_blocks: [Marks; 2],
    /// The second module's registers that were not zero. A term that is always zero hides faults.
    nonzero_registers: Marks,
    /// Those that held more than a flag, a saturated weight or the count of a single iteration.
    rich_registers: Marks,
    /// The orders of magnitude of the differences that rounding explained. A fault may be behind
    /// them, and inputs that make them larger bring it out.
    differences: Marks,
}

impl Coverage {
    /// Adds the runs of both modules on the inputs that will be `candidate`, if they find anything.
    pub fn add(&mut self, runs: [&Observed; 2], is_sound: bool, difference: usize, candidate: u32) {
        self.blocks.add(runs[0].entered.iter().copied(), candidate);
        if is_sound {
            for (blocks, run) in self.sound_blocks.iter_mut().zip(runs) {
                blocks.add(run.entered.iter().copied(), candidate);
            }
            let registers = || runs[1].richness.iter();
            self.nonzero_registers.add(registers().map(|it| *it > Richness::Zero), candidate);
            self.rich_registers.add(registers().map(|it| *it > Richness::Plain), candidate);
            self.differences.add((0..difference).map(|_| true), candidate);
        }
    }

    fn families(&self) -> [&Marks; 6] {
        let [before, after] = &self.sound_blocks;
        [
            &self.blocks,
            before,
            after,
            &self.nonzero_registers,
            &self.rich_registers,
            &self.differences,
        ]
    }

    /// A number that grows with every discovery.
    pub fn progress(&self) -> usize {
        self.families().iter().map(|marks| marks.count).sum()
    }

    /// For each of `count` candidates, how often the rarest thing that it found has been seen.
    pub fn rarities(&self, count: usize) -> Vec<u32> {
        let mut least = vec![u32::MAX; count];
        for marks in self.families() {
            for (hits, finder) in
                marks.hits.iter().zip(&marks.finders).filter(|(hits, _)| **hits > 0)
            {
                least[*finder as usize] = least[*finder as usize].min(*hits);
            }
        }
        least
    }
}
