//! Comparisons, boolean operations, selects and the conditions of branches.

use super::conversions::drop_sign_casts;
use super::{Fold, Folded, Rule, constant_to_right, idempotent, involution};
use crate::analysis::evaluate::{FloatMode, Number, Operation, Value, evaluate};
use crate::analysis::portability::may_replace_undefined;
use spirv_opt_core::{Id, Op};

pub(super) const fn rules(op: Op) -> &'static [Rule] {
    match op {
        Op::IEqual | Op::INotEqual => {
            &[constant_to_right, compare_with_self, drop_sign_casts, compare_choice]
        }
        Op::ULessThan | Op::ULessThanEqual | Op::UGreaterThan | Op::UGreaterThanEqual => {
            &[compare_with_self, compare_with_zero, drop_sign_casts, compare_choice]
        }
        Op::SLessThan | Op::SLessThanEqual | Op::SGreaterThan | Op::SGreaterThanEqual => {
            &[compare_with_self, drop_sign_casts, compare_choice]
        }
        Op::FOrdEqual
        | Op::FOrdNotEqual
        | Op::FUnordNotEqual
        | Op::FOrdLessThan
        | Op::FOrdGreaterThan => &[compare_choice],
        Op::LogicalAnd | Op::LogicalOr => {
            &[constant_to_right, idempotent, connect_with_constant, de_morgan]
        }
        Op::LogicalEqual | Op::LogicalNotEqual => {
            &[constant_to_right, compare_with_self, compare_with_boolean]
        }
        Op::LogicalNot => &[involution, invert_comparison],
        Op::Any | Op::All => &[reduce_splat],
        Op::Select => {
            &[known_choice, negated_condition, nested_choice, boolean_choice, scalar_condition]
        }
        Op::BranchConditional => &[branch_on_negation],
        _ => &[],
    }
}

fn compare_with_self(fold: &mut Fold<'_>, [x, y, _]: [Id; 3]) -> Option<Folded> {
    let holds = matches!(
        fold.op,
        Op::IEqual
            | Op::LogicalEqual
            | Op::ULessThanEqual
            | Op::UGreaterThanEqual
            | Op::SLessThanEqual
            | Op::SGreaterThanEqual
    );
    (x == y).then(|| fold.become_constant(holds.into()))?
}

/// No unsigned number is below zero.
fn compare_with_zero(fold: &mut Fold<'_>, [x, y, _]: [Id; 3]) -> Option<Folded> {
    let (bound, holds) = match fold.op {
        Op::ULessThan => (y, false),
        Op::UGreaterThanEqual => (y, true),
        Op::UGreaterThan => (x, false),
        _ => (x, true),
    };
    (fold.splat(bound)? == 0).then(|| fold.become_constant(holds.into()))?
}

/// Comparing `c ? a : b` with a third constant gives `c`, its negation or a constant.
fn compare_choice(fold: &mut Fold<'_>, [x, y, _]: [Id; 3]) -> Option<Folded> {
    let [condition, a, b] =
        fold.made_by::<3>(x, Op::Select).filter(|[it, ..]| fold.ctx.type_of(*it) == fold.ty)?;
    let outcome = |choice: Id| {
        let arguments = [Value::of(fold.ctx, choice)?, Value::of(fold.ctx, y)?];
        evaluate(fold.ctx, Operation::Core(fold.op), fold.ty, &arguments, FloatMode::Exact)?.splat()
    };
    match (outcome(a)?, outcome(b)?) {
        (1, 0) => Some(Folded::Value(condition)),
        (0, 1) => fold.rewrite(Op::LogicalNot, [condition]),
        (both, _) => fold.become_constant(both),
    }
}

/// `x && true` is `x`, `x && false` is `false`, and likewise for `||`.
fn connect_with_constant(fold: &mut Fold<'_>, [x, y, _]: [Id; 3]) -> Option<Folded> {
    let is_neutral = (fold.splat(y)? == 1) == (fold.op == Op::LogicalAnd);
    Some(Folded::Value(if is_neutral { x } else { y }))
}

/// `!x && !y` is `!(x || y)`, and likewise for `||`.
fn de_morgan(fold: &mut Fold<'_>, [x, y, _]: [Id; 3]) -> Option<Folded> {
    let ([a], [b]) =
        (fold.solely_made_by(x, Op::LogicalNot)?, fold.solely_made_by(y, Op::LogicalNot)?);
    let dual = fold.emit(
        if fold.op == Op::LogicalAnd { Op::LogicalOr } else { Op::LogicalAnd },
        fold.ty,
        [a, b],
    );
    fold.rewrite(Op::LogicalNot, [dual])
}

/// `x == true` is `x`, and `x == false` is `!x`.
fn compare_with_boolean(fold: &mut Fold<'_>, [x, y, _]: [Id; 3]) -> Option<Folded> {
    let is_identity = (fold.splat(y)? == 1) == (fold.op == Op::LogicalEqual);
    if is_identity { Some(Folded::Value(x)) } else { fold.rewrite(Op::LogicalNot, [x]) }
}

/// The comparison that holds exactly when `op` does not, NaN included.
fn opposite(op: Op) -> Option<Op> {
    const PAIRS: [(Op, Op); 12] = [
        (Op::IEqual, Op::INotEqual),
        (Op::LogicalEqual, Op::LogicalNotEqual),
        (Op::ULessThan, Op::UGreaterThanEqual),
        (Op::UGreaterThan, Op::ULessThanEqual),
        (Op::SLessThan, Op::SGreaterThanEqual),
        (Op::SGreaterThan, Op::SLessThanEqual),
        (Op::FOrdEqual, Op::FUnordNotEqual),
        (Op::FOrdNotEqual, Op::FUnordEqual),
        (Op::FOrdLessThan, Op::FUnordGreaterThanEqual),
        (Op::FOrdGreaterThan, Op::FUnordLessThanEqual),
        (Op::FOrdLessThanEqual, Op::FUnordGreaterThan),
        (Op::FOrdGreaterThanEqual, Op::FUnordLessThan),
    ];
    PAIRS.into_iter().find_map(|(a, b)| (op == a).then_some(b).or((op == b).then_some(a)))
}

/// `!(x < y)` is `x >= y`.
fn invert_comparison(fold: &mut Fold<'_>, [x, ..]: [Id; 3]) -> Option<Folded> {
    let comparison = fold.ctx.def_op(x);
    let (inverted, operands) = (opposite(comparison)?, fold.solely_made_by::<2>(x, comparison)?);
    fold.rewrite(inverted, operands)
}

/// The scalar in every lane of the vector `id`.
pub(super) fn splatted(fold: &Fold<'_>, id: Id) -> Option<Id> {
    let [first] = fold.made_by(id, Op::CompositeConstruct)?;
    let (parts, (_, count)) = (fold.ctx.def_operands(id), fold.ctx.lanes(fold.ctx.type_of(id)));
    (count > 1 && parts.len() == count as usize && parts.iter().all(|it| *it == first.get()))
        .then_some(first)
}

fn reduce_splat(fold: &mut Fold<'_>, [x, ..]: [Id; 3]) -> Option<Folded> {
    splatted(fold, x).map(Folded::Value)
}

/// A select with a constant condition, equal choices or an undefined choice.
fn known_choice(fold: &mut Fold<'_>, [condition, a, b]: [Id; 3]) -> Option<Folded> {
    let yields_to = |id: Id, other: Id| {
        fold.ctx.def_op(id) == Op::Undef && may_replace_undefined(fold.ctx, fold.facts, other)
    };
    if a == b || yields_to(b, a) {
        return Some(Folded::Value(a));
    } else if yields_to(a, b) {
        return Some(Folded::Value(b));
    }
    let mask = Value::of(fold.ctx, condition)?;
    if let Some(bit) = mask.splat() {
        return Some(Folded::Value(if bit != 0 { a } else { b }));
    }
    let count = mask.lanes.len() as u32;
    let components =
        mask.lanes.iter().zip(0..).map(|(bit, lane)| if *bit != 0 { lane } else { count + lane });
    fold.rewrite(Op::VectorShuffle, [a.get(), b.get()].into_iter().chain(components))
}

fn negated_condition(fold: &mut Fold<'_>, [condition, a, b]: [Id; 3]) -> Option<Folded> {
    let [positive] = fold.made_by(condition, Op::LogicalNot)?;
    fold.rewrite(Op::Select, [positive, b, a])
}

/// A choice that tests the same condition again.
fn nested_choice(fold: &mut Fold<'_>, [condition, a, b]: [Id; 3]) -> Option<Folded> {
    let inner =
        |choice: Id| fold.made_by::<3>(choice, Op::Select).filter(|[it, ..]| *it == condition);
    match (inner(a), inner(b)) {
        (Some([_, taken, _]), _) => fold.set_operand(1, taken),
        (_, Some([_, _, taken])) => fold.set_operand(2, taken),
        _ => None,
    }
}

/// A select of booleans with one constant choice is a logical operator.
fn boolean_choice(fold: &mut Fold<'_>, [condition, a, b]: [Id; 3]) -> Option<Folded> {
    if fold.ctx.type_of(condition) != fold.ty || fold.number(a)? != Number::Bool {
        return None;
    }
    let known = |choice: Id, when_chosen: u64| {
        if choice == condition { Some(when_chosen) } else { fold.splat(choice) }
    };
    // Negating the condition is free if it is a comparison that nothing else uses.
    let can_negate = opposite(fold.ctx.def_op(condition)).is_some() && fold.is_sole_user(condition);
    match (known(a, 1), known(b, 0)) {
        (Some(1), Some(0)) => Some(Folded::Value(condition)),
        (Some(0), Some(1)) => fold.rewrite(Op::LogicalNot, [condition]),
        (Some(1), _) => fold.rewrite(Op::LogicalOr, [condition, b]),
        (_, Some(0)) => fold.rewrite(Op::LogicalAnd, [condition, a]),
        (first @ Some(0), None) | (first @ None, Some(1)) if can_negate => {
            let (op, other) =
                if first.is_some() { (Op::LogicalAnd, b) } else { (Op::LogicalOr, a) };
            let negated = fold.emit(Op::LogicalNot, fold.ty, [condition]);
            fold.rewrite(op, [negated, other])
        }
        _ => None,
    }
}

fn scalar_condition(fold: &mut Fold<'_>, [condition, ..]: [Id; 3]) -> Option<Folded> {
    let scalar = splatted(fold, condition).filter(|_| fold.facts.selects_composites)?;
    fold.set_operand(0, scalar)
}

fn branch_on_negation(
    fold: &mut Fold<'_>,
    [condition, if_true, if_false]: [Id; 3],
) -> Option<Folded> {
    let [positive] = fold.made_by(condition, Op::LogicalNot)?;
    let weights: Vec<u32> = fold.ctx.operands(fold.inst).iter().skip(3).rev().copied().collect();
    fold.rewrite(
        Op::BranchConditional,
        [positive, if_false, if_true].map(Id::get).into_iter().chain(weights),
    )
}
