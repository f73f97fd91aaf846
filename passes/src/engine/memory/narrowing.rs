//! Replaces the load of a composite with loads of the parts that are used.

use crate::analysis::Facts;
use crate::analysis::facts::Contents;
use crate::analysis::legality::{behavior, may_resize_load};
use crate::edit::values::speculate;
use spirv_opt_core::{At, Decoration, Id, Inst, IrContext, Op, Type, View};

/// Narrows the loads of structs and arrays of which less than the share `threshold` is used, and
/// those that hold handles, which no driver can load together.
pub(crate) fn narrow_loads(
    ctx: &mut IrContext,
    facts: &Facts,
    function: Id,
    threshold: f64,
) -> bool {
    narrow_where(ctx, facts, function, |ctx, load, extracts| {
        let ty = ctx.result_type(load);
        let mut used: Vec<u32> = extracts
            .iter()
            .filter_map(|it| match ctx.view(*it) {
                View::Extract { path, .. } => path.first().copied(),
                _ => None,
            })
            .collect();
        used.sort_unstable();
        used.dedup();
        let share = ctx.part_count(ty).map_or(0.0, |count| used.len() as f64 / f64::from(count));
        matches!(ctx.ty(ty), Type::Struct { .. } | Type::Array { .. })
            && (share < threshold || facts.contents(ctx, ty).contains(Contents::HANDLE))
    })
}

/// Narrows where that takes fewer instructions, or where it has to be done.
pub(crate) fn narrow_single_extracts(ctx: &mut IrContext, facts: &Facts, function: Id) -> bool {
    narrow_where(ctx, facts, function, |ctx, load, extracts| {
        let (pointer, ty) = (ctx.pointer(load), ctx.result_type(load));
        let has_own_chain =
            ctx.def_op(pointer).is_access_chain() && ctx.only_use(pointer).is_some();
        let is_aggregate = matches!(ctx.ty(ty), Type::Struct { .. } | Type::Array { .. });
        (extracts.len() == 1 && (has_own_chain || is_aggregate))
            || facts.contents(ctx, ty).contains(Contents::HANDLE)
    })
}

fn narrow_where(
    ctx: &mut IrContext,
    facts: &Facts,
    function: Id,
    wanted: impl Fn(&IrContext, Inst, &[Inst]) -> bool,
) -> bool {
    let mut changed = false;
    let mut extracts = Vec::new();
    for load in ctx.body(function).filter(|inst| ctx.op(*inst) == Op::Load).collect::<Vec<_>>() {
        let (pointer, whole) = (ctx.pointer(load), ctx.result(load));
        if ctx.is_unused(whole)
            || ctx.strong_uses(whole).any(|it| ctx.op(it.inst) != Op::CompositeExtract)
        {
            continue;
        }
        extracts.clear();
        extracts.extend(ctx.strong_uses(whole).map(|it| it.inst));
        extracts.sort_unstable();
        if !wanted(ctx, load, &extracts)
            || !may_resize_load(ctx, facts, load)
            || !extracts.iter().all(|extract| behavior(ctx, facts, *extract).is_empty())
        {
            continue;
        }
        extracts.iter().for_each(|extract| load_part(ctx, load, pointer, *extract));
        ctx.kill_inst(load);
        if ctx.def_op(pointer).is_access_chain() && ctx.is_unused(pointer) {
            ctx.kill_def(pointer);
        }
        changed = true;
    }
    changed
}

/// Turns `extract` into a load of its part, at the place of `load`.
fn load_part(ctx: &mut IrContext, load: Inst, pointer: Id, extract: Inst) {
    let (View::Extract { path, .. }, Some(class)) =
        (ctx.view(extract), ctx.storage_class_of(pointer))
    else {
        return;
    };
    let path = path.to_vec();
    let mut operands = match ctx.view_def(pointer) {
        View::AccessChain { .. } => ctx.def_operands(pointer).to_vec(),
        _ => vec![pointer.get()],
    };
    operands.extend(path.into_iter().map(|index| ctx.u32_constant(index).get()));
    let ty = ctx.pointer_type(class, ctx.result_type(extract));
    let part = ctx.emit(At::Before(load), Op::AccessChain, ty, operands);
    for (from, to) in [(pointer, part), (ctx.result(load), ctx.result(extract))] {
        ctx.clone_decorations(from, to, |it| it.kind == Decoration::NonUniform);
    }
    ctx.rewrite(extract, Op::Load, [part]);
    speculate(ctx, extract, At::Before(load));
}
