//! Makes each entry point list the variables that it uses.

use crate::analysis::legality::{Observer, observer};
use crate::analysis::usage::Usage;
use rustc_hash::{FxHashMap, FxHashSet};
use spirv_opt_core::{Id, IdSet, IrContext, StorageClass, Version};

/// Removes from each interface the variables that its entry point does not use, outputs included,
/// and adds those that it lacks. What the pipeline sees without any code stays, and so does what a
/// `preserve_` option keeps.
pub(crate) fn remove_unused_interface_variables(ctx: &mut IrContext) {
    update_interfaces(ctx, |observer| observer == Observer::Outside);
}

/// [`remove_unused_interface_variables`], which leaves the unused outputs listed.
pub(crate) fn remove_unobserved_interface_variables(ctx: &mut IrContext) {
    update_interfaces(ctx, |observer| observer != Observer::Nobody);
}

fn update_interfaces(ctx: &mut IrContext, keep: impl Fn(Observer) -> bool) {
    let entry_points = ctx.entry_points();
    let listed: IdSet = entry_points.iter().flat_map(|it| it.interface.iter().copied()).collect();
    let usage = Usage::new(ctx, |id| listed.contains(id) || belongs_in_interface(ctx, id));
    for entry_point in entry_points {
        let stays_unused =
            |variable: &Id| ctx.options().preserve_interface || keep(observer(ctx, *variable));
        let kept = entry_point.interface.iter().copied().filter(stays_unused).collect();
        let used = usage.globals_of(ctx, entry_point.function, kept);
        let mut unlisted: FxHashSet<Id> = used.iter().copied().collect();
        let needed = used.into_iter().filter(|id| belongs_in_interface(ctx, *id));
        let candidates = entry_point.interface.iter().copied().chain(needed);
        let interface: Vec<Id> = candidates.filter(|id| unlisted.remove(id)).collect();
        ctx.set_interface(entry_point.inst, interface);
    }
}

/// In every interface, puts in place of each key of `parts` its parts, and theirs in turn.
pub(crate) fn replace_in_interfaces(ctx: &mut IrContext, parts: &FxHashMap<Id, Vec<Id>>) {
    for entry_point in ctx.entry_points() {
        let mut pending = entry_point.interface;
        let mut reversed = Vec::new();
        while let Some(variable) = pending.pop() {
            match parts.get(&variable) {
                Some(parts) => pending.extend(parts),
                None => reversed.push(variable),
            }
        }
        ctx.set_interface(entry_point.inst, reversed.into_iter().rev());
    }
}

/// Whether `id` is a variable that an entry point which uses it has to list.
pub(crate) fn belongs_in_interface(ctx: &IrContext, id: Id) -> bool {
    ctx.def_op(id).is_variable()
        && (ctx.version() >= Version::new(1, 4)
            || matches!(ctx.storage_class_of(id), Some(StorageClass::Input | StorageClass::Output)))
}
