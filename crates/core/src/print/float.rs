//! Floats of every encoding, to and from text.
//!
//! Hexadecimal notation treats the highest exponent like any other, which is how it spells
//! infinities and NaNs: a 32-bit infinity is `0x1p+128`. Digits that do not fit are cut off, as
//! spirv-as does, except that decimal text is first rounded to the nearest 32-bit or 64-bit float.

use super::{NumberError, push};
use crate::grammar::OperandKind;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum FloatFormat {
    /// A sign, a biased exponent and a fraction. `largest` is the highest finite bit pattern.
    Binary { exponent_bits: u32, fraction_bits: u32, largest: u64 },
    /// E8M0: nothing but a biased exponent.
    PowerOfTwo,
    /// MXINT8: a signed byte that counts 64ths.
    FixedPoint,
}

const POWER_OF_TWO_BIAS: i64 = 127;
const POWER_OF_TWO_NAN: u64 = 0xFF;
const FIXED_POINT_EXPONENT: i64 = -6;

/// The number `±significand × 2^exponent`.
#[derive(Clone, Copy)]
struct Value {
    negative: bool,
    significand: u64,
    exponent: i64,
}

impl Value {
    /// The exponent of its highest set bit.
    fn magnitude(self) -> Option<i64> {
        Some(self.exponent + i64::from(self.significand.checked_ilog2()?))
    }

    /// How many whole multiples of `2^exponent` it holds, which must be fewer than `2^64`.
    fn in_units_of(self, exponent: i64) -> u64 {
        match self.exponent - exponent {
            shift @ 0..64 => self.significand << shift,
            shift @ -63..0 => self.significand >> -shift,
            _ => 0,
        }
    }

    fn is_multiple_of(self, exponent: i64) -> bool {
        self.significand == 0
            || self.exponent + i64::from(self.significand.trailing_zeros()) >= exponent
    }

    fn push_hex(self, out: &mut String) {
        out.push_str(if self.negative { "-0x" } else { "0x" });
        let Some(magnitude) = self.magnitude() else { return out.push_str("0p+0") };
        let fraction = self.significand << self.significand.leading_zeros() << 1;
        let digits = format!("1.{fraction:016x}");
        let digits = digits.trim_end_matches('0').trim_end_matches('.');
        push(out, format_args!("{digits}p{magnitude:+}"));
    }
}

impl FloatFormat {
    pub(super) const SINGLE: Self = Self::ieee(8, 23);
    const DOUBLE: Self = Self::ieee(11, 52);

    const fn ieee(exponent_bits: u32, fraction_bits: u32) -> Self {
        Self::binary(exponent_bits, fraction_bits, 1 << fraction_bits)
    }

    /// A format whose `non_finite` highest bit patterns are infinities and NaNs.
    const fn binary(exponent_bits: u32, fraction_bits: u32, non_finite: u64) -> Self {
        let largest = (1 << (exponent_bits + fraction_bits)) - 1 - non_finite;
        Self::Binary { exponent_bits, fraction_bits, largest }
    }

    /// The format that the operands of an `OpTypeFloat` choose.
    pub(super) fn new(width: u32, encoding: Option<u32>) -> Option<Self> {
        let encoding = match encoding {
            Some(value) => Some(OperandKind::FPEncoding.enumerant(value)?.name()),
            None => None,
        };
        Some(match (width, encoding) {
            (16, None) => Self::ieee(5, 10),
            (32, None) => Self::SINGLE,
            (64, None) => Self::DOUBLE,
            (16, Some("BFloat16KHR")) => Self::ieee(8, 7),
            (8, Some("Float8E5M2EXT")) => Self::ieee(5, 2),
            (8, Some("Float8E4M3EXT")) => Self::binary(4, 3, 1),
            (6, Some("Float6E2M3EXT")) => Self::binary(2, 3, 0),
            (6, Some("Float6E3M2EXT")) => Self::binary(3, 2, 0),
            (4, Some("Float4E2M1EXT")) => Self::binary(2, 1, 0),
            (8, Some("Float8UnsignedE8M0EXT")) => Self::PowerOfTwo,
            (8, Some("MXInt8EXT")) => Self::FixedPoint,
            _ => return None,
        })
    }

    fn decode(self, bits: u64) -> Option<Value> {
        let (negative, significand, exponent) = match self {
            Self::Binary { exponent_bits, fraction_bits, .. } => {
                let biased = (bits >> fraction_bits) % (1 << exponent_bits);
                let leading_one = u64::from(biased != 0) << fraction_bits;
                (
                    bits >> (exponent_bits + fraction_bits) != 0,
                    leading_one | (bits % (1 << fraction_bits)),
                    biased.max(1) as i64 - bias(exponent_bits) - i64::from(fraction_bits),
                )
            }
            Self::PowerOfTwo if bits == POWER_OF_TWO_NAN => return None,
            Self::PowerOfTwo => (false, 1, bits as i64 - POWER_OF_TWO_BIAS),
            Self::FixedPoint => {
                let count = bits as i8;
                (count < 0, count.unsigned_abs().into(), FIXED_POINT_EXPONENT)
            }
        };
        Some(Value { negative, significand, exponent })
    }

    fn encode(self, value: Value) -> Option<u64> {
        match self {
            Self::Binary { exponent_bits, fraction_bits, .. } => {
                let (bias, sign) = (bias(exponent_bits), u64::from(value.negative));
                let biased = value.magnitude().map_or(1, |it| (it + bias).max(1));
                (biased < 1 << exponent_bits).then(|| {
                    // The leading one of a normal number carries into the exponent.
                    let significand = value.in_units_of(biased - bias - i64::from(fraction_bits));
                    ((sign << exponent_bits | (biased as u64 - 1)) << fraction_bits) + significand
                })
            }
            Self::PowerOfTwo => {
                let bits = u64::try_from(value.magnitude()? + POWER_OF_TWO_BIAS).ok()?;
                let is_exact = !value.negative && value.significand.is_power_of_two();
                (is_exact && bits < POWER_OF_TWO_NAN).then_some(bits)
            }
            Self::FixedPoint => {
                if value.magnitude() > Some(1) || !value.is_multiple_of(FIXED_POINT_EXPONENT) {
                    return None;
                }
                let count = value.in_units_of(FIXED_POINT_EXPONENT) as i64;
                let count = i8::try_from(if value.negative { -count } else { count }).ok()?;
                Some(u64::from(count as u8))
            }
        }
    }

    /// Appends the shortest decimal that gives `bits` back, or hexadecimal where readers of decimal
    /// disagree: for narrow formats, subnormal numbers, infinities and NaNs.
    pub(super) fn push(self, bits: u64, out: &mut String) -> Option<()> {
        let value = self.decode(bits).filter(|value| !self.is_misread_by_spirv_as(*value))?;
        let (single, double) = (f32::from_bits(bits as u32), f64::from_bits(bits));
        let is_plain = value.magnitude().is_none_or(|it| (-16..40).contains(&it));
        match self {
            Self::SINGLE if is_plain => push(out, format_args!("{single}")),
            Self::DOUBLE if is_plain => push(out, format_args!("{double}")),
            Self::SINGLE if single.is_normal() => push(out, format_args!("{single:e}")),
            Self::DOUBLE if double.is_normal() => push(out, format_args!("{double:e}")),
            _ => value.push_hex(out),
        }
        Some(())
    }

    /// It misreads the subnormal numbers of formats under 8 bits, and refuses -2 in MXINT8.
    fn is_misread_by_spirv_as(self, value: Value) -> bool {
        match self {
            Self::Binary { exponent_bits, fraction_bits, .. } => {
                1 + exponent_bits + fraction_bits < 8
                    && (1..1 << fraction_bits).contains(&value.significand)
            }
            Self::PowerOfTwo => false,
            Self::FixedPoint => value.magnitude() == Some(1),
        }
    }

    pub(super) fn parse_decimal(self, text: &str) -> Result<u64, NumberError> {
        let (parsed, format) = match self {
            Self::DOUBLE => (text.parse().map(f64::to_bits), Self::DOUBLE),
            _ => (text.parse().map(|single: f32| single.to_bits().into()), Self::SINGLE),
        };
        let parsed = parsed.map_err(|_| NumberError::Syntax)?;
        let value = format.decode(parsed).filter(|_| format.is_finite(parsed));
        let bits = value.and_then(|value| self.encode(value));
        bits.filter(|bits| self.is_finite(*bits)).ok_or(NumberError::Range)
    }

    /// Parses what follows the `0x`.
    pub(super) fn parse_hex(self, negative: bool, text: &str) -> Result<u64, NumberError> {
        let (digits, exponent) = text.split_once(['p', 'P']).ok_or(NumberError::Syntax)?;
        let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
        let exponent: i32 = exponent.parse().map_err(|_| NumberError::Syntax)?;
        if whole.is_empty() && fraction.is_empty() {
            return Err(NumberError::Syntax);
        }
        let exponent = i64::from(exponent) - 4 * fraction.len() as i64;
        let mut value = Value { negative, significand: 0, exponent };
        for digit in whole.chars().chain(fraction.chars()) {
            let digit = digit.to_digit(16).ok_or(NumberError::Syntax)?;
            match value.significand.checked_mul(16) {
                Some(shifted) => value.significand = shifted | u64::from(digit),
                None => value.exponent += 4,
            }
        }
        self.encode(value).ok_or(NumberError::Range)
    }

    fn is_finite(self, bits: u64) -> bool {
        match self {
            Self::Binary { exponent_bits, fraction_bits, largest } => {
                bits % (1 << (exponent_bits + fraction_bits)) <= largest
            }
            Self::PowerOfTwo | Self::FixedPoint => true,
        }
    }
}

fn bias(exponent_bits: u32) -> i64 {
    (1 << (exponent_bits - 1)) - 1
}
