//! Loops with one way in, one way round and one way out, and how often they run.

use super::Loop;
use super::stride::Stride;
use crate::analysis::Facts;
use crate::analysis::branches::is_reached_in_order;
use crate::analysis::evaluate::{Operation, Value, evaluate};
use crate::analysis::facts::Contents;
use crate::analysis::legality::may_evaluate;
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;
use spirv_opt_core::{Block, Cfg, Dominators, Id, Inst, IrContext, Op, Structure, View};

/// The most instructions that the exit test may depend on.
const MAX_SLICE: usize = 32;

/// The shape of a loop that leaves only by one test that every iteration makes.
#[derive(Clone, Copy)]
pub(crate) struct Counted {
    /// The block that enters it, and the block with the back edge.
    pub(crate) entry: Id,
    pub(crate) latch: Id,
    /// The conditional branch that may leave, and the value of its condition when it does.
    pub(crate) test: Inst,
    pub(crate) leaves_on: bool,

    /// It has a `continue`, so its body is valid only in a loop of its own.
    pub(crate) has_continue: bool,
}

/// How an attempt to count the trips of a loop ended.
pub(crate) struct Counting<T> {
    pub(crate) trips: Result<T, Uncounted>,
    /// How many instructions it ran.
    pub(crate) work: usize,
}

/// Why a loop has no trip count.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Uncounted {
    /// It depends on what is not constant.
    Unknown,
    /// The loop was still going when counting had to stop.
    TooLong,
}

impl Counted {
    /// The shape of the loop at `header`, as far as its branches tell.
    pub(super) fn find(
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
        let [entry, latch] = [entry, latch].map(|block| cfg.label(block));
        Some(Self { entry, latch, test, leaves_on: if_true == cfg.label(exit), has_continue })
    }

    /// The condition of the exit test.
    pub(crate) fn condition(&self, ctx: &IrContext) -> Id {
        ctx.condition(self.test)
    }
}

impl Loop {
    /// Whether no block returns or aborts, which is what [`Counted::find`] leaves open.
    pub(super) fn has_one_exit(&self, ctx: &IrContext) -> bool {
        let leaves = |block: &Id| {
            ctx.terminator(*block).is_none_or(|it| ctx.op(it).is_return() || ctx.op(it).is_abort())
        };
        self.counted.is_some_and(|it| self.blocks.contains(&it.latch))
            && !self.blocks.iter().any(leaves)
    }

    /// Whether it leaves straight from comparing a counter that goes by constant steps.
    pub(crate) fn is_plain_for_loop(&self, ctx: &IrContext) -> bool {
        let Some(counted) = self.counted else { return false };
        let steps_evenly = |counter: Id| {
            let next =
                ctx.def_if(counter, Op::Phi).and_then(|phi| ctx.phi_value(phi, counted.latch));
            next.is_some_and(|next| matches!(ctx.def_op(next), Op::IAdd | Op::ISub))
        };
        let has_counter = self
            .counters(ctx, counted.condition(ctx))
            .is_some_and(|(phis, _)| phis.iter().all(|phi| steps_evenly(ctx.result(*phi))));
        let merge = ctx.merge(self.header).map(|merge| merge.block);
        has_counter && ctx.id_operands(counted.test).any(|target| Some(target) == merge)
    }

    /// Whether its exit test depends only on constants and on phis of the header. Most loops fail
    /// this, and it takes no look at their body.
    pub(crate) fn has_counters(&self, ctx: &IrContext) -> bool {
        self.counted.is_some_and(|it| self.counters(ctx, it.condition(ctx)).is_some())
    }

    /// Whether it picks an image or other handle by a computed index.
    pub(crate) fn indexes_handles(&self, ctx: &IrContext, facts: &Facts) -> bool {
        self.code(ctx).any(|inst| {
            matches!(ctx.view(inst), View::AccessChain { base, indices }
                if facts.contents(ctx, ctx.pointee_of(base)).intersects(Contents::HANDLE | Contents::LOGICAL_POINTER)
                    && indices.iter().any(|it| !ctx.is_constant(Id::new(*it))))
        })
    }

    /// The phis of the header that `condition` depends on, and the instructions that compute it
    /// and their next values, operands first.
    fn counters(&self, ctx: &IrContext, condition: Id) -> Option<(Vec<Inst>, Vec<Inst>)> {
        let counted = self.counted?;
        let (mut phis, mut steps, mut seen) = (Vec::new(), Vec::new(), FxHashSet::default());
        seen.reserve(8);
        let mut roots = SmallVec::<[Id; 8]>::from_elem(condition, 1);
        while let Some(root) = roots.pop() {
            let mut stack = SmallVec::<[_; 16]>::from_elem((root, false), 1);
            while let Some((id, has_operands)) = stack.pop() {
                let def = ctx.def(id)?;
                if has_operands {
                    steps.push(def);
                } else if ctx.is_constant(id) || !seen.insert(id) {
                    continue;
                } else if seen.len() > MAX_SLICE || ctx.is_global(def) || !may_evaluate(ctx, def) {
                    return None;
                } else if ctx.op(def) == Op::Phi {
                    roots.push(
                        ctx.phi_value(def, counted.latch)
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

    /// Finds how often the back edge is taken, by running the counters for at most `limit`
    /// iterations. Those of a [`Stride`] take no running.
    pub(crate) fn trips(&self, ctx: &IrContext, facts: &Facts, limit: usize) -> Counting<usize> {
        match self.counted.and_then(|it| Run::new(ctx, self, it.condition(ctx))) {
            Some(mut run) => Counting { trips: run.until_exit(facts, limit), work: run.work },
            None => Counting { trips: Err(Uncounted::Unknown), work: 0 },
        }
    }

    /// Its trips, if they are at most `limit` and unrolling adds at most `allowance` instructions.
    pub(crate) fn trips_within(
        &self,
        ctx: &IrContext,
        facts: &Facts,
        limit: usize,
        allowance: usize,
    ) -> Option<usize> {
        let mut run = Run::new(ctx, self, self.counted?.condition(ctx))?;
        let count = run.until_exit(facts, limit).ok().filter(|count| *count <= limit)?;
        let Some(share) = (self.size(ctx) + allowance).checked_div(count) else { return Some(0) };
        let known = run.values.into_keys().collect();
        self.shrinks_to(ctx, run.counted, known, share).then_some(count)
    }

    /// The value of `condition` in each iteration, for as long as it is known.
    pub(crate) fn outcomes<'a>(
        &self,
        ctx: &'a IrContext,
        facts: &'a Facts,
        condition: Id,
    ) -> impl Iterator<Item = bool> + use<'a> {
        let mut run = Run::new(ctx, self, condition);
        std::iter::from_fn(move || run.as_mut()?.iterate(facts))
    }

    /// Estimates whether at most `limit` instructions are left of an iteration when `known` are constants.
    fn shrinks_to(
        &self,
        ctx: &IrContext,
        counted: Counted,
        mut known: FxHashSet<Id>,
        limit: usize,
    ) -> bool {
        let mut size = 0;
        for inst in self.code(ctx) {
            if size > limit {
                break;
            }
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
                _ if matches!(ctx.op(inst), Op::Branch | Op::LoopMerge) || inst == counted.test => {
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
        size <= limit
    }
}

/// The part of a loop that one condition depends on, run on constants.
struct Run<'a> {
    ctx: &'a IrContext,
    counted: Counted,
    condition: Id,
    phis: Vec<Inst>,
    steps: Vec<Inst>,
    values: FxHashMap<Id, Value>,
    /// How many instructions it has run, counting one for each iteration.
    work: usize,
}

impl<'a> Run<'a> {
    fn new(ctx: &'a IrContext, the_loop: &Loop, condition: Id) -> Option<Self> {
        let (counted, (phis, steps)) = (the_loop.counted?, the_loop.counters(ctx, condition)?);
        Some(Self { ctx, counted, condition, phis, steps, values: FxHashMap::default(), work: 0 })
    }

    fn value(&self, id: Id) -> Option<Value> {
        Value::given(self.ctx, &self.values, id)
    }

    /// Runs the next iteration, and returns the value of the condition in it.
    fn iterate(&mut self, facts: &Facts) -> Option<bool> {
        let ctx = self.ctx;
        let from = if self.work == 0 { self.counted.entry } else { self.counted.latch };
        self.work += 1 + self.steps.len();
        let incoming =
            |phi: &Inst| Some((ctx.result(*phi), self.value(ctx.phi_value(*phi, from)?)?));
        let next: SmallVec<[_; 2]> = self.phis.iter().map(incoming).collect::<Option<_>>()?;
        self.values.extend(next);
        for &step in &self.steps {
            let (operation, first) = Operation::of(ctx, step);
            let arguments = ctx.operands(step)[first..].iter().map(|it| self.value(Id::new(*it)));
            let arguments: SmallVec<[Value; 3]> = arguments.collect::<Option<_>>()?;
            let floats = facts.floats.of_result(ctx, ctx.result(step))?;
            let value = evaluate(ctx, operation, ctx.result_type(step), &arguments, floats)?;
            self.values.insert(ctx.result(step), value);
        }
        Some(self.value(self.condition)?.splat()? != 0)
    }

    /// How many iterations stay in the loop, whose exit test the condition has to be.
    fn until_exit(&mut self, facts: &Facts, limit: usize) -> Result<usize, Uncounted> {
        let mut skipped = 0;
        for count in 0..=limit {
            if self.iterate(facts).ok_or(Uncounted::Unknown)? == self.counted.leaves_on {
                return count.checked_add(skipped).ok_or(Uncounted::TooLong);
            } else if count == 0 {
                skipped = self.skip_ahead().unwrap_or(0);
            }
        }
        Err(Uncounted::TooLong)
    }

    /// Skips iterations in which the condition is sure to be what it just was, and returns how many.
    fn skip_ahead(&mut self) -> Option<usize> {
        let (&[phi], [_, _]) = (&self.phis[..], &self.steps[..]) else { return None };
        let next = self.ctx.phi_value(phi, self.counted.latch)?;
        let stride = Stride::find(self.ctx, self.ctx.result(phi), next, self.condition)?;
        let skipped = stride.steady_steps(self.value(stride.compared)?.splat()?);
        let count = usize::try_from(skipped).ok()?;
        let counter = self.values.get_mut(&next)?.lanes.first_mut()?;
        *counter = stride.advance(*counter, skipped);
        Some(count)
    }
}
