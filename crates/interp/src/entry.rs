//! The functions that can be run from outside a module.

use spirv_opt_core::grammar::{FunctionParameterAttribute, LinkageType, decode_string};
use spirv_opt_core::{Decoration, ExecutionModel, Id, IrContext};

/// An entry point or an exported function.
#[derive(Clone, Debug)]
pub(crate) struct Entry {
    pub name: String,
    /// An exported function has none.
    pub model: Option<ExecutionModel>,
    pub function: Id,
    /// The variables that it lists.
    pub interface: Vec<Id>,
}

impl Entry {
    pub fn all(ctx: &IrContext) -> Vec<Entry> {
        let points = ctx.entry_points().into_iter().map(|point| Entry {
            name: point.name,
            model: Some(point.model),
            function: point.function,
            interface: point.interface,
        });
        let exports = ctx.functions().filter(|it| ctx.is_exported(*it)).filter_map(|function| {
            let name = linkage_name(ctx, function)?;
            Some(Entry { name, model: None, function, interface: Vec::new() })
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
    Some(decode_string(linkage.parameters).0)
}

pub(crate) fn linkage_type(ctx: &IrContext, id: Id) -> Option<LinkageType> {
    let linkage = ctx.decorations_of_kind(id, Decoration::LinkageAttributes).next()?;
    Some(LinkageType(*linkage.parameters.last()?))
}

/// Whether `parameter` has one of the `wanted` attributes.
pub(crate) fn has_attribute(
    ctx: &IrContext,
    parameter: Id,
    wanted: &[FunctionParameterAttribute],
) -> bool {
    let attributes = ctx.decorations_of_kind(parameter, Decoration::FuncParamAttr);
    attributes
        .flat_map(|decoration| decoration.parameters)
        .any(|value| wanted.contains(&FunctionParameterAttribute(*value)))
}
