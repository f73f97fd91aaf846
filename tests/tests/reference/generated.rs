//! Generated programs are valid in the eyes of spirv-val, and for Vulkan if that can run them.

use anyhow::{Context, Result, ensure};
use spirv_opt_core::Capability;
use spirv_opt_tests::generator::{Profile, generate_with};
use std::process::Command;

#[test]
#[ignore = "needs spirv-val"]
fn generated_programs_pass_spirv_val() -> Result<()> {
    let (vulkan, others) = (tempfile::tempdir()?, tempfile::tempdir()?);
    for seed in 0..1000 {
        let program = generate_with(seed, Profile::Wide);
        let is_foreign = [Capability::Kernel, Capability::Linkage]
            .into_iter()
            .any(|capability| program.has_capability(capability));
        let folder = if is_foreign { &others } else { &vulkan };
        std::fs::write(folder.path().join(format!("{seed}.spv")), program.to_bytes()?)?;
    }
    for (folder, environment) in [(vulkan, "vulkan1.3"), (others, "spv1.6")] {
        let verdict = Command::new("spirv-val")
            .args(["--target-env", environment])
            .arg(folder.path())
            .output()
            .context("cannot run spirv-val")?;
        ensure!(verdict.status.success(), "{}", String::from_utf8_lossy(&verdict.stderr).trim());
    }
    Ok(())
}
