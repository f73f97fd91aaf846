//! Sends every module under some folders through our text tools and the reference's.

use anyhow::{Result, ensure};
use spirv_opt_rs::IrContext;
use spirv_opt_tests::{files, interop};
use std::path::Path;

pub fn run(folders: &[String]) -> Result<()> {
    let (mut checked, mut failed) = (0, 0);
    for folder in folders {
        for path in files::with_extension(Path::new(folder), "spv")? {
            let check =
                || interop::survives_both_ways(&IrContext::from_bytes(&std::fs::read(&path)?)?);
            if let Err(error) = check() {
                println!("{}: {error:#}", path.display());
                failed += 1;
            }
            checked += 1;
        }
    }
    ensure!(checked > 0, "name at least one folder that holds .spv files");
    ensure!(failed == 0, "{failed} of {checked} modules did not survive");
    println!("all {checked} modules survive both ways");
    Ok(())
}
