//! Finds the values that a vertex's position may depend on.

use crate::analysis::Facts;
use crate::analysis::pointers::{path, root};
use rustc_hash::{FxHashMap, FxHashSet};
use spirv_opt_core::{BuiltIn, Decoration, Id, IrContext, Op, StorageClass, View};

/// Those of `function`. Whatever another function can see of it is taken to be among them.
pub(super) fn position_slice(ctx: &IrContext, facts: &Facts, function: Id) -> FxHashSet<Id> {
    let mut slice = FxHashSet::default();
    if !facts.has_positions {
        return slice;
    }
    let is_call = |inst| ctx.op(inst) == Op::FunctionCall;
    let meets_others =
        ctx.strong_uses(function).map(|it| it.inst).chain(ctx.body(function)).any(is_call);
    let is_seen_by_others = |memory: Id| {
        ctx.def_op(memory) == Op::FunctionParameter
            || (meets_others && ctx.storage_class_of(memory) == Some(StorageClass::Private))
    };
    let (mut pending, mut stored) = (Vec::new(), FxHashMap::<Id, Vec<Id>>::default());
    for inst in ctx.body(function) {
        if let View::Store { pointer, value, .. } = ctx.view(inst) {
            let memory = root(ctx, pointer);
            if is_seen_by_others(memory) || holds_position(ctx, pointer) {
                pending.push(value);
            } else {
                stored.entry(memory).or_default().push(value);
            }
        } else if is_call(inst) || ctx.op(inst) == Op::ReturnValue {
            pending.extend(ctx.id_operands(inst));
        }
    }
    while let Some(value) = pending.pop() {
        if slice.insert(value) {
            pending.extend(stored.remove(&value).into_iter().flatten());
            let def = ctx.def(value).filter(|def| ctx.block_of(*def).is_some());
            pending.extend(def.into_iter().flat_map(|def| ctx.id_operands(def)));
        }
    }
    slice
}

/// Whether `pointer` leads to the output of a position, to a part of it, or to a block with it.
fn holds_position(ctx: &IrContext, pointer: Id) -> bool {
    if ctx.storage_class_of(pointer) != Some(StorageClass::Output) {
        return false;
    }
    let is_position = |parameters: &[u32]| parameters == [BuiltIn::Position.0];
    let (output, indices) = path(ctx, pointer);
    let mut ty = ctx.pointee_of(output);
    let enters_position = indices.iter().any(|index| {
        let (outer, member) = (ty, ctx.constant_u32(*index).unwrap_or(0));
        ty = ctx.part_type(ty, member);
        ctx.member_decoration(outer, member, Decoration::BuiltIn).is_some_and(is_position)
    });
    let built_ins = |id: Id| ctx.decorations_of_kind(id, Decoration::BuiltIn);
    enters_position || built_ins(output).chain(built_ins(ty)).any(|it| is_position(it.parameters))
}
