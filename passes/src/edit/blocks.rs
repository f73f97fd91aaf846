//! Making and splitting blocks and edges, with their phis kept right.

use super::values::NO_OPERANDS;
use rustc_hash::FxHashSet;
use smallvec::SmallVec;
use spirv_opt_core::operand::CONTINUE_TARGET;
use spirv_opt_core::{At, Id, Inst, IrContext, Op, Use, View};

/// An empty block just after `block`.
pub(crate) fn new_block_after(ctx: &mut IrContext, block: Id) -> Id {
    let label = ctx.def(block).expect("the block is defined");
    ctx.emit(At::After(label), Op::Label, Id::NONE, NO_OPERANDS)
}

/// Ends the unterminated `block` with a branch to `target`.
pub(crate) fn branch(ctx: &mut IrContext, block: Id, target: Id) -> Inst {
    ctx.insert(At::End(block), Op::Branch, [target])
}

/// Makes every phi that names `old` as a predecessor name `new`.
pub(crate) fn rename_predecessor(ctx: &mut IrContext, old: Id, new: Id) {
    let entries: SmallVec<[Use; 8]> =
        ctx.uses(old).filter(|it| ctx.op(it.inst) == Op::Phi).collect();
    entries.into_iter().for_each(|entry| ctx.set_use(entry, new));
}

/// Makes the branch that ends `block` go to `new` wherever it went to `old`. Phis are not touched.
pub(crate) fn retarget(ctx: &mut IrContext, block: Id, old: Id, new: Id) {
    let Some(terminator) = ctx.terminator(block) else { return };
    for index in 0..ctx.operands(terminator).len() {
        if ctx.id_mask(terminator)[index] && ctx.id_at(terminator, index) == old {
            ctx.set_operand(terminator, index, new);
        }
    }
}

/// Makes the edge from `from` to `old` lead to `new`, and returns the block that it then comes from.
/// That is a new one if `from` already goes there, since a phi could not tell the two edges apart.
pub(crate) fn divert(ctx: &mut IrContext, mut from: Id, old: Id, new: Id) -> Id {
    if ctx.successors(from).any(|it| it == new) {
        from = split_predecessors(ctx, old, &[from]);
    }
    retarget(ctx, from, old, new);
    from
}

/// Moves `first` and the rest of its block to a new block, which the old one then branches to.
pub(crate) fn split_before(ctx: &mut IrContext, first: Inst) -> Id {
    let head = ctx.block_of(first).expect("the instruction is in a block");
    let tail = new_block_after(ctx, head);
    ctx.move_rest(first, tail);
    rename_predecessor(ctx, head, tail);
    let jump = branch(ctx, head, tail);
    ctx.set_location(jump, ctx.location(first));
    tail
}

/// Moves all that `from` holds to the end of `to`.
pub(crate) fn move_contents(ctx: &mut IrContext, from: Id, to: Id) {
    if let Some(first) = { ctx.insts(from).next() } {
        ctx.move_rest(first, to);
    }
}

/// Routes the edges from `predecessors` to `block` through a new block, which it returns.
pub(crate) fn split_predecessors(ctx: &mut IrContext, block: Id, predecessors: &[Id]) -> Id {
    let label = ctx.def(block).expect("the block is defined");
    let funnel = ctx.emit(At::Before(label), Op::Label, Id::NONE, NO_OPERANDS);
    let moved: FxHashSet<Id> = predecessors.iter().copied().collect();
    for phi in ctx.phis(block).collect::<Vec<_>>() {
        let (inner, mut outer): (Vec<_>, Vec<_>) =
            ctx.phi_entries(phi).partition(|(_, from)| moved.contains(from));
        let value = match inner[..] {
            [] => ctx.undef(ctx.result_type(phi)),
            [(only, _), ..] if inner.iter().all(|(value, _)| *value == only) => only,
            _ => {
                let entries = inner.into_iter().flat_map(<[Id; 2]>::from);
                let joined = ctx.emit(At::End(funnel), Op::Phi, ctx.result_type(phi), entries);
                ctx.clone_decorations(ctx.result(phi), joined, |_| true);
                joined
            }
        };
        outer.push((value, funnel));
        ctx.rewrite(phi, Op::Phi, outer.into_iter().flat_map(<[Id; 2]>::from));
    }
    predecessors.iter().for_each(|from| retarget(ctx, *from, block, funnel));
    branch(ctx, funnel, block);
    funnel
}

/// Leaves in the loop header `header` only its phis and its merge instruction, so that the block
/// with the rest can be split freely. Returns false if its branch cannot stand in another block.
pub(crate) fn isolate_loop_header(ctx: &mut IrContext, header: Id) -> bool {
    let (Some(merge), Some(terminator)) = (ctx.merge(header), ctx.terminator(header)) else {
        return true;
    };
    let Some(continue_target) = merge.continue_target else { return true };
    if let View::BranchConditional { if_true, if_false, .. } = ctx.view(terminator)
        && if_true != if_false
        && ![if_true, if_false].iter().any(|it| [merge.block, continue_target].contains(it))
    {
        return false;
    }
    let is_single_block = ctx.successors(header).any(|it| it == header);
    let first = ctx.insts(header).find(|inst| ctx.op(*inst) != Op::Phi).unwrap_or(merge.inst);
    split_before(ctx, first);
    ctx.move_inst(merge.inst, ctx.block_end(header));
    if is_single_block {
        let latch = split_before(ctx, terminator);
        ctx.set_operand(merge.inst, CONTINUE_TARGET, latch);
    }
    true
}
