//! The stages of `--legalize-hlsl` that it does not share with `-O`.

use super::interlock::place_interlock;
use super::interpolants::fix_interpolants;
use super::multidim_arrays::flatten_descriptor_arrays;
use crate::edit::forward_references::fix_ext_inst_opcodes;
use crate::edit::interfaces::remove_unused_interface_variables;
use crate::pipeline::function::Goal;
use crate::pipeline::module::{inline_everything, simplify_functions};
use spirv_opt_core::{IrContext, Result};

pub(super) fn inline(ctx: &mut IrContext) -> Result<()> {
    inline_everything(ctx, Goal::Legality);
    Ok(())
}

pub(super) fn simplify(ctx: &mut IrContext) -> Result<()> {
    simplify_functions(ctx, Goal::Legality);
    Ok(())
}

/// The steps that only HLSL front ends need.
pub(super) fn mend(ctx: &mut IrContext) -> Result<()> {
    if let Err(refusal) = flatten_descriptor_arrays(ctx) {
        ctx.warn(refusal.message());
    }
    fix_interpolants(ctx);
    place_interlock(ctx);
    remove_unused_interface_variables(ctx);
    fix_ext_inst_opcodes(ctx);
    Ok(())
}
