//! Computes operations on constant scalars and vectors, with the same result on every host.
//!
//! Nothing is folded whose result SPIR-V leaves undefined, or that the [`FloatControls`] rule out.

mod float;
mod integer;
mod matrix;

pub(crate) use float::{decode as decode_float, encode as encode_float};
pub(crate) use integer::{lane as integer_lane, sign_extend};
pub(crate) use matrix::Matrix;

use super::float_controls::{FloatControls, Licences};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use spirv_opt_core::{GlslOp, Id, Inst, IrContext, Op, Type};

/// A scalar type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Number {
    Bool,
    Int(u32),
    Float(u32),
}

impl Number {
    /// The scalar type of the scalar or vector type `ty`, and how many lanes it has. `None`
    /// for a vector of one lane, which must not be taken for a scalar, and for a long one.
    #[inline]
    pub(crate) fn of(ctx: &IrContext, ty: Id) -> Option<(Number, usize)> {
        let (scalar, count) = ctx.lanes(ty);
        let number = match ctx.ty(scalar) {
            Type::Bool => Number::Bool,
            Type::Int { width: width @ (8 | 16 | 32 | 64), .. } => Number::Int(width),
            Type::Float { width: width @ (16 | 32 | 64) } => Number::Float(width),
            _ => return None,
        };
        (scalar == ty || (2..=MAX_LANES).contains(&(count as usize)))
            .then_some((number, count as usize))
    }

    pub(crate) fn width(self) -> u32 {
        match self {
            Number::Bool => 1,
            Number::Int(width) | Number::Float(width) => width,
        }
    }

    /// All of its bits set.
    pub(crate) fn mask(self) -> u64 {
        u64::MAX >> (64 - self.width())
    }
}

pub(crate) const MAX_LANES: usize = 16;

/// The value of a scalar or vector. Each lane has zeros above its width.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Value {
    pub(crate) number: Number,
    pub(crate) lanes: SmallVec<[u64; 4]>,
}

impl Value {
    /// The value of `id`, if it is a constant scalar or vector.
    pub(crate) fn of(ctx: &IrContext, id: Id) -> Option<Value> {
        let def = ctx.def(id).filter(|def| ctx.op(*def).is_constant())?;
        let (number, count) = Number::of(ctx, ctx.result_type(def))?;
        let lanes = match ctx.op(def) {
            Op::ConstantComposite => {
                ctx.id_operands(def).map(|it| ctx.constant_bits(it)).collect::<Option<_>>()?
            }
            Op::ConstantCompositeReplicateEXT => {
                let [lane] = ctx.ids(def);
                SmallVec::from_elem(ctx.constant_bits(lane)?, count)
            }
            Op::ConstantNull => SmallVec::from_elem(0, count),
            _ => SmallVec::from_elem(ctx.constant_bits(id)?, 1),
        };
        Some(Value { number, lanes })
    }

    /// The value of `id`, if it is a constant or is `known`.
    pub(crate) fn given(ctx: &IrContext, known: &FxHashMap<Id, Value>, id: Id) -> Option<Value> {
        known.get(&id).cloned().or_else(|| Value::of(ctx, id))
    }

    /// The value with `bits` in every lane.
    pub(crate) fn splatted((number, count): (Number, usize), bits: u64) -> Value {
        Value { number, lanes: SmallVec::from_elem(bits, count) }
    }

    /// Its scalar type, and how many lanes it has.
    pub(crate) fn shape(&self) -> (Number, usize) {
        (self.number, self.lanes.len())
    }

    /// Whether a device that gives `RelaxedPrecision` 16 bits can hold it, and not as a subnormal.
    pub(crate) fn fits_low_precision(&self) -> bool {
        self.lanes.iter().all(|bits| match self.number {
            Number::Bool => true,
            Number::Int(width) => i16::try_from(sign_extend(*bits, width)).is_ok(),
            Number::Float(width) => encode_float(decode_float(*bits, width), 16).is_some(),
        })
    }

    /// The constant of type `ty` with this value.
    pub(crate) fn intern(&self, ctx: &mut IrContext, ty: Id) -> Id {
        let (scalar, _) = ctx.lanes(ty);
        let parts: SmallVec<[Id; 4]> =
            self.lanes.iter().map(|bits| ctx.scalar_constant(scalar, *bits)).collect();
        if scalar == ty { parts[0] } else { ctx.composite_constant(ty, parts) }
    }

    /// The bits that every lane has, if they are all alike.
    pub(crate) fn splat(&self) -> Option<u64> {
        self.lanes.first().copied().filter(|first| self.lanes.iter().all(|lane| lane == first))
    }

    /// Lane `index`. A scalar stands for itself in every lane.
    fn lane(&self, index: usize) -> u64 {
        self.lanes.get(index).or(self.lanes.first()).copied().unwrap_or(0)
    }
}

/// The bits in every lane of `id`, if it is such a constant.
#[inline]
pub(crate) fn splat(ctx: &IrContext, id: Id) -> Option<u64> {
    match ctx.def_op(id) {
        Op::Constant | Op::ConstantTrue | Op::ConstantFalse => ctx.constant_bits(id),
        Op::ConstantComposite | Op::ConstantNull | Op::ConstantCompositeReplicateEXT => {
            Value::of(ctx, id)?.splat()
        }
        _ => None,
    }
}

/// What an instruction computes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Operation {
    Core(Op),
    Glsl(GlslOp),
}

impl Operation {
    /// The operation of `inst`, and the operand word where its arguments start.
    #[inline]
    pub(crate) fn of(ctx: &IrContext, inst: Inst) -> (Operation, usize) {
        ctx.glsl_op(inst).map_or((Operation::Core(ctx.op(inst)), 0), |op| (Operation::Glsl(op), 2))
    }
}

/// The result of `operation` on `arguments`, as a value of type `ty`.
pub(crate) fn evaluate(
    ctx: &IrContext,
    operation: Operation,
    ty: Id,
    arguments: &[Value],
    floats: FloatControls,
) -> Option<Value> {
    evaluate_as(operation, Number::of(ctx, ty)?, arguments, floats)
}

/// Like [`evaluate`], for a result with `count` lanes of `number`.
pub(crate) fn evaluate_as(
    operation: Operation,
    (number, count): (Number, usize),
    arguments: &[Value],
    floats: FloatControls,
) -> Option<Value> {
    let first = arguments.first()?;
    let licences = floats.licences(number) & floats.licences(first.number);
    let lanes = match operation {
        Operation::Core(Op::Bitcast) => {
            // naga refuses a constant that is a NaN or an infinity, but not the cast that makes one.
            let is_finite = |bits: &u64| match number {
                Number::Float(width) => decode_float(*bits, width).is_finite(),
                _ => true,
            };
            Some(reinterpret(first, number)).filter(|lanes| lanes.iter().all(is_finite))?
        }
        Operation::Core(Op::Any) => [u64::from(first.lanes.contains(&1))][..].into(),
        Operation::Core(Op::All) => [u64::from(!first.lanes.contains(&0))][..].into(),
        Operation::Core(Op::Dot)
        | Operation::Glsl(GlslOp::Length | GlslOp::Distance | GlslOp::Normalize | GlslOp::Cross) => {
            float::across_lanes(operation, arguments)
                .filter(|_| licences.contains(Licences::APPROXIMATE))?
        }
        _ => {
            let lane = |index: usize| {
                let bits = std::array::from_fn(|it| {
                    arguments.get(it).map_or(0, |value| value.lane(index))
                });
                let is_float = |number: Number| matches!(number, Number::Float(_));
                let result = match operation {
                    Operation::Core(Op::Select) => bits[if bits[0] != 0 { 1 } else { 2 }],
                    _ if is_float(number) || is_float(first.number) => {
                        float::lane(operation, number, first.number, bits, licences)?
                    }
                    _ => integer_lane(operation, first.number.width(), bits)?,
                };
                Some(result & number.mask())
            };
            (0..count).map(lane).collect::<Option<_>>()?
        }
    };
    (lanes.len() == count).then_some(Value { number, lanes })
}

/// The same bits in lanes of another width, lowest first.
fn reinterpret(value: &Value, number: Number) -> SmallVec<[u64; 4]> {
    let bytes_of =
        |lane: &u64| lane.to_le_bytes().into_iter().take(value.number.width() as usize / 8);
    let bytes: SmallVec<[u8; 32]> = value.lanes.iter().flat_map(bytes_of).collect();
    let join = |bytes: &[u8]| bytes.iter().rev().fold(0, |high, low| high << 8 | u64::from(*low));
    bytes.chunks((number.width() as usize / 8).max(1)).map(join).collect()
}
