//! Adjacency lists in two flat arrays.

use super::Block;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Graph {
    /// The edges of node `n` are `targets[starts[n]..starts[n + 1]]`.
    starts: Vec<u32>,
    targets: Vec<Block>,
}

impl Graph {
    pub(crate) fn with_capacity(nodes: usize) -> Self {
        let mut starts = Vec::with_capacity(nodes + 1);
        starts.push(0);
        Self { starts, targets: Vec::with_capacity(nodes * 2) }
    }

    /// Adds the next node, with edges to `targets`.
    #[inline]
    pub(crate) fn push(&mut self, targets: impl IntoIterator<Item = Block>) {
        self.targets.extend(targets);
        self.starts.push(self.targets.len() as u32);
    }

    /// A graph whose nodes keep their edges in the order given.
    pub(crate) fn from_edges(
        nodes: usize,
        edges: impl Iterator<Item = (Block, Block)> + Clone,
    ) -> Self {
        let mut starts = vec![0u32; nodes + 2];
        edges.clone().for_each(|(from, _)| starts[from.index() + 2] += 1);
        for node in 2..starts.len() {
            starts[node] += starts[node - 1];
        }
        let mut targets = vec![Block::ENTRY; starts[nodes + 1] as usize];
        edges.for_each(|(from, to)| {
            let cursor = &mut starts[from.index() + 1];
            targets[*cursor as usize] = to;
            *cursor += 1;
        });
        starts.pop();
        Self { starts, targets }
    }

    pub(crate) fn len(&self) -> usize {
        self.starts.len() - 1
    }

    #[inline]
    pub(crate) fn edges(&self, node: Block) -> &[Block] {
        &self.targets[self.starts[node.index()] as usize..self.starts[node.index() + 1] as usize]
    }

    pub(crate) fn reversed(&self) -> Graph {
        let nodes = (0..self.len()).map(Block::new);
        Self::from_edges(
            self.len(),
            nodes.flat_map(|from| self.edges(from).iter().map(move |to| (*to, from))),
        )
    }

    /// Walks depth-first from the first node, taking the last edge first so that reverse
    /// post-order follows the order of the edges. `enter` also gets the node that led there.
    pub(crate) fn depth_first(
        &self,
        mut enter: impl FnMut(Block, Block),
        mut leave: impl FnMut(Block),
    ) {
        if self.len() == 0 {
            return;
        }
        let mut seen = vec![false; self.len()];
        let mut stack = Vec::with_capacity(self.len());
        stack.push((Block::ENTRY, self.edges(Block::ENTRY)));
        seen[0] = true;
        enter(Block::ENTRY, Block::ENTRY);
        while let Some((node, edges)) = stack.last_mut() {
            match edges.split_off_last() {
                Some(&next) if !std::mem::replace(&mut seen[next.index()], true) => {
                    enter(next, *node);
                    stack.push((next, self.edges(next)));
                }
                Some(_) => {}
                None => {
                    leave(*node);
                    stack.pop();
                }
            }
        }
    }

    pub(crate) fn reverse_postorder(&self) -> Vec<Block> {
        let mut order = Vec::with_capacity(self.len());
        self.depth_first(|_, _| {}, |node| order.push(node));
        order.reverse();
        order
    }
}
