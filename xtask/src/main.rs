//! Maintenance commands, run as `cargo xtask COMMAND`.

mod api;
mod bench;
mod bless;
mod compare;
mod compression;
mod dist;
mod docs;
mod examples;
mod fuzz;
mod fuzz_seeds;
mod generated;
mod grammar;
mod install;
mod interop;
mod mutate;
mod prove;
mod shell;

use anyhow::{Result, bail};
use std::path::Path;

/// A command's name, its arguments and purpose, and what runs it.
type Command = (&'static str, &'static str, fn(&[String]) -> Result<()>);

const COMMANDS: &[Command] = &[
    ("api", "[--check]: record the public API and the flags", api::run),
    ("bench", "[CORPUS]: compare time, memory and size with spirv-opt", bench::run),
    (
        "bless",
        "[FILTER]: write the expected output of the filetests whose path has FILTER",
        bless::run,
    ),
    (
        "clients",
        "DIR: time glslc and glslang on our libraries and on Khronos's",
        bench::clients::run,
    ),
    (
        "compression",
        "DIR: measure --canonicalize-ids with zstd, beside spirv-opt",
        compression::run,
    ),
    (
        "compare",
        "BEFORE AFTER [--mutants=N] [--every=N] [--strict-float] [--verbose]: run two folders of modules side by side",
        compare::run,
    ),
    ("dist", dist::USAGE, dist::run),
    ("docs", "[--check]: generate docs/passes.md", docs::run),
    ("examples", "(no arguments): build and test the examples", examples::run),
    ("install", "(no arguments): check installing from packages and from git", install::run),
    (
        "fuzz",
        "[--seconds N | --count N] [--seed S] [--out DIR] [--optimizer PROGRAM] [--no-shrink] [--flags FLAG...]: test passes on generated programs",
        fuzz::run,
    ),
    (
        "fuzz-seeds",
        "(no arguments): fill fuzz/corpus with the project's own modules",
        fuzz_seeds::run,
    ),
    ("grammar", "DIR: regenerate the operand tables from Khronos's JSON grammars", grammar::run),
    ("interop", "DIR...: check our assembly against spirv-as and spirv-dis", interop::run),
    ("prove", "[FILTER]: have z3 prove the algebraic rules whose name has FILTER", prove::run),
    (
        "mutate",
        "[--count N] [--seed S] [--no-passes] DIR...: hold the validator against spirv-val on mutants",
        mutate::run,
    ),
    (
        "variants",
        "DIR [--every=K]: compare run-time specialization with spirv-opt",
        bench::variants::run,
    ),
];

fn workspace_root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("xtask is inside the workspace")
}

fn main() -> Result<()> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    if let Some((name, rest)) = arguments.split_first()
        && let Some((_, _, run)) = COMMANDS.iter().find(|(known, ..)| known == name)
    {
        return run(rest);
    }
    let usage: Vec<String> =
        COMMANDS.iter().map(|(name, help, _)| format!("  cargo xtask {name} {help}")).collect();
    bail!("usage:\n{}", usage.join("\n"))
}
