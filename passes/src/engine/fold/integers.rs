//! Integer arithmetic and bit operations. All of it wraps, so these rules are exact.

use super::conversions::{drop_sign_casts, possible_bits};
use super::{Fold, Folded, Rule, constant_to_right, idempotent, involution, reassociate_constants};
use spirv_opt_core::{GlslOp, Id, Op};

pub(super) const fn rules(op: Op) -> &'static [Rule] {
    match op {
        Op::IAdd => &[
            constant_to_right,
            right_zero,
            drop_sign_casts,
            merge_added_constants,
            add_negation,
            add_difference,
            factor,
        ],
        Op::ISub => &[
            right_zero,
            cancel,
            drop_sign_casts,
            subtract_constant,
            subtract_from_constant,
            subtract_sum,
            remainder,
            factor,
        ],
        Op::IMul => {
            &[constant_to_right, multiply_by_constant, drop_sign_casts, reassociate_constants]
        }
        Op::UDiv => &[divide_by_one, divide_by_self, divide_twice],
        Op::SDiv => &[divide_by_one, divide_by_self, drop_sign_casts],
        Op::UMod => &[modulo_one, modulo_of_small],
        Op::SMod | Op::SRem => &[modulo_one, drop_sign_casts],
        Op::SNegate => &[involution, negate_difference, drop_sign_casts],
        Op::Not => &[involution, drop_sign_casts],
        Op::BitwiseAnd => {
            &[constant_to_right, idempotent, and_mask, drop_sign_casts, reassociate_constants]
        }
        Op::BitwiseOr => &[
            constant_to_right,
            idempotent,
            right_zero,
            or_all_ones,
            drop_sign_casts,
            reassociate_constants,
        ],
        Op::BitwiseXor => {
            &[constant_to_right, right_zero, cancel, drop_sign_casts, reassociate_constants]
        }
        Op::ShiftLeftLogical | Op::ShiftRightLogical | Op::ShiftRightArithmetic => {
            &[right_zero, shift_zero, drop_sign_casts, shift_twice]
        }
        _ => &[],
    }
}

pub(super) fn glsl_rules(op: GlslOp) -> &'static [Rule] {
    match op {
        GlslOp::UMin | GlslOp::UMax | GlslOp::SMin | GlslOp::SMax => &[idempotent],
        _ => &[],
    }
}

/// `x + 0`, `x - 0`, `x | 0`, `x ^ 0` and `x << 0` are `x`.
fn right_zero(fold: &mut Fold<'_>, [x, y, _]: [Id; 3]) -> Option<Folded> {
    (fold.splat(y)? == 0).then_some(Folded::Value(x))
}

/// `x - x` and `x ^ x` are 0.
fn cancel(fold: &mut Fold<'_>, [x, y, _]: [Id; 3]) -> Option<Folded> {
    (x == y).then(|| fold.become_constant(0))?
}

/// `(x + a) + b`, `(x - a) + b` and `(a - x) + b` need only one constant.
fn merge_added_constants(
    fold: &mut Fold<'_>,
    arguments @ [inner, b, _]: [Id; 3],
) -> Option<Folded> {
    let Some([left, right]) = fold.made_by(inner, Op::ISub).filter(|_| fold.is_constant(b)) else {
        return reassociate_constants(fold, arguments);
    };
    if let Some(sum) = fold.combine(Op::IAdd, left, b) {
        return fold.rewrite(Op::ISub, [sum, right]);
    }
    let difference = fold.combine(Op::ISub, b, right)?;
    fold.rewrite(Op::IAdd, [left, difference])
}

/// `x + -y` is `x - y`.
fn add_negation(fold: &mut Fold<'_>, [x, y, _]: [Id; 3]) -> Option<Folded> {
    let (kept, [negated]) =
        [(x, y), (y, x)].into_iter().find_map(|(a, b)| Some((a, fold.made_by(b, Op::SNegate)?)))?;
    fold.rewrite(Op::ISub, [kept, negated])
}

/// `(x - y) + y` is `x`.
fn add_difference(fold: &mut Fold<'_>, [x, y, _]: [Id; 3]) -> Option<Folded> {
    let restores = |(difference, added): (Id, Id)| {
        fold.made_by(difference, Op::ISub).filter(|[_, it]| *it == added)
    };
    [(x, y), (y, x)].into_iter().find_map(restores).map(|[minuend, _]| Folded::Value(minuend))
}

/// `(x + a) - b`, `(x - a) - b` and `(a - x) - b` need only one constant.
fn subtract_constant(fold: &mut Fold<'_>, [inner, b, _]: [Id; 3]) -> Option<Folded> {
    if !fold.is_constant(b) {
        return None;
    } else if let Some([x, a]) = fold.made_by(inner, Op::IAdd) {
        let difference = fold.combine(Op::ISub, a, b)?;
        return fold.rewrite(Op::IAdd, [x, difference]);
    }
    let [left, right] = fold.made_by(inner, Op::ISub)?;
    let operands = match fold.combine(Op::ISub, left, b) {
        Some(difference) => [difference, right],
        None => [left, fold.combine(Op::IAdd, right, b)?],
    };
    fold.rewrite(Op::ISub, operands)
}

/// `0 - x` is `-x`, and `b - (x + a)` needs only one constant.
fn subtract_from_constant(fold: &mut Fold<'_>, [b, inner, _]: [Id; 3]) -> Option<Folded> {
    if fold.splat(b) == Some(0) {
        return fold.rewrite(Op::SNegate, [inner]);
    }
    let [x, a] = fold.is_constant(b).then(|| fold.made_by(inner, Op::IAdd))??;
    let difference = fold.combine(Op::ISub, b, a)?;
    fold.rewrite(Op::ISub, [difference, x])
}

/// `(x + y) - y` is `x`, `x - (x - y)` is `y`, and `x - -y` is `x + y`.
fn subtract_sum(fold: &mut Fold<'_>, [x, y, _]: [Id; 3]) -> Option<Folded> {
    match (fold.made_by(x, Op::IAdd), fold.made_by(y, Op::ISub)) {
        (Some([a, b]), _) if a == y || b == y => Some(Folded::Value(if a == y { b } else { a })),
        (_, Some([a, b])) if a == x => Some(Folded::Value(b)),
        _ => {
            fold.made_by(y, Op::SNegate).and_then(|[negated]| fold.rewrite(Op::IAdd, [x, negated]))
        }
    }
}

/// `x - x / y * y` is `x % y`. Only unsigned: Vulkan leaves a negative remainder undefined.
fn remainder(fold: &mut Fold<'_>, [x, product, _]: [Id; 3]) -> Option<Folded> {
    let [a, b] = fold.solely_made_by(product, Op::IMul)?;
    let divisor =
        |(quotient, y): (Id, Id)| (fold.made_by(quotient, Op::UDiv)? == [x, y]).then_some(y);
    let y = [(a, b), (b, a)]
        .into_iter()
        .find_map(divisor)
        .filter(|_| fold.ctx.type_of(x) == fold.ty)?;
    // Dividing by zero is undefined, but on every device the long form then gives `x`.
    let is_chosen_ahead =
        fold.splat(y).is_some_and(|it| it != 0) || fold.ctx.def_op(y).is_spec_constant();
    if !is_chosen_ahead {
        return None;
    }
    fold.rewrite(Op::UMod, [x, y])
}

/// `a * x + b * x` is `(a + b) * x`, and likewise for `-`.
fn factor(fold: &mut Fold<'_>, arguments: [Id; 3]) -> Option<Folded> {
    super::factor(fold, Op::IMul, arguments)
}

/// `x * 0`, `x * 1` and `x * -1`.
fn multiply_by_constant(fold: &mut Fold<'_>, [x, y, _]: [Id; 3]) -> Option<Folded> {
    match fold.splat(y)? {
        0 => fold.become_constant(0),
        1 => Some(Folded::Value(x)),
        bits if bits == fold.number(y)?.mask() => fold.rewrite(Op::SNegate, [x]),
        _ => None,
    }
}

fn divide_by_one(fold: &mut Fold<'_>, [x, y, _]: [Id; 3]) -> Option<Folded> {
    (fold.splat(y)? == 1).then_some(Folded::Value(x))
}

/// `x / x` is 1, since dividing by zero is undefined.
fn divide_by_self(fold: &mut Fold<'_>, [x, y, _]: [Id; 3]) -> Option<Folded> {
    (x == y).then(|| fold.become_constant(1))?
}

/// `x / a / b` is `x / (a * b)`, unless that product wraps.
fn divide_twice(fold: &mut Fold<'_>, [inner, b, _]: [Id; 3]) -> Option<Folded> {
    let [x, a] = fold.made_by(inner, Op::UDiv)?;
    let mask = fold.number(x)?.mask();
    let product =
        fold.splat(a)?.checked_mul(fold.splat(b)?).filter(|it| (1..=mask).contains(it))?;
    let divisor = fold.constant(product)?;
    fold.rewrite(Op::UDiv, [x, divisor])
}

fn modulo_one(fold: &mut Fold<'_>, [_, y, _]: [Id; 3]) -> Option<Folded> {
    (fold.splat(y)? == 1).then(|| fold.become_constant(0))?
}

/// `x % a` is `x` if `x` is always smaller.
fn modulo_of_small(fold: &mut Fold<'_>, [x, y, _]: [Id; 3]) -> Option<Folded> {
    (fold.splat(y)? > possible_bits(fold, x)?).then_some(Folded::Value(x))
}

/// `-(x - y)` is `y - x`.
fn negate_difference(fold: &mut Fold<'_>, [inner, ..]: [Id; 3]) -> Option<Folded> {
    let [x, y] = fold.solely_made_by(inner, Op::ISub)?;
    fold.rewrite(Op::ISub, [y, x])
}

/// A mask that keeps all or none of the bits that `x` can have.
fn and_mask(fold: &mut Fold<'_>, [x, y, _]: [Id; 3]) -> Option<Folded> {
    let (mask, possible) = (fold.splat(y)?, possible_bits(fold, x)?);
    match mask & possible {
        0 => fold.become_constant(0),
        kept => (kept == possible).then_some(Folded::Value(x)),
    }
}

fn or_all_ones(fold: &mut Fold<'_>, [_, y, _]: [Id; 3]) -> Option<Folded> {
    (fold.splat(y)? == fold.number(y)?.mask()).then_some(Folded::Value(y))
}

fn shift_zero(fold: &mut Fold<'_>, [x, ..]: [Id; 3]) -> Option<Folded> {
    (fold.splat(x)? == 0).then_some(Folded::Value(x))
}

/// `x << a << b` is `x << (a + b)`, while that is less than the width.
fn shift_twice(fold: &mut Fold<'_>, [inner, b, _]: [Id; 3]) -> Option<Folded> {
    let [x, a] = fold.made_by(inner, fold.op)?;
    let width = fold.number(x)?.width().into();
    let total = fold.splat(a)?.checked_add(fold.splat(b)?).filter(|total| *total < width)?;
    let amount = fold.ctx.splat_constant(fold.ctx.type_of(b), total);
    fold.rewrite(fold.op, [x, amount])
}
