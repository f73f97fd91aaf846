//! Splits assembly into tokens. Line ends mean nothing, except that they end comments.

use std::fmt;

/// A word or a quoted string. The token at the end of the text is empty.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Token<'a> {
    pub(crate) text: &'a str,
    pub(crate) offset: usize,
}

impl<'a> Token<'a> {
    pub(crate) fn is_end(self) -> bool {
        self.text.is_empty()
    }

    /// Whether it has the form of an opcode, unlike the enumerants `OpenCL` and `OptNoneEXT`.
    pub(crate) fn is_opcode(self) -> bool {
        matches!(self.text.as_bytes(), [b'O', b'p', b'A'..=b'Z', ..])
    }

    /// What follows the `%` of an id.
    pub(crate) fn id_name(self) -> Option<&'a str> {
        let is_name = |name: &&str| {
            !name.is_empty() && name.bytes().all(|it| it.is_ascii_alphanumeric() || it == b'_')
        };
        self.text.strip_prefix('%').filter(is_name)
    }

    /// The contents of a string, unless this is not one or it lacks its closing quote.
    pub(crate) fn string(self) -> Option<Vec<u8>> {
        let mut bytes = self.text.strip_prefix('"')?.bytes();
        let mut contents = Vec::with_capacity(self.text.len());
        loop {
            match bytes.next()? {
                b'"' => return Some(contents),
                b'\\' => contents.push(bytes.next()?),
                byte => contents.push(byte),
            }
        }
    }
}

/// The token as an error message quotes it.
impl fmt::Display for Token<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const MAX_QUOTED: usize = 60;
        if self.is_end() {
            return f.write_str("the end of the text");
        }
        let quoted: String = self.text.chars().take(MAX_QUOTED).collect();
        let ellipsis = if quoted.len() < self.text.len() { "..." } else { "" };
        write!(f, "`{}{ellipsis}`", quoted.escape_debug())
    }
}

/// A cursor that sees two tokens ahead, enough to tell `%result =` from an operand.
pub(crate) struct Lexer<'a> {
    text: &'a str,
    ahead: [Token<'a>; 2],
}

impl<'a> Lexer<'a> {
    pub(crate) fn new(text: &'a str) -> Self {
        let first = scan(text, 0);
        Self { text, ahead: [first, scan(text, first.text.len() + first.offset)] }
    }

    pub(crate) fn peek(&self) -> Token<'a> {
        self.ahead[0]
    }

    pub(crate) fn take(&mut self) -> Token<'a> {
        let [first, second] = self.ahead;
        self.ahead = [second, scan(self.text, second.offset + second.text.len())];
        first
    }

    pub(crate) fn at_assignment(&self) -> bool {
        self.ahead[1].text == "="
    }

    /// Whether the current instruction has another token.
    pub(crate) fn at_operand(&self) -> bool {
        !(self.peek().is_end() || self.peek().is_opcode() || self.at_assignment())
    }
}

/// The first token at or after the byte `start`.
fn scan(text: &str, mut start: usize) -> Token<'_> {
    loop {
        let rest = text[start..].trim_start();
        start = text.len() - rest.len();
        let length = match rest.as_bytes().first() {
            Some(b';') => {
                start += rest.find('\n').unwrap_or(rest.len());
                continue;
            }
            Some(b'"') => string_length(rest),
            Some(b'=') => 1,
            _ => {
                let ends_word = |it: char| it.is_whitespace() || matches!(it, ';' | '=' | '"');
                rest.find(ends_word).unwrap_or(rest.len())
            }
        };
        return Token { text: &rest[..length], offset: start };
    }
}

fn string_length(text: &str) -> usize {
    let mut bytes = text.bytes().enumerate().skip(1);
    while let Some((index, byte)) = bytes.next() {
        match byte {
            b'"' => return index + 1,
            b'\\' => _ = bytes.next(),
            _ => {}
        }
    }
    text.len()
}
