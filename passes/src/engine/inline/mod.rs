//! Inlining, and the rewrites that make a function fit to be inlined.

mod aborts;
mod returns;
mod scopes;
mod splice;
mod untaken;
mod unwritten;

pub(crate) use aborts::wrap_aborts_in_continues;
pub(crate) use returns::merge_returns;

use super::budget;
use crate::analysis::Facts;
use crate::analysis::arguments::Arguments;
use crate::analysis::legality::{is_called_from_outside, may_inline};
use crate::edit::blocks::isolate_loop_header;
use crate::edit::cloning::Cloner;
use crate::edit::prune::prune;
use crate::edit::repair::repair_uses;
use crate::limits::MAX_NESTING;
use aborts::AbortWrappers;
use rustc_hash::{FxHashMap, FxHashSet};
use spirv_opt_core::{Id, IdSet, Inst, IrContext, Op};
use splice::Splice;
use untaken::taken_by;
use unwritten::locals_to_reset;

/// What is known about a function that is ready to be copied.
#[derive(Clone, Copy)]
struct Callee {
    price: usize,
    depth: u32,
    /// Every path through it returns, as code in a continue construct must.
    always_returns: bool,
}

/// A call, and where it stands.
#[derive(Clone, Copy)]
struct Call {
    inst: Inst,
    in_loop: bool,
    in_continue: bool,
    depth: u32,
}

/// What becomes of a function once its last call is inlined.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Unneeded {
    Keep,
    Remove,
}

pub(crate) struct Inliner {
    unneeded: Unneeded,
    cloner: Cloner,
    callees: FxHashMap<Id, Callee>,
    recursive: IdSet,
    inlinable: FxHashMap<Id, bool>,
    abort_wrappers: AbortWrappers,
}

impl Inliner {
    pub(crate) fn new(ctx: &IrContext, unneeded: Unneeded) -> Self {
        Self {
            unneeded,
            cloner: Cloner::default(),
            callees: FxHashMap::default(),
            inlinable: FxHashMap::default(),
            recursive: ctx.call_graph().recursive_functions().into_iter().collect(),
            abort_wrappers: AbortWrappers::default(),
        }
    }

    /// Whether calls to `function` can be inlined at all.
    pub(crate) fn can_inline(&mut self, ctx: &IrContext, facts: &Facts, function: Id) -> bool {
        let judge = || !self.recursive.contains(function) && may_inline(ctx, facts, function);
        *self.inlinable.entry(function).or_insert_with(judge)
    }

    /// Inlines the calls in `function` that `wanted` accepts, and those that this brings in.
    /// Returns whether there were any.
    pub(crate) fn inline_into(
        &mut self,
        ctx: &mut IrContext,
        facts: &Facts,
        function: Id,
        wanted: &dyn Fn(&IrContext, Inst) -> bool,
    ) -> bool {
        let changed = self.inline_unrepaired(ctx, facts, function, wanted);
        if changed {
            repair_uses(ctx, facts, function);
        }
        changed
    }

    /// [`Inliner::inline_into`] for a caller that repairs the uses itself, if `function` stays.
    pub(crate) fn inline_unrepaired(
        &mut self,
        ctx: &mut IrContext,
        facts: &Facts,
        function: Id,
        wanted: &dyn Fn(&IrContext, Inst) -> bool,
    ) -> bool {
        self.callees.remove(&function);
        self.inlinable.remove(&function);
        // Taken last first, so that splitting a block moves each instruction only once.
        let mut pending = calls_in(ctx, function);
        let (mut arguments, mut changed) = (Arguments::default(), false);
        while let Some(call) = pending.pop() {
            let callee = ctx.callee(call.inst);
            if !self.can_inline(ctx, facts, callee)
                || !wanted(ctx, call.inst)
                || (call.in_continue && aborts::is_wrapper(ctx, callee))
            {
                continue;
            }
            let summary = self.prepare(ctx, facts, callee, call.in_continue);
            let is_one_block = ctx.blocks(callee).nth(1).is_none() && summary.always_returns;
            let consumes_callee = self.unneeded == Unneeded::Remove
                && ctx.only_use(callee).is_some()
                && !is_called_from_outside(ctx, callee)
                && !has_named_values(ctx, callee);
            let growth = if consumes_callee { 0 } else { summary.price };
            if call.depth + summary.depth > MAX_NESTING {
                ctx.warn("some calls were not inlined, because control flow would nest too deeply");
            } else if budget::spend(ctx, growth, "calls were not inlined")
                && (is_one_block
                    || ctx.block_of(call.inst).is_some_and(|block| isolate_loop_header(ctx, block)))
            {
                let unwritten = if call.in_loop {
                    locals_to_reset(ctx, facts, callee)
                } else {
                    FxHashSet::default()
                };
                let may_leave_out =
                    self.unneeded == Unneeded::Remove && !consumes_callee && !call.in_continue;
                Splice {
                    unwritten,
                    taken: may_leave_out
                        .then(|| taken_by(ctx, facts, &mut arguments, call.inst))
                        .flatten(),
                    cloner: &mut self.cloner,
                    caller: function,
                    call,
                    is_one_block,
                    consumes_callee,
                }
                .run(ctx, &mut pending);
                changed = true;
            }
        }
        if changed {
            prune(ctx, function);
        }
        changed
    }

    fn prepare(
        &mut self,
        ctx: &mut IrContext,
        facts: &Facts,
        callee: Id,
        must_return: bool,
    ) -> Callee {
        if let Some(known) =
            self.callees.get(&callee).filter(|it| it.always_returns || !must_return)
        {
            return *known;
        }
        prune(ctx, callee);
        if must_return {
            self.abort_wrappers.make_returning(ctx, callee);
        }
        merge_returns(ctx, facts, callee);
        let has_dead_end = |block: Id| {
            ctx.terminator(block)
                .is_some_and(|it| ctx.op(it).is_abort() || ctx.op(it) == Op::Unreachable)
        };
        let depth = ctx.blocks(callee).nth(1).map_or(0, |_| {
            let structure = ctx.structure(callee);
            ctx.cfg(callee).blocks().map(|block| structure.depth(block)).max().unwrap_or(0)
        });
        let always_returns = must_return || !ctx.blocks(callee).any(has_dead_end);
        let summary = Callee { price: budget::price(ctx, ctx.body(callee)), depth, always_returns };
        self.callees.insert(callee, summary);
        summary
    }
}

/// Some front ends name every value. Copies have no names, which keeps inlined code small.
fn has_named_values(ctx: &IrContext, function: Id) -> bool {
    let values = ctx
        .body(function)
        .filter(|it| !matches!(ctx.op(*it), Op::Variable | Op::FunctionParameter));
    values.flat_map(|inst| ctx.annotations(ctx.result(inst))).any(|it| ctx.op(*it) == Op::Name)
}

/// The calls in `function`, in order.
fn calls_in(ctx: &IrContext, function: Id) -> Vec<Call> {
    let calls = ctx.body(function).filter(|inst| ctx.op(*inst) == Op::FunctionCall);
    let mut calls: Vec<Call> =
        calls.map(|inst| Call { inst, in_loop: false, in_continue: false, depth: 0 }).collect();
    if calls.is_empty() || ctx.blocks(function).nth(1).is_none() {
        return calls;
    }
    let (cfg, structure) = (ctx.cfg(function), ctx.structure(function));
    for call in &mut calls {
        let Some(block) = ctx.block_of(call.inst).and_then(|label| cfg.block(label)) else {
            continue;
        };
        let own = cfg.construct(block).and_then(|it| it.continue_target());
        let mut around = std::iter::successors(Some(block), |it| structure.enclosing_loop(*it));
        call.in_loop = own.is_some() || structure.enclosing_loop(block).is_some();
        call.in_continue = own == Some(block) || around.any(|it| structure.is_in_continue(it));
        call.depth = structure.depth(block) + u32::from(own.is_some());
    }
    calls
}
