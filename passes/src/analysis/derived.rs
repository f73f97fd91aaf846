//! What is made from a resource, up to the instructions that get data out of it.
//!
//! No phi can join resources, so code that has to be repeated for several is repeated that far.

use super::Facts;
use super::legality::may_remove;
use rustc_hash::FxHashSet;
use spirv_opt_core::{Id, Inst, IrContext, Op};

pub(crate) struct Derived {
    /// The values on the way, which are resources or pointers themselves.
    pub(crate) steps: FxHashSet<Id>,
    /// The instructions that take those and give plain data or nothing, sorted.
    pub(crate) consumers: Vec<Inst>,
}

impl Derived {
    /// Starts from `first`, and goes on through results whose type `is_resource` accepts. Fails with
    /// an instruction that cannot be repeated.
    pub(crate) fn trace(
        ctx: &IrContext,
        facts: &Facts,
        first: impl IntoIterator<Item = Inst>,
        is_resource: impl Fn(Id) -> bool,
    ) -> Result<Self, Inst> {
        let mut pending: Vec<Inst> = first.into_iter().collect();
        let (mut steps, mut consumers) = (FxHashSet::default(), Vec::new());
        while let Some(inst) = pending.pop() {
            let (op, is_step) =
                (ctx.op(inst), ctx.result_type(inst).some().is_some_and(&is_resource));
            if op == Op::Phi
                || op.is_terminator()
                || ctx.block_of(inst).is_none()
                || (is_step && !may_remove(ctx, facts, inst))
            {
                return Err(inst);
            } else if !is_step {
                consumers.push(inst);
            } else if steps.insert(ctx.result(inst)) {
                pending.extend(ctx.strong_uses(ctx.result(inst)).map(|it| it.inst));
            }
        }
        consumers.sort_unstable();
        consumers.dedup();
        Ok(Self { steps, consumers })
    }
}

/// Those `steps` that `consumer` needs, each after its operands, and then `consumer`.
pub(crate) fn steps_to(ctx: &IrContext, consumer: Inst, steps: &FxHashSet<Id>) -> Vec<Inst> {
    let mut code = Vec::new();
    let mut seen = FxHashSet::default();
    let mut stack = vec![(consumer, false)];
    while let Some((inst, has_operands)) = stack.pop() {
        if has_operands {
            code.push(inst);
        } else if seen.insert(inst) {
            stack.push((inst, true));
            let operands = ctx.id_operands(inst).filter(|id| steps.contains(id));
            stack.extend(operands.filter_map(|id| Some((ctx.def(id)?, false))));
        }
    }
    code
}
