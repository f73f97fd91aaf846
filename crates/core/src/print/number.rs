//! Numeric literals, whose spelling and size depend on a type.

use super::float::FloatFormat;
use super::push;
use crate::Op;
use std::fmt;

/// An integer or float type of at most 64 bits, as far as its literals are concerned.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct NumberType {
    width: u32,
    kind: Kind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Kind {
    Unsigned,
    Signed,
    Float(FloatFormat),
}

/// Why a text is not a literal of some type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum NumberError {
    /// It is not a number of that kind.
    Syntax,
    /// The type cannot hold its value.
    Range,
}

impl NumberType {
    /// The type of a plain literal.
    pub const U32: Self = Self { width: 32, kind: Kind::Unsigned };

    /// The type of a float literal outside of a constant.
    pub const F32: Self = Self { width: 32, kind: Kind::Float(FloatFormat::SINGLE) };

    /// The type that an `OpTypeInt` or `OpTypeFloat` with these operands declares.
    pub fn declared_by(op: Op, operands: &[u32]) -> Option<Self> {
        let (width, kind) = match (op, operands) {
            (Op::TypeInt, &[width @ 1..=64, 0]) => (width, Kind::Unsigned),
            (Op::TypeInt, &[width @ 1..=64, _]) => (width, Kind::Signed),
            (Op::TypeFloat, &[width, ref encoding @ ..]) => {
                (width, Kind::Float(FloatFormat::new(width, encoding.first().copied())?))
            }
            _ => return None,
        };
        Some(Self { width, kind })
    }

    fn word_count(self) -> usize {
        self.width.div_ceil(32) as usize
    }

    /// The low `width` bits of `bits`, extended as the binary has them.
    fn extend(self, bits: u64) -> u64 {
        let spare = 64 - self.width;
        match self.kind {
            Kind::Signed => ((bits << spare) as i64 >> spare) as u64,
            _ => bits << spare >> spare,
        }
    }

    fn words(self, bits: u64) -> impl Iterator<Item = u32> {
        let bits = self.extend(bits);
        [bits as u32, (bits >> 32) as u32].into_iter().take(self.word_count())
    }

    /// Appends the literal in `words`. Appends nothing and gives `None` if no literal has exactly
    /// these words.
    pub fn push(self, words: &[u32], out: &mut String) -> Option<()> {
        let bits = self.extend(words.iter().rev().fold(0, |high, low| high << 32 | *low as u64));
        if !self.words(bits).eq(words.iter().copied()) {
            return None;
        }
        match self.kind {
            Kind::Unsigned => push(out, format_args!("{bits}")),
            Kind::Signed => push(out, format_args!("{}", bits as i64)),
            Kind::Float(format) => format.push(bits, out)?,
        }
        Some(())
    }

    /// The words of the literal `text`.
    ///
    /// An integer is decimal, hexadecimal (`0x1f`) or octal (`017`), and a hexadecimal one may set
    /// the sign bit. A float is decimal or hexadecimal (`0x1.8p+1`).
    pub fn parse(self, text: &str) -> Result<impl Iterator<Item = u32> + use<>, NumberError> {
        let negative = text.starts_with('-');
        let digits = text.strip_prefix(['-', '+']).unwrap_or(text);
        if !digits.starts_with(|first: char| first.is_ascii_digit() || first == '.') {
            return Err(NumberError::Syntax);
        }
        let hex = digits.strip_prefix("0x").or_else(|| digits.strip_prefix("0X"));
        let bits = match (self.kind, hex) {
            (Kind::Float(format), Some(hex)) => format.parse_hex(negative, hex),
            (Kind::Float(format), None) => format.parse_decimal(text),
            (_, Some(hex)) => self.parse_integer(negative, hex, 16),
            _ if digits.starts_with('0') => self.parse_integer(negative, digits, 8),
            _ => self.parse_integer(negative, digits, 10),
        };
        Ok(self.words(bits?))
    }

    fn parse_integer(self, negative: bool, digits: &str, radix: u32) -> Result<u64, NumberError> {
        if digits.is_empty() || !digits.chars().all(|digit| digit.is_digit(radix)) {
            return Err(NumberError::Syntax);
        }
        let magnitude = u64::from_str_radix(digits, radix).map_err(|_| NumberError::Range)?;
        let all_ones = u64::MAX >> (64 - self.width);
        let largest = match (self.kind, negative) {
            (Kind::Signed, true) => all_ones / 2 + 1,
            (Kind::Signed, false) if radix != 16 => all_ones / 2,
            (_, true) => 0,
            (_, false) => all_ones,
        };
        let bits = if negative { magnitude.wrapping_neg() } else { magnitude };
        (magnitude <= largest).then_some(bits).ok_or(NumberError::Range)
    }
}

impl fmt::Display for NumberType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let kind = match self.kind {
            Kind::Unsigned => "unsigned integer",
            Kind::Signed => "signed integer",
            Kind::Float(_) => "float",
        };
        write!(f, "{}-bit {kind}", self.width)
    }
}
