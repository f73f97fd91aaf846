//! Edits of the texel `Offset` operand.

use crate::analysis::texel_offsets::TexelOffset;
use spirv_opt_core::grammar::ImageOperands;
use spirv_opt_core::{At, Id, IrContext, Op, Section, View};

/// Turns each that is a constant into a `ConstOffset`.
pub(crate) fn mark_constant_offsets(ctx: &mut IrContext, function: Id) {
    for offset in TexelOffset::all(ctx, function).collect::<Vec<_>>() {
        let mut value = offset.value(ctx);
        if !ctx.is_constant(value) {
            // Not every consumer reads a specialization constant here, so only where there is no choice.
            let specialized = offset.must_be_constant(ctx).then(|| as_spec_constant(ctx, value));
            let Some(constant) = specialized.flatten() else { continue };
            value = constant;
        }
        make_constant(ctx, offset, value);
    }
}

pub(crate) fn make_constant(ctx: &mut IrContext, offset: TexelOffset, constant: Id) {
    ctx.edit_operands(offset.inst, |words| {
        words[offset.mask] ^= (ImageOperands::Offset | ImageOperands::ConstOffset).0;
        words[offset.operand] = constant.get();
    });
}

pub(crate) fn remove_offset(ctx: &mut IrContext, offset: TexelOffset) {
    ctx.edit_operands(offset.inst, |words| {
        words[offset.mask] ^= ImageOperands::Offset.0;
        words.remove(offset.operand);
    });
}

/// `value` as a specialization constant, if it is one or only gathers some into a vector.
fn as_spec_constant(ctx: &mut IrContext, value: Id) -> Option<Id> {
    let is_fixed = |id: Id| ctx.is_constant(id) || ctx.def_op(id).is_spec_constant();
    let (ty, View::Construct { parts }) = (ctx.type_of(value), ctx.view_def(value)) else {
        return is_fixed(value).then_some(value);
    };
    let parts: Vec<Id> = parts.iter().copied().map(Id::new).collect();
    if parts.len() != ctx.lanes(ty).1 as usize || !parts.iter().copied().all(is_fixed) {
        return None;
    }
    let constant = ctx.emit(At::Section(Section::Globals), Op::SpecConstantComposite, ty, parts);
    ctx.replace_def(value, constant);
    Some(constant)
}
