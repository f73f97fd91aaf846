//! Finds instructions ahead of the edits that a pass makes to them.

use spirv_opt_core::{Inst, IrContext};

/// The instructions in functions that `wanted` accepts, definitions before their uses.
pub(super) fn find_code(ctx: &IrContext, wanted: impl Fn(Inst) -> bool) -> Vec<Inst> {
    ctx.functions().flat_map(|function| ctx.body(function)).filter(|inst| wanted(*inst)).collect()
}
