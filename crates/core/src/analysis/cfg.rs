//! The control-flow graph of a function.

use super::graph::Graph;
use super::{Construct, ConstructKind};
use crate::{Id, IrContext, Op};
use rustc_hash::FxHashMap;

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
    blocks: FxHashMap<Id, Block>,
    pub(super) successors: Graph,
    pub(super) predecessors: Graph,
    constructs: Vec<Option<Construct>>,
}

impl Cfg {
    pub(crate) fn new(ctx: &IrContext, function: Id) -> Self {
        let mut labels = Vec::with_capacity(32);
        labels.extend(ctx.blocks(function));
        let blocks: FxHashMap<Id, Block> =
            labels.iter().enumerate().map(|(index, label)| (*label, Block::new(index))).collect();
        let find = |label: Id| blocks.get(&label).copied();

        let mut successors = Graph::with_capacity(labels.len());
        let mut constructs = Vec::with_capacity(labels.len());
        let mut last_source = vec![usize::MAX; labels.len()];
        for (index, &label) in labels.iter().enumerate() {
            let targets = ctx.successors(label).filter_map(find);
            successors.push(
                targets
                    .filter(|to| std::mem::replace(&mut last_source[to.index()], index) != index),
            );
            constructs.push(ctx.merge(label).and_then(|merge| {
                let kind = match merge.continue_target {
                    Some(target) => ConstructKind::Loop { continue_target: find(target)? },
                    None if ctx.terminator(label).is_some_and(|it| ctx.op(it) == Op::Switch) => {
                        ConstructKind::Switch
                    }
                    None => ConstructKind::If,
                };
                Some(Construct { header: Block::new(index), merge: find(merge.block)?, kind })
            }));
        }
        Self { predecessors: successors.reversed(), labels, blocks, successors, constructs }
    }

    /// A graph of any other `nodes`, to find dominators in. The first is its entry.
    #[doc(hidden)]
    pub fn of_nodes(nodes: Vec<Id>, edges: &[(Id, Id)]) -> Self {
        let blocks: FxHashMap<Id, Block> =
            nodes.iter().enumerate().map(|(index, node)| (*node, Block::new(index))).collect();
        let mut edges: Vec<_> = edges.iter().map(|(from, to)| (blocks[from], blocks[to])).collect();
        edges.sort_unstable();
        edges.dedup();
        let successors = Graph::from_edges(nodes.len(), edges.iter().copied());
        let (predecessors, constructs) = (successors.reversed(), vec![None; nodes.len()]);
        Self { labels: nodes, blocks, successors, predecessors, constructs }
    }

    /// The number of blocks.
    pub fn len(&self) -> usize {
        self.labels.len()
    }

    /// Whether the function is only a declaration.
    pub fn is_empty(&self) -> bool {
        self.labels.is_empty()
    }

    /// Every block, reachable or not, in the order of the binary.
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
        self.blocks.get(&label).copied()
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
        for block in self.blocks() {
            let construct = self.construct(block);
            let named =
                [construct.and_then(Construct::continue_target), construct.map(|it| it.merge)];
            graph.push(self.successors(block).iter().copied().chain(named.into_iter().flatten()));
        }
        graph
    }
}
