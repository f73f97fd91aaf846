//! Moves the exits inside an `if` to just after it, where a flag decides on them.
//!
//! ```text
//! if (a) { if (b) exit; c; } d;   becomes   f = false; if (a) { if (b) f = true; else c; } if (f) exit; d;
//! ```

use super::early_exits::Shape;
use crate::edit::blocks::{branch, new_block_after, retarget, split_before};
use spirv_opt_core::grammar::SelectionControl;
use spirv_opt_core::{At, Block, Id, Inst, IrContext, Op, words};

/// The most conditional branches that may lead to the exits and the join. Each nests the rest of its
/// arm one level deeper.
pub(super) const MAX_INNER_IFS: usize = 32;

/// Whether the branches to `target` inside the `if` at `header` can pass through its `join`.
pub(super) fn may_postpone(shape: &Shape, header: Block, join: Block, target: Block) -> bool {
    // No value of an arm is used after the join or the target, except by a phi.
    let is_in_arm = |block: Block| block != header && shape.dominators.dominates(header, block);
    shape.dominators.immediate(join) == Some(header)
        && shape.dominators.immediate(target).is_some_and(|it| !is_in_arm(it))
        && shape.cfg.construct(join).is_none_or(|it| !it.is_loop())
        // No edge comes to stand twice.
        && shape.arrivals(join).all(|it| !shape.cfg.successors(it).contains(&target))
}

/// `exits` go to `target`, from the `if` at `header`. No `if` between it and them has a join.
/// Prune afterwards.
pub(super) fn postpone(
    ctx: &mut IrContext,
    shape: &Shape,
    header: Block,
    exits: &[Block],
    target: Id,
) -> Option<()> {
    let join = shape.join_of(header)?;
    let staying: Vec<Block> = shape.arrivals(join).collect();
    let all = [exits, &staying].concat();
    let mut inner_ifs = shape.ifs_around(header, &all, MAX_INNER_IFS)?;
    inner_ifs.retain(|it| *it != header);
    let labels =
        |blocks: &[Block]| blocks.iter().map(|it| shape.cfg.label(*it)).collect::<Vec<Id>>();
    let (join, exits, staying) = (shape.cfg.label(join), labels(exits), labels(&staying));

    for phi in ctx.phis(join).collect::<Vec<_>>() {
        let unused = ctx.undef(ctx.result_type(phi));
        add_entries(ctx, phi, from_each(unused, &exits));
    }
    let first = ctx.insts(join).find(|it| ctx.op(*it) != Op::Phi)?;
    let rest = split_before(ctx, first);
    let (jump, exit) = (ctx.terminator(join)?, new_block_after(ctx, join));
    branch(ctx, exit, target);
    for phi in ctx.phis(target).collect::<Vec<_>>() {
        let ty = ctx.result_type(phi);
        let unused = ctx.undef(ty);
        let leaving = ctx.phi_entries(phi).filter(|(_, from)| exits.contains(from));
        let entries: Vec<Id> =
            leaving.flat_map(<[Id; 2]>::from).chain(from_each(unused, &staying)).collect();
        let value = ctx.emit(At::Before(jump), Op::Phi, ty, entries);
        ctx.clone_decorations(ctx.result(phi), value, |_| true);
        add_entries(ctx, phi, [value, exit]);
    }
    let [yes, no] = [true, false].map(|it| ctx.bool_constant(it));
    let entries = from_each(yes, &exits).chain(from_each(no, &staying));
    let flag = ctx.emit(At::Before(jump), Op::Phi, ctx.type_of(yes), entries);
    ctx.insert(At::Before(jump), Op::SelectionMerge, words![rest, SelectionControl::None]);
    ctx.rewrite(jump, Op::BranchConditional, [flag, exit, rest]);

    exits.iter().for_each(|from| retarget(ctx, *from, target, join));
    shape.gather(ctx, join, &all, inner_ifs);
    Some(())
}

/// The operands that give a phi `value` from each of `blocks`.
fn from_each(value: Id, blocks: &[Id]) -> impl Iterator<Item = Id> {
    blocks.iter().flat_map(move |block| [value, *block])
}

fn add_entries(ctx: &mut IrContext, phi: Inst, added: impl IntoIterator<Item = Id>) {
    let operands: Vec<Id> = ctx.id_operands(phi).chain(added).collect();
    ctx.rewrite(phi, Op::Phi, operands);
}
