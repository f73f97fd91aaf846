//! Finds the variables that would carry a value from one call to the next, once inlined in a loop.

use crate::analysis::Facts;
use crate::analysis::code::code;
use crate::analysis::portability::may_fill_undefined;
use rustc_hash::{FxHashMap, FxHashSet};
use spirv_opt_core::{Block, Id, IrContext, Op, View};

/// The variables of `callee` that may be read before they are written, and may not then show the
/// value of an earlier call. Arrays are left out: clearing one costs much, and whether its elements
/// are all written is rarely plain.
pub(super) fn locals_to_reset(ctx: &IrContext, facts: &Facts, callee: Id) -> FxHashSet<Id> {
    let is_candidate = |variable: &Id| {
        let ty = ctx.pointee_of(*variable);
        matches!(ctx.view_def(*variable), View::Variable { initializer: None, .. })
            && ctx.def_op(ty) != Op::TypeArray
            && !may_fill_undefined(ctx, facts, ty)
    };
    // For each, the block of a store to all of it.
    let mut written: FxHashMap<Id, Option<Block>> =
        ctx.local_variables(callee).filter(is_candidate).map(|it| (it, None)).collect();
    let mut unwritten = FxHashSet::default();
    if written.is_empty() {
        return unwritten;
    }
    let (cfg, dominators) = (ctx.cfg(callee), ctx.dominators(callee));
    for block in dominators.preorder() {
        for inst in code(ctx, cfg.label(block)) {
            for id in ctx.id_operands(inst) {
                let Some(home) = written.get_mut(&id) else { continue };
                if home.is_some_and(|home| dominators.dominates(home, block)) {
                    continue;
                }
                if ctx.op(inst) == Op::Store && ctx.pointer(inst) == id {
                    *home = Some(block);
                } else {
                    unwritten.insert(id);
                }
            }
        }
    }
    unwritten
}
