//! Bounds on the 32-bit integers of a function, from one walk down its dominator tree.
//!
//! Values are read as unsigned. Signed operations are followed only where no operand is negative.

use super::Facts;
use super::conditions::{Comparison, Reading, Relation, Repetition, on_edge};
use super::known_bits;
use super::legality::computes_as_written;
use super::workgroup::built_in_read;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use spirv_opt_core::{
    Block, BuiltIn, Cfg, Decoration, Dominators, GlslOp, Id, Inst, IrContext, Op, Type,
};

const ALL: u64 = Reading::Unsigned.greatest();
/// The greatest number that `RelaxedPrecision` keeps, whether it is read as signed or not.
const RELAXED_MAX: u64 = i16::MAX as u64;
/// The most invocations in a shader's subgroup. OpenCL sets no limit.
const MAX_SUBGROUP: u64 = 128;

/// The values from `min` to `max`, both included.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Range {
    pub(crate) min: u64,
    pub(crate) max: u64,
}

impl Range {
    const FULL: Self = Self { min: 0, max: ALL };

    /// Anything, if the bounds show that the operation may have wrapped.
    fn new(min: u64, max: u64) -> Self {
        if min <= max && max <= ALL { Self { min, max } } else { Self::FULL }
    }

    fn up_to(max: u64) -> Self {
        Self::new(0, max)
    }

    pub(crate) fn is_non_negative(self) -> bool {
        self.max <= Reading::Signed.greatest()
    }

    /// What no value is above, if all are read in that way.
    pub(crate) fn greatest(self, reading: Reading) -> u64 {
        self.max.min(reading.greatest())
    }

    /// All the bits that a value may have.
    pub(crate) fn bits(self) -> u64 {
        known_bits::up_to(self.max)
    }

    /// What is left of these bounds in the instruction of `result`, which may cut its operands
    /// and its result to 16 bits if it is `RelaxedPrecision`.
    fn at_precision_of(self, ctx: &IrContext, result: Id) -> Self {
        let may_be_cut = self.max > RELAXED_MAX
            && self != Self::FULL
            && ctx.has_decoration(result, Decoration::RelaxedPrecision);
        if may_be_cut { Self::FULL } else { self }
    }

    fn or(self, other: Self) -> Self {
        Self::new(self.min.min(other.min), self.max.max(other.max))
    }

    fn and(self, other: Self) -> Self {
        Self::new(self.min.max(other.min), self.max.min(other.max))
    }

    fn least_of(self, other: Self) -> Self {
        Self::new(self.min.min(other.min), self.max.min(other.max))
    }

    fn greatest_of(self, other: Self) -> Self {
        Self::new(self.min.max(other.min), self.max.max(other.max))
    }
}

/// Whether `ty` is a scalar that has a range.
pub(crate) fn has_range(ctx: &IrContext, ty: Id) -> bool {
    matches!(ctx.ty(ty), Type::Int { width: 32, .. })
}

pub(crate) struct Ranges<'a> {
    cfg: &'a Cfg,
    dominators: &'a Dominators,
    facts: &'a Facts,
    block: Block,
    /// For each value, what holds in the blocks that some block dominates. Each of those blocks
    /// dominates the next, whose range is narrower.
    known: FxHashMap<Id, SmallVec<[(Block, Range); 1]>>,
}

impl<'a> Ranges<'a> {
    pub(crate) fn new(cfg: &'a Cfg, dominators: &'a Dominators, facts: &'a Facts) -> Self {
        Self { cfg, dominators, facts, block: Block::ENTRY, known: FxHashMap::default() }
    }

    /// What `value` can be in the current block.
    pub(crate) fn of(&self, ctx: &IrContext, value: Id) -> Range {
        self.within(ctx, value, self.block)
    }

    fn within(&self, ctx: &IrContext, value: Id, block: Block) -> Range {
        if ctx.def_op(value) == Op::Constant && has_range(ctx, ctx.type_of(value)) {
            return ctx.constant_bits(value).map_or(Range::FULL, |bits| Range::new(bits, bits));
        }
        let known = self.known.get(&value).map_or(&[][..], |it| it);
        let holding = known.partition_point(|(from, _)| self.dominators.dominates(*from, block));
        known[..holding].last().map_or(Range::FULL, |it| it.1)
    }

    /// Blocks must be entered in the dominator tree's pre-order. Returns the way round the loop
    /// that `block` heads, if it does.
    pub(crate) fn enter(&mut self, ctx: &IrContext, block: Block) -> Option<Repetition> {
        self.block = block;
        let label = self.cfg.label(block);
        if let &[from] = self.cfg.predecessors(block) {
            on_edge(ctx, self.cfg.label(from), label)
                .into_iter()
                .for_each(|it| self.assume(ctx, it));
        }
        let repetition = Repetition::of(ctx, self.cfg, self.dominators, block);
        for phi in ctx.phis(label).filter(|phi| has_range(ctx, ctx.result_type(*phi))) {
            let range = match &repetition {
                Some(repetition) => self.of_counter(ctx, repetition, phi),
                None => self.of_phi(ctx, phi),
            };
            self.define(ctx, ctx.result(phi), range);
        }
        repetition
    }

    /// Takes note of `inst`, which is in the current block and is no phi.
    pub(crate) fn execute(&mut self, ctx: &IrContext, inst: Inst) {
        let result = ctx.result(inst);
        if has_range(ctx, ctx.result_type(inst)) && computes_as_written(ctx, result) {
            self.define(ctx, result, self.compute(ctx, inst));
        }
    }

    fn define(&mut self, ctx: &IrContext, result: Id, range: Option<Range>) {
        if let Some(range) = range {
            self.narrow(ctx, result, range.at_precision_of(ctx, result));
        }
    }

    fn narrow(&mut self, ctx: &IrContext, value: Id, range: Range) {
        // Each use of an undefined value may see another one.
        if range == Range::FULL || matches!(ctx.def_op(value), Op::Constant | Op::Undef) {
            return;
        }
        let narrowed = self.of(ctx, value).and(range);
        let known = self.known.entry(value).or_default();
        while known.last().is_some_and(|(from, _)| !self.dominators.dominates(*from, self.block)) {
            known.pop();
        }
        known.push((self.block, narrowed));
    }

    fn assume(&mut self, ctx: &IrContext, Comparison { left, relation, right }: Comparison) {
        if !has_range(ctx, ctx.type_of(left)) {
            return;
        }
        let (low, high) = (self.of(ctx, left), self.of(ctx, right));
        match relation {
            Relation::Less { reading, or_equal }
                if reading == Reading::Unsigned || low.is_non_negative() =>
            {
                let (gap, limit) = (u64::from(!or_equal), reading.greatest());
                self.narrow(ctx, left, Range::up_to(high.greatest(reading).wrapping_sub(gap)));
                self.narrow(ctx, right, Range::new(low.min + gap, limit));
            }
            Relation::NotEqual if high.max == 0 => self.narrow(ctx, left, Range::new(1, ALL)),
            _ => {}
        }
    }

    /// The one outcome that `comparison` can have here.
    pub(crate) fn decide(
        &self,
        ctx: &IrContext,
        Comparison { left, relation, right }: Comparison,
    ) -> Option<bool> {
        has_range(ctx, ctx.type_of(left)).then_some(())?;
        let (left, right) = (self.of(ctx, left), self.of(ctx, right));
        match relation {
            Relation::Less { reading: Reading::Signed, .. }
                if !left.or(right).is_non_negative() =>
            {
                None
            }
            Relation::Less { or_equal, .. } => {
                let gap = u64::from(!or_equal);
                let (always, never) = (left.max + gap <= right.min, left.min + gap > right.max);
                (always || never).then_some(always)
            }
            _ => (left.max < right.min || right.max < left.min)
                .then_some(relation == Relation::NotEqual),
        }
    }

    fn of_phi(&self, ctx: &IrContext, phi: Inst) -> Option<Range> {
        // What is not visited yet has no bounds.
        let entry = |(value, from)| {
            self.cfg.block(from).map_or(Range::FULL, |from| self.within(ctx, value, from))
        };
        ctx.phi_entries(phi).map(entry).reduce(Range::or)
    }

    /// A counter that grows is at most one step past what lets the loop go on.
    fn of_counter(&self, ctx: &IrContext, repetition: &Repetition, phi: Inst) -> Option<Range> {
        let counter = ctx.result(phi);
        let step = u64::try_from(repetition.step(ctx, counter)?).ok()?;
        let start = self.of(ctx, ctx.phi_value(phi, repetition.entry)?);
        repetition.conditions.iter().filter(|it| it.left == counter).find_map(|condition| {
            let Relation::Less { reading, or_equal } = condition.relation else { return None };
            let last = self
                .of(ctx, condition.right)
                .greatest(reading)
                .saturating_sub(u64::from(!or_equal));
            let max = start.max.max(last + step);
            (max <= reading.greatest()).then(|| Range::new(start.min, max))
        })
    }

    fn compute(&self, ctx: &IrContext, inst: Inst) -> Option<Range> {
        let operand = |value: Id| self.of(ctx, value).at_precision_of(ctx, ctx.result(inst));
        if let Some(op) = ctx.glsl_op(inst) {
            let [_set, _number, x, y, z] = ctx.ids(inst);
            return of_extreme(op, [x, y, z].map(operand));
        }
        let ids @ [first, _, _] = ctx.ids(inst);
        let [x, y, z] = match ctx.op(inst) {
            Op::Load | Op::CompositeExtract => return self.of_built_in(ctx, ctx.result(inst)),
            Op::UConvert => {
                return Some(Range::up_to(
                    1u64.checked_shl(ctx.scalar_width(ctx.type_of(first))?)? - 1,
                ));
            }
            _ => ids.map(operand),
        };
        let (shifts, divides) = (y.max < 32, y.min > 0);
        let are_non_negative = x.or(y).is_non_negative();
        Some(match ctx.op(inst) {
            Op::IAdd => Range::new(x.min + y.min, x.max + y.max),
            Op::ISub => Range::new(x.min.checked_sub(y.max)?, x.max - y.min),
            Op::IMul => Range::new(x.min * y.min, x.max * y.max),
            Op::UDiv if divides => Range::new(x.min / y.max, x.max / y.min),
            Op::SDiv if divides && are_non_negative => Range::new(x.min / y.max, x.max / y.min),
            Op::UMod if divides => Range::up_to(x.max.min(y.max - 1)),
            Op::SMod | Op::SRem if divides && are_non_negative => {
                Range::up_to(x.max.min(y.max - 1))
            }
            Op::ShiftLeftLogical if shifts => Range::new(x.min << y.min, x.max << y.max),
            Op::ShiftRightLogical if shifts => Range::new(x.min >> y.max, x.max >> y.min),
            Op::ShiftRightArithmetic if shifts && are_non_negative => {
                Range::new(x.min >> y.max, x.max >> y.min)
            }
            Op::BitwiseAnd => Range::up_to(x.max.min(y.max)),
            Op::BitwiseOr | Op::BitwiseXor => {
                Range::up_to((x.bits() | y.bits()).min(x.max + y.max))
            }
            Op::BitFieldUExtract if y.max + z.max <= 32 => Range::up_to((1 << z.max) - 1),
            Op::BitCount => Range::up_to(ctx.scalar_width(ctx.type_of(first))?.into()),
            Op::Select => y.or(z),
            Op::Bitcast | Op::CopyObject => x,
            _ => return None,
        })
    }

    fn of_built_in(&self, ctx: &IrContext, value: Id) -> Option<Range> {
        let count = match built_in_read(ctx, value)? {
            (BuiltIn::LocalInvocationId, Some(axis)) => {
                u64::from(*self.facts.workgroup_size?.get(axis as usize)?)
            }
            (BuiltIn::LocalInvocationIndex, None) => self
                .facts
                .workgroup_size?
                .iter()
                .try_fold(1u64, |all, it| all.checked_mul((*it).into()))?,
            (BuiltIn::SubgroupLocalInvocationId, None) if self.facts.structured => MAX_SUBGROUP,
            _ => return None,
        };
        Some(Range::up_to(count - 1))
    }
}

fn of_extreme(op: GlslOp, [x, y, z]: [Range; 3]) -> Option<Range> {
    Some(match op {
        GlslOp::UMin => x.least_of(y),
        GlslOp::UMax => x.greatest_of(y),
        GlslOp::UClamp if y.max <= z.min => x.greatest_of(y).least_of(z),
        GlslOp::SMin if x.or(y).is_non_negative() => x.least_of(y),
        GlslOp::SMax if y.is_non_negative() => {
            Range::new(y.min, x.greatest(Reading::Signed).max(y.max))
        }
        GlslOp::SClamp if y.max <= z.min && z.is_non_negative() => Range::new(y.min, z.max),
        _ => return None,
    })
}
