//! The functions that can be run from outside a module.

use spirv_opt_core::{Decoration, ExecutionModel, Id, IrContext};

/// An entry point or an exported function.
#[derive(Clone, Debug)]
pub(crate) struct Entry {
    pub name: String,
    /// An exported function has none.
    pub model: Option<ExecutionModel>,
    pub function: Id,
}

impl Entry {
    pub fn all(ctx: &IrContext) -> Vec<Entry> {
        let points = ctx.entry_points().into_iter();
        let points =
            points.map(|it| Entry { name: it.name, model: Some(it.model), function: it.function });
        let exports = ctx.functions().filter(|it| ctx.is_exported(*it)).filter_map(|function| {
            Some(Entry { name: linkage_name(ctx, function)?, model: None, function })
        });
        points.chain(exports).collect()
    }

    /// Whether its invocations run in groups that share memory and barriers.
    pub fn has_workgroup(&self) -> bool {
        use ExecutionModel as M;
        matches!(self.model, Some(M::GLCompute | M::Kernel | M::TaskEXT | M::TaskNV))
            || self.shares_outputs()
    }

    /// Whether the invocations of a group write the same output variables.
    pub fn shares_outputs(&self) -> bool {
        use ExecutionModel as M;
        matches!(self.model, Some(M::TessellationControl | M::MeshEXT | M::MeshNV))
    }
}

pub(crate) fn linkage_name(ctx: &IrContext, id: Id) -> Option<String> {
    let linkage = ctx.decorations_of_kind(id, Decoration::LinkageAttributes).next()?;
    Some(spirv_opt_core::grammar::decode_string(linkage.parameters).0)
}
