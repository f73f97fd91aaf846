//! What the system can do to a run: odd files and names, signals, and too little memory.

use crate::sandbox::{ASSEMBLY, Ran, SHADER, Sandbox, binary, stripped};
use spirv_opt_rs::{Id, IrContext, MAX_ID_BOUND, Op, grammar};
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::process::ExitStatusExt;
use std::process::Command;

/// An address space of 256 MiB.
const LITTLE_MEMORY: &str = "-v 262144";

#[test]
fn a_pipe_in_a_folder_is_skipped() {
    let sandbox = Sandbox::new();
    Ran::expecting(0, Command::new("mkfifo").arg(sandbox.path("pipe.spv")));
    std::os::unix::fs::symlink("pipe.spv", sandbox.path("link-to-pipe.spv")).unwrap();
    std::os::unix::fs::symlink("in.spv", sandbox.path("link.spv")).unwrap();
    sandbox.run(". --out-dir out");
    assert_eq!(sandbox.files("out"), ["in.spv", "link.spv"]);
    Ran::expecting(0, Command::new(env!("CARGO_BIN_EXE_spirv-val-rs")).arg(sandbox.path("")));
}

#[test]
fn a_joined_argument_may_be_any_path() {
    let sandbox = Sandbox::new();
    let arguments = [&b"--out-dir=out=\xFF"[..], b"--report=page\xFF"].map(OsStr::from_bytes);
    Ran::expecting(0, sandbox.command("in.spv").args(arguments));
    for name in [&b"out=\xFF/in.spv"[..], b"page\xFF"] {
        assert!(sandbox.path("").join(OsStr::from_bytes(name)).is_file());
    }
    sandbox.refuse("--report=./in.spv in.spv", "in.spv: --report would overwrite it");
    sandbox.refuse("--report=./both in.spv -o both", "would both go to both");
    assert_eq!(sandbox.read("in.spv"), SHADER);
}

#[test]
fn statistics_keep_a_name_on_its_line() {
    let sandbox = Sandbox::new();
    sandbox.write("a\nb.spv", SHADER);
    let ran = sandbox.run("--stats 'a\nb.spv'");
    assert!(ran.text().contains(r"a\nb.spv") && ran.stderr.contains(r"a\nb.opt.spv"));
}

/// A limit on the size of files raises a signal at just the moment when a temporary one exists.
#[test]
fn a_signal_during_a_write_leaves_no_temporary_file() {
    let sandbox = Sandbox::new();
    for arguments in ["-o in.spv", "-o new.spv", "--in-place", "--report=a.html"] {
        let mut command = sandbox.limited("-f 1", &format!("--strip-debug in.spv {arguments}"));
        assert!(command.output().unwrap().status.signal().is_some(), "{arguments}");
        assert_eq!(sandbox.files(""), ["in.spv"], "{arguments}");
        assert_eq!(sandbox.read("in.spv"), SHADER);
    }
}

#[test]
fn a_module_too_large_for_the_memory_is_refused_and_the_batch_goes_on() {
    let sandbox = Sandbox::new();
    let nop = (1 << 16 | u32::from(Op::Nop)).to_le_bytes();
    sandbox.write("large.spv", [SHADER, &nop.repeat(4 << 20)].concat());
    let arguments = "--strip-debug large.spv in.spv --out-dir out";
    let ran = Ran::expecting(1, &mut sandbox.limited(LITTLE_MEMORY, arguments));
    assert!(ran.stderr.starts_with("error: large.spv: out of memory"), "{}", ran.stderr);
    assert_eq!(sandbox.read("out/in.spv"), stripped(SHADER));
}

#[test]
fn large_modules_take_turns() {
    let sandbox = Sandbox::new();
    let text = grammar::encode_string("x".repeat(200_000));
    let first = (text.len() as u32 + 1) << 16 | u32::from(Op::SourceExtension);
    let long: Vec<u8> = [first].iter().chain(&text).flat_map(|word| word.to_le_bytes()).collect();
    let preamble = binary(ASSEMBLY.split("%uint").next().unwrap());
    let module = [preamble.clone(), long.repeat(85)].concat();
    (0..3).for_each(|number| sandbox.write(&format!("src/{number}.spv"), &module));
    Ran::expecting(0, &mut sandbox.limited(LITTLE_MEMORY, "--strip-debug -j16 src --in-place"));
    assert_eq!(sandbox.read("src/2.spv"), preamble);
}

#[test]
fn a_huge_id_takes_no_memory() {
    let sandbox = Sandbox::new();
    let mut module = IrContext::from_bytes(SHADER).unwrap();
    let step = (MAX_ID_BOUND - 100_000) / module.id_bound();
    module.renumber_ids(|id| Id::new(id.get() * step));
    sandbox.write("sparse.spv", module.to_bytes().unwrap());
    let run = |input: &str| {
        let arguments = format!("--max-id-bound={MAX_ID_BOUND} -O --compact-ids {input} -o -");
        Ran::expecting(0, &mut sandbox.limited(LITTLE_MEMORY, &arguments)).stdout
    };
    assert_eq!(run("sparse.spv"), run("in.spv"));
}
