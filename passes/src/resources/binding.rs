//! What the resource passes share: bindings, arguments and messages.

use spirv_opt_core::{Decoration, Error, ErrorKind, Id, Inst, IrContext, Result};

/// Where a resource is bound.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Binding {
    pub(super) set: u32,
    pub(super) number: u32,
}

impl Binding {
    pub(super) fn of(ctx: &IrContext, variable: Id) -> Option<Self> {
        Some(Self {
            set: ctx.decoration_value(variable, Decoration::DescriptorSet)?,
            number: ctx.decoration_value(variable, Decoration::Binding)?,
        })
    }
}

/// The variables that have a descriptor set and a binding.
pub(super) fn descriptors(ctx: &IrContext) -> Vec<(Id, Binding)> {
    ctx.global_variables().filter_map(|it| Some((it, Binding::of(ctx, it)?))).collect()
}

/// Changes the number that ends `decoration`.
pub(super) fn set_value(ctx: &mut IrContext, decoration: Inst, value: u32) {
    ctx.set_operand(decoration, ctx.operands(decoration).len() - 1, value);
}

/// The two decimal numbers of `text`, which has the `form` `A:B`.
pub(super) fn parse_pair(text: &str, form: &str) -> Result<(u32, u32)> {
    let pair = text.split_once(':').and_then(|(a, b)| Some((a.parse().ok()?, b.parse().ok()?)));
    pair.ok_or_else(|| Error::new(ErrorKind::Usage, format!("expected {form}, found {text:?}")))
}

/// How a message refers to `id`: by its name too, if it has one.
pub(super) fn describe(ctx: &IrContext, id: Id) -> String {
    match ctx.name(id).filter(|name| !name.is_empty()) {
        Some(name) => format!("{id} ({name:?})"),
        None => id.to_string(),
    }
}
