//! Runs the installed glslc and glslang on Khronos's libraries, and on those of `cargo xtask dist`.

use super::measure::best_of;
use crate::shell;
use anyhow::{Result, bail, ensure};
use spirv_opt_tests::files;
use std::path::{Path, PathBuf};
use std::process::Command;

/// The first shows what the compiler takes without the optimizer.
const COMMANDS: [&str; 4] = [
    "glslc --target-env=vulkan1.2 -O0",
    "glslc --target-env=vulkan1.2 -O",
    "glslc --target-env=vulkan1.2 -Os",
    "glslang --target-env vulkan1.2 -Os --spirv-val",
];

pub fn run(arguments: &[String]) -> Result<()> {
    let [folder] = arguments else { bail!("usage: cargo xtask clients DIR") };
    let mut sources = Vec::new();
    for stage in ["comp", "frag", "vert"] {
        sources.extend(files::with_extension(Path::new(folder), stage)?);
    }
    ensure!(!sources.is_empty(), "{folder} holds no .comp, .frag or .vert file");
    let ours = shell::target_dir()?.join("dist/lib/spirv-tools");
    ensure!(ours.exists(), "run `cargo xtask dist spirv-tools` first");
    let preload = format!("{0}/libSPIRV-Tools.so:{0}/libSPIRV-Tools-opt.so", ours.display());

    println!("Totals over {} shaders.\n", sources.len());
    println!(
        "| Command | CPU time before | After | Output before | After |\n|---|---:|---:|---:|---:|"
    );
    for command in COMMANDS {
        let (seconds_before, kb_before) = total(command, "", &sources)?;
        let (seconds, kb) = total(command, &preload, &sources)?;
        println!(
            "| `{command}` | {seconds_before:.2} s | {seconds:.2} s | {kb_before} KB | {kb} KB |"
        );
    }
    Ok(())
}

/// The CPU seconds that `command` takes on all of `sources`, and the kilobytes that it writes.
fn total(command: &str, preload: &str, sources: &[PathBuf]) -> Result<(f64, u64)> {
    let (program, options) = command.split_once(' ').unwrap_or((command, ""));
    let output = tempfile::NamedTempFile::new()?;
    let (mut seconds, mut bytes) = (0.0, 0);
    for source in sources {
        let mut compile = Command::new(program);
        compile.args(options.split(' ')).arg(source).arg("-o").arg(output.path());
        let Some(cost) = best_of(compile.env("LD_PRELOAD", preload))? else {
            bail!("{compile:?} failed");
        };
        seconds += cost.cpu_seconds;
        bytes += output.path().metadata()?.len();
    }
    Ok((seconds, bytes / 1000))
}
