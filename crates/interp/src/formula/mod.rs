//! What the operations that work lane by lane compute. Floats are computed as `f64` and rounded.

mod basic;
mod glsl;
mod group;
mod opencl;

pub(crate) use basic::{atomic_formula, core_formula, no_wrap_formula, saturated_formula};
pub(crate) use glsl::{amd_trinary_formula, glsl_formula};
pub(crate) use group::group_formula;
pub(crate) use opencl::opencl_formula;

use crate::scalar::Scalar;

/// An undefined operand gives an undefined result, unless a variant says otherwise. Poison always
/// gives poison.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Formula {
    Unsigned(fn(u64, u64) -> u64),
    Signed(fn(i64, i64) -> i64),
    /// An operand of all zeros decides the result.
    ZeroAbsorbs(fn(u64, u64) -> u64),
    /// Bitwise or: an operand of all ones decides the result.
    Or,
    /// `None` is an undefined value.
    Partial(fn(&Operands) -> Option<u64>),
    /// `None` is poison.
    Poisoning(fn(&Operands) -> Option<u64>),
    /// `None`, or an undefined divisor, is undefined behavior.
    Division(fn(&Operands) -> Option<u64>),
    /// A float operation that rounds.
    Rounded(fn(f64, f64, f64) -> f64),
    /// A float operation with only one right answer.
    Exact(fn(f64, f64, f64) -> f64),
    Comparison(fn(f64, f64) -> bool),
}

impl Formula {
    pub const ADD: Formula = Formula::Unsigned(u64::wrapping_add);
    pub const MULTIPLY: Formula = Formula::ZeroAbsorbs(u64::wrapping_mul);
    pub const AND: Formula = Formula::ZeroAbsorbs(|a, b| a & b);
    pub const EQUAL: Formula = Formula::Unsigned(|a, b| (a == b).into());
    pub const ZERO_EXTEND: Formula = Formula::Unsigned(|a, _| a);
    pub const SIGN_EXTEND: Formula = Formula::Signed(|a, _| a);
    pub const FLOAT_ADD: Formula = Formula::Rounded(|a, b, _| a + b);
    pub const FLOAT_SUBTRACT: Formula = Formula::Rounded(|a, b, _| a - b);
    pub const FLOAT_MULTIPLY: Formula = Formula::Rounded(|a, b, _| a * b);
    pub const FLOAT_DIVIDE: Formula = Formula::Rounded(|a, b, _| a / b);
    pub const FLOAT_NEGATE: Formula = Formula::Exact(|a, _, _| -a);
    pub const FLOAT_CONVERT: Formula = Formula::Exact(|a, _, _| a);
    pub const FMA: Formula = Formula::Rounded(libm::fma);
    pub const SQRT: Formula = Formula::Rounded(|a, _, _| libm::sqrt(a));
    pub const UNSIGNED_HIGH_PRODUCT: Formula = Formula::Partial(|x| {
        Some(((u128::from(x.unsigned(0)) * u128::from(x.unsigned(1))) >> x.width()) as u64)
    });
    pub const SIGNED_HIGH_PRODUCT: Formula = Formula::Partial(|x| {
        Some(((i128::from(x.signed(0)) * i128::from(x.signed(1))) >> x.width()) as u64)
    });
}

/// One lane of each operand.
pub(crate) struct Operands {
    pub bits: [u64; 4],
    pub types: [Scalar; 4],
    pub result: Scalar,
}

impl Operands {
    pub fn unsigned(&self, index: usize) -> u64 {
        self.bits[index]
    }

    pub fn signed(&self, index: usize) -> i64 {
        self.types[index].signed(self.bits[index])
    }

    pub fn real(&self, index: usize) -> f64 {
        self.types[index].real(self.bits[index])
    }

    /// The width of the first operand.
    pub fn width(&self) -> u32 {
        self.types[0].width()
    }
}
