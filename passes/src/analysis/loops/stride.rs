//! Counters that go by a constant step towards a constant bound, which need not be run step by step.

use crate::analysis::evaluate::Number;
use spirv_opt_core::{Id, IrContext, Op};

pub(super) struct Stride {
    /// The counter, or its next value.
    pub(super) compared: Id,
    step: u64,
    bound: u64,
    is_signed: bool,
    /// All the bits of the counter.
    mask: u64,
}

impl Stride {
    /// That of `counter`, if `next` adds a constant to it and `condition` compares either with one.
    pub(super) fn find(ctx: &IrContext, counter: Id, next: Id, condition: Id) -> Option<Self> {
        let (number @ Number::Int(_), 1) = Number::of(ctx, ctx.type_of(counter))? else {
            return None;
        };
        let step = match (ctx.def_op(next), ctx.ids(ctx.def(next)?)) {
            (Op::IAdd, [base, step] | [step, base]) if base == counter => {
                ctx.constant_bits(step)?
            }
            (Op::ISub, [base, step]) if base == counter => ctx.constant_bits(step)?.wrapping_neg(),
            _ => return None,
        };
        let is_signed = match ctx.def_op(condition) {
            Op::SLessThan | Op::SLessThanEqual | Op::SGreaterThan | Op::SGreaterThanEqual => true,
            Op::ULessThan | Op::ULessThanEqual | Op::UGreaterThan | Op::UGreaterThanEqual => false,
            Op::IEqual | Op::INotEqual => false,
            _ => return None,
        };
        let (compared, bound) = match ctx.ids(ctx.def(condition)?) {
            [compared, bound] | [bound, compared] if [counter, next].contains(&compared) => {
                (compared, ctx.constant_bits(bound)?)
            }
            _ => return None,
        };
        let mask = number.mask();
        Some(Self { compared, step: step & mask, bound: bound & mask, is_signed, mask })
    }

    /// How many steps from `start` neither reach the bound nor wrap, and so compare as it does.
    pub(super) fn steady_steps(&self, start: u64) -> u64 {
        // With its sign flipped, a signed number is in the order of the unsigned ones.
        let sign = self.mask ^ (self.mask >> 1);
        let [start, bound] = [start, self.bound].map(|it| it ^ (sign * u64::from(self.is_signed)));
        // Counting down is counting up with every bit flipped.
        let (start, bound, step) = match self.step & sign {
            0 => (start, bound, self.step),
            _ => (start ^ self.mask, bound ^ self.mask, self.step.wrapping_neg() & self.mask),
        };
        let last = if start > bound { self.mask } else { bound.saturating_sub(1) };
        last.saturating_sub(start).checked_div(step).unwrap_or(0)
    }

    /// What `counter` is after `steps`.
    pub(super) fn advance(&self, counter: u64, steps: u64) -> u64 {
        counter.wrapping_add(self.step.wrapping_mul(steps)) & self.mask
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::analysis::evaluate::sign_extend;

    #[test]
    fn steady_steps_end_just_before_the_comparison_or_the_direction_changes() {
        const WIDTH: u32 = 4;
        let mask = (1 << WIDTH) - 1;
        for case in 0..2_u64 << (3 * WIDTH) {
            let [start, step, bound, signed] = [0, 1, 2, 3].map(|it| case >> (it * WIDTH) & mask);
            let stride = Stride { compared: Id::NONE, step, bound, is_signed: signed != 0, mask };
            let number = |bits| if signed != 0 { sign_extend(bits, WIDTH) } else { bits as i64 };
            let is_steady = |steps: &u64| {
                let reached = number(stride.advance(start, *steps));
                reached == number(start) + *steps as i64 * sign_extend(step, WIDTH)
                    && reached.cmp(&number(bound)) == number(start).cmp(&number(bound))
            };
            let expected = if step == 0 { 0 } else { (1..).take_while(is_steady).count() as u64 };
            assert_eq!(stride.steady_steps(start), expected, "{start} by {step} to {bound}");
        }
    }
}
