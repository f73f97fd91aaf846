//! Dominator trees: in one pass where the blocks stand in the order of their branches, as they do
//! in nearly all code, and otherwise by the Semi-NCA algorithm.

use super::graph::Graph;
use super::{Block, Cfg};

/// How many steps up the tree the single pass may take for each block. That keeps it linear.
const MAX_CLIMB_PER_BLOCK: usize = 32;

/// Which blocks every path from the entry to a block goes through.
#[derive(Clone, Debug, PartialEq)]
pub struct Dominators {
    parents: Vec<Option<Block>>,
    /// The positions of each block's subtree in a pre-order of the tree. Empty if unreachable.
    spans: Vec<(u32, u32)>,
}

impl Dominators {
    /// The dominators of `cfg`. Those of a function are kept by its context.
    #[doc(hidden)]
    pub fn of_branches(cfg: &Cfg) -> Self {
        Self::new(&cfg.successors)
    }

    /// The dominators of a graph whose root is its first node.
    pub(crate) fn new(graph: &Graph) -> Self {
        Self::in_one_pass(graph).unwrap_or_else(|| Self::by_semi_nca(graph, &graph.reversed()))
    }

    /// A node's parent is the nearest common ancestor of the earlier nodes that lead to it. That is
    /// right if each edge that goes back leads to a dominator, since such an edge changes nothing.
    fn in_one_pass(graph: &Graph) -> Option<Self> {
        let mut parents: Vec<Option<Block>> = vec![None; graph.len()];
        let mut reached = Vec::with_capacity(graph.len());
        let mut back_edges = Vec::new();
        let mut steps_left = MAX_CLIMB_PER_BLOCK * graph.len();
        for (from, edges) in graph.nodes() {
            if from != Block::ENTRY && parents[from.index()].is_none() {
                continue;
            }
            reached.push(from);
            for &to in edges {
                if to <= from {
                    back_edges.push((from, to));
                    continue;
                }
                let (mut earlier, mut later) = (parents[to.index()].unwrap_or(from), from);
                while earlier != later {
                    let above = parents[later.index()]?;
                    (earlier, later) = (earlier.min(above), earlier.max(above));
                    steps_left = steps_left.checked_sub(1)?;
                }
                parents[to.index()] = Some(earlier);
            }
        }
        let tree = Self::from_tree(parents, &reached);
        back_edges.into_iter().all(|(from, to)| tree.dominates(to, from)).then_some(tree)
    }

    fn by_semi_nca(successors: &Graph, predecessors: &Graph) -> Self {
        // Nodes go by their depth-first number until the tree is known.
        let mut number = vec![u32::MAX; successors.len()];
        let mut order = Vec::with_capacity(successors.len());
        let mut parent = Vec::with_capacity(successors.len());
        let enter = |node: Block, from: Block| {
            number[node.index()] = order.len() as u32;
            order.push(node);
            parent.push(number[from.index()]);
        };
        let mut postorder = Vec::with_capacity(successors.len());
        successors.depth_first(enter, |node| postorder.push(node));

        let mut forest = Forest {
            ancestor: parent.clone(),
            lowest: (0..order.len() as u32).collect(),
            path: Vec::new(),
        };
        let mut semi = parent.clone();
        for node in (1..order.len()).rev() {
            let reachable = predecessors.edges(order[node]).iter().map(|it| number[it.index()]);
            for from in reachable.filter(|from| *from != u32::MAX) {
                semi[node] = semi[node].min(forest.lowest_above(from as usize, node));
            }
            forest.lowest[node] = semi[node];
        }
        for node in 1..order.len() {
            while parent[node] > semi[node] {
                parent[node] = parent[parent[node] as usize];
            }
        }
        let mut parents = vec![None; successors.len()];
        for node in 1..order.len() {
            parents[order[node].index()] = Some(order[parent[node] as usize]);
        }
        postorder.reverse();
        Self::from_tree(parents, &postorder)
    }

    /// `reached` lists each node after its parent, and gives the order of siblings.
    fn from_tree(parents: Vec<Option<Block>>, reached: &[Block]) -> Self {
        let mut size = vec![1u32; parents.len()];
        for block in reached.iter().rev() {
            if let Some(parent) = parents[block.index()] {
                size[parent.index()] += size[block.index()];
            }
        }
        // Each span is one long at first, and grows as the children take their places.
        let mut spans = vec![(0, 0); parents.len()];
        for block in reached {
            let start = parents[block.index()].map_or(0, |parent| {
                let end = &mut spans[parent.index()].1;
                std::mem::replace(end, *end + size[block.index()])
            });
            spans[block.index()] = (start, start + 1);
        }
        Self { parents, spans }
    }

    /// The positions in [`Dominators::preorder`] of `block` and of the blocks that it dominates.
    #[inline]
    #[doc(hidden)]
    pub fn span(&self, block: Block) -> std::ops::Range<usize> {
        let (start, end) = self.spans[block.index()];
        start as usize..end as usize
    }

    /// Whether a path leads from the entry to `block`.
    #[inline]
    pub fn is_reachable(&self, block: Block) -> bool {
        self.spans[block.index()].1 != 0
    }

    /// The nearest strict dominator. The entry and unreachable blocks have none.
    #[inline]
    pub fn immediate(&self, block: Block) -> Option<Block> {
        self.parents[block.index()]
    }

    /// Whether `block` is reachable and every path to it goes through `dominator`, which may be
    /// `block` itself. Takes constant time.
    #[inline]
    pub fn dominates(&self, dominator: Block, block: Block) -> bool {
        let ((start, end), (position, reachable)) =
            (self.spans[dominator.index()], self.spans[block.index()]);
        reachable != 0 && start <= position && position < end
    }

    /// The reachable blocks, each directly followed by those it dominates. Unless the graph is
    /// irreducible, each also comes before its successors, except along back edges.
    pub fn preorder(&self) -> Vec<Block> {
        let mut order = vec![Block::ENTRY; self.spans.first().map_or(0, |span| span.1 as usize)];
        for (index, span) in self.spans.iter().enumerate().filter(|(_, span)| span.1 != 0) {
            order[span.0 as usize] = Block::new(index);
        }
        order
    }
}

/// The part of the depth-first tree whose semidominators are known, with paths compressed.
struct Forest {
    ancestor: Vec<u32>,
    /// The lowest semidominator between a node and its `ancestor`.
    lowest: Vec<u32>,
    path: Vec<usize>,
}

impl Forest {
    /// The lowest semidominator of `node` and its ancestors that are numbered after `current`.
    fn lowest_above(&mut self, node: usize, current: usize) -> u32 {
        let mut top = node;
        while top > current && self.ancestor[top] as usize > current {
            self.path.push(top);
            top = self.ancestor[top] as usize;
        }
        while let Some(below) = self.path.pop() {
            self.lowest[below] = self.lowest[below].min(self.lowest[top]);
            self.ancestor[below] = self.ancestor[top];
            top = below;
        }
        self.lowest[node]
    }
}
