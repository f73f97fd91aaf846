//! Removes capabilities and extensions that nothing in the module needs.
//!
//! The grammar says which capabilities and extensions enable each opcode and enumerant, but some
//! also allow things that only the prose of a specification describes. So a capability is removed
//! only if it is [`TRACEABLE`], and an extension only if it brings such a capability.

mod narrow;
mod needs;
mod traceable;

use crate::edit::sweep::kill_in_section;
use needs::Needs;
use spirv_opt_core::operand::NAME;
use spirv_opt_core::{Capability, IrContext, Op, Result, Section};
use std::collections::VecDeque;
use traceable::TRACEABLE;

pub(super) fn run(ctx: &mut IrContext) -> Result<()> {
    let mut needs = Needs::of(ctx);
    let is_needed = |it: &Capability| !TRACEABLE.contains(it) || needs.has_capability(*it);
    let needed: Vec<Capability> = available(ctx).into_iter().filter(is_needed).collect();
    kill_in_section(ctx, Section::Capabilities, |ctx, inst| {
        let &[declared] = ctx.operands(inst) else { return false };
        ctx.op(inst) == Op::Capability && !needed.contains(&Capability(declared))
    });
    // One that is needed may have been only implied, by one that went.
    needed.into_iter().for_each(|capability| ctx.add_capability(capability));

    for info in available(ctx).into_iter().filter_map(Capability::info) {
        needs.add_extensions_of(info);
    }
    let traceable = || TRACEABLE.iter().filter_map(|it| it.info()).flat_map(|it| it.extensions());
    kill_in_section(ctx, Section::Extensions, |ctx, inst| {
        let name = ctx.string_at(inst, NAME);
        ctx.op(inst) == Op::Extension
            && !needs.has_extension(&name)
            && traceable().any(|it| it == name)
    });
    Ok(())
}

/// The declared capabilities, then those that they imply.
fn available(ctx: &IrContext) -> Vec<Capability> {
    let mut found = Vec::new();
    let mut pending: VecDeque<Capability> = ctx.capabilities().collect();
    while let Some(capability) = pending.pop_front() {
        if !found.contains(&capability) {
            found.push(capability);
            pending.extend(capability.info().map_or(&[][..], |info| info.capabilities()));
        }
    }
    found
}
