//! Bad input gets one error that names the file and the place, and nothing is written.

use crate::sandbox::{ASSEMBLY, SHADER, Sandbox, binary, with_unknown_opcode, words};
use spirv_opt_rs::{Op, Optimizer};

#[track_caller]
fn assert_refused(contents: &[u8], message: &str) {
    let sandbox = Sandbox::new();
    sandbox.write("bad.spv", contents);
    sandbox.write("out.spv", "earlier output");
    let ran = sandbox.refuse("--compact-ids bad.spv -o out.spv", message);
    assert!(ran.stderr.starts_with("error: bad.spv: "), "{}", ran.stderr);
    assert_eq!(ran.stderr.matches("error:").count(), 1, "{}", ran.stderr);
    assert_eq!(sandbox.read("out.spv"), b"earlier output");
    assert_eq!(sandbox.files(""), ["bad.spv", "in.spv", "out.spv"]);
}

#[test]
fn what_is_not_a_whole_module_is_refused() {
    assert_refused(b"", "word 0: the input is empty");
    assert_refused(b"#version 450\nvoid main() {}\n", "word 0: not SPIR-V");
    assert_refused(&[0xFF; 64], "word 0: not SPIR-V");
    assert_refused(&SHADER[..12], "word 3: the header is cut off");
    assert_refused(&SHADER[..24], "word 5: the module is cut off");
    assert_refused(&SHADER[..30], "word 7: the module is cut off");
    assert_refused(&SHADER[..SHADER.len() - 4], "OpFunctionEnd");
}

#[test]
fn a_module_that_is_cut_off_between_instructions_says_so() {
    let words = words(SHADER);
    let ends = std::iter::successors(Some(5), |at| Some(at + (words.get(*at)? >> 16) as usize));
    let ends: Vec<usize> = ends.take_while(|end| *end < words.len()).collect();
    let follows_function = |end: &&usize| words[**end] & 0xFFFF == u32::from(Op::Function);
    for &end in
        ends[..6].iter().chain(ends.iter().step_by(41)).chain(ends.iter().filter(follows_function))
    {
        let error = Optimizer::new().optimize_words(&words[..end]).unwrap_err();
        assert!(error.message().contains("cut off"), "{error}");
        assert_eq!(error.word_offset(), Some(end));
    }
    let misspelled = ASSEMBLY.replace("%uint = ", "OpName %typo \"\"\n%uint = ");
    assert_refused(&binary(&misspelled), "is not defined");
}

#[test]
fn a_huge_id_bound_is_refused() {
    let module = [&SHADER[..12], &4_000_000_000_u32.to_le_bytes(), &SHADER[16..]].concat();
    assert_refused(&module, "word 3: the id bound 4000000000");
}

#[test]
fn the_id_bound_limit_can_be_raised() {
    let sandbox = Sandbox::new();
    sandbox.write("in.spv", [&SHADER[..12], &5_000_000_u32.to_le_bytes(), &SHADER[16..]].concat());
    sandbox.refuse("in.spv -o -", "the id bound 5000000");
    for limit in [5_000_000, spirv_opt_rs::MAX_ID_BOUND] {
        let ran = sandbox.run(&format!("--max-id-bound={limit} in.spv -o -"));
        assert_eq!(ran.stdout, sandbox.read("in.spv"));
    }
}

#[test]
fn an_unknown_opcode_is_refused_unless_passed_through() {
    let module = with_unknown_opcode();
    assert_refused(&module, &format!("word {}: ", SHADER.len() / 4));

    let sandbox = Sandbox::new();
    sandbox.write("new.spv", &module);
    let ran = sandbox.run("--strip-debug --pass-through-unknown new.spv -o -");
    assert_eq!(ran.stdout, module);
    assert!(ran.stderr.starts_with("warning: new.spv: left unoptimized"), "{}", ran.stderr);
    for flag in ["--emit=text", "--report=page.html", "--link-stages"] {
        let arguments = format!("--pass-through-unknown {flag} new.spv --out-dir out");
        sandbox.refuse(&arguments, "it cannot be passed through");
    }

    sandbox.write("cut.spv", &SHADER[..24]);
    sandbox.refuse("--pass-through-unknown cut.spv -o -", "cut off");
}

#[test]
fn an_invalid_module_is_refused_unless_validation_is_skipped() {
    let module = binary(&ASSEMBLY.replace("Private %seed", "Private %missing"));
    assert_refused(&module, "OpVariable");

    let sandbox = Sandbox::new();
    sandbox.write("in.spv", &module);
    assert_eq!(sandbox.run("--skip-validation in.spv -o -").stdout, module);
}

#[test]
fn a_file_over_the_limit_is_refused_unread() {
    let sandbox = Sandbox::new();
    let sparse = std::fs::File::create(sandbox.path("huge.spv")).unwrap();
    sparse.set_len(spirv_opt_rs::MAX_MODULE_BYTES as u64 + 4).unwrap();
    sandbox.refuse("huge.spv", "huge.spv: it is over the limit of 1024 MiB");
}

#[test]
fn a_missing_file_is_named_without_its_control_characters() {
    Sandbox::new().refuse("'gone\u{1b}[2J.spv'", r"error: gone\u{1b}[2J.spv: cannot read it");
}

#[test]
fn a_file_name_cannot_start_a_line() {
    for arguments in ["'a\nb.spv'", "'a\nb.spv' --out-dir out", "'@a\nb.spv' --in-place"] {
        Sandbox::new().refuse(arguments, r"error: a\nb.spv: cannot read it");
    }
}

#[test]
fn faults_in_text_have_their_line() {
    let sandbox = Sandbox::new();
    sandbox.write("a.spvasm", "OpCapability Shader\n  OpNonsense\n");
    sandbox.refuse("a.spvasm", "a.spvasm: line 2, column 3");
    sandbox.write("a.hex", "0x07230203,\n0x0001000g");
    sandbox.refuse("a.hex", "a.hex: line 2: 0x0001000g is not a hexadecimal value");
}
