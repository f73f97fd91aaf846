//! Makes the `InterpolateAt` instructions take a pointer to their input.
//!
//! HLSL passes the interpolant by value, so front ends hand these instructions a value. Once
//! variables are promoted, that value can be traced to the load of an input.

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
pub(crate) fn fix_interpolants(ctx: &mut IrContext) {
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
    let lane_count = |value: Id| ctx.lanes(ctx.type_of(value)).1;
    // The scalar or vector among `parts` that supplies `lane` of their concatenation.
    let pick_lane = |parts: &[u32], mut lane: u32, path: &mut Vec<u32>| {
        for part in parts.iter().copied().map(Id::new) {
            if lane < lane_count(part) {
                path.extend((lane_count(part) > 1).then_some(lane));
                return Some(part);
            }
            lane -= lane_count(part);
        }
        None
    };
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
            View::Shuffle { first, second, components } => {
                let lane = *components.get(path.pop()? as usize)?;
                pick_lane(&words![first, second], lane, &mut path)?
            }
            View::Construct { parts } if lane_count(value) > 1 => {
                pick_lane(parts, path.pop()?, &mut path)?
            }
            View::Construct { parts } => Id::new(*parts.get(path.pop()? as usize)?),
            _ => return None,
        };
    }
    None
}
