//! Any module is judged in each kind of environment without a panic, and the tiers of rules agree.

#![no_main]

use spirv_opt_core::{Client, IrContext, Profile, ValidatorOptions, Violation};

const CLIENTS: [Client; 4] =
    [Client::Universal, Client::Vulkan(0), Client::Vulkan(3), Client::OpenCl(22, Profile::Full)];

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Ok(module) = IrContext::from_bytes(bytes) else { return };
    let is_refused = module.validate().is_err();
    for client in CLIENTS {
        let violations = module.violations(&ValidatorOptions::default(), client);
        assert_eq!(violations.iter().any(Violation::is_essential), is_refused, "{client:?}");
    }
    let mut relaxed = ValidatorOptions::default();
    (relaxed.before_hlsl_legalization, relaxed.scalar_block_layout) = (true, true);
    _ = module.violations(&relaxed, Client::Vulkan(3));
});
