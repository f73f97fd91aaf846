//! The control-flow graph of a function.

use super::graph::Graph;
use super::{Construct, ConstructKind};
use crate::{HashIndex, Id, IrContext, Op};

/// A block of one [`Cfg`]: its position in the function when the snapshot was taken.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Block(u32);

impl Block {
    /// The first block.
    pub const ENTRY: Block = Block(0);

    #[inline]
    pub(crate) fn new(index: usize) -> Self {
        Self(index as u32)
    }

    /// Its position, to index side tables.
    #[inline]
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// The blocks of a function and the branches between them. Parallel edges count once.
#[derive(Clone, Debug, PartialEq)]
pub struct Cfg {
    labels: Vec<Id>,
    blocks: HashIndex,
    pub(super) successors: Graph,
    predecessors: Graph,
    constructs: Vec<Option<Construct>>,
}

impl Cfg {
    pub(crate) fn new(ctx: &IrContext, function: Id) -> Self {
        let mut labels = Vec::with_capacity(64);
        ctx.blocks(function).for_each(|label| labels.push(label));
        let blocks = index_labels(&labels);
        let find = |label: Id| find_label(&blocks, &labels, label);

        let mut successors = Graph::with_capacity(labels.len());
        let mut constructs = vec![None; labels.len()];
        let mut last_source = vec![u32::MAX; labels.len()];
        for (index, &label) in (0..).zip(&labels) {
            let Some(end) = ctx.terminator(label) else {
                successors.end_node();
                continue;
            };
            let is_new =
                |to: &Block| std::mem::replace(&mut last_source[to.index()], index) != index;
            successors.push(ctx.targets(end).filter_map(find).filter(is_new));
            constructs[index as usize] = ctx.merge_before(end).and_then(|merge| {
                let kind = match merge.continue_target {
                    Some(target) => ConstructKind::Loop { continue_target: find(target)? },
                    None if ctx.op(end) == Op::Switch => ConstructKind::Switch,
                    None => ConstructKind::If,
                };
                Some(Construct { header: Block(index), merge: find(merge.block)?, kind })
            });
        }
        Self { predecessors: successors.reversed(), labels, blocks, successors, constructs }
    }

    /// A graph of any other `nodes`, to find dominators in. The first is its entry.
    #[doc(hidden)]
    pub fn of_nodes(nodes: Vec<Id>, edges: &[(Id, Id)]) -> Self {
        let blocks = index_labels(&nodes);
        let find = |node: &Id| find_label(&blocks, &nodes, *node).expect("an edge joins two nodes");
        let mut edges: Vec<_> = edges.iter().map(|(from, to)| (find(from), find(to))).collect();
        edges.sort_unstable();
        edges.dedup();
        let (mut successors, mut edges) =
            (Graph::with_capacity(nodes.len()), edges.iter().peekable());
        for node in (0..nodes.len()).map(Block::new) {
            successors.push(std::iter::from_fn(|| edges.next_if(|it| it.0 == node)).map(|it| it.1));
        }
        let (predecessors, constructs) = (successors.reversed(), vec![None; nodes.len()]);
        Self { labels: nodes, blocks, successors, predecessors, constructs }
    }

    /// The number of blocks.
    #[inline]
    pub fn len(&self) -> usize {
        self.labels.len()
    }

    /// Whether the function is only a declaration.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.labels.is_empty()
    }

    /// Every block, reachable or not, in the order of the binary.
    #[inline]
    pub fn blocks(&self) -> impl DoubleEndedIterator<Item = Block> + Clone + use<> {
        (0..self.len()).map(Block::new)
    }

    /// The label of `block`.
    #[inline]
    pub fn label(&self, block: Block) -> Id {
        self.labels[block.index()]
    }

    /// The block with this label, if the function had one.
    #[inline]
    pub fn block(&self, label: Id) -> Option<Block> {
        find_label(&self.blocks, &self.labels, label)
    }

    /// The blocks that `block` branches to.
    #[inline]
    pub fn successors(&self, block: Block) -> &[Block] {
        self.successors.edges(block)
    }

    /// The blocks that branch to `block`, reachable or not, in the order of the binary.
    #[inline]
    pub fn predecessors(&self, block: Block) -> &[Block] {
        self.predecessors.edges(block)
    }

    /// The construct that `block` is the header of.
    #[inline]
    pub fn construct(&self, block: Block) -> Option<Construct> {
        self.constructs[block.index()]
    }

    /// The reachable blocks, each before its successors except along back edges.
    pub fn reverse_postorder(&self) -> Vec<Block> {
        self.successors.reverse_postorder()
    }

    /// The reachable blocks and the merge blocks and continue targets that they name, in reverse
    /// post-order. The blocks of a construct stand together: header, body, continue construct.
    pub fn structured_order(&self) -> Vec<Block> {
        self.structural_graph().reverse_postorder()
    }

    /// The branches, and edges from each header to its continue target and merge block.
    pub(crate) fn structural_graph(&self) -> Graph {
        let mut graph = Graph::with_capacity(self.len());
        for ((_, branches), construct) in self.successors.nodes().zip(&self.constructs) {
            branches.iter().for_each(|to| graph.add_edge(*to));
            if let Some(construct) = construct {
                construct.continue_target().into_iter().for_each(|to| graph.add_edge(to));
                graph.add_edge(construct.merge);
            }
            graph.end_node();
        }
        graph
    }
}

fn index_labels(labels: &[Id]) -> HashIndex {
    HashIndex::of(labels.iter().map(|label| label.get()), labels.len())
}

#[inline]
fn find_label(index: &HashIndex, labels: &[Id], label: Id) -> Option<Block> {
    index.find(label.get(), |position| labels[position] == label).map(Block::new)
}
