//! The scopes and semantics of atomics and barriers.

use crate::transform::scope;
use spirv_opt_core::grammar::{Class, OperandKind};
use spirv_opt_core::{ExecutionModel, Inst, IrContext, Op, StorageClass};

const RELAXED: u32 = 0;
const ACQUIRE: u32 = 0x2;
const RELEASE: u32 = 0x4;
const ACQUIRE_RELEASE: u32 = 0x8;
const SEQUENTIALLY_CONSISTENT: u32 = 0x10;
const ORDERING: u32 = ACQUIRE | RELEASE | ACQUIRE_RELEASE | SEQUENTIALLY_CONSISTENT;
const UNIFORM_MEMORY: u32 = 0x40;
const WORKGROUP_MEMORY: u32 = 0x100;
const IMAGE_MEMORY: u32 = 0x800;
const OUTPUT_MEMORY: u32 = 0x1000;
const ANY_MEMORY: u32 = UNIFORM_MEMORY | WORKGROUP_MEMORY | IMAGE_MEMORY | OUTPUT_MEMORY;
const VOLATILE: u32 = 0x8000;

/// Restates the memory scope and semantics of `inst`, if it has any. `on_volatile` is whether its
/// first operand points to volatile memory.
pub(super) fn upgrade(ctx: &mut IrContext, inst: Inst, on_volatile: bool) {
    let op = ctx.op(inst);
    let operands = op.info().map_or(&[][..], |info| info.operands());
    let is_semantics = |index: &usize| operands[*index].kind == OperandKind::IdMemorySemantics;
    let volatile = if on_volatile && op.class() == Class::Atomic { VOLATILE } else { 0 };
    for index in (1..operands.len()).filter(is_semantics) {
        let follows_scope = operands[index - 1].kind == OperandKind::IdScope;
        if follows_scope {
            edit_constant(ctx, inst, index - 1, |scope| match scope {
                scope::DEVICE => scope::QUEUE_FAMILY,
                other => other,
            });
        }
        // The new model forbids semantics that order nothing: within one invocation, without an
        // ordering, or on no memory.
        let is_alone = follows_scope
            && ctx.constant_u32(ctx.id_at(inst, index - 1)) == Some(scope::INVOCATION);
        let is_empty = |semantics: u32| semantics & ORDERING == 0 || semantics & ANY_MEMORY == 0;
        if is_alone || ctx.constant_u32(ctx.id_at(inst, index)).is_some_and(is_empty) {
            if op == Op::MemoryBarrier {
                return ctx.kill_inst(inst);
            }
            edit_constant(ctx, inst, index, |_| RELAXED);
        }
        let strongest = match op {
            Op::AtomicStore => RELEASE,
            // The second semantics of a compare-exchange are those of a load.
            _ if op == Op::AtomicLoad || !follows_scope => ACQUIRE,
            _ => ACQUIRE_RELEASE,
        };
        edit_constant(ctx, inst, index, |semantics| match semantics & SEQUENTIALLY_CONSISTENT {
            0 => semantics | volatile,
            _ => semantics & !ORDERING | strongest | volatile,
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
        edit_constant(ctx, barrier, MEMORY_SCOPE, |scope| match scope {
            scope::INVOCATION | scope::SUBGROUP => scope::WORKGROUP,
            wider => wider,
        });
        edit_constant(ctx, barrier, SEMANTICS, |semantics| {
            semantics & !ORDERING | ACQUIRE_RELEASE | OUTPUT_MEMORY
        });
    }
}

fn edit_constant(ctx: &mut IrContext, inst: Inst, operand: usize, edit: impl Fn(u32) -> u32) {
    let constant = ctx.id_at(inst, operand);
    if let Some(value) = ctx.constant_u32(constant).filter(|value| edit(*value) != *value) {
        let edited = ctx.scalar_constant(ctx.type_of(constant), edit(value).into());
        ctx.set_operand(inst, operand, edited);
    }
}
