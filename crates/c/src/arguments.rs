//! Borrows what C passes. A pointer must be null, or valid for its size during the call.

use spirv_opt_bind::{Failure, Kind};
use std::ffi::{CStr, c_char};

pub(crate) fn usage(message: impl Into<String>) -> Failure {
    Failure::new(Kind::Usage, message)
}

pub(crate) unsafe fn array<'a, T>(
    start: *const T,
    count: usize,
    what: &str,
) -> Result<&'a [T], Failure> {
    if count == 0 {
        Ok(&[])
    } else if start.is_null() {
        Err(usage(format!("{what} is null")))
    } else if count > isize::MAX as usize / size_of::<T>() {
        // Most likely -1, from a failed `ftell`.
        Err(usage(format!("{what} cannot have a length of {count}")))
    } else {
        // SAFETY: It is not null, so it is valid.
        Ok(unsafe { std::slice::from_raw_parts(start, count) })
    }
}

pub(crate) unsafe fn string<'a>(start: *const c_char, what: &str) -> Result<&'a str, Failure> {
    if start.is_null() {
        return Err(usage(format!("{what} is null")));
    }
    // SAFETY: It is not null, so it is valid.
    unsafe { CStr::from_ptr(start) }.to_str().map_err(|_| usage(format!("{what} is not UTF-8")))
}

pub(crate) unsafe fn strings<'a>(
    flags: *const *const c_char,
    count: usize,
) -> Result<Vec<&'a str>, Failure> {
    // SAFETY: The array and each of its items are null or valid.
    unsafe {
        let flags = array(flags, count, "the array of flags")?;
        flags.iter().map(|flag| string(*flag, "a flag")).collect()
    }
}
