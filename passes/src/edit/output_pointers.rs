//! `Modf` and `Frexp`, which write memory without having memory operands.

use super::types::with_component;
use spirv_opt_core::{At, GlslOp, Id, Inst, IrContext, Op, words};

/// The pointer that `inst` writes a second result through, if it is `Modf` or `Frexp`.
pub(crate) fn output_pointer(ctx: &IrContext, inst: Inst) -> Option<Id> {
    let [_set, _number, _argument, pointer] = ctx.ids(inst);
    matches!(ctx.glsl_op(inst)?, GlslOp::Modf | GlslOp::Frexp).then_some(pointer)
}

/// Makes `Modf` or `Frexp` return both results, and returns the new `OpStore` of the second.
pub(crate) fn split_output(ctx: &mut IrContext, inst: Inst) -> Inst {
    let ([set, _number, argument, pointer], at) = (ctx.ids(inst), At::Before(inst));
    let is_modf = ctx.glsl_op(inst) == Some(GlslOp::Modf);
    let op = if is_modf { GlslOp::ModfStruct } else { GlslOp::FrexpStruct };
    let first = ctx.result_type(inst);
    let second = ctx.pointee_of(pointer).some().unwrap_or_else(|| {
        let int = ctx.int_type(32, true);
        if is_modf { first } else { with_component(ctx, first, int) }
    });
    let pair_type = ctx.intern(Op::TypeStruct, Id::NONE, &words![first, second]);
    let pair = ctx.emit(at, Op::ExtInst, pair_type, words![set, op, argument]);
    let output = ctx.emit(at, Op::CompositeExtract, second, words![pair, 1u32]);
    ctx.rewrite(inst, Op::CompositeExtract, words![pair, 0u32]);
    ctx.insert(at, Op::Store, [pointer, output])
}
