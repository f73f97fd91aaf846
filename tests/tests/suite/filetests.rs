//! Runs every filetest.

use anyhow::Result;
use spirv_opt_tests::{files, filetest};

#[test]
fn outputs_are_as_blessed() -> Result<()> {
    filetest::for_each("", filetest::Filetest::check).map(drop)
}

#[test]
fn every_blessed_output_has_its_input() -> Result<()> {
    for output in files::with_extension(&files::folder("filetests"), "out")? {
        assert!(output.with_extension("spvasm").exists(), "{} is left over", output.display());
    }
    Ok(())
}
