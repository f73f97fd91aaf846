//! Which module-scope variables a call tree refers to.
//!
//! Entry points may share a large call tree, so each function gets a summary of its own.

use rustc_hash::{FxHashMap, FxHashSet};
use spirv_opt_core::{Id, IdSet, IrContext, Section};

/// The longest summary that is copied into those of a function's callers.
const MAX_SUMMARY: usize = 64;

/// Which module-scope variables functions refer to.
pub(crate) struct Usage {
    /// The variables, and the declarations made from them.
    leads_to_variable: IdSet,
    /// Those that each function or its callees use. A callee with many stands for them itself.
    summaries: FxHashMap<Id, Vec<Id>>,
}

impl Usage {
    /// The usage of the variables that `wanted` accepts.
    pub(crate) fn new(ctx: &IrContext, wanted: impl Fn(Id) -> bool) -> Self {
        let mut leads_to_variable = IdSet::new();
        for inst in ctx.section(Section::Globals) {
            if (ctx.op(inst).is_variable() && wanted(ctx.result(inst)))
                || ctx.id_operands(inst).any(|id| leads_to_variable.contains(id))
            {
                leads_to_variable.insert(ctx.result(inst));
            }
        }
        let (calls, mut summaries) = (ctx.call_graph(), FxHashMap::<Id, Vec<Id>>::default());
        for function in calls.bottom_up(ctx.entry_points().iter().map(|it| it.function)) {
            let operands = ctx.body(function).flat_map(|inst| ctx.id_operands(inst));
            let mut summary: Vec<Id> =
                operands.filter(|id| leads_to_variable.contains(*id)).collect();
            for callee in calls.callees(function) {
                match summaries.get(&callee).filter(|it| it.len() <= MAX_SUMMARY) {
                    Some(short) => summary.extend(short),
                    None => summary.push(callee),
                }
            }
            summary.sort_unstable();
            summary.dedup();
            summaries.insert(function, summary);
        }
        Self { leads_to_variable, summaries }
    }

    /// `found`, then all that leads to a variable from there or from the entry point's `function`.
    pub(crate) fn globals_of(&self, ctx: &IrContext, function: Id, mut found: Vec<Id>) -> Vec<Id> {
        let mut seen: FxHashSet<Id> = found.iter().copied().chain([function]).collect();
        found.push(function);
        let mut next = 0;
        while let Some(&id) = found.get(next) {
            if let Some(summary) = self.summaries.get(&id) {
                found.extend(summary.iter().filter(|id| seen.insert(**id)));
            } else {
                let operands = ctx.def(id).into_iter().flat_map(|inst| ctx.id_operands(inst));
                let leading = operands.filter(|id| self.leads_to_variable.contains(*id));
                found.extend(leading.filter(|id| seen.insert(*id)));
            }
            next += 1;
        }
        found.retain(|id| !self.summaries.contains_key(id));
        found
    }
}
