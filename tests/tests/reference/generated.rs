//! Generated programs are valid for Vulkan in the eyes of spirv-val.

use anyhow::{Context, Result, ensure};
use spirv_opt_tests::generator::generate;
use std::process::Command;

#[test]
#[ignore = "needs spirv-val"]
fn generated_programs_pass_spirv_val() -> Result<()> {
    let folder = tempfile::tempdir()?;
    for seed in 0..300 {
        std::fs::write(folder.path().join(format!("{seed}.spv")), generate(seed).to_bytes()?)?;
    }
    let verdict = Command::new("spirv-val")
        .args(["--target-env", "vulkan1.3"])
        .arg(folder.path())
        .output()
        .context("cannot run spirv-val")?;
    ensure!(verdict.status.success(), "{}", String::from_utf8_lossy(&verdict.stderr).trim());
    Ok(())
}
