//! Turns module-scope variables into locals, which SSA construction can then remove.

use super::kill_rest;
use crate::analysis::Facts;
use crate::analysis::legality::{
    Observer, Region, is_called_from_outside, is_linked, may_forward, observer, region,
};
use crate::analysis::pointers::Accesses;
use crate::analysis::portability::starts_undefined;
use crate::edit::values::new_local;
use crate::edit::variable_info::{declare_former_global, global_description};
use rustc_hash::FxHashMap;
use spirv_opt_core::{
    At, Decoration, ExecutionModel, Id, IdSet, Inst, IrContext, Op, StorageClass, Type, Use, View,
};

/// Which functions may take over a `Private` variable.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Localize {
    /// Entry points, each of which runs once.
    IntoEntryPoints,
    /// Also any function that runs at most once, or that cannot see a value of an earlier call.
    IntoAnyFunction,
}

/// Gives each function that alone uses a `Private` variable a local in its place.
pub(crate) fn localize_privates(ctx: &mut IrContext, which: Localize) {
    let is_private = |id: &Id| {
        ctx.def_op(*id) == Op::Variable && ctx.storage_class_of(*id) == Some(StorageClass::Private)
    };
    let privates: Vec<Id> = ctx.global_variables().filter(is_private).collect();
    let entry_points = uncalled_entry_points(ctx);
    let recursive = match which {
        Localize::IntoEntryPoints => IdSet::new(),
        Localize::IntoAnyFunction => ctx.call_graph().recursive_functions().into_iter().collect(),
    };
    let mut localized = IdSet::new();
    // New variables go first, so this place in a function stays.
    let mut after_variables = FxHashMap::default();
    for variable in privates {
        let Some(accesses) =
            Accesses::with_texel_pointers(ctx, variable).filter(|_| is_internal(ctx, variable))
        else {
            continue;
        };
        let mut uses: Vec<(Id, Use)> = ctx
            .strong_uses(variable)
            .filter_map(|it| Some((ctx.function_of(it.inst)?, it)))
            .collect();
        uses.sort_by_key(|(function, _)| *function);
        let mut functions: Vec<Id> = uses.iter().map(|it| it.0).collect();
        functions.dedup();
        let may_take_over = |function: Id| {
            which == Localize::IntoAnyFunction
                && !recursive.contains(function)
                && keeps_nothing_between_calls(ctx, function, variable)
        };
        let is_allowed = accesses.stores.is_empty() && functions.len() == 1
            || functions.iter().all(|it| entry_points.contains(*it))
            || matches!(functions[..], [only] if may_take_over(only));
        if functions.is_empty() || !is_allowed {
            continue;
        }
        let View::Variable { initializer, .. } = ctx.view_def(variable) else { continue };
        let description = global_description(ctx, variable);
        retype_chains(ctx, &accesses);
        for (&function, uses) in functions.iter().zip(uses.chunk_by(|a, b| a.0 == b.0)) {
            let local = new_local(ctx, function, ctx.pointee_of(variable), initializer);
            ctx.clone_decorations(variable, local, |it| {
                matches!(it.kind, Decoration::RelaxedPrecision | Decoration::Volatile)
            });
            if let Some(name) = ctx.name(variable) {
                ctx.set_name(local, &name);
            }
            uses.iter().for_each(|it| ctx.set_use(it.1, local));
            if let Some(description) = description {
                let start = || ctx.block_start(ctx.entry_block(function).unwrap_or_default());
                let at = *after_variables.entry(function).or_insert_with(start);
                declare_former_global(ctx, description, local, at);
            }
        }
        localized.insert(variable);
        ctx.kill_def(variable);
    }
    for entry_point in ctx.entry_points() {
        ctx.set_interface(
            entry_point.inst,
            entry_point.interface.into_iter().filter(|it| !localized.contains(*it)),
        );
    }
}

/// Whether only the code of this module knows of `variable`.
fn is_internal(ctx: &IrContext, variable: Id) -> bool {
    !is_linked(ctx, variable) && observer(ctx, variable) == Observer::Nobody
}

fn uncalled_entry_points(ctx: &IrContext) -> IdSet {
    let functions = ctx.entry_points().into_iter().map(|it| it.function);
    functions
        .filter(|it| {
            !is_called_from_outside(ctx, *it)
                && ctx.strong_uses(*it).all(|it| ctx.block_of(it.inst).is_none())
        })
        .collect()
}

fn keeps_nothing_between_calls(ctx: &IrContext, function: Id, variable: Id) -> bool {
    let is_called =
        ctx.strong_uses(function).next().is_some() || is_called_from_outside(ctx, function);
    let entry = ctx.entry_block(function).unwrap_or_default();
    let first = ctx.insts(entry).find(|inst| {
        ctx.debug_op(*inst).is_none() && ctx.id_operands(*inst).any(|it| it == variable)
    });
    !is_called || first.is_some_and(|inst| ctx.op(inst) == Op::Store)
}

fn retype_chains(ctx: &mut IrContext, accesses: &Accesses) {
    for &chain in &accesses.chains {
        let ty = ctx.pointer_type(StorageClass::Function, ctx.pointee_of(ctx.result(chain)));
        ctx.set_result_type(chain, ty);
    }
}

/// Lets an entry point compute each output that it reads back or writes in pieces in a local, and
/// store that once before it returns.
pub(crate) fn localize_outputs(ctx: &mut IrContext, facts: &Facts) {
    let uncalled = uncalled_entry_points(ctx);
    // Many entry points may list the same output.
    let mut only_users = FxHashMap::default();
    for entry_point in ctx.entry_points() {
        let function = entry_point.function;
        let ends = ctx.blocks(function).filter_map(|block| ctx.terminator(block));
        let returns: Vec<Inst> = ends.filter(|end| ctx.op(*end) == Op::Return).collect();
        let is_read_at_return = matches!(
            entry_point.model,
            ExecutionModel::Vertex
                | ExecutionModel::TessellationEvaluation
                | ExecutionModel::Fragment
        );
        let (&[exit], true) = (&returns[..], is_read_at_return && uncalled.contains(function))
        else {
            continue;
        };
        for output in entry_point.interface {
            let user = *only_users.entry(output).or_insert_with(|| only_user(ctx, output));
            if user != Some(function) {
                continue;
            }
            let Some(accesses) = output_worth_localizing(ctx, facts, output) else {
                continue;
            };
            let ty = ctx.pointee_of(output);
            let local = new_local(ctx, function, ty, None);
            ctx.clone_decorations(output, local, |it| it.kind == Decoration::RelaxedPrecision);
            retype_chains(ctx, &accesses);
            for place in ctx
                .strong_uses(output)
                .filter(|it| ctx.op(it.inst) != Op::EntryPoint)
                .collect::<Vec<_>>()
            {
                ctx.set_use(place, local);
            }
            let value = ctx.emit(At::Before(exit), Op::Load, ty, [local]);
            ctx.insert(At::Before(exit), Op::Store, [output, value]);
        }
    }
}

/// The function that uses `variable`, if just one does.
fn only_user(ctx: &IrContext, variable: Id) -> Option<Id> {
    let mut users = ctx.strong_uses(variable).filter_map(|place| ctx.function_of(place.inst));
    users.next().filter(|first| users.all(|other| other == *first))
}

fn output_worth_localizing(ctx: &IrContext, facts: &Facts, output: Id) -> Option<Accesses> {
    let View::Variable { class: StorageClass::Output, initializer: None } = ctx.view_def(output)
    else {
        return None;
    };
    let ty = ctx.pointee_of(output);
    let accesses = Accesses::of(ctx, output)?;
    let is_worth_it = accesses.stores.len() + accesses.loads.len() > 1
        && !accesses.stores.is_empty()
        && starts_undefined(ctx, output)
        && matches!(ctx.ty(ty), Type::Int { .. } | Type::Float { .. } | Type::Vector { .. })
        && facts.is_plain_data(ctx, ty)
        && region(ctx, facts, output) == Region::Own(output)
        && !is_linked(ctx, output)
        && accesses.stores.iter().all(|store| may_forward(ctx, facts, ctx.stored_value(*store)));
    is_worth_it.then_some(accesses)
}

/// Removes the stores to `Private` and `Workgroup` variables that nothing reads. Returns the
/// functions that had any.
pub(crate) fn remove_unread_stores(ctx: &mut IrContext, facts: &Facts) -> Vec<Id> {
    let mut touched = Vec::new();
    for variable in ctx.global_variables().collect::<Vec<_>>() {
        let is_own =
            matches!(
                ctx.storage_class_of(variable),
                Some(StorageClass::Private | StorageClass::Workgroup)
            ) && matches!(region(ctx, facts, variable), Region::Own(_) | Region::Shared(_))
                && is_internal(ctx, variable);
        if let Some(accesses) =
            is_own.then(|| Accesses::of(ctx, variable)).flatten().filter(|it| it.loads.is_empty())
        {
            touched.extend(accesses.stores.iter().filter_map(|store| ctx.function_of(*store)));
            kill_rest(ctx, &accesses);
        }
    }
    touched.sort_unstable();
    touched.dedup();
    touched
}
