//! Shortens the input arrays of vertex shaders to the elements that they read.
//!
//! The inputs of other stages have to match the outputs of the stage before, so they stay.

use crate::analysis::legality::is_preserved;
use spirv_opt_core::{
    Decoration, ExecutionModel, Id, IdSet, IrContext, Op, Result, StorageClass, Type, View, words,
};

pub(super) fn run(ctx: &mut IrContext) -> Result<()> {
    let before = ctx.revision();
    let (vertex, others): (Vec<_>, Vec<_>) =
        ctx.entry_points().into_iter().partition(|it| it.model == ExecutionModel::Vertex);
    let mut excluded: IdSet = others.into_iter().flat_map(|it| it.interface).collect();
    for variable in vertex.into_iter().flat_map(|it| it.interface) {
        if excluded.insert(variable)
            && ctx.storage_class_of(variable) == Some(StorageClass::Input)
            && !ctx.has_decoration(variable, Decoration::BuiltIn)
            && !is_preserved(ctx, variable)
        {
            shorten(ctx, variable);
        }
    }
    if ctx.revision() != before {
        ctx.order_globals();
    }
    Ok(())
}

fn shorten(ctx: &mut IrContext, variable: Id) -> Option<()> {
    let array = ctx.pointee_of(variable);
    let Type::Array { element, .. } = ctx.ty(array) else { return None };
    let (length, last) = (ctx.part_count(array)?, last_index_used(ctx, variable)?);
    if last < length.saturating_sub(1) {
        let length = ctx.u32_constant(last + 1);
        let array =
            ctx.intern_decorated_like(array, Op::TypeArray, Id::NONE, &words![element, length]);
        let pointer = ctx.pointer_type(StorageClass::Input, array);
        ctx.set_result_type(ctx.def(variable)?, pointer);
    }
    Some(())
}

/// The highest index into `variable`, unless code may reach any element.
fn last_index_used(ctx: &IrContext, variable: Id) -> Option<u32> {
    ctx.strong_uses(variable).try_fold(0, |last, place| match ctx.view(place.inst) {
        View::AccessChain { indices: [first, ..], .. } => {
            Some(ctx.constant_u32(Id::new(*first))?.max(last))
        }
        _ => (ctx.op(place.inst) == Op::EntryPoint).then_some(last),
    })
}
