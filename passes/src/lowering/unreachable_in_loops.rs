//! Turns `OpUnreachable` in a loop into a break, because some drivers miscompile it there.

use rustc_hash::FxHashMap;
use spirv_opt_core::{Id, IrContext, Op, Result, words};

pub(super) fn run(ctx: &mut IrContext) -> Result<()> {
    for function in ctx.functions().collect::<Vec<_>>() {
        break_instead(ctx, function);
    }
    Ok(())
}

fn break_instead(ctx: &mut IrContext, function: Id) {
    let (cfg, structure) = (ctx.cfg(function), ctx.structure(function));
    let dominators = ctx.dominators(function);
    // The new predecessors of each merge block, so that each of its phis is written only once.
    let (mut merges, mut breaks) = (Vec::new(), FxHashMap::<Id, Vec<Id>>::default());
    for block in cfg.blocks() {
        let label = cfg.label(block);
        let terminator = ctx.terminator(label).filter(|inst| ctx.op(*inst) == Op::Unreachable);
        let around = structure.enclosing_loop(block).and_then(|header| cfg.construct(header));
        let (Some(terminator), Some(around)) = (terminator, around) else { continue };
        // A value that is used after the loop has to be defined on the new way out, too.
        let keeps_dominance = !dominators.is_reachable(block)
            || dominators.immediate(around.merge).is_some_and(|it| dominators.dominates(it, block));
        if structure.is_in_continue(block) || !keeps_dominance {
            ctx.warn(format!(
                "block {label} keeps its OpUnreachable: it cannot break from its loop"
            ));
            continue;
        }
        let merge = cfg.label(around.merge);
        ctx.rewrite(terminator, Op::Branch, [merge]);
        merges.push(merge);
        breaks.entry(merge).or_default().push(label);
    }
    for (merge, labels) in merges.iter().filter_map(|merge| breaks.remove_entry(merge)) {
        for phi in ctx.phis(merge).collect::<Vec<_>>() {
            let undefined = ctx.undef(ctx.result_type(phi));
            let added = labels.iter().flat_map(|label| words![undefined, *label]);
            ctx.edit_operands(phi, |entries| entries.extend(added));
        }
    }
}
