//! Running other programs.

use anyhow::{Context, Result, ensure};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

/// Cargo, in the workspace, with `arguments` split at spaces.
pub fn cargo(arguments: &str) -> Command {
    let mut command = Command::new(env!("CARGO"));
    command.current_dir(crate::workspace_root()).args(arguments.split(' '));
    command
}

/// Runs `command`, which must succeed.
pub fn run(command: &mut Command) -> Result<()> {
    output(command.stdout(Stdio::inherit())).map(drop)
}

/// The standard output of `command`, which must succeed.
pub fn output(command: &mut Command) -> Result<String> {
    let ran = command.stderr(Stdio::inherit()).output();
    let ran = ran.with_context(|| format!("cannot run {:?}", command.get_program()))?;
    let text = String::from_utf8_lossy(&ran.stdout);
    ensure!(ran.status.success(), "{command:?} failed\n{text}");
    Ok(text.into_owned())
}

/// What Cargo knows about the workspace's own packages.
pub fn metadata() -> Result<serde_json::Value> {
    Ok(output(&mut cargo("metadata --no-deps --format-version=1"))?.parse()?)
}

/// Where Cargo builds.
pub fn target_dir() -> Result<PathBuf> {
    Ok(metadata()?["target_directory"].as_str().context("Cargo names no target folder")?.into())
}

/// Builds one of the programs with a Cargo profile, and gives its path.
pub fn build_program(name: &str, profile: &str) -> Result<PathBuf> {
    run(&mut cargo(&format!("build --quiet --profile={profile} --bin={name}")))?;
    let folder = if profile == "dev" { "debug" } else { profile };
    Ok(target_dir()?.join(folder).join(name).with_extension(std::env::consts::EXE_EXTENSION))
}

/// A Cargo command that runs in `folder`, apart from the workspace. These builds only have to work,
/// so they are unoptimized, and share what they can.
pub fn as_a_user(mut cargo: Command, folder: &Path) -> Result<Command> {
    cargo
        .current_dir(folder)
        .env("CARGO_TARGET_DIR", target_dir()?.join("outside"))
        .env("CARGO_PROFILE_DEV_OPT_LEVEL", "0")
        .env("CARGO_PROFILE_DEV_DEBUG", "false")
        .env("CARGO_INCREMENTAL", "0");
    Ok(cargo)
}
