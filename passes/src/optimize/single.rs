//! The flags that run one engine, in one configuration, on every function.

use crate::analysis::Facts;
use crate::analysis::code::defined_functions;
use crate::analysis::facts::Contents;
use crate::edit::cloning::Cloner;
use crate::edit::prune::prune;
use crate::edit::repair::repair_uses;
use crate::engine::budget::{Rounds, give_up_rounds};
use crate::engine::dead::{
    Follow, Marks, remove_dead_code, remove_dead_declarations, remove_dead_functions,
    remove_dead_lanes,
};
use crate::engine::flow::{
    Measure, Merging, convert_ifs, merge_blocks, select_phis, tidy_control_flow,
};
use crate::engine::fold::{combine_access_chain, combine_element_chain};
use crate::engine::functions::for_each_function;
use crate::engine::inline::{Inliner, Unneeded, merge_returns, wrap_aborts_in_continues};
use crate::engine::memory::{
    Localize, Promote, Splitting, access_locals_whole, localize_privates, narrow_loads,
    promote_variables, propagate_array_copies, remove_unread_stores, split_variables,
};
use crate::engine::simplify::{Simplify, replace_constant_phis, simplify};
use crate::engine::spec_constants::fold_spec_constants;
use crate::engine::unroll::{Unroll, unroll_loops};
use crate::flag::Transform;
use crate::limits::MAX_ROUNDS;
use crate::pipeline::choosers::legal_choosers;
use spirv_opt_core::{Error, ErrorKind, Id, IdSet, Inst, IrContext, Op, Result};

fn repeat(mut step: impl FnMut() -> bool) {
    (0..MAX_ROUNDS).all(|_| step());
}

/// The functions that need their returns, since a single one would choose a resource at run time.
fn choosers_to_keep(ctx: &mut IrContext) -> IdSet {
    let choosers = legal_choosers(ctx);
    for function in &choosers {
        ctx.warn(format!(
            "function {function} stays as it is: it returns one of several resources"
        ));
    }
    choosers.into_iter().collect()
}

/// Merging returns keeps values in new variables, from `first_id` on. Not all of them are legal.
fn promote_illegal_variables(ctx: &mut IrContext, facts: &Facts, function: Id, first_id: u32) {
    if promote_variables(ctx, facts, function, Promote::LaidOutSince(first_id)) {
        repair_uses(ctx, facts, function);
    }
}

fn inline_where(
    ctx: &mut IrContext,
    wanted: &dyn Fn(&IrContext, &Facts, Inst) -> bool,
) -> Result<()> {
    let (facts, mut inliner) = (Facts::new(ctx), Inliner::new(ctx, Unneeded::Keep));
    let (kept, first_id) = (choosers_to_keep(ctx), ctx.id_bound());
    let is_wanted =
        |ctx: &IrContext, call| !kept.contains(ctx.callee(call)) && wanted(ctx, &facts, call);
    let mut pending = ctx.root_functions();
    let mut seen: IdSet = pending.iter().copied().collect();
    while let Some(function) = pending.pop() {
        inliner.inline_into(ctx, &facts, function, &is_wanted);
        let calls = ctx.body(function).filter(|inst| ctx.op(*inst) == Op::FunctionCall);
        pending.extend(calls.map(|call| ctx.callee(call)).filter(|callee| seen.insert(*callee)));
    }
    for function in defined_functions(ctx) {
        promote_illegal_variables(ctx, &facts, function, first_id);
    }
    Ok(())
}

pub(super) fn inline_all(ctx: &mut IrContext) -> Result<()> {
    inline_where(ctx, &|_, _, _| true)
}

pub(super) fn inline_opaque(ctx: &mut IrContext) -> Result<()> {
    inline_where(ctx, &|ctx, facts, call| {
        let mut values = ctx.id_operands(call).skip(1).chain([ctx.result(call)]);
        values.any(|it| {
            facts
                .contents(ctx, ctx.pointee_of(it).some().unwrap_or(ctx.type_of(it)))
                .contains(Contents::HANDLE)
        })
    })
}

pub(super) fn merge_return(ctx: &mut IrContext) -> Result<()> {
    let (kept, first_id) = (choosers_to_keep(ctx), ctx.id_bound());
    for_each_function(ctx, |ctx, facts, function| {
        if !kept.contains(function) {
            merge_returns(ctx, facts, function);
            promote_illegal_variables(ctx, facts, function, first_id);
        }
    })
}

pub(super) fn wrap_kill(ctx: &mut IrContext) -> Result<()> {
    wrap_aborts_in_continues(ctx);
    Ok(())
}

pub(super) fn private_to_local(ctx: &mut IrContext) -> Result<()> {
    localize_privates(ctx, Localize::IntoAnyFunction);
    Ok(())
}

fn parse<T: std::str::FromStr>(text: &str, what: &str) -> Result<T> {
    text.parse().map_err(|_| Error::new(ErrorKind::Usage, format!("{text:?} is not {what}")))
}

pub(super) fn scalar_replacement(argument: Option<&str>) -> Result<Transform> {
    let limit = match parse(argument.unwrap_or("100"), "a whole number")? {
        0 => u32::MAX,
        limit => limit,
    };
    Ok(Box::new(move |ctx| {
        for_each_function(ctx, |ctx, facts, function| {
            split_variables(ctx, facts, function, Splitting::UpTo(limit))
        })
    }))
}

pub(super) fn reduce_load_size(argument: Option<&str>) -> Result<Transform> {
    let threshold: f64 = parse(argument.unwrap_or("0.9"), "a number")?;
    if !(0.0..).contains(&threshold) {
        return Err(Error::new(ErrorKind::Usage, "the threshold must be 0 or more"));
    }
    Ok(Box::new(move |ctx| {
        for_each_function(ctx, |ctx, facts, function| narrow_loads(ctx, facts, function, threshold))
    }))
}

pub(super) fn convert_access_chains(ctx: &mut IrContext) -> Result<()> {
    for_each_function(ctx, access_locals_whole)
}

fn promote(ctx: &mut IrContext, which: Promote) -> Result<()> {
    for_each_function(ctx, |ctx, facts, function| {
        repeat(|| promote_variables(ctx, facts, function, which))
    })
}

pub(super) fn promote_single_stores(ctx: &mut IrContext) -> Result<()> {
    promote(ctx, Promote::SingleStore)
}

pub(super) fn rewrite_to_ssa(ctx: &mut IrContext) -> Result<()> {
    promote(ctx, Promote::All)
}

fn sweep(ctx: &mut IrContext, what: Simplify) -> Result<()> {
    for_each_function(ctx, |ctx, facts, function| {
        repeat(|| {
            simplify(ctx, facts, function, what).may_find_more
                | (what.contains(Simplify::BRANCHES) && tidy_control_flow(ctx, facts, function))
        });
    })
}

pub(super) fn forward_stores(ctx: &mut IrContext) -> Result<()> {
    sweep(ctx, Simplify::MEMORY)
}

pub(super) fn propagate_constants(ctx: &mut IrContext) -> Result<()> {
    fold_spec_constants(ctx);
    for_each_function(ctx, replace_constant_phis)?;
    sweep(ctx, Simplify::FOLD | Simplify::BRANCHES)?;
    let mut marks = Marks::default();
    for_each_function(ctx, |ctx, facts, function| {
        remove_dead_code(ctx, facts, &mut marks, function)
    })
}

pub(super) fn simplify_instructions(ctx: &mut IrContext) -> Result<()> {
    sweep(ctx, Simplify::FOLD)
}

pub(super) fn remove_redundancy(ctx: &mut IrContext) -> Result<()> {
    sweep(ctx, Simplify::NUMBER | Simplify::MEMORY)
}

pub(super) fn remove_local_redundancy(ctx: &mut IrContext) -> Result<()> {
    sweep(ctx, Simplify::NUMBER_LOCALLY | Simplify::MEMORY)
}

pub(super) fn remove_dead(ctx: &mut IrContext) -> Result<()> {
    remove_dead_functions(ctx);
    let mut marks = Marks::default();
    let mut remove = |ctx: &mut IrContext| {
        for_each_function(ctx, |ctx, facts, it| remove_dead_code(ctx, facts, &mut marks, it))
    };
    remove(ctx)?;
    if !remove_unread_stores(ctx, &Facts::new(ctx)).is_empty() {
        remove(ctx)?;
    }
    remove_dead_functions(ctx);
    remove_dead_declarations(ctx);
    Ok(())
}

pub(super) fn remove_dead_branches(ctx: &mut IrContext) -> Result<()> {
    for_each_function(ctx, tidy_control_flow)
}

pub(super) fn clean_up_cfg(ctx: &mut IrContext) -> Result<()> {
    for_each_function(ctx, |_, _, _| {})
}

pub(super) fn join_blocks(ctx: &mut IrContext) -> Result<()> {
    for_each_function(ctx, |ctx, facts, function| {
        merge_blocks(ctx, facts, function, Merging::Structural);
        prune(ctx, function);
    })
}

pub(super) fn convert_if(ctx: &mut IrContext) -> Result<()> {
    for_each_function(ctx, |ctx, facts, function| {
        convert_ifs(ctx, facts, function, Measure::Size) | select_phis(ctx, facts, function)
    })
}

pub(super) fn remove_dead_components(ctx: &mut IrContext) -> Result<()> {
    let mut marks = Marks::default();
    for_each_function(ctx, |ctx, facts, function| {
        remove_dead_lanes(ctx, facts, function, Follow::Everything);
        remove_dead_code(ctx, facts, &mut marks, function)
    })
}

pub(super) fn propagate_arrays(ctx: &mut IrContext) -> Result<()> {
    for_each_function(ctx, |ctx, facts, function| {
        repeat(|| propagate_array_copies(ctx, facts, function))
    })
}

pub(super) fn combine_access_chains(ctx: &mut IrContext) -> Result<()> {
    for_each_function(ctx, |ctx, _, function| {
        ctx.body(function).collect::<Vec<_>>().into_iter().for_each(|inst| {
            _ = combine_access_chain(ctx, inst) || combine_element_chain(ctx, inst).is_some()
        });
    })
}

pub(super) fn unroll(ctx: &mut IrContext) -> Result<()> {
    let mut cloner = Cloner::default();
    for_each_function(ctx, |ctx, facts, function| {
        let mut rounds = Rounds::default();
        while unroll_loops(ctx, facts, &mut cloner, function, Unroll::Hinted)
            && tidy_control_flow(ctx, facts, function)
        {
            if !rounds.go_on(ctx, function, true) {
                return give_up_rounds(ctx, function);
            }
        }
    })
}

pub(super) fn fold_specialization(ctx: &mut IrContext) -> Result<()> {
    fold_spec_constants(ctx);
    Ok(())
}
