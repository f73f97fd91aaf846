//! Where a branch goes.

use spirv_opt_core::operand::MERGE_BLOCK;
use spirv_opt_core::{Id, Inst, IrContext, Op, View};

/// The only block that the conditional branch or switch `terminator` can go to, if that is known.
pub(crate) fn known_successor(ctx: &IrContext, terminator: Inst) -> Option<Id> {
    successor_given(ctx, terminator, |id| ctx.constant_bits(id))
}

/// The same, if `bits` gives the values that are known.
pub(crate) fn successor_given(
    ctx: &IrContext,
    terminator: Inst,
    bits: impl Fn(Id) -> Option<u64>,
) -> Option<Id> {
    match ctx.view(terminator) {
        View::BranchConditional { if_true, if_false, .. } if if_true == if_false => Some(if_true),
        View::BranchConditional { condition, if_true, if_false } => {
            bits(condition).map(|bit| if bit != 0 { if_true } else { if_false })
        }
        View::Switch { selector, default } => {
            let mut cases = ctx.switch_cases(terminator);
            let Some(value) = bits(selector) else {
                return cases.all(|(_, target)| target == default).then_some(default);
            };
            let mask = u64::MAX >> (64 - ctx.scalar_width(ctx.type_of(selector))?);
            Some(
                cases
                    .find(|(literal, _)| literal & mask == value)
                    .map_or(default, |(_, target)| target),
            )
        }
        _ => None,
    }
}

/// Whether the branches to a continue target stay valid when it becomes an ordinary block: there is
/// one, and it is not a `continue` that does without a merge instruction.
pub(crate) fn is_reached_in_order(ctx: &IrContext, continue_target: Id) -> bool {
    let is_loop_merge = |id: Id| {
        ctx.uses(id).any(|it| ctx.op(it.inst) == Op::LoopMerge && it.operand == Some(MERGE_BLOCK))
    };
    let mut predecessors = ctx.predecessors(continue_target);
    let is_plain = predecessors.next().is_none_or(|from| {
        ctx.merge(from).is_some()
            || ctx.successors(from).all(|to| to == continue_target || is_loop_merge(to))
    });
    is_plain && predecessors.next().is_none()
}
