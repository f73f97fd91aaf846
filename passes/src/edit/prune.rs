//! The clean-up after edits of control flow: unreachable blocks, phi entries and block order.
//!
//! An unreachable block that a reachable header names as its merge block or continue target has to
//! stay. It becomes a *stub*, which holds nothing but a terminator.

use super::values::NO_OPERANDS;
use spirv_opt_core::{At, Block, Cfg, Construct, Id, IrContext, Op, Structure};

#[derive(Clone, Copy, PartialEq)]
enum Fate {
    Dead,
    Reachable,
    /// A stub, with the block that it branches to if it must branch.
    Stub(Option<Block>),
}

/// Removes the unreachable blocks of `function`, makes each phi list exactly its block's
/// predecessors, and puts the blocks in structured order.
pub(crate) fn prune(ctx: &mut IrContext, function: Id) {
    let cfg = ctx.cfg(function);
    if cfg.len() <= 1 {
        return;
    }
    let fates = fates(ctx, function, &cfg);
    for block in cfg.blocks().rev() {
        let label = cfg.label(block);
        match fates[block.index()] {
            Fate::Dead => _ = ctx.kill_def(label),
            Fate::Stub(target) => make_stub(ctx, label, target.map(|it| cfg.label(it))),
            Fate::Reachable => {}
        }
    }
    let cfg = ctx.cfg(function);
    repair_phis(ctx, &cfg);
    order_blocks(ctx, &cfg);
}

fn fates(ctx: &IrContext, function: Id, cfg: &Cfg) -> Vec<Fate> {
    let dominators = ctx.dominators(function);
    let fate = |block| if dominators.is_reachable(block) { Fate::Reachable } else { Fate::Dead };
    let mut fates: Vec<Fate> = cfg.blocks().map(fate).collect();
    let reachable = cfg.blocks().filter(|block| dominators.is_reachable(*block));
    let constructs = || reachable.clone().filter_map(|block| cfg.construct(block));
    for construct in constructs() {
        if let Some(target) =
            construct.continue_target().filter(|it| fates[it.index()] == Fate::Dead)
        {
            fates[target.index()] = Fate::Stub(Some(construct.header));
        }
    }
    // Most continue constructs are a single block, which holds no other construct.
    let is_one_block = |it: Construct| {
        it.continue_target().is_none_or(|target| {
            cfg.construct(target).is_none() && cfg.successors(target).contains(&it.header)
        })
    };
    let mut structure = None;
    for construct in constructs() {
        if fates[construct.merge.index()] == Fate::Dead {
            let structure = structure.get_or_insert_with(|| {
                (!constructs().all(is_one_block)).then(|| ctx.structure(function))
            });
            let onward = structure.as_ref().and_then(|it| way_to_back_edge(cfg, it, construct));
            fates[construct.merge.index()] = Fate::Stub(onward);
        }
    }
    fates
}

/// Every path in a continue construct has to lead to the back edge, even one that is never taken.
/// If `construct` is in one, this gives the next block on that way from its merge block.
fn way_to_back_edge(cfg: &Cfg, structure: &Structure, construct: Construct) -> Option<Block> {
    let header = construct.header;
    let mut around = std::iter::successors(Some(header), |block| structure.enclosing_loop(*block));
    around.find(|block| structure.is_in_continue(*block))?;
    let parent = cfg.construct(structure.parent(header)?)?;
    Some(match parent.continue_target() {
        None => parent.merge,
        Some(_) if structure.is_in_continue(header) => parent.header,
        Some(target) => target,
    })
}

fn make_stub(ctx: &mut IrContext, label: Id, target: Option<Id>) {
    let op = if target.is_some() { Op::Branch } else { Op::Unreachable };
    let terminator = ctx.terminator(label);
    for inst in ctx.insts(label).filter(|inst| Some(*inst) != terminator).collect::<Vec<_>>() {
        ctx.kill_inst(inst);
    }
    match terminator {
        Some(terminator) => ctx.rewrite(terminator, op, target),
        None => _ = ctx.insert(At::End(label), Op::Unreachable, NO_OPERANDS),
    }
}

fn repair_phis(ctx: &mut IrContext, cfg: &Cfg) {
    let mut value_from = vec![Id::NONE; cfg.len()];
    let mut phis = Vec::new();
    for block in cfg.blocks() {
        if ctx.phis(cfg.label(block)).next().is_none() {
            continue;
        }
        let predecessors = cfg.predecessors(block);
        phis.extend(ctx.phis(cfg.label(block)));
        for phi in phis.drain(..) {
            let in_order = ctx.phi_entries(phi).len() == predecessors.len()
                && ctx
                    .phi_entries(phi)
                    .zip(predecessors)
                    .all(|((value, from), it)| from == cfg.label(*it) && ctx.def(value).is_some());
            if in_order {
                continue;
            }
            predecessors.iter().for_each(|it| value_from[it.index()] = Id::NONE);
            for (value, from) in ctx.phi_entries(phi).filter(|(value, _)| ctx.def(*value).is_some())
            {
                if let Some(from) = cfg.block(from) {
                    value_from[from.index()] = value;
                }
            }
            let is_complete = predecessors.iter().all(|it| value_from[it.index()] != Id::NONE);
            if is_complete && ctx.phi_entries(phi).len() == predecessors.len() {
                continue;
            }
            // An edge without a value is never taken. A logical pointer cannot be `OpUndef`.
            let result = ctx.result(phi);
            let is_own_filler = is_complete || ctx.storage_class_of(result).is_some();
            let filler = if is_own_filler { result } else { ctx.undef(ctx.result_type(phi)) };
            let entry = |from: &Block| {
                [value_from[from.index()].some().unwrap_or(filler), cfg.label(*from)]
            };
            ctx.rewrite(phi, Op::Phi, predecessors.iter().flat_map(entry));
        }
    }
}

fn order_blocks(ctx: &mut IrContext, cfg: &Cfg) {
    let order = cfg.structured_order();
    if order.is_sorted() {
        return;
    }
    let labels: Vec<_> = order.iter().filter_map(|block| ctx.def(cfg.label(*block))).collect();
    for pair in labels.windows(2) {
        ctx.move_inst(pair[1], At::After(pair[0]));
    }
}
