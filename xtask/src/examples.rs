//! Builds and tests the projects under `examples/`. They need glslang, lavapipe, CMake and Ninja.

use crate::shell::{self, cargo};
use crate::workspace_root;
use anyhow::{Result, ensure};
use spirv_opt_core::IrContext;
use spirv_opt_tests::lavapipe::{self, Job};
use std::fs;
use std::path::Path;
use std::process::Command;

pub fn run(arguments: &[String]) -> Result<()> {
    ensure!(arguments.is_empty(), "usage: cargo xtask examples");
    for name in ["custom-pass", "bounds-check", "build-rs"] {
        shell::run(cargo("fmt --check").current_dir(workspace_root().join("examples").join(name)))?;
    }
    for name in ["custom-pass", "build-rs"] {
        let folder = workspace_root().join("examples").join(name);
        shell::run(&mut shell::as_a_user(cargo("test --quiet"), &folder)?)?;
    }
    bounds_are_checked_on_lavapipe()?;
    cmake_builds_only_what_changed()
}

fn bounds_are_checked_on_lavapipe() -> Result<()> {
    let (folder, scratch) = (workspace_root().join("examples/bounds-check"), tempfile::tempdir()?);
    // Only binding 1 is read back, so the marks and the counter take turns there.
    let instrument = |marks: u32, counter: u32, environment: &str| -> Result<IrContext> {
        let [source, module] = ["in.comp", "in.spv"].map(|name| scratch.path().join(name));
        fs::copy(folder.join("scatter.comp"), &source)?;
        replace_in(&source, "binding = 2", &format!("binding = {marks}"))?;
        fs::write(&module, lavapipe::compile_glsl(&source, environment)?.to_bytes()?)?;
        let mut run = shell::as_a_user(cargo("run --quiet --"), &folder)?;
        shell::run(run.args([&module, &module]).arg(counter.to_string()))?;
        Ok(IrContext::from_bytes(&fs::read(module)?)?)
    };
    // Six indices into 1,024 words, of which three are out of bounds.
    let input = &[6, 2, 1024, 0, u32::MAX, 1023, 5000];
    let mut marks = vec![0; 1024];
    (marks[2], marks[0], marks[1023]) = (100, 102, 104);
    for environment in ["vulkan1.0", "vulkan1.2"] {
        let results = lavapipe::run(&[
            Job::Dispatch { module: &instrument(1, 2, environment)?, input, count: marks.len() },
            Job::Dispatch { module: &instrument(2, 1, environment)?, input, count: 1 },
        ])?;
        ensure!(results[0] == marks, "the stores within bounds gave {:?}", results[0]);
        ensure!(results[1] == [3], "{:?} stores were counted as out of bounds", results[1]);
    }
    println!("The bounds check counts the stray stores, and keeps the others");
    Ok(())
}

fn cmake_builds_only_what_changed() -> Result<()> {
    let scratch = tempfile::tempdir()?;
    let (project, build) = (scratch.path().join("project"), scratch.path().join("build"));
    let cmake = || Command::new("cmake");
    let example = workspace_root().join("examples/cmake");
    shell::run(cmake().args(["-E", "copy_directory"]).arg(example).arg(&project))?;
    let program = shell::build_program("spirv-opt-rs", "dev")?;
    let optimizer = format!("-DSPIRV_OPT_RS={}", program.display());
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
