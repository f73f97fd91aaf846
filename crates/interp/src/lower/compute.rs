//! The core instructions that depend on their operands alone. Specialization constants use them too.

use super::{Lowered, Lowering, Value};
use crate::formula::{Formula, core_formula, no_wrap_formula};
use crate::program::Compute;
use crate::scalar::Scalar;
use spirv_opt_core::grammar::Class;
use spirv_opt_core::{Decoration, ExecutionMode, Id, Op, Type};

impl Lowering<'_> {
    /// Lowers `op` if it is such an instruction, and returns whether it is.
    pub(super) fn pure(&mut self, op: Op, result: Id, operands: &[u32]) -> Lowered<bool> {
        if op.class() == Class::Conversion && self.special_conversion(op, result, operands)? {
            return Ok(true);
        }
        let promises = |kind: Decoration| self.ctx.has_decoration(result, kind);
        let is_signed = promises(Decoration::NoSignedWrap);
        let no_wrap = no_wrap_formula(op, is_signed)
            .filter(|_| is_signed || promises(Decoration::NoUnsignedWrap));
        match no_wrap.or_else(|| core_formula(op)) {
            Some(Formula::Division(divide))
                if self.mode(ExecutionMode::ArithmeticPoisonKHR).is_some() =>
            {
                return self.apply(Formula::Poisoning(divide), result, operands);
            }
            Some(formula) => return self.apply(formula, result, operands),
            None => {}
        }
        match op {
            Op::CopyObject
            | Op::CopyLogical
            | Op::ExpectKHR
            | Op::PtrCastToGeneric
            | Op::GenericCastToPtr
            | Op::GenericCastToPtrExplicit => {
                let [value] = self.values(operands)?;
                if op == Op::CopyObject && value.scalar == Scalar::Pointer {
                    self.pointees[result] = self.pointees[Id::new(operands[0])];
                }
                self.alias(result, value)?;
            }
            Op::FreezeKHR => {
                let (to, [from]) = (self.define(result)?, self.values(operands)?);
                let count = to.cells;
                self.compute(Compute::Freeze {
                    to: to.lanes(count)?,
                    from: from.lanes(count)?,
                    count,
                });
            }
            Op::Bitcast => {
                let [from] = self.values(operands)?;
                let layout = &self.layouts[self.layout_of(result)];
                if layout.cells == from.cells && layout.scalar.width() == from.scalar.width() {
                    self.alias(result, from)?;
                } else {
                    let to = self.define(result)?;
                    self.repack(to, from)?;
                }
            }
            Op::Select => {
                let to = self.define(result)?;
                self.select(to, self.values(operands)?)?;
            }
            Op::Any | Op::All => {
                let (to, [vector]) = (self.define(result)?, self.values(operands)?);
                self.reduce(if op == Op::Any { Formula::Or } else { Formula::AND }, to, vector)?;
            }
            Op::IAddCarry | Op::ISubBorrow | Op::UMulExtended | Op::SMulExtended => {
                self.double_width(op, result, operands)?
            }
            Op::SDot | Op::UDot | Op::SUDot => self.integer_dot(op, result, operands)?,
            _ => {
                return Ok(self.composite(op, result, operands)?
                    || self.chain(op, result, operands)?
                    || self.linear_algebra(op, result, operands)?);
            }
        }
        Ok(true)
    }

    /// Applies `formula` lane by lane, unless it needs floats and gets an unfamiliar encoding.
    pub(super) fn apply(
        &mut self,
        formula: Formula,
        result: Id,
        operands: &[u32],
    ) -> Lowered<bool> {
        let operands = self.value_list(operands)?;
        let takes_floats = operands.iter().all(|it| it.scalar.is_float());
        let is_modelled = match formula {
            Formula::Rounded(_) | Formula::Exact(_) => {
                takes_floats && self.layouts[self.layout_of(result)].scalar.is_float()
            }
            Formula::Comparison(_) => takes_floats,
            _ => true,
        };
        if is_modelled {
            let to = self.define(result)?;
            self.map(formula, to, &operands)?;
        }
        Ok(is_modelled)
    }

    /// An operation that gives the low and the high half of its result.
    fn double_width(&mut self, op: Op, result: Id, operands: &[u32]) -> Lowered {
        let (low, high) = match op {
            Op::IAddCarry => (
                Formula::ADD,
                Formula::Partial(|x| {
                    Some(
                        (x.unsigned(1) > x.result.mask() - x.unsigned(0).min(x.result.mask()))
                            .into(),
                    )
                }),
            ),
            Op::ISubBorrow => {
                (Formula::Unsigned(u64::wrapping_sub), Formula::Unsigned(|a, b| (a < b).into()))
            }
            Op::UMulExtended => (Formula::MULTIPLY, Formula::UNSIGNED_HIGH_PRODUCT),
            _ => (Formula::MULTIPLY, Formula::SIGNED_HIGH_PRODUCT),
        };
        let (to, operands @ [first, _]) = (self.define(result)?, self.values(operands)?);
        self.map(low, to.slice(0, first.cells)?, &operands)?;
        self.map(high, to.slice(first.cells, first.cells)?, &operands)
    }

    fn integer_dot(&mut self, op: Op, result: Id, operands: &[u32]) -> Lowered {
        let to = self.define(result)?;
        let [a, b] = self.values(operands)?;
        let is_packed =
            matches!(self.ctx.ty(self.ctx.type_of(Id::new(operands[0]))), Type::Int { .. });
        let mut widen = |vector: Value, is_signed: bool| {
            let vector = if is_packed { self.repacked(Scalar::Int(8), vector)? } else { vector };
            let extend = if is_signed { Formula::SIGN_EXTEND } else { Formula::ZERO_EXTEND };
            self.mapped_to(to.scalar, extend, [vector])
        };
        let (a, b) = (widen(a, op != Op::UDot)?, widen(b, op == Op::SDot)?);
        let products = self.mapped(Formula::MULTIPLY, [a, b])?;
        self.reduce(Formula::ADD, to, products)
    }
}
