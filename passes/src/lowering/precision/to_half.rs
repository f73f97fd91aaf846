//! Computes in 16-bit floats what is marked `RelaxedPrecision`.
//!
//! Memory, calls, images and derivatives keep their types: values are converted on the way.

use super::{float_width, is_single, only_moves, works_at_any_width};
use crate::analysis::code::find_code;
use crate::edit::sweep::kill_decorations;
use crate::edit::types::with_component;
use crate::edit::variable_info::hide_from_debugger;
use half::f16;
use rustc_hash::FxHashMap;
use spirv_opt_core::{
    At, Capability, Decoration, Id, IdSet, Inst, IrContext, Op, Result, Type, words,
};

const HALF: u32 = 16;
const SINGLE: u32 = 32;

pub(crate) fn run(ctx: &mut IrContext) -> Result<()> {
    let narrow = choose(ctx);
    // The narrow instructions that give floats, and so change their type.
    let mut retyped = IdSet::new();
    for inst in find_code(ctx, |inst| narrow.contains(ctx.result(inst))) {
        ctx.add_capability(Capability::Float16);
        if is_single(ctx, ctx.result(inst)) {
            let ty = with_width(ctx, ctx.result_type(inst), HALF);
            ctx.set_result_type(inst, ty);
            retyped.insert(ctx.result(inst));
            // A debugger would read its bits as those of a 32-bit float.
            hide_from_debugger(ctx, ctx.result(inst));
        }
    }
    let mut converted = FxHashMap::default();
    for inst in find_code(ctx, |inst| ctx.debug_op(inst).is_none()) {
        let is_narrow = narrow.contains(ctx.result(inst));
        for operand in 0..ctx.operands(inst).len() {
            let value = ctx.id_at(inst, operand);
            let width = match is_narrow {
                _ if !ctx.id_mask(inst)[operand] => continue,
                true if is_single(ctx, value) => HALF,
                false if retyped.contains(value) => SINGLE,
                _ => continue,
            };
            let value = if ctx.op(inst) == Op::Phi {
                let predecessor = ctx.id_at(inst, operand + 1);
                convert(ctx, ctx.block_end(predecessor), value, width)
            } else {
                let known = converted.entry((ctx.block_of(inst), value));
                *known.or_insert_with(|| convert(ctx, At::Before(inst), value, width))
            };
            ctx.set_operand(inst, operand, value);
        }
    }
    kill_decorations(ctx, |kind| kind == Decoration::RelaxedPrecision);
    Ok(())
}

/// The results of the instructions to run at half width: the relaxed ones, and those that only move
/// numbers from or to them, which saves conversions and loses nothing.
fn choose(ctx: &IrContext) -> IdSet {
    let candidates = find_code(ctx, |inst| can_narrow(ctx, inst));
    let mut narrow = IdSet::new();
    for &inst in &candidates {
        let mut floats = ctx.id_operands(inst).filter(|id| is_single(ctx, *id));
        if ctx.has_decoration(ctx.result(inst), Decoration::RelaxedPrecision)
            || (only_moves(ctx.op(inst)) && floats.all(|id| narrow.contains(id)))
        {
            narrow.insert(ctx.result(inst));
        }
    }
    for &inst in candidates.iter().rev().filter(|inst| only_moves(ctx.op(**inst))) {
        let id = ctx.result(inst);
        if !ctx.is_unused(id) && ctx.strong_uses(id).all(|it| narrow.contains(ctx.result(it.inst)))
        {
            narrow.insert(id);
        }
    }
    narrow
}

/// Whether `inst` works on 32-bit floats, and otherwise only on integers and booleans.
fn can_narrow(ctx: &IrContext, inst: Inst) -> bool {
    let values = || ctx.id_operands(inst).chain([ctx.result(inst)]);
    let is_plain = |id: Id| {
        let ty = ctx.type_of(id);
        ty == Id::NONE || matches!(ctx.ty(ctx.lanes(ty).0), Type::Int { .. } | Type::Bool)
    };
    works_at_any_width(ctx, inst)
        && values().any(|id| is_single(ctx, id))
        && values().all(|id| is_single(ctx, id) || is_plain(id))
}

/// The scalar, vector or matrix type with the shape of `ty` and floats of `width` bits.
fn with_width(ctx: &mut IrContext, ty: Id, width: u32) -> Id {
    let scalar = ctx.float_type(width);
    match ctx.ty(ty) {
        Type::Matrix { column, count } => {
            let column = with_component(ctx, column, scalar);
            ctx.intern(Op::TypeMatrix, Id::NONE, &words![column, count])
        }
        _ => with_component(ctx, ty, scalar),
    }
}

fn convert(ctx: &mut IrContext, at: At, value: Id, width: u32) -> Id {
    let from = ctx.type_of(value);
    let to = with_width(ctx, from, width);
    if let Some(constant) = narrow_constant(ctx, value, to) {
        return constant;
    }
    let Type::Matrix { column, count } = ctx.ty(from) else {
        return ctx.emit(at, Op::FConvert, to, [value]);
    };
    let convert_column = |index: u32| {
        let part = ctx.emit(at, Op::CompositeExtract, column, words![value, index]);
        ctx.emit(at, Op::FConvert, ctx.part_type(to, index), [part])
    };
    let columns: Vec<Id> = (0..count).map(convert_column).collect();
    ctx.emit(at, Op::CompositeConstruct, to, columns)
}

/// The 32-bit constant `value` as a 16-bit one of type `ty`. The nesting of `ty` bounds the depth.
fn narrow_constant(ctx: &mut IrContext, value: Id, ty: Id) -> Option<Id> {
    float_width(ctx, ty).filter(|width| *width == HALF)?;
    match ctx.def_op(value) {
        op @ (Op::Undef | Op::ConstantNull) => Some(ctx.intern(op, ty, &[])),
        Op::Constant => {
            let half = f16::from_f32(f32::from_bits(ctx.constant_u32(value)?));
            Some(ctx.scalar_constant(ty, half.to_bits().into()))
        }
        Op::ConstantComposite => {
            let (parts, part_type) = (ctx.def_operands(value).to_vec(), ctx.part_type(ty, 0));
            let parts = parts.into_iter().map(|it| narrow_constant(ctx, Id::new(it), part_type));
            let parts: Vec<Id> = parts.collect::<Option<_>>()?;
            Some(ctx.composite_constant(ty, parts))
        }
        _ => None,
    }
}
