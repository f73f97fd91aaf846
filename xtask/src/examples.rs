//! Builds and tests the projects under `examples/`. They need glslang, CMake and Ninja.

use crate::shell::{self, cargo};
use crate::workspace_root;
use anyhow::{Result, ensure};
use std::fs;
use std::path::Path;
use std::process::Command;

pub fn run(arguments: &[String]) -> Result<()> {
    ensure!(arguments.is_empty(), "usage: cargo xtask examples");
    for name in ["custom-pass", "build-rs", "wasm"] {
        shell::run(cargo("fmt --check").current_dir(workspace_root().join("examples").join(name)))?;
    }
    for name in ["custom-pass", "build-rs"] {
        let folder = workspace_root().join("examples").join(name);
        shell::run(&mut shell::as_a_user(cargo("test --quiet"), &folder)?)?;
    }
    cmake_builds_only_what_changed()
}

fn cmake_builds_only_what_changed() -> Result<()> {
    let scratch = tempfile::tempdir()?;
    let (project, build) = (scratch.path().join("project"), scratch.path().join("build"));
    let cmake = || Command::new("cmake");
    let example = workspace_root().join("examples/cmake");
    shell::run(cmake().args(["-E", "copy_directory"]).arg(example).arg(&project))?;
    let optimizer = format!("-DSPIRV_OPT_RS={}", shell::build_optimizer("dev")?.display());
    shell::output(cmake().args(["-GNinja", &optimizer, "-B"]).arg(&build).arg(&project))?;

    let expect_rebuilt = |expected: &[&str]| {
        let log = shell::output(Command::new("ninja").current_dir(&build))?;
        let optimized = log.lines().filter_map(|line| line.split_once("Optimizing shaders/"));
        let mut rebuilt: Vec<&str> = optimized.map(|(_, name)| name).collect();
        rebuilt.sort_unstable();
        ensure!(rebuilt == expected, "Ninja built {rebuilt:?}, not {expected:?}");
        Ok(())
    };
    let module = |name: &str| fs::read(build.join("modules/shaders").join(name));
    expect_rebuilt(&["fullscreen.vert", "gray.frag"])?;
    let first = module("gray.frag.spv")?;
    ensure!(first.len() < module("gray.frag.unoptimized.spv")?.len(), "nothing was optimized");
    expect_rebuilt(&[])?;

    replace_in(&project.join("shaders/color.glsl"), "0.2126", "0.299")?;
    expect_rebuilt(&["gray.frag"])?;
    ensure!(module("gray.frag.spv")? != first, "the edit of an included file had no effect");
    println!("CMake and Ninja build only what changed");
    Ok(())
}

fn replace_in(file: &Path, old: &str, new: &str) -> Result<()> {
    Ok(fs::write(file, fs::read_to_string(file)?.replace(old, new))?)
}
