//! The most iterations that a loop of any shape can start.
//!
//! The loop is run on the values that follow from constants. A branch on any other goes both ways.

use super::{Counting, Loop, Uncounted};
use crate::analysis::Facts;
use crate::analysis::branches::successor_given;
use crate::analysis::evaluate::{Number, Operation, Value, evaluate};
use crate::analysis::legality::may_evaluate;
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::{SmallVec, smallvec};
use spirv_opt_core::{GlslOp, Id, Inst, IrContext, Op, View};

/// How many inserts a lane is traced through.
const MAX_INSERTS: usize = 16;

/// The iteration from which the back edge cannot be reached.
pub(crate) struct LastIteration {
    /// Its number, from 1.
    pub(crate) number: usize,
    /// What it is known to compute.
    pub(crate) values: FxHashMap<Id, Value>,
}

impl Loop {
    /// Runs the loop to its end, for at most `limit` iterations.
    pub(crate) fn last_iteration(
        &self,
        ctx: &IrContext,
        facts: &Facts,
        limit: usize,
    ) -> Counting<LastIteration> {
        let entries = ctx.predecessors(self.header).filter(|it| !self.has_block(*it));
        let edges = entries.map(|from| (from, self.header)).collect();
        let mut last = Iteration {
            ctx,
            facts,
            values: FxHashMap::default(),
            lanes: FxHashMap::default(),
            edges,
        };
        let size = self.size(ctx);
        for number in 1..=limit {
            let (next, work) = (last.next(self), number * size);
            if !next.reaches(self.header) {
                return Counting { trips: Ok(LastIteration { number, values: next.values }), work };
            } else if (&next.values, &next.lanes, &next.edges)
                == (&last.values, &last.lanes, &last.edges)
            {
                return Counting { trips: Err(Uncounted::Unknown), work };
            }
            last = next;
        }
        Counting { trips: Err(Uncounted::TooLong), work: limit * size }
    }
}

/// What is known of one iteration.
struct Iteration<'a> {
    ctx: &'a IrContext,
    facts: &'a Facts,
    values: FxHashMap<Id, Value>,
    /// The known lanes of the vector phis that are not known whole.
    lanes: FxHashMap<(Id, u32), Value>,
    /// The edges that it may take.
    edges: FxHashSet<(Id, Id)>,
}

impl Iteration<'_> {
    fn next(&self, the_loop: &Loop) -> Self {
        let (ctx, facts) = (self.ctx, self.facts);
        let (values, lanes, edges) = Default::default();
        let mut next = Self { ctx, facts, values, lanes, edges };
        for &block in &the_loop.blocks {
            let is_header = block == the_loop.header;
            if !is_header && !next.reaches(block) {
                continue;
            }
            let heads_inner_loop = ctx.merge(block).is_some_and(|it| it.continue_target.is_some());
            for inst in ctx.insts(block) {
                let result = ctx.result(inst);
                if ctx.op(inst) != Op::Phi {
                    next.values.extend(next.computed(inst).map(|value| (result, value)));
                } else if is_header || !heads_inner_loop {
                    let before = if is_header { self } else { &next };
                    let (whole, count) = (
                        before.joined(inst, |it| before.value(it)),
                        ctx.lanes(ctx.result_type(inst)).1,
                    );
                    let lane = |lane| {
                        Some(((result, lane), before.joined(inst, |it| before.lane(it, lane))?))
                    };
                    let lanes: Vec<_> = (0..count)
                        .filter(|_| count > 1 && whole.is_none())
                        .filter_map(lane)
                        .collect();
                    next.lanes.extend(lanes);
                    next.values.extend(whole.map(|value| (result, value)));
                }
            }
            let taken = ctx.terminator(block).and_then(|it| next.only_target(it));
            let targets = ctx.successors(block).filter(|to| taken.is_none_or(|it| it == *to));
            next.edges.extend(targets.map(|to| (block, to)));
        }
        next
    }

    fn reaches(&self, block: Id) -> bool {
        self.ctx.predecessors(block).any(|from| self.edges.contains(&(from, block)))
    }

    fn value(&self, id: Id) -> Option<Value> {
        Value::given(self.ctx, &self.values, id)
    }

    fn bits(&self, id: Id) -> Option<u64> {
        self.value(id)?.splat()
    }

    /// One lane of `vector`, which may be a counter by itself.
    fn lane(&self, mut vector: Id, lane: u32) -> Option<Value> {
        for _ in 0..MAX_INSERTS {
            match self.ctx.view_def(vector) {
                View::Insert { object, path, .. } if path == [lane] => return self.value(object),
                View::Insert { composite, .. } => vector = composite,
                View::Construct { parts }
                    if parts.len() == self.ctx.lanes(self.ctx.type_of(vector)).1 as usize =>
                {
                    return self.value(Id::new(*parts.get(lane as usize)?));
                }
                _ => break,
            }
        }
        self.lanes.get(&(vector, lane)).cloned().or_else(|| {
            let Value { number, lanes } = self.value(vector)?;
            Some(Value { number, lanes: smallvec![*lanes.get(lane as usize)?] })
        })
    }

    /// What `read` gives for the values of `phi`, if all the edges that may be taken agree on that.
    fn joined(&self, phi: Inst, read: impl Fn(Id) -> Option<Value>) -> Option<Value> {
        let block = self.ctx.block_of(phi)?;
        let taken =
            self.ctx.phi_entries(phi).filter(|(_, from)| self.edges.contains(&(*from, block)));
        let mut values = taken.map(|(value, _)| read(value));
        let first = values.next()??;
        values.all(|it| it.as_ref() == Some(&first)).then_some(first)
    }

    fn computed(&self, inst: Inst) -> Option<Value> {
        let ctx = self.ctx;
        if !may_evaluate(ctx, inst) {
            return None;
        }
        let settled_by = |bits: u64| ctx.id_operands(inst).find(|it| self.bits(*it) == Some(bits));
        let deciding = match ctx.view(inst) {
            View::Extract { composite, path: &[lane] }
                if ctx.def_op(ctx.type_of(composite)) == Op::TypeVector =>
            {
                return self.lane(composite, lane);
            }
            View::Select { condition, if_true, if_false } => {
                self.bits(condition).map(|bit| if bit != 0 { if_true } else { if_false })
            }
            _ if ctx.op(inst) == Op::LogicalAnd => settled_by(0),
            _ if ctx.op(inst) == Op::LogicalOr => settled_by(1),
            _ => None,
        };
        if let Some(operand) = deciding {
            return self.value(operand);
        }
        let (operation, first) = Operation::of(ctx, inst);
        let arguments = ctx.operands(inst).iter().zip(ctx.id_mask(inst)).skip(first);
        let arguments = arguments.map(|(word, is_id)| is_id.then(|| self.value(Id::new(*word)))?);
        let Some(arguments) = arguments.collect::<Option<SmallVec<[Value; 3]>>>() else {
            return self.compared_with_clamped(inst);
        };
        evaluate(ctx, operation, ctx.result_type(inst), &arguments, self.facts.floats)
    }

    fn only_target(&self, terminator: Inst) -> Option<Id> {
        successor_given(self.ctx, terminator, |it| self.bits(it))
    }

    /// The result of an ordered comparison with a clamped or chosen number, if both ends agree.
    fn compared_with_clamped(&self, inst: Inst) -> Option<Value> {
        let (ctx, op) = (self.ctx, self.ctx.op(inst));
        let is_signed = match op {
            Op::SLessThan | Op::SLessThanEqual | Op::SGreaterThan | Op::SGreaterThanEqual => true,
            Op::ULessThan | Op::ULessThanEqual | Op::UGreaterThan | Op::UGreaterThanEqual => false,
            _ => return None,
        };
        let [left, right] = ctx.ids(inst).map(|it| self.extremes(it, is_signed));
        let ([left_low, left_high], [right_low, right_high]) = (left?, right?);
        let [first, second] = [[left_low, right_high], [left_high, right_low]].map(|pair| {
            evaluate(ctx, Operation::Core(op), ctx.result_type(inst), &pair, self.facts.floats)
        });
        first.filter(|it| Some(it) == second.as_ref())
    }

    /// The least and the most that the scalar `id` can be.
    fn extremes(&self, id: Id, is_signed: bool) -> Option<[Value; 2]> {
        let (ctx, def) = (self.ctx, self.ctx.def(id)?);
        if let Some(value) = self.value(id) {
            return Some([value.clone(), value]);
        }
        let (number, _) = Number::of(ctx, ctx.type_of(id)).filter(|it| it.1 == 1)?;
        let most = number.mask() >> u32::from(is_signed);
        let (least, (operation, first)) = (number.mask() ^ most, Operation::of(ctx, def));
        let argument = |index: usize| self.bits(ctx.id_at(def, first + index));
        let either = || argument(1).or_else(|| argument(0));
        let ends = match (operation, is_signed) {
            (Operation::Glsl(GlslOp::SMin), true) | (Operation::Glsl(GlslOp::UMin), false) => {
                [least, either()?]
            }
            (Operation::Glsl(GlslOp::SMax), true) | (Operation::Glsl(GlslOp::UMax), false) => {
                [either()?, most]
            }
            (Operation::Glsl(GlslOp::SClamp), true) | (Operation::Glsl(GlslOp::UClamp), false) => {
                [argument(1).unwrap_or(least), argument(2).unwrap_or(most)]
            }
            (Operation::Core(Op::BitwiseAnd), _) => [0, either().filter(|mask| *mask <= most)?],
            (Operation::Core(Op::Select), _) => {
                let mut arms = [argument(1)?, argument(2)?];
                // Flipping the sign bit puts signed numbers in the order of unsigned ones.
                arms.sort_unstable_by_key(|bits| bits ^ least);
                arms
            }
            _ => return None,
        };
        Some(ends.map(|bits| Value { number, lanes: smallvec![bits] }))
    }
}
