//! Overrules `DontInline` on the functions that are legal only once they are inlined.

use crate::analysis::Facts;
use crate::analysis::code::defined_functions;
use crate::analysis::constant_operands::missing_constants;
use crate::analysis::facts::Contents;
use crate::analysis::resources::{has_illegal_arguments, hides_handles};
use crate::analysis::texel_offsets::TexelOffset;
use spirv_opt_core::grammar::FunctionControl;
use spirv_opt_core::operand::FUNCTION_CONTROL;
use spirv_opt_core::{Id, IdSet, Inst, IrContext, Op};

/// Returns whether there were any. The module must be simplified, or more than need to would seem so.
pub(super) fn overrule_dont_inline(ctx: &mut IrContext) -> bool {
    let mut marked = defined_functions(ctx);
    marked.retain(|it| ctx.function_control(*it).has(FunctionControl::DontInline));
    if marked.is_empty() {
        return false;
    }
    let facts = Facts::new(ctx);
    // A resource in a variable is followed only within one function.
    let holders = ctx.instructions().filter(|it| {
        ctx.op(*it) == Op::Variable && hides_handles(ctx, &facts, ctx.result_type(*it))
    });
    let users = holders.flat_map(|it| ctx.strong_uses(ctx.result(it)));
    let keeps_resources: IdSet = users.filter_map(|it| ctx.function_of(it.inst)).collect();
    let is_illegal = |call: Inst| {
        let ty = ctx.result_type(call);
        let is_kept = ctx.function_of(call).is_some_and(|it| keeps_resources.contains(it));
        has_illegal_arguments(ctx, &facts, call)
            || hides_handles(ctx, &facts, ty)
            || (facts.must_be_static(ctx, ty)
                && (is_kept || facts.contents(ctx, ty).contains(Contents::LOGICAL_POINTER)))
    };
    let needs_caller = |function: Id| {
        keeps_resources.contains(function)
            || TexelOffset::all(ctx, function).any(|it| it.must_be_constant(ctx))
            || missing_constants(ctx, function).next().is_some()
    };
    marked.retain(|function| {
        let mut calls = ctx
            .strong_uses(*function)
            .map(|it| it.inst)
            .filter(|it| ctx.op(*it) == Op::FunctionCall)
            .peekable();
        calls.peek().is_some() && (needs_caller(*function) || calls.any(is_illegal))
    });
    for &function in &marked {
        let control = ctx.function_control(function).without(FunctionControl::DontInline);
        ctx.def(function)
            .into_iter()
            .for_each(|def| ctx.set_operand(def, FUNCTION_CONTROL, control));
    }
    !marked.is_empty()
}
