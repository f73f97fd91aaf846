//! `--loop-fission`.
//!
//! What the branches depend on is kept in both loops. The rest falls into *strands*, which share no
//! value. The earlier strands move to a copy of the loop that runs first.

use super::dependence::{Access, accesses, conflicts_backward, most_trips};
use super::pressure::register_pressure;
use super::rounds::{Branches, rewrite_loops};
use crate::analysis::Facts;
use crate::analysis::loops::Loop;
use crate::edit::blocks::{retarget, split_predecessors};
use crate::edit::cloning::{Cloner, copy_blocks, labels_and_contents};
use crate::engine::budget;
use crate::limits::MAX_FISSION_ROUNDS;
use rustc_hash::{FxHashMap, FxHashSet};
use spirv_opt_core::{Inst, IrContext, Result};

pub(super) fn split_loops(ctx: &mut IrContext, registers: usize) -> Result<()> {
    let mut cloner = Cloner::default();
    rewrite_loops(ctx, MAX_FISSION_ROUNDS, Branches::Kept, |ctx, facts, the_loop, _| {
        if !the_loop.is_innermost(ctx)
            || the_loop.counted.is_none()
            || register_pressure(ctx, the_loop.code(ctx)) <= registers
        {
            return false;
        }
        let Some((early, late)) = partition(ctx, facts, the_loop) else { return false };
        let size = the_loop.size(ctx);
        let is_affordable = budget::spend(ctx, size, "loops were not split");
        if is_affordable {
            split(ctx, &mut cloner, the_loop, &early, &late);
        }
        is_affordable
    })
}

/// The instructions that only the first loop runs, and those that only the second does.
fn partition(ctx: &IrContext, facts: &Facts, the_loop: &Loop) -> Option<(Vec<Inst>, Vec<Inst>)> {
    let accesses = accesses(ctx, facts, the_loop.code(ctx))?;
    let control = control_slice(ctx, the_loop);
    if accesses.iter().any(|access| control.contains(&access.inst)) {
        return None;
    }
    let (strands, count) = strands(ctx, the_loop, &control, &accesses);
    let cut = best_cut(ctx, facts, the_loop, &accesses, &strands, count)?;
    let free = the_loop.code(ctx).filter(|inst| !control.contains(inst));
    Some(free.partition(|inst| strands.get(inst).is_some_and(|strand| *strand < cut)))
}

fn operands_within<'a>(
    ctx: &'a IrContext,
    the_loop: &'a Loop,
    inst: Inst,
) -> impl Iterator<Item = Inst> + 'a {
    ctx.id_operands(inst)
        .filter(|id| the_loop.defines(ctx, *id) && ctx.type_of(*id).some().is_some())
        .filter_map(|id| ctx.def(id))
}

/// The branches of the loop, and all in it that they depend on.
fn control_slice(ctx: &IrContext, the_loop: &Loop) -> FxHashSet<Inst> {
    let mut pending: Vec<Inst> = the_loop
        .code(ctx)
        .filter(|it| ctx.op(*it).is_terminator() || ctx.op(*it).is_merge())
        .collect();
    let mut slice: FxHashSet<Inst> = pending.iter().copied().collect();
    while let Some(inst) = pending.pop() {
        pending.extend(operands_within(ctx, the_loop, inst).filter(|def| slice.insert(*def)));
    }
    slice
}

/// Numbers the strands that touch memory or give a result. Returns the number of each of their
/// instructions, and how many there are.
fn strands(
    ctx: &IrContext,
    the_loop: &Loop,
    control: &FxHashSet<Inst>,
    accesses: &[Access],
) -> (FxHashMap<Inst, usize>, usize) {
    let (mut strands, mut count) = (FxHashMap::default(), 0);
    let exported =
        the_loop.code(ctx).filter(|inst| !control.contains(inst) && the_loop.exports(ctx, *inst));
    for seed in accesses.iter().map(|access| access.inst).chain(exported) {
        if strands.contains_key(&seed) {
            continue;
        }
        let mut pending = vec![seed];
        while let Some(inst) = pending.pop() {
            if !control.contains(&inst) && strands.insert(inst, count).is_none() {
                let uses = ctx.result(inst).some().into_iter().flat_map(|id| ctx.strong_uses(id));
                pending.extend(
                    uses.filter(|place| !the_loop.is_outside(ctx, *place)).map(|place| place.inst),
                );
                pending.extend(operands_within(ctx, the_loop, inst));
            }
        }
        count += 1;
    }
    (strands, count)
}

/// The number of strands, nearest to half, that can run ahead of the others.
fn best_cut(
    ctx: &IrContext,
    facts: &Facts,
    the_loop: &Loop,
    accesses: &[Access],
    strands: &FxHashMap<Inst, usize>,
    count: usize,
) -> Option<usize> {
    let last = (count > 1).then(|| most_trips(ctx, facts, the_loop))?;
    let mut is_legal = vec![true; count];
    for (first_place, first) in accesses.iter().enumerate() {
        for (second_place, second) in accesses.iter().enumerate() {
            let (early, late) = (strands[&first.inst], strands[&second.inst]);
            if early < late
                && ((second_place < first_place && first.may_conflict(second))
                    || conflicts_backward(ctx, facts, (first, the_loop), (second, the_loop), last))
            {
                is_legal[early + 1..=late].fill(false);
            }
        }
    }
    (1..count).filter(|cut| is_legal[*cut]).min_by_key(|cut| cut.abs_diff(count / 2))
}

fn split(
    ctx: &mut IrContext,
    cloner: &mut Cloner,
    the_loop: &mut Loop,
    early: &[Inst],
    late: &[Inst],
) {
    let preheader = the_loop.preheader(ctx);
    let Some(merge) = ctx.merge(the_loop.header) else { return };
    let between = split_predecessors(ctx, the_loop.header, &[preheader]);
    let late: FxHashSet<Inst> = late.iter().copied().collect();
    let mut body = labels_and_contents(ctx, &the_loop.blocks);
    body.retain(|inst| !late.contains(inst) && ctx.debug_op(*inst).is_none());
    cloner.reset();
    cloner.map(merge.block, between);
    cloner.map(between, preheader);
    copy_blocks(ctx, cloner, &body, between);
    retarget(ctx, preheader, between, cloner.get(the_loop.header));
    for &inst in early {
        if let Some(value) = ctx.result(inst).some() {
            for place in
                ctx.uses(value).filter(|place| the_loop.is_outside(ctx, *place)).collect::<Vec<_>>()
            {
                ctx.set_use(place, cloner.get(value));
            }
        }
        ctx.kill_inst(inst);
    }
}
