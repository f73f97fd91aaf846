//! Links the release programs statically on Linux, where that works.
//!
//! Builds start one process for each shader, and loading glibc would be over a quarter of its time.
//! The usual way, `+crt-static` in Cargo's configuration, does not reach `cargo install --git`, and
//! breaks the build on systems that lack the static libraries. They stay position
//! independent, so the system still randomizes their addresses.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, io};

/// The libraries that rustc asks the linker for.
const SHARED: [&str; 7] = ["gcc_s", "util", "rt", "pthread", "m", "dl", "c"];

/// A linker script that stands in for each of them.
const STATIC: &str = "GROUP(-l:libgcc_eh.a -l:libgcc.a -l:libutil.a -l:librt.a -l:libpthread.a \
                      -l:libm.a -l:libdl.a -l:libc.a)";

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=build.rs");
    let is_wanted = cfg!(feature = "static-link") && setting("PROFILE") == "release";
    let is_native = setting("TARGET") == setting("HOST") && setting("HOST").ends_with("linux-gnu");
    if !is_wanted || !is_native {
        return Ok(());
    }

    let folder = PathBuf::from(setting("OUT_DIR"));
    for library in SHARED {
        fs::write(folder.join(format!("lib{library}.so")), STATIC)?;
    }
    let arguments = [format!("-L{}", folder.display()), "-static-pie".into()];
    if links_and_runs(&folder, &arguments)? {
        arguments.iter().for_each(|argument| println!("cargo::rustc-link-arg-bins={argument}"));
    }
    Ok(())
}

/// Whether a program that is linked with `arguments` can start a thread and catch its panic.
fn links_and_runs(folder: &Path, arguments: &[String]) -> io::Result<bool> {
    let (source, program) = (folder.join("probe.rs"), folder.join("probe"));
    fs::write(&source, "fn main() { std::thread::spawn(|| panic!()).join().unwrap_err(); }")?;
    let mut rustc = Command::new(setting("RUSTC"));
    rustc
        .args(setting("CARGO_ENCODED_RUSTFLAGS").split_terminator('\x1f'))
        .args(env::var("RUSTC_LINKER").map(|linker| format!("-Clinker={linker}")))
        .args(arguments.iter().map(|argument| format!("-Clink-arg={argument}")))
        .args([&source, Path::new("-o"), &program]);
    let succeeds = |command: &mut Command| command.output().is_ok_and(|ran| ran.status.success());
    Ok(succeeds(&mut rustc) && succeeds(&mut Command::new(program)))
}

fn setting(name: &str) -> String {
    env::var(name).unwrap_or_default()
}
