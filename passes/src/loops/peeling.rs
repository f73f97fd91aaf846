//! `--loop-peeling`.
//!
//! Where a branch goes one way up to some iteration and the other way from then on, the iterations
//! before that one go to a copy of the loop. Neither loop then needs the branch.

use super::rounds::{Branches, fix_condition, rewrite_loops};
use crate::analysis::Facts;
use crate::analysis::loops::{Counted, Loop};
use crate::edit::blocks::split_predecessors;
use crate::edit::cloning::Cloner;
use crate::engine::budget;
use crate::engine::unroll::count_trips;
use crate::limits::{MAX_COUNTED_TRIPS, MAX_PEELING_ROUNDS};
use spirv_opt_core::grammar::LoopControl;
use spirv_opt_core::{At, Id, Inst, IrContext, Op, Result, View, words};

/// What a loop around the peeled iterations adds, apart from phis.
const LOOP_OVERHEAD: usize = 10;

/// A branch whose condition changes once.
struct Turn {
    branch: Inst,
    /// Its value at first, and how many iterations have that.
    at_first: bool,
    count: usize,
}

const NOT_PEELED: &str = "loops were not peeled";

pub(super) fn peel_loops(ctx: &mut IrContext) -> Result<()> {
    let mut cloner = Cloner::default();
    let threshold = ctx.options().loop_peeling_threshold as usize;
    rewrite_loops(ctx, MAX_PEELING_ROUNDS, Branches::Decided, |ctx, facts, the_loop, _| {
        let size = the_loop.size(ctx);
        let counted =
            the_loop.counted.as_ref().filter(|counted| !counted.has_continue && size <= threshold);
        let Some(turn) = counted.and_then(|counted| find_turn(ctx, facts, the_loop, counted))
        else {
            return false;
        };
        let growth = size + if turn.count > 1 { LOOP_OVERHEAD } else { 0 };
        if growth > threshold || !budget::spend(ctx, growth, NOT_PEELED) {
            return false;
        }
        the_loop.preheader(ctx);
        the_loop.drop_promises(ctx);

        // The peeled iterations copy the branch as it is at that time.
        fix_condition(ctx, turn.branch, turn.at_first);
        match turn.count {
            1 => the_loop.peel_staying(ctx, &mut cloner, 1),
            count => peel_as_loop(ctx, &mut cloner, the_loop, count as u32),
        }
        fix_condition(ctx, turn.branch, !turn.at_first);
        true
    })
}

fn find_turn(
    ctx: &mut IrContext,
    facts: &Facts,
    the_loop: &Loop,
    counted: &Counted,
) -> Option<Turn> {
    let (mut trips, mut is_past_test) = (None, false);
    for &block in &the_loop.blocks {
        let Some(branch) = ctx.terminator(block) else { continue };
        is_past_test |= branch == counted.test;
        let View::BranchConditional { condition, .. } = ctx.view(branch) else { continue };
        if branch == counted.test || ctx.is_constant(condition) {
            continue;
        }
        let count = (*trips.get_or_insert_with(|| count_trips(ctx, facts, the_loop).ok()))
            .filter(|count| *count <= MAX_COUNTED_TRIPS)?;
        let iterations = count + 1 - usize::from(is_past_test);
        if iterations > budget::left(ctx) {
            budget::give_up(ctx, NOT_PEELED);
            return None;
        }
        let (mut runs, mut seen) = (Vec::<(usize, bool)>::new(), 0);
        for value in the_loop.outcomes(ctx, facts, condition).take(iterations) {
            if runs.last().is_none_or(|run| run.1 != value) {
                runs.push((seen, value));
            }
            seen += 1;
            if runs.len() > 2 {
                break;
            }
        }
        budget::try_spend(ctx, seen);
        if let (true, &[(_, at_first), (count, _)]) = (seen == iterations, &runs[..]) {
            return Some(Turn { branch, at_first, count });
        }
    }
    None
}

/// Peels one iteration, and wraps it in a loop that runs it `count` times.
fn peel_as_loop(ctx: &mut IrContext, cloner: &mut Cloner, the_loop: &mut Loop, count: u32) {
    let Some(counted) = the_loop.counted else { return };
    let (entry, old_header) = (counted.entry, the_loop.header);
    let header = split_predecessors(ctx, old_header, &[entry]);
    let mut carried = Vec::new();
    for phi in ctx.phis(old_header).collect::<Vec<_>>() {
        let [start, next] =
            [header, counted.latch].map(|from| ctx.phi_value(phi, from).unwrap_or_default());
        let value = ctx.emit(At::Start(header), Op::Phi, ctx.result_type(phi), [start, entry]);
        ctx.clone_decorations(ctx.result(phi), value, |_| true);
        ctx.rewrite(phi, Op::Phi, [value, header, next, counted.latch]);
        carried.push((value, next));
    }
    the_loop.counted = Some(Counted { entry: header, ..counted });
    the_loop.peel_staying(ctx, cloner, 1);
    let latch = split_predecessors(ctx, old_header, &[cloner.get(counted.latch)]);
    let merge = split_predecessors(ctx, old_header, &[latch]);
    ctx.insert(ctx.block_end(header), Op::LoopMerge, words![merge, latch, LoopControl::None]);
    for (value, next) in carried {
        if let Some(phi) = ctx.def(value) {
            ctx.edit_operands(phi, |it| it.extend([cloner.get(next), latch].map(Id::get)));
        }
    }

    let [zero, one, count] = [0, 1, count].map(|it| ctx.u32_constant(it));
    let (uint, boolean, next) = (ctx.type_of(zero), ctx.bool_type(), ctx.fresh_id());
    let counter = ctx.emit(At::Start(header), Op::Phi, uint, [zero, entry, next, latch]);
    ctx.define(ctx.block_end(latch), Op::IAdd, uint, next, [counter, one]);
    let goes_on = ctx.emit(ctx.block_end(latch), Op::ULessThan, boolean, [next, count]);
    if let Some(branch) = ctx.terminator(latch) {
        ctx.rewrite(branch, Op::BranchConditional, [goes_on, header, merge]);
    }
}
