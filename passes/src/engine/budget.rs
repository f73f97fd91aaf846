//! How much inlining and unrolling may copy.

use crate::limits::{BASE_GROWTH, GROWTH_FACTOR};
use spirv_opt_core::{Id, IrContext};

/// How many more instructions may be copied. Their ids must also fit under the bound.
pub(crate) struct Budget(usize);

impl Budget {
    pub(crate) fn new(ctx: &IrContext) -> Self {
        let (growth, max_ids) =
            (BASE_GROWTH + GROWTH_FACTOR * ctx.inst_limit(), ctx.options().max_id_bound as usize);
        if ctx.id_limit() as usize + growth <= max_ids {
            return Self(growth);
        }
        let ids_in_use = ctx.instructions().filter(|inst| ctx.result(*inst) != Id::NONE).count();
        Self(growth.min(max_ids.saturating_sub(ids_in_use + 1)))
    }

    /// Takes `size` instructions from the budget, or warns that `what` was not done.
    pub(crate) fn spend(&mut self, ctx: &mut IrContext, size: usize, what: &str) -> bool {
        let left = self.0.checked_sub(size);
        match left {
            Some(left) => self.0 = left,
            None => ctx.warn(format!("some {what}, because the module would grow past its budget")),
        }
        left.is_some()
    }
}
