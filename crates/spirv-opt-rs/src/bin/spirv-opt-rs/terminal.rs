//! Messages for people, on standard error.

use std::fmt::Display;
use std::io::Write;

/// Prints `lines`. If standard error is closed there is nobody to tell, and the work goes on.
pub fn note(lines: &str) {
    let _ = std::io::stderr().write_all(lines.as_bytes());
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
