//! Finds the counters that naga and Tint add to keep a loop from running for ever, in loops that end.
//!
//! Such a guard counts in 64 bits, as a vector of two words, and leaves when both reach a value.
//! No invocation lives for 2⁶³ iterations, so all that the guard does is to keep a driver from
//! seeing a loop without end. A loop that is shown to end does not need that.

use crate::analysis::conditions::{Comparison, Reading, Relation, Repetition};
use crate::analysis::evaluate::{Number, Value};
use crate::analysis::ranges::Ranges;
use spirv_opt_core::{Id, IrContext, Op, View};

/// How many instructions deep the next value of a guard is followed.
const MAX_DEPTH: u32 = 12;
/// How many values the start of a guard may come from.
const MAX_SOURCES: usize = 64;
/// How far the high word has to be from its end.
const OUT_OF_REACH: u32 = 1 << 31;

/// The condition on which a guard leaves the loop at `header`, if that never holds.
pub(super) fn find_idle_guard(
    ctx: &IrContext,
    ranges: &Ranges<'_>,
    header: Id,
    repetition: &Repetition,
) -> Option<Id> {
    let pairs = ctx
        .phis(header)
        .filter(|phi| Number::of(ctx, ctx.result_type(*phi)) == Some((Number::Int(32), 2)));
    let guard =
        pairs.map(|phi| ctx.result(phi)).find_map(|counter| idle_test(ctx, repetition, counter))?;
    repetition
        .conditions
        .iter()
        .any(|it| must_fail(ctx, ranges, header, repetition, *it))
        .then_some(guard)
}

/// Whether a counter makes `condition` fail before it has taken all of its values.
fn must_fail(
    ctx: &IrContext,
    ranges: &Ranges<'_>,
    header: Id,
    repetition: &Repetition,
    condition: Comparison,
) -> bool {
    let counters = ctx.phis(header).map(|phi| ctx.result(phi));
    let is = |side: Id, counter: Id| side == counter || Some(side) == repetition.next(ctx, counter);
    let Comparison { left, relation, right } = condition;
    counters.into_iter().any(|counter| match (relation, repetition.step(ctx, counter)) {
        // It cannot step over the values at the end of its range, at which the comparison fails.
        (Relation::Less { reading, or_equal }, Some(step @ 1..)) if is(left, counter) => {
            let room = reading.greatest() - ranges.of(ctx, right).greatest(reading);
            u64::from(step.unsigned_abs()) + u64::from(or_equal) <= room + 1
        }
        (Relation::Less { reading, or_equal }, Some(step @ ..=-1)) if is(right, counter) => {
            let bound = ranges.of(ctx, left);
            let room = match reading {
                Reading::Signed if bound.is_non_negative() => bound.min + (1 << 31),
                Reading::Signed => 0,
                Reading::Unsigned => bound.min,
            };
            u64::from(step.unsigned_abs()) + u64::from(or_equal) <= room + 1
        }
        (Relation::Less { reading: Reading::Unsigned, or_equal: false }, None) => {
            is(right, counter) && is_halved(ctx, repetition, counter)
        }
        (Relation::NotEqual, Some(step)) => {
            step % 2 != 0 && is(left, counter) && ctx.is_constant(right)
        }
        _ => false,
    })
}

/// Whether `counter` is shifted or divided on its way to zero, which is above no number.
fn is_halved(ctx: &IrContext, repetition: &Repetition, counter: Id) -> bool {
    let Some(next) = repetition.next(ctx, counter).and_then(|it| ctx.def(it)) else { return false };
    let [value, amount] = ctx.ids(next);
    value == counter
        && matches!(
            (ctx.op(next), ctx.constant_bits(amount)),
            (Op::ShiftRightLogical, Some(1..8)) | (Op::UDiv, Some(2..))
        )
}

/// The test that both words of `counter` have reached a value that is out of their reach.
fn idle_test(ctx: &IrContext, repetition: &Repetition, counter: Id) -> Option<Id> {
    let count = Count::between(ctx, counter, repetition.next(ctx, counter)?)?;
    let starts = count.starts(ctx, counter)?;
    let mut equalities =
        ctx.strong_uses(counter).map(|it| it.inst).filter(|it| ctx.op(*it) == Op::IEqual);
    equalities.find_map(|equality| {
        let [_counter, end] = ctx.ids(equality);
        let end = count.high_word(ctx, end)?;
        let distance = |start: u32| {
            if count.is_up { end.wrapping_sub(start) } else { start.wrapping_sub(end) }
        };
        let all = ctx.only_use(ctx.result(equality)).filter(|it| ctx.op(it.inst) == Op::All)?;
        starts.iter().all(|start| distance(*start) > OUT_OF_REACH).then(|| ctx.result(all.inst))
    })
}

/// How two words count as one number.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Count {
    high_lane: usize,
    is_up: bool,
}

impl Count {
    fn between(ctx: &IrContext, counter: Id, next: Id) -> Option<Self> {
        let words = [0, 1].map(|lane| term(ctx, counter, next, lane, MAX_DEPTH));
        [(0, 1), (1, 0)].into_iter().find_map(|(low, high)| match (words[low]?, words[high]?) {
            (
                Term::Word { lane, offset: 1 | u32::MAX },
                Term::Carried { lane: to, from, added },
            ) if [lane, from, to] == [low, low, high] => {
                Some(Self { high_lane: high, is_up: added })
            }
            _ => None,
        })
    }

    fn high_word(self, ctx: &IrContext, constant: Id) -> Option<u32> {
        Some(*Value::of(ctx, constant)?.lanes.get(self.high_lane)? as u32)
    }

    /// The high words that `counter` may have started from. naga sets a guard once for a function,
    /// so that of an inner loop goes on from where it was.
    fn starts(self, ctx: &IrContext, counter: Id) -> Option<Vec<u32>> {
        let (mut sources, mut followed) = (vec![counter], 0);
        while let Some(&source) = sources.get(followed) {
            followed += 1;
            for (value, _) in
                ctx.def_if(source, Op::Phi).into_iter().flat_map(|it| ctx.phi_entries(it))
            {
                if !sources.contains(&value) {
                    sources.push(value);
                }
                (sources.len() <= MAX_SOURCES).then_some(())?;
            }
        }
        let (phis, others): (Vec<Id>, Vec<Id>) =
            sources.into_iter().partition(|it| ctx.def_op(*it) == Op::Phi);
        let is_step =
            |value: &Id| phis.iter().any(|phi| Self::between(ctx, *phi, *value) == Some(self));
        others.into_iter().filter(|it| !is_step(it)).map(|it| self.high_word(ctx, it)).collect()
    }
}

/// One word of a value, in terms of the words of the guard's counter.
#[derive(Clone, Copy)]
enum Term {
    Constant(u32),
    Word {
        lane: usize,
        offset: u32,
    },
    /// 1 if that word has one particular value, and otherwise 0.
    Carry {
        from: usize,
    },
    /// A word, plus or minus a carry.
    Carried {
        lane: usize,
        from: usize,
        added: bool,
    },
}

fn term(ctx: &IrContext, counter: Id, value: Id, lane: usize, depth: u32) -> Option<Term> {
    if value == counter {
        return Some(Term::Word { lane, offset: 0 });
    } else if let Some(constant) = Value::of(ctx, value) {
        return Some(Term::Constant(u32::try_from(*constant.lanes.get(lane)?).ok()?));
    }
    let (def, depth) = (ctx.def(value)?, depth.checked_sub(1)?);
    let of = |value: Id, lane: usize| term(ctx, counter, value, lane, depth);
    match ctx.view(def) {
        View::Extract { composite, path: &[lane] } => of(composite, lane as usize),
        View::Insert { object, path: &[at], .. } if at as usize == lane => of(object, 0),
        View::Insert { composite, path: [_], .. } => of(composite, lane),
        View::Construct { parts }
            if ctx.part_count(ctx.result_type(def)) == Some(parts.len() as u32) =>
        {
            of(Id::new(*parts.get(lane)?), 0)
        }
        View::Select { condition, if_true, if_false } => {
            let [word, wrapped] = ctx.ids(ctx.def_if(condition, Op::IEqual)?);
            let is_bit = [if_true, if_false].map(|it| ctx.constant_bits(it)) == [Some(1), Some(0)];
            match (of(word, 0)?, of(wrapped, 0)?) {
                (Term::Word { lane: from, .. }, Term::Constant(_)) if is_bit => {
                    Some(Term::Carry { from })
                }
                _ => None,
            }
        }
        _ if matches!(ctx.op(def), Op::IAdd | Op::ISub) => {
            let ([left, right], added) = (ctx.ids(def), ctx.op(def) == Op::IAdd);
            match (of(left, lane)?, of(right, lane)?) {
                (Term::Word { lane, offset: 0 }, Term::Carry { from }) => {
                    Some(Term::Carried { lane, from, added })
                }
                (Term::Word { lane, offset: 0 }, Term::Constant(amount)) => Some(Term::Word {
                    lane,
                    offset: if added { amount } else { amount.wrapping_neg() },
                }),
                _ => None,
            }
        }
        _ => None,
    }
}
