//! Clears the `DontInline` hint of every function.

use crate::transform::operands::DONT_INLINE;
use spirv_opt_core::{Inst, IrContext, Op, Result, Section};

const CONTROL: usize = 0;

pub(super) fn run(ctx: &mut IrContext) -> Result<()> {
    let functions = ctx.section(Section::Functions).filter(|inst| ctx.op(*inst) == Op::Function);
    for function in functions.collect::<Vec<Inst>>() {
        ctx.set_operand(function, CONTROL, ctx.operands(function)[CONTROL] & !DONT_INLINE);
    }
    Ok(())
}
