//! Splits the words of an instruction into operands.

use crate::{Category, ExtSet, Op, OperandKind, OperandSpec, Quantifier};
use std::fmt;
use std::ops::Range;

/// What decoding needs to know about the rest of the module.
pub trait DecodeContext {
    /// The set that `id` imports.
    fn imported_set(&self, id: u32) -> Option<ExtSet>;

    /// How many words a literal takes that is compared with the value `selector`.
    fn case_literal_words(&self, selector: u32) -> usize;
}

/// One decoded operand. Pairs are split, and the parameters of an enumerant follow it. A case of
/// `OpSwitch` has the kind `LiteralContextDependentNumber`.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Operand {
    /// What it holds.
    pub kind: OperandKind,
    /// Where it is among the operand words.
    pub words: Range<usize>,
}

/// Why the words of an instruction do not fit its grammar.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum DecodeError {
    /// The opcode is not in the grammar.
    UnknownOpcode(u32),
    /// The value or mask bit is not in the grammar.
    UnknownEnumerant(OperandKind, u32),
    /// The id does not import a known extended set.
    UnknownSet(u32),
    /// The extended set has no such instruction.
    UnknownExtInst(ExtSet, u32),
    /// The instruction ends before a required operand.
    MissingOperand(OperandKind),
    /// A string has no terminating zero.
    UnterminatedString,
    /// This many words follow the last operand.
    ExtraWords(usize),
}

impl DecodeError {
    /// Whether the instruction may be well formed in a grammar newer than ours.
    pub fn is_unknown(&self) -> bool {
        !matches!(self, Self::MissingOperand(_) | Self::UnterminatedString | Self::ExtraWords(_))
    }
}

impl fmt::Display for DecodeError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::UnknownOpcode(opcode) => write!(f, "unknown opcode {opcode}"),
            Self::UnknownEnumerant(kind, value) => write!(f, "unknown {kind:?} {value}"),
            Self::UnknownSet(id) => write!(f, "%{id} is not a known extended instruction set"),
            Self::UnknownExtInst(set, number) => write!(f, "unknown {set:?} instruction {number}"),
            Self::MissingOperand(kind) => write!(f, "a {kind:?} operand is missing"),
            Self::UnterminatedString => f.write_str("a string is not terminated"),
            Self::ExtraWords(count) => write!(f, "{count} word(s) follow the last operand"),
        }
    }
}

impl std::error::Error for DecodeError {}

/// Calls `visit` for each operand in `words`, the words after the result type and result of `op`.
pub fn decode_operands(
    op: Op,
    words: &[u32],
    context: &impl DecodeContext,
    visit: impl FnMut(Operand),
) -> Result<(), DecodeError> {
    let info = op.info().ok_or(DecodeError::UnknownOpcode(op.into()))?;
    let mut decoder = Decoder { words, at: 0, context, visit };
    if op.is_ext_inst() {
        decoder.extended_instruction()?;
    } else {
        decoder.list(info.operands())?;
    }
    match words.len() - decoder.at {
        0 => Ok(()),
        extra => Err(DecodeError::ExtraWords(extra)),
    }
}

struct Decoder<'a, C, V> {
    words: &'a [u32],
    at: usize,
    context: &'a C,
    visit: V,
}

impl<C: DecodeContext, V: FnMut(Operand)> Decoder<'_, C, V> {
    fn has_more(&self) -> bool {
        self.at < self.words.len()
    }

    /// Consumes `count` words as one operand and returns the first.
    #[inline(always)]
    fn take(&mut self, kind: OperandKind, count: usize) -> Result<u32, DecodeError> {
        let words = self.at..self.at + count.max(1);
        let first = self.words.get(words.clone()).ok_or(DecodeError::MissingOperand(kind))?[0];
        self.at = words.end;
        (self.visit)(Operand { kind, words });
        Ok(first)
    }

    fn list(&mut self, operands: &[OperandSpec]) -> Result<(), DecodeError> {
        for &OperandSpec { kind, quantifier } in operands {
            if quantifier == Quantifier::One || self.has_more() {
                self.operand(kind)?;
            }
            while quantifier == Quantifier::Many && self.has_more() {
                self.operand(kind)?;
            }
        }
        Ok(())
    }

    fn extended_instruction(&mut self) -> Result<(), DecodeError> {
        let import = self.take(OperandKind::IdRef, 1)?;
        let number = self.take(OperandKind::LiteralExtInstInteger, 1)?;
        let set = self.context.imported_set(import).ok_or(DecodeError::UnknownSet(import))?;
        if set.is_non_semantic() {
            // True of every version of every such set, including those newer than the tables.
            return self
                .list(&[OperandSpec { kind: OperandKind::IdRef, quantifier: Quantifier::Many }]);
        }
        self.list(
            set.instruction(number).ok_or(DecodeError::UnknownExtInst(set, number))?.operands(),
        )
    }

    fn operand(&mut self, kind: OperandKind) -> Result<(), DecodeError> {
        use OperandKind as Kind;
        match kind {
            Kind::LiteralString => {
                let last =
                    self.words[self.at..].iter().position(|word| word.to_le_bytes().contains(&0));
                self.take(kind, last.ok_or(DecodeError::UnterminatedString)? + 1)?;
            }
            Kind::LiteralContextDependentNumber => {
                self.take(kind, self.words.len() - self.at)?;
            }
            Kind::LiteralSpecConstantOpInteger => {
                let opcode = self.take(kind, 1)?;
                let nested =
                    u16::try_from(opcode).ok().map(Op).filter(|op| *op != Op::SpecConstantOp);
                self.list(
                    nested.and_then(Op::info).ok_or(DecodeError::UnknownOpcode(opcode))?.operands(),
                )?;
            }
            Kind::PairLiteralIntegerIdRef => {
                let width = self.context.case_literal_words(self.words[0]);
                self.take(Kind::LiteralContextDependentNumber, width)?;
                self.take(Kind::IdRef, 1)?;
            }
            Kind::PairIdRefLiteralInteger | Kind::PairIdRefIdRef => {
                self.take(Kind::IdRef, 1)?;
                self.take(
                    if kind == Kind::PairIdRefIdRef { Kind::IdRef } else { Kind::LiteralInteger },
                    1,
                )?;
            }
            _ => {
                let mut value = self.take(kind, 1)?;
                match kind.category() {
                    Category::ValueEnum => self.parameters(kind, value)?,
                    Category::BitEnum => {
                        while value != 0 {
                            self.parameters(kind, 1 << value.trailing_zeros())?;
                            value &= value - 1;
                        }
                    }
                    _ => {}
                }
            }
        }
        Ok(())
    }

    fn parameters(&mut self, kind: OperandKind, value: u32) -> Result<(), DecodeError> {
        self.list(
            kind.enumerant(value).ok_or(DecodeError::UnknownEnumerant(kind, value))?.operands(),
        )
    }
}

/// The string at the start of `words`, and how many words it takes. Bytes that are not UTF-8
/// become U+FFFD.
pub fn decode_string(words: &[u32]) -> (String, usize) {
    let bytes = words.iter().flat_map(|word| word.to_le_bytes());
    let bytes: Vec<u8> = bytes.take_while(|byte| *byte != 0).collect();
    (String::from_utf8_lossy(&bytes).into_owned(), (bytes.len() / 4 + 1).min(words.len()))
}

/// The words of a string operand.
pub fn encode_string(text: impl AsRef<[u8]>) -> Vec<u32> {
    let bytes = text.as_ref();
    let mut words = vec![0; bytes.len() / 4 + 1];
    for (index, byte) in bytes.iter().enumerate() {
        words[index / 4] |= u32::from(*byte) << (index % 4 * 8);
    }
    words
}
