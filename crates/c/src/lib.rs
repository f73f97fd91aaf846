//! The C API. cbindgen makes `include/spirv-opt-rs.h` from these items and their comments, and
//! `cbindgen.toml` holds the rules of ownership that head it.

// Every function has the same contract, which the header states once.
#![expect(clippy::missing_safety_doc)]

mod arguments;
mod result;

pub use result::{SpirvOptResult, SpirvOptStatus, spirv_opt_result_free};

use arguments::{array, string, strings, usage};
use result::{Made, answer};
use spirv_opt_bind::{self as bind, Failure, Style};
use std::ffi::{c_char, c_void};
use std::ptr;

// The suffixes make the macros of the header unsigned.

/// For `spirv_opt_assemble`: number all ids in order of appearance, so that `%7` need not be 7.
pub const SPIRV_OPT_RENUMBER_IDS: u32 = 1u32;
/// For `spirv_opt_disassemble`: write every id as its number.
pub const SPIRV_OPT_RAW_IDS: u32 = 2u32;
/// For `spirv_opt_disassemble`: do not align the opcodes.
pub const SPIRV_OPT_NO_INDENT: u32 = 4u32;
/// For `spirv_opt_disassemble`: leave out the comments that describe the header.
pub const SPIRV_OPT_NO_HEADER: u32 = 8u32;

/// A shader that is prepared once, and then gives a variant for each set of values.
pub struct SpirvOptSpecializer(bind::Specializer);

/// The value of a specialization constant.
#[repr(C)]
pub struct SpirvOptValue {
    /// Its `SpecId`.
    pub spec_id: u32,
    /// A literal as in assembly, such as `64`, `-0.5` or `true`.
    pub literal: *const c_char,
}

/// The version of the library, such as `0.1.0`. It is never freed.
#[unsafe(no_mangle)]
pub extern "C" fn spirv_opt_version() -> *const c_char {
    concat!(env!("CARGO_PKG_VERSION"), "\0").as_ptr().cast()
}

/// Optimizes a module, with the pass flags and settings of spirv-opt-rs. The data is a module.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn spirv_opt_optimize(
    spirv: *const c_void,
    size: usize,
    flags: *const *const c_char,
    flag_count: usize,
) -> *mut SpirvOptResult {
    answer(|| {
        // SAFETY: The caller keeps the rules of the header.
        let (module, flags) = unsafe { (bytes(spirv, size)?, strings(flags, flag_count)?) };
        Ok(bind::optimize(module, &flags)?.into())
    })
}

/// Checks one flag of `spirv_opt_optimize`. The data is text, with a line for the name of each pass
/// that the flag adds. A setting adds none.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn spirv_opt_passes_of(flag: *const c_char) -> *mut SpirvOptResult {
    answer(|| {
        // SAFETY: The caller keeps the rules of the header.
        let names = bind::passes_of(unsafe { string(flag, "the flag")? })?;
        Ok(names.into_iter().map(|name| name + "\n").collect::<String>().into())
    })
}

/// Validates a module, with flags of spirv-val such as `--target-env=vulkan1.2`. There is no data.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn spirv_opt_validate(
    spirv: *const c_void,
    size: usize,
    flags: *const *const c_char,
    flag_count: usize,
) -> *mut SpirvOptResult {
    answer(|| {
        // SAFETY: The caller keeps the rules of the header.
        let (module, flags) = unsafe { (bytes(spirv, size)?, strings(flags, flag_count)?) };
        bind::validate(module, &flags).map(|()| Made::default())
    })
}

/// Finds the inputs that a stage reads, as `--analyze-live-input` does. The data is words: how many
/// locations it reads, those locations, and then the numbers of the built-ins that it reads.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn spirv_opt_live_inputs(
    spirv: *const c_void,
    size: usize,
) -> *mut SpirvOptResult {
    answer(|| {
        // SAFETY: The caller keeps the rules of the header.
        let live = bind::live_inputs(unsafe { bytes(spirv, size)? })?;
        let words = [live.locations.len() as u32].into_iter().chain(live.locations);
        Ok(words.chain(live.built_ins).flat_map(u32::to_ne_bytes).collect::<Vec<_>>().into())
    })
}

/// Assembles `size` bytes of text. The data is a module, of the newest version that `target_env`
/// accepts. If that is null, the version comes from a `; Version:` comment, or is the latest.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn spirv_opt_assemble(
    text: *const c_char,
    size: usize,
    target_env: *const c_char,
    options: u32,
) -> *mut SpirvOptResult {
    answer(|| {
        let [renumbers_ids] = chosen(options, [SPIRV_OPT_RENUMBER_IDS])?;
        // SAFETY: The caller keeps the rules of the header.
        let (text, target_env) = unsafe {
            let target_env = (!target_env.is_null()).then(|| string(target_env, "the environment"));
            (array(text.cast(), size, "the text")?, target_env.transpose()?)
        };
        let text = str::from_utf8(text).map_err(|_| usage("the text is not UTF-8"))?;
        Ok(bind::assemble(text, target_env, !renumbers_ids)?.into())
    })
}

/// Disassembles a module, which need not be valid. The data is text.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn spirv_opt_disassemble(
    spirv: *const c_void,
    size: usize,
    options: u32,
) -> *mut SpirvOptResult {
    answer(|| {
        let [raw_ids, no_indent, no_header] =
            chosen(options, [SPIRV_OPT_RAW_IDS, SPIRV_OPT_NO_INDENT, SPIRV_OPT_NO_HEADER])?;
        let style = Style { raw_ids, indent: !no_indent, header: !no_header };
        // SAFETY: The caller keeps the rules of the header.
        Ok(bind::disassemble(unsafe { bytes(spirv, size)? }, style)?.into())
    })
}

/// Runs the flags on a module, and prepares it for `spirv_opt_specializer_variant`. The
/// `--preserve` flags and `--strict-float` also hold for every variant. There is no data.
/// `*specializer` becomes a new specializer, or null if the call fails.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn spirv_opt_specializer_new(
    spirv: *const c_void,
    size: usize,
    flags: *const *const c_char,
    flag_count: usize,
    specializer: *mut *mut SpirvOptSpecializer,
) -> *mut SpirvOptResult {
    answer(|| {
        if specializer.is_null() {
            return Err(usage("the place for the specializer is null"));
        }
        // SAFETY: The caller keeps the rules of the header.
        unsafe {
            specializer.write(ptr::null_mut());
            let made = bind::Specializer::new(bytes(spirv, size)?, &strings(flags, flag_count)?)?;
            specializer.write(Box::into_raw(Box::new(SpirvOptSpecializer(made.value))));
            Ok(Made { data: Vec::new(), warnings: made.warnings })
        }
    })
}

/// Fixes every specialization constant, at its default unless it is among `values`, and optimizes.
/// The data is a module.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn spirv_opt_specializer_variant(
    specializer: *const SpirvOptSpecializer,
    values: *const SpirvOptValue,
    value_count: usize,
) -> *mut SpirvOptResult {
    // SAFETY: The caller keeps the rules of the header.
    answer(|| unsafe {
        let specializer = specializer.as_ref().ok_or_else(|| usage("the specializer is null"))?;
        let values = array(values, value_count, "the array of values")?
            .iter()
            .map(|value| Ok((value.spec_id, string(value.literal, "a literal")?)))
            .collect::<Result<Vec<_>, Failure>>()?;
        Ok(specializer.0.variant(&values)?.into())
    })
}

/// Frees a specializer. Its variants stay valid. Null is allowed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn spirv_opt_specializer_free(specializer: *mut SpirvOptSpecializer) {
    if !specializer.is_null() {
        // SAFETY: It is the box that `spirv_opt_specializer_new` made, and is freed once.
        drop(unsafe { Box::from_raw(specializer) });
    }
}

unsafe fn bytes<'a>(spirv: *const c_void, size: usize) -> Result<&'a [u8], Failure> {
    // SAFETY: The caller keeps the rules of the header.
    unsafe { array(spirv.cast(), size, "the module") }
}

/// Which of `bits` are among `options`, which may have no others.
fn chosen<const N: usize>(options: u32, bits: [u32; N]) -> Result<[bool; N], Failure> {
    match bits.iter().fold(options, |rest, bit| rest & !bit) {
        0 => Ok(bits.map(|bit| options & bit != 0)),
        rest => Err(usage(format!("this function has no option {rest:#x}"))),
    }
}
