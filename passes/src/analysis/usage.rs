//! Which module-scope variables a call tree refers to.

use rustc_hash::{FxHashMap, FxHashSet};
use spirv_opt_core::{Id, IdSet, IrContext, Section};

/// Which module-scope variables functions refer to.
pub(crate) struct Usage {
    /// The variables, and the declarations made from them.
    leads_to_variable: IdSet,
    by_function: FxHashMap<Id, Vec<Id>>,
}

impl Usage {
    pub(crate) fn new(ctx: &IrContext) -> Self {
        let mut leads_to_variable = IdSet::new();
        for inst in ctx.section(Section::Globals) {
            if ctx.op(inst).is_variable()
                || ctx.id_operands(inst).any(|id| leads_to_variable.contains(id))
            {
                leads_to_variable.insert(ctx.result(inst));
            }
        }
        Self { leads_to_variable, by_function: FxHashMap::default() }
    }

    /// `found`, then all that leads to a variable from there or from the call tree of `root`.
    pub(crate) fn globals_of(&mut self, ctx: &IrContext, root: Id, mut found: Vec<Id>) -> Vec<Id> {
        let is_relevant = |id: &Id| self.leads_to_variable.contains(*id);
        let mut seen: FxHashSet<Id> = found.iter().copied().collect();
        for function in ctx.call_graph().bottom_up([root]) {
            let direct = self.by_function.entry(function).or_insert_with(|| {
                let operands = ctx.body(function).flat_map(|inst| ctx.id_operands(inst));
                let mut direct: Vec<Id> = operands.filter(is_relevant).collect();
                direct.sort_unstable();
                direct.dedup();
                direct
            });
            found.extend(direct.iter().filter(|id| seen.insert(**id)));
        }
        let mut next = 0;
        while let Some(&id) = found.get(next) {
            let operands = ctx.def(id).into_iter().flat_map(|inst| ctx.id_operands(inst));
            found.extend(operands.filter(|id| is_relevant(id) && seen.insert(*id)));
            next += 1;
        }
        found
    }
}
