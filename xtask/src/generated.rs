//! Checked-in files that a command generates.

use anyhow::{Result, bail, ensure};
use std::fs;

/// Writes `text` to `path` in the workspace or, if the arguments are `--check`, fails unless that is
/// what the file holds.
pub fn write_or_check(command: &str, arguments: &[String], path: &str, text: &str) -> Result<()> {
    let file = crate::workspace_root().join(path);
    match arguments {
        [] => fs::write(file, text)?,
        [flag] if flag == "--check" => {
            let old = fs::read_to_string(file).unwrap_or_default();
            let only_in = |mark: char, first: &str, second: &str| -> String {
                let lines = first.lines().filter(|line| !second.lines().any(|it| it == *line));
                lines.map(|line| format!("\n{mark} {line}")).collect()
            };
            ensure!(
                old.lines().eq(text.lines()),
                "{path} is out of date; if the change is meant, run `cargo xtask {command}`{}{}",
                only_in('-', &old, text),
                only_in('+', text, &old),
            );
        }
        _ => bail!("usage: cargo xtask {command} [--check]"),
    }
    Ok(())
}
