//! The generated tables, and the short constructors that their rows are written with.

/// Declares the type of an operand that is one of several values.
macro_rules! enumeration {
    ($name:ident) => {
        #[doc = concat!("A value of the `", stringify!($name), "` operand.")]
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name(pub u32);

        impl From<$name> for u32 {
            #[inline]
            fn from(value: $name) -> u32 {
                value.0
            }
        }
    };
}

/// Declares the type of an operand that is a set of bits.
macro_rules! mask {
    ($name:ident) => {
        enumeration!($name);

        impl $name {
            /// The bits of both.
            #[inline]
            pub const fn with(self, other: Self) -> Self {
                Self(self.0 | other.0)
            }

            /// Its bits that `other` lacks.
            #[inline]
            pub const fn without(self, other: Self) -> Self {
                Self(self.0 & !other.0)
            }

            /// Its bits that `other` has too.
            #[inline]
            pub const fn within(self, other: Self) -> Self {
                Self(self.0 & other.0)
            }

            /// Whether it has any bit of `other`.
            #[inline]
            pub const fn has(self, other: Self) -> bool {
                self.0 & other.0 != 0
            }
        }

        impl std::ops::BitOr for $name {
            type Output = Self;

            #[inline]
            fn bitor(self, other: Self) -> Self {
                self.with(other)
            }
        }
    };
}

#[rustfmt::skip]
#[allow(missing_docs, non_upper_case_globals)]
pub(crate) mod names;
#[rustfmt::skip]
mod tables;

pub(crate) use tables::*;

use crate::info::Category::{BitEnum, Composite, Id, Literal, ValueEnum};
use crate::info::Quantifier::{Many, One, Optional};
use crate::info::{KindInfo, Shape, Span, Tail};
use crate::*;

const NONE: Span = Span(0, 0);

const fn operand(kind: u8, quantifier: Quantifier) -> OperandSpec {
    OperandSpec { kind: OperandKind(kind), quantifier }
}

const fn entry(
    name: Span,
    aliases: Span,
    operands: Span,
    capabilities: Span,
    extensions: Span,
    minor_versions: [u8; 2],
) -> Entry {
    Entry { name, aliases, operands, capabilities, extensions, minor_versions }
}

const fn enumerant(value: u32, entry: Entry) -> Enumerant {
    Enumerant { value, entry }
}

const fn kind(name: Span, category: Category, enumerants: Span) -> KindInfo {
    KindInfo { name, category, enumerants }
}

const fn shape(required: u8, leading_ids: u8, tail: Tail) -> Shape {
    Shape { required, leading_ids, tail }
}

const fn inst(opcode: u16, head: u8, shape: Shape, class: Class, entry: Entry) -> InstructionInfo {
    InstructionInfo { opcode, head, shape, class, entry }
}
