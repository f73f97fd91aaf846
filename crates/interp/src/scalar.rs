//! Scalars: every value is a run of them.

use half::{bf16, f16};

/// The type of a scalar. Integers have no sign: instructions bring their own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Scalar {
    Bool,
    Int(u8),
    Half,
    BrainHalf,
    Single,
    Double,
    Pointer,
    /// An image, a sampler or anything else without visible contents.
    Handle,
}

impl Scalar {
    pub const WORD: Scalar = Scalar::Int(32);

    #[inline]
    pub fn width(self) -> u32 {
        match self {
            Self::Bool => 1,
            Self::Int(width) => width.into(),
            Self::Half | Self::BrainHalf => 16,
            Self::Single => 32,
            Self::Double | Self::Pointer | Self::Handle => 64,
        }
    }

    /// The bytes that it takes in memory.
    pub fn size(self) -> u64 {
        self.width().div_ceil(8).into()
    }

    #[inline]
    pub fn mask(self) -> u64 {
        u64::MAX >> (64 - self.width())
    }

    #[inline]
    pub fn is_float(self) -> bool {
        matches!(self, Self::Half | Self::BrainHalf | Self::Single | Self::Double)
    }

    #[inline]
    pub fn signed(self, bits: u64) -> i64 {
        let spare = 64 - self.width();
        (bits << spare) as i64 >> spare
    }

    /// The number that a float's bits stand for.
    #[inline]
    pub fn real(self, bits: u64) -> f64 {
        match self {
            Self::Single => f32::from_bits(bits as u32).into(),
            Self::Half => f16::from_bits(bits as u16).to_f64(),
            Self::BrainHalf => bf16::from_bits(bits as u16).to_f64(),
            _ => f64::from_bits(bits),
        }
    }

    /// The bits of the nearest float. There is one NaN, so that every host agrees.
    #[inline]
    pub fn round(self, real: f64) -> u64 {
        let real = if real.is_nan() { f64::NAN } else { real };
        match self {
            Self::Single => (real as f32).to_bits().into(),
            Self::Half => f16::from_f32(real as f32).to_bits().into(),
            Self::BrainHalf => bf16::from_f32(real as f32).to_bits().into(),
            _ => real.to_bits(),
        }
    }

    /// The bits of the float that `rounding` picks.
    pub fn round_toward(self, real: f64, rounding: Rounding) -> u64 {
        let nearest = self.round(real);
        let rounded = self.real(nearest);
        let grew = rounded.abs() > real.abs();
        let went_the_wrong_way = match rounding {
            Rounding::Nearest => false,
            Rounding::Zero => grew,
            Rounding::Up => rounded < real,
            Rounding::Down => rounded > real,
        };
        match (went_the_wrong_way, grew) {
            (false, _) => nearest,
            (true, true) => nearest - 1,
            (true, false) => nearest + 1,
        }
    }

    /// `real`, or a zero of its sign if it is subnormal in this type.
    pub fn flush(self, real: f64) -> f64 {
        if real.abs() < self.least_normal() { libm::copysign(0.0, real) } else { real }
    }

    /// The gap between 1 and the next float.
    pub fn epsilon(self) -> f64 {
        self.real(self.round(1.0) + 1) - 1.0
    }

    /// The least normal float.
    pub fn least_normal(self) -> f64 {
        self.real(1) / self.epsilon()
    }
}

/// Which neighbour stands for a number that is not a float.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Rounding {
    #[default]
    Nearest,
    Zero,
    Up,
    Down,
}

bitflags::bitflags! {
    /// What a value carries besides its bits. A result has the tags of its operands.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub(crate) struct Tags: u8 {
        /// It is some value of its type, so `x & 0` is still zero.
        const UNDEFINED = 1 << 0;
        /// It is no value at all, and spoils whatever is computed from it.
        const POISON = 1 << 1;
        /// It is a pointer or an image whose accesses are volatile or coherent.
        const WATCHED = 1 << 2;
    }
}

impl Tags {
    /// With either of these, the bits mean nothing.
    pub const FLAWS: Tags = Tags::UNDEFINED.union(Tags::POISON);
}

/// A scalar value, with zeros above its width.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Cell {
    pub bits: u64,
    pub tags: Tags,
}

impl Cell {
    pub const UNDEFINED: Cell = Cell { bits: 0, tags: Tags::UNDEFINED };
    pub const POISON: Cell = Cell { bits: 0, tags: Tags::POISON };

    #[inline]
    pub fn new(bits: u64) -> Self {
        Self { bits, tags: Tags::empty() }
    }

    #[inline]
    pub fn is_defined(self) -> bool {
        !self.tags.intersects(Tags::FLAWS)
    }

    #[inline]
    pub fn get(self) -> Option<u64> {
        self.is_defined().then_some(self.bits)
    }

    #[inline]
    pub fn tagged(self, tags: Tags) -> Self {
        Self { tags: self.tags | tags, ..self }
    }
}

impl From<Option<u64>> for Cell {
    #[inline]
    fn from(bits: Option<u64>) -> Self {
        bits.map_or(Self::UNDEFINED, Self::new)
    }
}

/// A well-scrambled function of two numbers: the only source of randomness.
#[inline]
pub(crate) fn mix(first: u64, second: u64) -> u64 {
    const ODD: u64 = 0x9E37_79B9_7F4A_7C15;
    let scramble = |x: u64| (x ^ x >> 32).wrapping_mul(ODD);
    let mixed = scramble(scramble(scramble(first.wrapping_add(ODD)) ^ second));
    mixed ^ mixed >> 29
}

pub(crate) fn hash_text(text: &str) -> u64 {
    text.bytes().fold(0, |hash, byte| mix(hash, byte.into()))
}

/// The element of `choices` that `random` selects.
pub(crate) fn pick<T: Copy>(random: u64, choices: &[T]) -> T {
    choices[(random % choices.len() as u64) as usize]
}

/// A number from 0 up to 1.
pub(crate) fn fraction(random: u64) -> f64 {
    (random >> 40) as f64 / f64::from(1 << 24)
}
