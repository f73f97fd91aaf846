//! Runs the steps that touch only registers.

use super::Stop;
use crate::formula::{Formula, Operands};
use crate::program::{Compute, FloatRules, Index, Lanes, Unusual};
use crate::scalar::{Cell, Scalar, Tags, fraction, mix};

/// How far noise moves a float at most, in units of its type's epsilon.
const NOISE: f64 = 2.0;

#[derive(Debug, Default)]
pub(crate) struct Alu {
    /// If set, approximate operations are disturbed by a sequence that this seeds. What then
    /// changes in the results is what rounding alone can change.
    noise: Option<u64>,
    /// Whether an approximate operation overflows as soon as the square of an operand would. With
    /// such a number, another order of the same factors may overflow.
    overflows_early: bool,
}

impl Alu {
    pub fn new(noise: Option<u64>) -> Self {
        Self { noise, overflows_early: noise.is_some_and(|seed| seed % 4 == 0) }
    }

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
                    Cell { bits: formula(a.bits, b.bits) & mask, tags: a.tags | b.tags };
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
                        None if condition.tags.contains(Tags::POISON) => Cell::POISON,
                        None if if_true == if_false => if_true,
                        None => Cell::UNDEFINED,
                    };
                }
            }
            Compute::Freeze { to, from, count } => {
                for lane in 0..count {
                    let cell = registers[from.at(lane)];
                    registers[to.at(lane)] = if cell.is_defined() { cell } else { Cell::UNDEFINED };
                }
            }
            Compute::Repack { to, from, count } => {
                for lane in 0..count {
                    registers[to.at(lane)] = repack(registers, from, to.scalar, lane);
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
            Compute::Offset { to, base, bytes, ref indices, tags } => {
                let base = registers[base as usize];
                registers[to as usize] =
                    Cell::from(offset(registers, base, bytes, indices)).tagged(base.tags | tags);
            }
        }
        Ok(())
    }

    /// `formula` of two cells of type `scalar`.
    pub fn combine(
        &mut self,
        formula: Formula,
        rules: FloatRules,
        scalar: Scalar,
        mut cells: [Cell; 2],
    ) -> Result<Cell, Stop> {
        let [first, second] = [0, 1].map(|first| Lanes { first, stride: 0, scalar });
        let operands = [first, second, first, first];
        self.compute(&Compute::Map { formula, rules, to: first, operands, count: 1 }, &mut cells)?;
        Ok(cells[0])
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
        let tags = a.tags | b.tags;
        let partial = |f: fn(&Operands) -> Option<u64>, outside: Cell| {
            let cells = [a, b, read(operands[2]), read(operands[3])];
            let tags = tags | cells[2].tags | cells[3].tags;
            if tags.intersects(Tags::FLAWS) {
                return Cell { bits: 0, tags };
            }
            let (bits, types) = (cells.map(|it| it.bits), operands.map(|it| it.scalar));
            f(&Operands { bits, types, result }).map_or(outside, Cell::new).tagged(tags)
        };
        let unless_one_is = |deciding: u64| {
            let is_decided = !tags.is_empty() && [a, b].contains(&Cell::new(deciding));
            if is_decided { tags - Tags::UNDEFINED } else { tags }
        };
        Ok(match formula {
            Formula::Unsigned(f) => Cell { bits: f(a.bits, b.bits), tags },
            Formula::Signed(f) => {
                Cell { bits: f(first.signed(a.bits), second.signed(b.bits)) as u64, tags }
            }
            Formula::ZeroAbsorbs(f) => Cell { bits: f(a.bits, b.bits), tags: unless_one_is(0) },
            Formula::Or => Cell { bits: a.bits | b.bits, tags: unless_one_is(result.mask()) },
            Formula::Partial(f) => partial(f, Cell::UNDEFINED),
            Formula::Poisoning(f) => partial(f, Cell::POISON),
            Formula::Division(f) => {
                let quotient = partial(f, Cell::POISON);
                if b.get().is_none_or(|divisor| divisor == 0)
                    || (a.is_defined() && !quotient.is_defined())
                {
                    return Err(Stop::Undefined(
                        "a division by zero, by an undefined value or with overflow",
                    ));
                }
                quotient
            }
            Formula::Comparison(f) => {
                let mut reals = [first.real(a.bits), second.real(b.bits)];
                if rules.unusual.is_some_and(|unusual| unusual.flushes_operands) {
                    reals = reals.map(|real| first.flush(real));
                }
                let is_open = !rules.keeps_special_values && reals.iter().any(|it| it.is_nan());
                let tags = if is_open { tags | Tags::UNDEFINED } else { tags };
                Cell { bits: f(reals[0], reals[1]).into(), tags }
            }
            Formula::Rounded(f) | Formula::Exact(f) => {
                let c = read(operands[2]);
                let flaws = (tags | c.tags) & Tags::FLAWS;
                if !flaws.is_empty() {
                    return Ok(Cell { bits: 0, tags: flaws });
                }
                let reals =
                    [first.real(a.bits), second.real(b.bits), operands[2].scalar.real(c.bits)];
                let approximate = rules.approximate && matches!(formula, Formula::Rounded(_));
                self.float(f, reals, [first, result], FloatRules { approximate, ..rules }).into()
            }
        })
    }

    #[inline(always)]
    fn float(
        &mut self,
        f: fn(f64, f64, f64) -> f64,
        mut operands: [f64; 3],
        [operand, result]: [Scalar; 2],
        rules: FloatRules,
    ) -> Option<u64> {
        if rules.unusual.is_some_and(|unusual| unusual.flushes_operands) {
            operands = operands.map(|real| operand.flush(real));
        }
        let real = match &mut self.noise {
            Some(state) if rules.approximate => {
                if self.overflows_early && operands.iter().any(|it| is_huge(*it, result, rules)) {
                    return None;
                }
                disturbed(state, f, operands, result, rules)
            }
            _ => f(operands[0], operands[1], operands[2]),
        };
        let bits = match rules.unusual {
            None => result.round(real),
            Some(unusual) => round_unusually(real, result, unusual),
        };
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
        let (scalar, types) = (operands[0].scalar, [operands[0].scalar; 2]);
        let sum = (0..count).try_fold(-0.0, |sum, lane| {
            let [a, b] =
                operands.map(|it| registers[it.at(lane)].get().map(|bits| scalar.real(bits)));
            let product = scalar.real(self.float(|a, b, _| a * b, [a?, b?, 0.0], types, rules)?);
            Some(scalar.real(self.float(|a, b, _| a + b, [sum, product, 0.0], types, rules)?))
        });
        match sum {
            Some(sum) => Cell::new(scalar.round(sum)),
            None => (0..count)
                .flat_map(|lane| operands.map(|it| registers[it.at(lane)].tags))
                .fold(Cell::UNDEFINED, Cell::tagged),
        }
    }
}

#[cold]
fn round_unusually(real: f64, scalar: Scalar, unusual: Unusual) -> u64 {
    let bits = scalar.round_toward(real, unusual.rounding);
    if unusual.flushes_result { scalar.round(scalar.flush(scalar.real(bits))) } else { bits }
}

/// Half precision has too little range for any order to be as good as another.
#[cold]
fn is_huge(real: f64, scalar: Scalar, rules: FloatRules) -> bool {
    let overflows = real.is_finite() && scalar.real(scalar.round(real * real)).is_infinite();
    overflows && scalar.width() >= 32 && !rules.keeps_special_values
}

/// `f` of slightly moved operands, slightly moved. A zero gets either sign, and a subnormal number
/// may be flushed, unless those are kept.
#[cold]
fn disturbed(
    state: &mut u64,
    f: fn(f64, f64, f64) -> f64,
    operands: [f64; 3],
    scalar: Scalar,
    rules: FloatRules,
) -> f64 {
    let reach = NOISE * scalar.epsilon();
    let mut disturb = |real: f64| {
        *state = mix(*state, 0);
        let amount = fraction(*state) * 2.0 - 1.0;
        if real == 0.0 && !rules.keeps_zero_sign {
            libm::copysign(0.0, amount)
        } else if real.abs() < scalar.least_normal() && !rules.keeps_subnormals && amount < 0.0 {
            libm::copysign(0.0, real)
        } else {
            real * (1.0 + amount * reach)
        }
    };
    let [a, b, c] = operands.map(&mut disturb);
    disturb(f(a, b, c))
}

fn repack(registers: &[Cell], from: Lanes, to: Scalar, lane: u32) -> Cell {
    let (width, start) = (from.scalar.width(), lane * to.width());
    let sources = (start / width..(start + to.width()).div_ceil(width)).rev();
    let (joined, tags) = sources.fold((0u128, Tags::empty()), |(high, tags), source| {
        let cell = registers[from.at(source)];
        (high << width | u128::from(cell.bits), tags | cell.tags)
    });
    Cell { bits: (joined >> (start % width)) as u64 & to.mask(), tags }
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
