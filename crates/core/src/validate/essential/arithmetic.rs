//! Arithmetic, bit, relational and conversion instructions.

use crate::validate::facts::{Kind, Traits};
use crate::validate::{Check, Current, Sweep, each_id, ids_of};
use crate::{Capability, Id, Op, Type};

/// A matrix type, or a vector as a matrix of one column.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Matrix {
    pub(crate) component: Id,
    pub(crate) rows: u32,
    pub(crate) columns: u32,
}

impl<'a> Sweep<'a> {
    pub(crate) fn matrix(&self, ty: Id) -> Check<Matrix> {
        let Type::Matrix { column, count } = self.ctx.ty(ty) else {
            reject!("{ty} is not a matrix type")
        };
        Ok(Matrix { columns: count, ..self.column(column)? })
    }

    fn column(&self, ty: Id) -> Check<Matrix> {
        let (component, rows) = self.ctx.lanes(ty);
        require!(
            rows > 1 && self.shape(ty).kind == Kind::Float,
            "{ty} is not a floating-point vector type"
        );
        Ok(Matrix { component, rows, columns: 1 })
    }

    /// Requires each of `operands` to have the result type.
    #[inline]
    pub(crate) fn expect_result_typed(&self, it: &Current<'a>, operands: &[u32]) -> Check {
        each_id(operands).try_for_each(|operand| self.expect_type(operand, it.ty))
    }

    /// Requires the result and `operands` to be integers that differ in signedness at most.
    #[inline]
    pub(crate) fn expect_like_integers(&self, it: &Current<'a>, operands: &[u32]) -> Check {
        it.expect_result(Kind::Int)?;
        each_id(operands)
            .try_for_each(|id| self.expect_shape(id, Kind::Int, it.shape.width, it.shape.lanes))
    }

    /// Requires `operand` to have as many components of `kind` as the result has.
    #[inline]
    pub(crate) fn expect_lanes(&self, it: &Current<'a>, operand: Id, kind: Kind) -> Check {
        let (shape, lanes) = (self.shape(operand), it.shape.lanes);
        require!(
            (shape.kind, shape.lanes) == (kind, lanes),
            "{operand} must have {lanes} {kind} component(s)"
        );
        Ok(())
    }

    #[inline]
    pub(crate) fn arithmetic(&self, it: &Current<'a>) -> Check {
        let [left, right] = it.ids();
        match it.op {
            Op::FNegate
            | Op::FAdd
            | Op::FSub
            | Op::FMul
            | Op::FDiv
            | Op::FRem
            | Op::FMod
            | Op::FmaKHR => {
                it.expect_result(Kind::Float)?;
                self.expect_result_typed(it, it.operands)
            }
            Op::SNegate | Op::IAdd | Op::ISub | Op::IMul | Op::SDiv | Op::SRem | Op::SMod => {
                self.expect_like_integers(it, it.operands)
            }
            Op::UDiv | Op::UMod => {
                expect_unsigned_result(it)?;
                self.expect_result_typed(it, it.operands)
            }
            Op::VectorTimesScalar => {
                self.expect_type(left, it.ty)?;
                self.expect_type(right, self.column(it.ty)?.component)
            }
            Op::MatrixTimesScalar => {
                self.expect_type(left, it.ty)?;
                self.expect_type(right, self.matrix(it.ty)?.component)
            }
            Op::Dot => {
                it.expect_result_type(self.column(self.type_of(left))?.component)?;
                self.expect_type(right, self.type_of(left))
            }
            Op::VectorTimesMatrix
            | Op::MatrixTimesVector
            | Op::MatrixTimesMatrix
            | Op::OuterProduct => self.product(it, self.type_of(left), self.type_of(right)),
            Op::IAddCarry | Op::ISubBorrow | Op::UMulExtended | Op::SMulExtended => {
                let (ty, shape) = (self.type_of(left), self.shape(left));
                require!(
                    shape.kind == Kind::Int && (!shape.signed || it.op == Op::SMulExtended),
                    "{left} is not an integer of the right signedness"
                );
                require!(
                    self.ctx.ty(it.ty) == Type::Struct { members: &[ty.get(); 2] },
                    "the result must be a struct with two members of the type {ty}"
                );
                self.expect_type(right, ty)
            }
            _ => Ok(()),
        }
    }

    fn product(&self, it: &Current<'a>, left: Id, right: Id) -> Check {
        let row = |ty| self.column(ty).map(|it| Matrix { rows: 1, columns: it.rows, ..it });
        let (result, left, right) = match it.op {
            Op::VectorTimesMatrix => (row(it.ty)?, row(left)?, self.matrix(right)?),
            Op::MatrixTimesVector => (self.column(it.ty)?, self.matrix(left)?, self.column(right)?),
            Op::OuterProduct => (self.matrix(it.ty)?, self.column(left)?, row(right)?),
            _ => (self.matrix(it.ty)?, self.matrix(left)?, self.matrix(right)?),
        };
        require!(
            (left.component, left.columns) == (right.component, right.rows)
                && result == Matrix { columns: right.columns, ..left },
            "the sizes or component types of the factors and the result do not fit"
        );
        Ok(())
    }

    pub(crate) fn bitwise(&self, it: &Current<'a>) -> Check {
        let [base, shift] = it.ids();
        match it.op {
            Op::BitwiseOr | Op::BitwiseXor | Op::BitwiseAnd | Op::Not => {
                self.expect_like_integers(it, it.operands)
            }
            Op::ShiftRightLogical | Op::ShiftRightArithmetic | Op::ShiftLeftLogical => {
                self.expect_like_integers(it, &[base.get()])?;
                self.expect_lanes(it, shift, Kind::Int)
            }
            Op::BitFieldInsert | Op::BitFieldSExtract | Op::BitFieldUExtract => {
                it.expect_result(Kind::Int)?;
                let (values, field) = it.operands.split_at(it.operands.len() - 2);
                self.expect_result_typed(it, values)?;
                each_id(field).try_for_each(|id| self.expect_scalar(id, Kind::Int))
            }
            Op::BitReverse => {
                it.expect_result(Kind::Int)?;
                self.expect_type(base, it.ty)
            }
            Op::BitCount => {
                it.expect_result(Kind::Int)?;
                self.expect_lanes(it, base, Kind::Int)
            }
            _ => Ok(()),
        }
    }

    pub(crate) fn relational(&self, it: &Current<'a>) -> Check {
        let [left, right] = it.ids();
        if it.op == Op::Select {
            return self.select(it);
        }
        it.expect_result(Kind::Bool)?;
        match it.op {
            Op::Any | Op::All => {
                let shape = self.shape(left);
                require!(
                    shape.kind == Kind::Bool && shape.is_vector(),
                    "{left} must be a boolean vector"
                );
                it.expect_scalar_result(Kind::Bool)
            }
            op if (Op::IsNan..=Op::SignBitSet).contains(&op) => {
                self.expect_lanes(it, left, Kind::Float)
            }
            op if (Op::LogicalEqual..=Op::LogicalNot).contains(&op) => {
                self.expect_result_typed(it, it.operands)
            }
            op if (Op::IEqual..=Op::SLessThanEqual).contains(&op) => {
                self.expect_lanes(it, left, Kind::Int)?;
                self.expect_shape(right, Kind::Int, self.shape(left).width, it.shape.lanes)
            }
            _ => {
                self.expect_lanes(it, left, Kind::Float)?;
                self.expect_type(right, self.type_of(left))
            }
        }
    }

    fn select(&self, it: &Current<'a>) -> Check {
        let ([condition], choices) = (it.ids(), &it.operands[1..]);
        let features = &self.features;
        let is_allowed = match self.ctx.ty(it.ty) {
            Type::Pointer { .. } => features.has_variable_pointers(),
            Type::Image | Type::Sampler | Type::SampledImage { .. } => {
                features.has(Capability::BindlessTextureNV)
            }
            Type::Matrix { .. } | Type::Array { .. } | Type::Struct { .. } => features.since(4),
            _ => it.shape.kind != Kind::Other,
        };
        require!(is_allowed, "this module cannot select between values of the type {}", it.ty);
        if features.since(4) && !self.shape(condition).is_vector() || !it.shape.is_vector() {
            self.expect_scalar(condition, Kind::Bool)?;
        } else {
            self.expect_lanes(it, condition, Kind::Bool)?;
        }
        self.expect_result_typed(it, choices)
    }

    pub(crate) fn conversion(&self, it: &Current<'a>) -> Check {
        let [value] = ids_of(it.operands);
        require!(
            !self.has(it.ty, Traits::STORAGE_ONLY)
                || matches!(it.op, Op::UConvert | Op::SConvert | Op::FConvert),
            "without its arithmetic capability, an 8- or 16-bit number comes only from a change of width"
        );
        let (from, to) = match it.op {
            Op::ConvertFToU | Op::ConvertFToS => (Kind::Float, Kind::Int),
            Op::ConvertSToF | Op::ConvertUToF => (Kind::Int, Kind::Float),
            Op::UConvert | Op::SConvert | Op::SatConvertSToU | Op::SatConvertUToS => {
                (Kind::Int, Kind::Int)
            }
            Op::FConvert => (Kind::Float, Kind::Float),
            Op::QuantizeToF16 => {
                self.expect_shape(it.ty, Kind::Float, 32, it.shape.lanes)?;
                return self.expect_type(value, it.ty);
            }
            Op::Bitcast => return self.bitcast(it, value),
            _ => return self.pointer_conversion(it, value),
        };
        it.expect_result(to)?;
        if matches!(it.op, Op::ConvertFToU | Op::UConvert) {
            expect_unsigned_result(it)?;
        }
        if matches!(it.op, Op::UConvert | Op::SConvert | Op::FConvert) {
            require!(
                self.shape(value).width != it.shape.width,
                "the conversion must change the width"
            );
        }
        self.expect_lanes(it, value, from)
    }

    fn bitcast(&self, it: &Current<'a>, value: Id) -> Check {
        let is_pointer = |ty| matches!(self.ctx.ty(ty), Type::Pointer { .. });
        let shape = self.shape(value);
        let fits = match (is_pointer(self.type_of(value)), is_pointer(it.ty)) {
            (true, true) => true,
            (true, false) => it.shape.kind == Kind::Int,
            (false, true) => shape.kind == Kind::Int,
            (false, false) => {
                shape.is_number() && it.shape.is_number() && shape.bits() == it.shape.bits()
            }
        };
        require!(fits, "the bits of {value} cannot be taken as the type {}", it.ty);
        Ok(())
    }
}

fn expect_unsigned_result(it: &Current<'_>) -> Check {
    require!(
        it.shape.kind == Kind::Int && !it.shape.signed,
        "the result must be of unsigned integer type"
    );
    Ok(())
}
