//! Dissolves *wrappers*: switches with one target and loops that never repeat.
//!
//! A wrapper exists only so that code can break out of it, as an inlined early return does. Where
//! each such break ends one arm of an `if`, the code after that `if` can be the other arm instead:
//!
//! ```text
//! once { if (c) { a; break; } b; }   becomes   if (c) { a; } else { b; }
//! ```

use crate::analysis::branches::known_successor;
use crate::edit::blocks::split_predecessors;
use spirv_opt_core::grammar::SelectionControl;
use spirv_opt_core::operand::MERGE_BLOCK;
use spirv_opt_core::{
    At, Block, Cfg, Construct, ConstructKind, Dominators, Id, IrContext, Op, Structure, words,
};

/// Each `if` that takes over a break nests the rest one level deeper and repeats the phis.
const MAX_BREAKING_IFS: usize = 6;
/// Far below the limit of 1023 on nesting, so that no number of rounds gets there.
const MAX_DEPTH: u32 = 128;

/// Returns whether it changed anything. Prune before and afterwards.
pub(crate) fn dissolve_wrappers(ctx: &mut IrContext, function: Id) -> bool {
    let cfg = ctx.cfg(function);
    let has_one_target = |it: &Construct| match it.kind {
        ConstructKind::If => false,
        ConstructKind::Switch => {
            ctx.terminator(cfg.label(it.header)).and_then(|it| known_successor(ctx, it)).is_some()
        }
        ConstructKind::Loop { continue_target } => cfg.predecessors(continue_target).is_empty(),
    };
    let wrappers: Vec<Construct> =
        cfg.blocks().filter_map(|block| cfg.construct(block)).filter(has_one_target).collect();
    if wrappers.is_empty() {
        return false;
    }
    let (dominators, structure) = (ctx.dominators(function), ctx.structure(function));
    let shape = Shape { cfg: &cfg, dominators: &dominators, structure: &structure };
    let mut changed = false;
    for wrapper in wrappers {
        let breaks: Vec<Block> = shape.reachable_predecessors(wrapper.merge).collect();
        if !dominators.is_reachable(wrapper.header)
            || !breaks.iter().all(|it| shape.breaks_directly(*it, wrapper))
        {
            continue;
        }
        if let Some(ifs) = shape.breaking_ifs(wrapper, &breaks) {
            shape.dissolve(ctx, wrapper, &breaks, ifs);
            changed = true;
        } else if wrapper.is_loop() {
            changed |= loop_to_switch(ctx, cfg.label(wrapper.header));
        }
    }
    changed
}

struct Shape<'a> {
    cfg: &'a Cfg,
    dominators: &'a Dominators,
    structure: &'a Structure,
}

impl Shape<'_> {
    fn reachable_predecessors(&self, block: Block) -> impl Iterator<Item = Block> + '_ {
        self.cfg.predecessors(block).iter().copied().filter(|it| self.dominators.is_reachable(*it))
    }

    /// Whether no switch or loop stands between `block` and `wrapper`.
    fn breaks_directly(&self, block: Block, wrapper: Construct) -> bool {
        block == wrapper.header
            || (self.structure.enclosing_breakable(block) == Some(wrapper.header)
                && self.cfg.construct(block).is_none_or(|it| it.kind == ConstructKind::If))
    }

    /// The blocks whose conditional branches decide on `breaks`, if each can take the rest of the
    /// wrapper into one of its arms.
    fn breaking_ifs(&self, wrapper: Construct, breaks: &[Block]) -> Option<Vec<Block>> {
        let forks = |block: Block| self.cfg.successors(block).len() > 1;
        if forks(wrapper.header) && !breaks.contains(&wrapper.header) {
            return None;
        }
        let mut ifs = Vec::new();
        for &exit in breaks {
            let around =
                std::iter::successors(self.structure.parent(exit), |it| self.structure.parent(*it));
            let inside = around.take_while(|it| exit != wrapper.header && *it != wrapper.header);
            for header in Some(exit).filter(|it| forks(*it)).into_iter().chain(inside) {
                if ifs.contains(&header) {
                    break;
                }
                ifs.push(header);
                if ifs.len() > MAX_BREAKING_IFS || self.structure.depth(header) > MAX_DEPTH {
                    return None;
                }
                let Some(construct) =
                    self.cfg.construct(header).filter(|_| header != wrapper.header)
                else {
                    continue;
                };
                let mut arrivals = self.reachable_predecessors(construct.merge);
                if arrivals.next().is_some_and(|it| it != header && forks(it))
                    || arrivals.next().is_some()
                {
                    return None;
                }
            }
        }
        Some(ifs)
    }

    fn dissolve(
        &self,
        ctx: &mut IrContext,
        wrapper: Construct,
        breaks: &[Block],
        mut ifs: Vec<Block>,
    ) {
        let header = self.cfg.label(wrapper.header);
        let (Some(merge), Some(terminator)) = (ctx.merge(header), ctx.terminator(header)) else {
            return;
        };
        ctx.kill_inst(merge.inst);
        if let Some(target) =
            known_successor(ctx, terminator).filter(|_| !ifs.contains(&wrapper.header))
        {
            ctx.rewrite(terminator, Op::Branch, [target]);
        }

        // Innermost first, each `if` gets a new merge block that gathers the breaks it dominates.
        ifs.sort_by_key(|header| std::cmp::Reverse(self.dominators.span(*header).start));
        let mut arriving: Vec<(Block, Id)> =
            breaks.iter().map(|it| (*it, self.cfg.label(*it))).collect();
        for header in ifs {
            let dominated =
                arriving.extract_if(.., |(from, _)| self.dominators.dominates(header, *from));
            let gathered: Vec<Id> = dominated.map(|(_, label)| label).collect();
            let join = split_predecessors(ctx, merge.block, &gathered);
            arriving.push((header, join));
            let label = self.cfg.label(header);
            match ctx.merge(label) {
                Some(old) => ctx.set_operand(old.inst, MERGE_BLOCK, join),
                None => {
                    _ = ctx.insert(
                        ctx.block_end(label),
                        Op::SelectionMerge,
                        words![join, SelectionControl::None],
                    )
                }
            }
        }
    }
}

/// A switch does the same job without a continue target.
fn loop_to_switch(ctx: &mut IrContext, header: Id) -> bool {
    let (Some(merge), Some(terminator)) = (ctx.merge(header), ctx.terminator(header)) else {
        return false;
    };
    let spirv_opt_core::View::Branch { target } = ctx.view(terminator) else { return false };
    let zero = ctx.u32_constant(0);
    ctx.kill_inst(merge.inst);
    ctx.insert(
        At::Before(terminator),
        Op::SelectionMerge,
        words![merge.block, SelectionControl::None],
    );
    ctx.rewrite(terminator, Op::Switch, [zero, target]);
    true
}
