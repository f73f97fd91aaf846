//! Resources that are chosen at run time, which Vulkan lets no variable, phi or select hold.
//!
//! Each such holder gets a *ticket* instead: a few integers that tell where the resource came from.
//! Where the resource is used, it is fetched again from there. If it is always an element of one
//! array the ticket is its index. Otherwise, and for a few fixed elements, a switch on the ticket goes
//! around the use.
//!
//! ```text
//! t = c ? a : all[i];          ticket = c ? (0, 0) : (i, 1);
//! x = read(t);          ->     switch (ticket.y) { 0: x = read(a); 1: x = read(all[ticket.x]); }
//! ```
//!
//! A derivative stays defined in the switch, because Vulkan requires all invocations to use the same
//! resource unless it is `NonUniform`. One that is, and needs a switch, is left alone.

mod origins;
mod uses;
mod web;

use crate::analysis::Facts;
use crate::analysis::legality::may_repeat;
use crate::edit::prune::prune;
use crate::edit::values::new_local;
use crate::engine::budget;
use crate::engine::memory::{Promote, demote_handle_phis, promote_variables};
use origins::Tickets;
use spirv_opt_core::operand::POINTER;
use spirv_opt_core::{At, Capability, Id, Inst, IrContext, Op, StorageClass, View};
use uses::Uses;
use web::Web;

/// Resolves all the choices in `function` or none, and returns which. Simplify it afterwards.
pub(crate) fn resolve_choices(ctx: &mut IrContext, facts: &Facts, function: Id) -> bool {
    if !facts.structured
        || Web::seeds(ctx, facts, function).next().is_none()
        || ctx.has_capability(Capability::BindlessTextureNV)
    {
        return false;
    }
    // As values, the images show which of the stores each use can see.
    let is_promoted = load_for_texel_pointers(ctx, function)
        && promote_variables(ctx, facts, function, Promote::EvenHandles);
    let is_resolved = resolve(ctx, facts, function).is_some();
    if is_promoted && !is_resolved {
        demote_handle_phis(ctx, facts, function);
    }
    point_for_texel_pointers(ctx, facts, function);
    prune(ctx, function);
    is_resolved
}

fn resolve(ctx: &mut IrContext, facts: &Facts, function: Id) -> Option<()> {
    let web = Web::find(ctx, facts, function)?;
    let tickets = Tickets::new(ctx, facts, &web)?;
    let uses = Uses::find(ctx, facts, function, &web, &tickets)?;
    let types = web.ticket_types(ctx, facts, tickets.ty)?;
    budget::spend(ctx, uses.size, "choices of resources were not resolved").then_some(())?;
    // Tickets first: an index that they carry may be the result of a use, which gets a new id.
    web.hold_tickets(ctx, &types, &tickets);
    uses.fetch_again(ctx, &tickets);
    Some(())
}

/// `OpImageTexelPointer` is the one use of an image that takes its variable. For the time being,
/// this gives it the image of a local one, like every other use. Returns whether there were any.
fn load_for_texel_pointers(ctx: &mut IrContext, function: Id) -> bool {
    let mut texels = texel_pointers(ctx, function);
    texels.retain(|it| ctx.storage_class_of(ctx.pointer(*it)) == Some(StorageClass::Function));
    for &texel in &texels {
        let pointer = ctx.pointer(texel);
        let image = ctx.emit(At::Before(texel), Op::Load, ctx.pointee_of(pointer), [pointer]);
        ctx.set_operand(texel, POINTER, image);
    }
    !texels.is_empty()
}

/// Undoes [`load_for_texel_pointers`], with the variable that the image is now loaded from.
fn point_for_texel_pointers(ctx: &mut IrContext, facts: &Facts, function: Id) {
    for texel in texel_pointers(ctx, function) {
        let image = ctx.pointer(texel);
        if ctx.storage_class_of(image).is_some() {
            continue;
        } else if let (Some(load), View::Load { pointer, .. }) =
            (ctx.def(image), ctx.view_def(image))
            && (may_repeat(ctx, facts, load) || ctx.prev(texel) == Some(load))
        {
            ctx.set_operand(texel, POINTER, pointer);
            if ctx.is_unused(image) {
                ctx.kill_def(image);
            }
        } else {
            let local = new_local(ctx, function, ctx.type_of(image), None);
            ctx.insert(At::Before(texel), Op::Store, [local, image]);
            ctx.set_operand(texel, POINTER, local);
        }
    }
}

fn texel_pointers(ctx: &IrContext, function: Id) -> Vec<Inst> {
    ctx.body(function).filter(|inst| ctx.op(*inst) == Op::ImageTexelPointer).collect()
}
