//! Removes the outputs that the next stage does not read.
//!
//! Stores go scalar by scalar. A declaration goes only whole, and only once the next stage has none
//! in its place, so that the two interfaces still match.

use super::access::{Access, Kind};
use super::interface::{Interface, Slot, Variable};
use crate::edit::interfaces::replace_in_interfaces;
use crate::edit::storage_class::{fix_storage_class, set_storage_class};
use rustc_hash::{FxHashMap, FxHashSet};
use spirv_opt_core::{Decoration, ExecutionModel, Id, IrContext, StorageClass, Version};

/// Removes the inputs that nothing accesses, and returns whether there were any.
pub(super) fn remove_unread_inputs(ctx: &mut IrContext, inputs: &Interface) -> bool {
    let revision = ctx.revision();
    for input in
        inputs.variables.iter().filter(|input| input.accesses.is_empty() && !input.is_observed)
    {
        remove(ctx, input.id);
    }
    ctx.revision() != revision
}

/// Removes what `outputs` has and `inputs` does not read, and returns whether there was any.
pub(super) fn remove_unread_outputs(
    ctx: &mut IrContext,
    outputs: &Interface,
    inputs: &Interface,
) -> bool {
    let revision = ctx.revision();
    let used_inputs =
        || inputs.variables.iter().filter(|input| !input.accesses.is_empty() || input.is_observed);
    let declared: FxHashSet<Slot> = used_inputs().flat_map(Variable::slots).collect();
    let read: FxHashSet<Slot> = used_inputs().flat_map(Variable::read_slots).collect();

    let mut any_is_private = false;
    for output in &outputs.variables {
        remove_unread_stores(ctx, output, |slot| read.contains(&slot));
        if output.is_observed || output.slots().any(|slot| declared.contains(&slot)) {
            continue;
        }
        if !output.accesses.iter().any(Access::may_read) {
            remove(ctx, output.id);
        } else if can_be_private(ctx, outputs.model, output) {
            make_private(ctx, output.id);
            any_is_private = true;
        }
    }
    if any_is_private {
        ctx.order_globals();
        fix_storage_class(ctx);
    }
    ctx.revision() != revision
}

/// Removes the stores to `output` that nothing reads: not the next stage, for which `is_read`
/// answers, nor its own stage, nor another observer.
pub(super) fn remove_unread_stores(
    ctx: &mut IrContext,
    output: &Variable,
    is_read: impl Fn(Slot) -> bool,
) {
    if output.is_observed {
        return;
    }
    let read_back: FxHashSet<Slot> = output.read_slots().collect();
    for store in output.accesses.iter().filter(|access| !access.may_read()) {
        if !output.slots_of(store).any(|slot| is_read(slot) || read_back.contains(&slot)) {
            ctx.kill_inst(store.inst);
        }
    }
}

/// Removes `variable`, which nothing accesses, with the access chains into it.
fn remove(ctx: &mut IrContext, variable: Id) {
    unlist(ctx, variable);
    let mut pending = vec![variable];
    while let Some(pointer) = pending.pop() {
        pending.extend(ctx.strong_uses(pointer).map(|it| ctx.result(it.inst)));
        ctx.kill_def(pointer);
    }
}

fn unlist(ctx: &mut IrContext, variable: Id) {
    replace_in_interfaces(ctx, &FxHashMap::from_iter([(variable, Vec::new())]));
}

/// Tessellation control invocations read each other's outputs, and a block cannot be private.
fn can_be_private(ctx: &IrContext, model: ExecutionModel, output: &Variable) -> bool {
    model != ExecutionModel::TessellationControl
        && !output.has(ctx, Decoration::Block)
        && output.accesses.iter().all(|access| access.kind != Kind::Other)
        && output.scalars.iter().all(|(_, format)| format.width >= 32)
}

fn make_private(ctx: &mut IrContext, variable: Id) {
    set_storage_class(ctx, variable, StorageClass::Private);
    ctx.remove_decorations(variable, |it| it.kind != Decoration::RelaxedPrecision);
    if ctx.version() < Version::new(1, 4) {
        unlist(ctx, variable);
    }
}
