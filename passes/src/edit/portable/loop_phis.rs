//! Keeps SPIRV-Cross from loading an element with the index of the next iteration.
//!
//! On a back edge it assigns the phis in their order. It puts off a load until then, and does not
//! notice if a phi that is its index has already changed.

use super::hide_operand;
use rustc_hash::FxHashSet;
use spirv_opt_core::{At, Id, Inst, IrContext, Op};

pub(super) fn order_loop_phis(ctx: &mut IrContext, header: Id) {
    let indices = put_indices_last(ctx, header);
    hide_assigned_indices(ctx, &indices);
}

/// Returns the phis that are indices.
fn put_indices_last(ctx: &mut IrContext, header: Id) -> Vec<Inst> {
    let is_index = |phi: &Inst| {
        ctx.def_op(ctx.result_type(*phi)) == Op::TypeInt
            && ctx.strong_uses(ctx.result(*phi)).any(|it| ctx.op(it.inst).is_access_chain())
    };
    let (indices, mut order): (Vec<Inst>, Vec<Inst>) = ctx.phis(header).partition(is_index);
    order.extend(&indices);
    if !ctx.phis(header).eq(order.iter().copied()) {
        order.windows(2).for_each(|pair| ctx.move_inst(pair[1], At::After(pair[0])));
    }
    indices
}

/// Hides each of the phis `indices` from the loads that give a later one its next value.
fn hide_assigned_indices(ctx: &mut IrContext, indices: &[Inst]) {
    let mut earlier: FxHashSet<Id> = indices.iter().map(|phi| ctx.result(*phi)).collect();
    let mut seen = FxHashSet::default();
    for &phi in indices.iter().skip(1).rev() {
        earlier.remove(&ctx.result(phi));
        let mut pending: Vec<(Id, Id)> = ctx.phi_entries(phi).collect();
        while let Some((value, from)) = pending.pop() {
            let Some(def) = ctx.def(value).filter(|def| ctx.op(*def) != Op::Phi) else { continue };
            let is_chain = ctx.op(def).is_access_chain();
            if !(is_chain || ctx.block_of(def) == Some(from)) || !seen.insert((value, from)) {
                continue;
            }
            pending.extend(ctx.id_operands(def).map(|operand| (operand, from)));
            for operand in (0..ctx.operands(def).len()).filter(|_| is_chain) {
                if earlier.contains(&ctx.id_at(def, operand)) {
                    hide_operand(ctx, def, operand);
                }
            }
        }
    }
}
