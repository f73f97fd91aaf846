//! Aggressive dead-code elimination: everything is dead until an effect is found to need it.
//!
//! That includes control flow. A construct is live if anything in it is, or if a live phi tells its
//! paths apart; a branch is live with the construct that it heads, stands in or breaks out of. A
//! store to a local variable is live only if something live uses the variable.

use crate::analysis::Facts;
use crate::analysis::legality::{local_written_by, may_remove};
use crate::edit::prune::prune;
use crate::edit::variable_info::end_assignments_between;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use spirv_opt_core::{Block, Cfg, Id, Inst, IrContext, Op, Structure};

/// One mark for each instruction. A new generation clears them all at once.
#[derive(Default)]
pub(crate) struct Marks {
    generations: Vec<u32>,
    current: u32,
}

impl Marks {
    fn restart(&mut self, ctx: &IrContext) {
        self.current += 1;
        self.generations.resize(ctx.inst_limit(), 0);
    }

    #[inline]
    fn contains(&self, inst: Inst) -> bool {
        self.generations[inst.index()] == self.current
    }

    #[inline]
    fn insert(&mut self, inst: Inst) -> bool {
        std::mem::replace(&mut self.generations[inst.index()], self.current) != self.current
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
    marks.restart(ctx);
    let mut liveness = Liveness {
        ctx,
        cfg: &cfg,
        structure: &structure,
        marks,
        pending: Vec::with_capacity(128 + cfg.len()),
        candidates: Vec::with_capacity(128 + 8 * cfg.len()),
        live_constructs: vec![false; cfg.len()],
        undecided_constructs: cfg.blocks().filter_map(|block| cfg.construct(block)).count(),
        branches: cfg.blocks().map(|_| SmallVec::new()).collect(),
        stores: FxHashMap::default(),
        last_block: Id::NONE,
    };
    liveness.find_roots(facts);
    liveness.propagate();
    let Liveness { candidates, live_constructs, .. } = liveness;
    candidates
        .into_iter()
        .filter(|inst| !marks.contains(*inst))
        .for_each(|inst| ctx.kill_inst(inst));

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
    cfg: &'a Cfg,
    structure: &'a Structure,
    marks: &'a mut Marks,
    pending: Vec<Inst>,
    /// What goes unless it is marked.
    candidates: Vec<Inst>,
    /// By header.
    live_constructs: Vec<bool>,
    undecided_constructs: usize,
    /// For each header, the branches that are live if its construct is.
    branches: Vec<SmallVec<[Inst; 4]>>,
    /// The stores to each local variable that is not known to be live yet.
    stores: FxHashMap<Id, SmallVec<[Inst; 4]>>,
    last_block: Id,
}

impl Liveness<'_> {
    #[inline]
    fn mark(&mut self, inst: Inst) {
        if self.marks.insert(inst) {
            self.pending.push(inst);
        }
    }

    fn find_roots(&mut self, facts: &Facts) {
        let (ctx, cfg) = (self.ctx, self.cfg);
        // The construct that a branch to each block leaves or continues.
        let mut exit_of = vec![None; cfg.len()];
        for construct in cfg.blocks().filter_map(|block| cfg.construct(block)) {
            for exit in [construct.merge].into_iter().chain(construct.continue_target()) {
                exit_of[exit.index()] = Some(construct.header);
            }
            // Skipping a loop that never ends would run into `OpUnreachable`.
            if construct.is_loop() && cfg.predecessors(construct.merge).is_empty() {
                ctx.terminator(cfg.label(construct.header))
                    .into_iter()
                    .for_each(|it| self.mark(it));
            }
        }
        for block in cfg.blocks() {
            for inst in ctx.insts(cfg.label(block)) {
                match ctx.op(inst) {
                    op if op.is_branch() && !facts.structured => self.mark(inst),
                    Op::Branch | Op::BranchConditional | Op::Switch => {
                        self.register_branch(block, inst, &exit_of)
                    }
                    Op::SelectionMerge | Op::LoopMerge | Op::Unreachable => {}
                    Op::Store | Op::CopyMemory => self.register_store(facts, inst),

                    Op::ExtInst | Op::ExtInstWithForwardRefsKHR if ctx.debug_op(inst).is_some() => {
                    }
                    _ if may_remove(ctx, facts, inst) => self.candidates.push(inst),
                    _ => self.mark(inst),
                }
            }
        }
    }

    fn register_branch(&mut self, block: Block, branch: Inst, exit_of: &[Option<Block>]) {
        let owner = self.cfg.construct(block).map(|it| it.header).or(self.structure.parent(block));
        let Some(owner) = owner else { return self.mark(branch) };
        self.branches[owner.index()].push(branch);
        for left in self.cfg.successors(block).iter().filter_map(|to| exit_of[to.index()]) {
            // Entering a loop that is its own continue target does not leave it.
            let is_inside =
                self.cfg.construct(left).is_some_and(|it| self.structure.contains(it, block));
            if left != owner && is_inside {
                self.branches[left.index()].push(branch);
            }
        }
    }

    fn register_store(&mut self, facts: &Facts, store: Inst) {
        match local_written_by(self.ctx, facts, store) {
            Some(variable) => {
                self.stores.entry(variable).or_default().push(store);
                self.candidates.push(store);
            }
            None => self.mark(store),
        }
    }

    fn propagate(&mut self) {
        let ctx = self.ctx;
        while let Some(inst) = self.pending.pop() {
            ctx.id_operands(inst).for_each(|id| {
                if let Some(def) = ctx.def(id)
                    && self.marks.insert(def)
                    && ctx.block_of(def).is_some()
                {
                    self.pending.push(def);
                }
            });
            match ctx.op(inst) {
                Op::Phi => ctx
                    .phi_entries(inst)
                    .filter_map(|(_, from)| ctx.terminator(from))
                    .for_each(|it| self.mark(it)),
                Op::Variable => self
                    .stores
                    .remove(&ctx.result(inst))
                    .into_iter()
                    .flatten()
                    .for_each(|it| self.mark(it)),
                _ => {}
            }
            if self.undecided_constructs > 0
                && let Some(label) = ctx.block_of(inst)
            {
                let is_header_branch = ctx.op(inst).is_branch();
                if is_header_branch || std::mem::replace(&mut self.last_block, label) != label {
                    self.mark_constructs_around(label, is_header_branch);
                }
            }
        }
    }

    fn mark_constructs_around(&mut self, label: Id, including_own: bool) {
        let Some(block) = self.cfg.block(label) else { return };
        // What is in a loop's header runs on every iteration.
        let own = self.cfg.construct(block).filter(|it| including_own || it.is_loop());
        let mut next = own.map(|it| it.header).or(self.structure.parent(block));
        while let Some(header) = next.filter(|header| !self.live_constructs[header.index()]) {
            self.live_constructs[header.index()] = true;
            self.undecided_constructs -= 1;
            std::mem::take(&mut self.branches[header.index()])
                .into_iter()
                .for_each(|it| self.mark(it));
            next = self.structure.parent(header);
        }
    }
}
