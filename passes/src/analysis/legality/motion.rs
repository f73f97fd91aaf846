//! Whether an instruction may be merged with an equal one, repeated, speculated or moved.

use super::behavior::{Behavior, behavior};
use super::decorations::{Role, has_role};
use super::memory::{Region, is_descriptor, is_plain, pointer_of_handle, region, region_of};
use crate::analysis::Facts;
use crate::analysis::facts::Contents;
use crate::analysis::loops::innermost_loop;
use crate::analysis::pointers::{MAX_CHAIN, literal_path, path};
use crate::analysis::types::peel_arrays;
use spirv_opt_core::grammar::Class;
use spirv_opt_core::{
    AccessChain, Block, Cfg, Decoration, Id, Inst, IrContext, Op, StorageClass, Structure, Type,
    View,
};

/// Whether an equal instruction that has already run can stand in for `inst`, which is no load.
///
/// Derivatives, and sampling that takes them, may not move. But a result that is already there
/// serves, since at least as many neighbors took part in it.
#[inline]
pub(crate) fn may_merge(op: Op, behavior: Behavior) -> bool {
    behavior.is_pure()
        || (matches!(op.class(), Class::Derivative | Class::Image)
            && (behavior - Behavior::CONVERGENT).is_pure())
}

/// Whether `inst` gives the same, and does nothing else, at any later place that it dominates.
pub(crate) fn may_repeat(ctx: &IrContext, facts: &Facts, inst: Inst) -> bool {
    let behavior = behavior(ctx, facts, inst);
    match ctx.view(inst) {
        View::Load { pointer, access } => {
            behavior.is_removable()
                && is_plain(access)
                && matches!(
                    region_of(ctx, facts, pointer),
                    Region::ReadOnly | Region::ReadOnlyBuffer
                )
        }
        _ => behavior.is_pure() && ctx.op(inst) != Op::Phi && !ctx.op(inst).is_variable(),
    }
}

/// Whether `inst` may move down to a block that it dominates and that is in the same loop. The
/// invocations there are some of those that ran it together before.
pub(crate) fn may_move(ctx: &IrContext, facts: &Facts, inst: Inst) -> bool {
    facts.structured && may_repeat(ctx, facts, inst)
}

/// Whether `inst` may run on paths that did not run it, once it has lost its
/// [promises](super::is_promise). It may give poison there.
pub(crate) fn may_speculate(ctx: &IrContext, facts: &Facts, inst: Inst) -> bool {
    match ctx.view(inst) {
        View::AccessChain { .. } => {
            behavior(ctx, facts, inst).is_pure() && fixed_place(ctx, ctx.result(inst)).is_some()
        }
        View::Load { pointer, .. } => {
            is_harmless_read(ctx, facts, inst) && region_of(ctx, facts, pointer) == Region::ReadOnly
        }
        _ => {
            behavior(ctx, facts, inst).is_empty()
                && !matches!(ctx.op(inst), Op::Phi | Op::Variable | Op::UntypedVariableKHR)
                && !is_tied_to_block(ctx, ctx.result_type(inst))
        }
    }
}

/// Whether `inst`, as it is, is defined for all operands.
pub(crate) fn is_total(ctx: &IrContext, facts: &Facts, inst: Inst) -> bool {
    behavior(ctx, facts, inst).is_empty() && !has_role(ctx, ctx.result(inst), Role::Promise)
}

/// Whether `load` can neither fault nor race, wherever it runs: it reads plain data at a fixed
/// place, in memory that needs no descriptor and that no other invocation writes.
pub(crate) fn is_harmless_read(ctx: &IrContext, facts: &Facts, load: Inst) -> bool {
    let View::Load { pointer, access } = ctx.view(load) else { return false };
    is_plain(access)
        && facts.is_plain_data(ctx, ctx.result_type(load))
        && behavior(ctx, facts, load).is_removable()
        && fixed_place(ctx, pointer).is_some_and(|variable| {
            !is_descriptor(ctx, variable)
                && matches!(region(ctx, facts, variable), Region::ReadOnly | Region::Own(_))
        })
}

/// The variable in which `pointer` is at a known place, within bounds and in no array of
/// descriptors, of which an element need not be bound.
fn fixed_place(ctx: &IrContext, pointer: Id) -> Option<Id> {
    let (root, path) = path(ctx, pointer);
    let ty = ctx.pointee_of(root);
    let is_fixed = ctx.def_op(root) == Op::Variable
        && literal_path(ctx, ty, &path).is_some()
        && !(ctx.def_op(ty) == Op::TypeArray && is_descriptor(ctx, root));
    is_fixed.then_some(root)
}

/// Whether it matters to `inst` that more invocations come to run it together. They do when it
/// moves above a branch, or out of a loop that they leave at different times.
pub(crate) fn depends_on_active_set(ctx: &IrContext, facts: &Facts, inst: Inst) -> bool {
    let result = ctx.result(inst);
    behavior(ctx, facts, inst).intersects(Behavior::CONVERGENT | Behavior::OBSERVED)
        || ctx
            .decorations(result)
            .any(|it| matches!(it.kind, Decoration::Uniform | Decoration::UniformId))
        || ctx.id_operands(inst).chain([result]).any(|id| picks_descriptor(ctx, facts, id))
}

/// Whether `value` may be a pointer or a handle from a descriptor, or a push constant, that is chosen
/// at run time. The choice has to be the same in all active invocations, unless it is `NonUniform`.
pub(crate) fn picks_descriptor(ctx: &IrContext, facts: &Facts, value: Id) -> bool {
    let contents = facts.contents(ctx, ctx.type_of(value));
    if !contents.intersects(Contents::HANDLE | Contents::LOGICAL_POINTER)
        || ctx.type_of(value) == Id::NONE
    {
        return false;
    }
    if let Some(combine) = ctx.def_if(value, Op::SampledImage) {
        return ctx
            .id_operands(combine)
            .any(|half| pointer_of_handle(ctx, half).is_none_or(|it| is_chosen_late(ctx, it)));
    }
    let pointer = if ctx.storage_class_of(value).is_some() {
        Some(value)
    } else {
        pointer_of_handle(ctx, value)
    };
    pointer.is_none_or(|pointer| is_chosen_late(ctx, pointer))
}

fn is_chosen_late(ctx: &IrContext, mut pointer: Id) -> bool {
    use StorageClass as C;
    let is_buffer = match ctx.storage_class_of(pointer) {
        Some(C::Uniform | C::StorageBuffer) => true,
        Some(C::UniformConstant | C::Image | C::PushConstant) => false,
        _ => return false,
    };
    // Whether an index is computed. Inside the block of a buffer, none chooses a descriptor.
    let mut is_computed = false;
    for _ in 0..MAX_CHAIN {
        let Some(def) = ctx.def(pointer) else { break };
        if ctx.op(def).is_variable() {
            return is_computed;
        } else if let Some(chain) = AccessChain::new(ctx, def).filter(|it| !it.has_element) {
            let steps: smallvec::SmallVec<[_; 6]> = chain.steps(ctx).collect();
            for step in steps.iter().rev() {
                let is_fixed = ctx.def(step.index).is_some_and(|it| ctx.is_global(it));
                let enters_block =
                    is_buffer && chain.is_typed && ctx.def_op(step.composite) == Op::TypeStruct;
                is_computed = (is_computed || !is_fixed) && !enters_block;
            }
            pointer = chain.base;
        } else if matches!(ctx.op(def), Op::CopyObject | Op::ImageTexelPointer) {
            [pointer] = ctx.ids(def);
        } else {
            break;
        }
    }
    true
}

/// Whether an index into a `ty` in memory of this class has to be the same in all active
/// invocations, where one into a copy of it need not be. Copies of handles are not legal at all.
pub(crate) fn needs_uniform_index(ctx: &IrContext, class: StorageClass, ty: Id) -> bool {
    let (arrays, element) = peel_arrays(ctx, ty);
    let is_block = |kind| ctx.has_decoration(element, kind);
    class == StorageClass::PushConstant
        || (!arrays.is_empty()
            && (is_block(Decoration::Block) || is_block(Decoration::BufferBlock)))
}

/// Whether a value of type `ty` may be used only in the block that makes it.
#[inline]
pub(crate) fn is_tied_to_block(ctx: &IrContext, ty: Id) -> bool {
    matches!(ctx.ty(ty), Type::Image | Type::Sampler | Type::SampledImage { .. })
}

/// Whether the result of `inst` should get no new use after the loop that makes it.
///
/// Neighbors leave a loop at different times, which matters to a derivative. Translators cannot
/// keep a pointer. It should not matter to a load, but Mesa's CPU driver loses a uniform so.
#[inline]
pub(crate) fn is_tied_to_loop(ctx: &IrContext, facts: &Facts, inst: Inst) -> bool {
    !behavior(ctx, facts, inst).is_pure()
        || facts
            .contents(ctx, ctx.result_type(inst))
            .intersects(Contents::LOGICAL_POINTER | Contents::HANDLE)
}

/// Whether control leaves a loop on its way from `from` to `to`.
pub(crate) fn leaves_loop(cfg: &Cfg, structure: &Structure, from: Block, to: Block) -> bool {
    let innermost = innermost_loop(cfg, structure, from).and_then(|header| cfg.construct(header));
    innermost.is_some_and(|it| !structure.contains(it, to))
}

/// Whether the stored `value` may also be used in other ways. In a shader, a conversion with a
/// rounding mode may only be stored.
#[inline]
pub(crate) fn may_forward(ctx: &IrContext, facts: &Facts, value: Id) -> bool {
    !(facts.structured && ctx.has_decoration(value, Decoration::FPRoundingMode))
}

/// Whether a phi may take `value`.
pub(crate) fn may_join(ctx: &IrContext, facts: &Facts, value: Id) -> bool {
    facts.is_plain_data(ctx, ctx.type_of(value)) && may_forward(ctx, facts, value)
}
