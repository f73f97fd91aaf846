//! Turns the images at chosen bindings into combined image samplers.
//!
//! Where code combined such an image with the sampler of the same binding, it now uses the
//! combined descriptor. Everywhere else it takes the image out of that.

use super::binding::{Binding, describe, descriptors, parse_pair};
use crate::analysis::legality::is_preserved;
use crate::analysis::types::element_of;
use crate::edit::interfaces::replace_in_interfaces;
use crate::edit::types::with_element;
use crate::flag::Transform;
use rustc_hash::{FxHashMap, FxHashSet};
use spirv_opt_core::grammar::Dim;
use spirv_opt_core::{
    At, Decoration, Error, ErrorKind, Id, ImageType, Inst, IrContext, Op, Result, StorageClass,
    Type, View, words,
};

pub(super) fn parse(argument: Option<&str>) -> Result<Transform> {
    let pairs = argument.unwrap_or_default().split_whitespace();
    let bindings =
        pairs.map(|it| parse_pair(it, "SET:BINDING").map(|(set, number)| Binding { set, number }));
    let bindings: FxHashSet<Binding> = bindings.collect::<Result<_>>()?;
    if bindings.is_empty() {
        return Err(Error::new(ErrorKind::Usage, "expected SET:BINDING, found nothing"));
    }
    Ok(Box::new(move |ctx| combine(ctx, &bindings)))
}

fn combine(ctx: &mut IrContext, bindings: &FxHashSet<Binding>) -> Result<()> {
    let mut chosen = descriptors(ctx);
    chosen.retain(|(_, binding)| bindings.contains(binding));
    let (samplers, others): (Vec<_>, Vec<_>) =
        chosen.into_iter().partition(|it| ctx.ty(element_of(ctx, it.0)) == Type::Sampler);
    let before = ctx.revision();

    let mut combined = FxHashSet::default();
    for (variable, binding) in others {
        let ty = element_of(ctx, variable);
        if let Some(image) = ImageType::new(ctx, ty) {
            if !image.may_be_sampled || image.dim == Dim::Buffer {
                return Err(refusal(ctx, variable, "it is not an image that can be sampled"));
            }
            let processed = [Decoration::WeightTextureQCOM, Decoration::BlockMatchTextureQCOM];
            if processed.into_iter().any(|kind| ctx.has_decoration(variable, kind)) {
                return Err(refusal(ctx, variable, "image processing must load it directly"));
            }
            convert_image(ctx, variable, ty)?;
        }
        combined.extend(
            matches!(ctx.def_op(ty), Op::TypeImage | Op::TypeSampledImage).then_some(binding),
        );
    }
    let mut removed = FxHashMap::default();
    for &(sampler, binding) in &samplers {
        if !combined.contains(&binding) {
            return Err(refusal(ctx, sampler, "no image has the binding of this sampler"));
        }
        // One that other images use stays: a sampler variable can read a combined descriptor.
        if !is_preserved(ctx, sampler)
            && ctx.strong_uses(sampler).all(|it| ctx.op(it.inst) == Op::EntryPoint)
        {
            removed.insert(sampler, Vec::new());
        }
    }
    replace_in_interfaces(ctx, &removed);
    samplers.iter().filter(|it| removed.contains_key(&it.0)).for_each(|it| _ = ctx.kill_def(it.0));
    if ctx.revision() != before {
        ctx.order_globals();
    }
    Ok(())
}

fn convert_image(ctx: &mut IrContext, variable: Id, image_type: Id) -> Result<()> {
    let combined_type = ctx.intern(Op::TypeSampledImage, Id::NONE, &words![image_type]);
    let mut pointers: Vec<Inst> = ctx.def(variable).into_iter().collect();
    while let Some(inst) = pointers.pop() {
        let pointer = ctx.result(inst);
        let pointee = with_element(ctx, ctx.pointee_of(pointer), combined_type);
        let ty = ctx.pointer_type(StorageClass::UniformConstant, pointee);
        ctx.set_result_type(inst, ty);
        for user in ctx.strong_uses(pointer).map(|it| it.inst).collect::<Vec<_>>() {
            match ctx.view(user) {
                View::AccessChain { indices, .. } if !indices.contains(&pointer.get()) => {
                    pointers.push(user)
                }
                View::CopyObject { .. } => pointers.push(user),
                View::Load { .. } if pointee == combined_type => {
                    convert_load(ctx, user, combined_type);
                }
                _ if ctx.block_of(user).is_none() => {}
                _ => {
                    let cause = format!("{} uses it other than to load one image", ctx.op(user));
                    return Err(refusal(ctx, variable, &cause));
                }
            }
        }
    }
    Ok(())
}

fn convert_load(ctx: &mut IrContext, load: Inst, combined_type: Id) {
    let (loaded, image_type) = (ctx.result(load), ctx.result_type(load));
    let takes_own_sampler = |user: Inst| {
        let [_image, sampler] = ctx.ids(user);
        ctx.op(user) == Op::SampledImage
            && ctx.result_type(user) == combined_type
            && origin(ctx, sampler).is_some_and(|it| Some(it) == origin(ctx, loaded))
    };
    let (combines, image_uses): (Vec<_>, Vec<_>) =
        ctx.uses(loaded).partition(|it| takes_own_sampler(it.inst));
    for combine in combines.into_iter().map(|it| it.inst) {
        let [_image, sampler] = ctx.ids(combine);
        ctx.clone_decorations(ctx.result(combine), loaded, |_| true);
        ctx.replace_def(ctx.result(combine), loaded);
        kill_unused_load(ctx, sampler);
    }
    ctx.set_result_type(load, combined_type);
    if !image_uses.is_empty() {
        let image = ctx.emit(At::After(load), Op::Image, image_type, [loaded]);
        ctx.clone_decorations(loaded, image, |_| true);
        image_uses.into_iter().for_each(|place| ctx.set_use(place, image));
    }
}

/// The binding that `value` is loaded from, and the indices into it.
fn origin(ctx: &IrContext, value: Id) -> Option<(Binding, &[u32])> {
    let View::Load { pointer, .. } = ctx.view_def(value) else { return None };
    match ctx.view_def(pointer) {
        View::AccessChain { base, indices } => Some((Binding::of(ctx, base)?, indices)),
        _ => Some((Binding::of(ctx, pointer)?, &[])),
    }
}

/// Kills the load `value` and the access chain that it reads, as far as they are unused.
fn kill_unused_load(ctx: &mut IrContext, value: Id) {
    let View::Load { pointer, .. } = ctx.view_def(value) else { return };
    for id in [value, pointer] {
        if ctx.def_block(id).is_some() && ctx.is_unused(id) {
            ctx.kill_def(id);
        }
    }
}

fn refusal(ctx: &IrContext, variable: Id, cause: &str) -> Error {
    Error::refused(format!("cannot convert {}: {cause}", describe(ctx, variable)))
}
