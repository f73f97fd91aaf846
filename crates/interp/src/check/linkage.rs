//! The variables that the two modules offer to a linker.

use crate::entry::{linkage_name, linkage_type};
use spirv_opt_core::grammar::LinkageType;
use spirv_opt_core::{Decoration, IrContext};
use std::collections::{BTreeMap, BTreeSet};

/// The linkage type of each linked variable, by name. Kernels import their built-ins in name only.
fn linked_variables(ctx: &IrContext) -> BTreeMap<String, LinkageType> {
    ctx.global_variables()
        .filter(|variable| !ctx.has_decoration(*variable, Decoration::BuiltIn))
        .filter_map(|variable| linkage_name(ctx, variable).zip(linkage_type(ctx, variable)))
        .collect()
}

/// The names of the variables that both modules link, or else that of an export that is lost.
pub(super) fn common_variables(
    before: &IrContext,
    after: &IrContext,
) -> Result<BTreeSet<String>, String> {
    let (kept, mut common) = (linked_variables(after), BTreeSet::new());
    for (name, linkage) in linked_variables(before) {
        if kept.get(&name) == Some(&linkage) {
            common.insert(name);
        } else if !matches!(linkage, LinkageType::Import | LinkageType::LinkOnceODR) {
            return Err(name);
        }
    }
    Ok(common)
}
