//! Iterated dominance frontiers: where definitions in different blocks meet.

use smallvec::SmallVec;
use spirv_opt_core::{Block, Cfg, Dominators};

pub(crate) struct Frontiers {
    frontiers: Vec<SmallVec<[Block; 4]>>,
    /// The last query that reported each block.
    reported_in: Vec<u32>,
    query: u32,
}

impl Frontiers {
    pub(crate) fn new(cfg: &Cfg, dominators: &Dominators) -> Self {
        let mut frontiers = vec![SmallVec::<[Block; 4]>::new(); cfg.len()];
        for join in cfg.blocks().filter(|block| cfg.predecessors(*block).len() > 1) {
            for &predecessor in
                cfg.predecessors(join).iter().filter(|it| dominators.is_reachable(**it))
            {
                let mut runner = Some(predecessor);
                while let Some(block) = runner
                    && runner != dominators.immediate(join)
                    && frontiers[block.index()].last() != Some(&join)
                {
                    frontiers[block.index()].push(join);
                    runner = dominators.immediate(block);
                }
            }
        }
        Self { frontiers, reported_in: vec![0; cfg.len()], query: 0 }
    }

    /// Sets `joins` to the iterated frontier of `definitions`, each block once.
    pub(crate) fn iterate(
        &mut self,
        definitions: impl Iterator<Item = Block>,
        joins: &mut Vec<Block>,
    ) {
        self.query += 1;
        joins.clear();
        definitions.for_each(|block| self.report(block, joins));
        let mut next = 0;
        while let Some(&join) = joins.get(next) {
            self.report(join, joins);
            next += 1;
        }
    }

    fn report(&mut self, block: Block, joins: &mut Vec<Block>) {
        for &join in &self.frontiers[block.index()] {
            if std::mem::replace(&mut self.reported_in[join.index()], self.query) != self.query {
                joins.push(join);
            }
        }
    }
}
