//! Whether a value may be poison.
//!
//! Poison spreads through every operation but a select or a phi that does not choose it, and to
//! branch on it is undefined behavior. What comes from outside the invocation is taken to be none.

use crate::analysis::evaluate::{Number, Value};
use smallvec::SmallVec;
use spirv_opt_core::grammar::Class;
use spirv_opt_core::{Decoration, GlslOp, Id, Inst, IrContext, Op, StorageClass, View};

/// The most instructions that are looked at. A value that depends on more may be poison.
const MAX_SLICE: usize = 48;

pub(crate) fn may_be_poison(ctx: &IrContext, value: Id) -> bool {
    let mut slice = SmallVec::<[Id; 16]>::from_slice(&[value]);
    let mut next = 0;
    while let Some(&id) = slice.get(next) {
        next += 1;
        let Some(def) = ctx.def(id).filter(|_| next <= MAX_SLICE) else { return true };
        match source(ctx, def) {
            Source::Never => {}
            Source::Itself => return true,
            Source::Operands => {
                for operand in ctx.id_operands(def).take(4 * MAX_SLICE) {
                    let is_value =
                        ctx.type_of(operand) != Id::NONE && ctx.def_op(operand) != Op::Constant;
                    if is_value && !slice.contains(&operand) {
                        slice.push(operand);
                    }
                }
            }
        }
    }
    false
}

/// Where the poison in a result can come from.
enum Source {
    Never,
    Operands,
    Itself,
}

fn source(ctx: &IrContext, inst: Inst) -> Source {
    let op = ctx.op(inst);
    let assumes = |kind| {
        matches!(
            kind,
            Decoration::NoSignedWrap | Decoration::NoUnsignedWrap | Decoration::FPFastMathMode
        )
    };
    if ctx.decorations(ctx.result(inst)).any(|it| assumes(it.kind))
        || ctx.operands(inst).len() > 4 * MAX_SLICE
    {
        return Source::Itself;
    }
    let is_total = match ctx.view(inst) {
        View::Load { pointer, .. } => {
            let is_own = matches!(
                ctx.storage_class_of(pointer),
                Some(StorageClass::Function | StorageClass::Private)
            );
            return if is_own { Source::Itself } else { Source::Never };
        }
        View::Shuffle { components, .. } => !components.contains(&u32::MAX),
        _ => match op {
            Op::Undef | Op::FreezeKHR | Op::ArrayLength => return Source::Never,
            Op::ShiftLeftLogical | Op::ShiftRightLogical | Op::ShiftRightArithmetic => {
                shifts_within_width(ctx, inst)
            }
            Op::BitFieldInsert | Op::BitFieldSExtract | Op::BitFieldUExtract => false,
            Op::VectorExtractDynamic | Op::VectorInsertDynamic | Op::FRem | Op::FMod => false,
            Op::ConvertFToU | Op::ConvertFToS | Op::SRem | Op::SMod | Op::SpecConstantOp => false,
            Op::Phi => true,
            Op::ExtInst => ctx.glsl_op(inst).is_some_and(has_whole_domain),
            _ => match op.class() {
                Class::Image | Class::Atomic => return Source::Never,
                Class::Constant | Class::SpecConstant | Class::Derivative => true,
                Class::Arithmetic
                | Class::Bit
                | Class::Composite
                | Class::Conversion
                | Class::Relational => op.effects().is_pure(),
                _ => false,
            },
        },
    };
    if is_total { Source::Operands } else { Source::Itself }
}

fn shifts_within_width(ctx: &IrContext, shift: Inst) -> bool {
    let [_base, amount] = ctx.ids(shift);
    let Some((number, _)) = Number::of(ctx, ctx.result_type(shift)) else { return false };
    let width = u64::from(number.width());
    let masks = |mask: Inst| ctx.id_operands(mask).any(|it| is_below(ctx, it, width));
    is_below(ctx, amount, width) || ctx.def_if(amount, Op::BitwiseAnd).is_some_and(masks)
}

fn is_below(ctx: &IrContext, constant: Id, limit: u64) -> bool {
    Value::of(ctx, constant).is_some_and(|it| it.lanes.iter().all(|lane| *lane < limit))
}

fn has_whole_domain(op: GlslOp) -> bool {
    use GlslOp as G;
    matches!(
        op,
        G::Round
            | G::RoundEven
            | G::Trunc
            | G::FAbs
            | G::SAbs
            | G::FSign
            | G::SSign
            | G::Floor
            | G::Ceil
            | G::Fract
            | G::Radians
            | G::Degrees
            | G::Sin
            | G::Cos
            | G::Tan
            | G::Atan
            | G::Sinh
            | G::Cosh
            | G::Tanh
            | G::Exp
            | G::Exp2
            | G::Determinant
            | G::FMin
            | G::UMin
            | G::SMin
            | G::FMax
            | G::UMax
            | G::SMax
            | G::NMin
            | G::NMax
            | G::FMix
            | G::Step
            | G::Fma
            | G::Length
            | G::Distance
            | G::Cross
            | G::Normalize
            | G::FaceForward
            | G::Reflect
            | G::FindILsb
            | G::FindSMsb
            | G::FindUMsb
            | G::UnpackHalf2x16
            | G::UnpackUnorm4x8
            | G::UnpackSnorm4x8
            | G::UnpackUnorm2x16
            | G::UnpackSnorm2x16
    )
}
