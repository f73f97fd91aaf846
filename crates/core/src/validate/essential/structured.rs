//! The rules of structured control flow.
//!
//! The specification states them on the set of blocks of each construct, which is quadratic in the
//! nesting depth. Here each block gets its innermost construct from its structural dominator, and
//! each branch must stay in that construct or take one of its few exits.

use super::control_flow::{BlockInfo, Graphs};
use crate::analysis::Graph;
use crate::validate::Check;
use crate::validate::report::Fault;
use crate::{Block, Dominators, Id, IrContext};

/// How a block ends.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Exit {
    Branch,
    Conditional,
    Switch,
    /// It returns, ends the invocation or is never reached.
    Leaves,
}

/// The blocks that a merge instruction names.
#[derive(Clone, Copy)]
pub(crate) struct Header {
    pub(crate) merge: Block,
    pub(crate) continue_target: Option<Block>,
}

/// The constructs around a point, by their headers.
#[derive(Clone, Copy, Default)]
struct Nesting {
    innermost: Option<Block>,
    in_loop: Option<Block>,
    /// The innermost loop or switch.
    breakable: Option<Block>,
    /// The first block of the case, if `innermost` is a switch.
    case: Option<Block>,
    /// Whether it is in the continue construct of `in_loop`.
    in_continue: bool,
    /// Whether it is in the continue construct of any loop.
    under_continue: bool,
    depth: u32,
}

#[derive(Clone, Copy, Default)]
struct State {
    /// What is around the block. A header is outside of its own construct.
    nesting: Nesting,
    is_visited: bool,
    /// Whether an earlier merge instruction, conditional branch or switch names it.
    is_named: bool,
    is_case: bool,
    has_back_edge: bool,
    falls_to: Option<Block>,
    is_fallen_into: bool,
}

struct Structured<'a> {
    blocks: &'a [BlockInfo],
    graphs: &'a Graphs,
    dominators: Dominators,
    states: Vec<State>,
    max_nesting: u32,
}

/// Checks one function. `block_of` gives the block that has a label.
pub(crate) fn check(
    ctx: &IrContext,
    blocks: &[BlockInfo],
    graphs: &Graphs,
    max_nesting: u32,
    block_of: impl Fn(Id) -> Block,
) -> Check {
    let mut graph = Graph::with_capacity(blocks.len());
    for (index, info) in blocks.iter().enumerate() {
        // Whether a branch needs a merge can depend on the order of the walk. This one takes the
        // merge block, the continue target and then the targets in order, as spirv-val's does.
        let named =
            info.header.into_iter().flat_map(|it| it.continue_target.into_iter().chain([it.merge]));
        graph.push(graphs.successors.edges(Block::new(index)).iter().rev().copied().chain(named));
    }
    let dominators = Dominators::new(&graph);
    let order = graph.reverse_postorder();
    let mut function = Structured {
        blocks,
        graphs,
        dominators,
        states: vec![State::default(); blocks.len()],
        max_nesting,
    };
    let blame = |block: Block| move |fault: Fault| fault.at(blocks[block.index()].terminator);

    for &block in &order {
        function.nest(block).map_err(blame(block))?;
    }
    for &block in &order {
        function.branch(ctx, block).map_err(blame(block))?;
    }
    for &block in &order {
        let info = &blocks[block.index()];
        if info.exit == Exit::Switch {
            let targets: Vec<Block> = ctx.successors(info.label).map(&block_of).collect();
            function.case_order(&targets).map_err(blame(block))?;
        } else if info.header.is_some_and(|it| it.continue_target.is_some()) {
            require!(
                function.state(block).has_back_edge,
                "the loop {} has no back edge",
                info.label
            );
        }
    }
    if order.len() < blocks.len() { function.unreachable_cycles() } else { Ok(()) }
}

impl Structured<'_> {
    fn label(&self, block: Block) -> Id {
        self.blocks[block.index()].label
    }

    fn header(&self, block: Option<Block>) -> Option<Header> {
        self.blocks[block?.index()].header
    }

    fn state(&mut self, block: Block) -> &mut State {
        &mut self.states[block.index()]
    }

    /// What is around `next`, if it comes directly after `block` without leaving a construct.
    fn nesting_after(&self, block: Block, next: Option<Block>) -> Nesting {
        let (info, mut nesting) = (&self.blocks[block.index()], self.states[block.index()].nesting);
        let Some(header) = info.header else { return nesting };
        (nesting.innermost, nesting.case) = (Some(block), None);
        nesting.depth += 1;
        if let Some(target) = header.continue_target {
            (nesting.in_loop, nesting.breakable) = (Some(block), Some(block));
            nesting.in_continue = target == block || Some(target) == next;
            nesting.under_continue |= nesting.in_continue;
        } else if info.exit == Exit::Switch {
            (nesting.breakable, nesting.case) = (Some(block), next);
        }
        nesting
    }

    /// Finds what is around `block`, whose dominators are done, and checks its merge instruction.
    fn nest(&mut self, block: Block) -> Check {
        if let Some(above) = self.dominators.immediate(block) {
            let nesting = match self.header(Some(above)) {
                Some(header) if header.merge == block => self.state(above).nesting,
                _ => self.nesting_after(above, Some(block)),
            };
            let limit = self.max_nesting;
            require!(nesting.depth <= limit, "constructs nest at most {limit} deep");
            self.state(block).nesting = nesting;
        }
        let Some(header) = self.header(Some(block)) else { return Ok(()) };
        let inner_target = header.continue_target.filter(|it| *it != block);
        for named in inner_target.into_iter().chain([header.merge]) {
            require!(
                self.dominators.immediate(named) == Some(block),
                "the header {} does not structurally dominate {}",
                self.label(block),
                self.label(named)
            );
        }
        Ok(())
    }

    fn branch(&mut self, ctx: &IrContext, block: Block) -> Check {
        let (info, graphs) = (&self.blocks[block.index()], self.graphs);
        let (targets, here) = (graphs.successors.edges(block), self.nesting_after(block, None));
        self.state(block).is_visited = true;
        if let Some(header) = info.header {
            for named in header.continue_target.into_iter().chain([header.merge]) {
                self.state(named).is_named = true;
            }
        }
        let is_selection = info.header.is_some_and(|it| it.continue_target.is_none());
        match info.exit {
            Exit::Branch => {}
            Exit::Leaves => require!(
                !here.under_continue,
                "{} cannot be in a continue construct",
                ctx.op(info.terminator)
            ),
            Exit::Conditional => {
                let mut is_new =
                    |it: &&Block| !std::mem::replace(&mut self.state(**it).is_named, true);
                let new_targets = targets.iter().filter(&mut is_new).count();
                require!(is_selection || new_targets < 2, "this branch needs an OpSelectionMerge");
            }
            Exit::Switch => {
                require!(is_selection, "a switch needs an OpSelectionMerge");
                for &target in targets {
                    require!(
                        self.dominators.immediate(target) == Some(block),
                        "the switch does not structurally dominate its case {}",
                        self.label(target)
                    );
                    (self.state(target).is_named, self.state(target).is_case) = (true, true);
                }
            }
        }
        match targets.iter().find(|it| self.states[it.index()].is_visited) {
            Some(&header) => self.back_edge(block, here, header),
            None => targets.iter().try_for_each(|target| self.forward_edge(block, here, *target)),
        }
    }

    fn back_edge(&mut self, block: Block, here: Nesting, target: Block) -> Check {
        let label = self.label(target);
        let Some(header) = self.header(Some(target)).filter(|it| it.continue_target.is_some())
        else {
            reject!("this branches back to {label}, which is not a loop header");
        };
        require!(
            here.innermost == Some(target)
                && here.in_continue
                && (header.continue_target != Some(target) || block == target),
            "the back edge to {label} must end the loop's continue construct"
        );
        require!(
            !std::mem::replace(&mut self.state(target).has_back_edge, true),
            "the loop {label} has more than one back edge"
        );
        require!(
            self.graphs
                .successors
                .edges(block)
                .iter()
                .all(|it| [target, header.merge].contains(it)),
            "the block with the back edge can only branch to the loop's header and merge block"
        );
        Ok(())
    }

    fn forward_edge(&mut self, block: Block, here: Nesting, target: Block) -> Check {
        let merges_at_target = |header| self.header(header).is_some_and(|it| it.merge == target);
        if merges_at_target(here.in_loop)
            || self.header(here.in_loop).is_some_and(|it| it.continue_target == Some(target))
        {
            require!(
                !here.in_continue,
                "only the block with the back edge can leave a continue construct"
            );
            return Ok(());
        }
        if merges_at_target(here.innermost) || merges_at_target(here.breakable) {
            return Ok(());
        }
        let (there, label) = (self.states[target.index()], self.label(target));
        require!(
            (there.nesting.innermost, there.nesting.in_continue)
                == (here.innermost, here.in_continue),
            "the branch to {label} is not a structured way into or out of a construct"
        );
        // spirv-val follows only real branches when it looks for a fall-through.
        if let Some(case) = here.case.filter(|case| there.nesting.case != Some(*case))
            && self.graphs.dominators.is_reachable(block)
        {
            require!(there.is_case, "{label} is reached from two cases, but is not a case itself");
            match self.state(case).falls_to.replace(target) {
                Some(other) => {
                    require!(other == target, "a case can fall through to one other only")
                }
                None => require!(
                    !std::mem::replace(&mut self.state(target).is_fallen_into, true),
                    "two cases fall through to {label}"
                ),
            }
        }
        Ok(())
    }

    /// Checks that each case is listed just before the one it falls through to.
    fn case_order(&mut self, targets: &[Block]) -> Check {
        let Some((&default, cases)) = targets.split_first() else { return Ok(()) };
        let is_default_listed = cases.contains(&default);
        for (index, &case) in cases.iter().enumerate() {
            let next = cases.get(index + 1).copied();
            if next == Some(case) {
                continue;
            }
            let fallen_into = match self.state(case).falls_to {
                Some(target) if target == default && !is_default_listed => {
                    self.state(default).falls_to
                }
                other => other,
            };
            if let Some(target) = fallen_into {
                require!(
                    next == Some(target),
                    "the case {} falls through to {}, so it must be listed just before it",
                    self.label(case),
                    self.label(target)
                );
            }
        }
        Ok(())
    }

    /// Checks that even among unreachable blocks every cycle has a loop header, by peeling off
    /// the other blocks in topological order.
    fn unreachable_cycles(&self) -> Check {
        let is_candidate = |block: &Block| {
            !self.dominators.is_reachable(*block)
                && self.header(Some(*block)).is_none_or(|it| it.continue_target.is_none())
        };
        let candidates = (0..self.blocks.len()).map(Block::new).filter(is_candidate);
        let mut waiting = vec![0; self.blocks.len()];
        for block in candidates.clone() {
            waiting[block.index()] =
                self.graphs.predecessors.edges(block).iter().copied().filter(is_candidate).count();
        }
        let mut ready: Vec<Block> = candidates.filter(|it| waiting[it.index()] == 0).collect();
        while let Some(block) = ready.pop() {
            for next in self.graphs.successors.edges(block).iter().copied().filter(is_candidate) {
                waiting[next.index()] -= 1;
                if waiting[next.index()] == 0 {
                    ready.push(next);
                }
            }
        }
        if let Some(index) = waiting.iter().position(|count| *count != 0) {
            reject!(
                "a cycle without a loop header leads to the unreachable block {}",
                self.blocks[index].label
            );
        }
        Ok(())
    }
}
