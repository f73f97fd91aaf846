//! One mark and sweep over everything outside of functions.

use crate::analysis::legality::matters_unused;
use crate::edit::interfaces::remove_unobserved_interface_variables;
use spirv_opt_core::operand::FORWARD_POINTER;
use spirv_opt_core::{DebugOp, Id, IdSet, Inst, IrContext, Location, Op, Section};

/// Removes the types, constants, variables, strings, imports and debug info that no function needs,
/// and takes unused variables other than outputs out of the interfaces.
pub(crate) fn remove_dead_declarations(ctx: &mut IrContext) {
    remove_unobserved_interface_variables(ctx);
    let mut marker =
        Marker { live: IdSet::new(), pending: Vec::new(), last_location: Location::default() };
    for section in Section::ALL {
        for inst in ctx.section(*section) {
            if !is_removable(ctx, inst) {
                marker.mark(ctx, ctx.result(inst));
                marker.mark_operands(ctx, inst);
            } else if is_used_by_code(ctx, ctx.result(inst)) {
                marker.mark(ctx, ctx.result(inst));
            }
        }
    }
    if ctx.has_attached_locations() {
        let code = ctx.functions().flat_map(|function| ctx.body(function));
        code.for_each(|inst| marker.mark_location(ctx, ctx.location(inst)));
    }
    while let Some(inst) = marker.pending.pop() {
        marker.mark_operands(ctx, inst);
        for &annotation in ctx.annotations(ctx.result(inst)) {
            ctx.id_operands(annotation)
                .skip(1)
                .filter(|_| ctx.as_decoration(annotation).is_some())
                .for_each(|id| marker.mark(ctx, id));
        }
    }

    let sections = [Section::Imports, Section::Sources, Section::Globals];
    let is_dead = |inst: &Inst| {
        let declared = if ctx.op(*inst) == Op::TypeForwardPointer {
            ctx.id_at(*inst, FORWARD_POINTER)
        } else {
            ctx.result(*inst)
        };
        declared != Id::NONE && !marker.live.contains(declared)
    };
    let dead: Vec<Inst> =
        sections.into_iter().flat_map(|section| ctx.section(section)).filter(is_dead).collect();
    // Users go first, or the context would repair debug info that is about to go.
    dead.into_iter().rev().for_each(|inst| ctx.kill_inst(inst));
}

/// Whether something in a function, or a decoration of that, refers to `id`. Asking this of each
/// declaration takes far less time than reading all the code.
fn is_used_by_code(ctx: &IrContext, id: Id) -> bool {
    ctx.strong_uses(id).any(|place| {
        let decorated = ctx.as_decoration(place.inst).and_then(|it| ctx.def(it.target));
        ctx.function_of(decorated.unwrap_or(place.inst)).is_some()
    })
}

/// Whether `inst` stays only if something that stays refers to it.
#[inline]
fn is_removable(ctx: &IrContext, inst: Inst) -> bool {
    let (op, id) = (ctx.op(inst), ctx.result(inst));
    if !ctx.is_global(inst) {
        let is_annotation = matches!(Section::of(op), Section::Names | Section::Annotations);
        return matches!(op, Op::String | Op::ExtInstImport)
            || (is_annotation && op != Op::DecorationGroup);
    }

    match ctx.debug_op(inst) {
        Some(op) => !matches!(
            op,
            DebugOp::CompilationUnit
                | DebugOp::Source
                | DebugOp::SourceContinued
                | DebugOp::EntryPoint
                | DebugOp::GlobalVariable
                | DebugOp::BuildIdentifier
                | DebugOp::StoragePath
                | DebugOp::ImportedEntity
                | DebugOp::MacroDef
                | DebugOp::MacroUndef
        ),
        None => {
            let declares =
                op.is_variable() || op.is_constant() || op.is_spec_constant() || op.is_type();
            matches!(op, Op::Undef | Op::TypeForwardPointer)
                || (declares && !matters_unused(ctx, id))
        }
    }
}

struct Marker {
    live: IdSet,
    pending: Vec<Inst>,
    last_location: Location,
}

impl Marker {
    #[inline]
    fn mark(&mut self, ctx: &IrContext, id: Id) {
        if self.live.insert(id)
            && let Some(def) =
                ctx.def(id).filter(|def| ctx.is_global(*def) || !ctx.annotations(id).is_empty())
        {
            self.pending.push(def);
        }
    }

    #[inline]
    fn mark_operands(&mut self, ctx: &IrContext, inst: Inst) {
        self.mark(ctx, ctx.result_type(inst));
        let describes = ctx.debug_op(inst).is_some();
        for (index, (word, is_id)) in ctx.operands(inst).iter().zip(ctx.id_mask(inst)).enumerate() {
            if *is_id && !(describes && ctx.is_weak_operand(inst, index)) {
                self.mark(ctx, Id::new(*word));
            }
        }
        self.mark_location(ctx, ctx.location(inst));
    }

    #[inline]
    fn mark_location(&mut self, ctx: &IrContext, location: Location) {
        if std::mem::replace(&mut self.last_location, location) == location {
            return;
        }
        for marker in location.line.into_iter().chain(location.scope) {
            self.mark(ctx, ctx.result_type(marker));
            ctx.id_operands(marker).for_each(|id| self.mark(ctx, id));
        }
    }
}
