//! Unrolls loops that have a `break` or a `continue`.
//!
//! Outside a loop neither is valid, so loops that never repeat, written `once`, stand in for it.
//! Tidying the control flow later turns them into `if`s or a switch.
//!
//! ```text
//! once {
//!     once { first body, in which a `continue` or a `break` leaves this `once` }
//!     if (it was a break) break;
//!     first continue construct
//!     ...
//! }
//! ```

use super::blocks::{branch, divert, new_block_after, split_before, split_predecessors};
use super::cloning::Cloner;
use super::continues::continue_after_switches;
use super::dominance::{demote_phi, repair_dominance, reroute_uses};
use super::prune::prune;
use crate::analysis::Facts;
use crate::analysis::facts::Contents;
use crate::analysis::legality::may_join;
use crate::analysis::loops::Loop;
use rustc_hash::FxHashSet;
use spirv_opt_core::grammar::LoopControl;
use spirv_opt_core::operand::MERGE_BLOCK;
use spirv_opt_core::{At, Decoration, Id, Inst, IrContext, Op, Use, words};

/// Replaces each of `loops` with copies of its body, for the most iterations that it can start. No
/// loop may be in another, and each must be [`Loop::can_unroll_with_exits`]. The function is left pruned, with
/// new variables to promote.
pub(crate) fn unroll_with_exits(
    ctx: &mut IrContext,
    facts: &Facts,
    cloner: &mut Cloner,
    function: Id,
    loops: &[(Loop, usize)],
) {
    // A `continue` becomes a break, and from a switch naga takes that to leave only the switch.
    continue_after_switches(ctx, facts, function, loops.iter().map(|it| it.0.header));
    let loops = reread(ctx, function, loops);
    let wrapped: Vec<&Loop> =
        loops.iter().map(|it| &it.0).filter(|it| !it.runs_in_order(ctx, function)).collect();
    loops.iter().for_each(|(the_loop, _)| the_loop.export_through_variables(ctx, facts, function));
    wrapped.into_iter().for_each(|the_loop| the_loop.wrap_body(ctx, facts));
    prune(ctx, function);
    repair_dominance(ctx, facts, function);

    for (mut the_loop, count) in reread(ctx, function, &loops) {
        the_loop.unroll_with_breaks(ctx, cloner, count);
    }
    prune(ctx, function);
}

/// `loops` with the blocks that they have now.
fn reread(ctx: &IrContext, function: Id, loops: &[(Loop, usize)]) -> Vec<(Loop, usize)> {
    let now = |(old, count): &(Loop, usize)| Some((Loop::at(ctx, function, old.header)?, *count));
    loops.iter().filter_map(now).collect()
}

/// Makes `header`, which has no merge instruction, head a loop that ends at `merge` and never repeats.
fn run_once(ctx: &mut IrContext, header: Id, merge: Id) {
    let stub = new_block_after(ctx, header);
    branch(ctx, stub, header);
    ctx.insert(ctx.block_end(header), Op::LoopMerge, words![merge, stub, LoopControl::None]);
}

impl Loop {
    pub(crate) fn can_unroll_with_exits(&self, ctx: &IrContext, facts: &Facts) -> bool {
        let Some(target) = ctx.merge(self.header).and_then(|it| it.continue_target) else {
            return false;
        };
        let is_stuck = |inst: Inst| {
            facts.contents(ctx, ctx.result_type(inst)).contains(Contents::STORAGE_ONLY)
                && ctx
                    .strong_uses(ctx.result(inst))
                    .any(|it| ctx.block_of(it.inst) != ctx.block_of(inst))
        };
        let is_wrappable = match target == self.header {
            true => !self.header_forks(ctx),
            false => !ctx
                .uses(target)
                .any(|it| ctx.op(it.inst).is_merge() && it.operand == Some(MERGE_BLOCK)),
        };
        is_wrappable && !self.code(ctx).any(is_stuck)
    }

    /// Whether the header chooses between two blocks of the loop, as only a header may.
    fn header_forks(&self, ctx: &IrContext) -> bool {
        ctx.successors(self.header).filter(|it| self.has_block(*it)).count() > 1
    }

    /// Whether its continue construct simply follows its body.
    fn runs_in_order(&self, ctx: &IrContext, function: Id) -> bool {
        let Some(target) = ctx.merge(self.header).and_then(|it| it.continue_target) else {
            return true;
        };
        let (cfg, structure) = (ctx.cfg(function), ctx.structure(function));
        let ends_body = |block: Id| {
            let parent = cfg.block(block).and_then(|it| structure.parent(it));
            (block == self.header
                || (ctx.merge(block).is_none() && parent == cfg.block(self.header)))
                && ctx.successors(block).all(|it| it == target || !self.has_block(it))
        };
        let mut arrivals = ctx.predecessors(target);
        target == self.header
            || (!self.header_forks(ctx)
                && arrivals.next().is_some_and(ends_body)
                && arrivals.next().is_none())
    }

    /// Afterwards no code outside the loop names a value or block of it, so any copy may leave it.
    fn export_through_variables(&self, ctx: &mut IrContext, facts: &Facts, function: Id) {
        let phis = ctx.merge(self.header).into_iter().flat_map(|it| ctx.phis(it.block));
        phis.collect::<Vec<_>>().into_iter().for_each(|phi| demote_phi(ctx, function, phi));
        let uses =
            self.code(ctx).filter_map(|inst| ctx.result(inst).some()).flat_map(|it| ctx.uses(it));
        let mut users: Vec<Inst> =
            uses.filter(|it| self.is_outside(ctx, *it)).map(|it| it.inst).collect();
        users.sort_unstable();
        users.dedup();
        reroute_uses(ctx, facts, function, users, |home, user| {
            self.has_block(home) && !self.has_block(user)
        });
    }

    /// Puts the body into a `once`, after which one branch breaks or continues.
    fn wrap_body(&self, ctx: &mut IrContext, facts: &Facts) {
        let Some(merge) = ctx.merge(self.header) else { return };
        let Some(target) = merge.continue_target else { return };
        let first = ctx.insts(self.header).find(|it| ctx.op(*it) != Op::Phi).unwrap_or(merge.inst);
        let start = split_before(ctx, first);
        ctx.move_inst(merge.inst, ctx.block_end(self.header));

        let body = self.blocks.iter().copied().skip(1).take_while(|it| *it != target);
        let body: Vec<Id> = [start].into_iter().chain(body).collect();
        let going_to = |ctx: &IrContext, to: Id| -> Vec<Id> {
            body.iter().copied().filter(|from| ctx.successors(*from).any(|it| it == to)).collect()
        };
        let (continuing, breaking) = (going_to(ctx, target), going_to(ctx, merge.block));
        let end = split_predecessors(ctx, target, &continuing);
        if !breaking.is_empty() {
            self.carry_to_continue_construct(ctx, facts, &body[1..], end, &continuing);
        }
        let [no, yes] = [false, true].map(|it| ctx.bool_constant(it));
        let mut entries: Vec<Id> = continuing.iter().flat_map(|from| [no, *from]).collect();
        entries
            .extend(breaking.iter().flat_map(|from| [yes, divert(ctx, *from, merge.block, end)]));
        let breaks = ctx.emit(At::Start(end), Op::Phi, ctx.type_of(yes), entries);
        if let Some(onward) = ctx.terminator(end) {
            ctx.rewrite(onward, Op::BranchConditional, [breaks, merge.block, target]);
        }
        run_once(ctx, start, end);
    }

    /// Makes the values of `body` that are needed after it pass through phis in `end`. These are
    /// undefined after a break, so a counter that is constant in a copy stays so.
    fn carry_to_continue_construct(
        &self,
        ctx: &mut IrContext,
        facts: &Facts,
        body: &[Id],
        end: Id,
        continuing: &[Id],
    ) {
        let after: FxHashSet<Id> =
            self.blocks[body.len() + 1..].iter().copied().chain([self.header]).collect();
        let values = body
            .iter()
            .flat_map(|block| ctx.insts(*block))
            .filter_map(|inst| ctx.result(inst).some());
        for value in values.filter(|it| may_join(ctx, facts, *it)).collect::<Vec<_>>() {
            let is_after =
                |place: &Use| ctx.block_of(place.inst).is_some_and(|it| after.contains(&it));
            let places: Vec<Use> = ctx.strong_uses(value).filter(is_after).collect();
            if !places.is_empty() {
                let entries = continuing.iter().flat_map(|from| [value, *from]);
                let carried = ctx.emit(At::Start(end), Op::Phi, ctx.type_of(value), entries);
                ctx.clone_decorations(value, carried, |it| it.kind == Decoration::NonUniform);
                places.into_iter().for_each(|place| ctx.set_use(place, carried));
            }
        }
    }

    fn unroll_with_breaks(&mut self, ctx: &mut IrContext, cloner: &mut Cloner, count: usize) {
        let preheader = self.preheader(ctx);
        let latch = ctx.predecessors(self.header).find(|it| self.has_block(*it));
        let (Some(merge), Some(latch)) = (ctx.merge(self.header), latch) else { return };
        let start = split_predecessors(ctx, self.header, &[preheader]);
        let last = self.insert_iterations(ctx, cloner, start, latch, count, None);
        // That edge is never taken. Without it the loop itself is unreachable.
        if let Some(end) = ctx.terminator(last) {
            ctx.rewrite(end, Op::Branch, [merge.block]);
        }
        ctx.kill_inst(merge.inst);
        run_once(ctx, start, merge.block);
    }
}
