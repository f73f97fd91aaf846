//! Questions about what types are made of.

use spirv_opt_core::operand::FORWARD_POINTER;
use spirv_opt_core::{BuiltIn, Decoration, Id, IdSet, IrContext, Op, Section, Type};

/// The types that `wanted` accepts, and the composites that hold one at any depth.
pub(crate) fn types_containing(ctx: &IrContext, wanted: impl Fn(Id) -> bool) -> IdSet {
    let mut found = IdSet::new();
    for inst in ctx.section(Section::Globals) {
        let ty = match ctx.op(inst) {
            // A struct that holds this pointer may come before its definition.
            Op::TypeForwardPointer => ctx.id_at(inst, FORWARD_POINTER),
            op if op.is_type() => ctx.result(inst),
            _ => continue,
        };
        let holds_one = match ctx.op(inst) {
            Op::TypeStruct => ctx.id_operands(inst).any(|member| found.contains(member)),
            _ => found.contains(ctx.part_type(ty, 0)),
        };
        if ty != Id::NONE && (holds_one || wanted(ty)) {
            found.insert(ty);
        }
    }
    found
}

/// The array types that `ty` starts with, outermost first, and the element type inside them all.
pub(crate) fn peel_arrays(ctx: &IrContext, mut ty: Id) -> (Vec<Id>, Id) {
    let mut arrays = Vec::new();
    // An element is declared before its array, except in an invalid module that has a cycle.
    while let Type::Array { element, .. } | Type::RuntimeArray { element } = ctx.ty(ty)
        && arrays.len() < ctx.inst_limit()
    {
        arrays.push(std::mem::replace(&mut ty, element));
    }
    (arrays, ty)
}

/// The type of `variable` inside all its array dimensions: its block, if it is a buffer.
pub(crate) fn element_of(ctx: &IrContext, variable: Id) -> Id {
    peel_arrays(ctx, ctx.pointee_of(variable)).1
}

/// Whether `variable`, its [block](element_of) or a member of that has a decoration of this kind.
pub(crate) fn is_decorated_within(ctx: &IrContext, variable: Id, kind: Decoration) -> bool {
    let places = [variable, element_of(ctx, variable)];
    places.into_iter().any(|id| ctx.decorations_of_kind(id, kind).next().is_some())
}

/// Whether `ty` has the strides or offsets of a type in a buffer.
pub(crate) fn has_explicit_layout(ctx: &IrContext, ty: Id) -> bool {
    ctx.decorations(ty).any(|it| matches!(it.kind, Decoration::ArrayStride | Decoration::Offset))
}

/// The built-ins that `variable` is, or has as members of its [block](element_of).
pub(crate) fn built_ins_within(ctx: &IrContext, variable: Id) -> impl Iterator<Item = BuiltIn> {
    let places = [variable, element_of(ctx, variable)].into_iter();
    let decorations = places.flat_map(|id| ctx.decorations_of_kind(id, Decoration::BuiltIn));
    decorations.flat_map(|it| it.parameters).map(|it| BuiltIn(*it))
}

/// Whether `ty` has at most `limit` parts, counting each level of the types that `is_opened` accepts.
pub(crate) fn has_few_parts(
    ctx: &IrContext,
    ty: Id,
    mut limit: u32,
    is_opened: impl Fn(Id) -> bool,
) -> bool {
    let mut pending = vec![ty];
    while let Some(ty) = pending.pop() {
        let count = ctx.part_count(ty).filter(|_| is_opened(ty)).unwrap_or(0);
        let Some(left) = limit.checked_sub(count) else { return false };
        limit = left;
        pending.extend((0..count).map(|index| ctx.part_type(ty, index)));
    }
    true
}
