//! Moves resources up until no entry point uses two at one binding.

use super::binding::{describe, descriptors};
use crate::analysis::types::element_of;
use crate::analysis::usage::Usage;
use rustc_hash::FxHashMap;
use spirv_opt_core::{Decoration, Error, Id, IrContext, Result, Type};

pub(super) fn run(ctx: &mut IrContext) -> Result<()> {
    let usage = Usage::new(ctx, |variable| ctx.has_decoration(variable, Decoration::Binding));
    let mut users_of = FxHashMap::<Id, Vec<Id>>::default();
    for entry_point in ctx.entry_points() {
        for global in usage.globals_of(ctx, entry_point.function, Vec::new()) {
            users_of.entry(global).or_default().push(entry_point.function);
        }
    }
    let is_sampler = |variable| ctx.ty(element_of(ctx, variable)) == Type::Sampler;
    let mut descriptors = descriptors(ctx);
    descriptors
        .sort_by_cached_key(|&(variable, binding)| (binding, is_sampler(variable), variable));

    // By entry point and set, the lowest number above all that are taken.
    let mut first_free = FxHashMap::<(Id, u32), u64>::default();
    for (variable, binding) in descriptors {
        let Some(users) = users_of.get(&variable) else { continue };
        let floors = users.iter().filter_map(|user| first_free.get(&(*user, binding.set)));
        let number = floors.copied().fold(binding.number.into(), u64::max);
        first_free.extend(users.iter().map(|user| ((*user, binding.set), number + 1)));
        let number = u32::try_from(number).map_err(|_| {
            Error::refused(format!("no binding number is left for {}", describe(ctx, variable)))
        })?;
        if number != binding.number {
            ctx.remove_decorations(variable, |it| it.kind == Decoration::Binding);
            ctx.decorate(variable, Decoration::Binding, &[number]);
        }
    }
    Ok(())
}
