//! The stages of `--legalize-hlsl` that it does not share with `-O`.

use super::computed_offsets::replace_computed_offsets;
use super::dont_inline::overrule_dont_inline;
use super::interlock::place_interlock;
use super::interpolants::fix_interpolants;
use super::multidim_arrays::flatten_descriptor_arrays;
use crate::edit::forward_references::fix_ext_inst_opcodes;
use crate::edit::interfaces::remove_unused_interface_variables;
use crate::limits::MAX_FORCED_INLINING_ROUNDS;
use crate::pipeline::function::Goal;
use crate::pipeline::module::{inline_everything, prepare_for, simplify_functions};
use spirv_opt_core::{IrContext, Steps};

pub(super) fn prepare(ctx: &mut IrContext, steps: Steps<'_>) {
    ctx.make_everything_news();
    prepare_for(ctx, steps, Goal::Legality);
}

pub(super) fn inline(ctx: &mut IrContext, steps: Steps<'_>) {
    inline_everything(ctx, steps, Goal::Legality);
}

pub(super) fn simplify(ctx: &mut IrContext, steps: Steps<'_>) {
    simplify_functions(ctx, steps, Goal::Legality);
    for _ in 0..MAX_FORCED_INLINING_ROUNDS {
        if !steps.run(ctx, "overrule-dont-inline", overrule_dont_inline) {
            break;
        }
        inline_everything(ctx, steps, Goal::Legality);
        simplify_functions(ctx, steps, Goal::Legality);
    }
}

/// The steps that only HLSL front ends need.
pub(super) fn repair(ctx: &mut IrContext, steps: Steps<'_>) {
    if let Some(refusal) =
        steps.run(ctx, "flatten-arrays", |ctx| flatten_descriptor_arrays(ctx).err())
    {
        ctx.warn(refusal.message());
    }
    steps.repair(ctx, "computed-offsets", replace_computed_offsets);
    steps.repair(ctx, "fix-interpolants", fix_interpolants);
    steps.repair(ctx, "place-interlock", place_interlock);
    steps.repair(ctx, "update-interfaces", remove_unused_interface_variables);
    steps.repair(ctx, "fix-ext-inst-opcodes", fix_ext_inst_opcodes);
}
