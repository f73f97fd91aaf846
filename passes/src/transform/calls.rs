//! The two sides of a call.

use spirv_opt_core::{Id, Inst, IrContext, View};

/// Each argument of `call`, with the parameter that receives it.
pub(crate) fn passed_arguments(ctx: &IrContext, call: Inst) -> impl Iterator<Item = (Id, Id)> {
    let (callee, arguments) = match ctx.view(call) {
        View::Call { callee, arguments } => (callee, arguments),
        _ => (Id::NONE, &[][..]),
    };
    arguments.iter().copied().map(Id::new).zip(ctx.parameters(callee))
}
