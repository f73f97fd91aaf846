//! The Python wheel and the npm tarball.

use super::{Dist, copy, make_empty, source};
use crate::shell;
use anyhow::Result;
use std::fs;
use std::process::Command;

const WASM: &str = "wasm32-unknown-unknown";

pub(super) fn wheel(dist: &Dist) -> Result<()> {
    let project = source("crates/python");
    let scripts = project.join("programs/scripts");
    make_empty(&scripts)?;
    for program in fs::read_dir(dist.root.join("bin"))? {
        let program = program?;
        copy(&program.path(), &scripts.join(program.file_name()))?;
    }
    let mut maturin = Command::new("maturin");
    maturin.args(["build", "--quiet", "--locked", "--strip", "--profile", &dist.profile]);
    shell::run(maturin.arg("--out").arg(&dist.root).current_dir(&project))?;
    // Programs that stayed would go into a wheel of later code.
    Ok(fs::remove_dir_all(project.join("programs"))?)
}

pub(super) fn npm(dist: &Dist) -> Result<()> {
    let mut build = dist.cargo("rustc --package=spirv-opt-bind-js --crate-type=cdylib");
    build.args(["--target", WASM, "--", "-Cstrip=symbols"]);
    shell::run(build.envs(dist.wasm_rustc.iter().map(|rustc| ("RUSTC", rustc))))?;

    let (project, package) = (source("crates/js"), dist.target.join("npm"));
    make_empty(&package)?;
    let module = dist.built(WASM).join("spirv_opt_bind_js.wasm");
    copy(&module, &package.join("lib/spirv-opt-rs.wasm"))?;
    copy(&project.join("package.json"), &package.join("package.json"))?;
    copy(&source("docs/javascript.md"), &package.join("README.md"))?;
    for licence in ["LICENSE-APACHE", "LICENSE-MIT"] {
        copy(&source(licence), &package.join(licence))?;
    }

    let npm = |folder, arguments: &[&str]| {
        shell::output(
            Command::new("npm").arg("--loglevel=error").args(arguments).current_dir(folder),
        )
    };
    npm(&project, &["ci"])?;
    npm(&project, &["exec", "--", "tsc", "--outDir", &package.join("lib").to_string_lossy()])?;
    let version = concat!("version=", env!("CARGO_PKG_VERSION"));
    npm(&package, &["pkg", "set", version])?;
    npm(&package, &["pkg", "delete", "scripts", "devDependencies"])?;
    npm(&package, &["pack", "--pack-destination", &dist.root.to_string_lossy()])?;
    Ok(())
}
