//! Clears the `DontInline` hint of every function.

use spirv_opt_core::grammar::FunctionControl;
use spirv_opt_core::operand::FUNCTION_CONTROL;
use spirv_opt_core::{Inst, IrContext, Result};

pub(super) fn run(ctx: &mut IrContext) -> Result<()> {
    for function in ctx.functions().filter_map(|it| ctx.def(it)).collect::<Vec<Inst>>() {
        let control = ctx.function_control(ctx.result(function));
        ctx.set_operand(function, FUNCTION_CONTROL, control.without(FunctionControl::DontInline));
    }
    Ok(())
}
