//! Checks each way of getting the project, outside the checkout. It tests the last commit for git,
//! and the working tree for packages.

use crate::shell::{self, cargo};
use crate::workspace_root;
use anyhow::{Context, Result, ensure};
use spirv_opt_tests::files;
use std::fs;
use std::path::Path;
use std::process::Command;

/// How the names of the unpublished crates start.
const UNPUBLISHED: [&str; 3] = ["spirv-opt-bind", "spirv-opt-tests", "xtask"];

pub fn run(arguments: &[String]) -> Result<()> {
    ensure!(arguments.is_empty(), "usage: cargo xtask install");
    let scratch = tempfile::tempdir()?;
    let check = Check { scratch: scratch.path() };
    let url = format!("file://{}", workspace_root().display());
    check.install_from_packages()?;
    check.install("git", check.cargo_install()?.args(["--git", &url, "spirv-opt-rs"]))?;
    check.depend_on(&url)
}

struct Check<'a> {
    scratch: &'a Path,
}

impl Check<'_> {
    /// The packages are built by installing from them, so Cargo need not also verify them.
    fn install_from_packages(&self) -> Result<()> {
        let mut package = cargo("package --quiet --workspace --allow-dirty --no-verify");
        shell::run(package.arg("--exclude=spirv-opt-bind*"))?;
        let metadata = shell::metadata()?;
        let packages = metadata["packages"].as_array().context("Cargo lists no packages")?;
        let mut install = self.cargo_install()?;
        let is_published = |name: &str| !UNPUBLISHED.iter().any(|start| name.starts_with(start));
        for package in packages.iter().filter(|it| it["name"].as_str().is_some_and(is_published)) {
            let field = |key: &str| {
                package[key].as_str().with_context(|| format!("{} has no {key}", package["name"]))
            };
            for key in ["description", "license", "readme", "rust_version"] {
                field(key)?;
            }
            let (name, version) = (field("name")?, field("version")?);
            let archive = shell::target_dir()?.join(format!("package/{name}-{version}.crate"));
            // Packages have a fixed date, which would let Cargo take an earlier build for current.
            shell::run(Command::new("tar").arg("-xmf").arg(archive).current_dir(self.scratch))?;
            let folder = self.scratch.join(format!("{name}-{version}"));
            match name {
                "spirv-opt-rs" => install.arg("--path").arg(folder),
                _ => install.arg(format!("--config=patch.crates-io.{name}.path={folder:?}")),
            };
        }
        self.install("packages", &mut install)
    }

    fn cargo_install(&self) -> Result<Command> {
        shell::as_a_user(cargo("install --quiet --debug"), self.scratch)
    }

    /// Completes a `cargo install` command, runs it, and tries the programs.
    fn install(&self, origin: &str, command: &mut Command) -> Result<()> {
        let root = self.scratch.join(origin);
        shell::run(command.arg("--root").arg(&root))?;
        let input = files::folder("shaders").join("pbr.frag.spv");
        let output = root.join("optimized.spv");
        let program = |name: &str| Command::new(root.join("bin").join(name));
        shell::run(program("spirv-opt-rs").arg("-O").arg(&input).arg("-o").arg(&output))?;
        ensure!(output.metadata()?.len() < input.metadata()?.len(), "-O did not shrink a shader");
        shell::run(program("spirv-val-rs").arg("--target-env=vulkan1.3").arg(&output))?;
        let difference = shell::output(program("spirv-diff-rs").arg(&input).arg(&output))?;
        let is_removal = |line: &str| line.starts_with('-') && line.contains("Op");
        ensure!(difference.lines().any(is_removal), "the diff shows nothing that -O removed");
        println!("the programs installed from {origin} work");
        Ok(())
    }

    /// Runs the test of the custom-pass example as a new crate that depends on `url`.
    fn depend_on(&self, url: &str) -> Result<()> {
        let (example, copy) =
            (workspace_root().join("examples/custom-pass"), self.scratch.join("new"));
        let by_path = r#"path = "../../crates/spirv-opt-rs""#;
        let manifest = fs::read_to_string(example.join("Cargo.toml"))?;
        ensure!(manifest.contains(by_path), "the example no longer has {by_path}");
        fs::create_dir_all(copy.join("src"))?;
        fs::write(copy.join("Cargo.toml"), manifest.replace(by_path, &format!("git = {url:?}")))?;
        fs::copy(example.join("src/main.rs"), copy.join("src/main.rs"))?;
        shell::run(&mut shell::as_a_user(cargo("test --quiet"), &copy)?)?;
        println!("a crate that depends on {url} runs its own pass");
        Ok(())
    }
}
