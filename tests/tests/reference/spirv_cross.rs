//! If SPIRV-Cross reads an input, it reads the output, and with the same meaning.

use anyhow::{Result, ensure};
use spirv_opt_tests::spirv_cross::SPIRV_CROSS;

#[test]
#[ignore = "needs spirv-cross and glslang"]
fn reads_the_filetests() -> Result<()> {
    let compared = SPIRV_CROSS.check_filetests("portable")?;
    ensure!(compared >= 15, "only {compared} filetests were compared");
    Ok(())
}

#[test]
#[ignore = "needs spirv-cross and glslang"]
fn reads_generated_programs() -> Result<()> {
    let compared = SPIRV_CROSS.check_generated(0..100, env!("CARGO_TARGET_TMPDIR").as_ref())?;
    ensure!(compared >= 40, "only {compared} programs were compared");
    Ok(())
}
