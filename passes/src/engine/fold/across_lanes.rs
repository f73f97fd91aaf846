//! Operations that treat the lanes of a vector differently, so that no identity on one lane
//! describes them.

use super::{Fold, Folded, Rule, named};
use crate::analysis::evaluate::{Number, Value, decode_float};
use crate::analysis::float_controls::Licences;
use spirv_opt_core::{Id, Op, words};

pub(super) const fn rules(op: Op) -> &'static [Rule] {
    match op {
        Op::FMul => named![multiply_by_splat],
        Op::Dot => named![dot_with_axis],
        Op::Any | Op::All => named![reduce_splat],
        Op::Select => named![choose_by_mask, choose_by_splat],
        _ => &[],
    }
}

/// The scalar in every lane of the vector `id`.
#[inline]
fn splatted(fold: &Fold<'_>, id: Id) -> Option<Id> {
    let [first] = fold.made_by(id, Op::CompositeConstruct)?;
    let (parts, (_, count)) =
        (fold.ctx.def_operands(id), Number::of(fold.ctx, fold.ctx.type_of(id))?);
    let is_splat = count > 1 && parts.len() == count && parts.iter().all(|it| *it == first.get());
    (is_splat && fold.number(first).is_some()).then_some(first)
}

/// `v * vec(s, s, s)` needs no vector of `s`.
fn multiply_by_splat(fold: &mut Fold<'_>, [x, y, _]: [Id; 3]) -> Option<Folded> {
    let (vector, scalar) =
        [(x, y), (y, x)].into_iter().find_map(|(a, b)| Some((a, splatted(fold, b)?)))?;
    fold.rewrite(Op::VectorTimesScalar, [vector, scalar])
}

/// The dot product with zero is zero, and with a unit axis it is one component.
fn dot_with_axis(fold: &mut Fold<'_>, [x, y, _]: [Id; 3]) -> Option<Folded> {
    let Value { number, lanes } = Value::of(fold.ctx, y)?;
    if !fold.grants(number, Licences::ZERO_FACTOR) {
        return None;
    }
    let mut weights = lanes
        .iter()
        .map(|it| decode_float(*it, number.width()))
        .zip(0u32..)
        .filter(|it| it.0 != 0.0);
    match (weights.next(), weights.next()) {
        (None, _) => Some(Folded::Value(fold.ctx.scalar_constant(fold.ty, 0))),
        (Some((1.0, axis)), None) => fold.rewrite(Op::CompositeExtract, words![x, axis]),
        _ => None,
    }
}

fn reduce_splat(fold: &mut Fold<'_>, [x, ..]: [Id; 3]) -> Option<Folded> {
    splatted(fold, x).map(Folded::Value)
}

/// A select by a constant vector is a shuffle.
fn choose_by_mask(fold: &mut Fold<'_>, [condition, a, b]: [Id; 3]) -> Option<Folded> {
    let mask = Value::of(fold.ctx, condition).filter(|it| it.lanes.len() > 1)?;
    let count = mask.lanes.len() as u32;
    let components =
        mask.lanes.iter().zip(0..).map(|(bit, lane)| if *bit != 0 { lane } else { count + lane });
    fold.rewrite(Op::VectorShuffle, [a.get(), b.get()].into_iter().chain(components))
}

fn choose_by_splat(fold: &mut Fold<'_>, [condition, ..]: [Id; 3]) -> Option<Folded> {
    let scalar = splatted(fold, condition).filter(|_| fold.facts.selects_composites)?;
    fold.set_operand(0, scalar)
}
