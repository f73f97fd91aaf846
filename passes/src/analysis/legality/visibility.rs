//! What can be seen from outside the module, and so has to stay although no code uses it.

use super::decorations::{Role, has_role};
use crate::analysis::types::{element_of, is_decorated_within};
use spirv_opt_core::operand::TARGET;
use spirv_opt_core::{
    BuiltIn, Capability, Decoration, ExecutionMode, Id, IdSet, Inst, IrContext, Op, Section,
    StorageClass, View,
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

/// Whether `id` is exported or imported, so that another module can name it.
pub(crate) fn is_linked(ctx: &IrContext, id: Id) -> bool {
    ctx.has_decoration(id, Decoration::LinkageAttributes)
}

/// What depends on a variable being declared, whether or not code uses it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Observer {
    Nobody,
    /// Only the next stage, which may declare an input in its place.
    NextStage,
    /// The pipeline, another module or the user.
    Outside,
}

pub(crate) fn observer(ctx: &IrContext, variable: Id) -> Observer {
    let class = ctx.storage_class_of(variable);
    let is_seen = match class {
        Some(StorageClass::Input) => is_seen_by_pipeline(ctx, variable),
        // An initializer reaches the next stage without any code.
        Some(StorageClass::Output) => {
            matches!(ctx.view_def(variable), View::Variable { initializer: Some(_), .. })
                || is_seen_by_pipeline(ctx, variable)
        }
        // The instructions of NVIDIA's ray tracing name these by their `Location`.
        Some(StorageClass::RayPayloadKHR | StorageClass::CallableDataKHR) => {
            [Capability::RayTracingNV, Capability::RayTracingMotionBlurNV]
                .iter()
                .any(|it| ctx.has_capability(*it))
        }
        Some(
            StorageClass::Private
            | StorageClass::Workgroup
            | StorageClass::CrossWorkgroup
            | StorageClass::Uniform
            | StorageClass::UniformConstant
            | StorageClass::StorageBuffer
            | StorageClass::PushConstant
            | StorageClass::AtomicCounter
            | StorageClass::TaskPayloadWorkgroupEXT
            | StorageClass::Function,
        ) => false,
        _ => true,
    };
    if is_seen
        || ctx.is_exported(variable)
        || is_preserved(ctx, variable)
        || has_role(ctx, variable, Role::Unknown)
    {
        Observer::Outside
    } else if class == Some(StorageClass::Output) {
        Observer::NextStage
    } else {
        Observer::Nobody
    }
}

/// Whether declaring this input or output changes what the fixed stages of a pipeline do.
pub(crate) fn is_seen_by_pipeline(ctx: &IrContext, variable: Id) -> bool {
    let has = |kind| is_decorated_within(ctx, variable, kind);
    match ctx.storage_class_of(variable) {
        Some(StorageClass::Input) => {
            has(Decoration::PassthroughNV)
                || has(Decoration::Sample)
                || asks_for_samples(ctx, variable)
        }
        _ => has(Decoration::XfbBuffer) && has(Decoration::Offset),
    }
}

/// Declaring one of these built-ins makes a fragment shader run for each sample.
fn asks_for_samples(ctx: &IrContext, input: Id) -> bool {
    let built_ins = [input, element_of(ctx, input)]
        .into_iter()
        .flat_map(|id| ctx.decorations_of_kind(id, Decoration::BuiltIn));
    built_ins
        .flat_map(|it| it.parameters)
        .any(|it| matches!(BuiltIn(*it), BuiltIn::SampleId | BuiltIn::SamplePosition))
}

/// Whether the module-scope declaration `id` has to stay although nothing refers to it, not even
/// an entry point.
pub(crate) fn matters_unused(ctx: &IrContext, id: Id) -> bool {
    let Some(def) = ctx.def(id) else { return false };
    if ctx.op(def).is_variable() {
        // The pipeline sees an input or output only in the interface of an entry point.
        let needs_listing =
            matches!(ctx.storage_class_of(id), Some(StorageClass::Input | StorageClass::Output));
        return ctx.is_exported(id)
            || is_preserved(ctx, id)
            || (!needs_listing && observer(ctx, id) == Observer::Outside);
    }
    is_preserved(ctx, id)
        || is_continued(ctx, def)
        || (ctx.is_decorated(id) && (ctx.is_exported(id) || overrides_workgroup_size(ctx, id)))
}

/// A constant decorated `WorkgroupSize` sets that size by being there, which matters unless every
/// entry point says the same with `LocalSize`.
fn overrides_workgroup_size(ctx: &IrContext, id: Id) -> bool {
    if !ctx.has_decoration(id, Decoration::BuiltIn) {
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
