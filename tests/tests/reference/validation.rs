//! spirv-val gives each validation case the verdict that ours does.

use anyhow::{Context, Result};
use std::process::Command;

#[test]
#[ignore = "needs spirv-val"]
fn spirv_val_agrees_on_each_case() -> Result<()> {
    let (file, mut disputed) = (tempfile::NamedTempFile::new()?, Vec::new());
    for case in spirv_opt_tests::validation::cases()?.into_iter().filter(|it| it.is_confirmable) {
        std::fs::write(&file, case.module.to_bytes()?)?;
        let verdict = Command::new("spirv-val")
            .args(&case.flags)
            .arg(file.path())
            .output()
            .context("cannot run spirv-val")?;
        if verdict.status.success() != case.error.is_none() {
            disputed.push(format!("{}: {}", case.title, String::from_utf8_lossy(&verdict.stderr)));
        }
    }
    assert!(disputed.is_empty(), "{}", disputed.join("\n"));
    Ok(())
}
