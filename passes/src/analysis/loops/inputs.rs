//! Which loops have to be unrolled for a value to become a constant.

use crate::analysis::legality::may_evaluate;
use crate::analysis::pointers::{Accesses, root};
use rustc_hash::FxHashSet;
use spirv_opt_core::{Cfg, Dominators, Id, IrContext, Op, StorageClass, View};

/// The most values that are traced, with those in the tables that they are read from.
const MAX_VALUES: usize = 2048;

/// The headers of the loops whose counters `value` is computed from. `None` if it also depends on
/// something that only the running shader knows.
pub(crate) fn loops_behind(
    ctx: &IrContext,
    cfg: &Cfg,
    dominators: &Dominators,
    value: Id,
) -> Option<Vec<Id>> {
    trace(ctx, cfg, dominators, value, Conditions::Follow)
}

/// The same for the values among which `value` is chosen, whatever decides that.
pub(crate) fn loops_behind_choices(
    ctx: &IrContext,
    cfg: &Cfg,
    dominators: &Dominators,
    value: Id,
) -> Option<Vec<Id>> {
    trace(ctx, cfg, dominators, value, Conditions::Ignore)
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Conditions {
    Follow,
    Ignore,
}

fn trace(
    ctx: &IrContext,
    cfg: &Cfg,
    dominators: &Dominators,
    value: Id,
    conditions: Conditions,
) -> Option<Vec<Id>> {
    let (mut headers, mut pending, mut seen) = (Vec::new(), vec![value], FxHashSet::default());
    while let Some(id) = pending.pop() {
        if ctx.is_constant(id)
            || matches!(ctx.def_op(id), Op::Undef | Op::ExtInstImport)
            || !seen.insert(id)
        {
            continue;
        }
        let def = ctx.def(id).filter(|_| seen.len() <= MAX_VALUES)?;
        match ctx.view(def) {
            View::Variable { class: StorageClass::Function, initializer } => {
                let stores = Accesses::of(ctx, id)?.stores;
                pending.extend(stores.iter().flat_map(|it| ctx.ids::<2>(*it)).chain(initializer));
            }
            View::Load { pointer, .. } if ctx.def_op(root(ctx, pointer)) == Op::Variable => {
                pending.push(pointer)
            }
            View::Select { if_true, if_false, .. } if conditions == Conditions::Ignore => {
                pending.extend([if_true, if_false])
            }
            _ if ctx.op(def) == Op::Phi => {
                let block = ctx.block_of(def)?;
                pending.extend(ctx.phi_entries(def).map(|(value, _)| value));
                if ctx.merge(block).is_some_and(|it| it.continue_target.is_some()) {
                    headers.push(block);
                } else if conditions == Conditions::Follow {
                    let fork =
                        ctx.terminator(cfg.label(dominators.immediate(cfg.block(block)?)?))?;
                    pending.extend((ctx.op(fork) != Op::Branch).then(|| ctx.condition(fork)));
                }
            }
            _ if ctx.block_of(def).is_some() && may_evaluate(ctx, def) => {
                pending.extend(ctx.id_operands(def))
            }
            _ => return None,
        }
    }
    Some(headers)
}
