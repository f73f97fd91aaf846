//! The operations that have few results whatever they are given, such as `x & 1`.

use crate::analysis::evaluate::{Number, Operation, Value, encode_float, sign_extend};
use crate::analysis::legality::computes_as_written;
use smallvec::SmallVec;
use spirv_opt_core::{GlslOp, Inst, IrContext, Op};

/// All that `def` can give, if it is such an operation and that is no more than `limit`.
pub(super) fn all_results(ctx: &IrContext, def: Inst, limit: usize) -> Option<Vec<Value>> {
    let (number, count) = Number::of(ctx, ctx.result_type(def))?;
    let mut results = vec![Value { number, lanes: SmallVec::new() }];
    for lane in 0..count {
        let choices = lane_results(ctx, def, number, lane)?;
        (1..=limit).contains(&(results.len() * choices.len())).then_some(())?;
        let extend = |start: Value| {
            choices.iter().map(move |bits| {
                let mut value = start.clone();
                value.lanes.push(*bits);
                value
            })
        };
        results = results.into_iter().flat_map(extend).collect();
    }
    Some(results)
}

fn lane_results(ctx: &IrContext, def: Inst, number: Number, lane: usize) -> Option<Vec<u64>> {
    let (operation, first) = Operation::of(ctx, def);
    let small = |argument: usize| {
        let bits = *Value::of(ctx, ctx.id_at(def, first + argument))?.lanes.get(lane)?;
        i8::try_from(sign_extend(bits, number.width())).ok()
    };
    // These are the same number whether they are read as signed or not.
    let natural = |argument: usize| small(argument).filter(|it| *it >= 0);
    let results: Vec<i8> = match operation {
        _ if number == Number::Bool => vec![0, 1],
        _ if !computes_as_written(ctx, ctx.result(def)) => return None,
        Operation::Core(Op::BitwiseAnd) => {
            let mask = natural(1).or_else(|| natural(0))?;
            (0..=mask).filter(|it| it & mask == *it).collect()
        }
        Operation::Core(Op::UMod | Op::SMod) => (0..natural(1)?).collect(),
        Operation::Core(Op::SRem) => (1 - natural(1)?..natural(1)?).collect(),
        Operation::Glsl(GlslOp::UMin) => (0..=natural(1).or_else(|| natural(0))?).collect(),
        Operation::Glsl(GlslOp::UClamp) => (natural(1)?..=natural(2)?).collect(),
        Operation::Glsl(GlslOp::SClamp) => (small(1)?..=small(2)?).collect(),
        Operation::Glsl(GlslOp::SSign | GlslOp::FSign) => vec![-1, 0, 1],
        _ => return None,
    };
    let encode = |result: i8| match number {
        Number::Float(width) => encode_float(result.into(), width),
        _ => Some(i64::from(result).cast_unsigned() & number.mask()),
    };
    results.into_iter().map(encode).collect()
}
