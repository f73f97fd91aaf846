//! Finds which parts of each composite value are ever read, and stops computing the others.

use crate::analysis::Facts;
use crate::analysis::lanes::{UNDEFINED_COMPONENT, lane_count};
use crate::analysis::legality::{is_total, may_remove};
use crate::edit::values::replace_value;
use crate::edit::variable_info::hide_from_debugger;
use crate::engine::fold::is_lanewise;
use rustc_hash::FxHashMap;
use spirv_opt_core::{Id, IdSet, Inst, IrContext, Op, View};

/// A bit for each top-level part. The last bit stands for all parts from there on.
type Mask = u64;

fn bit(index: u32) -> Mask {
    1 << index.min(Mask::BITS - 1)
}

/// Which values the demand for a part is followed through.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Follow {
    Composites,
    /// Also scalars. That is slower, and finds only what folding the extracts would too.
    Everything,
}

/// Returns whether it changed anything. It leaves dead code behind.
pub(crate) fn remove_dead_lanes(
    ctx: &mut IrContext,
    facts: &Facts,
    function: Id,
    follow: Follow,
) -> bool {
    let passes_lanes = |inst: &Inst| {
        let moves = gathers(ctx.op(*inst)) || ctx.op(*inst) == Op::Phi;
        let is_scalar_step =
            || ctx.op(*inst) == Op::CompositeExtract || is_lane_operation(ctx, facts, *inst);
        match ctx.def_op(ctx.result_type(*inst)) {
            Op::TypeVector => moves || is_lane_operation(ctx, facts, *inst),
            Op::TypeMatrix | Op::TypeArray | Op::TypeStruct => moves,
            _ => follow == Follow::Everything && is_scalar_step(),
        }
    };
    let is_tracked = |inst: &Inst| passes_lanes(inst) && may_remove(ctx, facts, *inst);
    let gathering: Vec<Inst> =
        ctx.body(function).filter(|inst| gathers(ctx.op(*inst)) && is_tracked(inst)).collect();
    let mut demand = Demand {
        masks: gathering.iter().map(|inst| (ctx.result(*inst), 0)).collect(),
        pending: Vec::new(),
    };
    // Only those can be trimmed, so only the values that are made of them need a mask.
    let (mut tracked, mut next) = (gathering.clone(), 0);
    while let Some(&inst) = tracked.get(next) {
        let id = ctx.result(inst);
        let direct = ctx.strong_uses(id).map(|it| match ctx.view(it.inst) {
            _ if demand.masks.contains_key(&ctx.result(it.inst)) => 0,
            _ if ctx.block_of(it.inst).is_some() && is_tracked(&it.inst) => {
                demand.masks.insert(ctx.result(it.inst), 0);
                tracked.push(it.inst);
                0
            }
            View::Extract { path: [index, ..], .. } => bit(*index),
            _ => Mask::MAX,
        });
        let mask = direct.fold(0, |all, mask| all | mask);
        demand.add(id, mask);
        next += 1;
    }
    while let Some(id) = demand.pending.pop() {
        let mask = demand.masks[&id];
        if let Some(inst) = ctx.def(id) {
            for_each_source(ctx, inst, mask, |_, source, needed| demand.add(source, needed));
        }
    }

    let revision = ctx.revision();
    let mut altered = IdSet::new();
    for inst in gathering {
        let mask = demand.masks[&ctx.result(inst)];
        if mask != Mask::MAX && facts.is_plain_data(ctx, ctx.result_type(inst)) {
            trim(ctx, inst, mask, |ctx, id| demand.hide_altered(ctx, id, &mut altered));
        }
    }
    ctx.revision() != revision
}

/// Whether `op` puts a composite together from operands, some of which it may not need.
fn gathers(op: Op) -> bool {
    matches!(op, Op::CompositeInsert | Op::CompositeConstruct | Op::VectorShuffle)
}

/// An integer division by an undefined lane would be undefined behaviour.
fn is_lane_operation(ctx: &IrContext, facts: &Facts, inst: Inst) -> bool {
    is_lanewise(ctx, inst) && is_total(ctx, facts, inst)
}

struct Demand {
    masks: FxHashMap<Id, Mask>,
    pending: Vec<Id>,
}

impl Demand {
    fn add(&mut self, id: Id, needed: Mask) {
        if let Some(mask) = self.masks.get_mut(&id).filter(|mask| needed & !**mask != 0) {
            *mask |= needed;
            self.pending.push(id);
        }
    }

    /// `first` is about to get other values in its unread parts. That shows in a debugger, there
    /// and in all that is made of it.
    fn hide_altered(&self, ctx: &mut IrContext, first: Id, hidden: &mut IdSet) {
        let mut pending = Vec::from_iter(ctx.may_have_debug_info().then_some(first));
        while let Some(id) = pending.pop() {
            let count = ctx.part_count(ctx.type_of(id)).unwrap_or(1).min(Mask::BITS);
            let has_unread_part = |mask: &Mask| mask.trailing_ones() < count;
            if self.masks.get(&id).is_some_and(has_unread_part) && hidden.insert(id) {
                hide_from_debugger(ctx, id);
                pending.extend(ctx.strong_uses(id).map(|it| ctx.result(it.inst)));
            }
        }
    }
}

/// Calls `visit` with each operand of `inst`, its position, and what `mask` needs of it.
fn for_each_source(
    ctx: &IrContext,
    inst: Inst,
    mask: Mask,
    mut visit: impl FnMut(usize, Id, Mask),
) {
    let count = |id: Id| lane_count(ctx, ctx.type_of(id));
    let all_if = |needed: bool| if needed { Mask::MAX } else { 0 };
    let needs_all = |visit: &mut dyn FnMut(usize, Id, Mask)| {
        ctx.id_operands(inst).for_each(|operand| visit(usize::MAX, operand, Mask::MAX));
    };
    match ctx.view(inst) {
        View::Insert { object, composite, path } => {
            let index = path.first().copied().unwrap_or(0);
            let hidden = if path.len() == 1 && index < Mask::BITS - 1 { bit(index) } else { 0 };
            visit(0, object, all_if(mask & bit(index) != 0));
            visit(1, composite, mask & !hidden);
        }
        View::Shuffle { first, second, components } => {
            let Some(count) = count(first) else { return needs_all(&mut visit) };
            let mut needed = [0; 2];
            for (_, &lane) in (0..).zip(components).filter(|(index, _)| mask & bit(*index) != 0) {
                // naga reads the component that selects nothing as the first.
                let lane = if lane == UNDEFINED_COMPONENT { 0 } else { lane };
                needed[usize::from(lane >= count)] |= bit(lane.checked_sub(count).unwrap_or(lane));
            }
            visit(0, first, needed[0]);
            visit(1, second, needed[1]);
        }
        View::Construct { parts } => {
            let is_vector = ctx.def_op(ctx.result_type(inst)) == Op::TypeVector;
            let mut start = 0;
            for (position, part) in parts.iter().map(|it| Id::new(*it)).enumerate() {
                let Some(width) = (if is_vector { count(part) } else { Some(1) }) else {
                    return needs_all(&mut visit);
                };
                let needed = (0..width)
                    .filter(|lane| mask & bit(start + lane) != 0)
                    .fold(0, |all, lane| all | bit(lane));
                visit(position, part, if width == 1 { all_if(needed != 0) } else { needed });
                start += width;
            }
        }
        View::Extract { composite, path: [index, ..] } => visit(usize::MAX, composite, bit(*index)),
        _ => {
            // What has another shape than its operand, as a dot product has, needs all of it.
            let lanes = count(ctx.result(inst));
            for operand in ctx.id_operands(inst) {
                let is_alike =
                    ctx.op(inst) == Op::Phi || (lanes > Some(1) && count(operand) == lanes);
                visit(usize::MAX, operand, if is_alike { mask } else { all_if(mask != 0) });
            }
        }
    }
}

/// Calls `announce` with the result of `inst` before that changes.
fn trim(ctx: &mut IrContext, inst: Inst, mask: Mask, mut announce: impl FnMut(&mut IrContext, Id)) {
    let mut unneeded = Vec::new();
    for_each_source(ctx, inst, mask, |position, source, needed| {
        let is_computed = ctx.def(source).is_some_and(|def| !ctx.is_global(def));
        if needed == 0
            && position != usize::MAX
            && (is_computed || (ctx.op(inst), position) == (Op::CompositeInsert, 0))
        {
            unneeded.push((position, source));
        }
    });
    if let (View::Insert { composite, .. }, Some((0, _))) = (ctx.view(inst), unneeded.first()) {
        announce(ctx, ctx.result(inst));
        return replace_value(ctx, inst, composite);
    }
    // A shuffle may name its one source twice.
    if let (View::Shuffle { first, second, .. }, [_]) = (ctx.view(inst), &unneeded[..])
        && first == second
    {
        return;
    }
    for (position, source) in unneeded {
        // An operand that is there anyway costs nothing, while `OpUndef` takes a declaration.
        if ctx.strong_uses(source).all(|it| it.inst == inst) || ctx.def_op(source) == Op::Phi {
            announce(ctx, ctx.result(inst));
            let nothing = ctx.undef(ctx.type_of(source));
            ctx.set_operand(inst, position, nothing);
        }
    }
}
