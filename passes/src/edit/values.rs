//! Replacing and keeping values, with the care that their decorations and types need.

use super::types::with_component;
use crate::analysis::Facts;
use crate::analysis::legality::is_promise;
use spirv_opt_core::{At, Decoration, Id, Inst, IrContext, Op, StorageClass, Type};

/// Makes the users of `inst` use `value`, which equals its result, and kills `inst`. Where that
/// would lose a `NonUniform`, `inst` stays as a decorated copy of `value`.
pub(crate) fn replace_value(ctx: &mut IrContext, inst: Inst, value: Id) {
    let old = ctx.result(inst);
    let loses_non_uniform = ctx.has_decoration(old, Decoration::NonUniform)
        && !ctx.has_decoration(value, Decoration::NonUniform)
        && ctx.def(value).is_none_or(|def| !ctx.is_global(def));
    if loses_non_uniform {
        // A phi cannot become a copy in its place, and a sampled image may not be copied.
        if ctx.op(inst) != Op::Phi && ctx.def_op(value) != Op::SampledImage {
            return become_copy(ctx, inst, value);
        }
        ctx.decorate(value, Decoration::NonUniform, &[]);
    }
    ctx.replace_def(old, value);
}

fn become_copy(ctx: &mut IrContext, inst: Inst, value: Id) {
    let keeps = |kind| matches!(kind, Decoration::NonUniform | Decoration::RelaxedPrecision);
    ctx.remove_decorations(ctx.result(inst), |it| !keeps(it.kind));
    ctx.rewrite(inst, Op::CopyObject, [value]);
}

/// A new variable of `function` that holds a `ty`.
pub(crate) fn new_local(ctx: &mut IrContext, function: Id, ty: Id, initializer: Option<Id>) -> Id {
    let pointer = ctx.pointer_type(StorageClass::Function, ty);
    let entry = ctx.entry_block(function).unwrap_or_default();
    let operands = [StorageClass::Function.0].into_iter().chain(initializer.map(Id::get));
    let variable = ctx.emit(At::Start(entry), Op::Variable, pointer, operands);
    if matches!(ctx.ty(ty), Type::Pointer { class: StorageClass::PhysicalStorageBuffer, .. }) {
        ctx.decorate(variable, Decoration::AliasedPointer, &[]);
    }
    variable
}

/// Adds a copy of `inst` with a new result and the same decorations, and returns the result.
pub(crate) fn recompute(ctx: &mut IrContext, inst: Inst, at: At) -> Id {
    let (old, new) = (ctx.result(inst), ctx.fresh_id());
    ctx.copy_inst(inst, at, |id| if id == old { new } else { id });
    ctx.clone_decorations(old, new, |_| true);
    new
}

/// The last place for an instruction that `user` needs.
pub(crate) fn just_before(ctx: &IrContext, user: Inst) -> At {
    match ctx.block_of(user) {
        Some(block) if ctx.op(user).is_terminator() => ctx.block_end(block),
        _ => At::Before(user),
    }
}

/// No operands, for [`IrContext::emit`] and its kin.
pub(crate) const NO_OPERANDS: [u32; 0] = [];

/// Moves `inst` to where it also runs on paths that did not run it, on which its promises may fail.
pub(crate) fn speculate(ctx: &mut IrContext, inst: Inst, at: At) {
    ctx.move_inst(inst, at);
    if ctx.is_decorated(ctx.result(inst)) {
        ctx.remove_decorations(ctx.result(inst), |it| is_promise(it.kind));
    }
}

/// Withdraws the promise that computing `id` does not wrap.
pub(crate) fn allow_wrapping(ctx: &mut IrContext, id: Id) {
    if ctx.is_decorated(id) {
        ctx.remove_decorations(id, |it| {
            matches!(it.kind, Decoration::NoSignedWrap | Decoration::NoUnsignedWrap)
        });
    }
}

/// The scalar `condition` as a select of a `ty` takes it: before SPIR-V 1.4, once for each lane.
pub(crate) fn select_condition(
    ctx: &mut IrContext,
    facts: &Facts,
    at: At,
    condition: Id,
    ty: Id,
) -> Id {
    match ctx.ty(ty) {
        Type::Vector { count: lanes, .. } if !facts.selects_composites => {
            let ty = with_component(ctx, ty, ctx.type_of(condition));
            ctx.emit(at, Op::CompositeConstruct, ty, (0..lanes).map(|_| condition))
        }
        _ => condition,
    }
}
