//! Changes what internal functions take and return.

use crate::analysis::Facts;
use crate::analysis::legality::{is_by_value, may_change_signature, may_substitute};
use crate::edit::values::NO_OPERANDS;
use crate::edit::variable_info::loses_its_storage;
use spirv_opt_core::operand::{FIRST_ARGUMENT, FUNCTION_TYPE};
use spirv_opt_core::{Id, Inst, IrContext, Op, Type};

/// The calls of `function`, if nothing else refers to it, so that its signature is free to change.
pub(crate) fn only_calls(ctx: &IrContext, function: Id) -> Option<Vec<Inst>> {
    let is_internal = may_change_signature(ctx, function);
    let is_call =
        |inst: Inst| ctx.op(inst) == Op::FunctionCall && ctx.function_of(inst) != Some(function);
    let calls = ctx.strong_uses(function).map(|it| is_call(it.inst).then_some(it.inst));
    calls.collect::<Option<Vec<Inst>>>().filter(|calls| is_internal && !calls.is_empty())
}

/// Makes `function` return a `returns`, and gives it the type that its parameters now add up to.
pub(crate) fn update_signature(ctx: &mut IrContext, function: Id, returns: Id) {
    let Some(def) = ctx.def(function) else { return };
    let parameters = ctx.parameters(function).map(|it| ctx.type_of(it));
    let signature: Vec<u32> = [returns].into_iter().chain(parameters).map(Id::get).collect();
    let ty = ctx.intern(Op::TypeFunction, Id::NONE, &signature);
    ctx.set_result_type(def, returns);
    ctx.set_operand(def, FUNCTION_TYPE, ty);
}

/// The instructions by which `function` returns.
pub(crate) fn returns_of(ctx: &IrContext, function: Id) -> Vec<Inst> {
    ctx.blocks(function)
        .filter_map(|block| ctx.terminator(block))
        .filter(|it| ctx.op(*it).is_return())
        .collect()
}

/// Removes the parameters that are unused or always get the same module-scope value, and the result
/// if no caller uses it. Returns whether there was any such.
pub(crate) fn trim_signature(ctx: &mut IrContext, facts: &Facts, function: Id) -> bool {
    let Some(calls) = only_calls(ctx, function) else { return false };
    let revision = ctx.revision();
    for (index, parameter) in
        ctx.parameters(function).enumerate().collect::<Vec<_>>().into_iter().rev()
    {
        let argument = ctx.id_at(calls[0], FIRST_ARGUMENT + index);
        let is_fixed = ctx.def(argument).is_some_and(|def| ctx.is_global(def))
            && may_substitute(ctx, facts, parameter, argument)
            && calls.iter().all(|call| ctx.id_at(*call, FIRST_ARGUMENT + index) == argument);
        if is_fixed {
            let orphans = ctx
                .users(parameter)
                .into_iter()
                .filter(|it| loses_its_storage(ctx, *it, |_| argument));
            orphans.collect::<Vec<_>>().into_iter().for_each(|it| ctx.kill_inst(it));
            ctx.replace_all_uses(parameter, argument);
        }
        // Passing by value reads the argument, which counts if that is volatile.
        if ctx.is_unused(parameter) && !(facts.hazards.volatile && is_by_value(ctx, parameter)) {
            ctx.kill_def(parameter);
            calls.iter().for_each(|call| {
                ctx.edit_operands(*call, |operands| _ = operands.remove(FIRST_ARGUMENT + index))
            });
        }
    }
    let mut returns = ctx.type_of(function);
    let is_ignored = |call: &Inst| ctx.is_unused(ctx.result(*call));
    if ctx.ty(returns) != Type::Void && !ctx.is_decorated(function) && calls.iter().all(is_ignored)
    {
        returns = ctx.void_type();
        returns_of(ctx, function)
            .into_iter()
            .for_each(|end| ctx.rewrite(end, Op::Return, NO_OPERANDS));
        for call in calls {
            let operands = ctx.operands(call).to_vec();
            ctx.emit(spirv_opt_core::At::Before(call), Op::FunctionCall, returns, operands);
            ctx.kill_inst(call);
        }
    }
    let changed = ctx.revision() != revision;
    if changed {
        update_signature(ctx, function, returns);
    }
    changed
}
