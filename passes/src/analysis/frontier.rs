//! Iterated dominance frontiers: where definitions in different blocks meet.
//!
//! Written out, the frontiers can be quadratic in the graph, so they are searched for instead. The
//! edges are sorted by the pre-order of their sources, which makes those from the blocks that `x`
//! dominates one range. The *key* of an edge is the position of the previous source of its target, or
//! else of the target's immediate dominator. The frontier of `x` is then the targets in its range whose
//! keys come before `x`, each once.

use spirv_opt_core::{Block, Cfg, Dominators};

pub(crate) struct Frontiers<'a> {
    dominators: &'a Dominators,
    /// The target of each edge that does not come from the immediate dominator.
    targets: Vec<Block>,
    /// For each position in the pre-order, the first edge from there on.
    first_edges: Vec<u32>,
    /// A tree whose second half has the keys, and whose node `n` is the least of `2n` and `2n + 1`.
    keys: Vec<u32>,
    /// The leaves that the current query has taken out of the tree, with their keys.
    taken: Vec<(usize, u32)>,
    pending: Vec<usize>,
    /// The last query that reported each block.
    reported_in: Vec<u32>,
    query: u32,
}

impl<'a> Frontiers<'a> {
    pub(crate) fn new(cfg: &Cfg, dominators: &'a Dominators) -> Self {
        let (mut targets, mut leaves) = (Vec::new(), Vec::new());
        let (mut first_edges, mut previous) =
            (Vec::with_capacity(cfg.len() + 1), vec![0; cfg.len()]);
        for (source, position) in dominators.preorder().into_iter().zip(0..) {
            first_edges.push(targets.len() as u32);
            for &target in cfg.successors(source) {
                if let Some(above) = dominators.immediate(target).filter(|it| *it != source) {
                    let previous = std::mem::replace(&mut previous[target.index()], position);
                    leaves.push(previous.max(dominators.span(above).start as u32));
                    targets.push(target);
                }
            }
        }
        first_edges.push(targets.len() as u32);
        let mut keys = leaves.repeat(2);
        for node in (1..leaves.len()).rev() {
            keys[node] = keys[2 * node].min(keys[2 * node + 1]);
        }
        let (taken, pending, reported_in) = (Vec::new(), Vec::new(), vec![0; cfg.len()]);
        Self { dominators, targets, first_edges, keys, taken, pending, reported_in, query: 0 }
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
            let Some(block) = next else { break };
            let position = self.search_below(block);
            while joins.len() <= limit
                && let Some(join) = self.take_edge(position)
            {
                let last_query = std::mem::replace(&mut self.reported_in[join.index()], self.query);
                if last_query != self.query && is_relevant(join) {
                    joins.push(join);
                }
            }
        }
        self.pending.clear();
        while let Some((leaf, key)) = self.taken.pop() {
            self.set_key(leaf, key);
        }
        joins.len() <= limit
    }

    /// Makes the nodes pending that cover the range of `block`, and returns its position.
    fn search_below(&mut self, block: Block) -> u32 {
        let span = self.dominators.span(block);
        let [mut start, mut end] =
            [span.start, span.end].map(|it| self.targets.len() + self.first_edges[it] as usize);
        while start < end {
            self.pending.extend((start % 2 == 1).then_some(start));
            self.pending.extend((end % 2 == 1).then_some(end - 1));
            (start, end) = (start.div_ceil(2), end / 2);
        }
        span.start as u32
    }

    /// The target of a pending edge whose key is before `position`. The edge leaves the tree, so that
    /// blocks which share a frontier do not each go through it.
    fn take_edge(&mut self, position: u32) -> Option<Block> {
        loop {
            let node = self.pending.pop()?;
            if self.keys[node] >= position {
                continue;
            }
            let Some(edge) = node.checked_sub(self.targets.len()) else {
                self.pending.extend([2 * node, 2 * node + 1]);
                continue;
            };
            self.taken.push((node, self.keys[node]));
            self.set_key(node, u32::MAX);
            return Some(self.targets[edge]);
        }
    }

    fn set_key(&mut self, mut node: usize, mut key: u32) {
        while node > 0 && std::mem::replace(&mut self.keys[node], key) != key {
            (node, key) = (node / 2, key.min(self.keys[node ^ 1]));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use spirv_opt_core::Id;
    use std::collections::BTreeSet;

    fn graph(count: u32, edges: impl Iterator<Item = (u32, u32)>) -> (Cfg, Dominators) {
        let node = |number: u32| Id::new(number + 1);
        let edges: Vec<_> = edges.map(|(from, to)| (node(from), node(to))).collect();
        let cfg = Cfg::of_nodes((0..count).map(node).collect(), &edges);
        let dominators = Dominators::of_branches(&cfg);
        (cfg, dominators)
    }

    fn by_definition(cfg: &Cfg, dominators: &Dominators, mut pending: Vec<Block>) -> Vec<Block> {
        let mut joins = BTreeSet::new();
        while let Some(block) = pending.pop() {
            let is_in_frontier = |join: &Block| {
                cfg.predecessors(*join).iter().any(|it| dominators.dominates(block, *it))
                    && (*join == block || !dominators.dominates(block, *join))
            };
            pending.extend(cfg.blocks().filter(is_in_frontier).filter(|it| joins.insert(*it)));
        }
        joins.into_iter().collect()
    }

    #[test]
    fn queries_on_random_graphs_agree_with_the_definition() {
        let mut state = 1u32;
        let mut below = |bound: u32| {
            state = state.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
            (state >> 16) % bound
        };
        for count in (2..40u32).cycle().take(400) {
            let edges = (0..count * 3 / 2).map(|it| match it + 1 < count {
                true => (it.saturating_sub(below(3)), it + 1 - below(9) / 8 * it),
                false => (below(count), 1 + below(count - 1)),
            });
            let (cfg, dominators) = graph(count, edges);
            let (mut frontiers, mut joins) = (Frontiers::new(&cfg, &dominators), Vec::new());
            for limit in [0, 2, 40, 40] {
                let blocks: Vec<Block> = cfg.blocks().filter(|_| below(8) == 0).collect();
                let is_complete =
                    frontiers.iterate(blocks.iter().copied(), |_| true, limit, &mut joins);
                let expected = by_definition(&cfg, &dominators, blocks);
                joins.sort_unstable();
                assert_eq!(is_complete, expected.len() <= limit);
                assert!(!is_complete || joins == expected);
            }
        }
    }

    #[test]
    fn a_long_chain_that_shares_a_large_frontier_takes_linear_space() {
        const LENGTH: u32 = 20_000;
        let joins = (1..=LENGTH).flat_map(|it| [(0, LENGTH + it), (LENGTH, LENGTH + it)]);
        let (cfg, dominators) =
            graph(2 * LENGTH + 1, (0..LENGTH).map(|it| (it, it + 1)).chain(joins));
        let (mut frontiers, mut joins) = (Frontiers::new(&cfg, &dominators), Vec::new());
        assert!(frontiers.iterate(cfg.blocks(), |_| true, usize::MAX, &mut joins));
        assert_eq!([joins.len(), frontiers.keys.len() / 2], [LENGTH as usize; 2]);
    }
}
