//! The size of a workgroup, where it is known before specialization.

use spirv_opt_core::operand::TARGET;
use spirv_opt_core::{BuiltIn, Decoration, ExecutionMode, Id, IrContext, Section, View};

/// The invocations along each axis, if every entry point has the same.
pub(crate) fn workgroup_size(ctx: &IrContext) -> Option<[u32; 3]> {
    let roots = ctx.root_functions();
    // An exported function may run in a workgroup of any size.
    if roots.iter().any(|it| ctx.is_exported(*it)) {
        return None;
    }
    let constants = |ids: &[u32]| match *ids {
        [x, y, z] => {
            let [x, y, z] = [x, y, z].map(|id| ctx.constant_u32(Id::new(id)));
            Some([x?, y?, z?])
        }
        _ => None,
    };
    let globals = ctx.section(Section::Globals).map(|inst| ctx.result(inst));
    let overrides = |id: &Id| {
        !ctx.def_op(*id).is_variable() && built_in(ctx, *id) == Some(BuiltIn::WorkgroupSize)
    };
    let mut overriding = globals.filter(overrides).map(|it| constants(ctx.def_operands(it)));
    if let Some(first) = overriding.next() {
        // Linking may leave several, and nothing says which one counts.
        return first.filter(|size| !size.contains(&0) && overriding.all(|it| it == first));
    }
    let (mut size, mut stated) = (None, Vec::new());
    for inst in ctx.section(Section::ExecutionModes) {
        let &[_function, mode, ref axes @ ..] = ctx.operands(inst) else { continue };
        let axes = match ExecutionMode(mode) {
            ExecutionMode::LocalSize => axes.try_into().ok()?,
            ExecutionMode::LocalSizeId => constants(axes)?,
            _ => continue,
        };
        (*size.get_or_insert(axes) == axes).then_some(())?;
        stated.push(ctx.id_at(inst, TARGET));
    }
    stated.sort_unstable();
    let all_state_it = roots.iter().all(|it| stated.binary_search(it).is_ok());
    size.filter(|size| all_state_it && !size.contains(&0))
}

pub(super) fn built_in(ctx: &IrContext, id: Id) -> Option<BuiltIn> {
    ctx.decoration_value(id, Decoration::BuiltIn).map(BuiltIn)
}

/// The built-in input that `value` is read from, and which component of it, if only one.
pub(crate) fn built_in_read(ctx: &IrContext, value: Id) -> Option<(BuiltIn, Option<u32>)> {
    let (load, extracted) = match ctx.view_def(value) {
        View::Extract { composite, path: &[lane] } => (composite, Some(lane)),
        _ => (value, None),
    };
    let View::Load { pointer, .. } = ctx.view_def(load) else { return None };
    match ctx.view_def(pointer) {
        View::AccessChain { base, indices: &[lane] } if extracted.is_none() => {
            Some((built_in(ctx, base)?, Some(ctx.constant_u32(Id::new(lane))?)))
        }
        _ => Some((built_in(ctx, pointer)?, extracted)),
    }
}
