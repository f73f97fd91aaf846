//! Merges module-scope declarations that say the same and are decorated alike.
//!
//! Declarations come before their uses, so one sweep also merges what earlier merges made equal.

use crate::analysis::legality::{is_continued, is_linked, is_preserved};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use spirv_opt_core::operand::{FORWARD_POINTER, TARGET};
use spirv_opt_core::{Decoration, Id, IdSet, Inst, IrContext, Op, Section, Type, words};

/// What to merge, besides the types that SPIR-V does not let a module declare twice.
#[derive(Clone, Copy, Default)]
pub(crate) struct Merging {
    /// Constants, `OpUndef`, and specialization constants that are always equal.
    pub(crate) constants: bool,
    /// Arrays, pointers, and structs that have the same names.
    pub(crate) types: bool,
    /// With `types`, also structs whose names differ. Reflection then sees the first one's names.
    pub(crate) across_names: bool,
}

/// Merges equal types. Structs whose names differ stay apart.
pub(crate) fn merge_duplicate_types(ctx: &mut IrContext) {
    merge_declarations(ctx, Merging { types: true, ..Merging::default() });
}

/// Merges equal constants.
pub(crate) fn unify_constants(ctx: &mut IrContext) {
    merge_declarations(ctx, Merging { constants: true, ..Merging::default() });
}

/// Replaces each declaration that `merging` covers with the first that equals it.
pub(crate) fn merge_declarations(ctx: &mut IrContext, merging: Merging) {
    let mut first_with_key = FxHashMap::<Key, Id>::default();
    // These have uses that may stand before the pointer that would replace them.
    let mut forward_declared = IdSet::new();
    let mut merged_types = Vec::new();
    if merging.types {
        unify_array_lengths(ctx);
    }
    for inst in ctx.section(Section::Globals).collect::<Vec<_>>() {
        let id = ctx.result(inst);
        if ctx.op(inst) == Op::TypeForwardPointer {
            forward_declared.insert(ctx.id_at(inst, FORWARD_POINTER));
        } else if id != Id::NONE && is_covered(ctx, inst, merging) {
            let first = *first_with_key.entry(key(ctx, inst, merging)).or_insert(id);
            if first != id && !forward_declared.contains(id) {
                ctx.replace_def(id, first);
                merged_types.extend(ctx.def_op(first).is_type().then_some(first));
            }
        }
    }
    merged_types.sort_unstable();
    merged_types.dedup();
    merged_types.into_iter().for_each(|ty| repair_logical_copies(ctx, ty));
}

/// Gives arrays that are equally long the same id as their length, whatever its type. All of them
/// change, since `OpCopyLogical` needs the same id on both sides.
fn unify_array_lengths(ctx: &mut IrContext) {
    let mut first_length = FxHashMap::<u32, Id>::default();
    for inst in ctx.section(Section::Globals).collect::<Vec<_>>() {
        let ty = ctx.result(inst);
        if let (Type::Array { element, length }, Some(count)) = (ctx.ty(ty), ctx.part_count(ty)) {
            ctx.rewrite(
                inst,
                Op::TypeArray,
                [element, *first_length.entry(count).or_insert(length)],
            );
        }
    }
}

fn is_covered(ctx: &IrContext, inst: Inst, merging: Merging) -> bool {
    let id = ctx.result(inst);
    let covered = match ctx.op(inst) {
        Op::TypeStruct
        | Op::TypeArray
        | Op::TypeRuntimeArray
        | Op::TypeNodePayloadArrayAMDX
        | Op::TypePointer
        | Op::TypeUntypedPointerKHR => merging.types,
        // Unlike other specialization constants, these follow from their operands.
        Op::SpecConstantOp | Op::SpecConstantComposite | Op::SpecConstantCompositeReplicateEXT => {
            merging.constants && !is_preserved(ctx, id)
        }
        // One value goes to all that have a `SpecId`, and their defaults are part of the key.
        Op::SpecConstant | Op::SpecConstantTrue | Op::SpecConstantFalse => {
            merging.constants
                && ctx.has_decoration(id, Decoration::SpecId)
                && !is_preserved(ctx, id)
        }
        op => op.is_type() || (merging.constants && (op.is_constant() || op == Op::Undef)),
    };
    covered && !is_continued(ctx, inst) && !is_linked(ctx, id)
}

/// All that tells a declaration from others. Each list in it starts with its length.
type Key = SmallVec<[u32; 8]>;

fn key(ctx: &IrContext, inst: Inst, merging: Merging) -> Key {
    let (id, op) = (ctx.result(inst), ctx.op(inst));
    let mut key = Key::from_slice(&words![op, ctx.result_type(inst)]);
    let mut push = |head: &[u32], rest: &[u32]| {
        key.push((head.len() + rest.len()) as u32);
        key.extend_from_slice(head);
        key.extend_from_slice(rest);
    };
    push(&[], ctx.operands(inst));
    if ctx.annotations(id).is_empty() {
        return key;
    }
    for (member, kind, parameters) in ctx.decoration_set(id) {
        push(&words![Op::Decorate, member.unwrap_or(u32::MAX), kind], parameters);
    }
    if op == Op::TypeStruct && !merging.across_names {
        for &annotation in ctx.annotations(id) {
            if let op @ (Op::Name | Op::MemberName) = ctx.op(annotation) {
                push(&words![op], &ctx.operands(annotation)[TARGET + 1..]);
            }
        }
    }
    key
}

/// `OpCopyLogical` has to change the type, so one from `ty` to `ty` becomes a plain copy.
fn repair_logical_copies(ctx: &mut IrContext, ty: Id) {
    let copies = ctx.uses(ty).map(|it| it.inst).filter(|inst| ctx.op(*inst) == Op::CopyLogical);
    for copy in copies.collect::<Vec<_>>() {
        let [value] = ctx.ids(copy);
        if ctx.type_of(value) == ty {
            ctx.rewrite(copy, Op::CopyObject, [value]);
        }
    }
}
