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
        targets.into_iter().for_each(|target| self.add_edge(target));
        self.end_node();
    }

    /// Gives the next node one more edge.
    #[inline]
    pub(crate) fn add_edge(&mut self, target: Block) {
        self.targets.push(target);
    }

    /// Adds the next node, with the edges that it has been given.
    #[inline]
    pub(crate) fn end_node(&mut self) {
        self.starts.push(self.targets.len() as u32);
    }

    #[inline]
    pub(crate) fn len(&self) -> usize {
        self.starts.len() - 1
    }

    #[inline]
    pub(crate) fn edges(&self, node: Block) -> &[Block] {
        &self.targets[self.starts[node.index()] as usize..self.starts[node.index() + 1] as usize]
    }

    /// Each node with its edges, in order.
    #[inline]
    pub(crate) fn nodes(&self) -> impl Iterator<Item = (Block, &[Block])> {
        let edges = self.starts.windows(2).map(|it| &self.targets[it[0] as usize..it[1] as usize]);
        edges.enumerate().map(|(node, edges)| (Block::new(node), edges))
    }

    /// The graph with each edge turned round. A node lists its sources in order.
    pub(crate) fn reversed(&self) -> Graph {
        let mut starts = vec![0u32; self.len() + 2];
        self.targets.iter().for_each(|to| starts[to.index() + 2] += 1);
        let mut total = 0;
        for start in &mut starts {
            total += *start;
            *start = total;
        }
        let mut targets = vec![Block::ENTRY; self.targets.len()];
        for (from, edges) in self.nodes() {
            for to in edges {
                let cursor = &mut starts[to.index() + 1];
                targets[*cursor as usize] = from;
                *cursor += 1;
            }
        }
        starts.pop();
        Self { starts, targets }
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
