//! Where the lanes of a vector come from.

use spirv_opt_core::{Id, Inst, IrContext, Op, Type, View};

/// The component of a shuffle that selects nothing.
pub(crate) const UNDEFINED_COMPONENT: u32 = u32::MAX;

/// What an instruction puts into one lane.
#[derive(Clone, Copy)]
pub(crate) enum Origin {
    /// A shuffle leaves it open.
    Undefined,
    Scalar(Id),
    /// A vector, and a lane of that.
    Lane(Id, u32),
}

/// How many lanes a scalar or vector type has. `None` for any other type, and for a vector whose
/// size is an id.
#[inline]
pub(crate) fn lane_count(ctx: &IrContext, ty: Id) -> Option<u32> {
    match ctx.ty(ty) {
        Type::Vector { count, .. } => Some(count),
        Type::Bool | Type::Int { .. } | Type::Float { .. } => Some(1),
        _ => (ctx.def_op(ty) == Op::TypeFloat).then_some(1),
    }
}

/// Whether `value` is a scalar, or a vector that is built from just one.
pub(crate) fn is_same_in_all_lanes(ctx: &IrContext, value: Id) -> bool {
    let is_scalar = |id: Id| ctx.lanes(ctx.type_of(id)).1 == 1;
    match ctx.view_def(value) {
        View::Construct { parts: [first, rest @ ..] } => {
            is_scalar(Id::new(*first)) && rest.iter().all(|it| it == first)
        }
        _ => is_scalar(value),
    }
}

/// Where `def`, a shuffle, construct, constant or insert of a vector, gets its lane `index`.
pub(crate) fn origin(ctx: &IrContext, def: Inst, index: u32) -> Option<Origin> {
    match ctx.view(def) {
        View::Shuffle { first, second, components } => match *components.get(index as usize)? {
            UNDEFINED_COMPONENT => Some(Origin::Undefined),
            lane => pick(ctx, [first, second].into_iter(), lane),
        },
        View::Insert { object, path: &[at], .. } if at == index => Some(Origin::Scalar(object)),
        View::Insert { composite, .. } => Some(Origin::Lane(composite, index)),
        _ => pick(ctx, ctx.id_operands(def), index),
    }
}

/// Lane `index` of the scalars and vectors `parts`, put end to end.
fn pick(ctx: &IrContext, parts: impl Iterator<Item = Id>, mut index: u32) -> Option<Origin> {
    for part in parts {
        let ty = ctx.type_of(part);
        match index.checked_sub(lane_count(ctx, ty)?) {
            Some(beyond) => index = beyond,
            None if ctx.def_op(ty) == Op::TypeVector => return Some(Origin::Lane(part, index)),
            None => return Some(Origin::Scalar(part)),
        }
    }
    None
}
