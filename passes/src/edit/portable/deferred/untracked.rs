//! The loads that SPIRV-Cross would print after a write, because it sees no link between the two:
//! after any write for a buffer address, and after any but a store for a `Restrict` buffer.

use super::written_by;
use crate::analysis::Facts;
use crate::analysis::legality::{Region, region_of};
use crate::analysis::pointers::root;
use crate::analysis::types::is_decorated_within;
use rustc_hash::FxHashMap;
use spirv_opt_core::{Decoration, Id, Inst, IrContext, Op, StorageClass};

pub(super) fn loads_put_off_past_writes(ctx: &IrContext, facts: &Facts, function: Id) -> Vec<Inst> {
    let is_address = |load: Inst| {
        ctx.storage_class_of(ctx.pointer(load)) == Some(StorageClass::PhysicalStorageBuffer)
    };
    let is_restrict =
        |load: Inst| is_decorated_within(ctx, root(ctx, ctx.pointer(load)), Decoration::Restrict);
    let is_untracked = |inst: Inst| {
        ctx.op(inst) == Op::Load
            && (is_address(inst) || is_restrict(inst))
            && !matches!(
                region_of(ctx, facts, ctx.pointer(inst)),
                Region::ReadOnly | Region::ReadOnlyBuffer
            )
    };
    let mut loads = Vec::new();
    if !ctx.body(function).any(is_untracked) {
        return loads;
    }
    let (cfg, structure) = (ctx.cfg(function), ctx.structure(function));
    let code: Vec<Inst> =
        structure.order().iter().flat_map(|it| ctx.insts(cfg.label(*it))).collect();
    // The last position at which each value may be printed, as a part of what uses it.
    let mut printed_at = FxHashMap::<Id, usize>::default();
    let (mut next_write, mut next_unseen_write) = (usize::MAX, usize::MAX);
    for (position, inst) in code.into_iter().enumerate().rev() {
        let written = written_by(ctx, facts, inst);
        let is_statement = written.is_some() || matches!(ctx.op(inst), Op::CopyObject | Op::Phi);
        let later = printed_at.get(&ctx.result(inst)).filter(|_| !is_statement);
        let printed = later.map_or(position, |it| position.max(*it));
        for operand in ctx.id_operands(inst).filter(|_| ctx.debug_op(inst).is_none()) {
            let last = printed_at.entry(operand).or_default();
            *last = printed.max(*last);
        }
        if is_untracked(inst) {
            let write = if is_address(inst) { next_write } else { next_unseen_write };
            loads.extend((write < printed).then_some(inst));
        } else if written.is_some_and(|it| !matches!(it, Region::Own(_) | Region::Shared(_))) {
            next_write = position;
            if ctx.op(inst) != Op::Store {
                next_unseen_write = position;
            }
        }
    }
    loads
}
