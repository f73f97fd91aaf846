//! Finds a legal form for the texel offsets that no unrolling has made constant.

use crate::analysis::Facts;
use crate::analysis::candidates::Candidates;
use crate::analysis::code::defined_functions;
use crate::analysis::evaluate::{Number, Value, sign_extend};
use crate::analysis::texel_offsets::TexelOffset;
use crate::edit::builder::Builder;
use crate::edit::texel_offsets::{make_constant, remove_offset};
use crate::edit::types::with_component;
use crate::edit::values::recompute;
use crate::limits::MAX_CHOSEN_OFFSETS;
use spirv_opt_core::{At, Decoration, Id, IrContext, Op, Type, words};

/// Every image instruction that takes an offset has its coordinate here.
const COORDINATE: usize = 1;

pub(super) fn replace_computed_offsets(ctx: &mut IrContext) {
    let mut offsets: Vec<TexelOffset> =
        defined_functions(ctx).into_iter().flat_map(|it| TexelOffset::all(ctx, it)).collect();
    offsets.retain(|offset| offset.must_be_constant(ctx));
    offsets.retain(|offset| add_to_coordinate(ctx, *offset).is_none());
    if offsets.is_empty() {
        return;
    }
    let facts = Facts::new(ctx);
    let mut candidates = Candidates::new(ctx, &facts, MAX_CHOSEN_OFFSETS);
    let with_values = |offset: TexelOffset| {
        // A select cannot choose the struct that a sparse sample gives.
        Number::of(ctx, ctx.result_type(offset.inst))?;
        let values = candidates.of(offset.value(ctx), offset.inst)?;
        values.iter().all(is_supported_everywhere).then_some((offset, values))
    };
    let chosen: Vec<_> = offsets.into_iter().filter_map(with_values).collect();
    chosen.into_iter().for_each(|(offset, values)| sample_at_each(ctx, offset, &values));
}

/// That is what an offset means where the coordinate counts texels.
fn add_to_coordinate(ctx: &mut IrContext, offset: TexelOffset) -> Option<()> {
    let (mut coordinate, step) = (ctx.id_at(offset.inst, COORDINATE), offset.value(ctx));
    let (ty, steps) = (ctx.type_of(coordinate), ctx.lanes(ctx.type_of(step)).1);
    let (scalar, count) = ctx.lanes(ty);
    let Type::Int { width, signed } = ctx.ty(scalar) else { return None };
    let counts_texels = matches!(
        ctx.op(offset.inst),
        Op::ImageFetch
            | Op::ImageRead
            | Op::ImageWrite
            | Op::ImageSparseFetch
            | Op::ImageSparseRead
    );
    (counts_texels && steps <= count).then_some(())?;
    let mut builder = Builder::before(ctx, offset.inst);
    // The coordinate may also have a layer, which the offset has not.
    for lane in 0..steps {
        let start = if count == 1 { coordinate } else { builder.extract(coordinate, lane) };
        let step = if steps == 1 { step } else { builder.extract(step, lane) };
        let step = builder.integer(step, width, true);
        let step = builder.integer(step, width, signed);
        let sum = builder.op(Op::IAdd, scalar, [start, step]);
        coordinate = match count {
            1 => sum,
            _ => builder.op(Op::CompositeInsert, ty, words![sum, coordinate, lane]),
        };
    }
    ctx.set_operand(offset.inst, COORDINATE, coordinate);
    remove_offset(ctx, offset);
    Some(())
}

/// A candidate is sampled even if the shader never chooses it.
fn is_supported_everywhere(offset: &Value) -> bool {
    offset.lanes.iter().all(|bits| (-8..=7).contains(&sign_extend(*bits, offset.number.width())))
}

/// Samples at each of `values` and selects. In a branch for each, derivatives would be undefined.
fn sample_at_each(ctx: &mut IrContext, offset: TexelOffset, values: &[Value]) {
    let (actual, mut texel) = (offset.value(ctx), Id::NONE);
    let (ty, flag, result) = (ctx.type_of(actual), ctx.bool_type(), ctx.result(offset.inst));
    let flags = with_component(ctx, ty, flag);
    for value in values {
        let (constant, sample) =
            (value.intern(ctx, ty), recompute(ctx, offset.inst, At::Before(offset.inst)));
        let Some(inst) = ctx.def(sample) else { return };
        make_constant(ctx, TexelOffset { inst, ..offset }, constant);
        if texel == Id::NONE {
            texel = sample;
            continue;
        }
        let mut builder = Builder::before(ctx, offset.inst);
        let mut is_it = builder.op(Op::IEqual, flags, [actual, constant]);
        if flags != flag {
            is_it = builder.op(Op::All, flag, [is_it]);
        }
        texel = builder.select(is_it, sample, texel);
        ctx.clone_decorations(result, texel, |it| it.kind == Decoration::RelaxedPrecision);
    }
    if let Some(texel) = texel.some() {
        ctx.replace_def(result, texel);
    }
}
