//! Removes each `DebugValue` that tells a debugger nothing.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use spirv_opt_core::operand::{DESCRIBED, INLINED_AT};
use spirv_opt_core::{DebugOp, Id, Inst, IrContext};

/// A source variable in one inlined copy of its function.
type Variable = (u32, Id);

/// Within a block, removes those that repeat the last one for their variable, and those that the
/// next one replaces before any code runs.
pub(crate) fn remove_idle_debug_values(ctx: &mut IrContext, function: Id) {
    if !ctx.may_have_debug_info() {
        return;
    }
    let mut idle = Vec::new();
    // The last description of each variable, and how much code had run by then.
    let mut last = FxHashMap::<Variable, SmallVec<[(Inst, usize); 1]>>::default();
    for block in ctx.blocks(function) {
        last.clear();
        let mut code_seen = 0;
        for inst in ctx.insts(block) {
            let (Some(DebugOp::Value), [_, _, variable, value, place @ ..]) =
                (ctx.debug_op(inst), ctx.operands(inst))
            else {
                code_seen += usize::from(ctx.debug_op(inst).is_none());
                continue;
            };
            let inlined_at =
                ctx.location(inst).scope.map_or(Id::NONE, |scope| ctx.id_at(scope, INLINED_AT));
            let parts = last.entry((*variable, inlined_at)).or_default();
            // One for another part may overlap this one, so only the very last can be repeated.
            let position = parts.iter().rposition(|(earlier, _)| {
                ctx.operands(*earlier).ends_with(place)
                    && ctx.operands(*earlier).len() == ctx.operands(inst).len()
            });
            match position.map(|position| (position, parts[position])) {
                Some((position, (earlier, _)))
                    if position + 1 == parts.len()
                        && ctx.operands(earlier)[DESCRIBED] == *value =>
                {
                    idle.push(inst);
                    continue;
                }
                Some((position, (earlier, seen))) => {
                    parts.remove(position);
                    idle.extend((seen == code_seen).then_some(earlier));
                }
                None if parts.len() >= MAX_PARTS => parts.clear(),
                None => {}
            }
            parts.push((inst, code_seen));
        }
    }
    idle.into_iter().for_each(|inst| ctx.kill_inst(inst));
}

/// How many parts of one variable are remembered.
const MAX_PARTS: usize = 64;
