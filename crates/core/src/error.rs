//! The error type of the whole optimizer.

use std::fmt;

/// The result of anything that can fail with an [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why an operation failed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The input cannot be read as SPIR-V.
    Malformed,
    /// The input has an opcode, enumerant or extended set that is not in the grammar.
    Unknown,
    /// The module breaks a rule of SPIR-V.
    Invalid,
    /// A stated limit was passed.
    Limit,
    /// A flag, or its argument, makes no sense.
    Usage,
    /// A pass cannot do its job on this module.
    Refused,
    /// A pass made a false claim about what it changed or preserved.
    Inconsistent,
    /// A pass changed what the module computes.
    Miscompiled,
    /// A pass panicked.
    Internal,
}

#[derive(Clone, Debug, PartialEq, Eq)]
struct Details {
    kind: ErrorKind,
    message: String,
    word_offset: Option<usize>,
    pass: Option<String>,
    step: Option<String>,
}

/// A failure, with its cause and, where known, its place.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error(Box<Details>);

impl Error {
    /// An error with no place.
    #[cold]
    pub fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        let message = message.into();
        Self(Box::new(Details { kind, message, word_offset: None, pass: None, step: None }))
    }

    /// What a pass returns when it cannot do its job on a module.
    pub fn refused(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Refused, message)
    }

    /// The same error, placed at a word of the binary.
    #[doc(hidden)]
    pub fn at_word(mut self, offset: usize) -> Self {
        self.0.word_offset = Some(offset);
        self
    }

    /// The same error, blamed on a pass.
    #[doc(hidden)]
    pub fn in_pass(mut self, name: &str) -> Self {
        self.0.pass = Some(name.to_owned());
        self
    }

    /// The same error, blamed on a step.
    #[doc(hidden)]
    pub fn in_step(mut self, description: impl Into<String>) -> Self {
        self.0.step = Some(description.into());
        self
    }

    /// The kind of failure.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// The cause, without the place.
    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// The offset in words from the start of the binary.
    pub fn word_offset(&self) -> Option<usize> {
        self.0.word_offset
    }

    /// The pass at fault.
    pub fn pass(&self) -> Option<&str> {
        self.0.pass.as_deref()
    }

    /// The step at fault, [described](crate::Step::describe), if the pass has several.
    pub fn step(&self) -> Option<&str> {
        self.0.step.as_deref()
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(pass) = self.pass() {
            write!(f, "pass {pass}: ")?;
        }
        if let Some(step) = self.step() {
            write!(f, "{step}: ")?;
        }
        if let Some(offset) = self.word_offset() {
            write!(f, "word {offset}: ")?;
        }
        f.write_str(self.message())
    }
}

impl std::error::Error for Error {}
