//! Removes the checks, clamps and signed divisions that the ranges of integers make needless.

use super::loop_guards::find_idle_guard;
use crate::analysis::Facts;
use crate::analysis::conditions::Comparison;
use crate::analysis::legality::computes_as_written;
use crate::analysis::ranges::{Range, Ranges, has_range};
use crate::edit::values::replace_value;
use spirv_opt_core::{GlslOp, Id, Inst, IrContext, Op};

/// Returns whether it changed anything. It leaves dead code, and branches on constants.
pub(crate) fn apply_bounds(ctx: &mut IrContext, facts: &Facts, function: Id) -> bool {
    let (cfg, dominators, revision) = (ctx.cfg(function), ctx.dominators(function), ctx.revision());
    let mut ranges = Ranges::new(&cfg, &dominators, facts);
    for block in dominators.preorder() {
        let label = cfg.label(block);
        let repetition = ranges.enter(ctx, block);
        if let Some(guard) = repetition.and_then(|it| find_idle_guard(ctx, &ranges, label, &it)) {
            let never = ctx.bool_constant(false);
            ctx.replace_def(guard, never);
        }
        let mut next = ctx.insts(label).next();
        while let Some(inst) = next {
            let is_scalar = matches!(ctx.def_op(ctx.result_type(inst)), Op::TypeInt | Op::TypeBool);
            if is_scalar && ctx.op(inst) != Op::Phi {
                ranges.execute(ctx, inst);
                simplify(ctx, &ranges, inst);
            }
            next = ctx.next(inst);
        }
    }
    ctx.revision() != revision
}

fn simplify(ctx: &mut IrContext, ranges: &Ranges<'_>, inst: Inst) -> Option<()> {
    let (result, ty) = (ctx.result(inst), ctx.result_type(inst));
    computes_as_written(ctx, result).then_some(())?;
    let value = if let Some(comparison) = Comparison::of(ctx, result) {
        let outcome = ranges.decide(ctx, comparison)?;
        ctx.bool_constant(outcome)
    } else if !has_range(ctx, ty) {
        return None;
    } else if let Some(same) = unchanged_operand(ctx, ranges, inst) {
        Some(same).filter(|it| ctx.type_of(*it) == ty)?
    } else {
        return shift_instead(ctx, ranges, inst);
    };
    replace_value(ctx, inst, value);
    Some(())
}

/// The operand that a minimum, maximum, clamp, remainder or mask always gives back.
fn unchanged_operand(ctx: &IrContext, ranges: &Ranges<'_>, inst: Inst) -> Option<Id> {
    let range = |id: Id| ranges.of(ctx, id);
    let Some(op) = ctx.glsl_op(inst) else {
        let [x, y] = ctx.ids(inst);
        let is_unchanged = match ctx.op(inst) {
            Op::UMod => range(x).max < range(y).min,
            Op::BitwiseAnd => ctx.constant_bits(y).is_some_and(|mask| range(x).bits() & !mask == 0),
            _ => false,
        };
        return is_unchanged.then_some(x);
    };
    let [_set, _number, x, y, z] = ctx.ids(inst);
    let is_signed = matches!(op, GlslOp::SMin | GlslOp::SMax | GlslOp::SClamp);
    let at_most = |low: Id, high: Id| {
        range(low).max <= range(high).min && (!is_signed || range(high).is_non_negative())
    };
    let ordered = || [[x, y], [y, x]].into_iter().find(|[low, high]| at_most(*low, *high));
    match op {
        GlslOp::UMin | GlslOp::SMin => ordered().map(|[low, _]| low),
        GlslOp::UMax | GlslOp::SMax => ordered().map(|[_, high]| high),
        GlslOp::UClamp | GlslOp::SClamp => (at_most(y, x) && at_most(x, z)).then_some(x),
        GlslOp::SAbs => range(x).is_non_negative().then_some(x),
        _ => None,
    }
}

/// A signed division by a power of two takes several instructions, to round negative numbers up.
fn shift_instead(ctx: &mut IrContext, ranges: &Ranges<'_>, inst: Inst) -> Option<()> {
    let (op, [x, y]) = (ctx.op(inst), ctx.ids(inst));
    matches!(op, Op::SDiv | Op::SMod | Op::SRem).then_some(())?;
    let divisor = ctx.constant_bits(y).filter(|it| it.is_power_of_two())?;
    [x, y].iter().all(|it| Range::is_non_negative(ranges.of(ctx, *it))).then_some(())?;
    let (op, operand) = match op {
        Op::SDiv => (Op::ShiftRightArithmetic, divisor.ilog2().into()),
        _ => (Op::BitwiseAnd, divisor - 1),
    };
    let operand = ctx.scalar_constant(ctx.type_of(x), operand);
    ctx.rewrite(inst, op, [x, operand]);
    Some(())
}
