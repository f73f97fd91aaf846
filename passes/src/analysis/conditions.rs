//! What the branches on the way to a block say about integers.

use smallvec::SmallVec;
use spirv_opt_core::{Block, Cfg, Dominators, Id, IrContext, Op, View};

/// How many logical operators, and how many blocks of a loop, are looked through.
const MAX_STEPS: usize = 64;

/// How a comparison reads the bits of a 32-bit integer.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Reading {
    Signed,
    Unsigned,
}

impl Reading {
    pub(crate) const fn greatest(self) -> u64 {
        match self {
            Self::Signed => i32::MAX as u64,
            Self::Unsigned => u32::MAX as u64,
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Relation {
    Equal,
    NotEqual,
    Less { reading: Reading, or_equal: bool },
}

/// `left relation right`.
#[derive(Clone, Copy)]
pub(crate) struct Comparison {
    pub(crate) left: Id,
    pub(crate) relation: Relation,
    pub(crate) right: Id,
}

impl Comparison {
    /// What holds if the integer comparison `condition` is true.
    pub(crate) fn of(ctx: &IrContext, condition: Id) -> Option<Self> {
        let def = ctx.def(condition)?;
        let [a, b] = ctx.ids(def);
        let equal = Self { left: a, relation: Relation::Equal, right: b };
        let less = |reading, left, right| Self {
            left,
            relation: Relation::Less { reading, or_equal: false },
            right,
        };
        Some(match ctx.op(def) {
            Op::IEqual => equal,
            Op::INotEqual => equal.negated(),
            Op::ULessThan => less(Reading::Unsigned, a, b),
            Op::ULessThanEqual => less(Reading::Unsigned, b, a).negated(),
            Op::UGreaterThan => less(Reading::Unsigned, b, a),
            Op::UGreaterThanEqual => less(Reading::Unsigned, a, b).negated(),
            Op::SLessThan => less(Reading::Signed, a, b),
            Op::SLessThanEqual => less(Reading::Signed, b, a).negated(),
            Op::SGreaterThan => less(Reading::Signed, b, a),
            Op::SGreaterThanEqual => less(Reading::Signed, a, b).negated(),
            _ => return None,
        })
    }

    fn negated(self) -> Self {
        match self.relation {
            Relation::Equal => Self { relation: Relation::NotEqual, ..self },
            Relation::NotEqual => Self { relation: Relation::Equal, ..self },
            Relation::Less { reading, or_equal } => Self {
                left: self.right,
                relation: Relation::Less { reading, or_equal: !or_equal },
                right: self.left,
            },
        }
    }
}

pub(crate) type Comparisons = SmallVec<[Comparison; 2]>;

/// What holds whenever control goes from the block `from` to the block `to`.
pub(crate) fn on_edge(ctx: &IrContext, from: Id, to: Id) -> Comparisons {
    let mut pending = SmallVec::<[(Id, bool); 4]>::new();
    if let Some(View::BranchConditional { condition, if_true, if_false }) =
        ctx.terminator(from).map(|it| ctx.view(it))
    {
        pending.extend((if_true != if_false).then_some((condition, to == if_true)));
    }
    let mut found = Comparisons::new();
    for _ in 0..MAX_STEPS {
        let Some((condition, outcome)) = pending.pop() else { break };
        let operands = ctx.def_operands(condition).iter().map(|it| Id::new(*it));
        match (ctx.def_op(condition), outcome) {
            (Op::LogicalAnd, true) | (Op::LogicalOr, false) => {
                pending.extend(operands.map(|it| (it, outcome)))
            }
            (Op::LogicalNot, _) => pending.extend(operands.map(|it| (it, !outcome))),
            (_, true) => found.extend(Comparison::of(ctx, condition)),
            (_, false) => found.extend(Comparison::of(ctx, condition).map(Comparison::negated)),
        }
    }
    found
}

/// The way round a loop with one back edge.
pub(crate) struct Repetition {
    pub(crate) entry: Id,
    pub(crate) latch: Id,
    /// What holds in each iteration that another follows.
    pub(crate) conditions: Comparisons,
}

impl Repetition {
    pub(crate) fn of(
        ctx: &IrContext,
        cfg: &Cfg,
        dominators: &Dominators,
        header: Block,
    ) -> Option<Self> {
        let (entry, latch) = match *cfg.predecessors(header) {
            [first, second] if dominators.dominates(header, second) => (first, second),
            [first, second] if dominators.dominates(header, first) => (second, first),
            _ => return None,
        };
        let mut conditions = on_edge(ctx, cfg.label(latch), cfg.label(header));
        let always_run = std::iter::successors(Some(latch), |it| dominators.immediate(*it));
        for block in always_run.take_while(|it| *it != header).take(MAX_STEPS) {
            if let &[from] = cfg.predecessors(block) {
                conditions.extend(on_edge(ctx, cfg.label(from), cfg.label(block)));
            }
        }
        Some(Self { entry: cfg.label(entry), latch: cfg.label(latch), conditions })
    }

    /// The value that the header's `phi` has in the next iteration.
    pub(crate) fn next(&self, ctx: &IrContext, phi: Id) -> Option<Id> {
        ctx.phi_value(ctx.def_if(phi, Op::Phi)?, self.latch)
    }

    /// What each iteration adds to the header's 32-bit `phi`.
    pub(crate) fn step(&self, ctx: &IrContext, phi: Id) -> Option<i32> {
        let next = ctx.def(self.next(ctx, phi)?)?;
        let [base, amount] = ctx.ids(next);
        let is_counter = base == phi && ctx.scalar_width(ctx.type_of(phi)) == Some(32);
        let amount = ctx.constant_u32(amount).filter(|_| is_counter)?.cast_signed();
        match ctx.op(next) {
            Op::IAdd => Some(amount),
            Op::ISub => amount.checked_neg(),
            _ => None,
        }
    }
}
