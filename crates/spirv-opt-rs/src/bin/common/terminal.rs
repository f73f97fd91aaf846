//! Standard output, and messages for people on standard error.

use anyhow::{Context, Result};
use std::fmt::Display;
use std::io::{self, ErrorKind, Write};
use std::path::Path;

pub fn write_stdout(bytes: &[u8]) -> Result<()> {
    let mut stdout = io::stdout().lock();
    match stdout.write_all(bytes).and_then(|()| stdout.flush()) {
        // The reader has seen all it wants, as with `-h | grep -q FLAG`.
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
        outcome => outcome.context("cannot write to standard output"),
    }
}

/// Prints `lines`. If standard error is closed there is nobody to tell, and the work goes on.
pub fn note(lines: &str) {
    let _ = io::stderr().write_all(lines.as_bytes());
}

/// A line for [`note`], or several. Other control characters from modules are made harmless.
pub fn line(text: impl Display) -> String {
    text.to_string().split('\n').map(|line| escaped(line) + "\n").collect()
}

/// The name of a file for a message, in which it cannot start a line.
pub fn name(path: impl AsRef<Path>) -> String {
    escaped(&path.as_ref().to_string_lossy())
}

fn escaped(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for character in text.chars() {
        if character.is_control() {
            escaped.extend(character.escape_default());
        } else {
            escaped.push(character);
        }
    }
    escaped
}

/// The line for an error and its causes.
pub fn error_line(error: &anyhow::Error) -> String {
    line(format_args!("error: {error:#}"))
}
