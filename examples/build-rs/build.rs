//! Compiles GLSL with glslang and optimizes it into `OUT_DIR`, again only when it changes.

use spirv_opt_rs::{Optimizer, Preset};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, error::Error, fs};

const SOURCES: &str = "../../tests/shaders";
const SHADERS: &[&str] = &["pbr.vert", "pbr.frag"];

fn main() -> Result<(), Box<dyn Error>> {
    let out_dir = PathBuf::from(env::var("OUT_DIR")?);
    let optimizer = Optimizer::new().with_preset(Preset::Performance);
    for name in SHADERS {
        let source = Path::new(SOURCES).join(name);
        println!("cargo::rerun-if-changed={}", source.display());

        let compiled = out_dir.join(format!("{name}.unoptimized.spv"));
        let mut glslang = Command::new("glslang");
        glslang.args(["-V", "--target-env", "vulkan1.1", "-o"]).arg(&compiled).arg(&source);
        if !glslang.status().map_err(|error| format!("cannot run glslang: {error}"))?.success() {
            return Err(format!("{name} does not compile").into());
        }

        let optimized = optimizer.optimize_bytes(&fs::read(compiled)?)?;
        for warning in &optimized.report.warnings {
            println!("cargo::warning={name}: {warning}");
        }
        fs::write(out_dir.join(format!("{name}.spv")), optimized.output)?;
    }
    Ok(())
}
