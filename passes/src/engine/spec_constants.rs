//! Folds the specialization constants that depend on nothing but ordinary constants.

use super::fold::{Folded, fold};
use crate::analysis::Facts;
use crate::edit::duplicates::{Merging, merge_declarations};
use crate::edit::repair::repair_constant_indices;
use spirv_opt_core::{At, Decoration, Id, Inst, IrContext, Op, Section};

/// A fold of an insert into a nested constant takes a few steps for each level.
const MAX_STEPS: usize = 64;

/// Replaces each `OpSpecConstantOp` and `OpSpecConstantComposite` whose value is fixed.
pub(crate) fn fold_spec_constants(ctx: &mut IrContext) {
    let derived = ctx
        .section(Section::Globals)
        .filter(|it| ctx.op(*it).is_spec_constant() && ctx.id_operands(*it).next().is_some());
    let derived: Vec<Inst> = derived.collect();
    if derived.is_empty() {
        return;
    }
    let (facts, revision) = (Facts::new(ctx), ctx.revision());
    for inst in derived {
        if !ctx.id_operands(inst).all(|id| is_fixed(ctx, id)) && !is_decided(ctx, inst) {
            continue;
        }
        let operands = ctx.operands(inst).to_vec();
        match ctx.op(inst) {
            Op::SpecConstantComposite => ctx.rewrite(inst, Op::ConstantComposite, operands),
            Op::SpecConstantCompositeReplicateEXT => {
                ctx.rewrite(inst, Op::ConstantCompositeReplicateEXT, operands)
            }
            Op::SpecConstantOp if !ctx.has_decoration(ctx.result(inst), Decoration::BuiltIn) => {
                if let [op, arguments @ ..] = &operands[..]
                    && let Some(value) = value_of(ctx, &facts, inst, Op(*op as u16), arguments)
                {
                    ctx.replace_def(ctx.result(inst), value);
                }
            }
            _ => {}
        }
    }
    if ctx.revision() != revision {
        ctx.order_globals();
        // Types that differed only in how a size was computed are now declared twice.
        merge_declarations(ctx, Merging::default());
        repair_constant_indices(ctx);
    }
}

fn is_fixed(ctx: &IrContext, id: Id) -> bool {
    ctx.is_constant(id) || ctx.def_op(id) == Op::Undef
}

/// Whether `inst` is a choice or a connective with a constant condition, which may settle it
/// while its other operands stay open.
fn is_decided(ctx: &IrContext, inst: Inst) -> bool {
    let (Op::SpecConstantOp, [op, arguments @ ..]) = (ctx.op(inst), ctx.operands(inst)) else {
        return false;
    };
    let conditions = match Op(*op as u16) {
        Op::Select => 1,
        Op::LogicalAnd | Op::LogicalOr => 2,
        _ => 0,
    };
    arguments.iter().take(conditions).any(|it| ctx.is_constant(Id::new(*it)))
}

/// Writes the operation as an ordinary instruction for a moment, and folds that.
fn value_of(
    ctx: &mut IrContext,
    facts: &Facts,
    inst: Inst,
    op: Op,
    operands: &[u32],
) -> Option<Id> {
    let id = ctx.emit(At::Before(inst), op, ctx.result_type(inst), operands.iter().copied());
    let trial = ctx.def(id)?;
    let mut created = Vec::new();
    let steps = std::iter::from_fn(|| fold(ctx, facts, trial, &mut created));
    let value = steps.take(MAX_STEPS).find_map(|step| match step {
        Folded::Value(value) => Some(value),
        Folded::Rewritten => None,
    });
    created.into_iter().chain([trial]).for_each(|it| ctx.kill_inst(it));
    // `OpUndef` will not do, since a user may need a constant.
    value.filter(|value| ctx.is_constant(*value) || ctx.def_op(*value).is_spec_constant())
}
