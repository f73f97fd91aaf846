//! Where each block is in the structure of its function, which tells the lanes that are together.

use super::{Lowered, Lowering, Value};
use crate::formula::Formula;
use crate::program::{Loop, Site};
use crate::scalar::{Cell, Scalar};
use rustc_hash::FxHashMap;
use spirv_opt_core::{Cfg, Id};

#[derive(Default)]
pub(super) struct Sites {
    of_block: FxHashMap<Id, Site>,
    /// The register that counts the iterations, for each header of a loop.
    counters: FxHashMap<Id, Value>,
}

impl Lowering<'_> {
    pub(super) fn sites(&mut self, cfg: &Cfg) -> Lowered<Sites> {
        let (mut sites, is_structured) = (Sites::default(), self.program.is_structured);
        let order = if is_structured { cfg.structured_order() } else { cfg.reverse_postorder() };
        // The loops that are open, each with its merge block.
        let mut open = Vec::new();
        for (rank, block) in (0..).zip(order) {
            open.pop_if(|(merge, _)| *merge == block);
            let mut site = Site { rank, within: open.last().map(|(_, index)| *index) };
            if let Some(construct) = cfg.construct(block).filter(|it| is_structured && it.is_loop())
            {
                let (counter, index) =
                    (self.temporary(Scalar::WORD, 1)?, self.program.loops.len() as u32);
                self.program.loops.push(Loop { site, iteration: counter.first });
                sites.counters.insert(cfg.label(block), counter);
                open.push((construct.merge, index));
                site.within = Some(index);
            }
            sites.of_block.insert(cfg.label(block), site);
        }
        Ok(sites)
    }

    /// Starts the block `label`. It counts an iteration of the loop that it heads, and starts the
    /// count of one that it may enter.
    pub(super) fn enter_site(&mut self, sites: &Sites, label: Id) -> Lowered {
        self.site = sites.of_block.get(&label).copied().unwrap_or_default();
        if let Some(&counter) = sites.counters.get(&label) {
            self.map(Formula::Unsigned(|count, _| count.wrapping_add(1)), counter, &[counter])?;
        }
        for successor in self.ctx.successors(label) {
            if let Some(&counter) = sites.counters.get(&successor)
                && sites.of_block[&successor].rank > self.site.rank
            {
                self.fill(counter, Cell::new(0));
            }
        }
        Ok(())
    }
}
