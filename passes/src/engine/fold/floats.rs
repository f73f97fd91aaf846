//! Floating-point arithmetic. Only [`exact_rules`] keep every bit of every result.

use super::logic::splatted;
use super::{Fold, Folded, Rule, constant_to_right, idempotent, involution, reassociate_constants};
use crate::analysis::evaluate::{Number, Value, decode_float, encode_float};
use spirv_opt_core::{GlslOp, Id, Op, words};

pub(super) const fn exact_rules(op: Op) -> &'static [Rule] {
    match op {
        Op::FMul => &[constant_to_right, multiply_by_splat],
        Op::FAdd | Op::Dot => &[constant_to_right],
        Op::FNegate => &[involution],
        _ => &[],
    }
}

pub(super) const fn relaxed_rules(op: Op) -> &'static [Rule] {
    match op {
        Op::FAdd => &[right_zero, add_negation, merge_offsets, factor],
        Op::FSub => &[right_zero, subtract_from_zero, subtract_negation, merge_offsets, factor],
        Op::FMul => &[
            multiply_by_constant,
            reassociate_constants,
            scale_quotient,
            absorb_negation,
            multiply_by_reciprocal,
        ],
        Op::VectorTimesScalar => &[multiply_by_constant, scale_twice],
        Op::FDiv => &[divide_by_constant, divide_zero, divide_product, absorb_negation],
        Op::FNegate => &[negate_operation],
        Op::Dot => &[dot_with_axis],
        _ => &[],
    }
}

pub(super) fn glsl_rules(op: GlslOp) -> &'static [Rule] {
    match op {
        GlslOp::FMin | GlslOp::FMax | GlslOp::NMin | GlslOp::NMax => &[idempotent],
        GlslOp::FMix => &[mix_at_end],
        GlslOp::Pow => &[small_power],
        GlslOp::FAbs | GlslOp::Floor | GlslOp::Ceil | GlslOp::Trunc | GlslOp::Normalize => {
            &[repeated]
        }
        GlslOp::FClamp | GlslOp::NClamp => &[repeated],
        _ => super::matrices::glsl_rules(op),
    }
}

/// The number in every lane of the float constant `id`.
fn float(fold: &Fold<'_>, id: Id) -> Option<f64> {
    let bits = fold.splat(id)?;
    let Number::Float(width) = fold.number(id)? else { return None };
    Some(decode_float(bits, width))
}

fn float_constant(fold: &mut Fold<'_>, value: f64) -> Option<Id> {
    let (number, _) = Number::of(fold.ctx, fold.ty)?;
    fold.constant(encode_float(value, number.width())?)
}

/// `v * vec(s, s, s)` needs no vector of `s`.
fn multiply_by_splat(fold: &mut Fold<'_>, [x, y, _]: [Id; 3]) -> Option<Folded> {
    let (vector, scalar) =
        [(x, y), (y, x)].into_iter().find_map(|(a, b)| Some((a, splatted(fold, b)?)))?;
    fold.rewrite(Op::VectorTimesScalar, [vector, scalar])
}

/// `x + 0` and `x - 0` are `x`.
fn right_zero(fold: &mut Fold<'_>, [x, y, _]: [Id; 3]) -> Option<Folded> {
    (float(fold, y)? == 0.0).then_some(Folded::Value(x))
}

fn subtract_from_zero(fold: &mut Fold<'_>, [x, y, _]: [Id; 3]) -> Option<Folded> {
    (float(fold, x)? == 0.0).then(|| fold.rewrite(Op::FNegate, [y]))?
}

/// `x + -y` is `x - y`.
fn add_negation(fold: &mut Fold<'_>, [x, y, _]: [Id; 3]) -> Option<Folded> {
    let (kept, [negated]) =
        [(x, y), (y, x)].into_iter().find_map(|(a, b)| Some((a, fold.made_by(b, Op::FNegate)?)))?;
    fold.rewrite(Op::FSub, [kept, negated])
}

/// `x - -y` is `x + y`.
fn subtract_negation(fold: &mut Fold<'_>, [x, y, _]: [Id; 3]) -> Option<Folded> {
    let [negated] = fold.made_by(y, Op::FNegate)?;
    fold.rewrite(Op::FAdd, [x, negated])
}

/// `id` as `±x + offset`: whether `x` is negated, `x`, and the offset.
fn as_offset(fold: &Fold<'_>, op: Op, [left, right]: [Id; 2]) -> Option<(bool, Id, f64)> {
    match (op, float(fold, left), float(fold, right)) {
        (Op::FAdd, _, Some(offset)) => Some((false, left, offset)),
        (Op::FSub, _, Some(offset)) => Some((false, left, -offset)),
        (Op::FSub, Some(offset), _) => Some((true, right, offset)),
        _ => None,
    }
}

/// Two constant offsets become one. Large ones stay, since `x + 2^23 - 2^23` is how shaders round.
fn merge_offsets(fold: &mut Fold<'_>, [left, right, _]: [Id; 3]) -> Option<Folded> {
    const LARGEST_MERGED: f64 = 256.0;
    let (negates, inner, outer_offset) = as_offset(fold, fold.op, [left, right])?;
    let inner_op = fold.ctx.def_op(inner);
    let (inner_negates, x, inner_offset) =
        as_offset(fold, inner_op, fold.solely_made_by(inner, inner_op)?)?;
    if inner_offset.abs() > LARGEST_MERGED || fold.number(x)?.width() < 32 {
        return None;
    }
    let offset =
        float_constant(fold, outer_offset + if negates { -inner_offset } else { inner_offset })?;
    if negates == inner_negates {
        fold.rewrite(Op::FAdd, [x, offset])
    } else {
        fold.rewrite(Op::FSub, [offset, x])
    }
}

/// `a * x + b * x` is `(a + b) * x`, and likewise for `-`.
fn factor(fold: &mut Fold<'_>, arguments: [Id; 3]) -> Option<Folded> {
    super::factor(fold, Op::FMul, arguments)
}

/// `x * 0`, `x * 1` and `x * -1`.
fn multiply_by_constant(fold: &mut Fold<'_>, [x, y, _]: [Id; 3]) -> Option<Folded> {
    match (float(fold, x), float(fold, y)) {
        (_, Some(0.0)) | (Some(0.0), _) => fold.become_constant(0),
        (_, Some(1.0)) => Some(Folded::Value(x)),
        (_, Some(-1.0)) => fold.rewrite(Op::FNegate, [x]),
        _ => None,
    }
}

/// `(v * a) * b` is `v * (a * b)`, for constant scalars.
fn scale_twice(fold: &mut Fold<'_>, [inner, b, _]: [Id; 3]) -> Option<Folded> {
    let [vector, a] = fold.made_by(inner, Op::VectorTimesScalar)?;
    let product = encode_float(float(fold, a)? * float(fold, b)?, fold.number(b)?.width())?;
    let scale = fold.ctx.scalar_constant(fold.ctx.type_of(b), product);
    fold.rewrite(Op::VectorTimesScalar, [vector, scale])
}

/// `(a / x) * b` is `(a * b) / x`, and `(x / a) * b` is `x * (b / a)`.
fn scale_quotient(fold: &mut Fold<'_>, [inner, b, _]: [Id; 3]) -> Option<Folded> {
    let [dividend, divisor] =
        fold.is_constant(b).then(|| fold.solely_made_by(inner, Op::FDiv))??;
    if let Some(scaled) = fold.combine(Op::FMul, dividend, b) {
        return fold.rewrite(Op::FDiv, [scaled, divisor]);
    }
    let scale = fold.combine(Op::FDiv, b, divisor)?;
    fold.rewrite(Op::FMul, [dividend, scale])
}

/// `x * (1 / y)` is `x / y`.
fn multiply_by_reciprocal(fold: &mut Fold<'_>, [x, y, _]: [Id; 3]) -> Option<Folded> {
    let divisor = |id: Id| {
        fold.solely_made_by(id, Op::FDiv).filter(|[one, _]| float(fold, *one) == Some(1.0))
    };
    let (dividend, [_, divisor]) =
        [(x, y), (y, x)].into_iter().find_map(|(a, b)| Some((a, divisor(b)?)))?;
    (x != y).then(|| fold.rewrite(Op::FDiv, [dividend, divisor]))?
}

fn negated_constant(fold: &mut Fold<'_>, constant: Id) -> Option<Id> {
    let mut value = Value::of(fold.ctx, constant)?;
    let sign = 1 << (value.number.width() - 1);
    value.lanes.iter_mut().for_each(|lane| *lane ^= sign);
    Some(value.intern(fold.ctx, fold.ctx.type_of(constant)))
}

/// In a product or quotient, a negation cancels another or moves into a constant.
fn absorb_negation(fold: &mut Fold<'_>, [x, y, _]: [Id; 3]) -> Option<Folded> {
    let operands = match (fold.made_by(x, Op::FNegate), fold.made_by(y, Op::FNegate)) {
        (Some([a]), Some([b])) => [a, b],
        (Some([a]), None) if fold.is_sole_user(x) => [a, negated_constant(fold, y)?],
        (None, Some([b])) if fold.is_sole_user(y) => [negated_constant(fold, x)?, b],
        _ => return None,
    };
    fold.rewrite(fold.op, operands)
}

/// `-(x - y)` is `y - x`, and `-(x * a)` is `x * -a`.
fn negate_operation(fold: &mut Fold<'_>, [inner, ..]: [Id; 3]) -> Option<Folded> {
    let op = fold.ctx.def_op(inner);
    let [x, y] =
        matches!(op, Op::FSub | Op::FMul | Op::FDiv).then(|| fold.solely_made_by(inner, op))??;
    let operands = match op {
        Op::FSub => [y, x],
        _ if fold.is_constant(x) => [negated_constant(fold, x)?, y],
        _ => [x, negated_constant(fold, y)?],
    };
    fold.rewrite(op, operands)
}

/// Dividing by a power of two is multiplying by another, which can then merge with more.
fn divide_by_constant(fold: &mut Fold<'_>, [x, y, _]: [Id; 3]) -> Option<Folded> {
    let divisor = float(fold, y).filter(|it| libm::frexp(*it).0.abs() == 0.5)?;
    let reciprocal = float_constant(fold, 1.0 / divisor)?;
    fold.rewrite(Op::FMul, [x, reciprocal])
}

fn divide_zero(fold: &mut Fold<'_>, [x, y, _]: [Id; 3]) -> Option<Folded> {
    (float(fold, x)? == 0.0 && !fold.is_constant(y)).then_some(Folded::Value(x))
}

/// `(x * a) / b` is `x * (a / b)`, and `(x / a) / b` is `x / (a * b)`.
fn divide_product(fold: &mut Fold<'_>, [inner, b, _]: [Id; 3]) -> Option<Folded> {
    let op = fold.ctx.def_op(inner);
    let [x, a] = (matches!(op, Op::FMul | Op::FDiv) && fold.is_constant(b))
        .then(|| fold.solely_made_by(inner, op))??;
    let merged = fold.combine(if op == Op::FMul { Op::FDiv } else { Op::FMul }, a, b)?;
    fold.rewrite(op, [x, merged])
}

/// The dot product with zero is zero, and with a unit axis it is one component.
fn dot_with_axis(fold: &mut Fold<'_>, [x, y, _]: [Id; 3]) -> Option<Folded> {
    let Value { number, lanes } = Value::of(fold.ctx, y)?;
    let mut weights = lanes
        .iter()
        .map(|it| decode_float(*it, number.width()))
        .zip(0u32..)
        .filter(|it| it.0 != 0.0);
    match (weights.next(), weights.next()) {
        (None, _) => fold.become_constant(0),
        (Some((1.0, axis)), None) => fold.rewrite(Op::CompositeExtract, words![x, axis]),
        _ => None,
    }
}

fn mix_at_end(fold: &mut Fold<'_>, [x, y, weight]: [Id; 3]) -> Option<Folded> {
    match float(fold, weight) {
        _ if x == y => Some(Folded::Value(x)),
        Some(0.0) => Some(Folded::Value(x)),
        Some(1.0) => Some(Folded::Value(y)),
        _ => None,
    }
}

fn small_power(fold: &mut Fold<'_>, [x, exponent, _]: [Id; 3]) -> Option<Folded> {
    match float(fold, exponent)? {
        1.0 => Some(Folded::Value(x)),
        2.0 => fold.rewrite(Op::FMul, [x, x]),
        _ => None,
    }
}

/// `f(f(x, ...), ...)` with the same other arguments is `f(x, ...)`.
fn repeated(fold: &mut Fold<'_>, [x, ..]: [Id; 3]) -> Option<Folded> {
    let (inner, outer) = (fold.ctx.ext_inst(fold.def(x)?)?, fold.ctx.ext_inst(fold.inst)?);
    let is_same = (inner.set, inner.number) == (outer.set, outer.number)
        && inner.arguments.get(1..) == outer.arguments.get(1..);
    is_same.then_some(Folded::Value(x))
}
