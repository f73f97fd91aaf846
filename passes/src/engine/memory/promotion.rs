//! SSA construction: a local variable that is only loaded and stored becomes values and phis.
//!
//! Each variable is handled on its own, in time proportional to its accesses and its dominance
//! frontier rather than to the function. A phi is made only when a load needs it. An access to a
//! part becomes an extract or an insert.
//!
//! Many variables that each meet in many places would need phis in proportion to the product. So a
//! variable whose phis outweigh its accesses is *costly*, and may stay in memory.

use super::kill_rest;
use super::parts::Part;
use crate::analysis::Facts;
use crate::analysis::facts::Contents;
use crate::analysis::frontier::Frontiers;
use crate::analysis::legality::may_promote;
use crate::analysis::pointers::Accesses;
use crate::analysis::types::has_explicit_layout;
use crate::edit::dominance::demote_phi;
use crate::edit::values::{recompute, replace_value};
use crate::edit::variable_info::{declarations, describe_value};
use crate::engine::budget;
use crate::limits::{FREE_EXPANSION, MAX_EXTRA_PHI_ENTRIES};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use spirv_opt_core::{
    At, Block, Cfg, Decoration, Dominators, Id, Inst, IrContext, Op, StorageClass, View,
};

/// Which variables to promote.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Promote {
    /// All that the budget can pay for.
    All,
    /// The costly ones only if they are few.
    WhereCheap,
    /// Also those that need a phi of handles. Call [`demote_handle_phis`] afterwards.
    EvenHandles,
    /// Those with one whole store, counting an initializer.
    SingleStore,
    /// Those from this id on whose type has an explicit layout, which Vulkan allows in no local.
    LaidOutSince(u32),
}

/// Returns whether any variable of `function` was promoted.
pub(crate) fn promote_variables(
    ctx: &mut IrContext,
    facts: &Facts,
    function: Id,
    which: Promote,
) -> bool {
    let candidate = |id: Id| Some((id, promotable_accesses(ctx, facts, id, which)?));
    let variables: Vec<(Id, Accesses)> =
        ctx.local_variables(function).filter_map(candidate).collect();
    if variables.is_empty() {
        return false;
    }
    let (cfg, dominators, revision) = (ctx.cfg(function), ctx.dominators(function), ctx.revision());
    let in_order = order_accesses(ctx, &cfg, &dominators, &variables);
    let mut promoter = Promoter {
        frontiers: Frontiers::new(&cfg, &dominators),
        which,
        cfg: &cfg,
        dominators: &dominators,
        joins: Vec::new(),
        definitions: Vec::new(),
        segments: Vec::new(),
        reaching: Vec::new(),
        after_phis: FxHashMap::default(),
    };
    let mut costly = Vec::new();
    for ((variable, accesses), ordered) in variables.iter().zip(&in_order) {
        match promoter.plan(ctx, *variable, ordered, 0) {
            Some(_) => promoter.promote(ctx, facts, *variable, accesses, ordered),
            None => costly.push((*variable, accesses, ordered)),
        }
    }
    // All or none, or else each round would promote some more.
    let mut spare = MAX_EXTRA_PHI_ENTRIES + in_order.iter().map(Vec::len).sum::<usize>();
    let are_few = costly.iter().all(|(variable, _, ordered)| {
        promoter.plan(ctx, *variable, ordered, spare).map(|excess| spare -= excess).is_some()
    });
    for (variable, accesses, ordered) in costly {
        let is_demanded = !matches!(which, Promote::WhereCheap | Promote::EvenHandles)
            || facts.must_be_static(ctx, ctx.pointee_of(variable));
        if !is_demanded && !are_few {
            log::debug!("{variable} stays in memory: its phis would outweigh the code");
            continue;
        }
        let affordable = budget::left(ctx);
        let excess = promoter.plan(ctx, variable, ordered, affordable);
        ctx.charge(excess.unwrap_or(affordable));
        if excess.is_some() {
            promoter.promote(ctx, facts, variable, accesses, ordered);
        } else if is_demanded {
            budget::give_up(ctx, "variables stay in memory");
        }
    }
    ctx.revision() != revision
}

/// Puts each phi that chooses a handle or pointer into a variable. Returns whether there were any.
pub(crate) fn demote_handle_phis(ctx: &mut IrContext, facts: &Facts, function: Id) -> bool {
    let phis = ctx.blocks(function).flat_map(|block| ctx.phis(block));
    let phis: Vec<Inst> =
        phis.filter(|phi| facts.must_be_static(ctx, ctx.result_type(*phi))).collect();
    phis.iter().for_each(|phi| demote_phi(ctx, function, *phi));
    !phis.is_empty()
}

fn promotable_accesses(
    ctx: &IrContext,
    facts: &Facts,
    variable: Id,
    which: Promote,
) -> Option<Accesses> {
    let ty = ctx.pointee_of(variable);
    let accesses = Accesses::of(ctx, variable)?;
    let is_initialized =
        matches!(ctx.view_def(variable), View::Variable { initializer: Some(_), .. });
    let is_wanted = match which {
        Promote::All | Promote::WhereCheap | Promote::EvenHandles => true,
        Promote::SingleStore => accesses.stores.len() + usize::from(is_initialized) <= 1,
        Promote::LaidOutSince(first) => variable.get() >= first && has_explicit_layout(ctx, ty),
    };
    let is_possible = may_promote(ctx, facts, variable)
        && accesses.chains.iter().all(|chain| Part::of(ctx, ty, ctx.result(*chain)).is_some());
    (is_wanted && is_possible).then_some(accesses)
}

/// For each variable, its reachable loads and stores in the dominator tree's pre-order.
fn order_accesses(
    ctx: &IrContext,
    cfg: &Cfg,
    dominators: &Dominators,
    variables: &[(Id, Accesses)],
) -> Vec<Vec<(Block, Inst)>> {
    let mut owners = FxHashMap::with_capacity_and_hasher(variables.len() * 2, Default::default());
    for (index, (variable, accesses)) in variables.iter().enumerate() {
        owners.insert(*variable, index);
        owners.extend(accesses.chains.iter().map(|chain| (ctx.result(*chain), index)));
    }
    let mut ordered: Vec<_> = variables
        .iter()
        .map(|(_, it)| Vec::with_capacity(it.loads.len() + it.stores.len()))
        .collect();
    for block in dominators.preorder() {
        for inst in
            ctx.insts(cfg.label(block)).filter(|inst| matches!(ctx.op(*inst), Op::Load | Op::Store))
        {
            if let Some(&index) = owners.get(&ctx.pointer(inst)) {
                ordered[index].push((block, inst));
            }
        }
    }
    ordered
}

/// Whether `access` needs the value that `variable` had: all do but a store to the whole.
fn reads(ctx: &IrContext, access: Inst, variable: Id) -> bool {
    ctx.op(access) == Op::Load || ctx.pointer(access) != variable
}

/// A point where the variable gets a value. Number 0 is the start of the function.
#[derive(Clone, Copy)]
struct Definition {
    block: Block,
    is_phi: bool,
    /// [`Id::NONE`] until it is known or needed.
    value: Id,
}

struct Promoter<'a> {
    which: Promote,
    cfg: &'a Cfg,
    dominators: &'a Dominators,
    frontiers: Frontiers<'a>,
    joins: Vec<Block>,
    definitions: Vec<Definition>,
    /// From each position in the pre-order on, the definition that reaches the ends of blocks.
    segments: Vec<(usize, usize)>,
    /// For each access, the definition that reaches it.
    reaching: Vec<usize>,
    /// Where the phis of a block end. New ones go first, so that stays.
    after_phis: FxHashMap<Block, At>,
}

/// The variable being rewritten.
struct Variable {
    id: Id,
    ty: Id,
    /// The phis that are needed but not yet made.
    wanted: Vec<usize>,
}

impl Promoter<'_> {
    /// Finds where `variable` gets its values. Returns by how many joins and phi entries that
    /// outweighs its accesses, or gives up if that is over `max_excess`.
    fn plan(
        &mut self,
        ctx: &IrContext,
        variable: Id,
        ordered: &[(Block, Inst)],
        max_excess: usize,
    ) -> Option<usize> {
        let share = FREE_EXPANSION * (ordered.len() + 2);
        let limit = share + max_excess;
        self.find_joins(ctx, variable, ordered, limit).then_some(())?;
        self.find_reaching_definitions(ctx, ordered);
        let entries = |block: Block| self.cfg.predecessors(block).len();
        if self.joins.iter().map(|join| 1 + entries(*join)).sum::<usize>() <= share {
            return Some(0);
        }
        // Only the phis that something reads are made.
        let reads = ordered.iter().zip(&self.reaching).filter(|(it, _)| reads(ctx, it.1, variable));
        let mut pending: Vec<usize> = reads.map(|(_, reaching)| *reaching).collect();
        let (mut cost, mut is_counted) = (self.joins.len(), vec![false; self.definitions.len()]);
        while let Some(index) = pending.pop() {
            let Definition { block, is_phi, .. } = self.definitions[index];
            if is_phi && !std::mem::replace(&mut is_counted[index], true) {
                cost = Some(cost + entries(block)).filter(|cost| *cost <= limit)?;
                pending
                    .extend(self.cfg.predecessors(block).iter().filter_map(|it| self.at_end(*it)));
            }
        }
        Some(cost.saturating_sub(share))
    }

    /// Follows the last [`Promoter::plan`].
    fn promote(
        &mut self,
        ctx: &mut IrContext,
        facts: &Facts,
        id: Id,
        accesses: &Accesses,
        ordered: &[(Block, Inst)],
    ) {
        let ty = ctx.pointee_of(id);
        let forbids_phi =
            facts.contents(ctx, ty).intersects(Contents::HANDLE | Contents::LOGICAL_POINTER)
                && !(self.which == Promote::EvenHandles && facts.must_be_static(ctx, ty));
        let reads_phi = |((_, inst), reaching): (&(Block, Inst), &usize)| {
            self.definitions[*reaching].is_phi && reads(ctx, *inst, id)
        };
        if forbids_phi && ordered.iter().zip(&self.reaching).any(reads_phi) {
            return forward_only_value(ctx, id, accesses);
        }

        let declarations = declarations(ctx, id);
        let mut variable = Variable { id, ty, wanted: Vec::new() };
        if let View::Variable { initializer: Some(value), .. } = ctx.view_def(id) {
            self.definitions[0].value = value;
            declarations.iter().for_each(|it| describe_value(ctx, *it, At::After(*it), value));
        }
        let mut stores = (1..self.definitions.len())
            .filter(|it| !self.definitions[*it].is_phi)
            .collect::<SmallVec<[usize; 8]>>()
            .into_iter();
        for (index, &(_, inst)) in ordered.iter().enumerate() {
            let (pointer, reaching) = (ctx.pointer(inst), self.reaching[index]);
            let part = if pointer == id { None } else { Part::of(ctx, ty, pointer) };
            let View::Store { mut value, .. } = ctx.view(inst) else {
                let whole = self.value(ctx, &mut variable, reaching);
                match part {
                    Some(part) => part.load(ctx, inst, whole),
                    None => replace_value(ctx, inst, whole),
                }
                continue;
            };
            if let Some(part) = part {
                let whole = self.value(ctx, &mut variable, reaching);
                value = part.insert(ctx, At::Before(inst), ty, whole, value);
                ctx.clone_decorations(id, value, |it| {
                    it.kind == Decoration::RelaxedPrecision && !part.is_whole()
                });
            }
            self.definitions[stores.next().unwrap_or(0)].value = value;
            declarations.iter().for_each(|it| describe_value(ctx, *it, At::Before(inst), value));
        }
        while let Some(definition) = variable.wanted.pop() {
            let Definition { block, value, .. } = self.definitions[definition];
            self.make_phi(ctx, &mut variable, block, value);
            for &declaration in &declarations {
                let start = || ctx.block_start(self.cfg.label(block));
                let at = *self.after_phis.entry(block).or_insert_with(start);
                describe_value(ctx, declaration, at, value);
            }
        }
        for &unreachable in &accesses.loads {
            if ctx.is_alive(unreachable) && ctx.op(unreachable) == Op::Load {
                let nothing = ctx.undef(ctx.result_type(unreachable));
                ctx.replace_def(ctx.result(unreachable), nothing);
            }
        }
        kill_rest(ctx, accesses);
        ctx.kill_def(id);
    }

    /// Finds the blocks that may need a phi, unless they are more than `limit`.
    fn find_joins(
        &mut self,
        ctx: &IrContext,
        variable: Id,
        ordered: &[(Block, Inst)],
        limit: usize,
    ) -> bool {
        let dominators = self.dominators;
        let starts_afresh = |run: &[(Block, Inst)]| !reads(ctx, run[0].1, variable);
        if ordered.chunk_by(|a, b| a.0 == b.0).all(starts_afresh) {
            self.joins.clear();
            return true;
        }
        // If a store to all of it comes before every other access, only what lies below matters.
        let (first, last) = (ordered[0].0, ordered[ordered.len() - 1].0);
        let is_confined = starts_afresh(ordered) && dominators.dominates(first, last);
        let is_relevant =
            |join| !is_confined || (join != first && dominators.dominates(first, join));
        let stores = ordered.iter().filter(|it| ctx.op(it.1) == Op::Store).map(|it| it.0);
        let is_complete = self.frontiers.iterate(stores, is_relevant, limit, &mut self.joins);
        self.joins.sort_unstable_by_key(|block| dominators.span(*block).start);
        is_complete
    }

    /// Walks down the dominator tree, visiting only the blocks with an access or a possible phi.
    fn find_reaching_definitions(&mut self, ctx: &IrContext, ordered: &[(Block, Inst)]) {
        let dominators = self.dominators;
        let is_store = |inst: Inst| ctx.op(inst) == Op::Store;
        self.definitions.clear();
        self.definitions.push(Definition { block: Block::ENTRY, is_phi: false, value: Id::NONE });
        self.segments.clear();
        self.segments.push((0, 0));
        self.reaching.clear();

        let mut open = SmallVec::<[usize; 16]>::new();
        let (mut joins, mut accesses) = (self.joins.iter().peekable(), ordered.iter().peekable());
        loop {
            let position = |block: Block| dominators.span(block).start;
            let join = joins.next_if(|join| {
                accesses.peek().is_none_or(|it| position(**join) <= position(it.0))
            });
            let event = join
                .map(|block| (*block, None))
                .or_else(|| accesses.next().map(|it| (it.0, Some(it.1))));
            while let Some(&last) = open.last()
                && event.is_none_or(|(block, _)| {
                    !dominators.dominates(self.definitions[last].block, block)
                })
            {
                open.pop();
                self.segments.push((
                    dominators.span(self.definitions[last].block).end,
                    open.last().copied().unwrap_or(0),
                ));
            }
            let Some((block, access)) = event else { break };
            if access.is_some() {
                self.reaching.push(open.last().copied().unwrap_or(0));
            }
            if access.is_none_or(is_store) {
                open.push(self.definitions.len());
                self.segments.push((position(block), self.definitions.len()));
                self.definitions.push(Definition {
                    block,
                    is_phi: access.is_none(),
                    value: Id::NONE,
                });
            }
        }
    }

    /// The definition that reaches the end of `block`, if that can run.
    fn at_end(&self, block: Block) -> Option<usize> {
        let position = self.dominators.span(block).start;
        let segment = self.segments.partition_point(|(start, _)| *start <= position) - 1;
        self.dominators.is_reachable(block).then_some(self.segments[segment].1)
    }

    fn value(&mut self, ctx: &mut IrContext, variable: &mut Variable, index: usize) -> Id {
        let definition = &mut self.definitions[index];
        if definition.value == Id::NONE {
            definition.value =
                if definition.is_phi { ctx.fresh_id() } else { ctx.undef(variable.ty) };
            variable.wanted.extend(definition.is_phi.then_some(index));
        }
        definition.value
    }

    fn make_phi(&mut self, ctx: &mut IrContext, variable: &mut Variable, block: Block, phi: Id) {
        let mut entries = SmallVec::<[Id; 8]>::new();
        for &predecessor in self.cfg.predecessors(block) {
            let value = match self.at_end(predecessor) {
                Some(definition) => self.value(ctx, variable, definition),
                None => ctx.undef(variable.ty),
            };
            entries.extend([value, self.cfg.label(predecessor)]);
        }
        ctx.define(At::Start(self.cfg.label(block)), Op::Phi, variable.ty, phi, entries);
        ctx.clone_decorations(variable.id, phi, |it| it.kind == Decoration::RelaxedPrecision);
    }
}

/// No phi may choose a handle or pointer. But if every store puts the same module-scope variable,
/// or the same descriptor, into `variable`, each load can name that instead.
fn forward_only_value(ctx: &mut IrContext, variable: Id, accesses: &Accesses) {
    let source = |store: &Inst| {
        let value = ctx.stored_value(*store);
        let global = match ctx.view_def(value) {
            View::Load { pointer, .. }
                if ctx.storage_class_of(pointer) == Some(StorageClass::UniformConstant) =>
            {
                pointer
            }
            _ => value,
        };
        ctx.def(global).is_some_and(|def| ctx.is_global(def)).then_some((global, value))
    };
    let mut defined =
        accesses.stores.iter().filter(|store| ctx.def_op(ctx.stored_value(**store)) != Op::Undef);
    let Some((global, value)) = defined.next().and_then(source) else { return };
    let is_uninitialized =
        matches!(ctx.view_def(variable), View::Variable { initializer: None, .. });
    if !is_uninitialized
        || !accesses.chains.is_empty()
        || !defined.all(|it| source(it).is_some_and(|it| it.0 == global))
    {
        return;
    }
    for &load in &accesses.loads {
        let reloaded = ctx
            .def(value)
            .filter(|_| value != global)
            .map(|def| recompute(ctx, def, At::Before(load)));
        replace_value(ctx, load, reloaded.unwrap_or(value));
    }
    kill_rest(ctx, accesses);
    ctx.kill_def(variable);
}
