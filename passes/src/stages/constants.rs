//! Moves outputs that only ever hold one constant into the stage that reads them.
//!
//! Where such an output is not written it is undefined, so it may as well be the constant there too.

use super::access::{Access, Kind, ScalarCounts};
use super::interface::{Interface, Slot, Variable};
use rustc_hash::FxHashMap;
use spirv_opt_core::{Decoration, ExecutionModel, Id, IrContext, Op, View};

/// For each slot that is written, its bits if they are always the same.
pub(super) type Constants = FxHashMap<Slot, Option<u64>>;

pub(super) fn constant_outputs(ctx: &IrContext, outputs: &Interface) -> Constants {
    let mut constants = Constants::default();
    let mut write = |slot, bits: Option<u64>| {
        let known = constants.entry(slot).or_insert(bits);
        *known = known.filter(|known| Some(*known) == bits);
    };
    for variable in &outputs.variables {
        if let View::Variable { initializer: Some(value), .. } = ctx.view_def(variable.id) {
            variable
                .slots()
                .zip(scalars_of(ctx, &outputs.counts, value))
                .for_each(|(slot, bits)| write(slot, bits));
        }
        for access in &variable.accesses {
            let written = match access.kind {
                Kind::Load => continue,
                Kind::Store { value } => scalars_of(ctx, &outputs.counts, value),
                Kind::Other => vec![None],
            };
            variable
                .slots_of(access)
                .zip(written.iter().cycle())
                .for_each(|(slot, bits)| write(slot, *bits));
        }
    }
    constants
}

/// The bits of each scalar of `value` that is a constant.
fn scalars_of(ctx: &IrContext, counts: &ScalarCounts, value: Id) -> Vec<Option<u64>> {
    let (mut scalars, mut pending) = (Vec::new(), vec![value]);
    while let Some(value) = pending.pop() {
        let count = counts.of(ctx.type_of(value)).unwrap_or(0);
        match ctx.def_op(value) {
            Op::ConstantComposite | Op::CompositeConstruct if count > 0 => {
                pending.extend(ctx.def_operands(value).iter().rev().map(|part| Id::new(*part)));
            }
            Op::ConstantNull => scalars.extend(std::iter::repeat_n(Some(0), count)),
            _ => scalars.extend(std::iter::repeat_n(ctx.constant_bits(value), count)),
        }
    }
    scalars
}

/// Replaces the loads that can only give constants, and returns whether there were any.
pub(super) fn replace_inputs(
    ctx: &mut IrContext,
    inputs: &Interface,
    constants: &Constants,
) -> bool {
    let revision = ctx.revision();
    // Interpolating between equal floats need not give back the same bits.
    let moves_floats = !ctx.options().strict_float || inputs.model != ExecutionModel::Fragment;
    for variable in &inputs.variables {
        // Using such an input is what makes the shader run for each sample.
        if variable.has(ctx, Decoration::Sample) {
            continue;
        }
        for access in variable.accesses.iter().filter(|access| access.kind == Kind::Load) {
            if let Some(scalars) = loaded_constant(variable, access, constants, moves_floats)
                && let Some(constant) = constant(ctx, ctx.result_type(access.inst), &scalars)
            {
                ctx.replace_def(ctx.result(access.inst), constant);
            }
        }
    }
    ctx.revision() != revision
}

/// What `load` gives, if that is the same constant wherever it starts.
fn loaded_constant(
    variable: &Variable,
    load: &Access,
    constants: &Constants,
    moves_floats: bool,
) -> Option<Vec<u64>> {
    let bits = |index: usize| {
        let (slot, format) = variable.scalars[index];
        // A stage may pass narrow types on without having the capability to declare their constants.
        (*constants.get(&slot)?)
            .filter(|_| format.width >= 32 && (moves_floats || !format.is_float))
    };
    let mut alternatives = load.ranges().map(|range| range.map(bits).collect::<Option<Vec<u64>>>());
    let first = alternatives.next()??;
    alternatives.all(|other| other.as_ref() == Some(&first)).then_some(first)
}

/// The constant of type `ty` that has these scalars, unless a part of it is a pointer or empty.
fn constant(ctx: &mut IrContext, ty: Id, scalars: &[u64]) -> Option<Id> {
    let mut scalars = scalars.iter();
    // The composites that are being built, outermost first, each with its parts so far.
    let mut open: Vec<(Id, Vec<Id>)> = Vec::new();
    let mut next = ty;
    loop {
        while let Some(1..) = ctx.part_count(next) {
            open.push((next, Vec::new()));
            next = ctx.part_type(next, 0);
        }
        ctx.scalar_width(next)?;
        let mut finished = ctx.scalar_constant(next, *scalars.next()?);
        next = loop {
            let Some((ty, mut parts)) = open.pop() else { return Some(finished) };
            parts.push(finished);
            let built = parts.len() as u32;
            if ctx.part_count(ty) > Some(built) {
                open.push((ty, parts));
                break ctx.part_type(ty, built);
            }
            finished = ctx.composite_constant(ty, parts);
        };
    }
}
