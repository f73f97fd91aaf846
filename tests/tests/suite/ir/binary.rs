//! The reader and the writer.

use super::*;
use spirv_opt_core::{At, ErrorKind, Section};

fn sample() -> Vec<u32> {
    assemble(include_str!("../../../fixtures/syntax.spvasm")).unwrap()
}

fn bytes(words: &[u32], order: fn(u32) -> [u8; 4]) -> Vec<u8> {
    words.iter().copied().flat_map(order).collect()
}

#[test]
fn either_byte_order_is_read_and_written_back() {
    for order in [u32::to_le_bytes, u32::to_be_bytes] {
        let input = bytes(&sample(), order);
        let ctx = IrContext::from_bytes(&input).unwrap();
        assert_eq!(ctx.to_words().unwrap(), sample());
        assert_eq!(ctx.to_bytes().unwrap(), input);
    }
}

#[test]
fn misplaced_instructions_keep_their_order() {
    let words = assemble(
        "%1 = OpLabel OpCapability Shader OpReturn OpFunctionEnd OpName %1 \"late\"
         %2 = OpFunction %3 None %4 %5 = OpFunction %3 None %4 %6 = OpLabel",
    );
    assert_eq!(IrContext::from_words(words.clone().unwrap()).unwrap().to_words().ok(), words.ok());
}

#[test]
fn bad_input_is_refused_with_its_place_and_cause() {
    use ErrorKind::{Limit, Malformed, Unknown};
    let module = |text: &str| bytes(&assemble(text).unwrap(), u32::to_le_bytes);
    let with_header = |index: usize, word: u32| {
        let mut words = sample();
        words[index] = word;
        bytes(&words, u32::to_le_bytes)
    };
    for (input, kind, offset, cause) in [
        (vec![], Malformed, 0, "empty"),
        (b"#version 450\n".to_vec(), Malformed, 0, "looks like text"),
        (module("")[..12].to_vec(), Malformed, 3, "header is cut off"),
        (module("OpNop")[..22].to_vec(), Malformed, 5, "middle of a word"),
        (module("OpNop OpBranch %1")[..28].to_vec(), Malformed, 6, "middle of OpBranch"),
        (with_header(1, 0x0002_0000), Unknown, 1, "version 2.0"),
        (with_header(3, 4_000_000_000), Limit, 3, "bound 4000000000"),
        (module("!0"), Malformed, 5, "word count of 0"),
        (module("OpNop !0x0001ffff"), Unknown, 6, "opcode 65535"),
        (module("OpCapability !999999"), Unknown, 5, "Capability 999999"),
        (module("OpStore !1"), Malformed, 5, "operand is missing"),
        (module("OpBranch !1 !2"), Malformed, 5, "follow the last operand"),
        (module("OpExtension !0x41414141"), Malformed, 5, "not terminated"),
        (module("OpBranch !0"), Malformed, 5, "id 0"),
        (module("OpBranch !0xffffffff"), Malformed, 5, "id 4294967295"),
    ] {
        let error = IrContext::from_bytes(&input).unwrap_err();
        assert_eq!((error.kind(), error.word_offset()), (kind, Some(offset)), "{error}");
        assert!(error.message().contains(cause), "expected {cause}, got {error}");
    }
}

#[test]
fn a_damaged_module_is_refused_or_survives_as_words_and_as_text() {
    let (mut random, sample) = (fastrand::Rng::with_seed(4), sample());
    let mut survivors = 0;
    for _ in 0..3000 {
        let mut words = sample.clone();
        words[random.usize(5..sample.len())] ^= 1 << random.u32(..20);
        words.truncate(random.usize(..sample.len() * 4));
        let Ok(ctx) = IrContext::from_words(words.clone()) else { continue };
        build_analyses(&ctx);
        assert_eq!(ctx.to_words().unwrap(), words);
        let text = Disassembler::new().raw_ids(true).disassemble(&ctx);
        assert_eq!(assemble(&text).unwrap()[5..], words[5..], "{text}");
        survivors += 1;
    }
    assert!(survivors > 500);
}

#[test]
fn a_high_bound_is_kept_but_sizes_nothing() {
    let mut words = assemble("%1 = OpTypeVoid").unwrap();
    words[3] = 60_000_000;
    let ctx = IrContext::from_words(words).unwrap();
    assert_eq!((ctx.id_bound(), ctx.id_limit()), (60_000_000, 2));
}

#[test]
fn an_instruction_too_long_for_the_format_is_not_written() {
    let mut ctx = load("%1 = OpTypeBool");
    ctx.emit(At::Section(Section::Globals), Op::TypeStruct, Id::NONE, vec![id(1); 70_000]);
    assert_eq!(ctx.to_words().unwrap_err().kind(), ErrorKind::Limit);
}
