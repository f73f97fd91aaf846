//! The one object that every call gives back, and the memory behind it.

use spirv_opt_bind::{Failure, Kind, Output};
use std::ffi::{CString, c_char, c_void};
use std::ptr;

/// Whether a call succeeded, or the kind of its failure. Later releases may add kinds.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub enum SpirvOptStatus {
    /// It succeeded.
    Ok = 0,
    /// The input cannot be read as SPIR-V.
    Malformed = 1,
    /// The input has an opcode, enumerant or extended set that this version does not know.
    Unknown = 2,
    /// The module breaks a rule of SPIR-V or of the target environment.
    Invalid = 3,
    /// A stated limit was passed.
    Limit = 4,
    /// A flag or another argument makes no sense.
    Usage = 5,
    /// A pass cannot do its job on this module.
    Refused = 6,
    /// A pass made a false claim about what it changed or preserved.
    Inconsistent = 7,
    /// Verification found that a pass changed what the module computes.
    Miscompiled = 8,
    /// The library has a bug.
    Internal = 9,
    /// The text cannot be assembled.
    Syntax = 10,
}

impl From<Kind> for SpirvOptStatus {
    fn from(kind: Kind) -> Self {
        match kind {
            Kind::Malformed => Self::Malformed,
            Kind::Unknown => Self::Unknown,
            Kind::Invalid => Self::Invalid,
            Kind::Limit => Self::Limit,
            Kind::Usage => Self::Usage,
            Kind::Refused => Self::Refused,
            Kind::Inconsistent => Self::Inconsistent,
            Kind::Miscompiled => Self::Miscompiled,
            Kind::Internal => Self::Internal,
            Kind::Syntax => Self::Syntax,
        }
    }
}

/// What a call made, or why it failed. Later releases may add fields at the end.
#[repr(C)]
pub struct SpirvOptResult {
    /// Whether the call succeeded.
    pub status: SpirvOptStatus,
    /// What it made. It is aligned for `uint32_t` and followed by a zero byte, and is never null.
    pub data: *const c_void,
    /// The size of `data` in bytes, which is 0 after a failure.
    pub size: usize,
    /// What the user should know, though it did not stop the call.
    pub warnings: *const *const c_char,
    /// How many warnings there are.
    pub warning_count: usize,
    /// The place and the cause of the failure, or null.
    pub message: *const c_char,
    /// The pass at fault, or null.
    pub pass: *const c_char,
    /// The place of the failure in a module, in words from its start, or -1.
    pub word_offset: isize,
    /// The line of the failure in assembly, from 1, or 0.
    pub line: usize,
    /// Its column in characters, from 1, or 0.
    pub column: usize,
}

/// The data and the warnings of a call that succeeded.
#[derive(Default)]
pub(crate) struct Made {
    pub data: Vec<u8>,
    pub warnings: Vec<String>,
}

impl From<Output<Vec<u8>>> for Made {
    fn from(output: Output<Vec<u8>>) -> Self {
        Self { data: output.value, warnings: output.warnings }
    }
}

impl From<Vec<u8>> for Made {
    fn from(data: Vec<u8>) -> Self {
        Self { data, warnings: Vec::new() }
    }
}

impl From<String> for Made {
    fn from(text: String) -> Self {
        text.into_bytes().into()
    }
}

/// A result, followed by the owners of what it points to.
#[repr(C)]
struct Owner {
    result: SpirvOptResult,
    words: Vec<u32>,
    strings: Vec<CString>,
    warnings: Vec<*const c_char>,
}

/// Runs `job`, and hands its outcome over to C.
pub(crate) fn answer(job: impl FnOnce() -> Result<Made, Failure>) -> *mut SpirvOptResult {
    let (made, failure) = match job() {
        Ok(made) => (made, None),
        Err(failure) => (Made::default(), Some(failure)),
    };
    let failure = failure.as_ref();
    let mut strings = Vec::new();
    let mut keep = |text: &str| {
        strings.push(CString::new(text.replace('\0', "\\0")).unwrap_or_default());
        strings[strings.len() - 1].as_ptr()
    };
    let words = terminated_words(&made.data);
    let warnings: Vec<*const c_char> = made.warnings.iter().map(|text| keep(text)).collect();
    let (line, column) = failure.and_then(|it| it.position).unwrap_or_default();
    let word_offset = failure.and_then(|it| it.word_offset?.try_into().ok());
    let result = SpirvOptResult {
        status: failure.map_or(SpirvOptStatus::Ok, |it| it.kind.into()),
        data: words.as_ptr().cast(),
        size: made.data.len(),
        warnings: warnings.as_ptr(),
        warning_count: warnings.len(),
        message: failure.map_or(ptr::null(), |it| keep(&it.message)),
        pass: failure.and_then(|it| it.pass.as_deref()).map_or(ptr::null(), keep),
        word_offset: word_offset.unwrap_or(-1),
        line,
        column,
    };
    Box::into_raw(Box::new(Owner { result, words, strings, warnings })).cast()
}

/// `bytes` and at least one zero, in memory that is aligned for words.
fn terminated_words(bytes: &[u8]) -> Vec<u32> {
    let (whole, rest) = bytes.as_chunks();
    let mut last = [0; 4];
    last[..rest.len()].copy_from_slice(rest);
    whole.iter().chain([&last]).copied().map(u32::from_ne_bytes).collect()
}

/// Frees a result, with all that it points to. Null is allowed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn spirv_opt_result_free(result: *mut SpirvOptResult) {
    if !result.is_null() {
        // SAFETY: It is the first field of the box that `answer` made, and is freed once.
        drop(unsafe { Box::from_raw(result.cast::<Owner>()) });
    }
}
