//! The errors of the optimizer and of the assembler, in one form.

use spirv_opt_rs::{AssembleError, Error, ErrorKind};
use std::panic::{AssertUnwindSafe, catch_unwind};

/// [`ErrorKind`], and the assembler's errors. Each binding has to name every one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs)]
pub enum Kind {
    Malformed,
    Unknown,
    Invalid,
    Limit,
    Usage,
    Refused,
    Inconsistent,
    Miscompiled,
    Internal,
    Syntax,
}

/// Why a job failed and, where known, the place.
#[derive(Debug)]
pub struct Failure {
    /// The kind of failure.
    pub kind: Kind,
    /// The place and the cause, as the programs print them.
    pub message: String,
    /// The offset in words from the start of the binary.
    pub word_offset: Option<usize>,
    /// The pass at fault.
    pub pass: Option<String>,
    /// The line and the column in assembly, from 1.
    pub position: Option<(usize, usize)>,
}

impl Failure {
    /// A failure with no place.
    pub fn new(kind: Kind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into(), word_offset: None, pass: None, position: None }
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        let kind = match error.kind() {
            ErrorKind::Malformed => Kind::Malformed,
            ErrorKind::Unknown => Kind::Unknown,
            ErrorKind::Invalid => Kind::Invalid,
            ErrorKind::Limit => Kind::Limit,
            ErrorKind::Usage => Kind::Usage,
            ErrorKind::Refused => Kind::Refused,
            ErrorKind::Inconsistent => Kind::Inconsistent,
            ErrorKind::Miscompiled => Kind::Miscompiled,
            _ => Kind::Internal,
        };
        Self {
            word_offset: error.word_offset(),
            pass: error.pass().map(str::to_owned),
            ..Self::new(kind, error.to_string())
        }
    }
}

impl From<AssembleError> for Failure {
    fn from(error: AssembleError) -> Self {
        let position = Some((error.line(), error.column()));
        Self { position, ..Self::new(Kind::Syntax, error.to_string()) }
    }
}

pub(crate) fn contain_panics<T>(job: impl FnOnce() -> Result<T, Failure>) -> Result<T, Failure> {
    catch_unwind(AssertUnwindSafe(job))
        .unwrap_or_else(|_| Err(Failure::new(Kind::Internal, "internal error outside a pass")))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_becomes_a_failure() {
        let failure = contain_panics::<()>(|| panic!("a bug")).unwrap_err();
        assert_eq!(failure.kind, Kind::Internal);
    }
}
