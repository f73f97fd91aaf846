//! Gives each non-semantic instruction the opcode that its operands call for.

use super::extensions::{FORWARD_REFERENCES, remove_extension};
use spirv_opt_core::{IdSet, IrContext, Op};

/// Uses `OpExtInstWithForwardRefsKHR` where an operand is defined later and `OpExtInst` elsewhere,
/// and declares the extension if and only if that leaves it needed.
pub(crate) fn fix_ext_inst_opcodes(ctx: &mut IrContext) {
    let mut defined = IdSet::new();
    let mut wrong = Vec::new();
    let mut needs_extension = false;
    for inst in ctx.instructions() {
        if ctx.ext_inst(inst).is_some_and(|it| it.set.is_non_semantic()) {
            let refers_forward = ctx.id_operands(inst).any(|id| !defined.contains(id));
            let op = if refers_forward { Op::ExtInstWithForwardRefsKHR } else { Op::ExtInst };
            wrong.extend((ctx.op(inst) != op).then_some((inst, op)));
            needs_extension |= refers_forward;
        }
        defined.insert(ctx.result(inst));
    }
    for (inst, op) in wrong {
        ctx.rewrite(inst, op, ctx.operands(inst).to_vec());
    }
    if needs_extension {
        ctx.add_extension(FORWARD_REFERENCES);
    } else {
        remove_extension(ctx, FORWARD_REFERENCES);
    }
}
