//! 32-bit integers that change by a constant amount from one iteration to the next.

use crate::analysis::loops::Loop;
use smallvec::SmallVec;
use spirv_opt_core::{Id, Inst, IrContext, Op, Type};

/// How many operations deep an expression is followed.
const MAX_DEPTH: u32 = 6;

/// `stride * iteration + offset + terms`, modulo 2³². Iterations count from 0.
#[derive(Clone, Default, PartialEq)]
pub(super) struct Affine {
    pub(super) stride: i32,
    pub(super) offset: i32,
    /// Values from before the loop, each with its factor, sorted.
    pub(super) terms: SmallVec<[(Id, i32); 2]>,
}

impl Affine {
    pub(super) fn of(ctx: &IrContext, the_loop: &Loop, value: Id) -> Option<Self> {
        Self::within(ctx, the_loop, value, MAX_DEPTH)
    }

    fn within(ctx: &IrContext, the_loop: &Loop, value: Id, depth: u32) -> Option<Self> {
        let def = ctx.def(value).filter(|def| ctx.op(*def) != Op::Undef)?;
        if !matches!(ctx.ty(ctx.result_type(def)), Type::Int { width: 32, .. }) {
            return None;
        } else if let Some(offset) = constant(ctx, value) {
            return Some(Self { offset, ..Self::default() });
        } else if !the_loop.defines(ctx, value) {
            return Some(Self { terms: [(value, 1)][..].into(), ..Self::default() });
        }
        let depth = depth.checked_sub(1)?;
        let part = |value| Self::within(ctx, the_loop, value, depth);
        let [left, right] = ctx.ids(def);
        match ctx.op(def) {
            Op::Bitcast | Op::CopyObject => part(left),
            Op::IAdd => Some(part(left)?.plus(1, &part(right)?)),
            Op::ISub => Some(part(left)?.plus(-1, &part(right)?)),
            Op::IMul => {
                let (factor, other) = constant_and_other(ctx, def)?;
                Some(Self::default().plus(factor, &part(other)?))
            }
            Op::Phi if ctx.block_of(def) == Some(the_loop.header) => {
                let counted = the_loop.counted.as_ref()?;
                let stride = step(ctx, value, ctx.phi_value(def, counted.latch)?)?;
                Some(Self { stride, ..part(ctx.phi_value(def, counted.entry)?)? })
            }
            _ => None,
        }
    }

    /// `self + factor * other`.
    fn plus(mut self, factor: i32, other: &Self) -> Self {
        let add = |sum: &mut i32, value: i32| *sum = sum.wrapping_add(factor.wrapping_mul(value));
        add(&mut self.stride, other.stride);
        add(&mut self.offset, other.offset);
        for &(id, value) in &other.terms {
            let place = self.terms.binary_search_by_key(&id, |it| it.0).unwrap_or_else(|place| {
                self.terms.insert(place, (id, 0));
                place
            });
            add(&mut self.terms[place].1, value);
        }
        self
    }
}

fn constant(ctx: &IrContext, value: Id) -> Option<i32> {
    ctx.constant_bits(value).map(|bits| bits as i32)
}

fn constant_and_other(ctx: &IrContext, commutative: Inst) -> Option<(i32, Id)> {
    let [left, right] = ctx.ids(commutative);
    constant(ctx, right).map(|it| (it, left)).or_else(|| Some((constant(ctx, left)?, right)))
}

/// What `next` adds to `counter`.
fn step(ctx: &IrContext, counter: Id, next: Id) -> Option<i32> {
    let def = ctx.def(next)?;
    let [left, right] = ctx.ids(def);
    let (amount, base) = match ctx.op(def) {
        Op::IAdd => constant_and_other(ctx, def)?,
        Op::ISub => (constant(ctx, right)?.wrapping_neg(), left),
        _ => return None,
    };
    (base == counter).then_some(amount)
}

/// An exit test that compares two affine values. Loops with equal ones run equally often.
#[derive(PartialEq)]
pub(super) struct ExitTest {
    op: Op,
    leaves_on: bool,
    sides: [Affine; 2],
}

impl ExitTest {
    pub(super) fn of(ctx: &IrContext, the_loop: &Loop) -> Option<Self> {
        let counted = the_loop.counted.as_ref()?;
        let compare = ctx.def(counted.condition(ctx))?;
        let op = ctx.op(compare);
        // The ten integer comparisons have consecutive opcodes.
        if !(Op::IEqual.0..=Op::SLessThanEqual.0).contains(&op.0) {
            return None;
        }
        let [left, right] = ctx.ids(compare).map(|side| Affine::of(ctx, the_loop, side));
        Some(Self { op, leaves_on: counted.leaves_on, sides: [left?, right?] })
    }

    /// Whether the loop ends before its counter has a value for the second time. A counter that
    /// goes by 1 meets the other side by then.
    pub(super) fn ends_before_wrapping(&self) -> bool {
        use Op as O;
        let holds_if_equal = matches!(
            self.op,
            O::IEqual
                | O::ULessThanEqual
                | O::SLessThanEqual
                | O::UGreaterThanEqual
                | O::SGreaterThanEqual
        );
        let closing = self.sides[0].stride.wrapping_sub(self.sides[1].stride);
        holds_if_equal == self.leaves_on && matches!(closing, 1 | -1)
    }
}
