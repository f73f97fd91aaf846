//! Many modules in one run.

use crate::sandbox::{ASSEMBLY, OTHER_SHADER, SHADER, Sandbox, binary, stripped};

fn tree() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("src/a.spv", SHADER);
    sandbox.write("src/deep/a.spv", OTHER_SHADER);
    sandbox.write("src/notes.txt", "not a module");
    sandbox
}

#[test]
fn a_folder_keeps_its_shape_on_any_number_of_threads() {
    let sandbox = tree();
    for (threads, out) in [("-j1", "one"), ("-j 8", "eight"), ("", "all")] {
        let ran = sandbox.run(&format!("--strip-debug src {threads} --out-dir {out}"));
        assert_eq!((ran.text(), &*ran.stderr), ("", ""));
        assert_eq!(sandbox.files(out), ["a.spv", "deep/a.spv"]);
        assert_eq!(sandbox.read(&format!("{out}/a.spv")), stripped(SHADER));
        assert_eq!(sandbox.read(&format!("{out}/deep/a.spv")), stripped(OTHER_SHADER));
    }
}

#[test]
fn listed_files_keep_their_relative_paths() {
    let sandbox = tree();
    sandbox.write("with space.spvasm", ASSEMBLY);
    sandbox.write("list", "\u{feff}# Shaders\r\n./src/a.spv \r\n\r\nwith space.spvasm\r\n");
    sandbox.run("@list src/deep/a.spv --out-dir out");
    assert_eq!(sandbox.files("out"), ["src/a.spv", "src/deep/a.spv", "with space.spv"]);
    assert_eq!(sandbox.read("out/with space.spv"), binary(ASSEMBLY));
}

#[test]
fn no_output_leaves_the_output_folder() {
    let sandbox = tree();
    sandbox.run("src/../in.spv --out-dir out");
    assert_eq!(sandbox.files("out"), ["in.spv"]);
}

#[test]
fn in_place_optimizes_each_file_once_however_often_it_is_named() {
    let sandbox = tree();
    let ran = sandbox.run("--strip-debug --in-place --stats=json src src/a.spv ./src/deep");
    assert_eq!(ran.json()["modules"].as_array().unwrap().len(), 2);
    assert_eq!(sandbox.read("src/deep/a.spv"), stripped(OTHER_SHADER));
    assert_eq!(sandbox.files("src"), ["a.spv", "deep/a.spv", "notes.txt"]);
}

#[test]
fn a_plan_that_would_lose_a_file_is_refused_before_any_work() {
    let sandbox = tree();
    sandbox.write("text.spvasm", ASSEMBLY);
    let before = sandbox.files("");
    sandbox.refuse("src src/deep --out-dir out", "would both be written to");
    sandbox.refuse("--strip-debug src --out-dir src", "would be overwritten");
    sandbox.refuse("--strip-debug src text.spvasm --in-place", "cannot turn text into binary");
    sandbox.refuse("--out-dir out", "no input");
    assert_eq!(sandbox.files(""), before);
    assert_eq!(sandbox.read("src/a.spv"), SHADER);
}

#[test]
fn in_place_keeps_a_text_whatever_it_is_called() {
    let sandbox = tree();
    sandbox.write("src/text.spv", ASSEMBLY);
    sandbox.refuse("--strip-debug --in-place src", "text.spv: --in-place cannot turn text");
    assert_eq!(sandbox.read("src/text.spv"), ASSEMBLY.as_bytes());
    assert_eq!(sandbox.read("src/a.spv"), stripped(SHADER));
}

#[test]
fn earlier_results_inside_the_input_folder_are_not_inputs() {
    let sandbox = tree();
    sandbox.run("src --out-dir src/out");
    sandbox.run("src --out-dir src/out");
    assert_eq!(sandbox.files("src/out"), ["a.spv", "deep/a.spv"]);
}

#[test]
fn bad_files_are_named_in_order_and_do_not_stop_the_rest() {
    let sandbox = tree();
    sandbox.write("src/bad.spv", "");
    let ran = sandbox.refuse("gone.spv src --out-dir out", "error: 2 of 4 modules failed");
    let names: Vec<_> = ran.stderr.lines().filter_map(|line| line.split(": ").nth(1)).collect();
    assert!(names[0] == "gone.spv" && names[1].ends_with("bad.spv"), "{names:?}");
    assert_eq!(sandbox.files("out"), ["a.spv", "deep/a.spv"]);
}

#[test]
fn statistics_have_sizes_passes_and_errors() {
    let sandbox = tree();
    let arguments = "--strip-debug --strip-debug --stats=json src gone.spv --out-dir out";
    let stats = sandbox.refuse(arguments, "gone.spv").json();
    let (first, total) = (&stats["modules"][0], &stats["total"]);
    assert_eq!(first["bytes_before"], SHADER.len());
    assert_eq!(first["bytes_after"], stripped(SHADER).len());
    assert_eq!(first["passes"][1]["name"], "strip-debug");
    assert!(stats["modules"][2]["error"].as_str().unwrap().contains("cannot read"));
    assert_eq!(total["bytes_before"], SHADER.len() + OTHER_SHADER.len());
    assert_eq!(total["passes"].as_array().unwrap().len(), 1);

    // Tools depend on these names.
    for (object, fields) in [
        (&stats, "modules total"),
        (first, "bytes_after bytes_before input output passes"),
        (&first["passes"][0], "name seconds"),
        (&stats["modules"][2], "error input"),
        (total, "bytes_after bytes_before passes"),
    ] {
        assert!(object.as_object().unwrap().keys().eq(fields.split(' ')), "{object}");
    }
}

#[cfg(unix)]
#[test]
fn an_interrupted_run_leaves_only_whole_files() {
    use crate::sandbox::Ran;
    use std::process::{Command, Stdio};

    // The pipe comes last, being the smallest, and holds the run up until the signal.
    let sandbox = tree();
    let pipe = sandbox.path("pipe.spv");
    Ran::expecting(0, Command::new("mkfifo").arg(&pipe));
    let run =
        sandbox.command("-j1 src pipe.spv --out-dir out").stderr(Stdio::piped()).spawn().unwrap();
    let _held_open = std::fs::File::create(pipe).unwrap();
    Ran::expecting(0, Command::new("sh").args(["-c", &format!("kill -TERM {}", run.id())]));

    let ended = run.wait_with_output().unwrap();
    assert_eq!((ended.status.code(), &*ended.stderr), (Some(1), &b"error: interrupted\n"[..]));
    assert_eq!(sandbox.files("out"), ["a.spv", "deep/a.spv"]);
    assert_eq!(sandbox.read("out/a.spv"), SHADER);
}
