//! `--loop-invariant-code-motion`.

use super::dependence::Touch;
use super::rounds::{Branches, rewrite_loops};
use crate::analysis::Facts;
use crate::analysis::code::code;
use crate::analysis::facts::Contents;
use crate::analysis::legality::{
    Behavior, Region, behavior, is_harmless_read, may_remove, may_speculate,
};
use crate::analysis::loops::Loop;
use crate::edit::values::speculate;
use crate::limits::MAX_LOOP_LEVELS;
use rustc_hash::FxHashSet;
use spirv_opt_core::{Id, Inst, IrContext, Op, Result, View};

pub(super) fn hoist_invariants(ctx: &mut IrContext) -> Result<()> {
    rewrite_loops(ctx, MAX_LOOP_LEVELS + 1, Branches::Kept, |ctx, facts, the_loop, _| {
        hoist(ctx, facts, the_loop)
    })
}

fn hoist(ctx: &mut IrContext, facts: &Facts, the_loop: &mut Loop) -> bool {
    let (written, certain) =
        (written_regions(ctx, facts, the_loop), sure_to_run(ctx, facts, the_loop));
    let mut preheader = None;
    for inst in the_loop.code(ctx).collect::<Vec<_>>() {
        if !is_movable_value(ctx, facts, inst)
            || ctx.id_operands(inst).any(|id| the_loop.defines(ctx, id))
        {
            continue;
        }
        let can_move = match Touch::of(ctx, facts, inst) {
            Touch::Nothing => certain.contains(&inst) || may_speculate(ctx, facts, inst),
            Touch::Memory(load) => {
                let is_constant = match load.region {
                    Region::ReadOnly => true,
                    Region::Unknown => written.is_empty(),
                    region => !written.contains(&region) && !written.contains(&Region::Unknown),
                };
                is_constant && (certain.contains(&inst) || is_harmless_read(ctx, facts, inst))
            }
            Touch::Anything => false,
        };
        if can_move {
            let block = *preheader.get_or_insert_with(|| the_loop.preheader(ctx));
            match certain.contains(&inst) {
                true => ctx.move_inst(inst, ctx.block_end(block)),
                false => speculate(ctx, inst, ctx.block_end(block)),
            }
        }
    }
    preheader.is_some()
}

/// Whether `inst` makes data or a pointer. Handles stay beside their users, where drivers look.
fn is_movable_value(ctx: &IrContext, facts: &Facts, inst: Inst) -> bool {
    let is_handle = |ty| facts.contents(ctx, ty).intersects(Contents::HANDLE | Contents::STATEFUL);
    ctx.op(inst) != Op::Phi && ctx.result_type(inst).some().is_some_and(|ty| !is_handle(ty))
}

fn written_regions(ctx: &IrContext, facts: &Facts, the_loop: &Loop) -> FxHashSet<Region> {
    let written = |inst| match Touch::of(ctx, facts, inst) {
        Touch::Memory(access) if access.writes => Some(access.region),
        Touch::Anything if behavior(ctx, facts, inst).contains(Behavior::WRITES) => {
            Some(Region::Unknown)
        }
        _ => None,
    };
    the_loop.code(ctx).filter_map(written).collect()
}

/// The instructions that run whenever the loop is entered: those before the first choice, and
/// before anything that may not return.
fn sure_to_run(ctx: &IrContext, facts: &Facts, the_loop: &Loop) -> FxHashSet<Inst> {
    let next = |block: &Id| match ctx.view(ctx.terminator(*block)?) {
        View::Branch { target } if the_loop.has_block(target) => Some(target),
        _ => None,
    };
    let blocks = std::iter::successors(Some(the_loop.header), next).take(the_loop.blocks.len());
    let goes_on = |inst: &Inst| {
        may_remove(ctx, facts, *inst) || !matches!(Touch::of(ctx, facts, *inst), Touch::Anything)
    };
    blocks.flat_map(|block| code(ctx, block)).take_while(goes_on).collect()
}
