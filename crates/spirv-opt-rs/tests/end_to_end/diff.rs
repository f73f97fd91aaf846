//! `spirv-diff-rs`, and the optimizer's flags that show diffs.

use crate::sandbox::{ASSEMBLY, Ran, SHADER, Sandbox, binary};
use std::process::Command;

/// A folder in which `before.spv` has a variable that `after.spvasm` lacks.
fn sandbox() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("before.spv", binary(ASSEMBLY));
    sandbox.write("after.spvasm", ASSEMBLY.split("%state").next().unwrap());
    sandbox
}

#[track_caller]
fn differ(code: i32, sandbox: &Sandbox, arguments: &str) -> Ran {
    let mut command = Command::new(env!("CARGO_BIN_EXE_spirv-diff-rs"));
    Ran::expecting(code, command.current_dir(sandbox.path("")).args(arguments.split(' ')))
}

#[test]
fn each_flag_shapes_the_output() {
    let sandbox = sandbox();
    for (flags, expected) in [
        ("--no-color --color", " ; Schema: 0\n                OpCapability Shader\n"),
        ("--no-color --color", "\n-          %4 = OpVariable %2 Private %3\n"),
        ("--color --no-indent", "\x1b[31m-%4 = OpVariable %2 Private %3\x1b[0m\n"),
        ("-U 0 --no-indent", "@@ module scope @@\n-%4 = "),
        ("-U1 --no-indent --friendly-names", "@@\n %uint_7 = OpConstant %uint 7\n-%4 = "),
        ("--stat", "-1       +0  total\n"),
        ("--with-id-map", "   3 ->    3 [Constant]\n"),
    ] {
        let ran = differ(0, &sandbox, &format!("{flags} before.spv after.spvasm"));
        assert!(ran.text().contains(expected), "{flags}: {}", ran.text());
    }
    assert!(!differ(0, &sandbox, "--no-header before.spv after.spvasm").text().contains(';'));
}

#[test]
fn the_exit_code_tells_a_difference_only_when_asked() {
    let sandbox = sandbox();
    differ(0, &sandbox, "before.spv after.spvasm");
    differ(1, &sandbox, "--exit-code before.spv after.spvasm");
    sandbox.run("--compact-ids in.spv -o compact.spv");
    assert_ne!(sandbox.read("compact.spv"), SHADER);
    differ(0, &sandbox, "--exit-code in.spv compact.spv");
}

/// An exported function of `%x` that returns the result of `op`.
fn library(op: &str) -> String {
    format!(
        "OpCapability Shader\nOpCapability Linkage\nOpMemoryModel Logical GLSL450
         OpDecorate %f LinkageAttributes \"f\" Export
         %float = OpTypeFloat 32  %two = OpConstant %float 2  %type = OpTypeFunction %float %float
         %tenth = OpConstant %float 0.1  %ten = OpConstant %float 10
         %f = OpFunction %float None %type  %x = OpFunctionParameter %float  %entry = OpLabel
         %y = {op}  OpReturnValue %y  OpFunctionEnd"
    )
}

#[test]
fn behavior_is_compared_by_running_both_modules() {
    let sandbox = sandbox();
    for (name, op) in [
        ("divided", "OpFDiv %float %x %ten"),
        ("scaled", "OpFMul %float %x %tenth"),
        ("doubled", "OpFMul %float %x %two"),
        ("invalid", "OpIAdd %float %x %two"),
    ] {
        sandbox.write(&format!("{name}.spvasm"), library(op));
    }
    for (code, arguments, expected) in [
        (0, "--exit-code divided.spvasm scaled.spvasm", "no difference in "),
        (1, "--exit-code --strict-float divided.spvasm scaled.spvasm", "differs: "),
        (0, "divided.spvasm doubled.spvasm", "differs: entry point \"f\""),
        (1, "--exit-code divided.spvasm doubled.spvasm", "differs: entry point \"f\""),
        (1, "--exit-code divided.spvasm invalid.spvasm", "differs: invalid.spvasm is not valid"),
        (0, "--exit-code before.spv after.spvasm", "inconclusive: "),
    ] {
        let ran = differ(code, &sandbox, &format!("--behavior {arguments}"));
        assert!(ran.text().starts_with(expected), "{arguments}: {}", ran.text());
    }
    let ran = differ(2, &sandbox, "--behavior invalid.spvasm divided.spvasm");
    assert!(ran.stderr.starts_with("error: invalid.spvasm: "), "{}", ran.stderr);
}

#[test]
fn statistics_show_a_new_version() {
    let sandbox = sandbox();
    sandbox.write("old.spvasm", format!("; Version: 1.3\n{ASSEMBLY}"));
    let ran = differ(1, &sandbox, "--stat --exit-code old.spvasm before.spv");
    assert_eq!(ran.text(), "    -1.3     +1.6  version\n      -0       +0  total\n");
}

#[test]
fn trouble_is_named_and_exits_with_2() {
    let sandbox = sandbox();
    sandbox.write("short.spv", &SHADER[..12]);
    sandbox.write("bad.spvasm", "OpNop\nOpFrob");
    for (arguments, expected) in [
        ("in.spv missing.spv", "missing.spv: cannot read it"),
        ("short.spv in.spv", "short.spv: word 3: the header is cut off"),
        ("in.spv bad.spvasm", "bad.spvasm: line 2, column 1: unknown opcode"),
        ("in.spv", "name two modules, not 1"),
        ("- -", "only one module can be -"),
        ("--no-colour in.spv in.spv", "did you mean --no-color?"),
        ("-u in.spv in.spv", "did you mean -U?"),
        ("--stat -U 3 in.spv in.spv", "does not go with -U"),
        ("--friendly-names --stat in.spv in.spv", "does not go with --friendly-names"),
        ("--stat --color in.spv in.spv", "does not go with --color"),
        ("--behavior --stat in.spv in.spv", "does not go with --stat"),
        ("--strict-float in.spv in.spv", "needs --behavior"),
        ("-U in.spv in.spv", "is not a number"),
    ] {
        let ran = differ(2, &sandbox, arguments);
        assert!(ran.stderr.contains(expected) && ran.stdout.is_empty(), "{}", ran.stderr);
    }
}

#[test]
fn print_changes_shows_the_passes_that_changed_something() {
    let passes = "--eliminate-dead-functions --eliminate-dead-variables";
    let ran = sandbox().run(&format!("--print-changes {passes} before.spv -o out.spv"));
    assert!(ran.stderr.starts_with("; pass eliminate-dead-variables: -1 +0 instructions\n@@"));
    assert!(ran.stderr.ends_with("%4 = OpVariable %_ptr_Private_uint Private %uint_7\n"));

    let ran = sandbox().run("--print-changes --compact-ids in.spv -o out.spv");
    assert_eq!(ran.stderr, "; pass compact-ids: only ids or order changed\n");
}

#[test]
fn the_report_has_every_pass_and_escapes_the_names() {
    let sandbox = sandbox();
    let named = ASSEMBLY.replace("%uint =", "OpName %state \"</pre><script>\"\n%uint =");
    sandbox.write("a&b.spv", binary(&named));
    sandbox.run("--eliminate-dead-functions --strip-debug --report=out.html a&b.spv -o out.spv");
    let page = String::from_utf8(sandbox.read("out.html")).unwrap();
    let sizes = format!("From {} to {} bytes", binary(&named).len(), binary(ASSEMBLY).len());
    for expected in ["<h1>a&amp;b.spv", &sizes, ">eliminate-dead-functions<", "&lt;script&gt;"] {
        assert!(page.contains(expected), "{expected} is not in {page}");
    }
    assert_eq!((page.matches("<details>").count(), page.matches("<script").count()), (1, 0));
}

#[test]
fn a_run_that_fails_is_reported_with_its_error() {
    let sandbox = sandbox();
    sandbox.write("invalid.spv", binary(&ASSEMBLY.replace("Private %seed", "Private %missing")));
    sandbox.refuse("--strip-debug --report=out.html invalid.spv -o out.spv", "error");
    assert!(String::from_utf8(sandbox.read("out.html")).unwrap().contains("<p class=\"failure\">"));
}

#[test]
fn changes_are_shown_for_one_module_and_a_report_is_a_page() {
    let sandbox = sandbox();
    sandbox.refuse("--report in.spv", "does not end in .html");
    for flag in ["--report=out.html", "--print-changes"] {
        sandbox.refuse(&format!("{flag} --out-dir out in.spv before.spv"), "takes one module");
    }
}
