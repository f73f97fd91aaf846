//! The simplifier: one sweep down the dominator tree that folds, numbers values, forwards stores
//! to loads, and follows only the branches that can be taken.
//!
//! It folds only the instructions that have news of an edit, so that a second sweep, or one over
//! copies of simplified code, costs little.
//!
//! It never edits control flow. A branch that it decides is left with a constant condition for
//! `fold_branches`, which must run next, because phis have already forgotten the dead edges.

mod constants;
mod numbering;
mod phis;

pub(crate) use constants::replace_constant_phis;

use super::fold::{Folded, fold};
use super::memory::{Forwarded, MemoryState};
use crate::analysis::Facts;
use crate::analysis::branches::known_successor;
use crate::analysis::facts::Contents;
use crate::analysis::legality::{
    Behavior, Region, behavior, depends_on_active_set, is_tied_to_block, is_tied_to_loop,
    leaves_loop, may_forward, may_merge, may_remove, may_resize_load, may_speculate, region_of,
};
use crate::analysis::portability::may_fill_undefined;
use crate::edit::values::{replace_value, speculate};
use numbering::{Found, ValueTable};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use spirv_opt_core::{
    At, Block, Cfg, Decoration, Dominators, Id, Inst, IrContext, Op, View, words,
};

bitflags::bitflags! {
    /// What a sweep does.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub(crate) struct Simplify: u8 {
        /// Apply the folding rules, and simplify phis.
        const FOLD = 1 << 0;
        /// Reuse an equal value of the same block.
        const NUMBER_LOCALLY = 1 << 1;
        /// Reuse an equal value of any dominating block.
        const NUMBER = 1 << 2;
        /// Forward stores and loads to loads, and drop overwritten stores.
        const MEMORY = 1 << 3;
        /// Use what branch conditions imply, and ignore edges that are never taken.
        const BRANCHES = 1 << 4;
        /// Compute a value that two branches share before them, even if others do not need it.
        const HOIST = 1 << 5;
    }
}

/// How many times one instruction, with those that rules add for it, is folded in a sweep.
const FUEL: usize = 64;

/// What a sweep leaves behind.
#[derive(Clone, Copy, Default)]
pub(crate) struct Swept {
    /// A phi at the head of a loop went after its users were visited, so they may fold now.
    pub(crate) may_find_more: bool,
}

pub(crate) fn simplify(ctx: &mut IrContext, facts: &Facts, function: Id, what: Simplify) -> Swept {
    let (cfg, dominators) = (ctx.cfg(function), ctx.dominators(function));
    let expected_values = 48 + 8 * cfg.len();
    let mut sweep = Sweep {
        memory: what
            .contains(Simplify::MEMORY)
            .then(|| MemoryState::new(ctx, facts, &cfg, &dominators)),
        ctx,
        facts,
        what,
        function,
        cfg: &cfg,
        dominators: &dominators,
        has_loops: cfg.blocks().any(|block| cfg.construct(block).is_some_and(|it| it.is_loop())),
        block: Block::ENTRY,
        flow: vec![Flow::Unvisited; cfg.len()],
        may_stop: vec![false; cfg.len()],
        values: ValueTable::with_capacity(expected_values),
        conditions: FxHashMap::default(),
        indices: FxHashMap::default(),
        pending: Vec::new(),
        loop_phis: Vec::new(),
    };
    dominators.preorder().into_iter().for_each(|block| sweep.visit_block(block));
    Swept { may_find_more: sweep.revisit_loop_phis() }
}

/// Where control can go from a block.
#[derive(Clone, Copy, PartialEq)]
enum Flow {
    Unvisited,
    /// The block never runs.
    Nowhere,
    Only(Id),
    Anywhere,
}

struct Sweep<'a> {
    ctx: &'a mut IrContext,
    facts: &'a Facts,
    what: Simplify,
    function: Id,
    cfg: &'a Cfg,
    dominators: &'a Dominators,
    has_loops: bool,
    block: Block,
    flow: Vec<Flow>,
    /// Whether a block, as far as it is visited, has an instruction that may not return.
    may_stop: Vec<bool>,
    values: ValueTable,
    memory: Option<MemoryState>,
    /// The value that a condition has in the blocks that some block dominates.
    conditions: FxHashMap<Id, SmallVec<[(Block, bool); 2]>>,
    /// The one constant that stands for each 32-bit index, whatever its signedness.
    indices: FxHashMap<u64, Id>,
    pending: Vec<Inst>,
    /// Phis with an operand that came after them in the sweep.
    loop_phis: Vec<(Block, Inst)>,
}

impl Sweep<'_> {
    /// Whether control may pass from `from` to `to`, as far as the sweep has got.
    fn is_live_edge(&self, from: Block, to: Block) -> bool {
        match self.flow[from.index()] {
            Flow::Unvisited => self.dominators.is_reachable(from),
            Flow::Nowhere => false,
            Flow::Only(target) => target == self.cfg.label(to),
            Flow::Anywhere => true,
        }
    }

    fn visit_block(&mut self, block: Block) {
        let enters = |from: &Block| {
            self.is_live_edge(*from, block) && !self.dominators.dominates(block, *from)
        };
        if block != Block::ENTRY && !self.cfg.predecessors(block).iter().any(enters) {
            self.flow[block.index()] = Flow::Nowhere;
            return;
        }
        self.block = block;
        if let Some(memory) = &mut self.memory {
            memory.enter(self.dominators, block);
        }
        if self.what.contains(Simplify::BRANCHES) {
            self.learn_condition();
        }
        let label = self.cfg.label(block);
        let mut next = self.ctx.insts(label).next();
        while let Some(inst) = next {
            self.visit(inst);
            next = self.ctx.next(inst);
        }
        let decided = self.ctx.terminator(label).and_then(|it| known_successor(self.ctx, it));
        self.flow[block.index()] = decided
            .filter(|_| self.what.contains(Simplify::BRANCHES))
            .map_or(Flow::Anywhere, Flow::Only);
    }

    /// The value of the condition of `from`'s branch on the edge to `to`.
    fn condition_on_edge(&self, from: Block, to: Block) -> Option<(Id, bool)> {
        match self.ctx.view(self.ctx.terminator(self.cfg.label(from))?) {
            View::BranchConditional { condition, if_true, if_false } if if_true != if_false => {
                Some((condition, if_true == self.cfg.label(to)))
            }
            _ => None,
        }
    }

    fn learn_condition(&mut self) {
        let &[from] = self.cfg.predecessors(self.block) else { return };
        let Some((condition, holds)) = self.condition_on_edge(from, self.block) else { return };
        let implying = if holds { Op::LogicalAnd } else { Op::LogicalOr };
        let implied = self.ctx.def_if(condition, implying).map(|def| self.ctx.ids::<2>(def));
        for known in implied.into_iter().flatten().chain([condition]) {
            let facts = self.conditions.entry(known).or_default();
            facts.retain(|(block, _)| self.dominators.dominates(*block, self.block));
            if facts.is_empty() {
                facts.push((self.block, holds));
            }
        }
    }

    fn known_condition(&self, condition: Id, block: Block) -> Option<bool> {
        let facts = self.conditions.get(&condition)?;
        facts
            .iter()
            .find(|(from, _)| self.dominators.dominates(*from, block))
            .map(|(_, holds)| *holds)
    }

    fn visit(&mut self, first: Inst) {
        let mut fuel = FUEL;
        let mut next = Some(first);
        while let Some(inst) = next {
            if self.ctx.is_alive(inst) {
                fuel = fuel.saturating_sub(1);
                self.step(inst, fuel > 0 && self.what.contains(Simplify::FOLD));
            }
            next = self.pending.pop();
        }
    }

    fn step(&mut self, inst: Inst, may_fold: bool) {
        let op = self.ctx.op(inst);
        match op {
            Op::Phi if may_remove(self.ctx, self.facts, inst) => return self.visit_phi(inst),
            Op::Load => return self.visit_load(inst),
            Op::Variable
            | Op::UntypedVariableKHR
            | Op::Branch
            | Op::SelectionMerge
            | Op::LoopMerge => return,
            Op::ExtInst if self.ctx.debug_op(inst).is_some() => return,
            Op::Undef if may_fold => {
                let shared = self.ctx.undef(self.ctx.result_type(inst));
                return self.replace(inst, shared);
            }
            Op::BranchConditional
            | Op::Select
            | Op::LogicalAnd
            | Op::LogicalOr
            | Op::LogicalNot => self.apply_conditions(inst),
            Op::AccessChain | Op::InBoundsAccessChain if may_fold => self.unify_indices(inst),
            _ => {}
        }
        let behavior = behavior(self.ctx, self.facts, inst);
        if !behavior.is_removable() && op != Op::BranchConditional {
            return self.visit_effect(inst);
        }
        let is_redundant_copy = op == Op::CopyObject
            && self.what.intersects(Simplify::NUMBER | Simplify::NUMBER_LOCALLY);
        if ((may_fold && self.ctx.take_news(inst)) || is_redundant_copy) && self.try_fold(inst) {
            return;
        }
        if may_merge(op, behavior) {
            self.number(inst, 0);
        } else {
            self.visit_effect(inst);
        }
    }

    #[inline(never)]
    fn try_fold(&mut self, inst: Inst) -> bool {
        let used = self.ctx.ids::<4>(inst);
        let id_count = self.ctx.id_mask(inst).iter().take(4).take_while(|is_id| **is_id).count();
        let first_created = self.pending.len();
        match fold(self.ctx, self.facts, inst, &mut self.pending) {
            None => return false,
            Some(Folded::Value(value)) => self.replace(inst, value),
            Some(Folded::Rewritten) => {
                self.pending.push(inst);
                self.pending[first_created..].reverse();
                used.into_iter().take(id_count).for_each(|id| self.discard_if_unused(id));
            }
        }
        true
    }

    fn apply_conditions(&mut self, inst: Inst) {
        let count = if matches!(self.ctx.op(inst), Op::LogicalAnd | Op::LogicalOr) { 2 } else { 1 };
        for index in 0..count {
            if let Some(holds) = self.known_condition(self.ctx.id_at(inst, index), self.block) {
                let constant = self.ctx.bool_constant(holds);
                self.ctx.set_operand(inst, index, constant);
            }
        }
    }

    fn unify_indices(&mut self, chain: Inst) {
        for operand in 1..self.ctx.operands(chain).len() {
            let index = self.ctx.id_at(chain, operand);
            if let Some(def) = self.ctx.def_if(index, Op::Constant)
                && let &[value] = self.ctx.operands(def)
                && self.ctx.scalar_width(self.ctx.result_type(def)) == Some(32)
            {
                self.ctx.set_operand(
                    chain,
                    operand,
                    *self.indices.entry(value.into()).or_insert(index),
                );
            }
        }
    }

    fn visit_effect(&mut self, inst: Inst) {
        if self.ctx.op(inst).is_terminator() {
            return;
        }
        if let View::Store { pointer, value, access: [] } = self.ctx.view(inst)
            && self.what.contains(Simplify::FOLD)
            && self.ctx.def_op(value) == Op::Undef
            && may_fill_undefined(self.ctx, self.facts, self.ctx.type_of(value))
            && region_of(self.ctx, self.facts, pointer) != Region::Volatile
        {
            return self.ctx.kill_inst(inst);
        }
        self.may_stop[self.block.index()] |= self.ctx.debug_op(inst).is_none()
            && behavior(self.ctx, self.facts, inst)
                .contains(Behavior::WRITES | Behavior::CONVERGENT);
        if let Some(overwritten) =
            self.memory.as_mut().and_then(|it| it.execute(self.ctx, self.facts, inst))
        {
            self.ctx.kill_inst(overwritten);
        }
    }

    #[inline(never)]
    fn visit_load(&mut self, load: Inst) {
        let (View::Load { pointer, access }, Some(memory)) =
            (self.ctx.view(load), &mut self.memory)
        else {
            return;
        };
        if !may_remove(self.ctx, self.facts, load) {
            return self.visit_effect(load);
        }
        let (whole, path) = match memory.load(self.ctx, self.facts, pointer, access) {
            Forwarded::Stored(value, path) if may_forward(self.ctx, self.facts, value) => {
                (value, path)
            }
            Forwarded::Stored(..) | Forwarded::Nothing => return,
            Forwarded::Version(version) => {
                return self.widen(load, pointer).unwrap_or_else(|| self.number(load, version));
            }
        };
        if path.is_empty() {
            if self.ctx.type_of(whole) == self.ctx.result_type(load) {
                self.replace(load, whole);
            }
        } else if self.facts.is_plain_data(self.ctx, self.ctx.type_of(whole)) {
            self.ctx.rewrite(load, Op::CompositeExtract, words![whole].into_iter().chain(path));
            self.pending.push(load);
            self.discard_if_unused(pointer);
        }
    }

    /// Loads the whole of a read-only vector for one lane, so that the loads of all lanes share
    /// that. Where none does, it is narrowed again at the end.
    fn widen(&mut self, load: Inst, pointer: Id) -> Option<()> {
        let View::AccessChain { base, indices: [outer @ .., last] } = self.ctx.view_def(pointer)
        else {
            return None;
        };
        let lane = self
            .ctx
            .constant_u32(Id::new(*last))
            .filter(|_| self.what.contains(Simplify::FOLD | Simplify::NUMBER))?;
        let ty =
            self.ctx.type_at_indices(self.ctx.pointee_of(base), outer.iter().copied().map(Id::new));
        let class = self.ctx.storage_class_of(base)?;
        let is_worth_it = lane < self.ctx.lanes(ty).1
            && self.ctx.def_op(ty) == Op::TypeVector
            && self.facts.is_plain_data(self.ctx, ty)
            && !self.ctx.has_decoration(pointer, Decoration::NonUniform)
            && self.memory.as_mut()?.region(self.ctx, self.facts, pointer).0 == Region::ReadOnly
            && may_resize_load(self.ctx, self.facts, load);
        if !is_worth_it {
            return None;
        }
        let (at, outer) = (At::Before(load), SmallVec::<[u32; 6]>::from(outer));
        let mut vector = base;
        if !outer.is_empty() {
            let pointer_type = self.ctx.pointer_type(class, ty);
            vector = self.ctx.emit(
                at,
                Op::AccessChain,
                pointer_type,
                words![base].into_iter().chain(outer),
            );
        }
        let whole = self.ctx.emit(at, Op::Load, ty, [vector]);
        self.ctx.rewrite(load, Op::CompositeExtract, words![whole, lane]);
        self.discard_if_unused(pointer);
        let added =
            [Some(load), self.ctx.def(whole), self.ctx.def(vector).filter(|_| vector != base)];
        self.pending.extend(added.into_iter().flatten());
        Some(())
    }

    /// Replaces `inst` with an equal value that is available here, or records it as one.
    #[inline(always)]
    fn number(&mut self, inst: Inst, version: u32) {
        if !self.what.intersects(Simplify::NUMBER | Simplify::NUMBER_LOCALLY)
            && self.ctx.op(inst) != Op::Load
        {
            return;
        }
        if let Some(found) = self.values.find_or_insert(self.ctx, inst, version, self.block) {
            self.reuse(found, inst);
        }
    }

    /// Replaces `inst` with what was `found` if that is available here, or can be made so.
    #[inline(never)]
    fn reuse(&mut self, found: Found, inst: Inst) {
        let Found { inst: earlier, home, .. } = found;
        // A loaded handle may cross blocks for now, since `repair_uses` repeats it. A value that no
        // variable can hold would keep returns from being merged.
        let contents = self.facts.contents(self.ctx, self.ctx.result_type(inst));
        let stays_in_block = contents.contains(Contents::STORAGE_ONLY)
            || matches!(self.ctx.op(inst), Op::Phi | Op::SampledImage);
        let crosses_blocks = self.what.contains(Simplify::NUMBER) && !stays_in_block;
        if home == self.block
            || (crosses_blocks
                && if self.dominators.dominates(home, self.block) {
                    !self.is_stuck_in_loop(earlier, home)
                } else {
                    self.hoist(found)
                })
        {
            self.replace(inst, self.ctx.result(earlier));
        } else {
            self.values.supersede(found, inst, self.block);
        }
    }

    /// Whether `inst`, standing in `home`, would be in a loop that its result may not leave for
    /// this block.
    fn is_stuck_in_loop(&self, inst: Inst, home: Block) -> bool {
        self.has_loops
            && home != Block::ENTRY
            && is_tied_to_loop(self.ctx, self.facts, inst)
            && leaves_loop(self.cfg, &self.ctx.structure(self.function), home, self.block)
    }

    /// Moves what was `found` up to a block that also dominates this one, if that is safe and cheap.
    fn hoist(&mut self, found: Found) -> bool {
        const MAX_CLIMB: usize = 64;
        let Found { inst: earlier, home, .. } = found;
        let ancestors =
            std::iter::successors(Some(self.block), |block| self.dominators.immediate(*block));
        let Some(common) =
            ancestors.take(MAX_CLIMB).find(|block| self.dominators.dominates(*block, home))
        else {
            return false;
        };
        let is_arm = |block: Block| {
            self.cfg.predecessors(block) == [common] && !self.may_stop[block.index()]
        };
        let is_on_every_path =
            is_arm(home) && is_arm(self.block) && self.cfg.successors(common).len() == 2;
        let is_allowed = self.what.contains(Simplify::FOLD)
            && common != self.block
            && if may_speculate(self.ctx, self.facts, earlier) {
                let is_access =
                    self.ctx.op(earlier) == Op::Load || self.ctx.op(earlier).is_access_chain();
                is_access || is_on_every_path || self.what.contains(Simplify::HOIST)
            } else {
                // A handle is loaded again in each block that uses it.
                let is_handle = is_tied_to_block(self.ctx, self.ctx.result_type(earlier));
                is_on_every_path
                    && self.is_constant_read(earlier)
                    && (is_handle || !depends_on_active_set(self.ctx, self.facts, earlier))
            };
        let is_ready = |operand: Id| {
            let block = self.ctx.def_block(operand).and_then(|label| self.cfg.block(label));
            block.is_none_or(|block| self.dominators.dominates(block, common))
        };
        if !is_allowed
            || !self.ctx.id_operands(earlier).all(is_ready)
            || self.is_stuck_in_loop(earlier, common)
        {
            return false;
        }
        speculate(self.ctx, earlier, self.ctx.block_end(self.cfg.label(common)));
        self.values.supersede(found, earlier, common);
        true
    }

    fn is_constant_read(&self, inst: Inst) -> bool {
        matches!(self.ctx.view(inst), View::Load { pointer, .. }
            if region_of(self.ctx, self.facts, pointer) == Region::ReadOnly)
    }

    fn replace(&mut self, inst: Inst, value: Id) {
        let used: SmallVec<[Id; 4]> = self.ctx.id_operands(inst).take(4).collect();
        replace_value(self.ctx, inst, value);
        used.into_iter().for_each(|operand| self.discard_if_unused(operand));
    }

    /// Kills what a rewrite left unused, so that rules see which values have a sole user.
    fn discard_if_unused(&mut self, first: Id) {
        let mut candidates: SmallVec<[Id; 8]> = SmallVec::new();
        let mut next = Some(first);
        while let Some(id) = next {
            if let Some(def) = self.ctx.def(id)
                && !self.ctx.is_global(def)
                && self.ctx.is_unused(id)
                && behavior(self.ctx, self.facts, def).is_pure()
                && !matches!(self.ctx.op(def), Op::Variable | Op::Phi)
            {
                candidates.extend(self.ctx.id_operands(def));
                self.ctx.kill_inst(def);
            }
            next = candidates.pop();
        }
    }
}
