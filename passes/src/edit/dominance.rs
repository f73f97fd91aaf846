//! Repairs uses that new edges have cut off from their definitions.
//!
//! The new edges must never be followed by such a use at run time. Each stranded value goes through
//! a variable, which SSA construction later turns into phis.

use super::values::{just_before, new_local, recompute, replace_value};
use crate::analysis::Facts;
use crate::analysis::facts::Contents;
use crate::analysis::legality::{may_forward, may_repeat};
use rustc_hash::FxHashMap;
use spirv_opt_core::{At, Id, Inst, IrContext, Op};

pub(crate) fn repair_dominance(ctx: &mut IrContext, facts: &Facts, function: Id) {
    let (cfg, dominators) = (ctx.cfg(function), ctx.dominators(function));
    let is_stranded = |home: Id, needed_in: Id| {
        cfg.block(home).zip(cfg.block(needed_in)).is_some_and(|(home, needed_in)| {
            dominators.is_reachable(needed_in) && !dominators.dominates(home, needed_in)
        })
    };
    reroute_uses(ctx, facts, function, ctx.body(function).collect(), is_stranded);
}

/// Repairs the operands of `pending` for which `is_stranded` holds, given the block that defines
/// the value and the one that needs it.
pub(crate) fn reroute_uses(
    ctx: &mut IrContext,
    facts: &Facts,
    function: Id,
    mut pending: Vec<Inst>,
    is_stranded: impl Fn(Id, Id) -> bool,
) {
    let mut variables = FxHashMap::<Id, Id>::default();
    while let Some(user) = pending.pop() {
        for index in 0..ctx.operands(user).len() {
            let value = ctx.id_at(user, index);
            let Some(def) = ctx.def(value).filter(|_| ctx.id_mask(user)[index]) else { continue };
            let is_phi = ctx.op(user) == Op::Phi;
            let needed_in =
                if is_phi { Some(ctx.id_at(user, index + 1)) } else { ctx.block_of(user) };
            let (Some(home), Some(needed_in)) = (ctx.block_of(def), needed_in) else { continue };
            if home == needed_in || !is_stranded(home, needed_in) {
                continue;
            } else if ctx.is_weak_operand(user, index) {
                ctx.withdraw_description(user);
                break;
            }
            let at = if is_phi { ctx.block_end(needed_in) } else { just_before(ctx, user) };
            let repaired = if must_recompute(ctx, facts, def) {
                let copy = recompute(ctx, def, at);
                pending.extend(ctx.def(copy));
                copy
            } else {
                let variable =
                    *variables.entry(value).or_insert_with(|| save(ctx, function, def, home));
                let reloaded = ctx.emit(at, Op::Load, ctx.result_type(def), [variable]);
                ctx.clone_decorations(value, reloaded, |it| {
                    it.kind == spirv_opt_core::Decoration::NonUniform
                });
                reloaded
            };
            ctx.set_operand(user, index, repaired);
        }
    }
}

/// Pointers, handles and rounded conversions cannot be kept in variables, but can be derived again.
fn must_recompute(ctx: &IrContext, facts: &Facts, def: Inst) -> bool {
    let contents = facts.contents(ctx, ctx.result_type(def));
    let cannot_be_kept = contents.intersects(Contents::HANDLE | Contents::LOGICAL_POINTER)
        || !may_forward(ctx, facts, ctx.result(def));
    cannot_be_kept && may_repeat(ctx, facts, def)
}

fn save(ctx: &mut IrContext, function: Id, def: Inst, home: Id) -> Id {
    let variable = new_local(ctx, function, ctx.result_type(def), None);
    let at = if ctx.op(def) == Op::Phi { ctx.block_start(home) } else { At::After(def) };
    ctx.insert(at, Op::Store, [variable, ctx.result(def)]);
    variable
}

/// Replaces `phi` with a variable, which the blocks before it store.
pub(crate) fn demote_phi(ctx: &mut IrContext, function: Id, phi: Inst) {
    let (Some(block), ty) = (ctx.block_of(phi), ctx.result_type(phi)) else { return };
    let variable = new_local(ctx, function, ty, None);
    for (value, from) in ctx.phi_entries(phi).collect::<Vec<_>>() {
        if ctx.def_op(value) != Op::Undef {
            ctx.insert(ctx.block_end(from), Op::Store, [variable, value]);
        }
    }
    let load = ctx.emit(ctx.block_start(block), Op::Load, ty, [variable]);
    replace_value(ctx, phi, load);
}
