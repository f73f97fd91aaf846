//! Turns an exit at the end of one arm of an `if` into an `else` for the code after it.
//!
//! ```text
//! if (c) { a; exit; } b; exit;   becomes   if (c) { a; } else { b; } exit;
//! ```

use crate::edit::blocks::split_predecessors;
use crate::limits::MAX_NESTING;
use spirv_opt_core::grammar::SelectionControl;
use spirv_opt_core::operand::MERGE_BLOCK;
use spirv_opt_core::{Block, Cfg, ConstructKind, Dominators, Id, IrContext, Op, Structure, words};
use std::iter::successors;
use std::sync::Arc;

/// An `if` inside more constructs is left alone, so that not every level of a nest repeats its phis.
const MAX_DEPTH: u32 = 128;

/// The control flow of a function before any exit was changed.
pub(super) struct Shape {
    pub(super) cfg: Arc<Cfg>,
    pub(super) dominators: Arc<Dominators>,
    structure: Arc<Structure>,
}

impl Shape {
    pub(super) fn of(ctx: &IrContext, function: Id) -> Self {
        Self {
            cfg: ctx.cfg(function),
            dominators: ctx.dominators(function),
            structure: ctx.structure(function),
        }
    }

    pub(super) fn arrivals(&self, block: Block) -> impl Iterator<Item = Block> + '_ {
        self.cfg.predecessors(block).iter().copied().filter(|it| self.dominators.is_reachable(*it))
    }

    pub(super) fn forks(&self, block: Block) -> bool {
        self.cfg.successors(block).len() > 1
    }

    /// Whether no switch or loop stands between the construct of `outer` and a branch to `target`.
    pub(super) fn exits_directly(&self, outer: Block, target: Block) -> bool {
        self.arrivals(target).all(|block| {
            block == outer
                || (self.structure.enclosing_breakable(block) == Some(outer)
                    && self.cfg.construct(block).is_none_or(|it| it.kind == ConstructKind::If))
        })
    }

    /// The blocks within `outer` whose conditional branches lead to `exits`, if at most `limit`.
    pub(super) fn ifs_around(
        &self,
        outer: Block,
        exits: &[Block],
        limit: usize,
    ) -> Option<Vec<Block>> {
        let mut ifs = Vec::new();
        for &exit in exits {
            let around = successors(self.structure.parent(exit), |it| self.structure.parent(*it));
            let inside = around.take_while(|it| exit != outer && *it != outer);
            for header in Some(exit).filter(|it| self.forks(*it)).into_iter().chain(inside) {
                if ifs.contains(&header) {
                    break;
                }
                ifs.push(header);
                if ifs.len() > limit || self.structure.depth(header) > MAX_DEPTH {
                    return None;
                }
            }
        }
        Some(ifs)
    }

    /// For each block, whether its construct may nest its contents `added` levels deeper, on top of
    /// what the constructs inside it are granted.
    pub(super) fn has_room(&self, added: &[usize]) -> Vec<bool> {
        let (mut heights, mut has_room) = (vec![0; added.len()], vec![false; added.len()]);
        for block in self.structure.dominators().preorder().into_iter().rev() {
            let (index, depth) = (block.index(), self.structure.depth(block) as usize);
            has_room[index] = depth + heights[index] + added[index] <= MAX_NESTING as usize;
            let height = heights[index] + if has_room[index] { added[index] } else { 0 };
            if let Some(parent) = self.structure.parent(block) {
                heights[parent.index()] = heights[parent.index()].max(height + 1);
            }
        }
        has_room
    }

    /// The merge block of the `if` at `header`, if that is reached in more than one way. The code
    /// from there on then fits in neither arm.
    pub(super) fn join_of(&self, header: Block) -> Option<Block> {
        let merge = self.cfg.construct(header).filter(|it| it.kind == ConstructKind::If)?.merge;
        let mut arrivals = self.arrivals(merge);
        let is_join = arrivals.next().is_some_and(|it| it != header && self.forks(it))
            || arrivals.next().is_some();
        is_join.then_some(merge)
    }

    /// Gives each of `ifs`, innermost first, a new merge block that gathers those of the `exits` to
    /// `target` which it dominates. None of them may have a [join](Self::join_of).
    pub(super) fn gather(
        &self,
        ctx: &mut IrContext,
        target: Id,
        exits: &[Block],
        mut ifs: Vec<Block>,
    ) {
        ifs.sort_by_key(|header| std::cmp::Reverse(self.dominators.span(*header).start));
        let mut arriving: Vec<(Block, Id)> =
            exits.iter().map(|it| (*it, self.cfg.label(*it))).collect();
        for header in ifs {
            let dominated =
                arriving.extract_if(.., |(from, _)| self.dominators.dominates(header, *from));
            let gathered: Vec<Id> = dominated.map(|(_, label)| label).collect();
            let join = split_predecessors(ctx, target, &gathered);
            arriving.push((header, join));
            let label = self.cfg.label(header);
            match ctx.merge(label) {
                Some(old) => ctx.set_operand(old.inst, MERGE_BLOCK, join),
                None => {
                    let operands = words![join, SelectionControl::None];
                    ctx.insert(ctx.block_end(label), Op::SelectionMerge, operands);
                }
            }
        }
    }
}
