//! What has to stay although no code uses it.

use spirv_opt_core::operand::TARGET;
use spirv_opt_core::{
    Decoration, ExecutionMode, Id, IdSet, Inst, IrContext, Op, Section, StorageClass,
};

/// Whether a `preserve_` option asks to keep the module-scope variable or constant `id`.
pub(crate) fn is_preserved(ctx: &IrContext, id: Id) -> bool {
    let options = ctx.options();
    let keeps = |option: bool| option || options.preserve_reflection;
    if !ctx.def_op(id).is_variable() {
        return keeps(options.preserve_spec_constants) && ctx.def_op(id).is_spec_constant();
    }
    match ctx.storage_class_of(id) {
        Some(StorageClass::Input | StorageClass::Output) => keeps(options.preserve_interface),
        Some(StorageClass::PushConstant) => options.preserve_reflection,
        _ => {
            keeps(options.preserve_bindings)
                && (ctx.has_decoration(id, Decoration::DescriptorSet)
                    || ctx.has_decoration(id, Decoration::Binding))
        }
    }
}

/// Whether the operands of `inst` go on in the next instruction.
pub(crate) fn is_continued(ctx: &IrContext, inst: Inst) -> bool {
    matches!(
        ctx.next(inst).map(|next| ctx.op(next)),
        Some(
            Op::TypeStructContinuedINTEL
                | Op::ConstantCompositeContinuedINTEL
                | Op::SpecConstantCompositeContinuedINTEL
        )
    )
}

/// Whether the module-scope declaration `id` has to stay although nothing refers to it.
pub(crate) fn matters_unused(ctx: &IrContext, id: Id) -> bool {
    ctx.is_exported(id)
        || is_preserved(ctx, id)
        || overrides_workgroup_size(ctx, id)
        || ctx.def(id).is_some_and(|inst| is_continued(ctx, inst))
}

/// A constant decorated `WorkgroupSize` sets that size by being there, which matters unless every
/// entry point says the same with `LocalSize`.
fn overrides_workgroup_size(ctx: &IrContext, id: Id) -> bool {
    if ctx.def_op(id).is_variable() || !ctx.has_decoration(id, Decoration::BuiltIn) {
        return false;
    }
    let size = || ctx.def_operands(id).iter().map(|part| ctx.constant_u32(Id::new(*part)));
    let agrees = |mode: &Inst| match ctx.operands(*mode) {
        [_, kind, local_size @ ..] if ExecutionMode(*kind) == ExecutionMode::LocalSize => {
            size().eq(local_size.iter().copied().map(Some))
        }
        _ => false,
    };
    let modes = ctx.section(Section::ExecutionModes).filter(agrees);
    let agreeing: IdSet = modes.map(|mode| ctx.id_at(mode, TARGET)).collect();
    let entry_points = ctx.entry_points();
    entry_points.is_empty() || entry_points.iter().any(|it| !agreeing.contains(it.function))
}
