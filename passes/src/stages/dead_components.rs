//! Cuts the parts that no code uses off the end of inputs and outputs.
//!
//! An array shrinks only at an end of the pipeline. Between two stages, one of them could index it
//! dynamically and so keep its length, and then they would not match.

use super::access::selections;
use super::interface::{element_and_depth, is_observed, variables_of_one_stage};
use crate::analysis::legality::{Observer, observer};
use crate::edit::types::with_element;
use spirv_opt_core::operand::MEMBER;
use spirv_opt_core::{
    At, Decoration, ExecutionModel, Id, IrContext, Op, Result, Section, StorageClass, Type, words,
};

pub(super) fn input_elements(ctx: &mut IrContext) -> Result<()> {
    trim_all(ctx, StorageClass::Input, |model, op| {
        op == Op::TypeArray && model == ExecutionModel::Vertex
    })
}

pub(super) fn input_members(ctx: &mut IrContext) -> Result<()> {
    trim_all(ctx, StorageClass::Input, |_, op| op == Op::TypeStruct)
}

pub(super) fn output_parts(ctx: &mut IrContext) -> Result<()> {
    trim_all(ctx, StorageClass::Output, |model, op| {
        op == Op::TypeStruct || (op == Op::TypeArray && model == ExecutionModel::Fragment)
    })
}

fn trim_all(
    ctx: &mut IrContext,
    class: StorageClass,
    is_wanted: fn(ExecutionModel, Op) -> bool,
) -> Result<()> {
    let before = ctx.revision();
    for (variable, model) in variables_of_one_stage(ctx, class) {
        let (ty, depth) = element_and_depth(ctx, model, variable);
        if super::ORDER.contains(&model)
            && is_wanted(model, ctx.def_op(ty))
            && !has_to_stay_whole(ctx, variable)
            && let Some(used) = selections(ctx, variable, depth)
            && let count = used.iter().map(|(_, index)| *index).max().unwrap_or(0).saturating_add(1)
            && ctx.part_count(ty) > Some(count)
            && let Some(declaration) = ctx.def(variable)
        {
            let mut shorter = first_parts(ctx, ty, count);
            if depth > 0 {
                shorter = with_element(ctx, ctx.pointee_of(variable), shorter);
            }
            let pointer = ctx.pointer_type(class, shorter);
            ctx.set_result_type(declaration, pointer);
        }
    }
    if ctx.revision() != before {
        ctx.order_globals();
    }
    Ok(())
}

fn has_to_stay_whole(ctx: &IrContext, variable: Id) -> bool {
    is_observed(ctx, variable)
        || observer(ctx, variable) == Observer::Outside
        || ctx.has_decoration(variable, Decoration::BuiltIn)
}

/// A type like the array or struct `ty`, with only its first `count` parts.
fn first_parts(ctx: &mut IrContext, ty: Id, count: u32) -> Id {
    if let Type::Array { element, .. } = ctx.ty(ty) {
        let length = ctx.u32_constant(count);
        return ctx.intern_decorated_like(ty, Op::TypeArray, Id::NONE, &words![element, length]);
    }
    let members = ctx.def_operands(ty)[..count as usize].to_vec();
    let shorter = ctx.emit(At::Section(Section::Globals), Op::TypeStruct, Id::NONE, members);
    ctx.clone_decorations(ty, shorter, |it| it.member < Some(count));
    for name in ctx.annotations(ty).to_vec() {
        let op = ctx.op(name);
        if op == Op::Name || (op == Op::MemberName && ctx.operands(name)[MEMBER] < count) {
            ctx.copy_inst(name, At::After(name), |_| shorter);
        }
    }
    shorter
}
