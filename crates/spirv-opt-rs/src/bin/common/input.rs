//! Where a module comes from, and the forms that it may be in.

use super::{Format, hex, read, terminal};
use anyhow::{Result, ensure};
use spirv_opt_rs::{Assembler, TargetEnv, require_memory};
use std::fmt;
use std::path::Path;

/// What it takes to decode and assemble a text.
const MEMORY_PER_TEXT_BYTE: usize = 6;

/// A file, or standard input.
#[derive(Clone, Copy)]
pub enum Source<'a> {
    Stdin,
    File(&'a Path),
}

impl<'a> Source<'a> {
    /// What an argument names, where `-` is standard input.
    pub fn named(path: &'a Path) -> Self {
        if path.as_os_str() == "-" { Self::Stdin } else { Self::File(path) }
    }

    /// The binary form of the module, which may be given as assembly or hexadecimal text.
    /// Anything else is returned as it is, for the reader to say what is wrong with it.
    pub fn load(self, env: Option<TargetEnv>) -> Result<Vec<u8>> {
        let (bytes, format) = match self {
            Self::Stdin => (read::stdin()?, Format::Binary),
            Self::File(path) => (read::file(path)?, Format::of(path)),
        };
        if Format::starts_binary(&bytes) {
            return Ok(bytes);
        }
        require_memory(bytes.len().saturating_mul(MEMORY_PER_TEXT_BYTE))?;
        let Some(text) = read::decode(&bytes) else {
            ensure!(format == Format::Binary, read::NOT_TEXT);
            return Ok(bytes);
        };
        if let Some(binary) = hex::parse(&text) {
            binary
        } else if (format == Format::Assembly && !text.is_empty()) || starts_like_assembly(&text) {
            assemble(&text, env)
        } else {
            Ok(bytes)
        }
    }
}

fn starts_like_assembly(text: &str) -> bool {
    let first = text.lines().map(str::trim).find(|line| !line.is_empty() && !line.starts_with(';'));
    first.is_some_and(|line| line.starts_with("OpCapability"))
}

fn assemble(text: &str, env: Option<TargetEnv>) -> Result<Vec<u8>> {
    let assembler = env.map_or_else(Assembler::new, |env| Assembler::new().version(env.version()));
    Ok(assembler.assemble(text)?.into_iter().flat_map(u32::to_le_bytes).collect())
}

impl fmt::Display for Source<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Stdin => f.write_str("standard input"),
            Self::File(path) => f.write_str(&terminal::name(path)),
        }
    }
}
