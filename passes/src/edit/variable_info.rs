//! Keeps a source variable's debug info true when its storage is split or promoted, and when an
//! assignment to it is optimized away.

use rustc_hash::FxHashSet;
use smallvec::SmallVec;
use spirv_opt_core::grammar::DebugOperation;
use spirv_opt_core::operand::{DESCRIBED, EXPRESSION, INLINED_AT, NUMBER, SET};
use spirv_opt_core::{At, DebugOp, Id, Inst, IrContext, Op};

/// A source variable in one inlined copy of its function.
pub(crate) type SourceVariable = (Id, Id);

/// What the `DebugValue` or `DebugDeclare` `inst` is about.
pub(crate) fn source_variable(ctx: &IrContext, inst: Inst) -> SourceVariable {
    let [_set, _number, variable] = ctx.ids(inst);
    (variable, ctx.location(inst).scope.map_or(Id::NONE, |scope| ctx.id_at(scope, INLINED_AT)))
}

/// Makes the variables that hold `value` read as unavailable.
pub(crate) fn hide_from_debugger(ctx: &mut IrContext, value: Id) {
    for place in ctx.uses(value).filter(|it| ctx.is_weak_use(*it)).collect::<Vec<_>>() {
        ctx.withdraw_description(place.inst);
    }
}

/// To be called before the blocks between `start` and `join` go. What they assign to is then
/// unavailable from `join` on, instead of keeping its older value.
pub(crate) fn end_assignments_between(ctx: &mut IrContext, start: Id, join: Id) {
    if !ctx.may_have_debug_info() {
        return;
    }
    let (mut pending, mut seen) = (vec![start], FxHashSet::from_iter([start, join]));
    let mut blocks = Vec::new();
    while let Some(block) = pending.pop() {
        let before = pending.len();
        pending.extend(ctx.successors(block).filter(|next| seen.insert(*next)));
        blocks.extend(&pending[before..]);
    }
    end_assignments(ctx, &blocks, join);
}

/// To be called before `blocks`, which lead to `join`, go.
pub(crate) fn end_assignments(ctx: &mut IrContext, blocks: &[Id], join: Id) {
    let contents = blocks.iter().flat_map(|block| ctx.insts(*block));
    let assignments: Vec<Inst> =
        contents.filter(|it| ctx.debug_op(*it) == Some(DebugOp::Value)).collect();
    if assignments.is_empty() {
        return;
    }
    let at = ctx.block_start(join);
    for assignment in assignments {
        ctx.move_inst(assignment, at);
        ctx.withdraw_description(assignment);
    }
}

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
    let uses = ctx.uses(variable).filter(|it| it.operand == Some(DESCRIBED) && declares(it.inst));
    let mut found: SmallVec<[Inst; 1]> = uses.map(|it| it.inst).collect();
    // Unrolling repeats a declaration.
    found.sort_unstable();
    let mut seen = FxHashSet::default();
    found.retain(|it| {
        seen.insert((source_variable(ctx, *it), ctx.operands(*it).get(EXPRESSION + 1..)))
    });
    found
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

/// The `DebugGlobalVariable` of `global`.
pub(crate) fn global_description(ctx: &IrContext, global: Id) -> Option<Inst> {
    let describes = |inst: &Inst| ctx.debug_op(*inst) == Some(DebugOp::GlobalVariable);
    ctx.uses(global).map(|it| it.inst).find(describes)
}

/// Describes `local` as a local variable. It takes the place of the global with this `description`.
pub(crate) fn declare_former_global(ctx: &mut IrContext, description: Inst, local: Id, at: At) {
    let &[import, _, name, ty, source, line, column, parent, _, _, flags, ..] =
        ctx.operands(description)
    else {
        return;
    };
    let as_local =
        [import, DebugOp::LocalVariable.0, name, ty, source, line, column, parent, flags];
    let (variable, empty) =
        (global_like(ctx, description, &as_local), expression(ctx, description, false));
    let operands = [import, DebugOp::Declare.0, variable.get(), local.get(), empty.get()];
    ctx.emit(at, Op::ExtInst, ctx.result_type(description), operands);
}
