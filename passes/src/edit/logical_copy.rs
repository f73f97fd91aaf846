//! Converts a value between aggregate types that differ only in their decorations.

use crate::analysis::types::has_few_parts;
use crate::limits::{
    MAX_CONVERTED_DEPTH, MAX_CONVERTED_PARTS, MAX_LISTED_IN_ALL, MAX_LISTED_PARTS,
};
use spirv_opt_core::{At, Id, Inst, IrContext, Op, Type, Version, words};

/// Whether [`copy_logically`] can turn a `from` into a `to`.
pub(crate) fn can_copy_logically(ctx: &IrContext, from: Id, to: Id) -> bool {
    let mut pending = vec![(from, to, 0)];
    let mut budget = MAX_CONVERTED_PARTS;
    while let Some((from, to, depth)) = pending.pop() {
        if from == to {
            continue;
        }
        let count = match (ctx.ty(from), ctx.ty(to)) {
            (Type::Array { length, .. }, Type::Array { length: other, .. })
                if has_copy_logical(ctx) =>
            {
                (length == other).then_some(1)
            }
            (Type::Array { .. }, Type::Array { .. })
            | (Type::Struct { .. }, Type::Struct { .. }) => {
                ctx.part_count(from).filter(|count| Some(*count) == ctx.part_count(to))
            }
            _ => None,
        };
        let Some(count) = count.filter(|count| *count <= budget && depth < MAX_CONVERTED_DEPTH)
        else {
            return false;
        };
        budget -= count;
        let parts = |index| (ctx.part_type(from, index), ctx.part_type(to, index), depth + 1);
        pending.extend((0..count).map(parts));
    }
    true
}

/// `value` as a `to`, computed just before `at`. [`can_copy_logically`] must allow it, which also
/// bounds the recursion.
pub(crate) fn copy_logically(ctx: &mut IrContext, at: At, value: Id, to: Id) -> Id {
    let from = ctx.type_of(value);
    if from == to {
        return value;
    }
    if has_copy_logical(ctx) {
        return ctx.emit(at, Op::CopyLogical, to, [value]);
    }
    let parts = copy_parts(ctx, at, value, to, ctx.part_count(to).unwrap_or(0));
    ctx.emit(at, Op::CompositeConstruct, to, parts)
}

/// Turns the `OpCopyLogical` `copy` into a construct of its parts, unless they are very many.
/// Returns the copies that those need in turn.
pub(crate) fn copy_part_by_part(ctx: &mut IrContext, copy: Inst) -> Vec<Inst> {
    let ([value], to, at) = (ctx.ids(copy), ctx.result_type(copy), At::Before(copy));
    let is_listed = |ty: Id| {
        matches!(ctx.ty(ty), Type::Array { .. } | Type::Struct { .. })
            && ctx.part_count(ty).is_some_and(|count| count <= MAX_LISTED_PARTS)
    };
    let is_small = is_listed(to) && has_few_parts(ctx, to, MAX_LISTED_IN_ALL, is_listed);
    let Some(count) = ctx.part_count(to).filter(|_| is_small) else {
        return Vec::new();
    };
    let parts = copy_parts(ctx, at, value, to, count);
    ctx.rewrite(copy, Op::CompositeConstruct, parts.iter().copied());
    parts.into_iter().filter_map(|part| ctx.def_if(part, Op::CopyLogical)).collect()
}

fn copy_parts(ctx: &mut IrContext, at: At, value: Id, to: Id, count: u32) -> Vec<Id> {
    let from = ctx.type_of(value);
    let copy_part = |index: u32| {
        let (part_from, part_to) = (ctx.part_type(from, index), ctx.part_type(to, index));
        let part = ctx.emit(at, Op::CompositeExtract, part_from, words![value, index]);
        copy_logically(ctx, at, part, part_to)
    };
    (0..count).map(copy_part).collect()
}

fn has_copy_logical(ctx: &IrContext) -> bool {
    ctx.version() >= Version::new(1, 4)
}
