//! Bit casts, and above all those that only change the signedness of an integer.
//!
//! SPIR-V lets most instructions take either signedness. naga does not: it picks the kind of a
//! shift, conversion or minimum by the type of the operand. So a cast goes only from an
//! instruction that has no signedness, where front ends mix the types too.

use super::{Fold, Folded, Rule, named};
use crate::analysis::evaluate::{Number, Operation};
use spirv_opt_core::{GlslOp, Id, Op};

pub(super) const fn rules(op: Op) -> &'static [Rule] {
    match op {
        Op::Bitcast => named![same_type, cast_of_cast, retype_operation],
        Op::ShiftLeftLogical | Op::ShiftRightLogical | Op::ShiftRightArithmetic => {
            named![uncast_amount]
        }
        Op::IEqual | Op::INotEqual => named![uncast_operand],
        _ if ignores_signedness(op) => named![uncast_operand],
        _ => &[],
    }
}

/// Whether `op` is the same operation on signed and unsigned integers, in every language.
const fn ignores_signedness(op: Op) -> bool {
    matches!(
        op,
        Op::IAdd | Op::ISub | Op::IMul | Op::Not | Op::BitwiseAnd | Op::BitwiseOr | Op::BitwiseXor
    )
}

fn same_type(fold: &mut Fold<'_>, [x, ..]: [Id; 3]) -> Option<Folded> {
    (fold.ctx.type_of(x) == fold.ty).then_some(Folded::Value(x))
}

fn cast_of_cast(fold: &mut Fold<'_>, [inner, ..]: [Id; 3]) -> Option<Folded> {
    let [x] = fold.made_by(inner, Op::Bitcast).filter(|[x]| !is_mistyped(fold, *x))?;
    let (source, result) =
        (Number::of(fold.ctx, fold.ctx.type_of(x))?, Number::of(fold.ctx, fold.ty)?);
    // One lane count has to be a multiple of the other.
    (source.1.max(result.1) % source.1.min(result.1) == 0)
        .then(|| fold.rewrite(Op::Bitcast, [x]))?
}

/// Whether naga gives `id` the type of its operand, which is not its own. A cast repairs that.
fn is_mistyped(fold: &Fold<'_>, id: Id) -> bool {
    let Some(def) = fold.ctx.def(id) else { return false };
    let (operation, first) = Operation::of(fold.ctx, def);
    let keeps_type = matches!(
        operation,
        Operation::Core(
            Op::BitCount | Op::ShiftLeftLogical | Op::ShiftRightLogical | Op::ShiftRightArithmetic
        ) | Operation::Glsl(GlslOp::FindILsb | GlslOp::FindSMsb | GlslOp::FindUMsb)
    );
    keeps_type && fold.ctx.type_of(fold.ctx.id_at(def, first)) != fold.ctx.type_of(id)
}

/// Whether both are integer types that differ at most in signedness.
fn are_alike(fold: &Fold<'_>, first: Id, second: Id) -> bool {
    let shape = Number::of(fold.ctx, first);
    matches!(shape, Some((Number::Int(_), _))) && Number::of(fold.ctx, second) == shape
}

/// The integer that `id` is a cast of, if they differ only in signedness.
#[inline]
pub(super) fn without_sign_cast(fold: &Fold<'_>, id: Id) -> Option<Id> {
    let [x] = fold.made_by(id, Op::Bitcast)?;
    (are_alike(fold, fold.ctx.type_of(x), fold.ctx.type_of(id)) && !is_mistyped(fold, x))
        .then_some(x)
}

fn uncast_operand(fold: &mut Fold<'_>, [x, y, _]: [Id; 3]) -> Option<Folded> {
    let (index, uncast) = [x, y]
        .into_iter()
        .enumerate()
        .find_map(|(index, id)| Some((index, without_sign_cast(fold, id)?)))?;
    fold.set_operand(index, uncast)
}

fn uncast_amount(fold: &mut Fold<'_>, [_, amount, _]: [Id; 3]) -> Option<Folded> {
    fold.set_operand(1, without_sign_cast(fold, amount)?)
}

/// An operation whose result may have either signedness can give the one that is wanted.
fn retype_operation(fold: &mut Fold<'_>, [x, ..]: [Id; 3]) -> Option<Folded> {
    let def = fold.def(x)?;
    let (op, [mut first, second]) = (fold.ctx.op(def), fold.ctx.ids(def));
    if op == Op::ShiftLeftLogical {
        // What is shifted has to have the type of the result.
        first = without_sign_cast(fold, first).filter(|it| fold.ctx.type_of(*it) == fold.ty)?;
    } else if !ignores_signedness(op) {
        return None;
    }
    let is_free = are_alike(fold, fold.ty, fold.ctx.type_of(x))
        && !fold.is_low_precision
        && !fold.ctx.is_decorated(x)
        && fold.is_sole_user(x);
    is_free.then(|| fold.rewrite(op, [first, second].into_iter().filter_map(Id::some)))?
}
