//! Floating-point expressions, all of them exact.
//!
//! Every value is a whole number of at most [`FLOAT_LIMIT`]. Arithmetic on such values stays below
//! 2048, where even a 16-bit float holds every whole number, and is then clamped back.

use super::Generator;
use spirv_opt_core::{Decoration, GlslOp, Id, Op};

pub(super) const FLOAT_LIMIT: i64 = 15;

impl Generator {
    /// Some floating-point type with as many components as `like`.
    pub(super) fn float_like(&mut self, like: Id) -> Id {
        let component = self.pick(&self.types.floats.clone());
        self.with_component(like, component)
    }

    pub(super) fn float_from_integer(&mut self, integer: Id, ty: Id) -> Id {
        let small = self.apply(Op::BitwiseAnd, integer, FLOAT_LIMIT);
        let op = self.pick(&[Op::ConvertSToF, Op::ConvertUToF]);
        self.emit(op, ty, [small])
    }

    pub(super) fn float(&mut self, ty: Id, depth: u32) -> Id {
        match self.rng.u32(0..12) {
            0 => {
                let value = self.expression(ty, depth);
                self.emit(Op::FNegate, ty, [value])
            }
            1 => {
                // Halving first gives the roundings something to round.
                let value = self.expression(ty, depth);
                let half = self.apply(Op::FDiv, value, 2);
                let op = self.pick(&[
                    GlslOp::Floor,
                    GlslOp::Ceil,
                    GlslOp::Trunc,
                    GlslOp::RoundEven,
                    GlslOp::FSign,
                ]);
                self.glsl(op, ty, &[half])
            }
            2 => {
                let operands = self.expressions::<2>(ty, depth);
                let (op, arity) = self.pick(&[
                    (GlslOp::FMin, 2),
                    (GlslOp::FMax, 2),
                    (GlslOp::Step, 2),
                    (GlslOp::FAbs, 1),
                ]);
                self.glsl(op, ty, &operands[..arity])
            }
            3 => {
                let source_type = self.integer_like(ty);
                let integer = self.expression(source_type, depth);
                self.float_from_integer(integer, ty)
            }
            4 => {
                let source_type = self.float_like(ty);
                let value = self.expression(source_type, depth);
                if source_type == ty { value } else { self.emit(Op::FConvert, ty, [value]) }
            }
            _ => {
                let mut value = self.product_or_sum(ty, depth);
                for _ in 0..self.rng.u32(0..=2) {
                    let mut operands = [value, self.expression(ty, depth / 2)];
                    self.rng.shuffle(&mut operands);
                    let op = self.pick(&[Op::FAdd, Op::FSub]);
                    value = self.arithmetic(op, ty, operands);
                }
                let [low, high] = [-FLOAT_LIMIT, FLOAT_LIMIT].map(|bound| self.number(ty, bound));
                self.glsl(GlslOp::FClamp, ty, &[value, low, high])
            }
        }
    }

    fn arithmetic(&mut self, op: Op, ty: Id, operands: [Id; 2]) -> Id {
        let value = self.emit(op, ty, operands);
        if self.is_kernel() {
            return value;
        }
        self.maybe_decorate(8, value, Decoration::NoContraction);
        if self.ctx.lanes(ty).0 == self.types.floats[0] {
            self.maybe_decorate(8, value, Decoration::RelaxedPrecision);
        }
        value
    }

    /// At most a sum of four products.
    fn product_or_sum(&mut self, ty: Id, depth: u32) -> Id {
        let (component, lanes) = self.ctx.lanes(ty);
        let count = self.rng.u32(2..=4);
        let (op, types) = match self.rng.u32(0..10) {
            0 if lanes == 1 => (Op::Dot, [self.ctx.vector_type(component, count); 2]),
            0 | 1 if lanes > 1 => (Op::VectorTimesScalar, [ty, component]),
            2 if lanes > 1 && !self.is_kernel() => (
                Op::MatrixTimesVector,
                [self.matrix_type(ty, count), self.ctx.vector_type(component, count)],
            ),
            3 if lanes > 1 && !self.is_kernel() => {
                let row = self.ctx.vector_type(component, count);
                (Op::VectorTimesMatrix, [row, self.matrix_type(row, lanes)])
            }
            4 => {
                let operands = self.expressions::<3>(ty, depth);
                let op = self.pick(&[GlslOp::Fma, GlslOp::FMix]);
                return self.glsl(op, ty, &operands);
            }
            5 => {
                let (value, divisor) = (self.expression(ty, depth), self.pick(&[1, -1, 2, 4]));
                let (quotient, factor) =
                    (self.apply(Op::FDiv, value, divisor), self.pick(&[4, -4, 8]));
                return self.apply(Op::FMul, quotient, factor);
            }
            _ => (self.pick(&[Op::FAdd, Op::FSub, Op::FMul]), [ty; 2]),
        };
        let operands = types.map(|ty| self.expression(ty, depth));
        self.arithmetic(op, ty, operands)
    }

    pub(super) fn transposed(&mut self, ty: Id, depth: u32) -> Id {
        let columns = self.parts(ty);
        let (component, rows) = self.ctx.lanes(columns[0]);
        let row = self.ctx.vector_type(component, columns.len() as u32);
        let source_type = self.matrix_type(row, rows);
        let source = self.expression(source_type, depth);
        self.emit(Op::Transpose, ty, [source])
    }
}
