//! Whether a variable may become values, or be laid out in another way.

use super::behavior::{Behavior, behavior};
use super::decorations::is_pinned;
use super::memory::is_volatile;
use crate::analysis::Facts;
use crate::analysis::facts::Contents;
use crate::analysis::pointers::{Accesses, literal_path, path};
use spirv_opt_core::{Decoration, Id, IrContext};

/// Whether the loads and stores of `variable` may be split, joined, moved to other memory or dropped.
pub(crate) fn may_reshape(ctx: &IrContext, facts: &Facts, variable: Id) -> bool {
    let hazards = &facts.hazards;
    let has_own_meaning = (hazards.volatile && is_volatile(ctx, facts, variable))
        || (hazards.unknown_decorations && is_pinned(ctx, variable));
    if has_own_meaning {
        return false;
    } else if !(facts.physical || hazards.unknown_decorations || hazards.volatile_locals) {
        return true;
    }
    // What reaches the variable in any other way may step from one part to the next.
    let Some(accesses) = Accesses::with_texel_pointers(ctx, variable) else {
        return !facts.physical;
    };
    let is_in_bounds =
        |pointer: Id| literal_path(ctx, ctx.pointee_of(variable), &path(ctx, pointer).1).is_some();
    let mut all = accesses.loads.iter().chain(&accesses.stores).chain(&accesses.chains);
    all.all(|inst| !behavior(ctx, facts, *inst).contains(Behavior::OBSERVED))
        && (!facts.physical || accesses.chains.iter().all(|chain| is_in_bounds(ctx.result(*chain))))
}

/// Whether the contents of `variable` may be handled as values instead.
pub(crate) fn may_promote(ctx: &IrContext, facts: &Facts, variable: Id) -> bool {
    let contents = facts.contents(ctx, ctx.pointee_of(variable));
    !contents.intersects(Contents::STATEFUL | Contents::STORAGE_ONLY)
        && may_reshape(ctx, facts, variable)
}

/// Whether a store may take the place of the initializer of `variable`. If not, it never changes.
pub(crate) fn may_store_to(ctx: &IrContext, variable: Id) -> bool {
    !ctx.has_decoration(variable, Decoration::NonWritable)
}
