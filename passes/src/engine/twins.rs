//! Merges functions that differ only in the ids that they define.

use super::signatures::only_calls;
use rustc_hash::FxHashMap;
use spirv_opt_core::operand::CALLEE;
use spirv_opt_core::{Id, IdMap, IrContext};

/// Makes the callers of each function call the first that equals it. The others are left unused.
pub(crate) fn merge_identical_functions(ctx: &mut IrContext) {
    let mut first_with_body = FxHashMap::<Vec<u32>, Id>::default();
    let mut positions = IdMap::<u32>::new();
    // Callees come first, so callers of merged functions can turn out equal too.
    for function in ctx.call_graph().bottom_up(ctx.root_functions()) {
        let Some(calls) = only_calls(ctx, function) else { continue };
        let twin = *first_with_body
            .entry(canonical_body(ctx, function, &mut positions))
            .or_insert(function);
        calls.into_iter().for_each(|call| ctx.set_operand(call, CALLEE, twin));
    }
}

/// The code and decorations of `function`, with its own ids replaced by their positions.
fn canonical_body(ctx: &IrContext, function: Id, positions: &mut IdMap<u32>) -> Vec<u32> {
    /// Above every id.
    const LOCAL: u32 = 1 << 31;
    let code = || {
        ctx.def(function)
            .into_iter()
            .chain(ctx.body(function))
            .filter(|inst| ctx.debug_op(*inst).is_none())
    };
    let results = || code().filter_map(|inst| ctx.result(inst).some());
    results().zip(LOCAL..).for_each(|(id, position)| positions[id] = position);
    let mut words = Vec::new();
    for inst in code() {
        let decorations = ctx.decoration_set(ctx.result(inst));
        words.extend([
            ctx.op(inst).into(),
            ctx.result_type(inst).get(),
            ctx.operands(inst).len() as u32,
            decorations.len() as u32,
        ]);
        for (&word, &is_id) in ctx.operands(inst).iter().zip(ctx.id_mask(inst)) {
            words.push(if is_id { positions[Id::new(word)].max(word) } else { word });
        }
        for (_, kind, parameters) in decorations {
            words.extend([kind.0, parameters.len() as u32].iter().chain(parameters));
        }
    }
    results().for_each(|id| positions[id] = 0);
    words
}
