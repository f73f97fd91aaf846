//! Builds all that users install into `target/dist`, on Linux.

mod native;
mod packages;

use crate::shell;
use anyhow::{Context, Result, bail, ensure};
use std::fs;
use std::path::{Path, PathBuf};

pub const USAGE: &str = "[--profile=NAME] [--wasm-rustc=PATH] [programs | c | spirv-tools | python | js]...: \
     build what users install into target/dist";

struct Part {
    name: &'static str,
    made_from: Option<&'static str>,
    /// What has to be installed.
    needs: &'static str,
    build: fn(&Dist) -> Result<()>,
}

const PARTS: &[Part] = &[
    Part { name: "programs", made_from: None, needs: "Rust", build: native::programs },
    Part { name: "c", made_from: None, needs: "Rust", build: native::c_library },
    Part {
        name: "spirv-tools",
        made_from: Some("c"),
        needs: "CMake, a C++17 compiler, and Khronos's headers in CMAKE_PREFIX_PATH",
        build: native::spirv_tools,
    },
    Part { name: "python", made_from: Some("programs"), needs: "maturin", build: packages::wheel },
    Part {
        name: "js",
        made_from: None,
        needs: "npm, and Rust's wasm32-unknown-unknown target",
        build: packages::npm,
    },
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
        match (argument.split_once('='), PARTS.iter().find(|part| part.name == argument)) {
            (Some(("--profile", profile)), _) => dist.profile = profile.into(),
            (Some(("--wasm-rustc", rustc)), _) => dist.wasm_rustc = Some(rustc.into()),
            (_, Some(part)) => wanted.extend(part.made_from.into_iter().chain([part.name])),
            _ => bail!("usage: cargo xtask dist {USAGE}"),
        }
    }
    ensure!(cfg!(target_os = "linux"), "cargo xtask dist knows only the file names of Linux");

    make_empty(&dist.root)?;
    for licence in ["LICENSE-APACHE", "LICENSE-MIT"] {
        copy(&source(licence), &dist.root.join("share/doc/spirv-opt-rs").join(licence))?;
    }
    // A tool that one part lacks does not hold up the others.
    let mut failed = Vec::new();
    for part in PARTS.iter().filter(|part| wanted.is_empty() || wanted.contains(&part.name)) {
        let Part { name, made_from, needs, build } = part;
        if made_from.is_some_and(|source| failed.contains(&source)) {
            failed.push(*name);
        } else if let Err(error) = build(&dist) {
            eprintln!("cannot build {name}, which needs {needs}: {error:#}");
            failed.push(*name);
        } else {
            println!("built {name} in {}", dist.root.display());
        }
    }
    ensure!(failed.is_empty(), "these parts were not built: {}", failed.join(", "));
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
