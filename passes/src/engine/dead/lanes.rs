//! Finds which parts of each composite value are ever read, and stops computing the others.

use crate::analysis::Facts;
use crate::analysis::legality::is_total;
use crate::edit::values::replace_value;
use crate::engine::fold::is_lanewise;
use rustc_hash::FxHashMap;
use spirv_opt_core::{Id, Inst, IrContext, Op, Type, View};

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
    let is_composite = |inst: Inst| {
        matches!(
            ctx.ty(ctx.result_type(inst)),
            Type::Vector { .. } | Type::Matrix { .. } | Type::Array { .. } | Type::Struct { .. }
        )
    };
    let passes_lanes = |inst: &Inst| {
        let moves = matches!(
            ctx.op(*inst),
            Op::CompositeInsert | Op::CompositeConstruct | Op::VectorShuffle | Op::Phi
        );
        let is_scalar_step =
            || ctx.op(*inst) == Op::CompositeExtract || is_lane_operation(ctx, facts, *inst);
        match is_composite(*inst) {
            true => {
                moves
                    || (ctx.def_op(ctx.result_type(*inst)) == Op::TypeVector
                        && is_lane_operation(ctx, facts, *inst))
            }
            false => follow == Follow::Everything && is_scalar_step(),
        }
    };
    let tracked: Vec<Inst> = ctx.body(function).filter(passes_lanes).collect();
    let mut demand = Demand {
        masks: tracked.iter().map(|inst| (ctx.result(*inst), 0)).collect(),
        pending: Vec::new(),
    };
    for &inst in &tracked {
        let id = ctx.result(inst);
        let direct = ctx.strong_uses(id).map(|it| match ctx.view(it.inst) {
            _ if demand.masks.contains_key(&ctx.result(it.inst)) => 0,
            View::Extract { path: [index, ..], .. } => bit(*index),
            _ => Mask::MAX,
        });
        let mask = direct.fold(0, |all, mask| all | mask);
        demand.add(id, mask);
    }
    while let Some(id) = demand.pending.pop() {
        let mask = demand.masks[&id];
        if let Some(inst) = ctx.def(id) {
            for_each_source(ctx, inst, mask, |_, source, needed| demand.add(source, needed));
        }
    }

    let revision = ctx.revision();
    for inst in tracked {
        let mask = demand.masks[&ctx.result(inst)];
        if mask != Mask::MAX && facts.is_plain_data(ctx, ctx.result_type(inst)) {
            trim(ctx, inst, mask);
        }
    }
    ctx.revision() != revision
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
}

/// Calls `visit` with each operand of `inst`, its position, and what `mask` needs of it.
fn for_each_source(
    ctx: &IrContext,
    inst: Inst,
    mask: Mask,
    mut visit: impl FnMut(usize, Id, Mask),
) {
    let count = |id: Id| ctx.lanes(ctx.type_of(id)).1;
    let all_if = |needed: bool| if needed { Mask::MAX } else { 0 };
    match ctx.view(inst) {
        View::Insert { object, composite, path } => {
            let index = path.first().copied().unwrap_or(0);
            let hidden = if path.len() == 1 && index < Mask::BITS - 1 { bit(index) } else { 0 };
            visit(0, object, all_if(mask & bit(index) != 0));
            visit(1, composite, mask & !hidden);
        }
        View::Shuffle { first, second, components } => {
            let mut needed = [0; 2];
            for (_, &lane) in (0..)
                .zip(components)
                .filter(|(index, lane)| mask & bit(*index) != 0 && **lane != u32::MAX)
            {
                needed[usize::from(lane >= count(first))] |=
                    bit(lane.checked_sub(count(first)).unwrap_or(lane));
            }
            visit(0, first, needed[0]);
            visit(1, second, needed[1]);
        }
        View::Construct { parts } => {
            let is_vector = ctx.def_op(ctx.result_type(inst)) == Op::TypeVector;
            let mut start = 0;
            for (position, part) in parts.iter().map(|it| Id::new(*it)).enumerate() {
                let width = if is_vector { count(part) } else { 1 };
                let needed = (0..width)
                    .filter(|lane| mask & bit(start + lane) != 0)
                    .fold(0, |all, lane| all | bit(lane));
                visit(position, part, if width == 1 { all_if(needed != 0) } else { needed });
                start += width;
            }
        }
        View::Extract { composite, path: [index, ..] } => visit(usize::MAX, composite, bit(*index)),
        _ => {
            // A scalar made from vectors, such as a dot product, needs all their lanes.
            let needed =
                if ctx.scalar_width(ctx.result_type(inst)).is_some() { Mask::MAX } else { mask };
            ctx.id_operands(inst).for_each(|operand| visit(usize::MAX, operand, needed));
        }
    }
}

fn trim(ctx: &mut IrContext, inst: Inst, mask: Mask) {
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
        return replace_value(ctx, inst, composite);
    }
    for (position, source) in unneeded {
        // An operand that is there anyway costs nothing, while `OpUndef` takes a declaration.
        if ctx.strong_uses(source).all(|it| it.inst == inst) || ctx.def_op(source) == Op::Phi {
            let nothing = ctx.undef(ctx.type_of(source));
            ctx.set_operand(inst, position, nothing);
        }
    }
}
