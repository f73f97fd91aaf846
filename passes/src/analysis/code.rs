//! The code of a module, apart from what only describes it.

use spirv_opt_core::{Id, Inst, IrContext, Op};

/// The functions that have a body.
pub(crate) fn defined_functions(ctx: &IrContext) -> Vec<Id> {
    ctx.functions().filter(|function| ctx.entry_block(*function).is_some()).collect()
}

/// The calls of `function`.
pub(crate) fn calls_to(ctx: &IrContext, function: Id) -> impl Iterator<Item = Inst> + '_ {
    ctx.uses(function).map(|it| it.inst).filter(|inst| ctx.op(*inst) == Op::FunctionCall)
}

/// The instructions in functions that `wanted` accepts, definitions before their uses.
pub(crate) fn find_code(ctx: &IrContext, wanted: impl Fn(Inst) -> bool) -> Vec<Inst> {
    ctx.functions().flat_map(|function| ctx.body(function)).filter(|inst| wanted(*inst)).collect()
}

/// The instructions of `block` that generate code: all but debug info.
pub(crate) fn code(ctx: &IrContext, block: Id) -> impl Iterator<Item = Inst> + Clone + '_ {
    ctx.insts(block).filter(|inst| ctx.debug_op(*inst).is_none())
}

/// How many instructions `function` has, debug info aside.
pub(crate) fn code_size(ctx: &IrContext, function: Id) -> usize {
    ctx.body(function).filter(|inst| ctx.debug_op(*inst).is_none()).count()
}
