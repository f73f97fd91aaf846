//! The loops of a function, with what passes ask about them and the edits that they share.

use crate::engine::counted::CountedLoop;
use crate::engine::flow::split_predecessors;
use crate::engine::values::code;
use crate::transform::operands::{DONT_UNROLL, UNROLL};
use rustc_hash::FxHashSet;
use spirv_opt_core::{Id, Inst, IrContext, Op, Use};

/// A loop that holds more levels of loops is left alone, which keeps the work linear.
pub(super) const MAX_LEVELS: usize = 8;

/// A loop inside more constructs is left alone, since SPIR-V allows a depth of only 1023.
const MAX_DEPTH: u32 = 1000;

/// The most iterations that are run to find a trip count.
pub(super) const MAX_TRIPS: usize = 1 << 16;

/// A structured loop.
pub(super) struct Loop {
    pub(super) header: Id,
    /// Header first, in structured order.
    pub(super) blocks: Vec<Id>,
    pub(super) is_innermost: bool,
    pub(super) counted: Option<CountedLoop>,
    members: FxHashSet<Id>,
    /// The headers of the loops around it, as far up as any is rewritten.
    pub(super) outer: Vec<Id>,
}

impl Loop {
    /// The loops of the pruned `function`, each before those in it and after it.
    pub(super) fn all(ctx: &IrContext, function: Id) -> Vec<Self> {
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
            if held > MAX_LEVELS || structure.depth(header) > MAX_DEPTH {
                continue;
            }
            let inside = cfg
                .blocks()
                .skip(header.index())
                .take_while(|it| structure.contains(construct, *it));
            let blocks: Vec<Id> = inside.map(|block| cfg.label(block)).collect();
            let outer = std::iter::successors(outer, |it| structure.enclosing_loop(*it));
            loops.push(Self {
                header: cfg.label(header),
                members: blocks.iter().copied().collect(),
                blocks,
                is_innermost: held == 0,
                counted: CountedLoop::find_any(ctx, &cfg, &dominators, &structure, header),
                outer: outer.take(MAX_LEVELS).map(|it| cfg.label(it)).collect(),
            });
        }
        loops.reverse();
        loops
    }

    pub(super) fn code<'a>(&'a self, ctx: &'a IrContext) -> impl Iterator<Item = Inst> + 'a {
        self.blocks.iter().flat_map(|block| code(ctx, *block))
    }

    pub(super) fn size(&self, ctx: &IrContext) -> usize {
        self.blocks.len() + self.code(ctx).count()
    }

    pub(super) fn has_block(&self, block: Id) -> bool {
        self.members.contains(&block)
    }

    /// Whether `value` is computed in the loop.
    pub(super) fn defines(&self, ctx: &IrContext, value: Id) -> bool {
        ctx.def_block(value).is_some_and(|block| self.has_block(block))
    }

    /// Whether `place` is code outside the loop.
    pub(super) fn is_outside(&self, ctx: &IrContext, place: Use) -> bool {
        ctx.block_of(place.inst).is_some_and(|block| !self.has_block(block))
    }

    /// Whether code after the loop needs the result of `inst`.
    pub(super) fn exports(&self, ctx: &IrContext, inst: Inst) -> bool {
        ctx.result(inst)
            .some()
            .is_some_and(|it| ctx.strong_uses(it).any(|it| self.is_outside(ctx, it)))
    }

    /// The block that does nothing after its code but enter the loop, which is made if need be.
    /// Afterwards no other construct names the header.
    pub(super) fn preheader(&mut self, ctx: &mut IrContext) -> Id {
        let mut entries: Vec<Id> =
            ctx.predecessors(self.header).filter(|it| !self.has_block(*it)).collect();
        entries.sort_unstable();
        entries.dedup();
        let named_by = ctx
            .uses(self.header)
            .filter(|it| ctx.op(it.inst).is_merge() && self.is_outside(ctx, *it));
        let named_by: Vec<Use> = named_by.collect();
        let only_enters = |block| ctx.merge(block).is_none() && ctx.successors(block).count() == 1;
        let preheader = match entries[..] {
            [entry] if named_by.is_empty() && only_enters(entry) => entry,
            _ => split_predecessors(ctx, self.header, &entries),
        };
        named_by.into_iter().for_each(|place| ctx.set_use(place, preheader));
        if let Some(counted) = &mut self.counted {
            counted.entry = preheader;
        }
        preheader
    }

    /// Keeps only the unrolling hints. The other loop controls make promises about the iterations,
    /// which a pass that changes them has broken.
    pub(super) fn drop_promises(&self, ctx: &mut IrContext) {
        let control = ctx.merge(self.header).map_or(0, |merge| merge.control);
        self.set_control(ctx, control & (UNROLL | DONT_UNROLL));
    }

    pub(super) fn set_control(&self, ctx: &mut IrContext, control: u32) {
        if let Some(merge) = ctx.merge(self.header) {
            let [block, continue_target] = ctx.ids(merge.inst);
            ctx.rewrite(merge.inst, Op::LoopMerge, [block.get(), continue_target.get(), control]);
        }
    }
}
