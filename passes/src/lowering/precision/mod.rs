//! Passes that trade the precision of floats for speed.

pub(super) mod relax;
pub(super) mod to_half;

use spirv_opt_core::grammar::Class;
use spirv_opt_core::{GlslOp, Id, Inst, IrContext, Op, Type};

/// The width of the floats in a scalar, vector or matrix type.
fn float_width(ctx: &IrContext, ty: Id) -> Option<u32> {
    let column = if let Type::Matrix { column, .. } = ctx.ty(ty) { column } else { ty };
    match ctx.ty(ctx.lanes(column).0) {
        Type::Float { width } => Some(width),
        _ => None,
    }
}

/// Whether `id` is a scalar, vector or matrix of 32-bit floats.
fn is_single(ctx: &IrContext, id: Id) -> bool {
    float_width(ctx, ctx.type_of(id)) == Some(32)
}

/// Whether `op` only passes numbers on.
fn only_moves(op: Op) -> bool {
    op == Op::Phi || (op.class() == Class::Composite && op != Op::CopyLogical)
}

/// Whether `inst` means the same for floats of any width, if it works on floats.
fn works_at_any_width(ctx: &IrContext, inst: Inst) -> bool {
    const SAME_WIDTH_THROUGHOUT: [(GlslOp, GlslOp); 4] = [
        (GlslOp::Round, GlslOp::MatrixInverse),
        (GlslOp::FMin, GlslOp::Fma),
        (GlslOp::Length, GlslOp::Refract),
        (GlslOp::NMin, GlslOp::NClamp),
    ];
    match (ctx.op(inst), ctx.glsl_op(inst)) {
        (_, Some(op)) => SAME_WIDTH_THROUGHOUT.iter().any(|(from, to)| (from..=to).contains(&&op)),
        (Op::ConvertSToF | Op::ConvertUToF | Op::ConvertFToS | Op::ConvertFToU, _) => true,
        (op, _) => {
            let is_known = op.effects().is_pure();
            is_known
                && (only_moves(op) || matches!(op.class(), Class::Arithmetic | Class::Relational))
        }
    }
}
