//! Makes the `InterpolateAt` instructions take a pointer to their input.
//!
//! HLSL passes the interpolant by value, so front ends hand these instructions a value. Once
//! variables are promoted, that value can be traced to the load of an input.

use crate::analysis::lanes::{Origin, origin};
use spirv_opt_core::{At, GlslOp, Id, Inst, IrContext, Op, StorageClass, Type, View, words};

/// The operand word with the interpolant.
const INTERPOLANT: usize = 2;
/// How many instructions a value is traced through.
const MAX_STEPS: usize = 1024;

/// A part of an input variable.
struct Source {
    pointer: Id,
    /// The indices from `pointer` to the part, innermost first.
    path: Vec<u32>,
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
    let (value, ty) = (ctx.id_at(inst, INTERPOLANT), ctx.result_type(inst));
    if let Some(source) = trace(ctx, value, Vec::new()) {
        let pointer = point_to(ctx, inst, source, ty);
        return ctx.set_operand(inst, INTERPOLANT, pointer);
    }
    // A swizzle has no address, so each component is interpolated by itself.
    let Type::Vector { component, count } = ctx.ty(ty) else { return };
    let sources: Option<Vec<_>> = (0..count).map(|lane| trace(ctx, value, vec![lane])).collect();
    let Some(sources) = sources else { return };
    let mut operands = ctx.operands(inst).to_vec();
    let interpolate = |source| {
        operands[INTERPOLANT] = point_to(ctx, inst, source, component).get();
        ctx.emit(At::Before(inst), Op::ExtInst, component, operands.iter().copied())
    };
    let components: Vec<Id> = sources.into_iter().map(interpolate).collect();
    ctx.rewrite(inst, Op::CompositeConstruct, components);
}

fn point_to(ctx: &mut IrContext, user: Inst, source: Source, pointee: Id) -> Id {
    if source.path.is_empty() {
        return source.pointer;
    }
    let mut operands = words![source.pointer].to_vec();
    operands.extend(source.path.iter().rev().map(|index| ctx.u32_constant(*index).get()));
    let ty = ctx.pointer_type(StorageClass::Input, pointee);
    ctx.emit(At::Before(user), Op::AccessChain, ty, operands)
}

/// The input that the part of `value` at `path`, innermost index first, was read from.
fn trace(ctx: &IrContext, mut value: Id, mut path: Vec<u32>) -> Option<Source> {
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
            View::Load { pointer, .. } => {
                let is_input = ctx.storage_class_of(pointer) == Some(StorageClass::Input);
                return is_input.then_some(Source { pointer, path });
            }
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
            _ => return None,
        };
    }
    None
}
