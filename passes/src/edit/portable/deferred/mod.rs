//! Keeps SPIRV-Cross from computing a value when what it is made from has changed.
//!
//! It prints an expression where that is used, unless it notices a change on the way there. The
//! result of an `OpCopyObject` always gets a variable of its own, and costs a driver nothing.

mod loops;
mod untracked;

use crate::analysis::Facts;
use crate::analysis::legality::{Behavior, Region, behavior, region_of};
use crate::edit::values::just_before;
use loops::Loops;
use spirv_opt_core::{At, Decoration, Id, Inst, IrContext, Op, Use};
use untracked::loads_put_off_past_writes;

/// Where an `OpCompositeInsert` has its composite.
const INSERTED_INTO: usize = 1;

pub(super) fn pin_values_in_loops(ctx: &mut IrContext, facts: &Facts, function: Id) {
    let (cfg, structure) = (ctx.cfg(function), ctx.structure(function));
    let loops = Loops::new(ctx, facts, &cfg, &structure);
    let blocks =
        cfg.blocks().flat_map(|block| ctx.insts(cfg.label(block)).map(move |it| (block, it)));
    let misread = blocks.filter(|(block, inst)| loops.is_misread(*inst, *block));
    for (_, inst) in misread.collect::<Vec<_>>() {
        if ctx.op(inst) == Op::CompositeInsert {
            let copy = copy_of(ctx, ctx.id_at(inst, INSERTED_INTO), just_before(ctx, inst));
            ctx.set_operand(inst, INSERTED_INTO, copy);
        } else {
            pin(ctx, facts, inst);
        }
    }
}

pub(super) fn pin_untracked_loads(ctx: &mut IrContext, facts: &Facts, function: Id) {
    for load in loads_put_off_past_writes(ctx, facts, function) {
        pin(ctx, facts, load);
    }
}

/// Makes SPIRV-Cross compute `inst` where it stands.
fn pin(ctx: &mut IrContext, facts: &Facts, inst: Inst) {
    if facts.is_plain_data(ctx, ctx.result_type(inst)) {
        let uses: Vec<Use> = ctx.strong_uses(ctx.result(inst)).collect();
        let copy = copy_of(ctx, ctx.result(inst), At::After(inst));
        uses.into_iter().for_each(|place| ctx.set_use(place, copy));
    }
}

fn copy_of(ctx: &mut IrContext, value: Id, at: At) -> Id {
    let copy = ctx.emit(at, Op::CopyObject, ctx.type_of(value), [value]);
    ctx.clone_decorations(value, copy, |it| {
        matches!(it.kind, Decoration::NonUniform | Decoration::RelaxedPrecision)
    });
    copy
}

/// The memory that `inst` may change, if any.
fn written_by(ctx: &IrContext, facts: &Facts, inst: Inst) -> Option<Region> {
    match ctx.op(inst) {
        Op::Store => match region_of(ctx, facts, ctx.pointer(inst)) {
            Region::Volatile => Some(Region::Unknown),
            region => Some(region),
        },
        Op::LoopMerge | Op::SelectionMerge | Op::Phi => None,
        op if op.is_terminator() || ctx.debug_op(inst).is_some() => None,
        _ => behavior(ctx, facts, inst).contains(Behavior::WRITES).then_some(Region::Unknown),
    }
}
