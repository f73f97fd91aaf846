//! The scopes and semantics of atomics and barriers.

use spirv_opt_core::grammar::{Class, MemorySemantics as Semantics, OperandKind, Scope};
use spirv_opt_core::{ExecutionModel, Inst, IrContext, Op, StorageClass};

const ORDERING: Semantics = Semantics::Acquire
    .with(Semantics::Release)
    .with(Semantics::AcquireRelease)
    .with(Semantics::SequentiallyConsistent);
const ANY_MEMORY: Semantics = Semantics::UniformMemory
    .with(Semantics::WorkgroupMemory)
    .with(Semantics::ImageMemory)
    .with(Semantics::OutputMemory);

/// Restates the memory scope and semantics of `inst`, if it has any. `on_volatile` is whether its
/// first operand points to volatile memory.
pub(super) fn upgrade(ctx: &mut IrContext, inst: Inst, on_volatile: bool) {
    let op = ctx.op(inst);
    let operands = op.info().map_or(&[][..], |info| info.operands());
    let is_semantics = |index: &usize| operands[*index].kind == OperandKind::IdMemorySemantics;
    let volatile = if on_volatile && op.class() == Class::Atomic {
        Semantics::Volatile
    } else {
        Semantics::None
    };
    for index in (1..operands.len()).filter(is_semantics) {
        let follows_scope = operands[index - 1].kind == OperandKind::IdScope;
        if follows_scope {
            edit_constant(ctx, inst, index - 1, |scope| match Scope(scope) {
                Scope::Device => Scope::QueueFamily,
                other => other,
            });
        }
        // The new model forbids semantics that order nothing: within one invocation, without an
        // ordering, or on no memory.
        let is_alone = follows_scope
            && ctx.constant_u32(ctx.id_at(inst, index - 1)) == Some(Scope::Invocation.0);
        let is_empty = |semantics: u32| {
            !Semantics(semantics).has(ORDERING) || !Semantics(semantics).has(ANY_MEMORY)
        };
        if is_alone || ctx.constant_u32(ctx.id_at(inst, index)).is_some_and(is_empty) {
            if op == Op::MemoryBarrier {
                return ctx.kill_inst(inst);
            }
            edit_constant(ctx, inst, index, |_| Semantics::Relaxed);
        }
        let strongest = match op {
            Op::AtomicStore => Semantics::Release,
            // The second semantics of a compare-exchange are those of a load.
            _ if op == Op::AtomicLoad || !follows_scope => Semantics::Acquire,
            _ => Semantics::AcquireRelease,
        };
        edit_constant(ctx, inst, index, |semantics| match Semantics(semantics) {
            it if it.has(Semantics::SequentiallyConsistent) => {
                it.without(ORDERING) | strongest | volatile
            }
            weaker => weaker | volatile,
        });
    }
}

/// In the old model a control barrier in a tessellation control shader also orders the outputs.
pub(super) fn order_tessellation_outputs(ctx: &mut IrContext) {
    const MEMORY_SCOPE: usize = 1;
    const SEMANTICS: usize = 2;
    let entries = ctx.entry_points().into_iter();
    let roots = entries.filter(|it| it.model == ExecutionModel::TessellationControl);
    let functions = ctx.call_graph().bottom_up(roots.map(|it| it.function));
    let code = || functions.iter().flat_map(|function| ctx.body(*function));
    let is_output = |id| ctx.storage_class_of(id) == Some(StorageClass::Output);
    if !code().flat_map(|inst| ctx.id_operands(inst)).any(is_output) {
        return;
    }
    for barrier in code().filter(|it| ctx.op(*it) == Op::ControlBarrier).collect::<Vec<_>>() {
        edit_constant(ctx, barrier, MEMORY_SCOPE, |scope| match Scope(scope) {
            Scope::Invocation | Scope::Subgroup => Scope::Workgroup,
            wider => wider,
        });
        edit_constant(ctx, barrier, SEMANTICS, |semantics| {
            Semantics(semantics).without(ORDERING)
                | Semantics::AcquireRelease
                | Semantics::OutputMemory
        });
    }
}

fn edit_constant<T: Into<u32>>(
    ctx: &mut IrContext,
    inst: Inst,
    operand: usize,
    edit: impl Fn(u32) -> T,
) {
    let edit = |value| -> u32 { edit(value).into() };
    let constant = ctx.id_at(inst, operand);
    if let Some(value) = ctx.constant_u32(constant).filter(|value| edit(*value) != *value) {
        let edited = ctx.scalar_constant(ctx.type_of(constant), edit(value).into());
        ctx.set_operand(inst, operand, edited);
    }
}
