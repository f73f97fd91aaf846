//! The order in which the engines work on one function.

use crate::analysis::Facts;
use crate::edit::cloning::Cloner;
use crate::edit::prune::prune;
use crate::edit::repair::repair_uses;
use crate::edit::texel_offsets::mark_constant_offsets;
use crate::engine::budget::{Rounds, give_up_rounds};
use crate::engine::choices::resolve_choices;
use crate::engine::dead::{
    Follow, Marks, remove_dead_code, remove_dead_lanes, remove_idle_debug_values,
};
use crate::engine::flow::{
    Measure, Merging, convert_ifs, fold_branches, force_out_wrappers, merge_blocks,
    sink_into_branches, tidy_control_flow,
};
use crate::engine::forced_unroll::{Need, unroll_for_legality};
use crate::engine::gpu::{apply_bounds, regroup_products, select_elements, spread_zeroing};
use crate::engine::loop_results::fold_loop_results;
use crate::engine::memory::{
    Promote, Splitting, demote_handle_phis, narrow_single_extracts, promote_variables,
    propagate_array_copies, split_values, split_variables,
};
use crate::engine::simplify::{Simplify, replace_constant_phis, simplify};
use crate::engine::unroll::{Unroll, unroll_loops};
use crate::limits::MAX_ROUNDS;
use spirv_opt_core::{Id, IdSet, IrContext, Steps};

/// What the presets aim at.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Goal {
    Speed,
    Size,
    /// Speed, without the unrolling that takes time and that a driver can do as well.
    QuickBuild,
    /// What legal Vulkan needs, and the tidying that comes with that.
    Legality,
}

pub(crate) struct FunctionOptimizer<'a> {
    pub(crate) facts: Facts,
    goal: Goal,
    /// The functions whose next round can wait for the sweep that follows polishing anyway.
    unswept: IdSet,
    marks: Marks,
    cloner: Cloner,
    steps: Steps<'a>,
}

impl<'a> FunctionOptimizer<'a> {
    pub(crate) fn new(ctx: &IrContext, steps: Steps<'a>, goal: Goal) -> Self {
        Self {
            facts: Facts::new(ctx),
            goal,
            unswept: IdSet::new(),
            marks: Marks::default(),
            cloner: Cloner::default(),
            steps,
        }
    }

    /// Simplifies until nothing large changes. The result is still easy to inline and unroll.
    pub(crate) fn simplify(&mut self, ctx: &mut IrContext, function: Id) {
        let steps = self.steps.on(function);
        steps.run(ctx, "prune", |ctx| prune(ctx, function));
        self.settle(ctx, function);
        // Phis of handles are not valid, but as phis most of them turn out to choose nothing.
        let holds_handles = |it: Id| self.facts.must_be_static(ctx, ctx.pointee_of(it));
        if ctx.local_variables(function).any(holds_handles)
            && steps.run(ctx, "promote-handles", |ctx| {
                promote_variables(ctx, &self.facts, function, Promote::EvenHandles)
            })
        {
            steps
                .run(ctx, "constant-phis", |ctx| replace_constant_phis(ctx, &self.facts, function));
            self.settle(ctx, function);
            if steps
                .repair(ctx, "demote-handles", |ctx| demote_handle_phis(ctx, &self.facts, function))
            {
                self.settle(ctx, function);
            }
        }
    }

    /// Returns whether it got to the end, rather than out of rounds.
    fn settle(&mut self, ctx: &mut IrContext, function: Id) -> bool {
        let steps = self.steps.on(function);
        let follows_marks = matches!(self.goal, Goal::Speed | Goal::Legality);
        let mut rounds = Rounds::default();
        self.promote(ctx, function);
        loop {
            let again = self.clean(ctx, function) | self.promote(ctx, function);
            if follows_marks && rounds.is_cascade() {
                steps.run(ctx, "loop-results", |ctx| fold_loop_results(ctx, &self.facts, function));
            }
            let has_unrolled = self.unroll_and_tidy(ctx, function);
            if !has_unrolled
                && !again
                && !steps.run(ctx, "array-copies", |ctx| {
                    propagate_array_copies(ctx, &self.facts, function)
                })
            {
                return true;
            } else if !rounds.go_on(ctx, function, has_unrolled) {
                if follows_marks {
                    give_up_rounds(ctx, function);
                }
                return false;
            }
        }
    }

    /// Folds, and removes what that leaves dead. Returns whether another round may find more.
    fn clean(&mut self, ctx: &mut IrContext, function: Id) -> bool {
        let (steps, facts) = (self.steps.on(function), &self.facts);
        let mut what = Simplify::all();
        what.set(Simplify::HOIST, matches!(self.goal, Goal::Speed | Goal::Size));
        let swept = steps.run(ctx, "simplify", |ctx| Some(simplify(ctx, facts, function, what)));
        let Some(swept) = swept else { return false };
        let tidied =
            steps.run(ctx, "tidy-flow", |ctx| Some(tidy_control_flow(ctx, facts, function)));
        // A limit may fall between the two, when phis have forgotten edges that are still there.
        let tidied = tidied.unwrap_or_else(|| {
            steps.repair(ctx, "fold-branches", |ctx| {
                if fold_branches(ctx, function) {
                    prune(ctx, function);
                }
            });
            false
        });
        let removal = steps
            .run(ctx, "dead-code", |ctx| remove_dead_code(ctx, facts, &mut self.marks, function));
        // A sweep already ignores the edges that tidying removes, so the next finds little.
        let may_postpone = matches!(self.goal, Goal::Speed | Goal::QuickBuild);
        if tidied && may_postpone {
            self.unswept.insert(function);
        } else {
            self.unswept.remove(function);
        }
        swept.may_find_more || removal.changed_control_flow || (tidied && !may_postpone)
    }

    fn promote(&mut self, ctx: &mut IrContext, function: Id) -> bool {
        let (steps, facts) = (self.steps.on(function), &self.facts);
        steps.run(ctx, "split", |ctx| split_variables(ctx, facts, function, Splitting::WhereUseful))
            | steps.run(ctx, "promote", |ctx| {
                promote_variables(ctx, facts, function, Promote::WhereCheap)
            })
    }

    /// Returns whether it unrolled anything.
    fn unroll_and_tidy(&mut self, ctx: &mut IrContext, function: Id) -> bool {
        let (which, need) = match self.goal {
            Goal::Speed => (Unroll::HintedOrShrinking, Need::ResourceIndex),
            Goal::Size | Goal::QuickBuild => (Unroll::Shrinking, Need::ResourceIndex),
            Goal::Legality => (Unroll::Hinted, Need::Operand),
        };
        let (steps, facts) = (self.steps.on(function), &self.facts);
        let cloner = &mut self.cloner;
        let unrolled = steps.run(ctx, "unroll", |ctx| {
            unroll_loops(ctx, facts, cloner, function, which)
                || unroll_for_legality(ctx, facts, cloner, function, need)
        });
        if unrolled {
            steps.repair(ctx, "tidy-flow", |ctx| tidy_control_flow(ctx, facts, function));
        }
        unrolled
    }

    /// Resolves the choices of resources that simplifying has left. No call may be inlined later.
    pub(crate) fn resolve_choices(&mut self, ctx: &mut IrContext, function: Id) {
        let (steps, facts) = (self.steps.on(function), &self.facts);
        if steps.repair(ctx, "resolve-choices", |ctx| resolve_choices(ctx, facts, function)) {
            self.settle(ctx, function);
        }
    }

    /// The last steps, which would get in the way of the earlier ones.
    pub(crate) fn finish(&mut self, ctx: &mut IrContext, function: Id) {
        let steps = self.steps.on(function);
        self.tighten(ctx, function);
        // A loop may only now have the shape that is unrolled, as a second run would find.
        for _ in 0..MAX_ROUNDS {
            if self.goal == Goal::Legality || !self.unroll_and_tidy(ctx, function) {
                break;
            }
            let is_settled = self.settle(ctx, function);
            self.tighten(ctx, function);
            if !is_settled {
                break;
            }
        }
        let facts = &self.facts;
        if self.goal == Goal::Speed {
            steps.run(ctx, "sink", |ctx| sink_into_branches(ctx, facts, function));
        }
        steps.repair(ctx, "constant-offsets", |ctx| mark_constant_offsets(ctx, function));
        steps.repair(ctx, "repair-uses", |ctx| repair_uses(ctx, facts, function));
        steps.run(ctx, "dead-debug-values", |ctx| remove_idle_debug_values(ctx, function));
    }

    fn tighten(&mut self, ctx: &mut IrContext, function: Id) {
        const MAX_POLISH_ROUNDS: usize = 4;
        self.tune_for_gpu(ctx, function);
        let (mut is_unswept, mut may_have_dead_parts) = (self.unswept.contains(function), true);
        for _ in 0..MAX_POLISH_ROUNDS {
            may_have_dead_parts = may_have_dead_parts && self.trim_parts(ctx, function);
            if !self.flatten(ctx, function) && !may_have_dead_parts && !is_unswept {
                break;
            }
            self.clean(ctx, function);
            if std::mem::take(&mut is_unswept) && self.promote(ctx, function) {
                self.settle(ctx, function);
                may_have_dead_parts = true;
            }
        }
        let (steps, facts) = (self.steps.on(function), &self.facts);
        steps.run(ctx, "narrow-loads", |ctx| narrow_single_extracts(ctx, facts, function));
        if self.goal != Goal::Legality {
            steps.run(ctx, "merge-blocks", |ctx| merge_every_block(ctx, facts, function));
        }
    }

    /// Does what a driver would not.
    fn tune_for_gpu(&mut self, ctx: &mut IrContext, function: Id) {
        let (steps, facts) = (self.steps.on(function), &self.facts);
        let (mut has_new_values, mut has_new_shape) = (false, false);
        if self.goal != Goal::Legality {
            has_new_values |= steps.run(ctx, "bounds", |ctx| apply_bounds(ctx, facts, function));
        }
        if self.goal == Goal::Speed {
            steps
                .run(ctx, "merge-blocks", |ctx| merge_blocks(ctx, facts, function, Merging::Plain));
            has_new_shape = steps
                .run(ctx, "wrappers", |ctx| force_out_wrappers(ctx, facts, function))
                | steps.run(ctx, "spread-zeroing", |ctx| spread_zeroing(ctx, facts, function))
                | steps.run(ctx, "small-arrays", |ctx| select_elements(ctx, facts, function));
            has_new_values |=
                steps.run(ctx, "regroup", |ctx| regroup_products(ctx, facts, function));
        }
        if has_new_shape {
            self.settle(ctx, function);
        } else if has_new_values {
            steps.run(ctx, "tidy-flow", |ctx| tidy_control_flow(ctx, facts, function));
            steps.run(ctx, "dead-code", |ctx| {
                remove_dead_code(ctx, facts, &mut self.marks, function)
            });
            self.unswept.insert(function);
        }
    }

    /// Stops computing the parts of composites that nothing reads. Returns whether it left something
    /// to clean.
    fn trim_parts(&self, ctx: &mut IrContext, function: Id) -> bool {
        let (steps, facts) = (self.steps.on(function), &self.facts);
        steps.run(ctx, "split-values", |ctx| split_values(ctx, facts, function))
            | steps.run(ctx, "dead-lanes", |ctx| {
                remove_dead_lanes(ctx, facts, function, Follow::Composites)
            })
    }

    /// Turns small `if`s into selects. Returns whether it left something to clean.
    fn flatten(&self, ctx: &mut IrContext, function: Id) -> bool {
        let (steps, facts) = (self.steps.on(function), &self.facts);
        steps.run(ctx, "merge-blocks", |ctx| merge_blocks(ctx, facts, function, Merging::Plain));
        let measure = if self.goal == Goal::Size { Measure::Size } else { Measure::Time };
        self.goal != Goal::Legality
            && steps.run(ctx, "convert-ifs", |ctx| convert_ifs(ctx, facts, function, measure))
    }
}

fn merge_every_block(ctx: &mut IrContext, facts: &Facts, function: Id) {
    if merge_blocks(ctx, facts, function, Merging::Everything) {
        merge_blocks(ctx, facts, function, Merging::Everything);
        prune(ctx, function);
    }
}
