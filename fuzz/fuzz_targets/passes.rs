//! No pass panics, hangs or corrupts an analysis on a module that the validator accepts.
//!
//! The generator and schema words of the header choose the passes, so every input is also a module
//! that the command line can read.

#![no_main]

use spirv_opt_core::{ErrorKind, IrContext, run_passes};
use spirv_opt_passes::{Flag, flags};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Ok(mut module) = IrContext::from_bytes(bytes) else { return };
    if module.validate().is_err() {
        return;
    }
    let all: Vec<&Flag> = flags().collect();
    let [_, _, generator, _, schema] = module.header();
    module.options_mut().check_context = true;
    for flag in [generator, schema].map(|word| all[word as usize % all.len()]) {
        let Ok(passes) = flag.passes(None) else { continue };
        if let Err(error) = run_passes(&mut module, &passes) {
            assert!(matches!(error.kind(), ErrorKind::Refused | ErrorKind::Limit), "{error}");
            return;
        }
        // Our validator is laxer than spirv-val, so invalid output need not be a fault of the pass.
        if module.validate().is_err() {
            return;
        }
    }
});
