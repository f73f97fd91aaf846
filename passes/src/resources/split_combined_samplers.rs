//! Splits each combined image sampler into an image and a sampler with the same binding.
//!
//! Variables and parameters are split first, then the code that selects from or loads them. The
//! halves are combined again just before each instruction that samples.

use super::binding::describe;
use crate::analysis::types::peel_arrays;
use crate::edit::interfaces::replace_in_interfaces;
use crate::edit::types::with_element;
use crate::engine::dead::remove_if_unused;
use rustc_hash::FxHashMap;
use spirv_opt_core::grammar::{Class, Dim};
use spirv_opt_core::operand::FUNCTION_TYPE;
use spirv_opt_core::{
    At, Error, Id, ImageType, Inst, IrContext, Op, Result, Section, StorageClass, Type, View,
};

/// An image and a sampler, or their types.
type Halves = [Id; 2];

const SUFFIXES: [&str; 2] = ["_image", "_sampler"];

pub(super) fn run(ctx: &mut IrContext) -> Result<()> {
    let mut splitter = Splitter::default();
    let mut parts = FxHashMap::default();
    for variable in ctx.section(Section::Globals).collect::<Vec<_>>() {
        if ctx.op(variable) == Op::Variable
            && let Some(halves) = splitter.split(ctx, variable, At::Section(Section::Globals))
        {
            parts.insert(ctx.result(variable), halves.to_vec());
        }
    }
    replace_in_interfaces(ctx, &parts);
    let functions: Vec<Inst> = ctx.functions().filter_map(|function| ctx.def(function)).collect();
    let mut old_types: Vec<Id> = functions.iter().map(|it| ctx.id_at(*it, FUNCTION_TYPE)).collect();
    functions.iter().for_each(|function| splitter.split_parameters(ctx, *function));
    if splitter.replaced.is_empty() {
        return Ok(());
    }
    for function in functions {
        for inst in ctx.body(ctx.result(function)).collect::<Vec<_>>() {
            splitter.update(ctx, inst)?;
        }
    }
    for inst in splitter.replaced.into_iter().rev() {
        if let Some(place) = ctx.strong_uses(ctx.result(inst)).next() {
            return Err(refusal(ctx, ctx.result(inst), place.inst));
        }
        old_types.push(ctx.result_type(inst));
        ctx.kill_inst(inst);
    }
    remove_if_unused(ctx, old_types, Op::is_type);
    Ok(())
}

#[derive(Default)]
struct Splitter {
    halves: FxHashMap<Id, Halves>,
    /// The instructions that have been split, each after its operands.
    replaced: Vec<Inst>,
}

impl Splitter {
    /// Repeats `inst` for each half, if its result is of a combined type.
    fn split(&mut self, ctx: &mut IrContext, inst: Inst, at: At) -> Option<Halves> {
        let whole = ctx.result(inst);
        let types = split_type(ctx, ctx.result_type(inst))?;
        let halves = [0, 1].map(|side| {
            let half = ctx.fresh_id();
            let copy = ctx.copy_inst(inst, at, |id| match self.halves.get(&id) {
                Some(halves) => halves[side],
                None if id == whole => half,
                None => id,
            });
            ctx.set_result_type(copy, types[side]);
            ctx.clone_decorations(whole, half, |_| true);
            if let Some(name) = ctx.name(whole) {
                ctx.set_name(half, &(name + SUFFIXES[side]));
            }
            half
        });
        self.halves.insert(whole, halves);
        self.replaced.push(inst);
        Some(halves)
    }

    fn split_parameters(&mut self, ctx: &mut IrContext, function: Inst) {
        let parameters = ctx.parameters(ctx.result(function)).filter_map(|it| ctx.def(it));
        let mut signature = vec![ctx.result_type(function).get()];
        let mut has_changed = false;
        for parameter in parameters.collect::<Vec<_>>() {
            match self.split(ctx, parameter, At::Before(parameter)) {
                Some(halves) => {
                    signature.extend(halves.map(|half| ctx.type_of(half).get()));
                    has_changed = true;
                }
                None => signature.push(ctx.result_type(parameter).get()),
            }
        }
        if has_changed {
            let ty = ctx.intern(Op::TypeFunction, Id::NONE, &signature);
            ctx.set_operand(function, FUNCTION_TYPE, ty);
        }
    }

    /// Makes `inst` use the halves of what has been split, where it can.
    fn update(&mut self, ctx: &mut IrContext, inst: Inst) -> Result<()> {
        let (op, [first]) = (ctx.op(inst), ctx.ids(inst));
        if op == Op::FunctionCall {
            return self.split_arguments(ctx, inst);
        }
        let starts_split = ctx.id_mask(inst).first() == Some(&true);
        let Some(&halves) = self.halves.get(&first).filter(|_| starts_split) else { return Ok(()) };
        match op {
            Op::AccessChain
            | Op::InBoundsAccessChain
            | Op::Load
            | Op::CopyObject
            | Op::CompositeExtract => {
                self.split(ctx, inst, At::Before(inst));
            }
            Op::Image => {
                ctx.clone_decorations(ctx.result(inst), halves[0], |_| true);
                ctx.replace_def(ctx.result(inst), halves[0]);
            }
            _ if op.class() == Class::Image => self.recombine_operands(ctx, inst),
            _ => {}
        }
        Ok(())
    }

    fn recombine_operands(&self, ctx: &mut IrContext, inst: Inst) {
        for index in 0..ctx.operands(inst).len() {
            let whole = ctx.id_at(inst, index);
            if let Some(&halves) = self.halves.get(&whole).filter(|_| ctx.id_mask(inst)[index]) {
                let combined =
                    ctx.emit(At::Before(inst), Op::SampledImage, ctx.type_of(whole), halves);
                ctx.clone_decorations(whole, combined, |_| true);
                ctx.set_operand(inst, index, combined);
            }
        }
    }

    fn split_arguments(&self, ctx: &mut IrContext, call: Inst) -> Result<()> {
        let View::Call { callee, arguments } = ctx.view(call) else { return Ok(()) };
        let mut operands = vec![callee];
        for argument in arguments.iter().copied().map(Id::new) {
            match (self.halves.get(&argument), ctx.def_if(argument, Op::SampledImage)) {
                (Some(halves), _) => operands.extend(halves),
                _ if image_type_in(ctx, ctx.type_of(argument)).is_none() => operands.push(argument),
                (None, Some(combine)) => operands.extend(ctx.ids::<2>(combine)),
                (None, None) => return Err(refusal(ctx, argument, call)),
            }
        }
        ctx.rewrite(call, Op::FunctionCall, operands);
        Ok(())
    }
}

/// What `ty` points to, if it is a pointer to a descriptor.
fn descriptor_pointee(ctx: &IrContext, ty: Id) -> Option<Id> {
    match ctx.ty(ty) {
        Type::Pointer { class: StorageClass::UniformConstant, pointee } => Some(pointee),
        _ => None,
    }
}

/// The image type of a combined type: a sampled image, an array of them, or a pointer to either.
/// A texel buffer has no sampler, although GLSL's `samplerBuffer` has such a type.
fn image_type_in(ctx: &IrContext, ty: Id) -> Option<Id> {
    match ctx.ty(peel_arrays(ctx, descriptor_pointee(ctx, ty).unwrap_or(ty)).1) {
        Type::SampledImage { image } => {
            ImageType::new(ctx, image).is_none_or(|it| it.dim != Dim::Buffer).then_some(image)
        }
        _ => None,
    }
}

fn split_type(ctx: &mut IrContext, ty: Id) -> Option<Halves> {
    let (image, pointee) = (image_type_in(ctx, ty)?, descriptor_pointee(ctx, ty));
    let sampler = ctx.intern(Op::TypeSampler, Id::NONE, &[]);
    Some([image, sampler].map(|element| {
        let half = with_element(ctx, pointee.unwrap_or(ty), element);
        if pointee.is_some() { ctx.pointer_type(StorageClass::UniformConstant, half) } else { half }
    }))
}

fn refusal(ctx: &IrContext, value: Id, user: Inst) -> Error {
    let (value, op) = (describe(ctx, value), ctx.op(user));
    Error::refused(format!("cannot split the combined image sampler {value} where {op} uses it"))
}
