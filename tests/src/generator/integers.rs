//! Integer expressions.

use super::Generator;
use spirv_opt_core::operand::NUMBER;
use spirv_opt_core::{Decoration, GlslOp, Id, Op, Type};
use std::ops::Range;

const WRAPPING: &[Op] =
    &[Op::IAdd, Op::IAdd, Op::ISub, Op::IMul, Op::BitwiseAnd, Op::BitwiseOr, Op::BitwiseXor];

/// Whether `op` reads integers as signed, and which of its `operands` those are.
fn signedness(op: Op, operands: &[u32]) -> Option<(bool, Range<usize>)> {
    Some(match op {
        Op::SNegate | Op::ShiftRightArithmetic | Op::ConvertSToF | Op::BitFieldSExtract => {
            (true, 0..1)
        }
        Op::ShiftRightLogical | Op::ConvertUToF | Op::BitFieldUExtract => (false, 0..1),
        Op::SDiv
        | Op::SLessThan
        | Op::SLessThanEqual
        | Op::SGreaterThan
        | Op::SGreaterThanEqual => (true, 0..2),
        Op::ULessThan | Op::ULessThanEqual | Op::UGreaterThan | Op::UGreaterThanEqual => {
            (false, 0..2)
        }
        Op::ExtInst => {
            let signed = match GlslOp(operands[NUMBER]) {
                GlslOp::SMin
                | GlslOp::SMax
                | GlslOp::SClamp
                | GlslOp::SAbs
                | GlslOp::SSign
                | GlslOp::FindSMsb => true,
                GlslOp::UMin | GlslOp::UMax | GlslOp::UClamp | GlslOp::FindUMsb => false,
                _ => return None,
            };
            (signed, NUMBER + 1..operands.len())
        }
        _ => return None,
    })
}

impl Generator {
    /// The width and signedness of an integer scalar or vector type.
    fn integer_kind(&self, ty: Id) -> (u32, bool) {
        match self.ctx.ty(self.ctx.lanes(ty).0) {
            Type::Int { width, signed } => (width, signed),
            other => unreachable!("{other:?} is not an integer type"),
        }
    }

    fn with_integer_kind(&mut self, like: Id, width: u32, signed: bool) -> Id {
        let component = self.integer_type(width, signed);
        self.with_component(like, component)
    }

    /// In a portable program, casts the `operands` of `op` to the signedness that it reads them
    /// with. Returns the type to compute in, for a result that is wanted as a `ty`.
    pub(super) fn match_signedness(&mut self, op: Op, ty: Id, operands: &mut [u32]) -> Id {
        let Some((signed, places)) = signedness(op, operands).filter(|_| self.style.is_portable)
        else {
            return ty;
        };
        for operand in &mut operands[places] {
            let wanted = self.with_signedness(self.ctx.type_of(Id::new(*operand)), signed);
            *operand = self.convert_integer(Id::new(*operand), wanted).get();
        }
        self.with_signedness(ty, signed)
    }

    fn with_signedness(&mut self, ty: Id, signed: bool) -> Id {
        match self.ctx.ty(self.ctx.lanes(ty).0) {
            Type::Int { width, .. } => self.with_integer_kind(ty, width, signed),
            _ => ty,
        }
    }

    /// `op` applied to `value` and the whole number `operand`.
    pub(super) fn apply(&mut self, op: Op, value: Id, operand: i64) -> Id {
        let ty = self.ctx.type_of(value);
        let operand = self.number(ty, operand);
        self.emit(op, ty, [value, operand])
    }

    /// `value` as the integer type `ty`, extended by its own signedness.
    pub(super) fn convert_integer(&mut self, mut value: Id, ty: Id) -> Id {
        let ((from, signed), (to, _)) =
            (self.integer_kind(self.ctx.type_of(value)), self.integer_kind(ty));
        if from != to {
            let resized = self.with_integer_kind(ty, to, signed);
            value = self.emit(if signed { Op::SConvert } else { Op::UConvert }, resized, [value]);
            if self.is_kernel() {
                self.maybe_decorate(20, value, Decoration::SaturatedConversion);
            }
        }
        if self.ctx.type_of(value) == ty { value } else { self.emit(Op::Bitcast, ty, [value]) }
    }

    pub(super) fn integer(&mut self, ty: Id, depth: u32) -> Id {
        let (width, signed) = self.integer_kind(ty);
        match self.rng.u32(0..20) {
            0 | 1 => {
                let (op, value) = (self.pick(&[Op::SNegate, Op::Not]), self.expression(ty, depth));
                self.emit(op, ty, [value])
            }
            2 | 3 => self.shift(ty, depth),
            4 | 5 => self.division(ty, depth),
            6 => {
                let source_type = self.integer_like(ty);
                let value = self.expression(source_type, depth);
                self.convert_integer(value, ty)
            }
            7 => {
                let op = self.pick(&[GlslOp::UMin, GlslOp::UMax, GlslOp::SMin, GlslOp::SMax]);
                let operands = self.expressions::<2>(ty, depth);
                self.glsl(op, ty, &operands)
            }
            8 if width == 32 && !self.is_kernel() => self.bit_operation(ty, depth),
            9 if self.style.has_floats && signed => {
                let source_type = self.float_like(ty);
                let value = self.expression(source_type, depth);
                self.emit(Op::ConvertFToS, ty, [value])
            }
            10 => {
                // Operands need not have the signedness of the result.
                let other = self.with_integer_kind(ty, width, !signed);
                let mut operands = [self.expression(other, depth), self.expression(ty, depth)];
                self.rng.shuffle(&mut operands);
                let op = self.pick(WRAPPING);
                self.emit(op, ty, operands)
            }
            11..=13 => {
                // Two operations that share an operand, or each have a constant, invite a rewrite.
                let [mut value, shared] = self.expressions(ty, depth);
                let has_constants = self.rng.bool();
                for _ in 0..2 {
                    let mut operands =
                        [value, if has_constants { self.constant(ty) } else { shared }];
                    self.rng.shuffle(&mut operands);
                    let op = self.pick(WRAPPING);
                    value = self.emit(op, ty, operands);
                }
                value
            }
            _ => {
                let (op, operands) = (self.pick(WRAPPING), self.expressions::<2>(ty, depth));
                self.emit(op, ty, operands)
            }
        }
    }

    fn shift(&mut self, ty: Id, depth: u32) -> Id {
        let (width, mut value) = (i64::from(self.integer_kind(ty).0), self.expression(ty, depth));
        for _ in 0..self.rng.u32(1..=2) {
            let amount_type = if self.chance(80) { ty } else { self.integer_like(ty) };
            let amount = if self.chance(70) {
                let any = self.rng.i64(0..width);
                let amount = self.pick(&[0, 1, width / 2, width - 1, any, any]);
                self.number(amount_type, amount)
            } else {
                let amount = self.expression(amount_type, depth);
                self.apply(Op::BitwiseAnd, amount, width - 1)
            };
            let op =
                self.pick(&[Op::ShiftLeftLogical, Op::ShiftRightLogical, Op::ShiftRightArithmetic]);
            value = self.emit(op, ty, [value, amount]);
        }
        value
    }

    /// Never by 0 or -1, and with no negative operand of a remainder, which Vulkan leaves undefined.
    fn division(&mut self, ty: Id, depth: u32) -> Id {
        let (width, signed) = self.integer_kind(ty);
        let op = match signed {
            // naga computes `OpSMod` in floating point.
            true if self.style.is_portable => self.pick(&[Op::SDiv, Op::SRem]),
            true => self.pick(&[Op::SDiv, Op::SDiv, Op::SRem, Op::SMod]),
            false => self.pick(&[Op::UDiv, Op::UDiv, Op::UMod, Op::SDiv]),
        };
        let is_remainder = matches!(op, Op::SRem | Op::SMod);
        let mut dividend = self.expression(ty, depth);
        if is_remainder {
            dividend = self.apply(Op::BitwiseAnd, dividend, i64::MAX >> (64 - width));
        }
        let divisor = if self.chance(70) {
            let choices = [1, 2, 3, 4, 7, 16, -2, -3, i64::MIN >> (64 - width)];
            let divisor = self.pick(if is_remainder { &choices[..6] } else { &choices });
            self.number(ty, divisor)
        } else {
            let any = self.expression(ty, depth);
            let small = self.apply(Op::BitwiseAnd, any, 0x3F);
            self.apply(Op::BitwiseOr, small, 1)
        };
        let quotient = self.emit(op, ty, [dividend, divisor]);
        if self.chance(70) {
            return quotient;
        }
        let product = self.emit(Op::IMul, ty, [quotient, divisor]);
        if self.rng.bool() { product } else { self.emit(Op::ISub, ty, [dividend, product]) }
    }

    fn bit_operation(&mut self, ty: Id, depth: u32) -> Id {
        let [value, other] = self.expressions(ty, depth);
        let offset = self.rng.u32(0..32);
        let [offset, count] =
            [offset, self.rng.u32(0..=32 - offset)].map(|it| self.ctx.u32_constant(it));
        match self.rng.u32(0..8) {
            0 => self.emit(Op::BitCount, ty, [value]),
            1 => self.emit(Op::BitReverse, ty, [value]),
            2 => self.emit(Op::BitFieldUExtract, ty, [value, offset, count]),
            3 => self.emit(Op::BitFieldSExtract, ty, [value, offset, count]),
            4 => self.emit(Op::BitFieldInsert, ty, [value, other, offset, count]),
            5 => {
                let bounds =
                    [self.rng.i64(0..4), self.rng.i64(3..100)].map(|it| self.number(ty, it));
                let op = self.pick(&[GlslOp::UClamp, GlslOp::SClamp]);
                self.glsl(op, ty, &[value, bounds[0], bounds[1]])
            }
            _ => {
                let op = self.pick(&[
                    GlslOp::SAbs,
                    GlslOp::SSign,
                    GlslOp::FindILsb,
                    GlslOp::FindSMsb,
                    GlslOp::FindUMsb,
                ]);
                self.glsl(op, ty, &[value])
            }
        }
    }
}
