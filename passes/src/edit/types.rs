//! Declares types that are made after others.

use crate::analysis::types::peel_arrays;
use spirv_opt_core::{Id, IrContext, Op};

/// The type with the array dimensions of `ty` around another `element`.
pub(crate) fn with_element(ctx: &mut IrContext, ty: Id, element: Id) -> Id {
    peel_arrays(ctx, ty).0.into_iter().rev().fold(element, |element, array| {
        let [_element, length @ ..] = ctx.def_operands(array) else { return element };
        let operands = [&[element.get()], length].concat();
        ctx.intern(ctx.def_op(array), Id::NONE, &operands)
    })
}

/// The vector of `component` with as many lanes as `ty`, or `component` itself for a scalar `ty`.
pub(crate) fn with_component(ctx: &mut IrContext, ty: Id, component: Id) -> Id {
    match (ctx.def_op(ty), ctx.def_operands(ty)) {
        (op @ (Op::TypeVector | Op::TypeVectorIdEXT), &[_, count]) => {
            ctx.intern(op, Id::NONE, &[component.get(), count])
        }
        _ => component,
    }
}
