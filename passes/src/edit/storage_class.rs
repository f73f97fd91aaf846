//! Gives each derived pointer the storage class and pointee type that follow from its source.
//!
//! HLSL front ends declare pointer parameters in the `Function` class and without a layout, then
//! pass them buffers and workgroup memory. Inlining leaves access chains whose types disagree with
//! their bases. Definitions stand before their uses, so one sweep repairs them all.

use super::logical_copy::{can_copy_logically, copy_logically};
use super::memory_operands::split_copy;
use crate::analysis::pointers::source_pointers;
use spirv_opt_core::operand::{STORAGE_CLASS, STORED_VALUE};
use spirv_opt_core::{AccessChain, At, Id, Inst, IrContext, Op, StorageClass, Type, View};

/// Moves `variable` to `class`. The pointers derived from it then need [`fix_storage_class`].
pub(crate) fn set_storage_class(ctx: &mut IrContext, variable: Id, class: StorageClass) {
    let Some(inst) = ctx.def(variable) else { return };
    let pointer = ctx.pointer_type(class, ctx.pointee_of(variable));
    ctx.set_result_type(inst, pointer);
    ctx.set_operand(inst, STORAGE_CLASS, class);
}

/// Repairs the types of derived pointers, and converts what is loaded and stored through them.
pub(crate) fn fix_storage_class(ctx: &mut IrContext) {
    let blocks: Vec<Id> = ctx.functions().flat_map(|function| ctx.blocks(function)).collect();
    for block in blocks {
        let mut next = ctx.insts(block).next();
        while let Some(inst) = next {
            next = ctx.next(inst);
            fix(ctx, inst);
        }
    }
}

fn fix(ctx: &mut IrContext, inst: Inst) {
    match ctx.view(inst) {
        View::Load { pointer, .. } => fix_load(ctx, inst, pointer),
        View::Store { pointer, value, .. } => fix_store(ctx, inst, pointer, value),
        View::CopyMemory { target, source, .. } => {
            let (from, to) = (ctx.pointee_of(source), ctx.pointee_of(target));
            if from != to
                && can_copy_logically(ctx, from, to)
                && let Some(value) = split_copy(ctx, inst, from)
            {
                fix_store(ctx, inst, target, value);
            }
        }
        View::CopyObject { value } => retype(ctx, inst, ctx.type_of(value)),
        _ if matches!(ctx.op(inst), Op::Phi | Op::Select) => fix_choice(ctx, inst),
        _ => fix_chain(ctx, inst),
    }
}

fn retype(ctx: &mut IrContext, inst: Inst, ty: Id) {
    if ty != Id::NONE {
        ctx.set_result_type(inst, ty);
    }
}

fn fix_chain(ctx: &mut IrContext, inst: Inst) {
    let Some(chain) = AccessChain::new(ctx, inst).filter(|it| it.is_typed) else { return };
    let Some(class) = ctx.storage_class_of(chain.base) else { return };
    let pointee = chain.pointee(ctx);
    if pointee != Id::NONE && ctx.ty(ctx.result_type(inst)) != (Type::Pointer { class, pointee }) {
        let ty = ctx.pointer_type(class, pointee);
        ctx.set_result_type(inst, ty);
    }
}

/// A phi or select of pointers takes the type of an operand that was repaired. An operand that
/// comes along a back edge is repaired later, from the phi.
fn fix_choice(ctx: &mut IrContext, inst: Inst) {
    let sources = source_pointers(ctx, inst);
    let mut types = sources.iter().map(|source| ctx.type_of(*source));
    let Some(ty) = types.find(|ty| *ty != ctx.result_type(inst) && *ty != Id::NONE) else { return };
    ctx.set_result_type(inst, ty);
    for index in 0..ctx.operands(inst).len() {
        let operand = ctx.id_at(inst, index);
        let op = ctx.def_op(operand);
        if matches!(op, Op::Undef | Op::ConstantNull) && ctx.storage_class_of(operand).is_some() {
            let placeholder = ctx.intern(op, ty, &[]);
            ctx.set_operand(inst, index, placeholder);
        }
    }
}

fn fix_load(ctx: &mut IrContext, load: Inst, pointer: Id) {
    let (stored, expected) = (ctx.pointee_of(pointer), ctx.result_type(load));
    if stored == expected {
        return;
    }
    if !can_copy_logically(ctx, stored, expected) {
        // A pointer or an image: its users take any type of the kind.
        return retype(ctx, load, stored);
    }
    let (at, operands) = (At::Before(load), ctx.operands(load).to_vec());
    let value = ctx.emit(at, Op::Load, stored, operands);
    let converted = copy_logically(ctx, at, value, expected);
    ctx.clone_decorations(ctx.result(load), converted, |_| true);
    ctx.replace_def(ctx.result(load), converted);
}

fn fix_store(ctx: &mut IrContext, store: Inst, pointer: Id, value: Id) {
    let (from, to) = (ctx.type_of(value), ctx.pointee_of(pointer));
    if from != to && can_copy_logically(ctx, from, to) {
        let converted = copy_logically(ctx, At::Before(store), value, to);
        ctx.set_operand(store, STORED_VALUE, converted);
    }
}
