//! Flattens arrays of arrays of descriptors, which Vulkan does not allow, in row-major order.

use crate::analysis::types::peel_arrays;
use rustc_hash::FxHashMap;
use spirv_opt_core::{
    At, Decoration, Error, Id, Inst, IrContext, Op, Result, StorageClass, Type, View, words,
};

/// Gives each multidimensional array of descriptors one dimension. Refuses at the first one whose
/// rows are used as a whole, and leaves that one as it was.
pub(super) fn flatten_descriptor_arrays(ctx: &mut IrContext) -> Result<()> {
    let before = ctx.revision();
    let variables: Vec<Id> = ctx.global_variables().collect();
    let outcome = variables.into_iter().try_for_each(|variable| flatten(ctx, variable));
    if ctx.revision() != before {
        ctx.order_globals();
    }
    outcome
}

fn flatten(ctx: &mut IrContext, variable: Id) -> Result<()> {
    let (Some(inst), View::Variable { class, .. }) = (ctx.def(variable), ctx.view_def(variable))
    else {
        return Ok(());
    };
    let (arrays, element) = peel_arrays(ctx, ctx.pointee_of(variable));
    if arrays.len() < 2 || !is_descriptor(ctx, variable, class, element) {
        return Ok(());
    }
    let refuse =
        |cause: String| Error::refused(format!("cannot flatten the array {variable}: {cause}"));
    let is_unbounded = ctx.def_op(arrays[0]) == Op::TypeRuntimeArray;
    let sized = &arrays[usize::from(is_unbounded)..];
    let lengths: Option<Vec<u32>> = sized.iter().map(|array| ctx.part_count(*array)).collect();
    let lengths = lengths.ok_or_else(|| refuse("a length is not a plain constant".into()))?;
    let total = lengths.iter().try_fold(1u32, |total, length| total.checked_mul(*length));
    let total = total.ok_or_else(|| refuse("it has too many elements".into()))?;
    let steps = steps_from(ctx, variable, arrays.len())
        .map_err(|user| refuse(format!("{} uses more than one element of it", ctx.op(user))))?;

    let flat = if is_unbounded {
        ctx.intern(Op::TypeRuntimeArray, Id::NONE, &words![element])
    } else {
        let total = ctx.u32_constant(total);
        ctx.intern(Op::TypeArray, Id::NONE, &words![element, total])
    };
    let pointer = ctx.pointer_type(class, flat);
    ctx.set_result_type(inst, pointer);
    redirect(ctx, variable, &steps, &lengths[usize::from(!is_unbounded)..]);
    Ok(())
}

fn is_descriptor(ctx: &IrContext, variable: Id, class: StorageClass, element: Id) -> bool {
    match class {
        StorageClass::Uniform | StorageClass::StorageBuffer => true,
        StorageClass::UniformConstant => {
            matches!(ctx.ty(element), Type::Image | Type::Sampler | Type::SampledImage { .. })
                || ctx.has_decoration(variable, Decoration::Binding)
        }
        _ => false,
    }
}

/// The access chains and copies that lead from `variable` to its elements, each after its base and
/// with the number of dimensions that its base has indexed. Fails with any other user of a row.
fn steps_from(
    ctx: &IrContext,
    variable: Id,
    dimensions: usize,
) -> Result<Vec<(Inst, usize)>, Inst> {
    let mut steps = Vec::new();
    let mut rows = vec![(variable, 0)];
    while let Some((row, depth)) = rows.pop() {
        for user in ctx.strong_uses(row).map(|it| it.inst) {
            let added = match ctx.view(user) {
                View::AccessChain { indices, .. } if !indices.contains(&row.get()) => indices.len(),
                View::CopyObject { .. } => 0,
                _ if ctx.block_of(user).is_none() => continue,
                _ => return Err(user),
            };
            steps.push((user, depth));
            rows.extend((depth + added < dimensions).then(|| (ctx.result(user), depth + added)));
        }
    }
    Ok(steps)
}

/// Makes the steps that reach an element index `variable` itself, and removes the others.
fn redirect(ctx: &mut IrContext, variable: Id, steps: &[(Inst, usize)], inner_lengths: &[u32]) {
    let dimensions = inner_lengths.len() + 1;
    let mut index_of_row = FxHashMap::<Id, Id>::default();
    let mut rows = Vec::new();
    for &(step, depth) in steps {
        let [base] = ctx.ids(step);
        let mut flat = index_of_row.get(&base).copied().unwrap_or_default();
        let indices: Vec<Id> = ctx.id_operands(step).skip(1).collect();
        let (outer, inner) = indices.split_at(indices.len().min(dimensions - depth));
        for (dimension, &index) in (depth..).zip(outer) {
            flat = match dimension.checked_sub(1) {
                None => index,
                Some(inner) => {
                    multiply_add(ctx, At::Before(step), flat, inner_lengths[inner], index)
                }
            };
        }
        if depth + outer.len() == dimensions {
            ctx.rewrite(
                step,
                ctx.op(step),
                [variable, flat].into_iter().chain(inner.iter().copied()),
            );
        } else {
            index_of_row.insert(ctx.result(step), flat);
            rows.push(step);
        }
    }
    rows.into_iter().rev().for_each(|row| ctx.kill_inst(row));
}

/// `row * length + column` in 32 bits, which is as non-uniform as its inputs.
fn multiply_add(ctx: &mut IrContext, at: At, row: Id, length: u32, column: Id) -> Id {
    if let (Some(row), Some(column)) = (ctx.constant_u32(row), ctx.constant_u32(column)) {
        return ctx.u32_constant(row.wrapping_mul(length).wrapping_add(column));
    }
    let (uint, length) = (ctx.int_type(32, false), ctx.u32_constant(length));
    let [wide_row, wide_column] =
        [row, column].map(|index| match ctx.scalar_width(ctx.type_of(index)) {
            Some(32) => index,
            _ => ctx.emit(at, Op::UConvert, uint, [index]),
        });
    let start = ctx.emit(at, Op::IMul, uint, [wide_row, length]);
    let sum = ctx.emit(at, Op::IAdd, uint, [start, wide_column]);
    for input in [row, column] {
        ctx.clone_decorations(input, sum, |it| it.kind == Decoration::NonUniform);
    }
    sum
}
