//! The generated tables, and the short constructors that their rows are written with.

#[rustfmt::skip]
#[allow(missing_docs, non_upper_case_globals)]
mod names;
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
