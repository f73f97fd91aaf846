//! Standard output, and messages for people on standard error.

use anyhow::{Context, Result};
use std::fmt::Display;
use std::io::{self, ErrorKind, Write};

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

/// A line for [`note`]. Control characters from file names and modules are made harmless.
pub fn line(text: impl Display) -> String {
    let mut line = String::new();
    for character in text.to_string().chars() {
        if character.is_control() && character != '\n' {
            line.extend(character.escape_default());
        } else {
            line.push(character);
        }
    }
    line + "\n"
}

/// The line for an error and its causes.
pub fn error_line(error: &anyhow::Error) -> String {
    line(format_args!("error: {error:#}"))
}
