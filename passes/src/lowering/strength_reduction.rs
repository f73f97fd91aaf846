//! Turns integer multiplications by a power of two into shifts.

use crate::analysis::code::find_code;
use crate::analysis::legality::computes_as_written;
use crate::analysis::portability::may_shift;
use spirv_opt_core::{At, Decoration, Id, IrContext, Op, Result, Type};

pub(super) fn run(ctx: &mut IrContext) -> Result<()> {
    for inst in find_code(ctx, |inst| {
        ctx.op(inst) == Op::IMul && computes_as_written(ctx, ctx.result(inst))
    }) {
        let [left, right] = ctx.ids(inst);
        let as_shift = |(value, factor)| Some((value, factor, exponent(ctx, factor)?));
        let Some((value, factor, exponent)) =
            [(left, right), (right, left)].into_iter().find_map(as_shift)
        else {
            continue;
        };
        let (ty, shifted) = (ctx.type_of(factor), ctx.result_type(inst));
        let value = match may_shift(ctx, value, shifted) {
            true => value,
            false => ctx.emit(At::Before(inst), Op::Bitcast, shifted, [value]),
        };
        let amount = ctx.splat_constant(ty, exponent.into());
        ctx.rewrite(inst, Op::ShiftLeftLogical, [value, amount]);
        // As a factor the top bit is negative, so the product overflows for other values.
        if ctx.scalar_width(ctx.lanes(ty).0) == Some(exponent + 1) {
            ctx.remove_decorations(ctx.result(inst), |it| it.kind == Decoration::NoSignedWrap);
        }
    }
    Ok(())
}

/// The `n` above 0 for which every component of `factor` is the constant 2 to the `n`.
fn exponent(ctx: &IrContext, factor: Id) -> Option<u32> {
    let bits = match ctx.def_if(factor, Op::ConstantComposite) {
        // A cooperative matrix is a composite that can be multiplied, but not shifted.
        Some(vector) if matches!(ctx.ty(ctx.type_of(factor)), Type::Vector { .. }) => {
            let mut components = ctx.id_operands(vector).map(|it| ctx.constant_bits(it));
            components.next()?.filter(|first| components.all(|it| it == Some(*first)))?
        }
        _ => ctx.constant_bits(factor)?,
    };
    (bits > 1 && bits.is_power_of_two()).then(|| bits.trailing_zeros())
}
