//! How arguments are read, and the flags that report.

use crate::sandbox::{ASSEMBLY, Ran, SHADER, Sandbox, stripped};
use spirv_opt_rs::TargetEnv;

#[test]
fn passes_run_in_order_and_may_repeat() {
    let sandbox = Sandbox::new();
    sandbox.write("a.spvasm", ASSEMBLY);
    let keeps_constant = |flags: &str| {
        sandbox.run(&format!("{flags} a.spvasm --emit=text -o -")).text().contains("OpConstant")
    };
    assert!(keeps_constant("--eliminate-dead-const --eliminate-dead-variables"));
    assert!(!keeps_constant(
        "--eliminate-dead-const --eliminate-dead-variables --eliminate-dead-const"
    ));
}

#[test]
fn a_required_argument_follows_a_space_or_an_equals_sign() {
    let sandbox = Sandbox::new();
    let joined = sandbox.run("--switch-descriptorset=1:5 in.spv -o -").stdout;
    assert_ne!(joined, SHADER);
    assert_eq!(sandbox.run("--switch-descriptorset 1:5 in.spv -o -").stdout, joined);
}

#[test]
fn misuse_is_explained() {
    let sandbox = Sandbox::new();
    for (arguments, message) in [
        ("--compact-id in.spv", "unknown flag --compact-id; did you mean --compact-ids?"),
        ("-skip-validaton in.spv", "did you mean --skip-validation?"),
        ("-O3 in.spv", "did you mean -O?"),
        ("-V", "unknown flag -V; see --help"),
        ("--compact-ids=1 in.spv", "--compact-ids: it takes no argument"),
        ("in.spv -o", "-o: it needs FILE"),
        ("in.spv -o ''", "-o: it needs FILE"),
        ("in.spv -o --strip-debug", "-o: it needs FILE"),
        ("in.spv --out-dir --stats=json", "--out-dir: it needs FOLDER"),
        ("in.spv --out-dir -", "a batch cannot write to standard output"),
        ("in.spv -o a --in-place", "give only one of"),
        ("in.spv in.spv", "--out-dir"),
        (". -o a", "--out-dir"),
        ("--emit=html in.spv", "neither binary nor text"),
        ("-j0 --in-place in.spv", "not a positive number"),
        ("--max-id-bound=9 in.spv", "from 4194303 to 67108864"),
        ("--max-id-bound=67108865 in.spv", "from 4194303 to 67108864"),
        ("--target-env=vulkan9 in.spv", "vulkan1.1spv1.4"),
    ] {
        sandbox.refuse(arguments, message);
    }
    assert_eq!(sandbox.files(""), ["in.spv"]);
}

#[test]
fn a_double_dash_ends_the_flags() {
    let sandbox = Sandbox::new();
    sandbox.write("-O", SHADER);
    assert_eq!(sandbox.run("-o - -- -O").stdout, SHADER);
}

#[test]
fn the_target_environment_limits_and_sets_the_version() {
    let sandbox = Sandbox::new();
    sandbox.refuse("--target-env vulkan1.0 in.spv", "SPIR-V 1.3, but vulkan1.0 accepts");
    sandbox.run("--target-env=vulkan1.1 in.spv");

    sandbox.write("a.spvasm", ASSEMBLY);
    for (env, minor) in [("vulkan1.1spv1.4", 4), ("opencl2.2embedded", 2), ("opengl4.5", 0)] {
        let module = sandbox.run(&format!("--target-env={env} a.spvasm -o -")).stdout;
        assert_eq!(module[4..8], [0, minor, 1, 0]);
    }
}

#[test]
fn a_file_of_flags_stands_where_it_is_named() {
    let sandbox = Sandbox::new();
    let config = "\u{feff}# Release\r--strip-debug\t--switch-descriptorset \"1:5\" # moved \r\n";
    sandbox.write("flags.cfg", config);
    assert_eq!(
        sandbox.run("-Oconfig=flags.cfg --switch-descriptorset=5:6 in.spv -o -").stdout,
        sandbox.run("--strip-debug --switch-descriptorset=1:6 in.spv -o -").stdout
    );

    sandbox.write("flags.cfg", "-Oconfig=flags.cfg");
    sandbox.refuse("-Oconfig=flags.cfg in.spv", "cannot name another");
    sandbox.write("flags.cfg", "--strip-debg");
    sandbox.refuse("-Oconfig=flags.cfg in.spv", "flags.cfg: unknown flag --strip-debg");
    sandbox.refuse("-Oconfig=gone.cfg in.spv", "gone.cfg: cannot read it");
}

#[test]
fn a_file_of_flags_has_quotes_but_no_escapes() {
    let sandbox = Sandbox::new();
    sandbox.write("flags.cfg", r##"--out-dir=out\"é #1"/"it's"#2 # it's a comment"##);
    sandbox.run("-Oconfig=flags.cfg in.spv");
    assert_eq!(sandbox.read(r"out\é #1/it's#2/in.spv"), SHADER);

    sandbox.write("flags.cfg", "-O\n-o 'a");
    sandbox.refuse("-Oconfig=flags.cfg in.spv", "line 2: a quote is not closed");
}

#[test]
fn help_and_completions_have_every_flag() {
    let sandbox = Sandbox::new();
    for request in ["-h", "--help", "--completions bash", "--completions zsh", "--completions fish"]
    {
        let ran = sandbox.run(request);
        for name in spirv_opt_rs::flags().map(|flag| flag.name()).chain(["--out-dir"]) {
            assert!(ran.text().contains(name.trim_start_matches('-')), "{request} lacks {name}");
        }
    }
    let bash = sandbox.run("--completions bash");
    assert!(TargetEnv::all().all(|env| bash.text().contains(&env.to_string())));
}

#[test]
fn no_two_flags_share_a_name() {
    let help = Sandbox::new().run("-h");
    let synopses = help.text().lines().filter(|line| line.starts_with("  -"));
    let mut seen = std::collections::BTreeSet::new();
    for name in synopses.filter_map(|line| line.trim().split([' ', '=', '[']).next()) {
        assert!(seen.insert(name), "{name} is listed twice");
    }
    assert!(seen.contains("--compact-ids"));
}

#[test]
fn the_version_is_printed() {
    let expected = format!("spirv-opt-rs {}\n", env!("CARGO_PKG_VERSION"));
    assert_eq!(Sandbox::new().run("--version").text(), expected);
}

#[test]
fn reports_leave_standard_output_to_the_module() {
    let sandbox = Sandbox::new();
    let report = |flag: &str, log: &str| {
        let mut command = sandbox.command(&format!("--strip-debug {flag} in.spv -o -"));
        let ran = Ran::expecting(0, command.env("RUST_LOG", log));
        assert_eq!(ran.stdout, stripped(SHADER));
        ran.stderr
    };
    assert_eq!(report("", ""), "");
    assert!(report("", "debug").contains("strip-debug: changed"));
    assert!(report("--verify", "").starts_with("verify: in.spv: no difference in "));
    assert!(report("--time-report", "").contains("  strip-debug\n"));
    assert!(report("--stats", "").contains(&format!(" {} ", stripped(SHADER).len())));

    let listing = report("--print-all", "");
    let (before, after) = listing.split_once("; IR after last pass\n").unwrap();
    assert!(before.starts_with("; IR before pass strip-debug\n") && before.contains("OpName"));
    assert!(after.contains("OpFunction") && !after.contains("OpName"));
}

#[test]
fn statistics_without_passes_have_no_table_of_times() {
    let ran = Sandbox::new().run("--stats in.spv -o out.spv");
    assert!(ran.text().ends_with("+0.0%  in.spv\n"), "{}", ran.text());
}
