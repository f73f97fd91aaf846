//! `-Os`: keeps the functions that pay for themselves, and never makes a legal module larger.

use super::function::{FunctionOptimizer, Goal};
use super::module::{calls_and_other_uses, inline_everything, prepare, simplify_functions, sweep};
use crate::analysis::code::defined_functions;
use crate::analysis::resources::{any_hides_handles, has_illegal_locals, needs_inlining};
use crate::edit::duplicates::merge_duplicate_types;
use crate::edit::storage_class::fix_storage_class;
use crate::engine::dead::{eliminate_dead_members, remove_dead_functions};
use crate::engine::inline::{Inliner, Unneeded};
use crate::engine::memory::pass_by_value;
use crate::engine::signatures::trim_signature;
use crate::engine::twins::merge_identical_functions;
use rustc_hash::FxHashMap;
use spirv_opt_core::{Id, IdSet, Inst, IrContext, Op, Steps};

/// Inlining everything is tried too, unless it starts out this many times larger.
const MAX_TRIAL_GROWTH: f64 = 2.0;
/// The words of a function besides its code and parameters: its type, name, header, label, return and end.
const FUNCTION_OVERHEAD: usize = 20;

pub(crate) fn optimize_for_size(ctx: &mut IrContext, steps: Steps<'_>) {
    let has_illegal_globals = any_hides_handles(ctx, ctx.global_variables());
    let is_legal = !has_illegal_globals && !has_illegal_locals(ctx);
    let original = ctx.clone();

    prepare(ctx, steps);
    if has_illegal_globals {
        inline_everything(ctx, steps, Goal::Size);
    } else {
        inline_what_shrinks(ctx, steps);
        if defined_functions(ctx).len() > ctx.root_functions().len() {
            trim_functions(ctx, steps);
            inline_what_shrinks(ctx, steps);
        }
    }
    simplify_functions(ctx, steps, Goal::Size);
    // A trial is one step, since what it does to its copy may be thrown away.
    steps.run(ctx, "try-inlining-everything", try_inlining_everything);
    if has_illegal_locals(ctx) {
        steps.run(ctx, "try-legalizing", |ctx| try_legalizing(ctx, original.clone()));
    }
    sweep(ctx, steps);
    let swept = ctx.revision();
    steps.run(ctx, "dead-members", eliminate_dead_members);
    steps.run(ctx, "merge-types", merge_duplicate_types);
    if ctx.revision() != swept {
        sweep(ctx, steps);
    }

    if is_legal && module_words(&original) < module_words(ctx) {
        steps.run(ctx, "keep-input", |ctx| *ctx = original);
    }
}

fn module_words(ctx: &IrContext) -> usize {
    let ctx = ctx.with_location_markers();
    ctx.instructions().map(|inst| ctx.word_count(inst)).sum()
}

/// Which handle a variable holds may show only once everything is inlined and unrolled.
fn try_legalizing(ctx: &mut IrContext, mut input: IrContext) {
    prepare(&mut input, Steps::UNSEEN);
    inline_everything(&mut input, Steps::UNSEEN, Goal::Legality);
    simplify_functions(&mut input, Steps::UNSEEN, Goal::Legality);
    if !has_illegal_locals(&input) {
        simplify_functions(&mut input, Steps::UNSEEN, Goal::Size);
        *ctx = input;
    }
}

/// The words of the code of `function`.
fn code_words(ctx: &IrContext, function: Id) -> usize {
    ctx.body(function)
        .filter(|inst| ctx.debug_op(*inst).is_none())
        .map(|inst| ctx.word_count(inst))
        .sum()
}

fn inline_what_shrinks(ctx: &mut IrContext, steps: Steps<'_>) {
    let (mut optimizer, mut inliner) =
        (FunctionOptimizer::new(ctx, steps, Goal::Size), Inliner::new(ctx, Unneeded::Remove));
    let order = ctx.call_graph().bottom_up(ctx.root_functions());
    let uses: Vec<(usize, usize)> =
        order.iter().map(|function| calls_and_other_uses(ctx, *function)).collect();
    let mut chosen = IdSet::new();
    for (function, (calls, others)) in order.into_iter().zip(uses) {
        if calls == 1 && others == 0 && inliner.can_inline(ctx, &optimizer.facts, function) {
            chosen.insert(function);
            continue;
        }
        let facts = &optimizer.facts;
        let wanted = |ctx: &IrContext, call: Inst| {
            chosen.contains(ctx.callee(call)) || needs_inlining(ctx, facts, call)
        };
        let steps = steps.on(function);
        let has_inlined =
            steps.run(ctx, "inline", |ctx| inliner.inline_into(ctx, facts, function, &wanted));
        if calls == 0 || ctx.entry_block(function).is_none() {
            continue;
        }
        if has_inlined {
            optimizer.simplify(ctx, function);
        }
        if steps.run(ctx, "pass-by-value", |ctx| pass_by_value(ctx, &optimizer.facts, function))
            || !has_inlined
        {
            optimizer.simplify(ctx, function);
        }
        let parameters = ctx.parameters(function).count();
        let body = code_words(ctx, function).saturating_sub(3 * parameters + 5);
        let kept = body + FUNCTION_OVERHEAD + 7 * parameters + calls * (4 + parameters);
        if others == 0 && calls * body <= kept {
            chosen.insert(function);
        }
    }
    steps.run(ctx, "dead-functions", remove_dead_functions);
    steps.repair(ctx, "fix-storage-class", fix_storage_class);
}

/// Simplifies callers before callees, so that each callee learns what all its callers pass and use.
fn trim_functions(ctx: &mut IrContext, steps: Steps<'_>) {
    let mut optimizer = FunctionOptimizer::new(ctx, steps, Goal::Size);
    for function in ctx.call_graph().bottom_up(ctx.root_functions()).into_iter().rev() {
        let is_root = calls_and_other_uses(ctx, function).0 == 0;
        let trim = |ctx: &mut IrContext| trim_signature(ctx, &optimizer.facts, function);
        if ctx.entry_block(function).is_some()
            && (steps.on(function).run(ctx, "trim-signature", trim) || is_root)
        {
            optimizer.simplify(ctx, function);
        }
    }
    steps.run(ctx, "merge-functions", merge_identical_functions);
    steps.run(ctx, "dead-functions", remove_dead_functions);
}

/// Constant arguments and `Private` variables can make inlining pay in ways that no estimate sees.
fn try_inlining_everything(ctx: &mut IrContext) {
    let total_words = |ctx: &IrContext| {
        ctx.functions().map(|it| code_words(ctx, it) + FUNCTION_OVERHEAD).sum::<usize>()
    };
    remove_dead_functions(ctx);
    let roots = ctx.root_functions();
    let mut inlined_words = FxHashMap::<Id, usize>::default();
    for function in ctx.call_graph().bottom_up(roots.iter().copied()) {
        let calls = ctx.body(function).filter(|inst| ctx.op(*inst) == Op::FunctionCall);
        let callees = calls.map(|call| inlined_words.get(&ctx.callee(call)).copied().unwrap_or(0));
        inlined_words
            .insert(function, callees.fold(code_words(ctx, function), usize::saturating_add));
    }
    let estimate = roots
        .iter()
        .filter_map(|root| inlined_words.get(root))
        .map(|words| *words as f64)
        .sum::<f64>();
    let current = total_words(ctx);
    if inlined_words.len() == roots.len() || estimate > MAX_TRIAL_GROWTH * current as f64 {
        return;
    }
    let mut trial = ctx.clone();
    inline_everything(&mut trial, Steps::UNSEEN, Goal::Size);
    simplify_functions(&mut trial, Steps::UNSEEN, Goal::Size);
    if total_words(&trial) < current {
        *ctx = trial;
    }
}
