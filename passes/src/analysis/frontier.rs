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

    /// Sets `joins` to the iterated frontier of `definitions`, each block once, as far as it lies
    /// among the blocks that `is_relevant` accepts. Gives up and returns false past `limit` blocks.
    pub(crate) fn iterate(
        &mut self,
        mut definitions: impl Iterator<Item = Block>,
        is_relevant: impl Fn(Block) -> bool,
        limit: usize,
        joins: &mut Vec<Block>,
    ) -> bool {
        self.query += 1;
        joins.clear();
        let mut followed = 0;
        while joins.len() <= limit {
            let next = definitions.next().or_else(|| {
                followed += 1;
                joins.get(followed - 1).copied()
            });
            let Some(block) = next else { return true };
            for &join in &self.frontiers[block.index()] {
                let last_query = std::mem::replace(&mut self.reported_in[join.index()], self.query);
                if last_query != self.query && is_relevant(join) {
                    joins.push(join);
                }
            }
        }
        false
    }
}
