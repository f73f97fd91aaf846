//! Keeps legal input legal, where a function returns one of several resources.
//!
//! As a call that is valid. Inlined, it is only if the choice can be resolved.

use super::function::Goal;
use super::module::{inline_everything, simplify_functions};
use crate::analysis::code::{calls_to, defined_functions};
use crate::analysis::resources::{any_hides_handles, has_illegal_locals};
use crate::analysis::types::peel_arrays;
use crate::engine::signatures::returns_of;
use spirv_opt_core::grammar::FunctionControl;
use spirv_opt_core::operand::FUNCTION_CONTROL;
use spirv_opt_core::{Decoration, Id, IrContext, Op, Steps};

/// The functions that return one of several resources. None, if the module is yet to be legalized.
pub(crate) fn legal_choosers(ctx: &IrContext) -> Vec<Id> {
    let chooses = |function: &Id| {
        let (_, returned) = peel_arrays(ctx, ctx.type_of(*function));
        let returns_handle = matches!(
            ctx.def_op(returned),
            Op::TypeImage
                | Op::TypeSampler
                | Op::TypeSampledImage
                | Op::TypeAccelerationStructureKHR
        );
        returns_handle && returns_of(ctx, *function).len() > 1
    };
    let choosers: Vec<Id> = defined_functions(ctx).into_iter().filter(chooses).collect();
    let is_illegal = || has_illegal_locals(ctx) || any_hides_handles(ctx, ctx.global_variables());
    if choosers.is_empty() || is_illegal() { Vec::new() } else { choosers }
}

/// Marks such functions `DontInline`, if a trial on a copy of the module shows that it has to be.
pub(super) fn keep_choosers(ctx: &mut IrContext, goal: Goal) {
    let choosers = legal_choosers(ctx);
    if choosers.is_empty() {
        return;
    }
    let mut trial = ctx.clone();
    if goal != Goal::Legality {
        // Shaders often omit the mark. A sample would then lose its derivatives in a switch.
        for call in choosers.iter().flat_map(|function| calls_to(ctx, *function)) {
            trial.decorate(ctx.result(call), Decoration::NonUniform, &[]);
        }
    }
    inline_everything(&mut trial, Steps::UNSEEN, Goal::Legality);
    simplify_functions(&mut trial, Steps::UNSEEN, Goal::Legality);
    if !has_illegal_locals(&trial) {
        return;
    }
    for function in choosers {
        let control = ctx.function_control(function) | FunctionControl::DontInline;
        ctx.def(function)
            .into_iter()
            .for_each(|def| ctx.set_operand(def, FUNCTION_CONTROL, control));
    }
}
