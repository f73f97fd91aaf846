//! What can be seen from outside the module, and so has to stay although no code uses it.

use super::decorations::is_pinned;
use crate::analysis::portability::may_be_coordinate_in_layer;
use crate::analysis::types::{built_ins_within, element_of, is_decorated_within};
use spirv_opt_core::operand::TARGET;
use spirv_opt_core::{
    BuiltIn, Capability, Decoration, ExecutionMode, Id, IdSet, Inst, IrContext, Op, Section,
    StorageClass,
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
    /// The pipeline, another module, another variable or the user.
    Outside,
}

pub(crate) fn observer(ctx: &IrContext, variable: Id) -> Observer {
    let class = ctx.storage_class_of(variable);
    let is_seen = match class {
        Some(StorageClass::Input) => is_seen_by_pipeline(ctx, variable),
        // An initializer reaches the next stage without any code.
        Some(StorageClass::Output) => {
            is_initialized(ctx, variable) || is_seen_by_pipeline(ctx, variable)
        }
        // The instructions of NVIDIA's ray tracing name these by their `Location`.
        Some(StorageClass::RayPayloadKHR | StorageClass::CallableDataKHR) => {
            [Capability::RayTracingNV, Capability::RayTracingMotionBlurNV]
                .iter()
                .any(|it| ctx.has_capability(*it))
        }
        // Blocks overlay one another, so the initializer of one clears the others.
        Some(StorageClass::Workgroup) => {
            is_decorated_within(ctx, variable, Decoration::Aliased) && is_initialized(ctx, variable)
        }
        Some(
            StorageClass::Private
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
        || is_pinned(ctx, variable)
    {
        Observer::Outside
    } else if class == Some(StorageClass::Output) {
        Observer::NextStage
    } else {
        Observer::Nobody
    }
}

fn is_initialized(ctx: &IrContext, variable: Id) -> bool {
    // An untyped variable names its type first.
    ctx.def(variable).is_some_and(|def| ctx.id_operands(def).any(|id| !ctx.def_op(id).is_type()))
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
    built_ins_within(ctx, input).any(|it| matches!(it, BuiltIn::SampleId | BuiltIn::SamplePosition))
}

/// Whether something other than this module's selections depends on the members of `variable`.
pub(crate) fn exposes_members(ctx: &IrContext, variable: Id) -> bool {
    let block = element_of(ctx, variable);
    let is_block = || ctx.has_decoration(block, Decoration::Block);
    is_linked(ctx, variable)
        || is_pinned(ctx, variable)
        || match ctx.storage_class_of(variable) {
            Some(StorageClass::Function | StorageClass::Private) => false,
            // Workgroup blocks overlay one another.
            Some(StorageClass::Workgroup) => is_block(),
            // Each member states where it is, so the others can go.
            Some(StorageClass::Uniform | StorageClass::PushConstant) => {
                ctx.options().preserve_reflection
                    || !is_block()
                    || ctx.member_decoration(block, 0, Decoration::Offset).is_none()
            }
            _ => true,
        }
}

/// Whether code of another module may call `function`.
pub(crate) fn is_called_from_outside(ctx: &IrContext, function: Id) -> bool {
    ctx.is_exported(function) || ctx.has_decoration(function, Decoration::ReferencedIndirectlyINTEL)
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
        || may_be_coordinate_in_layer(ctx, def)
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
