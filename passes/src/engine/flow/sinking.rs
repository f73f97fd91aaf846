//! Moves instructions down to where they are used.
//!
//! An instruction goes to a block that dominates all its uses and is in the same loop, so it never
//! runs more often than it did.

use crate::analysis::Facts;
use crate::analysis::evaluate::Number;
use crate::analysis::legality::{Behavior, behavior, may_move};
use crate::analysis::loops::innermost_loop;
use rustc_hash::{FxHashMap, FxHashSet};
use spirv_opt_core::{At, Block, Cfg, Dominators, Id, Inst, IrContext, Op, Structure, Use};

/// How far up the dominator tree the search for one place goes. Beyond that, nothing moves.
const MAX_CLIMB: usize = 256;

/// Where to.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Sink {
    /// The last block that qualifies.
    ToUses,
    /// The last that is one arm of a branch, so that other paths are spared the work.
    IntoBranches,
}

/// Sinks `movable`, which are in the order of the binary. `function` must be structured.
pub(crate) fn sink(ctx: &mut IrContext, function: Id, movable: Vec<Inst>, goal: Sink) {
    let (cfg, dominators) = (ctx.cfg(function), ctx.dominators(function));
    let flow =
        Flow { cfg: &cfg, dominators: &dominators, structure: &ctx.structure(function), goal };
    // Finding one means going past all the phis of its block.
    let mut starts = FxHashMap::default();
    // Users first, so that their operands can follow them.
    for inst in movable.into_iter().rev() {
        if let Some(target) = flow.destination(ctx, inst) {
            let at = *starts.entry(target).or_insert_with(|| ctx.block_start(cfg.label(target)));
            flow.sink(ctx, inst, target, at);
        }
    }
}

/// Sinks the floats that only one side of a branch needs. What a derivative or subgroup operation
/// is computed from stays, since the invocations on the other side may have to supply it.
pub(crate) fn sink_into_branches(ctx: &mut IrContext, facts: &Facts, function: Id) {
    if !facts.structured || ctx.blocks(function).nth(1).is_none() {
        return;
    }
    let mut shared = FxHashSet::<Id>::default();
    let mut movable = Vec::new();
    for inst in ctx.body(function).collect::<Vec<_>>().into_iter().rev() {
        let (op, behavior) = (ctx.op(inst), behavior(ctx, facts, inst));
        let may_converge = behavior.contains(Behavior::CONVERGENT)
            && (behavior.is_removable() || op == Op::FunctionCall);
        // An early load hides its latency. A driver shares the parts of divisions and addresses
        // between arms, but only if they stand before the branch.
        let is_arithmetic = || {
            op != Op::Load
                && matches!(Number::of(ctx, ctx.result_type(inst)), Some((Number::Float(_), _)))
        };
        if may_converge || shared.contains(&ctx.result(inst)) {
            shared.extend(ctx.id_operands(inst));
        } else if is_arithmetic() && may_move(ctx, facts, inst) {
            movable.push(inst);
        }
    }
    movable.reverse();
    sink(ctx, function, movable, Sink::IntoBranches);
}

/// The control flow of one function, which sinking does not change.
struct Flow<'a> {
    cfg: &'a Cfg,
    dominators: &'a Dominators,
    structure: &'a Structure,
    goal: Sink,
}

impl Flow<'_> {
    /// The block in which a use needs its value: for a phi, the predecessor.
    fn block_of_use(&self, ctx: &IrContext, place: Use) -> Option<Block> {
        self.cfg.block(match ctx.op(place.inst) {
            Op::Phi => ctx.id_at(place.inst, place.operand? + 1),
            _ => ctx.block_of(place.inst)?,
        })
    }

    fn destination(&self, ctx: &IrContext, inst: Inst) -> Option<Block> {
        let home = ctx.block_of(inst)?;
        if ctx.strong_uses(ctx.result(inst)).any(|it| ctx.block_of(it.inst) == Some(home)) {
            return None;
        }
        let origin = self.cfg.block(home)?;
        let uses = ctx.strong_uses(ctx.result(inst)).map(|place| self.block_of_use(ctx, place));
        let uses: Vec<Block> = uses.collect::<Option<_>>()?;
        let above =
            std::iter::successors(uses.first().copied(), |it| self.dominators.immediate(*it));
        let mut waiting = uses.iter().peekable();
        let is_arm = |block: Block| match *self.cfg.predecessors(block) {
            [from] => self.cfg.successors(from).len() > 1,
            _ => false,
        };
        let loop_of = |block: Block| innermost_loop(self.cfg, self.structure, block);
        above.take(MAX_CLIMB).take_while(|block| *block != origin).find(|&block| {
            while waiting.next_if(|user| self.dominators.dominates(block, **user)).is_some() {}
            waiting.peek().is_none()
                && (self.goal == Sink::ToUses || is_arm(block))
                && loop_of(block) == loop_of(origin)
        })
    }

    fn sink(&self, ctx: &mut IrContext, inst: Inst, target: Block, at: At) {
        // Only debug info can be left behind, and it may not describe a value before it exists.
        let is_behind = |place: &Use| {
            self.block_of_use(ctx, *place).is_some_and(|it| !self.dominators.dominates(target, it))
        };
        for place in ctx.uses(ctx.result(inst)).filter(is_behind).collect::<Vec<_>>() {
            ctx.withdraw_description(place.inst);
        }
        ctx.move_inst(inst, at);
    }
}
