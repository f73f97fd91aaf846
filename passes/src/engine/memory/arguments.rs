//! Passes values where front ends pass pointers to temporaries, for calls that are not inlined.

use crate::analysis::Facts;
use crate::analysis::legality::may_reshape;
use crate::analysis::pointers::Accesses;
use crate::edit::values::new_local;
use crate::edit::variable_info::declarations;
use crate::engine::signatures::{only_calls, returns_of, update_signature};
use spirv_opt_core::operand::FIRST_ARGUMENT;
use spirv_opt_core::{At, Decoration, Id, Inst, IrContext, Op, StorageClass, Type};

/// Copying more than this many parts for each call would be too slow.
const MAX_PARTS: u32 = 16;

/// Turns the pointer parameters of `function` that it only loads and stores into values. What it
/// stores through one of them can become its result. Returns whether it changed anything.
pub(crate) fn pass_by_value(ctx: &mut IrContext, facts: &Facts, function: Id) -> bool {
    let Some(calls) = only_calls(ctx, function).filter(|_| !facts.physical) else { return false };
    let revision = ctx.revision();
    let mut returns = ctx.type_of(function);
    for (index, parameter) in ctx.parameters(function).enumerate().collect::<Vec<_>>() {
        let (operand, ty) = (FIRST_ARGUMENT + index, ctx.pointee_of(parameter));
        let is_small = ctx.def_op(ty) != Op::TypeArray
            || ctx.part_count(ty).is_some_and(|count| count <= MAX_PARTS);
        let is_candidate = ctx.storage_class_of(parameter) == Some(StorageClass::Function)
            && is_small
            && facts.is_plain_data(ctx, ty)
            && ctx.decorations(parameter).all(|it| it.kind == Decoration::RelaxedPrecision)
            && calls.iter().all(|call| {
                // Before legalization, the argument may be a global that the callee also names.
                ctx.type_of(ctx.id_at(*call, operand)) == ctx.type_of(parameter)
                    && is_unaliased(ctx, *call, operand)
                    && may_reshape(ctx, facts, ctx.id_at(*call, operand))
            })
            && may_reshape(ctx, facts, parameter);
        let Some(accesses) = is_candidate.then(|| Accesses::of(ctx, parameter)).flatten() else {
            continue;
        };
        let is_result = !accesses.stores.is_empty()
            && !calls.iter().all(|call| is_temporary(ctx, *call, operand));
        let (Some(def), Some(entry)) = (ctx.def(parameter), ctx.entry_block(function)) else {
            continue;
        };
        if is_result && ctx.ty(returns) != Type::Void {
            continue;
        }

        let local = new_local(ctx, function, ty, None);
        ctx.clone_decorations(parameter, local, |_| true);
        ctx.replace_all_uses(parameter, local);
        for declaration in declarations(ctx, local) {
            // DXC declares a parameter before the first block, where the variable does not exist yet.
            if ctx.block_of(declaration).is_none() {
                ctx.move_inst(declaration, ctx.block_start(entry));
            }
        }
        ctx.set_result_type(def, ty);
        ctx.insert(ctx.block_start(entry), Op::Store, [local, parameter]);
        if is_result {
            returns = ty;
            for end in returns_of(ctx, function) {
                let value = ctx.emit(At::Before(end), Op::Load, ty, [local]);
                ctx.rewrite(end, Op::ReturnValue, [value]);
            }
        }
        for &call in &calls {
            let variable = ctx.id_at(call, operand);
            let value = ctx.emit(At::Before(call), Op::Load, ty, [variable]);
            ctx.set_operand(call, operand, value);
            if is_result {
                ctx.set_result_type(call, ty);
                ctx.insert(At::After(call), Op::Store, [variable, ctx.result(call)]);
            }
        }
    }
    let changed = ctx.revision() != revision;
    if changed {
        update_signature(ctx, function, returns);
    }
    changed
}

/// Whether the argument at `operand` is a variable that the callee reaches in no other way.
fn is_unaliased(ctx: &IrContext, call: Inst, operand: usize) -> bool {
    let variable = ctx.id_at(call, operand);
    let others =
        ctx.id_operands(call).enumerate().filter(|(index, _)| *index != operand).map(|(_, id)| id);
    let mut locals = others.filter(|id| ctx.storage_class_of(*id) == Some(StorageClass::Function));
    let is_distinct = |other: Id| {
        other != variable && [other, variable].iter().any(|it| ctx.def_op(*it) == Op::Variable)
    };
    let is_declared = |id: Id| matches!(ctx.def_op(id), Op::Variable | Op::FunctionParameter);
    is_declared(variable) && locals.all(|other| is_declared(other) && is_distinct(other))
}

/// Whether the variable at `operand` is filled just for this call, and never read afterwards.
fn is_temporary(ctx: &IrContext, call: Inst, operand: usize) -> bool {
    /// How far before the call its arguments are filled.
    const WINDOW: usize = 256;
    let variable = ctx.id_at(call, operand);
    let fills = |inst: Inst| ctx.op(inst) == Op::Store && ctx.pointer(inst) == variable;
    ctx.def_op(variable) == Op::Variable
        && ctx.strong_uses(variable).all(|it| it.inst == call || fills(it.inst))
        && std::iter::successors(Some(call), |inst| ctx.prev(*inst)).take(WINDOW).any(fills)
}
