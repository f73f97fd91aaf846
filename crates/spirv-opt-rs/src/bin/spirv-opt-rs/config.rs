//! The files of flags that `-Oconfig` names.

use crate::lines;
use anyhow::{Context, Result};
use std::collections::VecDeque;
use std::ffi::OsString;
use std::path::Path;

/// The arguments that a file holds.
pub fn words(path: &Path) -> Result<VecDeque<OsString>> {
    let mut words = VecDeque::new();
    for (line, number) in lines::read(path)?.iter().zip(1..) {
        let split = split(line).with_context(|| format!("line {number}: a quote is not closed"))?;
        words.extend(split.into_iter().map(OsString::from));
    }
    Ok(words)
}

/// The words of a line, unless it ends inside quotes. Unlike in a shell, a backslash is an ordinary
/// character, as the paths of Windows need.
fn split(line: &str) -> Option<Vec<String>> {
    let (mut words, mut rest) = (Vec::new(), line.trim_start());
    while !rest.is_empty() && !rest.starts_with('#') {
        let mut word = String::new();
        while let Some(first) = rest.chars().next().filter(|it| !it.is_whitespace()) {
            let (part, after) = match first {
                '"' | '\'' => rest[1..].split_once(first)?,
                _ => rest.split_at(first.len_utf8()),
            };
            word += part;
            rest = after;
        }
        words.push(word);
        rest = rest.trim_start();
    }
    Some(words)
}
