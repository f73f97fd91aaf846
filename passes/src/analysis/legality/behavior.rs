//! What an instruction does, given its operands, its types and its decorations.

use super::decorations::{Role, computes_as_written, has_role, is_pinned};
use super::memory::{is_plain, is_volatile, variable_of_handle};
use crate::analysis::Facts;
use crate::analysis::pointers::root;
use spirv_opt_core::grammar::{Class, ImageOperands, MemoryAccess, OperandKind};
use spirv_opt_core::operand::position_of;
use spirv_opt_core::{Effects, Id, Inst, IrContext, Op, StorageClass, View};

bitflags::bitflags! {
    /// The [`Effects`] of one instruction in its module.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub(crate) struct Behavior: u32 {
        const READS = Effects::READS.bits();
        const WRITES = Effects::WRITES.bits();
        const CONVERGENT = Effects::CONVERGENT.bits();
        const PARTIAL = Effects::PARTIAL.bits();
        /// Each execution counts, and so does its order among others that do.
        const OBSERVED = 1 << 16;
    }
}

impl Behavior {
    /// Whether the instruction can be deleted when its result is unused.
    #[inline]
    pub(crate) fn is_removable(self) -> bool {
        !self.intersects(Self::WRITES | Self::OBSERVED)
    }

    /// Whether equal operands give an equal result, wherever it runs.
    #[inline]
    pub(crate) fn is_pure(self) -> bool {
        Self::PARTIAL.contains(self)
    }
}

#[inline(always)]
pub(crate) fn behavior(ctx: &IrContext, facts: &Facts, inst: Inst) -> Behavior {
    let op = ctx.op(inst);
    let only_computes =
        op.effects().is_pure() && op.class() != Class::Image && op != Op::ImageTexelPointer;
    let is_plain_load = || op == Op::Load && !facts.hazards.any && ctx.operands(inst).len() == 1;
    if (only_computes && !facts.hazards.on_values) || is_plain_load() {
        Behavior::from_bits_retain(op.effects().bits())
    } else {
        behavior_beyond_opcode(ctx, facts, inst)
    }
}

fn behavior_beyond_opcode(ctx: &IrContext, facts: &Facts, inst: Inst) -> Behavior {
    let listed = ctx.effects(inst);
    let mut behavior = Behavior::from_bits_retain(listed.bits());
    // Before legalization, the image may be one that was copied into a variable.
    if ctx.op(inst) == Op::ImageTexelPointer
        && matches!(
            ctx.storage_class_of(ctx.pointer(inst)),
            Some(StorageClass::Function | StorageClass::Private)
        )
    {
        behavior |= Behavior::READS;
    }
    if facts.hazards.any && !listed.is_all() {
        behavior | hidden_behavior(ctx, facts, inst)
    } else {
        behavior
    }
}

/// Whether `inst` can be deleted when its result is unused.
#[inline(always)]
pub(crate) fn may_remove(ctx: &IrContext, facts: &Facts, inst: Inst) -> bool {
    behavior(ctx, facts, inst).is_removable()
}

/// Whether the value of `inst` follows from its opcode and operands, so that it can be computed here.
pub(crate) fn may_evaluate(ctx: &IrContext, inst: Inst) -> bool {
    ctx.effects(inst).is_pure() && computes_as_written(ctx, ctx.result(inst))
}

/// The local variable that the store or copy `inst` writes, if that is all that it does.
#[inline]
pub(crate) fn local_written_by(ctx: &IrContext, facts: &Facts, inst: Inst) -> Option<Id> {
    let is_plain = match ctx.view(inst) {
        View::Store { access, .. } => is_plain(access),
        View::CopyMemory { access, .. } => is_plain_copy(access),
        _ => false,
    };
    let variable = root(ctx, ctx.pointer(inst));
    let is_local =
        matches!(ctx.view_def(variable), View::Variable { class: StorageClass::Function, .. });
    (is_plain && is_local && !behavior(ctx, facts, inst).contains(Behavior::OBSERVED))
        .then_some(variable)
}

/// A second mask, for the source, follows the first and its alignment.
fn is_plain_copy(access: &[u32]) -> bool {
    let has_alignment =
        access.first().is_some_and(|it| MemoryAccess(*it).has(MemoryAccess::Aligned));
    is_plain(access) && is_plain(access.get(1 + usize::from(has_alignment)..).unwrap_or_default())
}

/// What the table of opcodes cannot know.
#[inline(never)]
fn hidden_behavior(ctx: &IrContext, facts: &Facts, inst: Inst) -> Behavior {
    let (op, result) = (ctx.op(inst), ctx.result(inst));
    if facts.hazards.unknown_decorations && is_pinned(ctx, result) {
        return Behavior::all();
    }
    let mut hidden = Behavior::empty();
    if facts.hazards.tangled_types {
        hidden |= cooperative_behavior(ctx, inst);
    }
    if op.class() == Class::Image {
        hidden |= texel_behavior(ctx, facts, inst);
    } else if ctx.effects(inst).intersects(Effects::READS | Effects::WRITES) {
        hidden.set(Behavior::OBSERVED, is_observed_access(ctx, facts, inst));
    }
    hidden
}

/// All invocations of a scope compute a cooperative matrix together. Each can pass one on, and take
/// its own elements out, by itself. How many those are is known only at run time.
fn cooperative_behavior(ctx: &IrContext, inst: Inst) -> Behavior {
    let is_matrix = |ty: Id| {
        matches!(ctx.def_op(ty), Op::TypeCooperativeMatrixKHR | Op::TypeCooperativeMatrixNV)
    };
    match ctx.view(inst) {
        View::Extract { composite, path: [outer @ .., _] }
            if is_matrix(ctx.type_at(ctx.type_of(composite), outer)) =>
        {
            Behavior::PARTIAL
        }
        View::Extract { .. } | View::Load { .. } | View::CopyObject { .. } => Behavior::empty(),
        _ if is_matrix(ctx.result_type(inst)) && !matches!(ctx.op(inst), Op::Phi | Op::Undef) => {
            Behavior::CONVERGENT | Behavior::PARTIAL
        }
        _ => Behavior::empty(),
    }
}

fn is_observed_access(ctx: &IrContext, facts: &Facts, inst: Inst) -> bool {
    let ordering = MemoryAccess::MakePointerAvailable
        | MemoryAccess::MakePointerVisible
        | MemoryAccess::Volatile;
    let mask = facts.hazards.memory_model.then(|| mask_of(ctx, inst, OperandKind::MemoryAccess));
    // Of a store, only the first operand is accessed. The second may be a pointer that it writes.
    let accessed =
        ctx.id_operands(inst).take(if ctx.op(inst) == Op::Store { 1 } else { usize::MAX });
    let mut pointers = accessed.filter(|id| ctx.storage_class_of(*id).is_some());
    mask.is_some_and(|mask| MemoryAccess(mask).has(ordering))
        || (facts.hazards.volatile && pointers.any(|pointer| is_volatile(ctx, facts, pointer)))
}

/// The table takes sampled images for constant, and all images for not volatile.
fn texel_behavior(ctx: &IrContext, facts: &Facts, inst: Inst) -> Behavior {
    let Some(_) = position_of(ctx.op(inst), OperandKind::ImageOperands) else {
        return Behavior::empty();
    };
    let operands = ImageOperands(mask_of(ctx, inst, OperandKind::ImageOperands));
    let [image] = ctx.ids(inst);
    let variable = variable_of_handle(ctx, image);
    let is_volatile =
        facts.hazards.volatile && variable.is_none_or(|it| has_role(ctx, it, Role::Volatility));
    let is_aliased =
        facts.hazards.has_aliased && variable.is_none_or(|it| facts.hazards.aliased.contains(it));
    if is_volatile || operands.has(ImageOperands::VolatileTexel | ImageOperands::MakeTexelVisible) {
        Behavior::READS | Behavior::OBSERVED
    } else if is_aliased || operands.has(ImageOperands::NonPrivateTexel) {
        Behavior::READS
    } else {
        Behavior::empty()
    }
}

fn mask_of(ctx: &IrContext, inst: Inst, kind: OperandKind) -> u32 {
    position_of(ctx.op(inst), kind).and_then(|it| ctx.operands(inst).get(it).copied()).unwrap_or(0)
}
