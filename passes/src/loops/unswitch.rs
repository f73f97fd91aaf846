//! `--loop-unswitch`.
//!
//! Only conditions that all invocations agree on are tested early, so invocations that ran the
//! loop together still do.

use super::dependence::Touch;
use super::rounds::{Branches, fix_condition, rewrite_loops};
use crate::analysis::Facts;
use crate::analysis::branches::known_successor;
use crate::analysis::legality::{Behavior, behavior, may_be_poison, may_join};
use crate::analysis::loops::Loop;
use crate::analysis::uniformity::{Among, is_uniform};
use crate::edit::blocks::split_predecessors;
use crate::edit::cloning::{Cloner, copy_blocks, labels_and_contents};
use crate::engine::budget;
use crate::limits::MAX_UNSWITCH_ROUNDS;
use spirv_opt_core::grammar::SelectionControl;
use spirv_opt_core::operand::{CONDITION, FIRST_CASE, MERGE_BLOCK};
use spirv_opt_core::{At, Decoration, Id, Inst, IrContext, Op, Result, Use, words};

pub(super) fn unswitch_loops(ctx: &mut IrContext) -> Result<()> {
    let mut cloner = Cloner::default();
    rewrite_loops(ctx, MAX_UNSWITCH_ROUNDS, Branches::Decided, |ctx, facts, the_loop, _| {
        let Some(branch) = find_branch(ctx, facts, the_loop) else { return false };
        let Some(merge) = ctx.merge(the_loop.header) else { return false };
        let mut exits: Vec<Id> =
            ctx.predecessors(merge.block).filter(|from| the_loop.has_block(*from)).collect();
        exits.sort_unstable();
        exits.dedup();
        // A phi has to choose between the results of the two loops.
        let fits_phi = |inst| may_join(ctx, facts, ctx.result(inst));
        let can_join = !exits.is_empty()
            && ctx.phis(merge.block).all(fits_phi)
            && the_loop.code(ctx).all(|inst| fits_phi(inst) || !the_loop.exports(ctx, inst));
        let size = the_loop.size(ctx);
        if !can_join || !budget::spend(ctx, size, "loops were not unswitched") {
            return false;
        }
        let exit = split_predecessors(ctx, merge.block, &exits);
        ctx.set_operand(merge.inst, MERGE_BLOCK, exit);
        let join = split_predecessors(ctx, merge.block, &[exit]);
        unswitch(ctx, &mut cloner, the_loop, branch, exit, join);
        true
    })
}

fn find_branch(ctx: &IrContext, facts: &Facts, the_loop: &Loop) -> Option<Inst> {
    // A return or discard has every effect, yet does not depend on other invocations.
    let is_convergent =
        the_loop.code(ctx).filter(|inst| !ctx.op(*inst).is_terminator()).any(|inst| {
            matches!(Touch::of(ctx, facts, inst), Touch::Anything)
                && behavior(ctx, facts, inst).contains(Behavior::CONVERGENT)
        });
    let among = if is_convergent { Among::All } else { Among::Subgroup };
    let no_back_edge = |block: &&Id| {
        ctx.successors(**block).all(|to| to != the_loop.header && !is_back_edge(ctx, **block, to))
    };
    let branches =
        the_loop.blocks.iter().filter(no_back_edge).filter_map(|block| ctx.terminator(*block));
    branches.filter(|it| matches!(ctx.op(*it), Op::BranchConditional | Op::Switch)).find(|branch| {
        let condition = ctx.condition(*branch);
        known_successor(ctx, *branch).is_none()
            && !the_loop.defines(ctx, condition)
            // The loop may never get to the branch.
            && !may_be_poison(ctx, condition)
            && is_uniform(ctx, facts, condition, among)
    })
}

/// Whether the edge may close a loop. A branch that does cannot always be folded.
fn is_back_edge(ctx: &IrContext, from: Id, to: Id) -> bool {
    ctx.merge(to).is_some_and(|merge| {
        merge.continue_target.is_some() && ctx.successors(from).any(|it| it == merge.block)
    })
}

/// Chooses between the loop and a copy of it. `exit` is its merge block, and leads to `join`.
fn unswitch(
    ctx: &mut IrContext,
    cloner: &mut Cloner,
    the_loop: &mut Loop,
    branch: Inst,
    exit: Id,
    join: Id,
) {
    let preheader = the_loop.preheader(ctx);
    let body = labels_and_contents(ctx, &[&the_loop.blocks[..], &[exit]].concat());
    let is_after = |ctx: &IrContext, place: Use| {
        the_loop.is_outside(ctx, place) && ctx.block_of(place.inst) != Some(exit)
    };
    let values = body
        .iter()
        .filter(|inst| ctx.result_type(**inst) != Id::NONE)
        .map(|inst| ctx.result(*inst));
    let exported: Vec<(Id, Vec<Use>)> = values
        .map(|value| (value, ctx.uses(value).filter(|place| is_after(ctx, *place)).collect()))
        .collect();

    cloner.reset();
    copy_blocks(ctx, cloner, &body, the_loop.header);
    for (value, places) in exported {
        join_value(ctx, [value, exit, cloner.get(value), cloner.get(exit)], join, places);
    }
    let copy = ctx.block_of(branch).and_then(|block| ctx.terminator(cloner.get(block)));
    let (Some(copy), Some(entry)) = (copy, ctx.terminator(preheader)) else { return };
    let condition = decide(ctx, branch, copy, At::Before(entry));
    ctx.insert(At::Before(entry), Op::SelectionMerge, words![join, SelectionControl::None]);
    ctx.rewrite(
        entry,
        Op::BranchConditional,
        [condition, cloner.get(the_loop.header), the_loop.header],
    );
}

/// Makes `places` use a phi in `join` with these `entries`. Debug info alone gets none.
fn join_value(ctx: &mut IrContext, entries: [Id; 4], join: Id, places: Vec<Use>) {
    if places.iter().all(|place| ctx.is_weak_use(*place)) {
        return places.into_iter().for_each(|place| ctx.withdraw_description(place.inst));
    }
    let [value, ..] = entries;
    let joined = ctx.emit(At::Start(join), Op::Phi, ctx.type_of(value), entries);
    ctx.clone_decorations(value, joined, |it| {
        matches!(it.kind, Decoration::NonUniform | Decoration::RelaxedPrecision)
    });
    places.into_iter().for_each(|place| ctx.set_use(place, joined));
}

/// Makes `copy` take the first way of `branch`, and `branch` the others. Returns the condition
/// for the first way, which is computed `at`.
fn decide(ctx: &mut IrContext, branch: Inst, copy: Inst, at: At) -> Id {
    let selector = ctx.condition(branch);
    let first_case = Some(branch)
        .filter(|it| ctx.op(*it) == Op::Switch)
        .and_then(|it| ctx.switch_cases(it).next());
    let Some((literal, _)) = first_case else {
        fix_condition(ctx, copy, true);
        fix_condition(ctx, branch, false);
        return selector;
    };
    let (case, boolean) = (ctx.scalar_constant(ctx.type_of(selector), literal), ctx.bool_type());
    ctx.set_operand(copy, CONDITION, case);
    let case_words = (ctx.operands(branch).len() - FIRST_CASE) / ctx.switch_cases(branch).count();
    ctx.edit_operands(branch, |it| _ = it.drain(FIRST_CASE..FIRST_CASE + case_words));
    ctx.emit(at, Op::IEqual, boolean, [selector, case])
}
