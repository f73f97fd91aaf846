//! Any text is refused or assembled, and the text of a valid module assembles again.

#![no_main]

use spirv_opt_core::IrContext;
use spirv_opt_text::{assemble, disassemble};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let Ok(words) = assemble(text) else { return };
    let Ok(module) = IrContext::from_words(words) else { return };
    if module.validate().is_ok() {
        assemble(&disassemble(&module)).expect("the disassembly assembles");
    }
});
