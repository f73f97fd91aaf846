//! A whole module as assembly.

use crate::FriendlyNames;
use spirv_opt_core::print::{IdNames, InstDisplay, RawIds};
use spirv_opt_core::{IrContext, Version};

/// `ctx` as assembly, with the default options of [`Disassembler`].
pub fn disassemble(ctx: &IrContext) -> String {
    Disassembler::new().disassemble(ctx)
}

/// Turns a module into assembly that spirv-as and [`Assembler`](crate::Assembler) accept.
#[derive(Clone, Debug)]
#[must_use]
pub struct Disassembler {
    raw_ids: bool,
    indent: bool,
    header: bool,
}

impl Default for Disassembler {
    fn default() -> Self {
        Self { raw_ids: false, indent: true, header: true }
    }
}

impl Disassembler {
    /// A disassembler with friendly names, indentation and the header.
    pub fn new() -> Self {
        Self::default()
    }

    /// Whether to write every id as its number, rather than a name like `%color` or `%v4float`.
    pub fn raw_ids(self, raw_ids: bool) -> Self {
        Self { raw_ids, ..self }
    }

    /// Whether to align the opcodes.
    pub fn indent(self, indent: bool) -> Self {
        Self { indent, ..self }
    }

    /// Whether to start with the header, as comments.
    pub fn header(self, header: bool) -> Self {
        Self { header, ..self }
    }

    /// `ctx` as assembly.
    pub fn disassemble(&self, ctx: &IrContext) -> String {
        let ctx = &*ctx.with_location_markers();
        let names: &dyn IdNames = if self.raw_ids { &RawIds } else { &FriendlyNames::new(ctx) };
        let mut text = String::new();
        if self.header {
            text.extend(header_lines(ctx.header()).map(|line| line + "\n"));
        }
        for inst in ctx.instructions() {
            InstDisplay::new(ctx, inst).names(names).indent(self.indent).push_to(&mut text);
            text.push('\n');
        }
        text
    }
}

/// The comments that describe a module's [header](IrContext::header).
pub fn header_lines([_, version, generator, bound, schema]: [u32; 5]) -> [String; 5] {
    [
        "; SPIR-V".to_owned(),
        format!("; Version: {}", Version::from_word(version)),
        format!("; Generator: {}; {}", generator >> 16, generator & 0xFFFF),
        format!("; Bound: {bound}"),
        format!("; Schema: {schema}"),
    ]
}
