//! About how many instructions a GPU needs for an operation. It works on one lane at a time.

use spirv_opt_core::{GlslOp, Id, Inst, IrContext, Op, Type};

/// A reciprocal, root, logarithm or sine takes as long as this many additions.
const SPECIAL: usize = 4;
/// No GPU divides integers in hardware. By a constant, it is a multiplication.
const INTEGER_DIVISION: usize = 20;

pub(crate) fn cost(ctx: &IrContext, inst: Inst) -> usize {
    let [first, second] = ctx.ids(inst);
    let lanes = scalars(ctx, ctx.result_type(inst));
    let lanes_of = |value: Id| scalars(ctx, ctx.type_of(value));
    if let Some(op) = ctx.glsl_op(inst) {
        let [_set, _number, argument] = ctx.ids(inst);
        return of_function(op, lanes_of(argument));
    }
    match ctx.op(inst) {
        // These choose a register, or are a modifier of the next instruction.
        Op::CompositeExtract
        | Op::CompositeConstruct
        | Op::CompositeInsert
        | Op::VectorShuffle
        | Op::CopyObject
        | Op::Bitcast
        | Op::Transpose
        | Op::FNegate
        | Op::Undef => 0,
        op if op.is_access_chain() => 0,
        Op::Dot | Op::All | Op::Any | Op::MatrixTimesVector => lanes_of(first),
        Op::VectorTimesMatrix => lanes_of(second),
        Op::MatrixTimesMatrix => lanes * 4,
        Op::FDiv | Op::FMod | Op::FRem if !ctx.is_constant(second) => lanes * (SPECIAL + 1),
        Op::UDiv | Op::SDiv | Op::UMod | Op::SMod | Op::SRem if !ctx.is_constant(second) => {
            lanes * INTEGER_DIVISION
        }
        _ => lanes,
    }
}

fn of_function(op: GlslOp, lanes: usize) -> usize {
    match op {
        GlslOp::FAbs => 0,
        GlslOp::SAbs
        | GlslOp::Round
        | GlslOp::RoundEven
        | GlslOp::Trunc
        | GlslOp::Floor
        | GlslOp::Ceil
        | GlslOp::Fract
        | GlslOp::Fma
        | GlslOp::FMin
        | GlslOp::FMax
        | GlslOp::NMin
        | GlslOp::NMax
        | GlslOp::UMin
        | GlslOp::UMax
        | GlslOp::SMin
        | GlslOp::SMax
        | GlslOp::FClamp
        | GlslOp::NClamp
        | GlslOp::UClamp
        | GlslOp::SClamp
        | GlslOp::Radians
        | GlslOp::Degrees => lanes,
        GlslOp::FMix
        | GlslOp::Step
        | GlslOp::FSign
        | GlslOp::SSign
        | GlslOp::Cross
        | GlslOp::Reflect => lanes * 2,
        GlslOp::Length | GlslOp::Distance | GlslOp::Normalize => lanes * 2 + SPECIAL,
        GlslOp::Sqrt
        | GlslOp::InverseSqrt
        | GlslOp::Exp2
        | GlslOp::Log2
        | GlslOp::Exp
        | GlslOp::Log
        | GlslOp::Sin
        | GlslOp::Cos => lanes * SPECIAL,
        _ => lanes * SPECIAL * 2,
    }
}

/// The scalars in a scalar, vector or matrix. Anything else counts as one.
fn scalars(ctx: &IrContext, ty: Id) -> usize {
    match ctx.ty(ty) {
        Type::Vector { count, .. } => count as usize,
        Type::Matrix { column, count } => count as usize * scalars(ctx, column),
        _ => 1,
    }
}
