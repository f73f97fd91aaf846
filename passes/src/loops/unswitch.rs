//! `--loop-unswitch`.
//!
//! Only conditions that all invocations agree on are tested early, so invocations that ran the
//! loop together still do.

use super::dependence::Touch;
use super::nest::{Branches, Loop, rewrite_loops};
use crate::engine::Facts;
use crate::engine::counted::{copy_blocks, labels_and_contents};
use crate::engine::flow::{Cloner, known_successor, split_predecessors};
use crate::engine::inline::Budget;
use crate::engine::memory::Region;
use rustc_hash::FxHashSet;
use spirv_opt_core::{At, Decoration, Effects, Id, Inst, IrContext, Op, Result, StorageClass, Use};

/// Each round may double a loop.
const MAX_ROUNDS: usize = 4;

/// The most instructions that a condition may depend on.
const MAX_SLICE: usize = 64;

/// The operand of `OpSwitch` where its cases start.
const FIRST_CASE: usize = 2;

pub(super) fn unswitch_loops(ctx: &mut IrContext) -> Result<()> {
    let (mut cloner, mut budget) = (Cloner::default(), Budget::new(ctx));
    rewrite_loops(ctx, MAX_ROUNDS, Branches::Decided, |ctx, facts, it, _| {
        let Some(branch) = find_branch(ctx, facts, it) else { return false };
        let Some(merge) = ctx.merge(it.header) else { return false };
        let mut exits: Vec<Id> =
            ctx.predecessors(merge.block).filter(|from| it.has_block(*from)).collect();
        exits.sort_unstable();
        exits.dedup();
        // A phi has to choose between the results of the two loops.
        let fits_phi = |inst| facts.is_plain_data(ctx, ctx.result_type(inst));
        let can_join = !exits.is_empty()
            && ctx.phis(merge.block).all(fits_phi)
            && it.code(ctx).all(|inst| fits_phi(inst) || !it.exports(ctx, inst));
        let size = it.size(ctx);
        if !can_join || !budget.spend(ctx, size, "loops were not unswitched") {
            return false;
        }
        let exit = split_predecessors(ctx, merge.block, &exits);
        ctx.set_operand(merge.inst, 0, exit);
        let join = split_predecessors(ctx, merge.block, &[exit]);
        unswitch(ctx, &mut cloner, it, branch, exit, join);
        true
    })
}

fn find_branch(ctx: &IrContext, facts: &Facts, it: &Loop) -> Option<Inst> {
    let is_convergent = it.code(ctx).filter(|inst| !ctx.op(*inst).is_terminator()).any(|inst| {
        matches!(Touch::of(ctx, facts, inst), Touch::Anything)
            && ctx.effects(inst).contains(Effects::CONVERGENT)
    });
    let no_back_edge = |block: &&Id| {
        ctx.successors(**block).all(|to| to != it.header && !is_back_edge(ctx, **block, to))
    };
    let branches = it.blocks.iter().filter(no_back_edge).filter_map(|block| ctx.terminator(*block));
    branches.filter(|it| matches!(ctx.op(*it), Op::BranchConditional | Op::Switch)).find(|branch| {
        let condition = ctx.id_at(*branch, 0);
        known_successor(ctx, *branch).is_none()
            && !it.defines(ctx, condition)
            && is_uniform(ctx, facts, condition, !is_convergent)
    })
}

/// Whether the edge may close a loop. A branch that does cannot always be folded.
fn is_back_edge(ctx: &IrContext, from: Id, to: Id) -> bool {
    ctx.merge(to).is_some_and(|merge| {
        merge.continue_target.is_some() && ctx.successors(from).any(|it| it == merge.block)
    })
}

/// Whether every invocation computes the same `value`. The `Uniform` decoration speaks only for a
/// subgroup, so it counts only if `within_subgroup` is enough.
fn is_uniform(ctx: &IrContext, facts: &Facts, value: Id, within_subgroup: bool) -> bool {
    let (mut pending, mut seen) = (vec![value], FxHashSet::default());
    while let Some(id) = pending.pop() {
        if !seen.insert(id) || (within_subgroup && ctx.has_decoration(id, Decoration::Uniform)) {
            continue;
        }
        let Some(def) = ctx.def(id).filter(|_| seen.len() <= MAX_SLICE) else { return false };
        let follows_operands = match ctx.op(def) {
            Op::Phi | Op::Undef | Op::FunctionParameter => false,
            op if op.is_variable() => matches!(
                ctx.storage_class_of(id),
                Some(
                    StorageClass::Uniform
                        | StorageClass::UniformConstant
                        | StorageClass::PushConstant
                )
            ),
            _ if ctx.is_global(def) => continue,
            _ => match Touch::of(ctx, facts, def) {
                Touch::Nothing => true,
                Touch::Memory(load) => load.region == Region::ReadOnly,
                Touch::Anything => false,
            },
        };
        if !follows_operands {
            return false;
        }
        pending.extend(ctx.id_operands(def));
    }
    true
}

/// Chooses between the loop and a copy of it. `exit` is its merge block, and leads to `join`.
fn unswitch(
    ctx: &mut IrContext,
    cloner: &mut Cloner,
    it: &mut Loop,
    branch: Inst,
    exit: Id,
    join: Id,
) {
    let preheader = it.preheader(ctx);
    let body = labels_and_contents(ctx, &[&it.blocks[..], &[exit]].concat());
    let is_after = |ctx: &IrContext, place: Use| {
        it.is_outside(ctx, place) && ctx.block_of(place.inst) != Some(exit)
    };
    let values = body
        .iter()
        .filter(|inst| ctx.result_type(**inst) != Id::NONE)
        .map(|inst| ctx.result(*inst));
    let exported: Vec<(Id, Vec<Use>)> = values
        .map(|value| (value, ctx.uses(value).filter(|place| is_after(ctx, *place)).collect()))
        .collect();

    cloner.reset();
    copy_blocks(ctx, cloner, &body, it.header);
    for (value, places) in exported {
        join_value(ctx, [value, exit, cloner.get(value), cloner.get(exit)], join, places);
    }
    let copy = ctx.block_of(branch).and_then(|block| ctx.terminator(cloner.get(block)));
    let (Some(copy), Some(entry)) = (copy, ctx.terminator(preheader)) else { return };
    let condition = decide(ctx, branch, copy, At::Before(entry));
    ctx.insert(At::Before(entry), Op::SelectionMerge, [join.get(), 0]);
    ctx.rewrite(entry, Op::BranchConditional, [condition, cloner.get(it.header), it.header]);
}

/// Makes `places` use a phi in `join` with these `entries`. Debug info alone gets none.
fn join_value(ctx: &mut IrContext, entries: [Id; 4], join: Id, places: Vec<Use>) {
    if places.iter().all(|place| ctx.is_weak_use(*place)) {
        return places.into_iter().for_each(|place| ctx.kill_inst(place.inst));
    }
    let joined = ctx.emit(At::Start(join), Op::Phi, ctx.type_of(entries[0]), entries);
    ctx.clone_decorations(entries[0], joined, |it| {
        matches!(it.kind, Decoration::NonUniform | Decoration::RelaxedPrecision)
    });
    places.into_iter().for_each(|place| ctx.set_use(place, joined));
}

/// Makes `copy` take the first way of `branch`, and `branch` the others. Returns the condition
/// for the first way, which is computed `at`.
fn decide(ctx: &mut IrContext, branch: Inst, copy: Inst, at: At) -> Id {
    let selector = ctx.id_at(branch, 0);
    let first_case = Some(branch)
        .filter(|it| ctx.op(*it) == Op::Switch)
        .and_then(|it| ctx.switch_cases(it).next());
    let Some((literal, _)) = first_case else {
        for (inst, value) in [(copy, true), (branch, false)] {
            let constant = ctx.bool_constant(value);
            ctx.set_operand(inst, 0, constant);
        }
        return selector;
    };
    let (case, boolean) = (ctx.scalar_constant(ctx.type_of(selector), literal), ctx.bool_type());
    ctx.set_operand(copy, 0, case);
    let case_words = (ctx.operands(branch).len() - FIRST_CASE) / ctx.switch_cases(branch).count();
    ctx.edit_operands(branch, |it| _ = it.drain(FIRST_CASE..FIRST_CASE + case_words));
    ctx.emit(at, Op::IEqual, boolean, [selector, case])
}
