//! Where Vulkan lets no handle or logical pointer be.

use super::Facts;
use super::facts::Contents;
use spirv_opt_core::{Id, Inst, IrContext, Op, Section, StorageClass, Type};

pub(crate) fn has_illegal_locals(ctx: &IrContext) -> bool {
    any_hides_handles(ctx, ctx.functions().flat_map(|it| ctx.local_variables(it)))
}

pub(crate) fn any_hides_handles(ctx: &IrContext, mut variables: impl Iterator<Item = Id>) -> bool {
    let facts = Facts::new(ctx);
    variables.any(|variable| hides_handles(ctx, &facts, ctx.type_of(variable)))
}

/// Whether the module declares a type that [`hides_handles`].
pub(crate) fn may_hide_handles(ctx: &IrContext, facts: &Facts) -> bool {
    let mut types = ctx.section(Section::Globals).filter(|inst| ctx.op(*inst).is_type());
    types.any(|ty| hides_handles(ctx, facts, ctx.result(ty)))
}

/// Whether `ty` keeps handles or pointers where Vulkan allows none: in a struct value, or in memory
/// of the invocation's own.
pub(crate) fn hides_handles(ctx: &IrContext, facts: &Facts, ty: Id) -> bool {
    let holder = match ctx.ty(ty) {
        Type::Pointer { class: StorageClass::Function | StorageClass::Private, pointee } => pointee,
        Type::Struct { .. } | Type::Array { .. } => ty,
        _ => return false,
    };
    facts.contents(ctx, holder).intersects(Contents::HANDLE | Contents::LOGICAL_POINTER)
}

/// Whether `call` returns a resource, or is only legal once it is inlined.
pub(crate) fn needs_inlining(ctx: &IrContext, facts: &Facts, call: Inst) -> bool {
    let returned = facts.contents(ctx, ctx.result_type(call));
    returned.intersects(Contents::HANDLE | Contents::LOGICAL_POINTER)
        || has_illegal_arguments(ctx, facts, call)
}

pub(crate) fn has_illegal_arguments(ctx: &IrContext, facts: &Facts, call: Inst) -> bool {
    let is_logical = |ty: Id| facts.contents(ctx, ty).contains(Contents::LOGICAL_POINTER);
    ctx.passed_arguments(call).any(|(argument, parameter)| {
        let ty = ctx.type_of(parameter);
        let is_whole_object =
            ctx.def_op(argument).is_variable() || ctx.def_op(argument) == Op::FunctionParameter;
        ty != ctx.type_of(argument)
            || hides_handles(ctx, facts, ty)
            || (is_logical(ty) && !is_whole_object)
    })
}
