//! Joins blocks that always run together, and lets branches skip blocks that are empty.

use crate::analysis::Facts;
use crate::analysis::code::code;
use crate::analysis::legality::depends_on_active_set;
use crate::analysis::loops::is_marked_unroll;
use crate::analysis::portability::may_join_continue;
use crate::edit::blocks::{move_contents, rename_predecessor};
use crate::edit::values::replace_value;
use crate::edit::variable_info::end_assignments;
use spirv_opt_core::{At, Cfg, ConstructKind, Id, Inst, IrContext, Op, View};

/// How far to go.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Merging {
    /// Only blocks that no construct names or is headed by, which is no obstacle to later work.
    Plain,
    /// Also loop headers, continue targets and merge blocks.
    Structural,
    /// Also skip empty blocks, and drop the merge instruction of a conditional `break`.
    Everything,
}

#[derive(Clone, Copy, Default)]
struct Role {
    predecessors: usize,
    /// The header whose merge block it is.
    merge_of: Option<Id>,
    /// That header is an `if`.
    ends_if: bool,
    /// It is a loop marked `Unroll`. The way out of that decides whether it is left to the driver,
    /// and so stays as it is, for a second run to decide the same.
    ends_marked_loop: bool,
    is_continue_target: bool,
    /// A switch branches to it.
    is_case: bool,
    /// The header of the innermost construct around it.
    parent: Option<Id>,
    /// The header of the loop whose continue target it is.
    continues: Option<Id>,
}

struct Merger<'a> {
    ctx: &'a mut IrContext,
    facts: &'a Facts,
    /// The blocks as they were, which `roles` is indexed by.
    cfg: &'a Cfg,
    roles: Vec<Role>,
    level: Merging,
}

/// Returns whether it changed anything. Prune first; the result needs pruning only for block order.
pub(crate) fn merge_blocks(
    ctx: &mut IrContext,
    facts: &Facts,
    function: Id,
    level: Merging,
) -> bool {
    let (cfg, revision) = (ctx.cfg(function), ctx.revision());
    if cfg.len() <= 1 {
        return false;
    }
    let mut roles: Vec<Role> = cfg
        .blocks()
        .map(|it| Role { predecessors: cfg.predecessors(it).len(), ..Role::default() })
        .collect();
    for construct in cfg.blocks().filter_map(|block| cfg.construct(block)) {
        let header = Some(cfg.label(construct.header));
        roles[construct.merge.index()].merge_of = header;
        roles[construct.merge.index()].ends_if = construct.kind == ConstructKind::If;
        if let Some(target) = construct.continue_target() {
            roles[construct.merge.index()].ends_marked_loop =
                is_marked_unroll(ctx, cfg.label(construct.header));
            roles[target.index()].is_continue_target = true;
            roles[target.index()].continues = header;
        } else if construct.kind == ConstructKind::Switch {
            cfg.successors(construct.header)
                .iter()
                .for_each(|case| roles[case.index()].is_case = true);
        }
    }
    if level != Merging::Plain {
        let structure = ctx.structure(function);
        cfg.blocks()
            .for_each(|it| roles[it.index()].parent = structure.parent(it).map(|it| cfg.label(it)));
    }
    let mut merger = Merger { ctx, facts, cfg: &cfg, roles, level };
    // Unreachable stubs stay as they are.
    for block in cfg.reverse_postorder().into_iter().map(|block| cfg.label(block)) {
        if merger.ctx.def(block).is_some() {
            while merger.absorb_successor(block) {}
        }
    }
    if level == Merging::Everything {
        for block in cfg.blocks().rev().map(|block| cfg.label(block)) {
            merger.skip_if_empty(block);
            merger.drop_needless_merge(block);
        }
    }
    ctx.revision() != revision
}

impl Merger<'_> {
    fn role(&self, block: Id) -> Role {
        self.cfg.block(block).map_or_else(Role::default, |it| self.roles[it.index()])
    }

    fn role_mut(&mut self, block: Id) -> &mut Role {
        &mut self.roles[self.cfg.block(block).expect("merging makes no blocks").index()]
    }

    fn unconditional_branch(&self, block: Id) -> Option<(Inst, Id)> {
        let terminator = self.ctx.terminator(block)?;
        match self.ctx.view(terminator) {
            View::Branch { target } if target != block => Some((terminator, target)),
            _ => None,
        }
    }

    fn may_absorb(&self, first: Id, second: Id) -> bool {
        let (ctx, after) = (&*self.ctx, self.role(second));
        if after.predecessors != 1 {
            return false;
        }
        let before = self.role(first);
        let is_named = |role: Role| role.merge_of.is_some() || role.is_continue_target;
        let is_loop_header = ctx.merge(first).is_some();
        if (is_named(after) || is_loop_header) && self.level == Merging::Plain {
            return false;
        }
        if is_loop_header {
            let ends_in_branch = ctx
                .terminator(second)
                .is_some_and(|it| matches!(ctx.op(it), Op::Branch | Op::BranchConditional));
            let becomes_own_continue = after.is_continue_target;
            let loops_at_once = ctx.successors(second).any(|it| it == first);
            return ends_in_branch
                && ctx.merge(second).is_none()
                && after.merge_of.is_none()
                && (!becomes_own_continue || (loops_at_once && !is_named(before)));
        }
        if !is_named(after) {
            return true;
        }
        // `first` takes over the role, and its code moves out of the construct that it ends.
        let owner = after.merge_of.or(after.continues);
        let is_entry = before.predecessors == 0;
        !(is_named(before) || before.is_case || is_entry)
            && before.parent == owner
            && (!after.is_continue_target || may_join_continue(ctx, first))
            && code(ctx, first).all(|inst| {
                ctx.op(inst) == Op::Branch || !depends_on_active_set(ctx, self.facts, inst)
            })
    }

    fn absorb_successor(&mut self, first: Id) -> bool {
        let Some((jump, second)) = self.unconditional_branch(first) else { return false };
        if !self.may_absorb(first, second) {
            return false;
        }
        let ctx = &mut *self.ctx;
        let loop_merge = ctx.merge(first);
        while let Some(phi) = { ctx.phis(second).next() } {
            let [only_value] = ctx.ids(phi);
            replace_value(ctx, phi, only_value);
        }
        ctx.kill_inst(jump);
        move_contents(ctx, second, first);
        if let (Some(merge), Some(terminator)) = (loop_merge, ctx.terminator(first)) {
            ctx.move_inst(merge.inst, At::Before(terminator));
        }
        ctx.replace_def(second, first);

        let absorbed = self.role(second);
        let role = self.role_mut(first);
        if absorbed.merge_of.is_some() {
            (role.merge_of, role.parent) = (absorbed.merge_of, absorbed.parent);
            (role.ends_if, role.ends_marked_loop) = (absorbed.ends_if, absorbed.ends_marked_loop);
        }
        role.is_continue_target |= absorbed.is_continue_target;
        role.continues = role.continues.or(absorbed.continues);
        true
    }

    /// Sends the one predecessor of an empty `block` straight to its successor.
    fn skip_if_empty(&mut self, block: Id) {
        let role = self.role(block);
        let Some((jump, target)) = self.unconditional_branch(block) else { return };
        let ctx = &*self.ctx;
        if role.predecessors != 1
            || role.merge_of.is_some()
            || role.is_continue_target
            || code(ctx, block).next() != Some(jump)
        {
            return;
        }
        let edges: Vec<_> = ctx.uses(block).filter(|it| ctx.op(it.inst).is_branch()).collect();
        let Some(source) = edges.first().and_then(|it| ctx.block_of(it.inst)) else { return };
        let after = self.role(target);
        let is_own_merge = ctx.merge(source).is_some_and(|merge| merge.block == target);
        let allowed = match ctx.op(edges[0].inst) {
            Op::Switch => is_own_merge && ctx.phis(target).next().is_none(),
            // A loop header keeps the one edge that enters it, and its one back edge.
            _ => {
                (after.merge_of.is_some() || after.is_continue_target)
                    && ctx.successors(source).all(|it| it != target)
                    && ctx.merge(target).is_none_or(|merge| {
                        merge.continue_target.is_none() || after.merge_of.is_some()
                    })
                    && (is_own_merge || !after.ends_if || ctx.merge(source).is_none())
            }
        };
        if allowed && !after.ends_marked_loop {
            end_assignments(self.ctx, &[block], target);
            rename_predecessor(self.ctx, block, source);
            edges.into_iter().for_each(|edge| self.ctx.set_use(edge, target));
            self.ctx.kill_def(block);
        }
    }

    /// In `if (c) break;` one side leaves the construct at once, so there is nothing to merge.
    fn drop_needless_merge(&mut self, header: Id) {
        let Some(merge) = self.ctx.merge(header).filter(|it| it.continue_target.is_none()) else {
            return;
        };
        let Some(View::BranchConditional { if_true, if_false, .. }) =
            self.ctx.terminator(header).map(|it| self.ctx.view(it))
        else {
            return;
        };
        let is_break = |target: Id| {
            let role = self.role(target);
            target != merge.block && (role.merge_of.is_some() || role.is_continue_target)
        };
        let mut arrivals = self.ctx.predecessors(merge.block);
        let has_plain_arrival = arrivals
            .next()
            .is_some_and(|from| from == header || self.unconditional_branch(from).is_some())
            && arrivals.next().is_none();
        drop(arrivals);
        if has_plain_arrival && (is_break(if_true) || is_break(if_false)) {
            self.ctx.kill_inst(merge.inst);
            let role = self.role_mut(merge.block);
            (role.merge_of, role.ends_if) = (None, false);
        }
    }
}
