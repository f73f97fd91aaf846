//! One instruction as assembly, in the syntax of spirv-as.
//!
//! What that syntax cannot spell, such as a string that is not UTF-8, is written as raw words
//! (`!0x1f`), so that assembling the text always gives the same words back.

mod float;
mod number;

pub use number::{NumberError, NumberType};

use crate::grammar::{Category, Operand, OperandKind};
use crate::{Id, Inst, IrContext, Op};
use std::fmt::{self, Write};

/// The column that opcodes are aligned to.
const OPCODE_COLUMN: usize = 15;

/// Chooses how ids are spelled.
pub trait IdNames {
    /// Appends the name of `id`, without its `%`.
    fn push_name(&self, id: Id, out: &mut String);
}

/// Spells each id as its number.
#[derive(Clone, Copy, Debug)]
pub struct RawIds;

impl IdNames for RawIds {
    fn push_name(&self, id: Id, out: &mut String) {
        push(out, format_args!("{}", id.get()));
    }
}

fn push(out: &mut String, text: fmt::Arguments<'_>) {
    out.write_fmt(text).expect("writing to a string cannot fail");
}

/// An instruction that prints as assembly, without a line end.
#[derive(Clone, Copy)]
pub struct InstDisplay<'a> {
    ctx: &'a IrContext,
    inst: Inst,
    names: &'a dyn IdNames,
    indent: bool,
}

impl IrContext {
    /// `inst` as assembly, such as `%7 = OpLoad %2 %5`.
    pub fn display(&self, inst: Inst) -> impl fmt::Display + '_ {
        InstDisplay::new(self, inst)
    }

    /// How literals of the type `ty` are written, if it is an integer or float type.
    #[doc(hidden)]
    pub fn number_type(&self, ty: Id) -> Option<NumberType> {
        NumberType::declared_by(self.def_op(ty), self.def_operands(ty))
    }
}

impl<'a> InstDisplay<'a> {
    /// `inst` with numbers for ids, and not indented.
    pub fn new(ctx: &'a IrContext, inst: Inst) -> Self {
        Self { ctx, inst, names: &RawIds, indent: false }
    }

    /// Spells ids with `names` rather than as numbers.
    pub fn names(self, names: &'a dyn IdNames) -> Self {
        Self { names, ..self }
    }

    /// Whether to pad on the left, so that the opcodes of successive lines align.
    pub fn indent(self, indent: bool) -> Self {
        Self { indent, ..self }
    }

    /// Appends the text to `out`, which is faster than formatting it.
    pub fn push_to(&self, out: &mut String) {
        const PADDING: &str = "               ";
        let Self { ctx, inst, .. } = *self;
        let start = out.len();
        if let Some(result) = ctx.result(inst).some() {
            self.id(result.get(), out);
            out.push_str(" = ");
        }
        if self.indent {
            out.insert_str(start, &PADDING[..OPCODE_COLUMN.saturating_sub(out.len() - start)]);
        }
        out.push_str(ctx.op(inst).info().map_or("OpUnknown", |info| info.name()));
        if let Some(ty) = ctx.result_type(inst).some() {
            out.push(' ');
            self.id(ty.get(), out);
        }

        let has_literals = ctx.id_mask(inst).contains(&false);
        let spelled = if has_literals { self.spelled_operands(out) } else { 0 };
        // After one raw word spirv-as stops following the grammar, so the rest must be raw too.
        for (word, is_id) in ctx.operands(inst).iter().zip(ctx.id_mask(inst)).skip(spelled) {
            out.push(' ');
            match is_id {
                true => self.id(*word, out),
                false => push(out, format_args!("!{word:#x}")),
            }
        }
    }

    /// Appends the operands up to the first that has no spelling, and returns their word count.
    fn spelled_operands(&self, out: &mut String) -> usize {
        let Self { ctx, inst, .. } = *self;
        let mut spelled = 0;
        _ = ctx.decode_operands(inst, |Operand { kind, words, .. }| {
            if words.start == spelled {
                let before = out.len();
                out.push(' ');
                match self.operand(kind, &ctx.operands(inst)[words.clone()], out) {
                    Some(()) => spelled = words.end,
                    None => out.truncate(before),
                }
            }
        });
        spelled
    }

    fn id(&self, id: u32, out: &mut String) {
        out.push('%');
        self.names.push_name(Id::new(id), out);
    }

    /// Appends one operand, unless it has no spelling.
    fn operand(&self, kind: OperandKind, words: &[u32], out: &mut String) -> Option<()> {
        let Self { ctx, inst, .. } = *self;
        let word = words[0];
        match (kind.category(), kind) {
            (Category::Id, _) => self.id(word, out),
            (Category::ValueEnum, _) => out.push_str(kind.enumerant(word)?.name()),
            (Category::BitEnum, _) => push_mask(kind, word, out)?,
            (_, OperandKind::LiteralString) => push_string(words, out)?,
            (_, OperandKind::LiteralFloat) => NumberType::F32.push(words, out)?,
            (_, OperandKind::LiteralContextDependentNumber) => {
                let ty = match ctx.op(inst) {
                    Op::Switch => ctx.type_of(ctx.condition(inst)),
                    _ => ctx.result_type(inst),
                };
                ctx.number_type(ty)?.push(words, out)?;
            }
            (_, OperandKind::LiteralSpecConstantOpInteger) => {
                out.push_str(Op(word as u16).info()?.name().strip_prefix("Op")?);
            }
            (_, OperandKind::LiteralExtInstInteger) => {
                match ctx.ext_inst(inst).and_then(|it| it.set.instruction(word)) {
                    Some(info) => out.push_str(info.name()),
                    None => push(out, format_args!("{word}")),
                }
            }
            _ => push(out, format_args!("{word}")),
        }
        Some(())
    }
}

impl fmt::Display for InstDisplay<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut text = String::new();
        self.push_to(&mut text);
        f.pad(&text)
    }
}

fn push_mask(kind: OperandKind, mut mask: u32, out: &mut String) -> Option<()> {
    loop {
        let lowest = mask & mask.wrapping_neg();
        out.push_str(kind.enumerant(lowest)?.name());
        mask ^= lowest;
        if mask == 0 {
            return Some(());
        }
        out.push('|');
    }
}

fn push_string(words: &[u32], out: &mut String) -> Option<()> {
    let bytes: Vec<[u8; 4]> = words.iter().map(|word| word.to_le_bytes()).collect();
    let text = std::str::from_utf8(bytes.as_flattened()).ok()?.trim_end_matches('\0');
    out.push('"');
    let mut copied = 0;
    // A string may be a whole source file, so ordinary bytes are copied in runs.
    let is_ordinary = |byte: u8| matches!(byte, b' '..=b'~') && byte != b'"' && byte != b'\\';
    for (index, _) in text.bytes().enumerate().filter(|(_, byte)| !is_ordinary(*byte)) {
        match text.get(index..).and_then(|rest| rest.chars().next()) {
            Some('"' | '\\') => {
                out.extend([&text[copied..index], "\\"]);
                copied = index;
            }
            Some('\n' | '\r' | '\t') => {}
            // The syntax has no escape for these, and a terminal would obey them.
            Some(character) if character.is_control() => return None,
            _ => {}
        }
    }
    out.extend([&text[copied..], "\""]);
    Some(())
}
