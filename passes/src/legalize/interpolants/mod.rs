//! Makes the `InterpolateAt` instructions take a pointer to their input.
//!
//! HLSL passes the interpolant by value, so front ends hand these instructions a value. Once
//! variables are promoted, that value can be traced to the load of an input, or to a choice among
//! several.

mod choice;

use crate::analysis::lanes::{Origin, origin};
use crate::edit::builder::Builder;
use choice::Choice;
use spirv_opt_core::{
    At, Decoration, GlslOp, Id, Inst, IrContext, Op, StorageClass, Type, View, words,
};

/// The operand word with the interpolant.
const INTERPOLANT: usize = 2;
/// How many instructions a value is traced through.
const MAX_STEPS: usize = 1024;

/// A part of a value.
#[derive(Clone, PartialEq)]
struct Part {
    value: Id,
    /// The indices from `value` to the part, innermost first.
    path: Vec<u32>,
}

/// A part of an input variable.
#[derive(PartialEq)]
struct Source {
    pointer: Id,
    /// The indices from `pointer` to the part, innermost first.
    path: Vec<u32>,
}

impl Source {
    /// `None` unless `part` is of a load from an input.
    fn loaded_as(ctx: &IrContext, part: &Part) -> Option<Self> {
        let View::Load { pointer, .. } = ctx.view_def(part.value) else { return None };
        let is_input = ctx.storage_class_of(pointer) == Some(StorageClass::Input);
        is_input.then(|| Self { pointer, path: part.path.clone() })
    }
}

/// Replaces each interpolant that is a value read from inputs with pointers to those inputs.
pub(super) fn fix_interpolants(ctx: &mut IrContext) {
    let takes_value = |inst: &Inst| {
        matches!(
            ctx.glsl_op(*inst),
            Some(
                GlslOp::InterpolateAtCentroid
                    | GlslOp::InterpolateAtSample
                    | GlslOp::InterpolateAtOffset
            )
        ) && ctx.storage_class_of(ctx.id_at(*inst, INTERPOLANT)).is_none()
    };
    for inst in ctx.instructions().filter(takes_value).collect::<Vec<_>>() {
        fix(ctx, inst);
    }
}

fn fix(ctx: &mut IrContext, inst: Inst) {
    let value = ctx.id_at(inst, INTERPOLANT);
    let dynamic_extract = ctx.def_if(value, Op::VectorExtractDynamic).map(|def| ctx.ids(def));
    if let Some([vector, index]) = dynamic_extract {
        if let Some(whole) = interpolate(ctx, inst, vector) {
            ctx.rewrite(inst, Op::VectorExtractDynamic, [whole, index]);
        }
    } else if let Some(last) = interpolate(ctx, inst, value).and_then(|it| ctx.def(it)) {
        // `inst` takes over the last step, and so keeps its name and decorations.
        let operands = ctx.operands(last).to_vec();
        ctx.rewrite(inst, ctx.op(last), operands);
        ctx.kill_def(ctx.result(last));
    }
}

/// What `inst` means for `value`, computed just before it.
fn interpolate(ctx: &mut IrContext, inst: Inst, value: Id) -> Option<Id> {
    let ty = ctx.type_of(value);
    if let Some(choice) = Choice::of(ctx, Part { value, path: Vec::new() }) {
        return Some(interpolate_each(ctx, inst, &choice, ty));
    }
    // A swizzle has no address, so each component is interpolated by itself.
    let Type::Vector { component, count } = ctx.ty(ty) else { return None };
    let of_lane = |lane| Choice::of(ctx, Part { value, path: vec![lane] });
    let choices: Vec<_> = (0..count).map(of_lane).collect::<Option<_>>()?;
    let components: Vec<Id> =
        choices.iter().map(|choice| interpolate_each(ctx, inst, choice, component)).collect();
    Some(ctx.emit(At::Before(inst), Op::CompositeConstruct, ty, components))
}

/// Interpolates each input and selects. The sample or offset is not yet known where the choice is
/// made, and a branch for each input would part neighboring pixels.
fn interpolate_each(ctx: &mut IrContext, inst: Inst, choice: &Choice, ty: Id) -> Id {
    let (chosen, mut result) = (choice.emit_position(ctx), Id::NONE);
    let mut operands = ctx.operands(inst).to_vec();
    for (position, input) in (0..).zip(&choice.inputs) {
        operands[INTERPOLANT] = point_to(ctx, inst, input, ty).get();
        let value = ctx.emit(At::Before(inst), Op::ExtInst, ty, operands.iter().copied());
        ctx.clone_decorations(ctx.result(inst), value, |it| {
            it.kind == Decoration::RelaxedPrecision
        });
        result = match chosen.filter(|_| position > 0) {
            Some(chosen) => {
                let (flag, position) = (ctx.bool_type(), ctx.u32_constant(position));
                let mut builder = Builder::before(ctx, inst);
                let is_it = builder.op(Op::IEqual, flag, [chosen, position]);
                builder.select(is_it, value, result)
            }
            None => value,
        };
    }
    result
}

fn point_to(ctx: &mut IrContext, user: Inst, source: &Source, pointee: Id) -> Id {
    if source.path.is_empty() {
        return source.pointer;
    }
    let mut operands = words![source.pointer].to_vec();
    operands.extend(source.path.iter().rev().map(|index| ctx.u32_constant(*index).get()));
    let ty = ctx.pointer_type(StorageClass::Input, pointee);
    ctx.emit(At::Before(user), Op::AccessChain, ty, operands)
}

/// The same part in the value that it was taken from, back through all that only moves parts around.
fn trace(ctx: &IrContext, Part { mut value, mut path }: Part) -> Option<Part> {
    let follow_lane =
        |vector: Id, path: &mut Vec<u32>| match origin(ctx, ctx.def(vector)?, path.pop()?)? {
            Origin::Undefined => None,
            Origin::Scalar(scalar) => Some(scalar),
            Origin::Lane(source, lane) => {
                path.push(lane);
                Some(source)
            }
        };
    let is_vector =
        |value: Id| matches!(ctx.def_op(ctx.type_of(value)), Op::TypeVector | Op::TypeVectorIdEXT);
    for _ in 0..MAX_STEPS {
        value = match ctx.view_def(value) {
            View::CopyObject { value } => value,
            View::Extract { composite, path: outer } => {
                path.extend(outer.iter().rev());
                composite
            }
            View::Insert { object, composite, path: place } => {
                if place.iter().zip(path.iter().rev()).any(|(a, b)| a != b) {
                    composite
                } else {
                    path.truncate(path.len().checked_sub(place.len())?);
                    object
                }
            }
            View::Shuffle { .. } | View::Construct { .. } if is_vector(value) => {
                follow_lane(value, &mut path)?
            }
            View::Construct { parts } => Id::new(*parts.get(path.pop()? as usize)?),
            _ => return Some(Part { value, path }),
        };
    }
    None
}
