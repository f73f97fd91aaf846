//! Structured loops, and what passes ask about them.

mod bound;
mod counted;
mod inputs;
mod stride;

pub(crate) use counted::{Counted, Counting, Uncounted};
pub(crate) use inputs::{loops_behind, loops_behind_choices};

use super::code::code;
use crate::limits::{MAX_LOOP_DEPTH, MAX_LOOP_LEVELS};
use rustc_hash::FxHashSet;
use spirv_opt_core::grammar::LoopControl;
use spirv_opt_core::{Block, Cfg, Construct, Dominators, Id, Inst, IrContext, Structure, Use};
use std::cell::OnceCell;

/// Whether `block` heads a loop that is marked `Unroll`.
pub(crate) fn is_marked_unroll(ctx: &IrContext, block: Id) -> bool {
    ctx.merge(block).is_some_and(|merge| {
        merge.continue_target.is_some() && merge.loop_control().has(LoopControl::Unroll)
    })
}

/// The header of the innermost loop that repeats `block`, which may be that header itself.
pub(crate) fn innermost_loop(cfg: &Cfg, structure: &Structure, block: Block) -> Option<Block> {
    let is_header = cfg.construct(block).is_some_and(|it| it.is_loop());
    if is_header { Some(block) } else { structure.enclosing_loop(block) }
}

/// A structured loop.
pub(crate) struct Loop {
    pub(crate) header: Id,
    /// Header first, in structured order.
    pub(crate) blocks: Vec<Id>,
    pub(crate) counted: Option<Counted>,
    members: OnceCell<FxHashSet<Id>>,
}

impl Loop {
    fn new(
        cfg: &Cfg,
        structure: &Structure,
        construct: Construct,
        counted: Option<Counted>,
    ) -> Self {
        let inside = cfg
            .blocks()
            .skip(construct.header.index())
            .take_while(|it| structure.contains(construct, *it));
        let blocks = inside.map(|block| cfg.label(block)).collect();
        Self { header: cfg.label(construct.header), blocks, counted, members: OnceCell::new() }
    }

    /// The loop at `header` of the pruned `function`, whatever its shape.
    pub(crate) fn at(ctx: &IrContext, function: Id, header: Id) -> Option<Self> {
        let cfg = ctx.cfg(function);
        let construct = cfg.construct(cfg.block(header)?).filter(|it| it.is_loop())?;
        Some(Self::new(&cfg, &ctx.structure(function), construct, None))
    }

    /// The loop at `header`, if it is [`Counted`] and its body is valid without a loop around it.
    pub(crate) fn unrollable(
        ctx: &IrContext,
        cfg: &Cfg,
        dominators: &Dominators,
        structure: &Structure,
        header: Block,
    ) -> Option<Self> {
        let counted =
            Counted::find(ctx, cfg, dominators, structure, header).filter(|it| !it.has_continue)?;
        let found = Self::new(cfg, structure, cfg.construct(header)?, Some(counted));
        found.has_one_exit(ctx).then_some(found)
    }

    /// The loops of the pruned `function`, each before those in it and after it. With each come the
    /// headers of the loops around it, as far up as any is listed.
    pub(crate) fn all(ctx: &IrContext, function: Id) -> Vec<(Self, Vec<Id>)> {
        let cfg = ctx.cfg(function);
        let constructs: Vec<_> =
            cfg.blocks().filter_map(|it| cfg.construct(it)).filter(|it| it.is_loop()).collect();
        if constructs.is_empty() {
            return Vec::new();
        }
        let (dominators, structure) = (ctx.dominators(function), ctx.structure(function));
        let (mut levels, mut loops) = (vec![0; cfg.len()], Vec::new());
        for construct in constructs.into_iter().rev() {
            let (header, held) = (construct.header, levels[construct.header.index()]);
            let outer = structure.enclosing_loop(header);
            if let Some(outer) = outer {
                levels[outer.index()] = levels[outer.index()].max(held + 1);
            }
            if held > MAX_LOOP_LEVELS || structure.depth(header) > MAX_LOOP_DEPTH {
                continue;
            }
            let counted = Counted::find(ctx, &cfg, &dominators, &structure, header);
            let mut found = Self::new(&cfg, &structure, construct, counted);
            found.counted = counted.filter(|_| found.has_one_exit(ctx));
            let outer = std::iter::successors(outer, |it| structure.enclosing_loop(*it));
            loops.push((found, outer.take(MAX_LOOP_LEVELS).map(|it| cfg.label(it)).collect()));
        }
        loops.reverse();
        loops
    }

    pub(crate) fn code<'a>(&'a self, ctx: &'a IrContext) -> impl Iterator<Item = Inst> + 'a {
        self.blocks.iter().flat_map(|block| code(ctx, *block))
    }

    pub(crate) fn size(&self, ctx: &IrContext) -> usize {
        self.blocks.len() + self.code(ctx).count()
    }

    pub(crate) fn has_block(&self, block: Id) -> bool {
        self.members.get_or_init(|| self.blocks.iter().copied().collect()).contains(&block)
    }

    /// The headers of the loops in it, at any depth.
    pub(crate) fn inner_loops<'a>(&'a self, ctx: &'a IrContext) -> impl Iterator<Item = Id> + 'a {
        let heads_loop =
            |block: &Id| ctx.merge(*block).is_some_and(|it| it.continue_target.is_some());
        self.blocks.iter().copied().skip(1).filter(heads_loop)
    }

    pub(crate) fn is_innermost(&self, ctx: &IrContext) -> bool {
        self.inner_loops(ctx).next().is_none()
    }

    /// Whether `value` is computed in the loop.
    pub(crate) fn defines(&self, ctx: &IrContext, value: Id) -> bool {
        ctx.def_block(value).is_some_and(|block| self.has_block(block))
    }

    /// Whether `place` is code outside the loop.
    pub(crate) fn is_outside(&self, ctx: &IrContext, place: Use) -> bool {
        ctx.block_of(place.inst).is_some_and(|block| !self.has_block(block))
    }

    /// Whether code after the loop needs the result of `inst`.
    pub(crate) fn exports(&self, ctx: &IrContext, inst: Inst) -> bool {
        ctx.result(inst)
            .some()
            .is_some_and(|it| ctx.strong_uses(it).any(|it| self.is_outside(ctx, it)))
    }
}
