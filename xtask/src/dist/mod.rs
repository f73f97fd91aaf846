//! Builds all that users install into `target/dist`, on Linux.

mod native;
mod packages;

use crate::shell;
use anyhow::{Context, Result, bail, ensure};
use std::fs;
use std::path::{Path, PathBuf};

pub const USAGE: &str = "[--profile=NAME] [--wasm-rustc=PATH] [programs | c | spirv-tools | python | js]...: \
     build what users install into target/dist";

/// A part's name, the parts that it is made from, and what builds it.
type Part = (&'static str, &'static [&'static str], fn(&Dist) -> Result<()>);

const PARTS: &[Part] = &[
    ("programs", &[], native::programs),
    ("c", &[], native::c_library),
    ("spirv-tools", &["c"], native::spirv_tools),
    ("python", &["programs"], packages::wheel),
    ("js", &[], packages::npm),
];

struct Dist {
    profile: String,
    /// A compiler that has the WebAssembly target, if the usual one does not.
    wasm_rustc: Option<String>,
    target: PathBuf,
    /// `target/dist`.
    root: PathBuf,
}

pub fn run(arguments: &[String]) -> Result<()> {
    let target = shell::target_dir()?;
    let mut dist =
        Dist { profile: "release".into(), wasm_rustc: None, root: target.join("dist"), target };
    let mut wanted = Vec::new();
    for argument in arguments {
        match (argument.split_once('='), PARTS.iter().find(|(name, ..)| name == argument)) {
            (Some(("--profile", profile)), _) => dist.profile = profile.into(),
            (Some(("--wasm-rustc", rustc)), _) => dist.wasm_rustc = Some(rustc.into()),
            (_, Some((name, needs, _))) => wanted.extend(needs.iter().chain([name])),
            _ => bail!("usage: cargo xtask dist {USAGE}"),
        }
    }
    ensure!(cfg!(target_os = "linux"), "cargo xtask dist knows only the file names of Linux");

    make_empty(&dist.root)?;
    for licence in ["LICENSE-APACHE", "LICENSE-MIT"] {
        copy(&source(licence), &dist.root.join("share/doc/spirv-opt-rs").join(licence))?;
    }
    for (name, _, build) in PARTS {
        if wanted.is_empty() || wanted.contains(&name) {
            build(&dist).with_context(|| format!("cannot build the part {name:?}"))?;
            println!("built {name} in {}", dist.root.display());
        }
    }
    Ok(())
}

impl Dist {
    fn cargo(&self, arguments: &str) -> std::process::Command {
        shell::cargo(&format!("{arguments} --quiet --locked --profile={}", self.profile))
    }

    /// Where Cargo puts what it builds for `triple`, which is empty for the host.
    fn built(&self, triple: &str) -> PathBuf {
        self.target.join(triple).join(if self.profile == "dev" { "debug" } else { &self.profile })
    }
}

fn source(path: &str) -> PathBuf {
    crate::workspace_root().join(path)
}

fn make_empty(folder: &Path) -> Result<()> {
    if folder.exists() {
        fs::remove_dir_all(folder)?;
    }
    Ok(fs::create_dir_all(folder)?)
}

fn copy(from: &Path, to: &Path) -> Result<()> {
    fs::create_dir_all(to.parent().unwrap_or(to))?;
    fs::copy(from, to).with_context(|| format!("cannot copy {}", from.display()))?;
    Ok(())
}

fn write(path: &Path, text: &str) -> Result<()> {
    fs::create_dir_all(path.parent().unwrap_or(path))?;
    Ok(fs::write(path, text)?)
}
