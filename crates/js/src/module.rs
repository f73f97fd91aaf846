//! The WebAssembly module: the C API, and memory for JavaScript to put arguments in.

pub use spirv_opt_bind_c::*;

/// `count` zeroed words.
#[unsafe(no_mangle)]
pub extern "C" fn allocate_words(count: usize) -> *mut u32 {
    Box::into_raw(vec![0u32; count].into_boxed_slice()).cast()
}

/// Frees words.
///
/// # Safety
///
/// They must come from `allocate_words(count)`, and be freed once.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn free_words(start: *mut u32, count: usize) {
    // SAFETY: This is the box that `allocate_words` made.
    drop(unsafe { Box::from_raw(std::ptr::slice_from_raw_parts_mut(start, count)) });
}
