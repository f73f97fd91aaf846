//! Conversions, and casts that only change the signedness of an integer.

use super::{Fold, Folded, Rule};
use crate::analysis::evaluate::Number;
use spirv_opt_core::{Id, Op, Type};

pub(super) const fn rules(op: Op) -> &'static [Rule] {
    match op {
        Op::Bitcast => &[same_type, cast_of_cast, retype_operation],
        Op::UConvert | Op::SConvert => &[drop_sign_casts, convert_twice],
        Op::ConvertSToF | Op::ConvertUToF => &[drop_sign_casts],
        Op::FConvert => &[narrow_widened],
        _ => &[],
    }
}

fn same_type(fold: &mut Fold<'_>, [x, ..]: [Id; 3]) -> Option<Folded> {
    (fold.ctx.type_of(x) == fold.ty).then_some(Folded::Value(x))
}

fn cast_of_cast(fold: &mut Fold<'_>, [inner, ..]: [Id; 3]) -> Option<Folded> {
    let [x] = fold.made_by(inner, Op::Bitcast)?;
    let (source, result) =
        (Number::of(fold.ctx, fold.ctx.type_of(x))?, Number::of(fold.ctx, fold.ty)?);
    // One lane count has to be a multiple of the other.
    (source.1.max(result.1) % source.1.min(result.1) == 0)
        .then(|| fold.rewrite(Op::Bitcast, [x]))?
}

/// The integer that `id` is a cast of, if they differ only in signedness.
pub(super) fn without_sign_cast(fold: &Fold<'_>, id: Id) -> Option<Id> {
    let [x] = fold.made_by(id, Op::Bitcast)?;
    let number = fold.number(x).filter(|it| matches!(it, Number::Int(_)))?;
    (fold.number(id)? == number).then_some(x)
}

/// For an operation that takes integers of either signedness.
pub(super) fn drop_sign_casts(fold: &mut Fold<'_>, [x, y, _]: [Id; 3]) -> Option<Folded> {
    let (index, uncast) = [x, y]
        .into_iter()
        .enumerate()
        .find_map(|(index, id)| Some((index, without_sign_cast(fold, id)?)))?;
    fold.set_operand(index, uncast)
}

/// An operation whose result may have either signedness can give the one that is wanted.
fn retype_operation(fold: &mut Fold<'_>, [x, ..]: [Id; 3]) -> Option<Folded> {
    let def = fold.def(x)?;
    let is_free = matches!(
        fold.ctx.op(def),
        Op::IAdd
            | Op::ISub
            | Op::IMul
            | Op::SNegate
            | Op::Not
            | Op::BitwiseAnd
            | Op::BitwiseOr
            | Op::BitwiseXor
            | Op::ShiftLeftLogical
            | Op::ShiftRightLogical
            | Op::ShiftRightArithmetic
    );
    let is_sign_cast = Number::of(fold.ctx, fold.ty) == Number::of(fold.ctx, fold.ctx.type_of(x));
    if !is_free
        || !is_sign_cast
        || fold.is_low_precision
        || fold.ctx.is_decorated(x)
        || !fold.is_sole_user(x)
    {
        return None;
    }
    let operands: smallvec::SmallVec<[u32; 2]> = fold.ctx.operands(def).into();
    fold.rewrite(fold.ctx.op(def), operands)
}

/// Narrowing what was widened, or widening twice in the same way, takes one conversion or none.
fn convert_twice(fold: &mut Fold<'_>, [inner, ..]: [Id; 3]) -> Option<Folded> {
    let widening = fold.ctx.def_op(inner);
    let [x] = fold
        .made_by(inner, widening)
        .filter(|_| matches!(widening, Op::UConvert | Op::SConvert))?;
    let [source, middle, result] =
        [fold.number(x)?, fold.number(inner)?, Number::of(fold.ctx, fold.ty)?.0].map(Number::width);
    if source > middle || !fold.facts.is_plain_data(fold.ctx, fold.ctx.type_of(x)) {
        None
    } else if source == result {
        Some(Folded::Value(x))
    } else {
        let is_unsigned =
            matches!(fold.ctx.ty(fold.ctx.lanes(fold.ty).0), Type::Int { signed: false, .. });
        (widening == fold.op && (is_unsigned || widening == Op::SConvert))
            .then(|| fold.rewrite(widening, [x]))?
    }
}

/// A float survives the trip through a wider type.
fn narrow_widened(fold: &mut Fold<'_>, [inner, ..]: [Id; 3]) -> Option<Folded> {
    let [x] = fold.made_by(inner, Op::FConvert)?;
    let is_round_trip =
        fold.ctx.type_of(x) == fold.ty && fold.number(inner)?.width() > fold.number(x)?.width();
    (is_round_trip && fold.floats == crate::analysis::evaluate::FloatMode::Relaxed)
        .then_some(Folded::Value(x))
}

/// A mask of the bits that may be set in any lane of the integer `id`.
pub(super) fn possible_bits(fold: &Fold<'_>, id: Id) -> Option<u64> {
    const DEPTH: u32 = 4;
    bits_within(fold, id, DEPTH)
}

fn bits_within(fold: &Fold<'_>, id: Id, depth: u32) -> Option<u64> {
    let number = fold.number(id)?;
    let (all, width) = (number.mask(), u64::from(number.width()));
    let Some(def) = fold.ctx.def(id).filter(|_| depth > 0 && !fold.ctx.is_decorated(id)) else {
        return Some(all);
    };
    let [x, y, z] = fold.ctx.ids(def);
    let of = |operand: Id| bits_within(fold, operand, depth - 1);
    let up_to = |largest: u64| u64::MAX.checked_shr(largest.leading_zeros()).unwrap_or(0);
    let bits = match (fold.ctx.op(def), fold.splat(y)) {
        (Op::BitwiseAnd, _) => of(x)? & of(y)?,
        (Op::BitwiseOr | Op::BitwiseXor, _) => of(x)? | of(y)?,
        (Op::ShiftRightLogical, Some(amount)) if amount < width => of(x)? >> amount,
        (Op::ShiftLeftLogical, Some(amount)) if amount < width => of(x)? << amount,
        (Op::UMod, Some(divisor @ 1..)) => up_to(divisor - 1),
        (Op::UDiv, Some(divisor @ 1..)) => up_to(of(x)? / divisor),
        (Op::UConvert, _) => of(x)?,
        (Op::Bitcast, _) if fold.number(x) == Some(number) => of(x)?,
        (Op::Select, _) => of(y)? | of(z)?,
        _ => fold.splat(id).unwrap_or(all),
    };
    Some(bits & all)
}
