//! Any bytes are refused, or are written back unchanged and can be validated and disassembled.

#![no_main]

use spirv_opt_core::IrContext;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Ok(module) = IrContext::from_bytes(bytes) else { return };
    assert_eq!(module.to_bytes().as_deref(), Ok(bytes));
    _ = module.validate();
    _ = spirv_opt_text::disassemble(&module);
});
