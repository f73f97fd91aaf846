//! Aggressive dead-code elimination: everything is dead until an effect is found to need it.
//!
//! That includes control flow. A construct is live if anything in it is, or if a live phi tells its
//! paths apart; a branch is live with the construct that it heads, stands in or breaks out of. A
//! store to a local variable is live only if something live uses the variable.
//!
//! One walk backwards meets nearly every use before its definition. What it has passed over and
//! then finds a use for, as round a loop, is revived.

use crate::analysis::Facts;
use crate::analysis::legality::{local_written_by, may_remove};
use crate::edit::prune::prune;
use crate::edit::variable_info::end_assignments_between;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use spirv_opt_core::{Block, Cfg, Id, IdMap, Inst, IrContext, Op, Structure};

/// What is known of each id. The label of a block stands for the branch that ends it.
#[derive(Default)]
pub(crate) struct Marks {
    marks: IdMap<u32>,
    /// This run's mark for what the walk has passed over. One more means live, and less unseen.
    passed: u32,
}

impl Marks {
    fn restart(&mut self) {
        self.passed += 2;
    }

    #[inline]
    fn is_live(&self, id: Id) -> bool {
        self.marks[id] > self.passed
    }

    /// Returns whether `id` was passed over, so that its own needs are still to be followed.
    #[inline]
    fn set_live(&mut self, id: Id) -> bool {
        std::mem::replace(&mut self.marks[id], self.passed + 1) == self.passed
    }

    /// Returns whether `id` is live instead.
    #[inline]
    fn pass_over(&mut self, id: Id) -> bool {
        let mark = &mut self.marks[id];
        *mark = self.passed.max(*mark);
        *mark > self.passed
    }
}

/// What the removal of dead code did besides removing instructions.
#[derive(Clone, Copy, Default)]
pub(crate) struct Removal {
    /// Whole constructs went.
    pub(crate) changed_control_flow: bool,
}

/// `function` must be pruned, and stays so.
pub(crate) fn remove_dead_code(
    ctx: &mut IrContext,
    facts: &Facts,
    marks: &mut Marks,
    function: Id,
) -> Removal {
    let (cfg, structure) = (ctx.cfg(function), ctx.structure(function));
    marks.restart();
    let mut liveness = Liveness {
        ctx,
        facts,
        cfg: &cfg,
        structure: &structure,
        marks,
        revived: Vec::new(),
        candidates: Vec::new(),
        live_constructs: vec![false; cfg.len()],
        branches: FxHashMap::default(),
        stores: FxHashMap::default(),
    };
    liveness.walk();
    let Liveness { candidates, live_constructs, .. } = liveness;
    let dead = candidates.into_iter().rev().filter(|(_, needed_for)| !marks.is_live(*needed_for));
    dead.for_each(|(inst, _)| ctx.kill_inst(inst));

    let mut bypassed = Vec::new();
    for block in cfg.blocks() {
        let is_outermost =
            structure.parent(block).is_none_or(|parent| live_constructs[parent.index()]);
        if facts.structured
            && cfg.construct(block).is_some()
            && !live_constructs[block.index()]
            && is_outermost
        {
            bypassed.push(cfg.label(block));
        }
    }
    for &header in &bypassed {
        if let (Some(merge), Some(terminator)) = (ctx.merge(header), ctx.terminator(header)) {
            end_assignments_between(ctx, header, merge.block);
            ctx.kill_inst(merge.inst);
            ctx.rewrite(terminator, Op::Branch, [merge.block]);
        }
    }
    if !bypassed.is_empty() {
        prune(ctx, function);
    }
    Removal { changed_control_flow: !bypassed.is_empty() }
}

struct Liveness<'a> {
    ctx: &'a IrContext,
    facts: &'a Facts,
    cfg: &'a Cfg,
    structure: &'a Structure,
    marks: &'a mut Marks,
    /// What has turned out to be live after the walk passed over it.
    revived: Vec<Id>,
    /// What was passed over, and the id that it is live with: its result, or the variable it writes.
    candidates: Vec<(Inst, Id)>,
    /// By header.
    live_constructs: Vec<bool>,
    /// For each header, the blocks whose branch was passed over, and is live if the construct is.
    branches: FxHashMap<Block, SmallVec<[Id; 4]>>,
    /// The stores that were passed over, for each local variable.
    stores: FxHashMap<Id, SmallVec<[Inst; 4]>>,
}

impl Liveness<'_> {
    fn walk(&mut self) {
        let (ctx, cfg) = (self.ctx, self.cfg);
        // The construct that a branch to each block leaves or continues.
        let mut exit_of = vec![None; cfg.len()];
        for construct in cfg.blocks().filter_map(|block| cfg.construct(block)) {
            // A header that is its own continue target may be the merge block of another construct.
            let continue_target = construct.continue_target().filter(|it| *it != construct.header);
            for exit in [construct.merge].into_iter().chain(continue_target) {
                exit_of[exit.index()] = Some(construct.header);
            }
            // Skipping a loop that never ends would run into `OpUnreachable`.
            if construct.is_loop() && cfg.predecessors(construct.merge).is_empty() {
                self.mark(cfg.label(construct.header));
            }
        }
        for block in cfg.blocks().rev() {
            let mut has_live_code = false;
            for inst in ctx.insts_backwards(cfg.label(block)) {
                let needed_for = match ctx.op(inst) {
                    Op::Branch | Op::BranchConditional | Op::Switch => {
                        self.visit_branch(block, inst, &exit_of);
                        continue;
                    }
                    Op::SelectionMerge | Op::LoopMerge | Op::Unreachable => continue,
                    Op::Store | Op::CopyMemory => self.variable_to_wait_for(inst),
                    _ if ctx.debug_op(inst).is_some() => continue,
                    _ if self.marks.pass_over(ctx.result(inst)) => None,
                    // A variable that has to stay keeps its stores, though nothing reads it.
                    Op::Variable if !may_remove(ctx, self.facts, inst) => {
                        self.mark(ctx.result(inst));
                        continue;
                    }
                    _ => may_remove(ctx, self.facts, inst).then(|| ctx.result(inst)),
                };
                match needed_for {
                    Some(id) => self.candidates.push((inst, id)),
                    None => {
                        has_live_code = true;
                        self.mark_operands(inst);
                    }
                }
            }
            if has_live_code {
                self.mark_constructs_around(block, false);
            }
            while let Some(id) = self.revived.pop() {
                self.revive(id);
            }
        }
    }

    #[inline]
    fn mark(&mut self, id: Id) {
        if self.marks.set_live(id) {
            self.revived.push(id);
        }
    }

    /// Those of a phi include labels, and so the branches that lead to it.
    #[inline]
    fn mark_operands(&mut self, inst: Inst) {
        self.ctx.id_operands(inst).for_each(|id| self.mark(id));
    }

    /// The local variable that is all that `store` writes, unless that is known to be live.
    fn variable_to_wait_for(&mut self, store: Inst) -> Option<Id> {
        let variable = local_written_by(self.ctx, self.facts, store)?;
        (!self.marks.pass_over(variable)).then(|| {
            self.stores.entry(variable).or_default().push(store);
            variable
        })
    }

    #[inline]
    fn visit_branch(&mut self, block: Block, branch: Inst, exit_of: &[Option<Block>]) {
        let (cfg, structure, label) = (self.cfg, self.structure, self.cfg.label(block));
        let owner = cfg.construct(block).map(|it| it.header).or(structure.parent(block));
        let is_needed = self.marks.pass_over(label) || !self.facts.structured;
        let Some(owner) = owner.filter(|it| !is_needed && !self.live_constructs[it.index()]) else {
            self.marks.set_live(label);
            return self.mark_branch(block, branch);
        };
        // A back edge to the merge block of an earlier construct does not leave that.
        let is_left = |header: &Block| {
            *header != owner
                && cfg.construct(*header).is_some_and(|it| structure.contains(it, block))
        };
        let left =
            cfg.successors(block).iter().filter_map(|to| exit_of[to.index()]).filter(is_left);
        // A branch with no condition needs nothing that its own construct does not.
        for header in left.chain((self.ctx.op(branch) != Op::Branch).then_some(owner)) {
            match self.live_constructs[header.index()] {
                true => self.mark(label),
                false => self.branches.entry(header).or_default().push(label),
            }
        }
    }

    #[inline]
    fn mark_branch(&mut self, block: Block, branch: Inst) {
        if self.ctx.op(branch) != Op::Branch {
            self.mark(self.ctx.condition(branch));
        }
        self.mark_constructs_around(block, true);
    }

    fn revive(&mut self, id: Id) {
        let (ctx, cfg) = (self.ctx, self.cfg);
        if let Some((block, branch)) = cfg.block(id).zip(ctx.terminator(id)) {
            return self.mark_branch(block, branch);
        }
        for inst in ctx.def(id).into_iter().chain(self.stores.remove(&id).into_iter().flatten()) {
            self.mark_operands(inst);
            if let Some(block) = ctx.block_of(inst).and_then(|label| cfg.block(label)) {
                self.mark_constructs_around(block, false);
            }
        }
    }

    #[inline]
    fn mark_constructs_around(&mut self, block: Block, including_own: bool) {
        // What is in a loop's header runs on every iteration.
        let own = self.cfg.construct(block).filter(|it| including_own || it.is_loop());
        let mut next = own.map(|it| it.header).or(self.structure.parent(block));
        while let Some(header) = next.filter(|header| !self.live_constructs[header.index()]) {
            self.live_constructs[header.index()] = true;
            self.branches.remove(&header).into_iter().flatten().for_each(|label| self.mark(label));
            next = self.structure.parent(header);
        }
    }
}
