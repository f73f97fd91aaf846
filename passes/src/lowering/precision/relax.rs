//! Marks the operations on 32-bit floats `RelaxedPrecision`.

use super::{is_single, works_at_any_width};
use crate::analysis::code::find_code;
use spirv_opt_core::grammar::Class;
use spirv_opt_core::{Capability, Decoration, Inst, IrContext, Op, Result};

pub(crate) fn run(ctx: &mut IrContext) -> Result<()> {
    if !ctx.has_capability(Capability::Shader) {
        ctx.warn("nothing was relaxed: RelaxedPrecision needs the Shader capability");
        return Ok(());
    }
    for inst in find_code(ctx, |inst| can_relax(ctx, inst)) {
        ctx.decorate(ctx.result(inst), Decoration::RelaxedPrecision, &[]);
    }
    Ok(())
}

fn can_relax(ctx: &IrContext, inst: Inst) -> bool {
    let (op, [left]) = (ctx.op(inst), ctx.ids(inst));
    let gives_float = is_single(ctx, ctx.result(inst));
    let compares_floats = op.class() == Class::Relational && is_single(ctx, left);
    let fetches = matches!(op, Op::Load | Op::FConvert)
        || matches!(op.class(), Class::Image | Class::Derivative);
    compares_floats || (gives_float && (fetches || works_at_any_width(ctx, inst)))
}
