//! The values of a phi that heads a loop, found by running the loop on each until none is new.

use super::{Candidates, Reader};
use crate::analysis::evaluate::Value;
use rustc_hash::FxHashMap;
use spirv_opt_core::{Id, Inst, IrContext, Op, View};

/// What such a phi can be.
pub(super) struct Counter {
    all: Vec<Value>,
    /// Those that may pass the loop's test.
    passing: Vec<Value>,
    test: Option<Test>,
}

/// The branch with which each iteration of a `for` or `while` loop starts.
#[derive(Clone, Copy)]
struct Test {
    condition: Id,
    /// The value of the condition that leads to `body`. The other ends the loop.
    passes_if: bool,
    body: Id,
}

impl Test {
    fn of(ctx: &IrContext, header: Id) -> Option<Self> {
        let branch = |block: Id| Some(ctx.view(ctx.terminator(block)?));
        let fork = match branch(header)? {
            View::Branch { target } => branch(target)?,
            other => other,
        };
        let View::BranchConditional { condition, if_true, if_false } = fork else { return None };
        let exit = ctx.merge(header)?.block;
        let (passes_if, body) = match (if_true == exit, if_false == exit) {
            (false, true) => (true, if_true),
            (true, false) => (false, if_false),
            _ => return None,
        };
        (ctx.predecessors(body).count() == 1).then_some(Self { condition, passes_if, body })
    }
}

/// The loop header that holds `def`, if that is a phi.
pub(super) fn header_of(ctx: &IrContext, def: Inst) -> Option<Id> {
    let block = ctx.block_of(def).filter(|_| ctx.op(def) == Op::Phi)?;
    ctx.merge(block)?.continue_target.map(|_| block)
}

impl Candidates<'_> {
    /// What `reader` can see of the `phi` in `header`.
    pub(super) fn trace_counter(
        &mut self,
        phi: Inst,
        header: Id,
        reader: Reader,
    ) -> Option<Vec<Value>> {
        let id = self.ctx.result(phi);
        if !self.counters.contains_key(&id) {
            self.counters.insert(id, None);
            let as_phi = self.step_into(phi, reader)?;
            // What is known may rest on an assumption about another counter, and this must not.
            let known = std::mem::take(&mut self.known);
            let counter = self.run_loop(phi, header, as_phi);
            self.known = known;
            self.counters.insert(id, counter);
        }
        let counter = self.counters.get(&id)?.as_ref()?;
        let has_passed = counter.test.is_some_and(|it| dominates(self.ctx, it.body, reader.block));
        Some(if has_passed { &counter.passing } else { &counter.all }.clone())
    }

    fn run_loop(&mut self, phi: Inst, header: Id, reader: Reader) -> Option<Counter> {
        let (ctx, test) = (self.ctx, Test::of(self.ctx, header));
        let (back_edges, entries): (Vec<_>, Vec<_>) =
            ctx.phi_entries(phi).partition(|(_, from)| dominates(ctx, header, *from));
        let mut pending = self.any_of(entries.iter().map(|(start, _)| *start), reader)?;
        let (mut all, mut passing) = (Vec::new(), Vec::new());
        while let Some(value) = pending.pop() {
            if all.contains(&value) {
                continue;
            }
            (all.len() < self.limit).then(|| all.push(value.clone()))?;
            self.known = FxHashMap::from_iter([(ctx.result(phi), Some(vec![value.clone()]))]);
            if test.is_none_or(|it| self.may_pass(it, reader)) {
                pending.extend(self.any_of(back_edges.iter().map(|(next, _)| *next), reader)?);
                passing.push(value);
            }
        }
        Some(Counter { all, passing, test })
    }

    fn may_pass(&mut self, test: Test, reader: Reader) -> bool {
        let passes = |outcome: &Value| outcome.splat() == Some(test.passes_if.into());
        self.trace(test.condition, reader).is_none_or(|outcomes| outcomes.iter().any(passes))
    }
}

fn dominates(ctx: &IrContext, dominator: Id, block: Id) -> bool {
    let Some(function) = ctx.def(dominator).and_then(|it| ctx.function_of(it)) else {
        return false;
    };
    let cfg = ctx.cfg(function);
    let blocks = cfg.block(dominator).zip(cfg.block(block));
    blocks.is_some_and(|(dominator, block)| ctx.dominators(function).dominates(dominator, block))
}
