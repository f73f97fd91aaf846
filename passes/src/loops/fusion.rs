//! `--loop-fusion`.
//!
//! The body of the second loop follows that of the first, whose exit test serves for both.

use super::affine::{Affine, ExitTest};
use super::dependence::{accesses, conflicts_backward, most_trips};
use super::pressure::register_pressure;
use super::rounds::{Branches, fix_condition, rewrite_loops};
use crate::analysis::Facts;
use crate::analysis::code::code;
use crate::analysis::loops::{Counted, Loop};
use crate::edit::blocks::retarget;
use crate::limits::MAX_FUSION_ROUNDS;
use spirv_opt_core::operand::{CONTINUE_TARGET, MERGE_BLOCK};
use spirv_opt_core::{At, Id, Inst, IrContext, Op, Result};

pub(super) fn fuse_loops(ctx: &mut IrContext, registers: usize) -> Result<()> {
    rewrite_loops(ctx, MAX_FUSION_ROUNDS, Branches::Decided, |ctx, facts, first, second| {
        let Some(second) = second.filter(|second| {
            can_fuse(ctx, facts, first, second) == Some(true)
                && register_pressure(ctx, first.code(ctx).chain(second.code(ctx))) <= registers
        }) else {
            return false;
        };
        fuse(ctx, first, second);
        true
    })
}

/// The loop, if it tests before it does anything, and then leaves straight for its merge block.
fn as_while_loop<'a>(ctx: &IrContext, facts: &Facts, the_loop: &'a Loop) -> Option<&'a Counted> {
    let (counted, merge) = (the_loop.counted.as_ref()?, ctx.merge(the_loop.header)?);
    let tester = ctx.block_of(counted.test)?;
    let only_goes_to = |from: Id, to: Id| ctx.successors(from).eq([to]);
    let is_at_top = tester == the_loop.header
        || (only_goes_to(the_loop.header, tester) && ctx.merge(tester).is_none());
    let top = code(ctx, the_loop.header).chain(code(ctx, tester));
    let is_while = is_at_top
        && only_goes_to(counted.latch, the_loop.header)
        && ![the_loop.header, tester].map(Some).contains(&merge.continue_target)
        && ctx.successors(tester).any(|to| to == merge.block)
        && accesses(ctx, facts, top)?.is_empty();
    is_while.then_some(counted)
}

fn can_fuse(ctx: &IrContext, facts: &Facts, first: &Loop, second: &Loop) -> Option<bool> {
    let (early, late) = (as_while_loop(ctx, facts, first)?, as_while_loop(ctx, facts, second)?);
    let between = late.entry;
    let needs_first = |inst: Inst| ctx.id_operands(inst).any(|id| first.defines(ctx, id));
    // Only the phis of the second loop are still computed on the way out.
    let is_header_phi =
        |inst: Inst| ctx.op(inst) == Op::Phi && ctx.block_of(inst) == Some(second.header);
    let is_separable = !early.has_continue
        && ExitTest::of(ctx, first)? == ExitTest::of(ctx, second)?
        && ctx.merge(between).is_none()
        && ctx.successors(between).count() == 1
        && ctx.phis(between).next().is_none()
        && ctx.uses(between).filter(|it| ctx.op(it.inst).is_merge()).count() == 1
        && ctx.uses(second.header).all(|it| !ctx.op(it.inst).is_merge())
        && !code(ctx, between).chain(second.code(ctx)).any(needs_first)
        && second.code(ctx).all(|inst| is_header_phi(inst) || !second.exports(ctx, inst));
    if !is_separable {
        return Some(false);
    }
    let (in_first, in_second) =
        (accesses(ctx, facts, first.code(ctx))?, accesses(ctx, facts, second.code(ctx))?);
    let (in_between, last) =
        (accesses(ctx, facts, code(ctx, between))?, most_trips(ctx, facts, first) - 1);
    Some(in_first.iter().all(|access| {
        !in_between.iter().any(|it| access.may_conflict(it))
            && !in_second
                .iter()
                .any(|it| conflicts_backward(ctx, facts, (access, first), (it, second), last))
    }))
}

fn fuse(ctx: &mut IrContext, first: &mut Loop, second: &Loop) -> Option<()> {
    let preheader = first.preheader(ctx);
    first.drop_promises(ctx);
    let (early, late) = (first.counted.as_ref()?, second.counted.as_ref()?);
    let (merge, late_merge) = (ctx.merge(first.header)?, ctx.merge(second.header)?);
    let (tester, late_tester) = (ctx.block_of(early.test)?, ctx.block_of(late.test)?);
    let between = late.entry;
    let twins = twin_counters(ctx, first, second);
    drop_stranded_debug_info(ctx, second);

    for inst in code(ctx, between).filter(|it| !ctx.op(*it).is_terminator()).collect::<Vec<_>>() {
        ctx.move_inst(inst, ctx.block_end(preheader));
    }
    for phi in ctx.phis(second.header).collect::<Vec<_>>() {
        ctx.move_inst(phi, At::Start(first.header));
    }
    rename_in_phis(ctx, first.header, between, preheader);
    rename_in_phis(ctx, first.header, early.latch, late.latch);
    rename_in_phis(ctx, late_merge.block, late_tester, tester);
    retarget(ctx, early.latch, first.header, second.header);
    retarget(ctx, late.latch, second.header, first.header);
    retarget(ctx, tester, between, late_merge.block);
    ctx.set_operand(merge.inst, MERGE_BLOCK, late_merge.block);
    ctx.set_operand(merge.inst, CONTINUE_TARGET, late_merge.continue_target?);
    ctx.kill_inst(late_merge.inst);
    ctx.kill_def(between);
    fix_condition(ctx, late.test, !late.leaves_on);
    twins.into_iter().for_each(|(twin, counter)| ctx.replace_def(twin, counter));
    Some(())
}

/// The counters of `second` that always equal one of `first`, each with that one.
fn twin_counters(ctx: &IrContext, first: &Loop, second: &Loop) -> Vec<(Id, Id)> {
    let counters = |the_loop: &Loop| -> Vec<(Id, Affine)> {
        let values = ctx.phis(the_loop.header).map(|phi| ctx.result(phi));
        values.filter_map(|value| Some((value, Affine::of(ctx, the_loop, value)?))).collect()
    };
    let kept = counters(first);
    let twin = |(value, affine): (Id, Affine)| {
        let is_alike = |other: Id| {
            ctx.type_of(other) == ctx.type_of(value) && ctx.have_same_decorations(other, value)
        };
        let same = kept.iter().find(|it| it.1 == affine && is_alike(it.0));
        Some((value, same?.0))
    };
    counters(second).into_iter().filter_map(twin).collect()
}

/// Withdraws the debug info after the loop that shows values which no longer reach it.
fn drop_stranded_debug_info(ctx: &mut IrContext, the_loop: &Loop) {
    let values = the_loop
        .code(ctx)
        .filter(|inst| ctx.op(*inst) != Op::Phi)
        .filter_map(|inst| ctx.result(inst).some());
    let stranded =
        values.flat_map(|value| ctx.uses(value)).filter(|place| the_loop.is_outside(ctx, *place));
    stranded.collect::<Vec<_>>().into_iter().for_each(|place| ctx.withdraw_description(place.inst));
}

fn rename_in_phis(ctx: &mut IrContext, block: Id, old: Id, new: Id) {
    let entries = ctx
        .uses(old)
        .filter(|it| ctx.op(it.inst) == Op::Phi && ctx.block_of(it.inst) == Some(block));
    entries.collect::<Vec<_>>().into_iter().for_each(|entry| ctx.set_use(entry, new));
}
