//! Replaces a small `if` with selects: both arms run, and each phi picks its value.

use crate::analysis::Facts;
use crate::analysis::code::code;
use crate::analysis::cost::cost;
use crate::analysis::legality::{may_remove, may_speculate};
use crate::analysis::portability::may_select;
use crate::analysis::uniformity::{Among, is_uniform};
use crate::edit::blocks::{move_contents, rename_predecessor};
use crate::edit::values::{select_condition, speculate};
use crate::edit::variable_info::end_assignments_between;
use crate::limits::{MAX_SPECULATED, MAX_SPECULATED_WHEN_ASKED};
use spirv_opt_core::grammar::SelectionControl;
use spirv_opt_core::{At, Block, Id, Inst, IrContext, Op, View};

/// The cost of a branch that all invocations take alike, and that really skips an arm.
const UNIFORM_BRANCH: usize = 3;

/// How the arms of an `if` are weighed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Measure {
    /// By their instructions.
    Size,
    /// By what they cost a GPU.
    Time,
}

/// Returns whether it changed anything. Prune first.
pub(crate) fn convert_ifs(
    ctx: &mut IrContext,
    facts: &Facts,
    function: Id,
    measure: Measure,
) -> bool {
    let mut changed = false;
    // Inner constructs come first, and each leaves one block for the outer to consider.
    for header in ctx.blocks(function).collect::<Vec<_>>().into_iter().rev() {
        if let Some(diamond) =
            Diamond::find(ctx, header).filter(|it| it.is_worth_flattening(ctx, facts, measure))
        {
            diamond.flatten(ctx, facts);
            changed = true;
        }
    }
    changed
}

/// Replaces the phis after an `if` whose values are both known before it. The `if` stays.
pub(crate) fn select_phis(ctx: &mut IrContext, facts: &Facts, function: Id) -> bool {
    let (cfg, dominators, revision) = (ctx.cfg(function), ctx.dominators(function), ctx.revision());
    for construct in cfg.blocks().filter_map(|block| cfg.construct(block)) {
        let (header, join) = (construct.header, construct.merge);
        let branch = ctx.terminator(cfg.label(header)).map(|it| ctx.view(it));
        let (
            Some(View::BranchConditional { condition, if_true, if_false }),
            &[first, second],
            false,
        ) = (branch, cfg.predecessors(join), construct.is_loop())
        else {
            continue;
        };
        let comes_by = |arm: Id, from: Block| match cfg.block(arm) {
            Some(arm) if arm == join => from == header,
            arm => arm.is_some_and(|arm| {
                cfg.predecessors(arm) == [header] && dominators.dominates(arm, from)
            }),
        };
        let orders = [[first, second], [second, first]];
        let Some(sides) =
            orders.into_iter().find(|[yes, no]| comes_by(if_true, *yes) && comes_by(if_false, *no))
        else {
            continue;
        };
        if ctx
            .merge(cfg.label(header))
            .is_none_or(|merge| merge.selection_control().has(SelectionControl::DontFlatten))
        {
            continue;
        }
        for phi in ctx.phis(cfg.label(join)).collect::<Vec<_>>() {
            let values = sides.map(|side| ctx.phi_value(phi, cfg.label(side)).unwrap_or_default());
            let mut homes = values.iter().filter_map(|value| cfg.block(ctx.def_block(*value)?));
            if homes.all(|home| dominators.dominates(home, header)) && can_select(ctx, facts, phi) {
                let Some(first) = ctx.insts(cfg.label(join)).find(|inst| ctx.op(*inst) != Op::Phi)
                else {
                    continue;
                };
                become_select(
                    ctx,
                    facts,
                    phi,
                    At::Before(first),
                    [condition, values[0], values[1]],
                );
            }
        }
    }
    ctx.revision() != revision
}

fn can_select(ctx: &IrContext, facts: &Facts, phi: Inst) -> bool {
    let ty = ctx.result_type(phi);
    facts.is_plain_data(ctx, ty) && may_remove(ctx, facts, phi) && may_select(ctx, ty)
}

fn become_select(
    ctx: &mut IrContext,
    facts: &Facts,
    phi: Inst,
    at: At,
    [condition, if_true, if_false]: [Id; 3],
) {
    let condition = select_condition(ctx, facts, at, condition, ctx.result_type(phi));
    ctx.rewrite(phi, Op::Select, [condition, if_true, if_false]);
    ctx.move_inst(phi, at);
}

/// A branch whose two arms are at most one block each and meet again.
struct Diamond {
    header: Id,
    condition: Id,
    /// The true arm and the false arm. The header stands for an arm that is empty.
    arms: [Id; 2],
    join: Id,
    control: SelectionControl,
}

impl Diamond {
    fn find(ctx: &IrContext, header: Id) -> Option<Self> {
        let View::BranchConditional { condition, if_true, if_false } =
            ctx.view(ctx.terminator(header)?)
        else {
            return None;
        };
        let end_of = |arm: Id| match ctx.view(ctx.terminator(arm)?) {
            View::Branch { target }
                if ctx.uses(arm).filter(|it| ctx.op(it.inst) != Op::Phi).nth(1).is_none() =>
            {
                Some(target)
            }
            _ => None,
        };
        let (join, control) = match ctx.merge(header) {
            Some(merge) if merge.continue_target.is_none() => {
                (merge.block, merge.selection_control())
            }
            Some(_) => return None,
            None if end_of(if_true) == Some(if_false) => (if_false, SelectionControl::None),
            None => (end_of(if_false)?, SelectionControl::None),
        };
        let arm = |start: Id| {
            if start == join { Some(header) } else { (end_of(start)? == join).then_some(start) }
        };
        let arms = [arm(if_true)?, arm(if_false)?];
        let is_closed = ctx.uses(join).filter(|it| ctx.op(it.inst) != Op::Phi).take(4).count()
            == 2 + usize::from(ctx.merge(header).is_some());
        (is_closed && arms[0] != arms[1] && join != header).then_some(Self {
            header,
            condition,
            arms,
            join,
            control,
        })
    }

    fn arm_blocks(&self) -> impl Iterator<Item = Id> + use<> {
        let header = self.header;
        self.arms.into_iter().filter(move |arm| *arm != header)
    }

    fn is_worth_flattening(&self, ctx: &IrContext, facts: &Facts, measure: Measure) -> bool {
        let work = || {
            let all = self.arm_blocks().flat_map(|arm| code(ctx, arm));
            all.filter(|inst| ctx.op(*inst) != Op::Branch)
        };
        let has_at_most = |count: usize| work().nth(count).is_none();
        let is_small = match measure {
            _ if self.control.has(SelectionControl::DontFlatten) => false,
            _ if self.control.has(SelectionControl::Flatten) => {
                has_at_most(MAX_SPECULATED_WHEN_ASKED)
            }
            Measure::Size => has_at_most(MAX_SPECULATED),
            Measure::Time => {
                has_at_most(MAX_SPECULATED_WHEN_ASKED) && self.is_cheaper(ctx, facts, work())
            }
        };
        is_small
            && work().all(|inst| may_speculate(ctx, facts, inst))
            && ctx.phis(self.join).all(|phi| can_select(ctx, facts, phi))
    }

    /// Whether doing all of `work` takes no longer than to branch.
    fn is_cheaper(&self, ctx: &IrContext, facts: &Facts, work: impl Iterator<Item = Inst>) -> bool {
        // Selects and conditions come from inner `if`s, which as branches would need as much.
        let adds_time = |inst: &Inst| {
            ctx.op(*inst) != Op::Select && ctx.def_op(ctx.result_type(*inst)) != Op::TypeBool
        };
        let time: usize = work.filter(adds_time).map(|inst| cost(ctx, inst)).sum();
        time <= UNIFORM_BRANCH
            || (time <= MAX_SPECULATED && !is_uniform(ctx, facts, self.condition, Among::Subgroup))
    }

    fn flatten(&self, ctx: &mut IrContext, facts: &Facts) {
        if let Some(merge) = ctx.merge(self.header) {
            ctx.kill_inst(merge.inst);
        }
        let Some(branch) = ctx.terminator(self.header) else { return };
        let at = At::Before(branch);
        end_assignments_between(ctx, self.header, self.join);
        for arm in self.arm_blocks() {
            for inst in
                code(ctx, arm).filter(|inst| ctx.op(*inst) != Op::Branch).collect::<Vec<_>>()
            {
                speculate(ctx, inst, at);
            }
        }
        for phi in ctx.phis(self.join).collect::<Vec<_>>() {
            let [if_true, if_false] =
                self.arms.map(|arm| ctx.phi_value(phi, arm).unwrap_or_default());
            become_select(ctx, facts, phi, at, [self.condition, if_true, if_false]);
            ctx.set_location(phi, ctx.location(branch));
        }
        ctx.rewrite(branch, Op::Branch, [self.join]);
        self.arm_blocks().for_each(|arm| _ = ctx.kill_def(arm));
        self.absorb_short_join(ctx, branch);
    }

    /// Only a short block is absorbed: working backwards, a long one would be moved again and again.
    fn absorb_short_join(&self, ctx: &mut IrContext, branch: Inst) {
        let is_loop_header =
            ctx.merge(self.join).is_some_and(|merge| merge.continue_target.is_some());
        if is_loop_header || code(ctx, self.join).nth(MAX_SPECULATED).is_some() {
            return;
        }
        ctx.kill_inst(branch);
        move_contents(ctx, self.join, self.header);
        rename_predecessor(ctx, self.join, self.header);
        ctx.kill_def(self.join);
    }
}
