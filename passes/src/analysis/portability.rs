//! Whether every consumer reads a form, and reads it with the same meaning.
//!
//! Valid is not enough. wgpu hands shaders to naga, MoltenVK to SPIRV-Cross, and OpenCL stacks hand
//! kernels to llvm-spirv. Each reads only what front ends emit. An engine asks here before it makes
//! a form; `edit::portable` respells those that arise from forwarding a value.

use super::Facts;
use super::code::calls_to;
use super::types::peel_arrays;
use spirv_opt_core::{
    Block, Capability, Cfg, ChainStep, Decoration, Id, ImageType, Inst, IrContext, Op, Section,
    StorageClass, Structure, Type, View,
};

/// Whether `OpSelect` may choose between values of `ty`. naga takes no struct, array or matrix.
pub(crate) fn may_select(ctx: &IrContext, ty: Id) -> bool {
    matches!(ctx.ty(ty), Type::Bool | Type::Int { .. } | Type::Float { .. } | Type::Vector { .. })
}

/// Whether an undefined value of `ty` may become any value. If not, it may become only zero: naga
/// zeroes what a shader never writes, and shaders that run on wgpu come to rely on it.
pub(crate) fn may_fill_undefined(ctx: &IrContext, facts: &Facts, ty: Id) -> bool {
    !facts.structured || !facts.is_plain_data(ctx, ty)
}

/// Whether `value` may stand in for an undefined value of its type.
pub(crate) fn may_replace_undefined(ctx: &IrContext, facts: &Facts, value: Id) -> bool {
    let is_zero = |id: Id| reads_as_zero(ctx, id);
    is_zero(value)
        || ctx
            .def_if(value, Op::ConstantComposite)
            .is_some_and(|it| ctx.id_operands(it).all(is_zero))
        || may_fill_undefined(ctx, facts, ctx.type_of(value))
}

/// Whether a variable that only ever gets `value` may show that before it is written. Arrays are let
/// off: front ends fill a table anew before each look-up, and proving that costs too much.
pub(crate) fn may_show_early(ctx: &IrContext, facts: &Facts, value: Id) -> bool {
    ctx.def_op(ctx.type_of(value)) == Op::TypeArray || may_replace_undefined(ctx, facts, value)
}

fn reads_as_zero(ctx: &IrContext, id: Id) -> bool {
    matches!(ctx.def_op(id), Op::ConstantNull | Op::Undef) || ctx.constant_bits(id) == Some(0)
}

/// Whether what is never written of `output` is like an undefined value. naga starts some built-ins
/// with values of their own, such as 1 for the point size.
pub(crate) fn starts_undefined(ctx: &IrContext, output: Id) -> bool {
    !ctx.has_decoration(output, Decoration::BuiltIn)
}

/// Whether an `OpCompositeConstruct` may be made. llvm-spirv 15 takes its parts for constants.
pub(crate) fn may_construct(facts: &Facts) -> bool {
    facts.structured
}

/// Whether one shuffle may take these two vectors. LLVM's wants them of one size.
pub(crate) fn may_shuffle(ctx: &IrContext, facts: &Facts, first: Id, second: Id) -> bool {
    facts.structured || ctx.type_of(first) == ctx.type_of(second)
}

/// Whether the extract or insert `inst` goes through an aggregate to a lane. LLVM has one
/// instruction for each kind of step, and llvm-spirv 15 picks by the first.
pub(crate) fn reaches_lane_of_aggregate(ctx: &IrContext, inst: Inst) -> bool {
    match ctx.view(inst) {
        View::Extract { composite, path: [outer @ .., _] }
        | View::Insert { composite, path: [outer @ .., _], .. } => {
            !outer.is_empty()
                && ctx.def_op(ctx.type_at(ctx.type_of(composite), outer)) == Op::TypeVector
        }
        _ => false,
    }
}

/// Whether a shift of `value` may give a `ty`. naga gives it the type of what it shifts.
pub(crate) fn may_shift(ctx: &IrContext, value: Id, ty: Id) -> bool {
    ctx.type_of(value) == ty
}

/// Whether `user` can name a pointer that is made in `home`. naga nests statements as the
/// constructs nest, and carries a value out of one in a variable, which cannot hold a pointer.
pub(crate) fn is_in_scope(cfg: &Cfg, structure: &Structure, home: Block, user: Block) -> bool {
    match cfg.construct(home).filter(|it| it.is_loop()) {
        Some(own_loop) => structure.contains(own_loop, user),
        None => structure.dominators().dominates(home, user),
    }
}

/// Whether `step` has a constant index past the end, which naga refuses even where it never runs.
pub(crate) fn is_plainly_out_of_range(ctx: &IrContext, step: ChainStep) -> bool {
    let index = ctx.constant_bits(step.index);
    index.is_some_and(|index| ctx.part_count(step.composite).is_some_and(|it| index >= it.into()))
}

/// Whether a lane of `divisor` is written as zero, which naga refuses even where it never runs.
pub(crate) fn is_plainly_zero(ctx: &IrContext, divisor: Id) -> bool {
    let parts_of = |id: Id| {
        let lists_parts = matches!(ctx.def_op(id), Op::ConstantComposite | Op::CompositeConstruct);
        let parts = if lists_parts { ctx.def_operands(id) } else { &[] };
        parts.iter().map(|part| Id::new(*part)).chain([id])
    };
    parts_of(divisor).flat_map(parts_of).any(|part| reads_as_zero(ctx, part))
}

/// Whether what `indices` lead to in `base` may be loaded from there instead of from a copy.
///
/// naga transposes a row-major matrix only if it is loaded alone, and then takes no computed column.
/// For Metal, SPIRV-Cross flattens the arrays inside an input, and those that are interpolated.
pub(crate) fn may_read_in_place(ctx: &IrContext, base: Id, indices: &[Id]) -> bool {
    let is_input = ctx.storage_class_of(base) == Some(StorageClass::Input);
    let (mut ty, mut is_row_major) = (ctx.pointee_of(base), false);
    for (position, &index) in indices.iter().enumerate() {
        let needs_constant = match ctx.def_op(ty) {
            Op::TypeStruct => {
                let member = ctx.constant_u32(index).unwrap_or(0);
                is_row_major = ctx.member_decoration(ty, member, Decoration::RowMajor).is_some();
                false
            }
            Op::TypeMatrix => is_row_major,
            Op::TypeArray if is_input => {
                position > 0 || ctx.has_capability(Capability::InterpolationFunction)
            }
            _ => false,
        };
        if needs_constant && !ctx.is_constant(index) {
            return false;
        }
        ty = ctx.type_at_indices(ty, [index]);
    }
    let (arrays, element) = peel_arrays(ctx, ty);
    (arrays.is_empty() || !is_row_major)
        && ctx.decorations_of_kind(element, Decoration::RowMajor).next().is_none()
}

/// Whether naga may need the type `def`, used or not. It takes the layer off the coordinate of an
/// arrayed image, and panics if the module has no type for the two integers that are left.
pub(crate) fn may_be_coordinate_in_layer(ctx: &IrContext, def: Inst) -> bool {
    let is_arrayed = |it: Inst| ImageType::new(ctx, ctx.result(it)).is_some_and(|it| it.arrayed);
    ctx.op(def) == Op::TypeVector
        && matches!(ctx.operands(def), &[lane, 2] if ctx.def_op(Id::new(lane)) == Op::TypeInt)
        && ctx.section(Section::Globals).any(is_arrayed)
}

/// Whether a switch may go by `selector`. SPIRV-Cross before 2023 finds no width for an operation
/// on specialization constants.
pub(crate) fn may_switch_on(ctx: &IrContext, selector: Id) -> bool {
    ctx.def_op(selector) != Op::SpecConstantOp
}

/// Whether the code of `block` may become part of a continue construct. SPIRV-Cross may not have
/// read that yet when it looks up what a called function stores to.
pub(crate) fn may_join_continue(ctx: &IrContext, block: Id) -> bool {
    let stores_part =
        |inst: Inst| ctx.op(inst) == Op::Store && ctx.def_op(ctx.pointer(inst)).is_access_chain();
    let is_called = |function: Id| calls_to(ctx, function).next().is_some();
    let store = ctx.insts(block).find(|inst| stores_part(*inst));
    !store.and_then(|store| ctx.function_of(store)).is_some_and(is_called)
}

/// Whether `extract` may take its part from the result of an `OpCopyLogical`. Mesa changes only
/// the outermost type of such a copy, and then stops at a struct or array of the old type.
pub(crate) fn may_extract_from_logical_copy(ctx: &IrContext, extract: Inst) -> bool {
    !matches!(ctx.ty(ctx.result_type(extract)), Type::Struct { .. } | Type::Array { .. })
}

/// The types in the uniform or push-constant `variable` that have to keep all their members. GLSL
/// and HLSL, which SPIRV-Cross writes, give offsets only to the members of the block itself, and
/// HLSL not even to those in an array of blocks.
pub(crate) fn types_without_offsets(ctx: &IrContext, variable: Id) -> Vec<Id> {
    match peel_arrays(ctx, ctx.pointee_of(variable)) {
        (arrays, block) if arrays.is_empty() => {
            ctx.def_operands(block).iter().map(|member| Id::new(*member)).collect()
        }
        (_, block) => vec![block],
    }
}

/// Whether a member at `offset` may follow member `previous` of `block`, once those between are gone.
/// After a struct SPIRV-Cross wants the alignment of that, which for doubles is up to 32 bytes.
pub(crate) fn may_follow(ctx: &IrContext, block: Id, previous: u32, offset: Option<u32>) -> bool {
    ctx.def_op(peel_arrays(ctx, ctx.part_type(block, previous)).1) != Op::TypeStruct
        || offset.is_some_and(|it| it % 32 == 0)
}

/// The fewest members of a struct. Neither WGSL nor GLSL has an empty one.
pub(crate) const MIN_MEMBERS: usize = 1;
