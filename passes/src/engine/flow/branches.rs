//! Folds branches whose target is known.

use crate::analysis::branches::{is_reached_in_order, known_successor};
use crate::edit::blocks::{branch, new_block_after};
use rustc_hash::FxHashSet;
use spirv_opt_core::operand::CONTINUE_TARGET;
use spirv_opt_core::{At, Block, Cfg, Id, Inst, IrContext, Op, View};

/// Removes the edges that are never taken, and returns whether there were any. Prune afterwards.
///
/// A switch keeps its construct, since breaks may need it; see `dissolve_wrappers`.
pub(crate) fn fold_branches(ctx: &mut IrContext, function: Id) -> bool {
    let is_foldable = |block: Id| {
        let terminator = ctx.terminator(block)?;
        known_successor(ctx, terminator).filter(|_| !is_bare_wrapper(ctx, block, terminator))
    };
    if ctx.blocks(function).all(|block| is_foldable(block).is_none()) {
        return false;
    }
    let revision = ctx.revision();
    let (cfg, dominators) = (ctx.cfg(function), ctx.dominators(function));
    let constructs = cfg.blocks().filter_map(|block| cfg.construct(block));
    let named = constructs.flat_map(|it| [Some(it.merge), it.continue_target()]).flatten();
    let exits: FxHashSet<Id> = named.map(|block| cfg.label(block)).collect();

    // Outer constructs come first, so no block is searched for a conditional exit twice.
    for block in dominators.preorder() {
        let label = cfg.label(block);
        let Some(terminator) = ctx.terminator(label) else { continue };
        let Some(target) = known_successor(ctx, terminator) else { continue };
        let is_lost_back_edge =
            |to: &&Block| cfg.label(**to) != target && dominators.dominates(**to, block);
        if let Some(&header) = cfg.successors(block).iter().find(is_lost_back_edge)
            && !detach_continue_construct(ctx, &cfg, header)
        {
            continue;
        }
        match ctx.merge(label).filter(|merge| merge.continue_target.is_none()) {
            Some(merge) if ctx.op(terminator) == Op::Switch && target != merge.block => {
                if !is_bare_wrapper(ctx, label, terminator) {
                    let zero = ctx.u32_constant(0);
                    ctx.rewrite(terminator, Op::Switch, [zero, target]);
                }
                continue;
            }
            Some(merge) => match conditional_exit(ctx, target, merge.block, &exits, cfg.len()) {
                Some(exit) => ctx.move_inst(merge.inst, At::Before(exit)),
                None => ctx.kill_inst(merge.inst),
            },
            None => {}
        }
        ctx.rewrite(terminator, Op::Branch, [target]);
    }
    ctx.revision() != revision
}

/// Whether `switch` is already as folded as a switch with a construct gets.
fn is_bare_wrapper(ctx: &IrContext, block: Id, switch: Inst) -> bool {
    matches!(ctx.view(switch), View::Switch { selector, default }
        if ctx.is_constant(selector)
            && ctx.switch_cases(switch).next().is_none()
            && ctx.merge(block).is_some_and(|merge| merge.block != default))
}

/// A loop must keep a back edge, so one that loses its own gets a stub as its continue target. That
/// fails if `continue` statements still need the old one.
fn detach_continue_construct(ctx: &mut IrContext, cfg: &Cfg, header: Block) -> bool {
    let label = cfg.label(header);
    let Some((merge, Some(target))) = ctx.merge(label).map(|it| (it.inst, it.continue_target))
    else {
        return true;
    };
    if target != label && !is_reached_in_order(ctx, target) {
        return false;
    }
    let stub = new_block_after(ctx, target);
    branch(ctx, stub, label);
    ctx.set_operand(merge, CONTINUE_TARGET, stub);
    true
}

/// The first branch from `start` on that may leave an `if` early for its merge block. It relied on
/// the header's merge instruction, and now needs that for itself.
fn conditional_exit(
    ctx: &IrContext,
    start: Id,
    merge: Id,
    exits: &FxHashSet<Id>,
    limit: usize,
) -> Option<Inst> {
    let mut block = Some(start).filter(|start| !exits.contains(start))?;
    for _ in 0..limit {
        if let Some(nested) = ctx.merge(block) {
            block = nested.block;
            continue;
        }
        let terminator = ctx.terminator(block)?;
        let onward = ctx.successors(block).find(|next| !exits.contains(next))?;
        if ctx.successors(block).any(|next| next == merge) {
            return Some(terminator);
        }
        block = onward;
    }
    None
}
