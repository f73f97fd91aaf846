//! Where one module's output goes.

use crate::sandbox::{Ran, SHADER, Sandbox, stripped};
use std::fs::File;

#[test]
fn the_default_output_is_beside_the_input_and_is_announced() {
    let sandbox = Sandbox::new();
    let ran = sandbox.run("--strip-debug in.spv");
    assert_eq!(sandbox.read("in.opt.spv"), stripped(SHADER));
    assert_eq!(sandbox.read("in.spv"), SHADER);
    assert_eq!(ran.stderr.lines().count(), 1);
    assert!(ran.stderr.starts_with("wrote in.opt.spv"), "{}", ran.stderr);
}

#[test]
fn stages_of_one_name_get_outputs_of_their_own() {
    let sandbox = Sandbox::new();
    for name in ["in.vert", "in.frag"] {
        sandbox.write(name, SHADER);
        sandbox.run(name);
    }
    assert_eq!(
        sandbox.files(""),
        ["in.frag", "in.frag.opt.spv", "in.spv", "in.vert", "in.vert.opt.spv"]
    );
}

#[test]
fn statistics_name_standard_input_with_a_dash() {
    let sandbox = Sandbox::new();
    let mut command = sandbox.command("--stats=json -o out.spv");
    command.stdin(File::open(sandbox.path("in.spv")).unwrap());
    assert_eq!(Ran::expecting(0, &mut command).json()["modules"][0]["input"], "-");
}

#[test]
fn a_named_output_is_written_silently_even_over_the_input() {
    let sandbox = Sandbox::new();
    let ran = sandbox.run("--strip-debug in.spv -o in.spv");
    assert_eq!((ran.text(), &*ran.stderr), ("", ""));
    assert_eq!(sandbox.read("in.spv"), stripped(SHADER));
    assert_eq!(sandbox.files(""), ["in.spv"]);
}

#[test]
fn standard_input_gives_standard_output() {
    let sandbox = Sandbox::new();
    for arguments in ["--strip-debug", "--strip-debug -", "--strip-debug - -o -"] {
        let input = File::open(sandbox.path("in.spv")).unwrap();
        let ran = Ran::expecting(0, sandbox.command(arguments).stdin(input));
        assert_eq!(ran.stdout, stripped(SHADER));
    }
}

#[test]
fn an_unwritable_output_is_named() {
    let sandbox = Sandbox::new();
    sandbox.write("folder/kept", "");
    let ran = sandbox.refuse("in.spv -o missing/out.spv", "cannot write missing/out.spv");
    assert!(!ran.stderr.contains(".tmp"), "{}", ran.stderr);
    sandbox.refuse("in.spv -o folder", "cannot write folder");
    assert_eq!(sandbox.files(""), ["folder/kept", "in.spv"]);
}

#[cfg(unix)]
mod unix {
    use super::*;
    use std::fs::{self, Permissions};
    use std::os::unix::fs::{PermissionsExt, symlink};

    #[test]
    fn links_are_followed_even_to_nothing() {
        let sandbox = Sandbox::new();
        sandbox.write("real/old.spv", "old");
        for target in ["old.spv", "new.spv"] {
            let link = format!("real/link-to-{target}");
            symlink(target, sandbox.path(&link)).unwrap();
            sandbox.run(&format!("in.spv -o {link}"));
            assert!(sandbox.path(&link).is_symlink());
            assert_eq!(sandbox.read(&format!("real/{target}")), SHADER);
        }
        symlink("cycle", sandbox.path("cycle")).unwrap();
        sandbox.refuse("in.spv -o cycle", "symbolic links");
    }

    #[test]
    fn permissions_are_kept_or_are_those_of_any_new_file() {
        let sandbox = Sandbox::new();
        let mode = |name| sandbox.path(name).metadata().unwrap().permissions().mode() & 0o777;
        sandbox.run("in.spv -o out.spv");
        assert_eq!(mode("out.spv"), mode("in.spv"));
        fs::set_permissions(sandbox.path("out.spv"), Permissions::from_mode(0o640)).unwrap();
        sandbox.run("in.spv -o out.spv");
        assert_eq!(mode("out.spv"), 0o640);
    }

    #[test]
    fn what_is_not_a_regular_file_is_written_to_and_not_replaced() {
        let sandbox = Sandbox::new();
        let pipe = sandbox.path("pipe");
        Ran::expecting(0, std::process::Command::new("mkfifo").arg(&pipe));
        let reader = std::thread::spawn(|| fs::read(pipe).unwrap());
        sandbox.run("in.spv -o pipe");
        assert!(!sandbox.path("pipe").is_file());
        assert_eq!(reader.join().unwrap(), SHADER);

        assert_eq!(sandbox.run("in.spv -o /dev/fd/1").stdout, SHADER);
    }
}
