//! Measures how well a folder of modules compresses after `--canonicalize-ids`.

use crate::shell;
use anyhow::{Result, bail, ensure};
use spirv_opt_rs::Optimizer;
use spirv_opt_tests::files;
use std::fs;
use std::path::Path;
use std::process::Command;

const FLAG: &str = "--canonicalize-ids";
const LEVELS: [&str; 2] = ["-3", "-19"];

pub fn run(arguments: &[String]) -> Result<()> {
    let [folder] = arguments else { bail!("usage: cargo xtask compression DIR") };
    let modules = files::with_extension(Path::new(folder), "spv")?;
    ensure!(!modules.is_empty(), "{folder} holds no .spv file");
    let scratch = tempfile::tempdir()?;
    let file = scratch.path().join("module.spv");
    let optimizer = |flag| Optimizer::new().with_validation(false).with_flags([flag]);
    let (canonicalize, strip) = (optimizer(FLAG)?, optimizer("--strip-debug")?);

    let mut archives =
        ["as compiled", "spirv-opt", "spirv-opt-rs"].map(|name| (name, vec![], vec![]));
    for module in &modules {
        let mut reference = Command::new("spirv-opt");
        shell::run(reference.args(["--skip-validation", FLAG, "-o"]).arg(&file).arg(module))?;
        let input = fs::read(module)?;
        let ours = canonicalize.optimize_bytes(&input)?.output;
        for ((_, whole, stripped), bytes) in
            archives.iter_mut().zip([input, fs::read(&file)?, ours])
        {
            // All are stripped alike, so that only the ids differ.
            stripped.extend(strip.optimize_bytes(&bytes)?.output);
            whole.extend(bytes);
        }
    }
    println!("{} modules as one file: bytes after zstd {}", modules.len(), LEVELS.join(" and "));
    for (name, whole, stripped) in archives {
        let (whole, stripped) =
            (compressed_sizes(&whole, &file)?, compressed_sizes(&stripped, &file)?);
        println!("{name:>12}: {whole:?}, and after --strip-debug {stripped:?}");
    }
    Ok(())
}

fn compressed_sizes(bytes: &[u8], file: &Path) -> Result<Vec<u64>> {
    let compressed = file.with_extension("zst");
    fs::write(file, bytes)?;
    let size = |level| {
        shell::run(Command::new("zstd").args([level, "-qfo"]).arg(&compressed).arg(file))?;
        Ok(fs::metadata(&compressed)?.len())
    };
    LEVELS.into_iter().map(size).collect()
}
