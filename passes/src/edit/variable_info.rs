//! Carries a source variable's debug info along when its storage is split or promoted.

use smallvec::SmallVec;
use spirv_opt_core::grammar::DebugOperation;
use spirv_opt_core::operand::{DESCRIBED, EXPRESSION, NUMBER, SET};
use spirv_opt_core::{At, DebugOp, Id, Inst, IrContext, Op};

/// The debug instructions that say which source variables live in `variable`: `DebugDeclare`, or a
/// `DebugValue` of the pointer, which dereferences it.
pub(crate) fn declarations(ctx: &IrContext, variable: Id) -> SmallVec<[Inst; 1]> {
    if !ctx.may_have_debug_info() {
        return SmallVec::new();
    }
    let declares = |inst: Inst| match ctx.debug_op(inst) {
        Some(DebugOp::Declare) => true,
        Some(DebugOp::Value) => ctx.def_operands(ctx.id_at(inst, EXPRESSION)).len() > 2,
        _ => false,
    };
    ctx.uses(variable)
        .filter(|it| it.operand == Some(DESCRIBED) && declares(it.inst))
        .map(|it| it.inst)
        .collect()
}

/// Whether `inst` is a `DebugDeclare` that may not name its storage once `replace` has been applied
/// to that. Only a whole variable or a parameter can be declared.
pub(crate) fn loses_its_storage(ctx: &IrContext, inst: Inst, replace: impl Fn(Id) -> Id) -> bool {
    ctx.debug_op(inst) == Some(DebugOp::Declare) && {
        let storage = ctx.def(replace(ctx.id_at(inst, DESCRIBED))).map(|def| ctx.op(def));
        storage.is_some_and(|op| !op.is_variable() && op != Op::FunctionParameter)
    }
}

/// Says at `at` that the source variable of `declaration` now holds `value`.
pub(crate) fn describe_value(ctx: &mut IrContext, declaration: Inst, at: At, value: Id) {
    let mut operands: SmallVec<[u32; 8]> = ctx.operands(declaration).into();
    if ctx.debug_op(declaration) == Some(DebugOp::Value) {
        operands[EXPRESSION] = expression(ctx, declaration, false).get();
    }
    (operands[NUMBER], operands[DESCRIBED]) = (DebugOp::Value.0, value.get());
    let id = ctx.emit(at, Op::ExtInst, ctx.result_type(declaration), operands);
    if let Some(inst) = ctx.def(id) {
        let mut location = ctx.location(inst);
        location.scope = ctx.location(declaration).scope.or(location.scope);
        ctx.set_location(inst, location);
    }
}

/// Says that part `index` of the source variable of `declaration` lives in `part`.
pub(crate) fn declare_part(ctx: &mut IrContext, declaration: Inst, part: Id, index: u32) {
    let mut operands: SmallVec<[u32; 8]> = ctx.operands(declaration).into();
    if !ctx.is_shader_debug_info(declaration) {
        // There, only `DebugValue` takes indices.
        (operands[NUMBER], operands[EXPRESSION]) =
            (DebugOp::Value.0, expression(ctx, declaration, true).get());
    }
    operands[DESCRIBED] = part.get();
    operands.push(ctx.u32_constant(index).get());
    ctx.emit(At::Before(declaration), Op::ExtInst, ctx.result_type(declaration), operands);
}

/// An empty `DebugExpression`, or one that dereferences, in the set of `model`.
fn expression(ctx: &mut IrContext, model: Inst, dereferences: bool) -> Id {
    let import = ctx.id_at(model, SET).get();
    let mut operands = vec![import, DebugOp::Expression.0];
    if dereferences {
        operands.push(
            global_like(ctx, model, &[import, DebugOp::Operation.0, DebugOperation::Deref.0]).get(),
        );
    }
    global_like(ctx, model, &operands)
}

fn global_like(ctx: &mut IrContext, model: Inst, operands: &[u32]) -> Id {
    let at = At::Section(spirv_opt_core::Section::Globals);
    ctx.emit(at, Op::ExtInst, ctx.result_type(model), operands.iter().copied())
}

/// Describes `local`, which takes the place of `global` in `function`, as a local variable.
pub(crate) fn declare_former_global(ctx: &mut IrContext, global: Id, function: Id, local: Id) {
    let describes = |inst: &Inst| ctx.debug_op(*inst) == Some(DebugOp::GlobalVariable);
    let Some(description) = ctx.uses(global).map(|it| it.inst).find(describes) else { return };
    let &[import, _, name, ty, source, line, column, parent, _, _, flags, ..] =
        ctx.operands(description)
    else {
        return;
    };
    let as_local =
        [import, DebugOp::LocalVariable.0, name, ty, source, line, column, parent, flags];
    let (variable, empty) =
        (global_like(ctx, description, &as_local), expression(ctx, description, false));
    let at = ctx.block_start(ctx.entry_block(function).unwrap_or_default());
    let operands = [import, DebugOp::Declare.0, variable.get(), local.get(), empty.get()];
    ctx.emit(at, Op::ExtInst, ctx.result_type(description), operands);
}
