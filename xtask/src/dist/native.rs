//! The programs, the C library, and the libraries that stand in for SPIRV-Tools.

use super::{Dist, copy, make_empty, source, write};
use crate::shell;
use anyhow::{Context, Result};
use std::fs;
use std::process::Command;

/// The number changes only with a break in the C API.
const SONAME: &str = "libspirv-opt-rs.so.0";

pub(super) fn programs(dist: &Dist) -> Result<()> {
    shell::run(&mut dist.cargo("build --package=spirv-opt-rs --bins"))?;
    let metadata = shell::metadata()?;
    let list = |value: &serde_json::Value| value.as_array().cloned().unwrap_or_default();
    let package = list(&metadata["packages"]).into_iter().find(|it| it["name"] == "spirv-opt-rs");
    let targets = list(&package.context("Cargo lists no spirv-opt-rs")?["targets"]);
    let binaries = targets.iter().filter(|target| target["kind"][0] == "bin");
    for name in binaries.filter_map(|target| target["name"].as_str()) {
        copy(&dist.built("").join(name), &dist.root.join("bin").join(name))?;
    }

    for (name, path) in [
        ("bash", "share/bash-completion/completions/spirv-opt-rs"),
        ("zsh", "share/zsh/site-functions/_spirv-opt-rs"),
        ("fish", "share/fish/vendor_completions.d/spirv-opt-rs.fish"),
    ] {
        let mut program = Command::new(dist.root.join("bin/spirv-opt-rs"));
        write(
            &dist.root.join(path),
            &shell::output(program.arg(format!("--completions={name}")))?,
        )?;
    }
    Ok(())
}

pub(super) fn c_library(dist: &Dist) -> Result<()> {
    let mut build = dist.cargo("rustc --package=spirv-opt-bind-c --crate-type=cdylib,staticlib");
    shell::run(build.args(["--", &format!("-Clink-arg=-Wl,-soname,{SONAME}")]))?;
    let lib = dist.root.join("lib");
    copy(&dist.built("").join("libspirv_opt_bind_c.a"), &lib.join("libspirv-opt-rs.a"))?;
    copy(&dist.built("").join("libspirv_opt_bind_c.so"), &lib.join(SONAME))?;
    shell::run(Command::new("ln").args(["-s", SONAME]).arg(lib.join("libspirv-opt-rs.so")))?;
    copy(&source("crates/c/include/spirv-opt-rs.h"), &dist.root.join("include/spirv-opt-rs.h"))?;

    for (folder, name) in [
        ("pkgconfig", "spirv-opt-rs.pc"),
        ("cmake/spirv-opt-rs", "spirv-opt-rs-config.cmake"),
        ("cmake/spirv-opt-rs", "spirv-opt-rs-config-version.cmake"),
    ] {
        let template = fs::read_to_string(source("crates/c/package").join(name))?;
        let text = template.replace("@VERSION@", env!("CARGO_PKG_VERSION"));
        write(&lib.join(folder).join(name), &text)?;
    }
    Ok(())
}

/// CMake finds Khronos's headers in the usual places, or through `CMAKE_PREFIX_PATH`.
pub(super) fn spirv_tools(dist: &Dist) -> Result<()> {
    let build = dist.target.join("spirv-tools");
    make_empty(&build)?;
    let cmake = || Command::new("cmake");
    shell::output(
        cmake()
            .args(["-DCMAKE_BUILD_TYPE=Release", "-DCMAKE_EXPORT_COMPILE_COMMANDS=ON"])
            .arg(format!("-DCMAKE_INSTALL_PREFIX={}", dist.root.display()))
            .arg(format!("-DCMAKE_PREFIX_PATH={}", dist.root.display()))
            .arg("-B")
            .args([&build, &source("crates/c/spirv-tools")]),
    )?;
    shell::output(cmake().arg("--build").arg(&build).args(["--parallel", "--target=install"]))?;
    Ok(())
}
