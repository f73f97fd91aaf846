//! The table of value numbering.
//!
//! It keeps only the latest instruction of each kind. That is enough for a walk in the dominator
//! tree's pre-order: one that does not dominate the current block dominates no later one either.

use crate::engine::fold::is_commutative;
use rustc_hash::FxHashMap;
use spirv_opt_core::{Block, Inst, IrContext};
use std::collections::hash_map::Entry;

#[derive(Clone, Copy)]
struct Known {
    inst: Inst,
    /// For a load, the version of memory that it read.
    version: u32,
    block: Block,
}

pub(super) struct ValueTable(FxHashMap<u64, Known>);

impl ValueTable {
    pub(super) fn with_capacity(capacity: usize) -> Self {
        Self(FxHashMap::with_capacity_and_hasher(capacity, Default::default()))
    }

    /// An earlier instruction that computes the same, and its block. If there is none, `inst` is
    /// recorded.
    #[inline]
    pub(super) fn find_or_insert(
        &mut self,
        ctx: &IrContext,
        inst: Inst,
        version: u32,
        block: Block,
    ) -> Option<(Inst, Block)> {
        match self.0.entry(hash(ctx, inst, version)) {
            Entry::Occupied(known)
                if known.get().version == version && are_equal(ctx, known.get().inst, inst) =>
            {
                Some((known.get().inst, known.get().block))
            }
            entry => {
                entry.insert_entry(Known { inst, version, block });
                None
            }
        }
    }

    pub(super) fn record(&mut self, ctx: &IrContext, inst: Inst, version: u32, block: Block) {
        self.0.insert(hash(ctx, inst, version), Known { inst, version, block });
    }
}

/// The same on every host, so that even collisions cannot make output differ.
#[inline]
fn hash(ctx: &IrContext, inst: Inst, version: u32) -> u64 {
    let mix = |state: u64, word: u32| {
        (state ^ u64::from(word)).wrapping_mul(0x9E37_79B9_7F4A_7C15).rotate_left(29)
    };
    let op = ctx.op(inst);
    let kind = u32::from(op) | u32::from(ctx.is_decorated(ctx.result(inst))) << 16;
    let head = [kind, ctx.result_type(inst).get(), version].into_iter().fold(0, mix);
    match *ctx.operands(inst) {
        [a, b] if is_commutative(op) => mix(mix(head, a.min(b)), a.max(b)),
        ref operands => operands.iter().copied().fold(head, mix),
    }
}

fn are_equal(ctx: &IrContext, earlier: Inst, inst: Inst) -> bool {
    let (op, first, second) = (ctx.op(inst), ctx.operands(earlier), ctx.operands(inst));
    earlier != inst
        && ctx.is_alive(earlier)
        && ctx.op(earlier) == op
        && ctx.result_type(earlier) == ctx.result_type(inst)
        && (first == second || (is_commutative(op) && first.iter().rev().eq(second)))
        && ctx.have_same_decorations(ctx.result(earlier), ctx.result(inst))
}
