//! Reading files within the size limit.

use anyhow::{Context, Result, ensure};
use spirv_opt_rs::{MAX_MODULE_BYTES, require_memory};
use std::borrow::Cow;
use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

pub const NOT_TEXT: &str = "it is not UTF-8 text";

pub fn file(path: &Path) -> Result<Vec<u8>> {
    let file = File::open(path).context("cannot read it")?;
    let size = file.metadata().context("cannot read it")?.len();
    read_all(file, size)
}

pub fn stdin() -> Result<Vec<u8>> {
    read_all(io::stdin().lock(), 0)
}

fn read_all(source: impl Read, expected_size: u64) -> Result<Vec<u8>> {
    const LIMIT: u64 = MAX_MODULE_BYTES as u64;
    let check = |size: u64| {
        ensure!(size <= LIMIT, "it is over the limit of {} MiB", LIMIT >> 20);
        Ok(())
    };
    check(expected_size)?;
    require_memory(expected_size as usize)?;
    let mut bytes = Vec::with_capacity(expected_size as usize);
    source.take(LIMIT + 1).read_to_end(&mut bytes).context("cannot read it")?;
    check(bytes.len() as u64)?;
    Ok(bytes)
}

/// The text in `bytes`, which are UTF-8 unless a byte order mark says otherwise.
pub fn decode(bytes: &[u8]) -> Option<Cow<'_, str>> {
    let (text, _, malformed) = encoding_rs::UTF_8.decode(bytes);
    (!malformed).then_some(text)
}
