//! Dissolves *wrappers*: switches with one target and loops that never repeat.
//!
//! A wrapper exists only so that code can break out of it, as an inlined early return does. Where
//! each such break ends one arm of an `if`, the code after that `if` can be the other arm instead:
//!
//! ```text
//! once { if (c) { a; break; } b; }   becomes   if (c) { a; } else { b; }
//! ```

use super::early_exits::Shape;
use super::exit_flags::{MAX_INNER_IFS, may_postpone, postpone};
use crate::analysis::Facts;
use crate::analysis::branches::known_successor;
use crate::edit::prune::prune;
use spirv_opt_core::grammar::SelectionControl;
use spirv_opt_core::{At, Block, Construct, ConstructKind, Id, IrContext, Op, View, words};

/// Each `if` that takes over a break nests the rest one level deeper and repeats the phis.
const MAX_IFS: usize = 6;
/// The same, where the code may grow for speed.
const MAX_FORCED_IFS: usize = 24;

/// Returns whether it changed anything. Prune before and afterwards.
pub(crate) fn dissolve_wrappers(ctx: &mut IrContext, function: Id) -> bool {
    let Some((shape, wrappers)) = find_wrappers(ctx, function) else { return false };
    let mut changed = false;
    let without_joins = |wrapper: &Construct| {
        Breaks::of(&shape, *wrapper, MAX_IFS).filter(|it| it.joins(&shape).next().is_none())
    };
    let breaks = within_nesting(&shape, wrappers.iter().map(without_joins).collect());
    for (wrapper, breaks) in wrappers.into_iter().zip(breaks) {
        match breaks {
            Some(breaks) => changed |= breaks.dissolve(ctx, &shape).is_some(),
            None => {
                changed |= wrapper.is_loop() && loop_to_switch(ctx, shape.cfg.label(wrapper.header))
            }
        }
    }
    changed
}

/// Also dissolves the wrappers that take flags to do so. A GPU has no jump out of nested branches,
/// so a driver makes a real loop of a wrapper. Returns whether it changed anything. Prune first.
pub(crate) fn force_out_wrappers(ctx: &mut IrContext, facts: &Facts, function: Id) -> bool {
    let revision = ctx.revision();
    for _ in 0..MAX_FORCED_IFS {
        let Some((shape, wrappers)) =
            facts.structured.then(|| find_wrappers(ctx, function)).flatten()
        else {
            break;
        };
        let breaks = wrappers.into_iter().map(|it| Breaks::of(&shape, it, MAX_FORCED_IFS));
        // Inner ones first, since a step in an outer one may split their header.
        let breaks = within_nesting(&shape, breaks.collect()).into_iter().flatten().rev();
        if breaks.filter_map(|it| it.force(ctx, &shape)).count() == 0 {
            break;
        }
        prune(ctx, function);
    }
    ctx.revision() != revision
}

/// The wrappers that no break leaves from inside another switch or loop, unless there is none at all.
fn find_wrappers(ctx: &IrContext, function: Id) -> Option<(Shape, Vec<Construct>)> {
    let cfg = ctx.cfg(function);
    let has_one_target = |it: &Construct| match it.kind {
        ConstructKind::If => false,
        ConstructKind::Switch => {
            ctx.terminator(cfg.label(it.header)).and_then(|it| known_successor(ctx, it)).is_some()
        }
        ConstructKind::Loop { continue_target } => cfg.predecessors(continue_target).is_empty(),
    };
    let mut wrappers: Vec<Construct> =
        cfg.blocks().filter_map(|block| cfg.construct(block)).filter(has_one_target).collect();
    let shape = (!wrappers.is_empty()).then(|| Shape::of(ctx, function))?;
    wrappers.retain(|it| {
        shape.dominators.is_reachable(it.header) && shape.exits_directly(it.header, it.merge)
    });
    Some((shape, wrappers))
}

/// Those of `all` that can each take a step without nesting any code too deeply.
fn within_nesting(shape: &Shape, all: Vec<Option<Breaks>>) -> Vec<Option<Breaks>> {
    let mut added = vec![0; shape.cfg.len()];
    for breaks in all.iter().flatten() {
        added[breaks.wrapper.header.index()] = match breaks.joins(shape).next() {
            Some(_) => MAX_INNER_IFS,
            // The wrapper itself goes.
            None => breaks.ifs.len().saturating_sub(1),
        };
    }
    let has_room = shape.has_room(&added);
    all.into_iter().map(|it| it.filter(|it| has_room[it.wrapper.header.index()])).collect()
}

/// The ways out of a wrapper, and the `if`s that decide between them.
struct Breaks {
    wrapper: Construct,
    blocks: Vec<Block>,
    ifs: Vec<Block>,
}

impl Breaks {
    fn of(shape: &Shape, wrapper: Construct, max_ifs: usize) -> Option<Self> {
        let blocks: Vec<Block> = shape.arrivals(wrapper.merge).collect();
        (!shape.forks(wrapper.header) || blocks.contains(&wrapper.header)).then_some(())?;
        let ifs = shape.ifs_around(wrapper.header, &blocks, max_ifs)?;
        Some(Self { wrapper, blocks, ifs })
    }

    /// The `if`s that cannot take the rest of the wrapper into an arm, with their joins.
    fn joins(&self, shape: &Shape) -> impl Iterator<Item = (Block, Block)> {
        self.ifs.iter().filter_map(|header| Some((*header, shape.join_of(*header)?)))
    }

    /// Takes one step: removes the last join, which has none inside it, or else the wrapper.
    fn force(self, ctx: &mut IrContext, shape: &Shape) -> Option<()> {
        let last = self.joins(shape).max_by_key(|(header, _)| shape.dominators.span(*header).start);
        let Some((header, join)) = last else { return self.dissolve(ctx, shape) };
        self.joins(shape)
            .all(|(header, join)| may_postpone(shape, header, join, self.wrapper.merge))
            .then_some(())?;
        let is_inside = |it: &Block| {
            shape.dominators.dominates(header, *it) && !shape.dominators.dominates(join, *it)
        };
        let inside: Vec<Block> = self.blocks.into_iter().filter(is_inside).collect();
        postpone(ctx, shape, header, &inside, shape.cfg.label(self.wrapper.merge))
    }

    fn dissolve(self, ctx: &mut IrContext, shape: &Shape) -> Option<()> {
        let header = shape.cfg.label(self.wrapper.header);
        let (merge, terminator) = (ctx.merge(header)?, ctx.terminator(header)?);
        ctx.kill_inst(merge.inst);
        if let Some(target) =
            known_successor(ctx, terminator).filter(|_| !self.ifs.contains(&self.wrapper.header))
        {
            ctx.rewrite(terminator, Op::Branch, [target]);
        }
        shape.gather(ctx, merge.block, &self.blocks, self.ifs);
        Some(())
    }
}

/// A switch does the same job without a continue target.
fn loop_to_switch(ctx: &mut IrContext, header: Id) -> bool {
    let (Some(merge), Some(terminator)) = (ctx.merge(header), ctx.terminator(header)) else {
        return false;
    };
    let View::Branch { target } = ctx.view(terminator) else { return false };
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
