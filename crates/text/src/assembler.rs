//! The assembler's options, and what it reads from the text as a whole.

use crate::AssembleError;
use crate::encoder::Encoder;
use crate::ids::Numbering;
use spirv_opt_core::Version;
use spirv_opt_core::grammar::MAGIC;
use std::borrow::Cow;

/// The words of the module in `text`, with the default options of [`Assembler`].
pub fn assemble(text: &str) -> Result<Vec<u32>, AssembleError> {
    Assembler::new().assemble(text)
}

/// Turns assembly into words. It checks the grammar of each instruction and nothing more, so it
/// also assembles fragments and invalid modules.
#[derive(Clone, Debug)]
#[must_use]
pub struct Assembler {
    version: Option<Version>,
    keep_numeric_ids: bool,
}

impl Default for Assembler {
    fn default() -> Self {
        Self { version: None, keep_numeric_ids: true }
    }
}

impl Assembler {
    /// An assembler with the default options.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets the version in the header. By default it comes from a comment such as `; Version: 1.3`
    /// above the first instruction, and is the latest if there is none.
    pub fn version(self, version: Version) -> Self {
        Self { version: Some(version), ..self }
    }

    /// Whether `%7` is id 7 and names get the unused numbers, which is the default. Otherwise all
    /// ids are numbered in order of first appearance, as spirv-as does by default.
    pub fn keep_numeric_ids(self, keep_numeric_ids: bool) -> Self {
        Self { keep_numeric_ids, ..self }
    }

    /// The words of the module in `text`.
    pub fn assemble(&self, text: &str) -> Result<Vec<u32>, AssembleError> {
        let text = &*with_plain_line_ends(text.strip_prefix('\u{feff}').unwrap_or(text));
        let version = self.version.map_or_else(|| stated_version(text), Ok)?;
        let mut ids = match self.keep_numeric_ids {
            true => Numbering::keeping_numbers(text),
            false => Numbering::default(),
        };
        let instructions = Encoder::new(text, &mut ids).encode()?;
        let (generator, schema) = (0, 0);
        Ok([&[MAGIC, version.word(), generator, ids.bound(), schema], &instructions[..]].concat())
    }
}

/// Strings may span lines, so a file saved with other line ends would change them. If only some
/// lines end that way, the strings are meant to hold it.
fn with_plain_line_ends(text: &str) -> Cow<'_, str> {
    let all_crlf = text.match_indices('\n').all(|(newline, _)| text[..newline].ends_with('\r'));
    match text.contains('\n') {
        true if all_crlf => text.replace("\r\n", "\n").into(),
        true => text.into(),
        false => text.replace('\r', "\n").into(),
    }
}

fn stated_version(text: &str) -> Result<Version, AssembleError> {
    let mut offset = 0;
    for line in text.split_inclusive('\n') {
        let comment = match line.trim().strip_prefix(';') {
            Some(comment) => comment.trim_start(),
            None if line.trim().is_empty() => "",
            None => break,
        };
        if let Some(stated) = comment.strip_prefix("Version:").map(str::trim) {
            let all = (0..=u8::MAX).map(|minor| Version::new(1, minor));
            let mut known = all.take_while(|version| *version <= Version::LATEST);
            return known.find(|version| version.to_string() == stated).ok_or_else(|| {
                let message = format!("the version must be from 1.0 to {}", Version::LATEST);
                AssembleError::new(text, offset, message)
            });
        }
        offset += line.len();
    }
    Ok(Version::LATEST)
}
