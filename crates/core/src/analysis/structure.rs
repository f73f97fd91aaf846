//! How the structured constructs and loops of a function nest.

use super::{Block, Cfg, Dominators, Graph};
use std::sync::OnceLock;

/// What kind of branch a construct is built on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ConstructKind {
    /// `OpSelectionMerge` with `OpBranchConditional`.
    If,
    /// `OpSelectionMerge` with `OpSwitch`.
    Switch,
    /// `OpLoopMerge`.
    Loop {
        /// Where `continue` goes. It may be the header.
        continue_target: Block,
    },
}

/// A selection or a loop.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Construct {
    /// The block with the merge instruction.
    pub header: Block,
    /// The first block after the construct.
    pub merge: Block,
    /// What it is.
    pub kind: ConstructKind,
}

impl Construct {
    /// The continue target, if it is a loop.
    #[inline]
    pub fn continue_target(self) -> Option<Block> {
        match self.kind {
            ConstructKind::Loop { continue_target } => Some(continue_target),
            ConstructKind::If | ConstructKind::Switch => None,
        }
    }

    /// Whether it is a loop.
    #[inline]
    pub fn is_loop(self) -> bool {
        self.continue_target().is_some()
    }
}

/// The headers of the constructs around a block.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
struct Nesting {
    parent: Option<Block>,
    in_loop: Option<Block>,
    breakable: Option<Block>,
    in_continue: bool,
    depth: u32,
}

/// The constructs around each block, named by their headers; see [`Cfg::construct`].
///
/// A header counts as outside of its own construct, like the merge block.
#[derive(Clone, Debug)]
pub struct Structure {
    graph: Graph,
    order: OnceLock<Vec<Block>>,
    dominators: Dominators,
    nesting: Vec<Nesting>,
}

impl PartialEq for Structure {
    fn eq(&self, other: &Self) -> bool {
        (&self.graph, &self.dominators, &self.nesting)
            == (&other.graph, &other.dominators, &other.nesting)
    }
}

impl Structure {
    pub(crate) fn new(cfg: &Cfg) -> Self {
        let graph = cfg.structural_graph();
        let dominators = Dominators::new(&graph);
        let mut nesting = vec![Nesting::default(); cfg.len()];
        for block in dominators.preorder() {
            // The header of a construct is the immediate dominator of its merge and continue target.
            let Some(above) = dominators.immediate(block) else { continue };
            let mut here = nesting[above.index()];
            if let Some(construct) = cfg.construct(above).filter(|it| it.merge != block) {
                here.parent = Some(above);
                here.depth += 1;
                if construct.kind != ConstructKind::If {
                    here.breakable = Some(above);
                }
                if let Some(target) = construct.continue_target() {
                    here.in_loop = Some(above);
                    here.in_continue = target == block || target == above;
                }
            }
            nesting[block.index()] = here;
        }
        Self { graph, order: OnceLock::new(), dominators, nesting }
    }

    /// The same as [`Cfg::structured_order`].
    pub fn order(&self) -> &[Block] {
        self.order.get_or_init(|| self.graph.reverse_postorder())
    }

    /// Structural dominance, in which a header also leads to its merge block and continue target.
    pub fn dominators(&self) -> &Dominators {
        &self.dominators
    }

    /// The innermost construct around `block`.
    #[inline]
    pub fn parent(&self, block: Block) -> Option<Block> {
        self.nesting[block.index()].parent
    }

    /// The innermost loop around `block`.
    #[inline]
    pub fn enclosing_loop(&self, block: Block) -> Option<Block> {
        self.nesting[block.index()].in_loop
    }

    /// The innermost loop or switch around `block`: what a `break` there leaves.
    #[inline]
    pub fn enclosing_breakable(&self, block: Block) -> Option<Block> {
        self.nesting[block.index()].breakable
    }

    /// Whether `block` is in the continue construct of its innermost loop.
    #[inline]
    pub fn is_in_continue(&self, block: Block) -> bool {
        self.nesting[block.index()].in_continue
    }

    /// How many constructs are around `block`.
    #[inline]
    pub fn depth(&self, block: Block) -> u32 {
        self.nesting[block.index()].depth
    }

    /// Whether `block` is the header of `construct` or inside it, at any depth.
    #[inline]
    pub fn contains(&self, construct: Construct, block: Block) -> bool {
        self.dominators.dominates(construct.header, block)
            && !self.dominators.dominates(construct.merge, block)
    }
}
