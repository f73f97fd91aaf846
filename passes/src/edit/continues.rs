//! Takes each `continue` out of the switches around it.
//!
//! ```text
//! switch (x) { case 1: continue; }   becomes   switch (x) { case 1: f = true; break; } if (f) continue;
//! ```

use super::blocks::{divert, split_predecessors};
use super::dominance::{demote_phi, repair_dominance};
use super::prune::prune;
use crate::analysis::Facts;
use spirv_opt_core::operand::MERGE_BLOCK;
use spirv_opt_core::{At, Block, ConstructKind, Id, IrContext, Op};
use std::collections::{BTreeMap, BTreeSet};

/// Does so for the loops at `headers`, none of whose continue targets may be a merge block.
/// `function` must be pruned, and is left so, with new variables to promote.
pub(super) fn continue_after_switches(
    ctx: &mut IrContext,
    facts: &Facts,
    function: Id,
    headers: impl Iterator<Item = Id>,
) {
    let (cfg, structure) = (ctx.cfg(function), ctx.structure(function));
    let (dominators, revision) = (ctx.dominators(function), ctx.revision());
    let is_switch =
        |block: &Block| cfg.construct(*block).is_some_and(|it| it.kind == ConstructKind::Switch);
    let switch_around = |block: Block| structure.enclosing_breakable(block).filter(is_switch);
    for header in headers.filter_map(|label| cfg.block(label)) {
        let target = cfg.construct(header).and_then(|it| it.continue_target());
        let Some(target) = target.filter(|it| *it != header) else { continue };
        // The blocks that continue from each switch. An inner switch sorts after the outer.
        let mut continuing = BTreeMap::<Block, Vec<Id>>::new();
        for &from in cfg.predecessors(target).iter().filter(|it| **it != header) {
            if let Some(switch) = Some(from).filter(is_switch).or_else(|| switch_around(from)) {
                continuing.entry(switch).or_default().push(cfg.label(from));
            }
        }
        while let Some((switch, blocks)) = continuing.pop_last() {
            let Some(merge) = cfg.construct(switch).map(|it| it.merge) else { continue };
            let is_inside =
                |from: &Id| cfg.block(*from).is_none_or(|it| !dominators.dominates(merge, it));
            let breaking: BTreeSet<Id> =
                ctx.predecessors(cfg.label(merge)).filter(is_inside).collect();
            let exits = SwitchExits {
                header: cfg.label(switch),
                breaking: breaking.into_iter().collect(),
                continuing: blocks,
                continue_target: cfg.label(target),
            };
            if let Some((join, outer)) = exits.join(ctx, function).zip(switch_around(switch)) {
                continuing.entry(outer).or_default().push(join);
            }
        }
    }
    if ctx.revision() != revision {
        prune(ctx, function);
        repair_dominance(ctx, facts, function);
    }
}

/// The blocks that leave one switch.
struct SwitchExits {
    header: Id,
    breaking: Vec<Id>,
    continuing: Vec<Id>,
    continue_target: Id,
}

impl SwitchExits {
    /// Leads them all to a new merge block, which continues for those that did. Returns that.
    fn join(self, ctx: &mut IrContext, function: Id) -> Option<Id> {
        let (merge, target) = (ctx.merge(self.header)?, self.continue_target);
        let join = split_predecessors(ctx, merge.block, &self.breaking);
        ctx.set_operand(merge.inst, MERGE_BLOCK, join);
        for phi in ctx.phis(join).chain(ctx.phis(target)).collect::<Vec<_>>() {
            demote_phi(ctx, function, phi);
        }
        let [no, yes] = [false, true].map(|it| ctx.bool_constant(it));
        let mut entries: Vec<Id> = self.breaking.iter().flat_map(|from| [no, *from]).collect();
        entries.extend(
            self.continuing.iter().flat_map(|from| [yes, divert(ctx, *from, target, join)]),
        );
        let continues = ctx.emit(At::Start(join), Op::Phi, ctx.type_of(yes), entries);
        ctx.rewrite(ctx.terminator(join)?, Op::BranchConditional, [continues, target, merge.block]);
        Some(join)
    }
}
