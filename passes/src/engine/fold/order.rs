//! The order of operands, where it does not matter.

use super::{Fold, Folded, Rule, named};
use spirv_opt_core::{Id, Op};

pub(super) const fn rules(op: Op) -> &'static [Rule] {
    match op {
        Op::BranchConditional => named![branch_on_negation],
        _ if is_commutative(op) => named![constant_to_right],
        _ => &[],
    }
}

/// Whether the two operands of `op` can be swapped.
#[inline]
pub(crate) const fn is_commutative(op: Op) -> bool {
    matches!(
        op,
        Op::IAdd
            | Op::IMul
            | Op::FAdd
            | Op::FMul
            | Op::Dot
            | Op::BitwiseAnd
            | Op::BitwiseOr
            | Op::BitwiseXor
            | Op::LogicalAnd
            | Op::LogicalOr
            | Op::LogicalEqual
            | Op::LogicalNotEqual
            | Op::IEqual
            | Op::INotEqual
            | Op::FOrdEqual
            | Op::FOrdNotEqual
            | Op::FUnordEqual
            | Op::FUnordNotEqual
    )
}

/// A constant goes on the right, so that analyses need look only there.
fn constant_to_right(fold: &mut Fold<'_>, [x, y, _]: [Id; 3]) -> Option<Folded> {
    (fold.is_constant(x) && !fold.is_constant(y)).then(|| {
        fold.ctx.rewrite(fold.inst, fold.op, [y, x]);
        Folded::Rewritten
    })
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
