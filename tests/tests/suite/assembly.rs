//! The assembler and the disassembler.

use spirv_opt_core::{IrContext, Version};
use spirv_opt_text::{Assembler, Disassembler, assemble, disassemble};

const SYNTAX: &str = include_str!("../../fixtures/syntax.spvasm");

fn parse(text: &str) -> IrContext {
    IrContext::from_words(assemble(text).unwrap()).unwrap()
}

fn plain() -> Disassembler {
    Disassembler::new().header(false).indent(false)
}

/// The words of the literal `value` of the type `ty`, and how the disassembler spells them.
fn literal(ty: &str, value: &str) -> (Vec<u32>, String) {
    let ctx = parse(&format!("%1 = {ty} %2 = OpConstant %1 {value}"));
    let constant = ctx.instructions().last().unwrap();
    let text = ctx.display(constant).to_string().replace("%2 = OpConstant %1 ", "");
    (ctx.operands(constant).to_vec(), text)
}

#[test]
fn literals_have_the_right_words_and_spelling() {
    let cases: &[(&str, &str, &[u32], &str)] = &[
        ("OpTypeInt 32 0", "0xFFFFFFFF", &[u32::MAX], "4294967295"),
        ("OpTypeInt 32 0", "010", &[8], "8"),
        ("OpTypeInt 8 1", "-128", &[0xFFFF_FF80], "-128"),
        ("OpTypeInt 16 1", "0xffff", &[u32::MAX], "-1"),
        ("OpTypeInt 16 0", "!0x10000", &[0x1_0000], "!0x10000"),
        ("OpTypeInt 64 1", "-4294967296", &[0, u32::MAX], "-4294967296"),
        ("OpTypeFloat 32", "0.1", &[0x3DCC_CCCD], "0.1"),
        ("OpTypeFloat 32", "-0.0", &[0x8000_0000], "-0"),
        ("OpTypeFloat 32", "1e30", &[0x7149_F2CA], "1e30"),
        ("OpTypeFloat 32", "1.5e-45", &[1], "0x1p-149"),
        ("OpTypeFloat 32", "0x1.8p+128", &[0x7FC0_0000], "0x1.8p+128"),
        ("OpTypeFloat 32", "0x.00000000000000000008p77", &[0x3F80_0000], "1"),
        ("OpTypeFloat 64", "-2.5", &[0, 0xC004_0000], "-2.5"),
        ("OpTypeFloat 16", "65504", &[0x7BFF], "0x1.ffcp+15"),
        ("OpTypeFloat 16 BFloat16KHR", "1.5", &[0x3FC0], "0x1.8p+0"),
        ("OpTypeFloat 8 Float8E4M3EXT", "256", &[0x78], "0x1p+8"),
        ("OpTypeFloat 8 Float8UnsignedE8M0EXT", "2", &[128], "0x1p+1"),
        ("OpTypeFloat 8 MXInt8EXT", "-1.5", &[0xA0], "-0x1.8p+0"),
        ("OpTypeFloat 8 MXInt8EXT", "-2", &[0x80], "!0x80"),
    ];
    for (ty, value, words, spelling) in cases {
        assert_eq!(literal(ty, value), (words.to_vec(), spelling.to_string()), "{ty} {value}");
    }
}

#[test]
fn any_float_survives_as_text() {
    let mut random = fastrand::Rng::with_seed(2);
    let formats =
        ["64", "32", "16", "16 BFloat16KHR", "8 Float8E5M2EXT", "8 Float8UnsignedE8M0EXT"];
    for format in formats {
        let ty = format!("OpTypeFloat {format}");
        let width: u32 = format.split(' ').next().unwrap().parse().unwrap();
        for _ in 0..2000 {
            let words = (0..width.div_ceil(32)).map(|_| random.u32(..) >> (32 - width.min(32)));
            let raw: Vec<String> = words.map(|word| format!("!{word}")).collect();
            let (words, spelling) = literal(&ty, &raw.join(" "));
            assert_eq!(literal(&ty, &spelling).0, words, "{ty} {spelling}");
        }
    }
}

#[test]
fn disassembly_assembles_to_the_same_words() {
    let mut ctx = parse(SYNTAX);
    let raw = Disassembler::new().raw_ids(true).disassemble(&ctx);
    assert_eq!(assemble(&raw), assemble(SYNTAX));

    let mut friendly = parse(&disassemble(&ctx));
    friendly.compact_ids();
    ctx.compact_ids();
    assert_eq!(friendly.to_words(), ctx.to_words());
}

#[test]
fn operands_are_spelled_as_in_the_specification() {
    let text = plain().disassemble(&parse(SYNTAX));
    for expected in [
        r#" = OpString "C:\\shaders\\\"größe\".comp; not a comment""#,
        "OpExecutionMode %main_vf4_ LocalSize 8 16 8\n",
        " = OpLoad %v3uint %gl_GlobalInvocationID Aligned|MakePointerVisible 16 %_7\n",
        " FMax %float_0_1 %float_n0\n",
        " VectorShuffle ",
        "%_7_0 = OpConstant %long -9223372036854775808\n",
        " 4294967296 %",
        "%_ptr_Input_v3uint = OpTypePointer Input %v3uint\n",
    ] {
        assert!(text.contains(expected), "{expected} is not in\n{text}");
    }
}

#[test]
fn strings_that_text_cannot_hold_become_raw_words() {
    for text in
        ["OpEntryPoint Vertex %1 !0xff %2\n", "OpName %1 !0x4a325b1b !0x0\n", "OpName %1 !0x9bc2\n"]
    {
        assert_eq!(plain().raw_ids(true).disassemble(&parse(text)), text);
    }
}

#[test]
fn the_default_layout_has_a_header_and_aligned_opcodes() {
    let expected = "; SPIR-V\n; Version: 1.6\n; Generator: 0; 0\n; Bound: 8\n; Schema: 0
               OpCapability Shader
       %void = OpTypeVoid\n";
    assert_eq!(disassemble(&parse("OpCapability Shader %7 = OpTypeVoid")), expected);
}

#[test]
fn numbers_are_kept_and_names_fill_the_gaps() {
    let text = "%a = OpTypeStruct %b %1 %c %3 %007";
    let spell = |assembler: Assembler| {
        plain()
            .raw_ids(true)
            .disassemble(&IrContext::from_words(assembler.assemble(text).unwrap()).unwrap())
    };
    assert_eq!(spell(Assembler::new()), "%2 = OpTypeStruct %4 %1 %5 %3 %6\n");
    assert_eq!(
        spell(Assembler::new().keep_numeric_ids(false)),
        "%1 = OpTypeStruct %2 %3 %4 %5 %6\n"
    );
}

#[test]
fn the_version_comes_from_the_option_or_the_header_comment() {
    assert_eq!(parse(SYNTAX).version(), Version::new(1, 4));
    assert_eq!(parse("OpNop\n; Version: 1.1").version(), Version::LATEST);
    let words = Assembler::new().version(Version::new(1, 2)).assemble(SYNTAX).unwrap();
    assert_eq!(words[1], 0x0001_0200);
}

#[test]
fn files_as_editors_save_them_give_the_same_module() {
    let windows = format!("\u{feff}{}", SYNTAX.replace('\n', "\r\n"));
    assert_eq!(assemble(&windows), assemble(SYNTAX));
    assert_eq!(assemble(&SYNTAX.replace('\n', "\r")), assemble(SYNTAX));
    assert_eq!(assemble("\n\t%1=OpTypeVoid;comment  \n\n"), assemble("%1 = OpTypeVoid"));

    let ctx = parse("%1 = OpString \"a\r\nb\"\n");
    assert_eq!(ctx.string_at(ctx.instructions().next().unwrap(), 0), "a\r\nb");
}

#[test]
fn errors_name_the_line_the_column_and_the_cause() {
    let too_long = format!("%1 = OpTypeStruct{}", " %1".repeat(70_000));
    for (text, expected) in [
        ("OpNop\n  OpFrob", "line 2, column 3: unknown opcode `OpFrob`"),
        ("#version 450", "line 1, column 1: expected an opcode, found `#version`"),
        ("%1 =", "line 1, column 5: expected an opcode, found the end of the text"),
        ("!1 = OpTypeVoid", "line 1, column 1: expected an id"),
        ("OpTypeVoid", "line 1, column 1: OpTypeVoid needs `%name =` before it"),
        ("%1 = OpReturn", "line 1, column 1: OpReturn has no result"),
        ("OpStore %1\nOpReturn", "line 1, column 1: OpStore lacks an operand of the kind IdRef"),
        ("OpName %1 \"é\" 2", "line 1, column 15: OpName takes no more operands, found `2`"),
        ("OpName %1 \"open\\\"", "line 1, column 11: this string has no closing quote"),
        ("OpCapability \u{1b}x", "line 1, column 14: unknown Capability `\\u{1b}x`"),
        ("OpStore %1 %2 Volatile|Loud", "line 1, column 24: unknown MemoryAccess `Loud`"),
        ("OpBranch %a,", "line 1, column 10: expected an id"),
        ("%1 = OpTypeInt 8 1 %2 = OpConstant %1 128", "column 39: `128` does not fit"),
        ("%1 = OpTypeInt 8 0 %2 = OpConstant %1 -1", "column 39: `-1` does not fit"),
        ("%1 = OpTypeFloat 16 %2 = OpConstant %1 7e4", "column 40: `7e4` does not fit"),
        ("%1 = OpTypeFloat 32 %2 = OpConstant %1 inf", "column 40: expected a number"),
        ("%2 = OpConstant %1 1.5", "column 20: `1.5` needs an integer or float type"),
        ("%2 = OpExtInst %1 %3 Sin", "column 19: `%3` does not import"),
        ("; Version: 2.0", "line 1, column 1: the version must be from 1.0 to 1.6"),
        (&too_long, "line 1, column 6: OpTypeStruct is over 65,535 words long"),
    ] {
        let error = assemble(text).unwrap_err().to_string();
        assert!(error.contains(expected), "expected {expected}, got {error}");
    }
}

#[test]
fn damaged_text_gives_an_error_inside_the_text_or_a_module() {
    let mut random = fastrand::Rng::with_seed(3);
    let tokens: Vec<&str> = SYNTAX.split_inclusive([' ', '\n']).filter(|it| *it != " ").collect();
    let mut errors = 0;
    for _ in 0..2000 {
        let mut damaged = tokens.clone();
        let other = random.choice(&tokens).unwrap();
        let replacement = random.choice([other, "!", "!1 ", "\"", "\\", "= ", ""]).unwrap();
        damaged[random.usize(..tokens.len())] = replacement;
        let text = damaged.concat();
        if let Err(error) = assemble(&text) {
            assert!(error.line() <= text.lines().count() + 1, "{error}");
            errors += 1;
        }
    }
    assert!(errors > 1000);
}
