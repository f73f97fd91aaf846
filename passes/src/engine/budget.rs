//! The one budget of a run, in proportion to its input.
//!
//! What takes time and space in proportion to the code that it replaces is free. Everything else is
//! paid for here first, so that the engines cannot multiply each other's growth.

use crate::analysis::code::code_size;
use crate::analysis::loops::is_marked_unroll;
use crate::limits::{
    BASE_BUDGET, BUDGET_FACTOR, MAX_ROUNDS, WORDS_PER_INSTRUCTION, WORK_PER_INSTRUCTION,
};
use spirv_opt_core::{Id, Inst, IrContext};

/// How many more instructions may be added. Their ids must also fit under the bound.
pub(crate) fn left(ctx: &IrContext) -> usize {
    let ledger = ctx.ledger();
    let unspent = (BASE_BUDGET + BUDGET_FACTOR * ledger.input).saturating_sub(ledger.spent);
    unspent.min((ctx.options().max_id_bound as usize).saturating_sub(ctx.id_count() + 1))
}

/// What a copy of `insts` costs. Their decorations are copied too.
pub(crate) fn price(ctx: &IrContext, insts: impl Iterator<Item = Inst>) -> usize {
    let price = |inst| {
        let decorations = ctx.annotations(ctx.result(inst)).len().saturating_sub(1);
        (ctx.word_count(inst) / WORDS_PER_INSTRUCTION).max(1) + decorations
    };
    insts.map(price).sum()
}

/// Pays for `size` instructions, if the budget has them.
pub(crate) fn try_spend(ctx: &mut IrContext, size: usize) -> bool {
    let is_affordable = size <= left(ctx);
    if is_affordable {
        ctx.charge(size);
    }
    is_affordable
}

/// [`try_spend`] for something that the user asked for, or else a warning that `what` was not done.
pub(crate) fn spend(ctx: &mut IrContext, size: usize, what: &str) -> bool {
    let is_paid = try_spend(ctx, size);
    if !is_paid {
        give_up(ctx, what);
    }
    is_paid
}

/// Warns that `what` was not done.
pub(crate) fn give_up(ctx: &mut IrContext, what: &str) {
    ctx.warn(format!("some {what}, because the module would grow past its budget"));
}

/// Pays for having looked at `work` instructions. The caller has kept that near what is [`left`].
pub(crate) fn charge_work(ctx: &mut IrContext, work: usize) {
    ctx.charge(work / WORK_PER_INSTRUCTION);
}

/// Counts the rounds of the engines on one function.
#[derive(Default)]
pub(crate) struct Rounds {
    done: usize,
    since_unrolling: usize,
}

impl Rounds {
    /// Whether loops keep coming to light, as when the result of each bounds the next.
    pub(crate) fn is_cascade(&self) -> bool {
        self.done >= 4 && self.since_unrolling == 0
    }

    /// Ends a round, and returns whether there may be another.
    pub(crate) fn go_on(&mut self, ctx: &mut IrContext, function: Id, has_unrolled: bool) -> bool {
        // It can take a round to fold a loop's result, and one to promote what that indexes.
        const MAX_WAIT: usize = 2;
        self.done += 1;
        self.since_unrolling = if has_unrolled { 0 } else { self.since_unrolling + 1 };
        self.done < MAX_ROUNDS
            || (self.since_unrolling <= MAX_WAIT
                && try_spend(ctx, code_size(ctx, function) / WORK_PER_INSTRUCTION))
    }
}

/// Warns if `function`, whose [`Rounds`] ran out, still has a loop marked `Unroll`.
pub(crate) fn give_up_rounds(ctx: &mut IrContext, function: Id) {
    if ctx.blocks(function).any(|block| is_marked_unroll(ctx, block)) {
        ctx.warn("some loops were not unrolled, because the work would go past its budget");
    }
}
