//! Loops with one way in, one way round and one way out, and how often they run.

use super::Facts;
use super::evaluate::{Operation, Value, evaluate};
use super::facts::Contents;
use super::flow::{CONTINUE_TARGET, Cloner, is_reached_in_order, retarget, split_predecessors};
use super::values::code;
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;
use spirv_opt_core::{At, Block, Cfg, Dominators, Id, Inst, IrContext, Op, Structure, View};

/// The most instructions that the exit test may depend on.
const MAX_SLICE: usize = 32;

/// A structured loop that leaves only by one test that every iteration makes.
pub(crate) struct CountedLoop {
    pub(crate) header: Id,
    /// The block that enters it, and the block with the back edge.
    pub(crate) entry: Id,
    pub(crate) latch: Id,
    /// The conditional branch that may leave, and the value of its condition when it does.
    pub(crate) test: Inst,
    pub(crate) leaves_on: bool,
    /// Header first, in structured order.
    pub(crate) blocks: Vec<Id>,
    /// It has a `continue`, so its body is valid only in a loop of its own.
    pub(crate) has_continue: bool,
}

/// What running a loop's counters showed.
pub(crate) struct Trips {
    /// How often the back edge is taken.
    pub(crate) count: usize,
    /// Instructions in the loop, and in one iteration once the counters are constants.
    pub(crate) size: usize,
    pub(crate) remaining_size: usize,
}

impl CountedLoop {
    /// The loop at `header`, if it has this shape and can be unrolled.
    pub(crate) fn find(
        ctx: &IrContext,
        cfg: &Cfg,
        dominators: &Dominators,
        structure: &Structure,
        header: Block,
    ) -> Option<Self> {
        Self::find_any(ctx, cfg, dominators, structure, header).filter(|it| !it.has_continue)
    }

    /// Like [`CountedLoop::find`], but the loop may have a `continue`.
    pub(crate) fn find_any(
        ctx: &IrContext,
        cfg: &Cfg,
        dominators: &Dominators,
        structure: &Structure,
        header: Block,
    ) -> Option<Self> {
        let construct = cfg.construct(header)?;
        let continue_target = construct.continue_target()?;
        let (entry, latch) = match *cfg.predecessors(header) {
            [first, second] if dominators.dominates(header, second) => (first, second),
            [first, second] => (second, first),
            _ => return None,
        };
        // The way out may pass through a block of its own, as in `if (done) { break; }`.
        let (mut exit, mut tester) = (construct.merge, construct.merge);
        while tester == exit || cfg.successors(tester).len() == 1 {
            let &[before] = cfg.predecessors(tester) else { return None };
            (exit, tester) = (tester, Some(before).filter(|it| dominators.dominates(header, *it))?);
        }
        let test = ctx.terminator(cfg.label(tester))?;
        let View::BranchConditional { if_true, .. } = ctx.view(test) else { return None };
        let is_simple = dominators.dominates(tester, latch)
            && (tester == header || structure.parent(tester) == Some(header));
        // The test is decided in each copy. Any other construct would swallow what follows it.
        let is_unnested = |from: &Block| {
            [header, tester].contains(from)
                || (cfg.construct(*from).is_none()
                    && [Some(header), Some(tester)].contains(&structure.parent(*from)))
        };
        let has_continue = continue_target != header
            && !(is_reached_in_order(ctx, cfg.label(continue_target))
                && cfg.predecessors(continue_target).iter().all(is_unnested));
        // Peeling the loop that follows can have given this one a merge block that `cfg` lacks.
        if !is_simple || ctx.merge(cfg.label(header))?.block != cfg.label(construct.merge) {
            return None;
        }
        let inside = cfg
            .blocks()
            .skip(header.index())
            .take_while(|block| structure.contains(construct, *block));
        let blocks: Vec<Id> = inside.map(|block| cfg.label(block)).collect();
        let has_other_exit = |block: &Id| {
            ctx.terminator(*block).is_none_or(|it| ctx.op(it).is_return() || ctx.op(it).is_abort())
        };
        let [header, entry, latch] = [header, entry, latch].map(|block| cfg.label(block));
        (blocks.contains(&latch) && !blocks.iter().any(has_other_exit)).then_some(Self {
            header,
            entry,
            latch,
            test,
            leaves_on: if_true == cfg.label(exit),
            blocks,
            has_continue,
        })
    }

    fn code<'a>(&'a self, ctx: &'a IrContext) -> impl Iterator<Item = Inst> + 'a {
        self.blocks.iter().flat_map(|block| code(ctx, *block))
    }

    pub(crate) fn size(&self, ctx: &IrContext) -> usize {
        self.blocks.len() + self.code(ctx).count()
    }

    /// Whether it has no loop inside, and leaves straight from comparing a counter that goes by constant steps.
    pub(crate) fn is_plain_for_loop(&self, ctx: &IrContext) -> bool {
        let steps_evenly = |counter: Id| {
            let next = ctx.def_if(counter, Op::Phi).and_then(|phi| ctx.phi_value(phi, self.latch));
            next.is_some_and(|next| matches!(ctx.def_op(next), Op::IAdd | Op::ISub))
        };
        let has_counter = self
            .counters(ctx, self.condition(ctx))
            .is_some_and(|(phis, _)| phis.iter().all(|phi| steps_evenly(ctx.result(*phi))));
        let merge = ctx.merge(self.header).map(|merge| merge.block);
        has_counter
            && ctx.id_operands(self.test).any(|target| Some(target) == merge)
            && self.blocks[1..]
                .iter()
                .all(|block| ctx.merge(*block).is_none_or(|it| it.continue_target.is_none()))
    }

    /// Whether it picks an image or other handle by a computed index.
    pub(crate) fn indexes_handles(&self, ctx: &IrContext, facts: &Facts) -> bool {
        self.code(ctx).any(|inst| {
            matches!(ctx.view(inst), View::AccessChain { base, indices }
                if facts.contents(ctx, ctx.pointee_of(base)).intersects(Contents::HANDLE | Contents::LOGICAL_POINTER)
                    && indices.iter().any(|it| !ctx.is_constant(Id::new(*it))))
        })
    }

    /// The condition of the exit test.
    pub(crate) fn condition(&self, ctx: &IrContext) -> Id {
        ctx.id_at(self.test, 0)
    }

    /// The phis of the header that `condition` depends on, and the instructions that compute it
    /// and their next values, operands first.
    fn counters(&self, ctx: &IrContext, condition: Id) -> Option<(Vec<Inst>, Vec<Inst>)> {
        let (mut phis, mut steps, mut seen) = (Vec::new(), Vec::new(), FxHashSet::default());
        let mut roots = vec![condition];
        while let Some(root) = roots.pop() {
            let mut stack = vec![(root, false)];
            while let Some((id, has_operands)) = stack.pop() {
                let def = ctx.def(id)?;
                if has_operands {
                    steps.push(def);
                } else if ctx.is_constant(id) || !seen.insert(id) {
                    continue;
                } else if seen.len() > MAX_SLICE
                    || ctx.is_global(def)
                    || !ctx.effects(def).is_pure()
                {
                    return None;
                } else if ctx.op(def) == Op::Phi {
                    roots.push(
                        ctx.phi_value(def, self.latch)
                            .filter(|_| ctx.block_of(def) == Some(self.header))?,
                    );
                    phis.push(def);
                } else {
                    stack.push((id, true));
                    let arguments = &ctx.operands(def)[Operation::of(ctx, def).1..];
                    stack.extend(arguments.iter().map(|it| (Id::new(*it), false)));
                }
            }
        }
        Some((phis, steps))
    }

    /// Runs the counters, for at most `limit` iterations.
    pub(crate) fn trips(&self, ctx: &IrContext, facts: &Facts, limit: usize) -> Option<Trips> {
        let leaves = |_, holds| holds == self.leaves_on;
        let (count, known) = self.run_until(ctx, facts, self.condition(ctx), limit, leaves)?;
        Some(Trips { count, size: self.size(ctx), remaining_size: self.remaining_size(ctx, known) })
    }

    /// Shows `stop` the number of each iteration up to `limit` and the value of `condition` in it.
    /// Returns the number that it stopped at, and the ids whose values were known.
    pub(crate) fn run_until(
        &self,
        ctx: &IrContext,
        facts: &Facts,
        condition: Id,
        limit: usize,
        mut stop: impl FnMut(usize, bool) -> bool,
    ) -> Option<(usize, FxHashSet<Id>)> {
        let (phis, steps) = self.counters(ctx, condition)?;
        let mut values = FxHashMap::<Id, Value>::default();
        let value = |values: &FxHashMap<Id, Value>, id: Id| {
            values.get(&id).cloned().or_else(|| Value::of(ctx, id))
        };
        for count in 0..=limit {
            let from = if count == 0 { self.entry } else { self.latch };
            let next = phis
                .iter()
                .map(|phi| Some((ctx.result(*phi), value(&values, ctx.phi_value(*phi, from)?)?)));
            values.extend(next.collect::<Option<SmallVec<[_; 2]>>>()?);
            for &step in &steps {
                let (operation, first) = Operation::of(ctx, step);
                let arguments =
                    ctx.operands(step)[first..].iter().map(|it| value(&values, Id::new(*it)));
                let arguments: SmallVec<[Value; 3]> = arguments.collect::<Option<_>>()?;
                values.insert(
                    ctx.result(step),
                    evaluate(ctx, operation, ctx.result_type(step), &arguments, facts.floats)?,
                );
            }
            if stop(count, value(&values, condition)?.splat()? != 0) {
                return Some((count, values.into_keys().collect()));
            }
        }
        None
    }

    /// Estimates what is left of an iteration when `known` are constants.
    fn remaining_size(&self, ctx: &IrContext, mut known: FxHashSet<Id>) -> usize {
        let mut size = 0;
        for inst in self.code(ctx) {
            let is_known = |id: Id| {
                known.contains(&id) || ctx.is_constant(id) || ctx.def_op(id) == Op::ExtInstImport
            };
            let is_local =
                |id: Id| ctx.storage_class_of(id) == Some(spirv_opt_core::StorageClass::Function);
            let vanishes = match ctx.view(inst) {
                View::AccessChain { base, .. } => {
                    is_local(base) && ctx.id_operands(inst).skip(1).all(is_known)
                }
                View::Load { pointer, .. } | View::Store { pointer, .. } => {
                    size += usize::from(!known.contains(&pointer));
                    continue;
                }
                _ if matches!(ctx.op(inst), Op::Branch | Op::LoopMerge) || inst == self.test => {
                    continue;
                }
                _ if ctx.op(inst) == Op::Phi && ctx.block_of(inst) == Some(self.header) => continue,
                _ => ctx.effects(inst).is_pure() && ctx.id_operands(inst).all(is_known),
            };
            match ctx.op(inst) {
                _ if vanishes => _ = known.insert(ctx.result(inst)),
                // With the labels and branches of its arms.
                Op::SelectionMerge => size += 5,
                _ => size += 1,
            }
        }
        size
    }

    /// Puts `count` iterations before the loop, each with its exit test decided to stay, and then
    /// decides the loop's own test to leave.
    pub(crate) fn unroll(mut self, ctx: &mut IrContext, cloner: &mut Cloner, count: usize) {
        self.peel_staying(ctx, cloner, count);
        let leave = ctx.bool_constant(self.leaves_on);
        ctx.set_operand(self.test, 0, leave);
    }

    /// Puts `count` iterations before the loop. The caller knows that none of them leaves it, and
    /// folds their branches afterwards.
    pub(crate) fn peel_staying(&mut self, ctx: &mut IrContext, cloner: &mut Cloner, count: usize) {
        self.entry = self.insert_iterations(ctx, cloner, self.entry, count);
    }

    /// Makes each trip round the loop run `count` more iterations. The caller knows that none of
    /// those leaves it, and folds their branches afterwards.
    pub(crate) fn repeat_staying(&self, ctx: &mut IrContext, cloner: &mut Cloner, count: usize) {
        let Some(merge) = ctx.merge(self.header) else { return };
        let latch = self.insert_iterations(ctx, cloner, self.latch, count);
        let latch = split_predecessors(ctx, self.header, &[latch]);
        ctx.set_operand(merge.inst, CONTINUE_TARGET, latch);
    }

    /// Puts `count` iterations on the edge from `from` to the header. Returns the block that now
    /// branches to the header instead.
    fn insert_iterations(
        &self,
        ctx: &mut IrContext,
        cloner: &mut Cloner,
        from: Id,
        count: usize,
    ) -> Id {
        let Some(merge) = ctx.merge(self.header) else { return from };
        let phis: Vec<Inst> = ctx.phis(self.header).collect();
        let mut body = labels_and_contents(ctx, &self.blocks);
        body.retain(|it| !phis.contains(it) && *it != merge.inst);
        let value_from = |ctx: &IrContext, from: Id| {
            phis.iter()
                .map(|phi| ctx.phi_value(*phi, from).unwrap_or_default())
                .collect::<Vec<Id>>()
        };
        let (mut incoming, looped) = (value_from(ctx, from), value_from(ctx, self.latch));
        let stay = ctx.bool_constant(!self.leaves_on);
        let (mut last, mut links) = (from, Vec::new());
        for _ in 0..count {
            cloner.reset();
            phis.iter()
                .zip(&incoming)
                .for_each(|(phi, value)| cloner.map(ctx.result(*phi), *value));
            copy_blocks(ctx, cloner, &body, self.header);
            if let Some(test) =
                ctx.block_of(self.test).and_then(|it| ctx.terminator(cloner.get(it)))
            {
                ctx.set_operand(test, 0, stay);
            }
            links.push((last, cloner.get(self.header)));
            last = cloner.get(self.latch);
            retarget(ctx, last, cloner.get(self.header), self.header);
            incoming = looped.iter().map(|value| cloner.get(*value)).collect();
        }
        if let Some(&(_, first)) = links.first().filter(|_| from != self.latch) {
            // A construct that ended or continued at the header now does so at the first copy.
            let roles = ctx
                .uses(self.header)
                .filter(|it| ctx.op(it.inst).is_merge() && it.inst != merge.inst);
            roles.collect::<Vec<_>>().into_iter().for_each(|role| ctx.set_use(role, first));
        }
        // Only now, because `from` may be among the blocks that were copied.
        links.into_iter().for_each(|(from, next)| retarget(ctx, from, self.header, next));
        for (phi, value) in phis.into_iter().zip(incoming) {
            let entries =
                ctx.phi_entries(phi).map(|it| if it.1 == from { (value, last) } else { it });
            ctx.rewrite(phi, Op::Phi, entries.flat_map(<[Id; 2]>::from).collect::<Vec<_>>());
        }
        last
    }
}

/// The label of each of `blocks`, followed by its instructions.
pub(crate) fn labels_and_contents(ctx: &IrContext, blocks: &[Id]) -> Vec<Inst> {
    blocks.iter().flat_map(|block| ctx.def(*block).into_iter().chain(ctx.insts(*block))).collect()
}

/// Copies `body`, which is made of [`labels_and_contents`], to just before the block `place`.
pub(crate) fn copy_blocks(ctx: &mut IrContext, cloner: &mut Cloner, body: &[Inst], place: Id) {
    let before = At::Before(ctx.def(place).expect("the block is defined"));
    cloner.reserve(ctx, body);
    let mut at = before;
    for &inst in body {
        if ctx.op(inst) == Op::Label {
            let label = cloner.copy(ctx, inst, before);
            at = At::End(ctx.result(label));
        } else {
            cloner.copy(ctx, inst, at);
        }
    }
}
