//! Conversion from and to `rspirv`.

use super::*;
use ::rspirv::binary::Assemble;
use ::rspirv::dr;
use spirv_opt_core::ErrorKind;

const PLAIN: &str = r#"
    OpCapability Shader
    OpMemoryModel Logical GLSL450
    OpEntryPoint GLCompute %1 "main"
    OpExecutionMode %1 LocalSize 1 2 3
    OpName %1 "main"
    OpDecorate %5 SpecId 3
    %2 = OpTypeVoid
    %3 = OpTypeFunction %2 %4
    %4 = OpTypeInt 64 0
    %5 = OpSpecConstant %4 0x100000002
    %1 = OpFunction %2 Inline %3
    %6 = OpFunctionParameter %4
    %7 = OpLabel
    OpControlBarrier %5 %5 %5
    OpSwitch %6 %8 0x300000004 %8
    %8 = OpLabel
    OpReturn
    OpFunctionEnd"#;

#[test]
fn the_result_is_what_rspirv_would_load() {
    let mut loaded = dr::load_words(assemble(PLAIN).unwrap()).unwrap();
    loaded.header.as_mut().unwrap().generator = 0;
    assert_eq!(format!("{:#?}", load(PLAIN).to_rspirv().unwrap()), format!("{loaded:#?}"));
    assert_module(&IrContext::from_rspirv(&loaded).unwrap(), PLAIN);
}

#[test]
fn modules_that_its_loader_rejects_go_there_and_back() {
    let words = assemble(include_str!("../../../fixtures/syntax.spvasm")).unwrap();
    assert!(dr::load_words(&words).is_err());
    let module = IrContext::from_words(words.clone()).unwrap().to_rspirv().unwrap();
    assert_eq!(module.assemble(), words);
    assert_eq!(IrContext::from_rspirv(&module).unwrap().to_words().unwrap(), words);
}

#[test]
fn a_line_between_functions_moves_into_the_next() {
    let text = |before: &str, inside: &str| {
        format!(
            "%1 = OpFunction %2 None %3 OpFunctionEnd
             {before} %4 = OpFunction %2 None %3 %5 = OpLabel {inside} OpReturn OpFunctionEnd"
        )
    };
    let module = load(&text("OpLine %9 1 1", "")).to_rspirv().unwrap();
    assert_module(&IrContext::from_rspirv(&module).unwrap(), &text("", "OpLine %9 1 1"));
}

#[test]
fn what_rspirv_cannot_hold_is_refused() {
    for (text, cause) in [
        ("%1 = OpTypeFloat 8 MXInt8EXT", "does not know FPEncoding MXInt8EXT"),
        ("OpName %1 !0xff", "cannot represent the LiteralString"),
        ("%1 = OpFunction %2 None %3 OpFunctionEnd %4 = OpUndef %2", "no place"),
    ] {
        let error = load(text).to_rspirv().unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Refused);
        assert!(error.message().contains(cause), "{error}");
    }
}

#[test]
fn a_missing_header_is_supplied_and_a_malformed_instruction_refused() {
    let mut module = load(PLAIN).to_rspirv().unwrap();
    module.header = None;
    assert_eq!(IrContext::from_rspirv(&module).unwrap().id_bound(), 9);
    module.capabilities[0].operands.clear();
    assert_eq!(IrContext::from_rspirv(&module).unwrap_err().kind(), ErrorKind::Malformed);
    module.capabilities[0].operands = vec![dr::Operand::LiteralBit32(1); 70_000];
    assert_eq!(IrContext::from_rspirv(&module).unwrap_err().kind(), ErrorKind::Limit);
}
