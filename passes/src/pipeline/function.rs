//! The order in which the engines work on one function.

use crate::analysis::Facts;
use crate::edit::cloning::Cloner;
use crate::edit::mending::mend_uses;
use crate::edit::prune::prune;
use crate::engine::budget::Budget;
use crate::engine::dead::{
    Follow, Marks, remove_dead_code, remove_dead_lanes, remove_idle_debug_values,
};
use crate::engine::flow::{
    Merging, convert_ifs, merge_blocks, sink_into_branches, tidy_control_flow,
};
use crate::engine::memory::{
    Promote, Splitting, demote_handle_phis, narrow_single_extracts, promote_variables,
    propagate_array_copies, split_variables,
};
use crate::engine::simplify::{Simplify, replace_constant_phis, simplify};
use crate::engine::unroll::{Unroll, unroll_loops};
use spirv_opt_core::{Id, IrContext};

/// Each round removes a level of loop nesting or a layer of variables. Shaders need a handful.
const MAX_ROUNDS: usize = 24;

/// What the presets aim at.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Goal {
    Speed,
    Size,
    /// Speed, without the unrolling that takes time and that a driver can do as well.
    Turnaround,
    /// What legal Vulkan needs, and the tidying that comes with that.
    Legality,
}

pub(crate) struct FunctionOptimizer {
    pub(crate) facts: Facts,
    pub(crate) budget: Budget,
    goal: Goal,
    marks: Marks,
    cloner: Cloner,
}

impl FunctionOptimizer {
    pub(crate) fn new(ctx: &IrContext, goal: Goal) -> Self {
        Self {
            facts: Facts::new(ctx),
            budget: Budget::new(ctx),
            goal,
            marks: Marks::default(),
            cloner: Cloner::default(),
        }
    }

    fn sweep(&self) -> Simplify {
        Simplify::all().difference(if self.goal == Goal::Size {
            Simplify::empty()
        } else {
            Simplify::HOIST
        })
    }

    /// Simplifies until nothing large changes. The result is still easy to inline and unroll.
    pub(crate) fn simplify(&mut self, ctx: &mut IrContext, function: Id) {
        prune(ctx, function);
        self.settle(ctx, function);
        // Phis of handles are not valid, but as phis most of them turn out to choose nothing.
        let holds_handles = |it: Id| self.facts.must_be_static(ctx, ctx.pointee_of(it));
        if ctx.local_variables(function).any(holds_handles)
            && promote_variables(ctx, &self.facts, function, Promote::EvenHandles)
        {
            replace_constant_phis(ctx, &self.facts, function);
            self.settle(ctx, function);
            if demote_handle_phis(ctx, &self.facts, function) {
                self.settle(ctx, function);
            }
        }
    }

    fn settle(&mut self, ctx: &mut IrContext, function: Id) {
        let unroll = match self.goal {
            Goal::Speed => Unroll::HintedOrShrinking,
            Goal::Size | Goal::Turnaround => Unroll::Shrinking,
            Goal::Legality => Unroll::Hinted,
        };
        self.promote(ctx, function);
        for _ in 0..MAX_ROUNDS {
            let mut again = simplify(ctx, &self.facts, function, self.sweep()).may_find_more;
            again |= tidy_control_flow(ctx, &self.facts, function);
            again |=
                remove_dead_code(ctx, &self.facts, &mut self.marks, function).changed_control_flow;
            again |= self.promote(ctx, function);
            if unroll_loops(ctx, &self.facts, &mut self.cloner, &mut self.budget, function, unroll)
            {
                tidy_control_flow(ctx, &self.facts, function);
            } else if !again && !propagate_array_copies(ctx, &self.facts, function) {
                break;
            }
        }
    }

    fn promote(&mut self, ctx: &mut IrContext, function: Id) -> bool {
        split_variables(ctx, &self.facts, function, Splitting::WhereUseful)
            | promote_variables(ctx, &self.facts, function, Promote::All)
    }

    /// The last steps, which would get in the way of the earlier ones.
    pub(crate) fn finish(&mut self, ctx: &mut IrContext, function: Id) {
        const MAX_POLISH_ROUNDS: usize = 4;
        for _ in 0..MAX_POLISH_ROUNDS {
            let mut changed = remove_dead_lanes(ctx, &self.facts, function, Follow::Composites);
            merge_blocks(ctx, &self.facts, function, Merging::Plain);
            changed |= self.goal != Goal::Legality && convert_ifs(ctx, &self.facts, function);
            if !changed {
                break;
            }
            simplify(ctx, &self.facts, function, self.sweep());
            tidy_control_flow(ctx, &self.facts, function);
            remove_dead_code(ctx, &self.facts, &mut self.marks, function);
        }
        narrow_single_extracts(ctx, &self.facts, function);
        if self.goal != Goal::Legality
            && merge_blocks(ctx, &self.facts, function, Merging::Everything)
        {
            merge_blocks(ctx, &self.facts, function, Merging::Everything);
            prune(ctx, function);
        }
        if self.goal == Goal::Speed {
            sink_into_branches(ctx, &self.facts, function);
        }
        mend_uses(ctx, &self.facts, function);
        remove_idle_debug_values(ctx, function);
    }
}
