//! Both sides of every filetest are valid in the eyes of spirv-val.

use anyhow::{Context, Result, ensure};
use spirv_opt_rs::IrContext;
use spirv_opt_tests::filetest::{self, Filetest};
use std::process::Command;

#[test]
#[ignore = "needs spirv-val"]
fn both_sides_pass_spirv_val() -> Result<()> {
    let validate_both = |test: &Filetest| match test.run()? {
        Some(sides) if !test.has_flag("--skip-validation") => {
            let verdict = spirv_val(test, &sides.before, test.has_flag("--legalize-hlsl"));
            if test.has_invalid_input() {
                ensure!(
                    verdict.is_err(),
                    "its input is valid, so drop its `; invalid input:` line"
                );
            } else {
                verdict.context("the input")?;
            }
            spirv_val(test, &sides.after, false).context("the output")
        }
        _ => Ok(()),
    };
    filetest::for_each("", validate_both).map(drop)
}

fn spirv_val(test: &Filetest, ctx: &IrContext, unlegalized: bool) -> Result<()> {
    const HLSL: &str = "--before-hlsl-legalization";
    let is_relaxation = |flag: &&String| {
        flag.ends_with("-block-layout")
            || [HLSL, "--relax-logical-pointer", "--relax-struct-store"].contains(&flag.as_str())
    };
    let file = tempfile::NamedTempFile::new()?;
    std::fs::write(&file, ctx.to_bytes()?)?;
    let verdict = Command::new("spirv-val")
        .args(["--target-env", &test.env.to_string()])
        .args(test.flags.iter().filter(is_relaxation))
        .args(unlegalized.then_some(HLSL))
        .arg(file.path())
        .output()
        .context("cannot run spirv-val")?;
    ensure!(verdict.status.success(), "{}", String::from_utf8_lossy(&verdict.stderr).trim());
    Ok(())
}
