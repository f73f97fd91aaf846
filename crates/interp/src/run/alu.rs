//! Runs the steps that touch only registers.

use super::Stop;
use crate::formula::{Formula, Operands};
use crate::program::{Compute, FloatRules, Index, Lanes};
use crate::scalar::{Cell, Scalar, fraction, mix};

/// How far noise moves a float at most, in units of its type's epsilon.
const NOISE: f64 = 2.0;

#[derive(Debug, Default)]
pub(crate) struct Alu {
    /// If set, approximate operations are disturbed by a sequence that this seeds. What then
    /// changes in the results is what rounding alone can change.
    pub noise: Option<u64>,
}

impl Alu {
    #[inline(always)]
    pub fn compute(&mut self, step: &Compute, registers: &mut [Cell]) -> Result<(), Stop> {
        match *step {
            Compute::Map { formula, rules, to, ref operands, count } => {
                for lane in 0..count {
                    let cell = self
                        .apply(formula, rules, to.scalar, operands, |it| registers[it.at(lane)])?;
                    registers[to.at(lane)] = Cell { bits: cell.bits & to.scalar.mask(), ..cell };
                }
            }
            Compute::Integer { formula, to, operands, mask } => {
                let [a, b] = operands.map(|it| registers[it as usize]);
                registers[to as usize] =
                    Cell { bits: formula(a.bits, b.bits) & mask, defined: a.defined & b.defined };
            }
            Compute::Dot { rules, to, operands, count } => {
                registers[to as usize] = self.dot(rules, operands, count, registers);
            }
            Compute::Copy { to, from, count: 1 } => {
                registers[to as usize] = registers[from as usize]
            }
            Compute::Copy { to, from, count } => {
                registers.copy_within(from as usize..(from + count) as usize, to as usize);
            }
            Compute::Fill { to, cell, count } => {
                registers[to as usize..][..count as usize].fill(cell)
            }
            Compute::Select { to, condition, if_true, if_false, count } => {
                for lane in 0..count {
                    let [condition, if_true, if_false] =
                        [condition, if_true, if_false].map(|it| registers[it.at(lane)]);
                    registers[to.at(lane)] = match condition.get() {
                        Some(0) => if_false,
                        Some(_) => if_true,
                        None if if_true == if_false => if_true,
                        None => Cell::UNDEFINED,
                    };
                }
            }
            Compute::Repack { to, from, count } => {
                for lane in 0..count {
                    registers[to.at(lane)] = repack(registers, from, to.scalar, lane).into();
                }
            }
            Compute::Extract { to, vector, index, count } => {
                registers[to as usize] =
                    registers[vector as usize + component(registers[index as usize], count)?];
            }
            Compute::Insert { vector, component: value, index, count } => {
                registers[vector as usize + component(registers[index as usize], count)?] =
                    registers[value as usize];
            }
            Compute::Offset { to, base, bytes, ref indices } => {
                registers[to as usize] =
                    offset(registers, registers[base as usize], bytes, indices).into();
            }
        }
        Ok(())
    }

    #[inline(always)]
    fn apply(
        &mut self,
        formula: Formula,
        rules: FloatRules,
        result: Scalar,
        operands: &[Lanes; 4],
        read: impl Fn(Lanes) -> Cell,
    ) -> Result<Cell, Stop> {
        let (a, b) = (read(operands[0]), read(operands[1]));
        let (first, second) = (operands[0].scalar, operands[1].scalar);
        let defined = a.defined & b.defined;
        let all = || {
            let cells = [a, b, read(operands[2]), read(operands[3])];
            let lane = Operands {
                bits: cells.map(|it| it.bits),
                types: operands.map(|it| it.scalar),
                result,
            };
            cells.iter().all(|it| it.defined).then_some(lane)
        };
        Ok(match formula {
            Formula::Unsigned(f) => Cell { bits: f(a.bits, b.bits), defined },
            Formula::Signed(f) => {
                Cell { bits: f(first.signed(a.bits), second.signed(b.bits)) as u64, defined }
            }
            Formula::ZeroAbsorbs(f) => {
                Cell { bits: f(a.bits, b.bits), defined: defined || [a, b].contains(&Cell::new(0)) }
            }
            Formula::Or => Cell {
                bits: a.bits | b.bits,
                defined: defined || [a, b].contains(&Cell::new(result.mask())),
            },
            Formula::Partial(f) => all().and_then(|lane| f(&lane)).into(),
            Formula::Division(_) if !a.defined && b.get().is_some_and(|divisor| divisor != 0) => {
                Cell::UNDEFINED
            }
            Formula::Division(f) => Cell::new(all().and_then(|lane| f(&lane)).ok_or(
                Stop::Undefined("a division by zero, by an undefined value or with overflow"),
            )?),
            Formula::Comparison(f) => {
                let (a, b) = (first.real(a.bits), second.real(b.bits));
                let is_open = !rules.keeps_special_values && (a.is_nan() || b.is_nan());
                Cell { bits: f(a, b).into(), defined: defined && !is_open }
            }
            Formula::Rounded(f) | Formula::Exact(f) => {
                let c = read(operands[2]);
                if !(defined && c.defined) {
                    return Ok(Cell::UNDEFINED);
                }
                let reals =
                    [first.real(a.bits), second.real(b.bits), operands[2].scalar.real(c.bits)];
                let approximate = rules.approximate && matches!(formula, Formula::Rounded(_));
                self.float(f, reals, result, FloatRules { approximate, ..rules }).into()
            }
        })
    }

    #[inline(always)]
    fn float(
        &mut self,
        f: fn(f64, f64, f64) -> f64,
        operands: [f64; 3],
        result: Scalar,
        rules: FloatRules,
    ) -> Option<u64> {
        let real = match &mut self.noise {
            Some(state) if rules.approximate => disturbed(state, f, operands, result),
            _ => f(operands[0], operands[1], operands[2]),
        };
        let bits = result.round(real);
        // An infinity that the module brought in itself is meant, and goes on as one.
        let is_meant = || !real.is_nan() && operands.iter().any(|it| it.is_infinite());
        (result.real(bits).is_finite() || rules.keeps_special_values || is_meant()).then_some(bits)
    }

    fn dot(
        &mut self,
        rules: FloatRules,
        operands: [Lanes; 2],
        count: u32,
        registers: &[Cell],
    ) -> Cell {
        let scalar = operands[0].scalar;
        let sum = (0..count).try_fold(-0.0, |sum, lane| {
            let [a, b] =
                operands.map(|it| registers[it.at(lane)].get().map(|bits| scalar.real(bits)));
            let product = scalar.real(self.float(|a, b, _| a * b, [a?, b?, 0.0], scalar, rules)?);
            Some(scalar.real(self.float(|a, b, _| a + b, [sum, product, 0.0], scalar, rules)?))
        });
        sum.map(|sum| scalar.round(sum)).into()
    }
}

/// `f` of slightly moved operands, slightly moved. A zero gets either sign.
#[cold]
fn disturbed(
    state: &mut u64,
    f: fn(f64, f64, f64) -> f64,
    operands: [f64; 3],
    scalar: Scalar,
) -> f64 {
    let reach = NOISE * scalar.epsilon();
    let mut disturb = |real: f64| {
        *state = mix(*state, 0);
        let amount = fraction(*state) * 2.0 - 1.0;
        if real == 0.0 { libm::copysign(0.0, amount) } else { real * (1.0 + amount * reach) }
    };
    let [a, b, c] = operands.map(&mut disturb);
    disturb(f(a, b, c))
}

fn repack(registers: &[Cell], from: Lanes, to: Scalar, lane: u32) -> Option<u64> {
    let (width, start) = (from.scalar.width(), lane * to.width());
    let mut sources = (start / width..(start + to.width()).div_ceil(width)).rev();
    let joined = sources.try_fold(0u128, |high, source| {
        Some(high << width | u128::from(registers[from.at(source)].get()?))
    })?;
    Some((joined >> (start % width)) as u64 & to.mask())
}

fn component(index: Cell, count: u32) -> Result<usize, Stop> {
    let index = index.get().filter(|index| *index < count.into());
    index
        .map(|index| index as usize)
        .ok_or(Stop::Undefined("a vector index that is undefined or out of bounds"))
}

#[inline]
fn offset(registers: &[Cell], base: Cell, bytes: u64, indices: &[Index]) -> Option<u64> {
    indices.iter().try_fold(base.get()?.wrapping_add(bytes), |address, index| {
        let value = index.value.scalar.signed(registers[index.value.at(0)].get()?) as u64;
        let is_inside = index.bound.is_none_or(|bound| value < bound.into());
        is_inside.then(|| address.wrapping_add(value.wrapping_mul(index.stride)))
    })
}
