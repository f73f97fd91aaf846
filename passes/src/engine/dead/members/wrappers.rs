//! Lets a block that holds only a struct hold that struct's members instead.
//!
//! WGSL compilers wrap every uniform so. Only the members of the block itself can be removed, since
//! only they have offsets in every shading language.

use crate::analysis::legality::exposes_members;
use rustc_hash::FxHashSet;
use spirv_opt_core::{At, Decoration, Id, Inst, IrContext, Op, StorageClass, View};

/// Where an access chain has the index that leads into the wrapped struct.
const FIRST_INDEX: usize = 1;

/// Unwraps those of `structs` in which that brings an unused member within reach.
pub(super) fn unwrap_blocks(ctx: &mut IrContext, structs: &[Inst]) {
    for &inst in structs {
        let (block, &[inner]) = (ctx.result(inst), ctx.operands(inst)) else { continue };
        let inner = Id::new(inner);
        if let Some(chains) =
            is_wrapper(ctx, block, inner).then(|| chains_into(ctx, block)).flatten()
            && leaves_member_unused(ctx, inner, &chains)
        {
            take_members(ctx, inst, inner);
            for chain in chains {
                ctx.edit_operands(chain, |operands| _ = operands.remove(FIRST_INDEX));
            }
        }
    }
}

fn is_wrapper(ctx: &IrContext, block: Id, inner: Id) -> bool {
    let has_no_groups =
        |ty: Id| ctx.annotations(ty).iter().all(|it| ctx.op(*it) != Op::GroupMemberDecorate);
    let says_nothing = |(member, kind, parameters): (Option<u32>, Decoration, &[u32])| {
        member.is_none() || (kind == Decoration::Offset && parameters == [0])
    };
    ctx.def_op(inner) == Op::TypeStruct
        && ctx.has_decoration(block, Decoration::Block)
        && ctx.decorations(block).all(|it| says_nothing(it.content()))
        && has_no_groups(block)
        && has_no_groups(inner)
}

/// The access chains through `block` to the members of its struct, if nothing else uses the block.
fn chains_into(ctx: &IrContext, block: Id) -> Option<Vec<Inst>> {
    let users = |id: Id| ctx.strong_uses(id).map(|it| it.inst);
    let mut chains = Vec::new();
    for pointer in users(block) {
        (ctx.op(pointer) == Op::TypePointer).then_some(())?;
        for variable in users(ctx.result(pointer)).map(|inst| ctx.result(inst)) {
            let View::Variable {
                class: StorageClass::Uniform | StorageClass::PushConstant,
                initializer: None,
            } = ctx.view_def(variable)
            else {
                return None;
            };
            (!exposes_members(ctx, variable)).then_some(())?;
            chains.extend(users(variable).filter(|user| ctx.op(*user) != Op::EntryPoint));
        }
    }
    let goes_inside =
        |chain: &Inst| matches!(ctx.view(*chain), View::AccessChain { indices: [_, _, ..], .. });
    chains.iter().all(goes_inside).then_some(chains)
}

fn leaves_member_unused(ctx: &IrContext, inner: Id, chains: &[Inst]) -> bool {
    let member = |chain: &Inst| ctx.constant_u32(ctx.id_at(*chain, FIRST_INDEX + 1));
    chains.iter().map(member).collect::<FxHashSet<_>>().len() < ctx.def_operands(inner).len()
}

/// Gives the struct `wrapper` the members of `inner`, with their names and decorations.
fn take_members(ctx: &mut IrContext, wrapper: Inst, inner: Id) {
    let block = ctx.result(wrapper);
    let [own, taken] = [block, inner].map(|ty| {
        let annotations = ctx.annotations(ty).iter().copied();
        annotations.filter(|it| super::is_about_member(ctx, *it)).collect::<Vec<_>>()
    });
    own.into_iter().rev().for_each(|annotation| ctx.kill_inst(annotation));
    let members = ctx.def_operands(inner).to_vec();
    ctx.rewrite(wrapper, Op::TypeStruct, members);
    for annotation in taken {
        ctx.copy_inst(annotation, At::After(annotation), |id| if id == inner { block } else { id });
    }
}
