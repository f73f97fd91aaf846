//! Asking whether an instruction may go or move, and replacing it.

use crate::analysis::Facts;
use crate::analysis::legality::{is_tied_to_block, may_move, may_remove};
use crate::edit::repair::repair_uses;
use crate::edit::values;
use spirv_opt_core::{Id, Inst, IrContext};

/// Answers what is safe as the built-in passes do: from operands, types and decorations as well as
/// the opcode. For what it does not know, the answer is no.
///
/// It reads the module's declarations once, so make another after changing their decorations.
#[derive(Clone, Debug)]
pub struct Legality(Facts);

impl Legality {
    /// The answers for the module in `ctx`.
    pub fn new(ctx: &IrContext) -> Self {
        Self(Facts::new(ctx))
    }

    /// Whether `inst`, which is in a block, may be deleted once nothing uses its result.
    pub fn may_remove(&self, ctx: &IrContext, inst: Inst) -> bool {
        may_remove(ctx, &self.0, inst)
    }

    /// Whether `inst` may move down to any place that it dominates in the same loop, and that
    /// dominates its uses.
    pub fn may_move(&self, ctx: &IrContext, inst: Inst) -> bool {
        may_move(ctx, &self.0, inst) && !is_tied_to_block(ctx, ctx.result_type(inst))
    }
}

/// Makes the users of `inst` use `value`, which has the same type and is defined before it.
///
/// Unlike [`IrContext::replace_def`], it loses no `NonUniform`: where it would, `inst` stays as a
/// decorated copy of `value`, and otherwise `inst` is killed. An image or sampler is made again in
/// each block that now uses it.
pub fn replace_value(ctx: &mut IrContext, inst: Inst, value: Id) {
    let function = ctx.function_of(inst);
    values::replace_value(ctx, inst, value);
    if let Some(function) = function.filter(|_| is_tied_to_block(ctx, ctx.type_of(value))) {
        repair_uses(ctx, &Facts::new(ctx), function);
    }
}
