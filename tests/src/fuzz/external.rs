//! Checks another program's optimization of a module.

use spirv_opt_core::{Error, ErrorKind, IrContext, Result};
use spirv_opt_interp::{Report, Settings, compare};
use std::path::Path;
use std::process::{Command, Output};

/// Validates what `optimizer` makes of `input`, and compares the two. There is no report if it
/// exits with 1, which is how a module or a flag is refused.
pub(super) fn check(
    optimizer: &Path,
    flags: &[String],
    input: &IrContext,
    settings: &Settings,
) -> Result<Option<Report>> {
    let name = optimizer.display().to_string();
    let Output { status, stdout, .. } = run(optimizer, flags, &input.to_bytes()?)
        .map_err(|error| Error::new(ErrorKind::Usage, format!("cannot run {name}: {error}")))?;
    let judge = || {
        match status.code() {
            Some(0) => {}
            Some(1) => return Ok(None),
            _ => return Err(Error::new(ErrorKind::Internal, format!("it ended with {status}"))),
        }
        let output = IrContext::from_bytes(&stdout)?;
        output.validate()?;
        let report = compare(input, &output, settings);
        match report.difference() {
            Some(difference) => Err(Error::new(ErrorKind::Miscompiled, difference.to_string())),
            None => Ok(Some(report)),
        }
    };
    judge().map_err(|error| error.in_pass(&name))
}

fn run(optimizer: &Path, flags: &[String], module: &[u8]) -> std::io::Result<Output> {
    let file = tempfile::NamedTempFile::new()?;
    std::fs::write(&file, module)?;
    Command::new(optimizer).args(flags).arg(file.path()).args(["-o", "-"]).output()
}
