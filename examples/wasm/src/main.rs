//! Runs `-O` inside WebAssembly, and succeeds if that gives the bytes that a native run gave.
//!
//! The target has no files, so the modules are embedded. `./run` builds and runs this.

use spirv_opt_rs::{Optimizer, Preset};
use std::process::ExitCode;

/// Each sample shader, with what the native command line made of it.
macro_rules! shaders {
    ($($name:literal),*) => {
        [$((
            include_bytes!(concat!("../../../tests/shaders/", $name, ".spv")).as_slice(),
            include_bytes!(concat!(env!("NATIVE_OUTPUTS"), "/", $name, ".spv")).as_slice(),
        )),*]
    };
}

fn main() -> ExitCode {
    let optimizer = Optimizer::new().with_preset(Preset::Performance);
    let matches = |(input, native): (&[u8], &[u8])| {
        optimizer.optimize_bytes(input).is_ok_and(|optimized| optimized.output == native)
    };
    let shaders = shaders![
        "cull.comp",
        "matmul.comp",
        "pbr.frag",
        "pbr.vert",
        "raymarch.frag",
        "tonemap.frag"
    ];
    if shaders.into_iter().all(matches) { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
