//! The values that SPIRV-Cross gets wrong because it prints a loop once, though it runs many times.

use super::{INSERTED_INTO, written_by};
use crate::analysis::Facts;
use crate::analysis::legality::{Region, region_of};
use crate::analysis::loops::innermost_loop;
use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};
use spirv_opt_core::{Block, Cfg, Construct, Id, Inst, IrContext, Op, Structure, Use};
use std::cell::OnceCell;

/// How far a search goes before it settles for a copy, which is always right.
const MAX_STEPS: usize = 64;

pub(super) struct Loops<'a> {
    ctx: &'a IrContext,
    facts: &'a Facts,
    cfg: &'a Cfg,
    structure: &'a Structure,
    /// The blocks that write to each region, or for `None` to any, by their place in pre-order.
    writers: OnceCell<FxHashMap<Option<Region>, Vec<usize>>>,
}

impl<'a> Loops<'a> {
    pub(super) fn new(
        ctx: &'a IrContext,
        facts: &'a Facts,
        cfg: &'a Cfg,
        structure: &'a Structure,
    ) -> Self {
        Self { ctx, facts, cfg, structure, writers: OnceCell::new() }
    }

    #[inline]
    pub(super) fn is_misread(&self, inst: Inst, home: Block) -> bool {
        match self.ctx.op(inst) {
            Op::Load => {
                self.is_loaded_again_in_loop(inst, home) || self.outlives_its_index(inst, home)
            }
            Op::ImageRead | Op::ImageQuerySizeLod => self.is_put_off_past_phis(inst, home),
            Op::CompositeInsert => self.inserts_into_invariant(inst, home),
            _ => false,
        }
    }

    /// Whether `load` is used in a later loop that may write to its memory. SPIRV-Cross does not
    /// see that a write after the use comes before the use of the next iteration.
    fn is_loaded_again_in_loop(&self, load: Inst, home: Block) -> bool {
        let region = region_of(self.ctx, self.facts, self.ctx.pointer(load));
        let may_change = |around: Construct| match region {
            Region::Volatile | Region::Unknown => self.writes(around, None),
            _ => self.writes(around, Some(region)) || self.writes(around, Some(Region::Unknown)),
        };
        !matches!(region, Region::ReadOnly | Region::ReadOnlyBuffer)
            && self.is_printed_in(load, |reader| {
                let later = self.loops_around(reader).take_while(|it| !self.is_in(*it, home));
                let outermost = later.enumerate().take(MAX_STEPS + 1).last();
                outermost.is_some_and(|(depth, it)| depth == MAX_STEPS || may_change(it))
            })
    }

    /// Whether `load` is in a loop's header, is used after the loop, and has an index from that
    /// header. SPIRV-Cross declares the counter inside its `for`.
    fn outlives_its_index(&self, load: Inst, home: Block) -> bool {
        let Some(own) = self.cfg.construct(home).filter(|it| it.is_loop()) else { return false };
        let chain = self.ctx.def(self.ctx.pointer(load));
        let chain = chain.filter(|it| self.ctx.op(*it).is_access_chain());
        chain.is_some_and(|it| self.ctx.id_operands(it).any(|id| self.home_of(id) == Some(home)))
            && self.is_printed_in(load, |reader| !self.is_in(own, reader))
    }

    /// Whether the image access `inst` is in a block that ends by assigning a loop's phis.
    /// SPIRV-Cross does not note that it depends on its coordinate or level.
    fn is_put_off_past_phis(&self, inst: Inst, home: Block) -> bool {
        let is_copy = |it: Use| self.ctx.op(it.inst) == Op::CopyObject;
        let innermost = self.loops_around(home).next();
        innermost.is_some_and(|it| self.cfg.successors(home).contains(&it.header))
            && !self.ctx.strong_uses(self.ctx.result(inst)).all(is_copy)
    }

    /// Whether `insert` takes a composite from before its loop. SPIRV-Cross changes that in place,
    /// which the next iteration then sees.
    fn inserts_into_invariant(&self, insert: Inst, home: Block) -> bool {
        let composite = self.ctx.id_at(insert, INSERTED_INTO);
        let innermost = self.loops_around(home).next();
        !matches!(self.ctx.def_op(composite), Op::Phi | Op::Undef)
            && innermost.zip(self.home_of(composite)).is_some_and(|(it, at)| !self.is_in(it, at))
    }

    /// Whether the text of `load` may be printed in a block that `is_risky`. SPIRV-Cross takes a part
    /// of it, or an element by it, to be too cheap for a variable.
    fn is_printed_in(&self, load: Inst, is_risky: impl Fn(Block) -> bool) -> bool {
        let ctx = self.ctx;
        let mut pending: SmallVec<[Inst; 8]> = smallvec![load];
        for _ in 0..MAX_STEPS {
            let Some(inst) = pending.pop() else { return false };
            for Use { inst: user, operand, .. } in ctx.strong_uses(ctx.result(inst)) {
                let reader = match (ctx.op(user), operand) {
                    (Op::Phi, Some(operand)) => Some(ctx.id_at(user, operand + 1)),
                    (Op::CompositeExtract | Op::VectorShuffle, _) => None,
                    (op, _) if op.is_access_chain() => None,
                    _ => ctx.block_of(user),
                };
                match reader.and_then(|label| self.cfg.block(label)) {
                    Some(block) if is_risky(block) => return true,
                    Some(_) => {}
                    None => pending.push(user),
                }
            }
        }
        true
    }

    fn writes(&self, around: Construct, region: Option<Region>) -> bool {
        let writers = self.writers.get_or_init(|| self.find_writers());
        let Some(places) = writers.get(&region) else { return false };
        let under = |block: Block| {
            let span = self.structure.dominators().span(block);
            places.partition_point(|it| *it < span.end)
                - places.partition_point(|it| *it < span.start)
        };
        under(around.header) > under(around.merge)
    }

    fn find_writers(&self) -> FxHashMap<Option<Region>, Vec<usize>> {
        let mut writers = FxHashMap::<_, Vec<usize>>::default();
        let dominators = self.structure.dominators();
        for block in dominators.preorder() {
            let code =
                self.loops_around(block).next().map(|_| self.ctx.insts(self.cfg.label(block)));
            for region in
                code.into_iter().flatten().filter_map(|it| written_by(self.ctx, self.facts, it))
            {
                for key in [Some(region), None] {
                    writers.entry(key).or_default().push(dominators.span(block).start);
                }
            }
        }
        writers
    }

    /// The loops that repeat `block`, from the inside out.
    fn loops_around(&self, block: Block) -> impl Iterator<Item = Construct> {
        let innermost = innermost_loop(self.cfg, self.structure, block);
        std::iter::successors(innermost, |header| self.structure.enclosing_loop(*header))
            .filter_map(|header| self.cfg.construct(header))
    }

    fn is_in(&self, construct: Construct, block: Block) -> bool {
        self.structure.contains(construct, block)
    }

    fn home_of(&self, value: Id) -> Option<Block> {
        self.cfg.block(self.ctx.def_block(value)?)
    }
}
