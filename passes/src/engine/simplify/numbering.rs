//! The table of value numbering.
//!
//! It keeps only the latest instruction of each kind. That is enough for a walk in the dominator
//! tree's pre-order: one that does not dominate the current block dominates no later one either.

use crate::engine::fold::is_commutative;
use spirv_opt_core::{Block, HashIndex, Inst, IrContext};

#[derive(Clone, Copy)]
struct Known {
    hash: u32,
    inst: Inst,
    /// For a load, the version of memory that it read.
    version: u32,
    block: Block,
}

/// An earlier instruction that computes some value, and its block.
#[derive(Clone, Copy)]
pub(super) struct Found {
    pub(super) inst: Inst,
    pub(super) home: Block,
    index: usize,
}

pub(super) struct ValueTable {
    index: HashIndex,
    known: Vec<Known>,
}

impl ValueTable {
    pub(super) fn with_capacity(capacity: usize) -> Self {
        Self { index: HashIndex::with_capacity(capacity), known: Vec::with_capacity(capacity) }
    }

    /// What computes the same as `inst`. If nothing does, `inst` is recorded.
    #[inline]
    pub(super) fn find_or_insert(
        &mut self,
        ctx: &IrContext,
        inst: Inst,
        version: u32,
        block: Block,
    ) -> Option<Found> {
        let hash = hash(ctx, inst, version);
        let new = Known { hash, inst, version, block };
        if let Some(index) = self.index.find(hash, |index| self.known[index].hash == hash) {
            let known = &mut self.known[index];
            if known.version == version && are_equal(ctx, known.inst, inst) {
                return Some(Found { inst: known.inst, home: known.block, index });
            }
            *known = new;
        } else {
            if self.index.is_full() {
                self.grow();
            }
            self.index.push(hash);
            self.known.push(new);
        }
        None
    }

    /// Records that the value of `found` is now to be had from `inst` in `block`.
    pub(super) fn supersede(&mut self, found: Found, inst: Inst, block: Block) {
        let known = &mut self.known[found.index];
        (known.inst, known.block) = (inst, block);
    }

    #[cold]
    fn grow(&mut self) {
        self.index = HashIndex::of(self.known.iter().map(|it| it.hash), 4 * self.known.len());
    }
}

/// The same on every host, so that even collisions cannot make output differ.
#[inline]
fn hash(ctx: &IrContext, inst: Inst, version: u32) -> u32 {
    let mix = |state: u64, word: u32| {
        (state ^ u64::from(word)).wrapping_mul(0x9E37_79B9_7F4A_7C15).rotate_left(29)
    };
    let op = ctx.op(inst);
    let kind = u32::from(op) | u32::from(ctx.is_decorated(ctx.result(inst))) << 16;
    let head = mix(u64::from(ctx.result_type(inst).get()) << 32 ^ u64::from(version) << 17, kind);
    let hash = match *ctx.operands(inst) {
        [a, b] if is_commutative(op) => mix(mix(head, a.min(b)), a.max(b)),
        ref operands => operands.iter().copied().fold(head, mix),
    };
    hash as u32
}

#[inline(never)]
fn are_equal(ctx: &IrContext, earlier: Inst, inst: Inst) -> bool {
    let (op, first, second) = (ctx.op(inst), ctx.operands(earlier), ctx.operands(inst));
    earlier != inst
        && ctx.is_alive(earlier)
        && ctx.op(earlier) == op
        && ctx.result_type(earlier) == ctx.result_type(inst)
        && (first == second || (is_commutative(op) && first.iter().rev().eq(second)))
        && ctx.have_same_decorations(ctx.result(earlier), ctx.result(inst))
}
