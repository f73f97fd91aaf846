//! Removes each `DebugValue` that tells a debugger nothing.

use crate::edit::variable_info::{SourceVariable, source_variable};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;
use spirv_opt_core::operand::{DESCRIBED, EXPRESSION};
use spirv_opt_core::{Block, Cfg, DebugOp, Id, Inst, IrContext, Op};

/// How many blocks and descriptions are looked at to decide on one.
const MAX_STEPS: usize = 128;

/// Removes those that the next one replaces before any code runs, and then those that say what
/// already holds on every path.
pub(crate) fn remove_idle_debug_values(ctx: &mut IrContext, function: Id) {
    if !ctx.may_have_debug_info() {
        return;
    }
    let cfg = ctx.cfg(function);
    let mut lists = Descriptions::default();
    for block in cfg.blocks() {
        let mut code_seen = 0;
        for inst in ctx.insts(cfg.label(block)) {
            match ctx.debug_op(inst) {
                Some(DebugOp::Value | DebugOp::Declare) => {
                    let list = lists.entry((source_variable(ctx, inst), block)).or_default();
                    list.push(Description { inst, code_seen });
                }
                op => code_seen += usize::from(op.is_none()),
            }
        }
    }
    let mut idle = Vec::new();
    lists.values_mut().for_each(|list| take_replaced(ctx, list, &mut idle));

    let has_value = |it: &Description| !is_unavailable(ctx, it.inst);
    let ever_available: FxHashSet<SourceVariable> =
        lists.iter().filter(|(_, list)| list.iter().any(has_value)).map(|(key, _)| key.0).collect();
    let mut seen_by = vec![None; cfg.len()];
    for (&(variable, block), list) in &lists {
        for (position, it) in list.iter().enumerate() {
            let search = Search { ctx, cfg: &cfg, lists: &lists, variable, inst: it.inst };
            if is_value(ctx, it.inst)
                && (!ever_available.contains(&variable)
                    || search.holds(block, &list[..position], &mut seen_by))
            {
                idle.push(it.inst);
            }
        }
    }
    idle.sort_unstable();
    idle.into_iter().for_each(|inst| ctx.kill_inst(inst));
}

#[derive(Clone, Copy)]
struct Description {
    inst: Inst,
    /// How much code comes before it in its block.
    code_seen: usize,
}

/// What each block says about each variable, in order.
type Descriptions = FxHashMap<(SourceVariable, Block), SmallVec<[Description; 2]>>;

fn is_value(ctx: &IrContext, inst: Inst) -> bool {
    ctx.debug_op(inst) == Some(DebugOp::Value)
}

fn is_unavailable(ctx: &IrContext, inst: Inst) -> bool {
    is_value(ctx, inst) && ctx.def_op(ctx.id_at(inst, DESCRIBED)) == Op::Undef
}

/// The indices of the part of its variable that `inst` is about.
fn part(ctx: &IrContext, inst: Inst) -> &[u32] {
    ctx.operands(inst).get(EXPRESSION + 1..).unwrap_or_default()
}

fn are_disjoint(ctx: &IrContext, first: Inst, second: Inst) -> bool {
    part(ctx, first).iter().zip(part(ctx, second)).any(|(a, b)| {
        let [a, b] = [a, b].map(|index| ctx.constant_bits(Id::new(*index)));
        a.zip(b).is_some_and(|(a, b)| a != b)
    })
}

/// Whether `outer` is about all that `inner` is about.
fn covers(ctx: &IrContext, outer: Inst, inner: Inst) -> bool {
    is_value(ctx, outer) && part(ctx, inner).starts_with(part(ctx, outer))
}

/// Moves from `list` to `idle` those that a later one covers before any code runs. A value is not
/// given up for nothing, since a debugger may still stop at its line.
fn take_replaced(ctx: &IrContext, list: &mut SmallVec<[Description; 2]>, idle: &mut Vec<Inst>) {
    let all = std::mem::take(list);
    for (position, it) in all.iter().enumerate() {
        let later = all[position + 1..].iter().take(MAX_STEPS);
        let mut at_once = later.take_while(|later| later.code_seen == it.code_seen);
        let replaces = |later: &Description| {
            covers(ctx, later.inst, it.inst)
                && (is_unavailable(ctx, it.inst) || !is_unavailable(ctx, later.inst))
        };
        if is_value(ctx, it.inst) && at_once.any(replaces) {
            idle.push(it.inst);
        } else {
            list.push(*it);
        }
    }
}

/// A walk backwards from the `DebugValue` `inst`.
struct Search<'a> {
    ctx: &'a IrContext,
    cfg: &'a Cfg,
    lists: &'a Descriptions,
    variable: SourceVariable,
    inst: Inst,
}

impl Search<'_> {
    /// Whether the last word on every path says the same. `earlier` are those of its own `block`.
    /// `seen_by` has the last search to come to each block.
    fn holds(&self, block: Block, earlier: &[Description], seen_by: &mut [Option<Inst>]) -> bool {
        let mut pending = SmallVec::<[_; 8]>::from_slice(&[(block, earlier)]);
        let mut seen = 0;
        while let Some((block, list)) = pending.pop() {
            let mut backwards = list.iter().rev().take(MAX_STEPS).map(|it| it.inst);
            if let Some(last) = backwards.find(|it| !are_disjoint(self.ctx, *it, self.inst)) {
                if !self.says_the_same(last) {
                    return false;
                }
                continue;
            }
            let predecessors = self.cfg.predecessors(block);
            // A variable starts out unavailable.
            if (block == Block::ENTRY && !is_unavailable(self.ctx, self.inst))
                || list.len() + seen + predecessors.len() > MAX_STEPS
            {
                return false;
            }
            for &from in predecessors {
                if seen_by[from.index()].replace(self.inst) != Some(self.inst) {
                    seen += 1;
                    let list = self.lists.get(&(self.variable, from));
                    pending.push((from, list.map_or(&[][..], SmallVec::as_slice)));
                }
            }
        }
        true
    }

    fn says_the_same(&self, earlier: Inst) -> bool {
        let ctx = self.ctx;
        if is_unavailable(ctx, self.inst) {
            return is_unavailable(ctx, earlier) && covers(ctx, earlier, self.inst);
        }
        let claim = |inst: Inst| {
            let expression = ctx.def_operands(ctx.id_at(inst, EXPRESSION));
            (ctx.id_at(inst, DESCRIBED), expression, part(ctx, inst))
        };
        is_value(ctx, earlier) && claim(earlier) == claim(self.inst)
    }
}
