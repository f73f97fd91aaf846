//! Writes the expected outputs of filetests.

use anyhow::{Result, ensure};
use spirv_opt_tests::filetest;

pub fn run(arguments: &[String]) -> Result<()> {
    ensure!(arguments.len() <= 1, "usage: cargo xtask bless [FILTER]");
    let count = filetest::for_each(arguments.first().map_or("", String::as_str), |test| {
        if test.bless()? {
            println!("blessed {}", test.path.display());
        }
        Ok(())
    })?;
    println!("{count} filetests are up to date");
    Ok(())
}
