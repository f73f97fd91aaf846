//! Passes a variable to a function where the call passes an access chain.
//!
//! Under logical addressing a pointer argument has to be a whole variable. The part is copied to a
//! new one before the call, and back after it. What cannot be copied, such as a ray query, is left
//! for inlining.

use crate::analysis::Facts;
use crate::analysis::code::find_code;
use crate::analysis::facts::Contents;
use spirv_opt_core::operand::FIRST_ARGUMENT;
use spirv_opt_core::{At, Id, Inst, IrContext, Op, Result, StorageClass, Type, words};

pub(super) fn run(ctx: &mut IrContext) -> Result<()> {
    let facts = Facts::new(ctx);
    // Any address may be passed, and the callee may step from it to what a copy would not hold.
    if facts.physical {
        return Ok(());
    }
    for call in find_code(ctx, |inst| ctx.op(inst) == Op::FunctionCall) {
        let passed: Vec<(Id, Id)> = ctx.passed_arguments(call).collect();
        for (operand, (argument, parameter)) in (FIRST_ARGUMENT..).zip(passed) {
            if !facts.contents(ctx, ctx.pointee_of(argument)).contains(Contents::STATEFUL) {
                pass_copy(ctx, call, operand, ctx.type_of(parameter));
            }
        }
    }
    Ok(())
}

fn pass_copy(ctx: &mut IrContext, call: Inst, operand: usize, parameter_type: Id) {
    let argument = ctx.id_at(call, operand);
    let (class, pointee) = (StorageClass::Function, ctx.pointee_of(argument));
    if ctx.def_op(argument).is_access_chain()
        && ctx.ty(parameter_type) == (Type::Pointer { class, pointee })
        && let Some(entry) = ctx.function_of(call).and_then(|it| ctx.entry_block(it))
    {
        let copy = ctx.emit(At::Start(entry), Op::Variable, parameter_type, words![class]);
        let before = ctx.emit(At::Before(call), Op::Load, pointee, [argument]);
        ctx.insert(At::Before(call), Op::Store, [copy, before]);
        ctx.set_operand(call, operand, copy);
        let after = ctx.fresh_id();
        let load = ctx.define(At::After(call), Op::Load, pointee, after, [copy]);
        ctx.insert(At::After(load), Op::Store, [argument, after]);
    }
}
