//! What only kernels and libraries have.

use super::{assert_differs, assert_same, module};
use spirv_opt_core::IrContext;

/// A kernel of the pointers `%p` and `%q` and the integer `%n`. It can call the import `%import`,
/// and `%set`, which stores `%seven` through its parameter `%target`.
fn kernel(annotations: &str, body: &str) -> IrContext {
    module(&format!(
        "OpCapability Addresses  OpCapability Kernel  OpCapability Linkage  OpCapability Int8
         OpCapability WeakLinkageAMD  OpExtension \"SPV_AMD_weak_linkage\"
         OpMemoryModel Physical64 OpenCL  OpEntryPoint Kernel %main \"main\" %global
         OpDecorate %import LinkageAttributes \"import\" Import  {annotations}
         %void = OpTypeVoid  %int = OpTypeInt 32 0  %byte = OpTypeInt 8 0  %float = OpTypeFloat 32
         %seven = OpConstant %int 7  %i255 = OpConstant %int 255  %i300 = OpConstant %int 300
         %f6_5 = OpConstant %float 6.5
         %pointer = OpTypePointer CrossWorkgroup %int
         %global = OpVariable %pointer CrossWorkgroup %seven
         %action = OpTypeFunction %void  %setter = OpTypeFunction %void %pointer
         %signature = OpTypeFunction %void %pointer %pointer %int
         %import = OpFunction %void None %action  OpFunctionEnd
         %set = OpFunction %void None %setter  %target = OpFunctionParameter %pointer
         %start = OpLabel  OpStore %target %seven  OpReturn  OpFunctionEnd
         %main = OpFunction %void None %signature  %p = OpFunctionParameter %pointer
         %q = OpFunctionParameter %pointer  %n = OpFunctionParameter %int
         %entry = OpLabel  {body}  OpReturn  OpFunctionEnd"
    ))
}

const CALL: &str = "%c = OpFunctionCall %void %set %p";

#[test]
fn a_parameter_by_value_is_a_copy() {
    let called = kernel("OpDecorate %target FuncParamAttr ByVal", &format!("{CALL} OpStore %q %n"));
    assert_same(&called, &kernel("", "OpStore %q %n"));
    assert_differs(&called, &kernel("", "OpStore %p %seven  OpStore %q %n"), "argument 0");
}

#[test]
fn arguments_may_overlap_unless_they_promise_not_to() {
    let reading = |annotations, value| {
        let body =
            format!("OpStore %p %seven  OpStore %q %n  %v = OpLoad %int %p  OpStore %p {value}");
        kernel(annotations, &body)
    };
    assert_differs(&reading("", "%v"), &reading("", "%seven"), "argument 0");
    let apart = "OpDecorate %p FuncParamAttr NoAlias";
    assert_same(&reading(apart, "%v"), &reading(apart, "%seven"));
}

#[test]
fn conversions_saturate_and_round_as_they_are_decorated() {
    let narrowed = "%c = OpUConvert %byte %i300  %v = OpUConvert %int %c  OpStore %p %v";
    let saturated = kernel("OpDecorate %c SaturatedConversion", narrowed);
    assert_same(&saturated, &kernel("", "OpStore %p %i255"));
    assert_differs(&saturated, &kernel("", narrowed), "255 (0xff) before, 44");

    let converted = "%c = OpConvertFToU %int %f6_5  OpStore %p %c";
    let upward = kernel("OpDecorate %c FPRoundingMode RTP", converted);
    assert_same(&upward, &kernel("", "OpStore %p %seven"));
    assert_differs(&upward, &kernel("", converted), "7 (0x7) before, 6");
}

#[test]
fn a_weak_function_may_be_replaced() {
    let linkage = |kind| format!("OpDecorate %set LinkageAttributes \"set\" {kind}");
    let (strong, weak, inlined) = (linkage("Export"), linkage("WeakAMD"), "OpStore %p %seven");
    assert_same(&kernel(&strong, CALL), &kernel(&strong, inlined));
    assert_differs(&kernel(&weak, CALL), &kernel(&weak, inlined), "number of side effects");
}

#[test]
fn an_import_reads_and_writes_exported_variables() {
    let exported = "OpDecorate %global LinkageAttributes \"global\" Export";
    let (store, call) = ("OpStore %global %n", "%c = OpFunctionCall %void %import");
    let reread = format!("{store} {call}  %v = OpLoad %int %global  OpStore %p %v");
    let (forwarded, late) = (format!("{store} {call} OpStore %p %n"), format!("{call} {store}"));
    assert_same(&kernel("", &reread), &kernel("", &forwarded));
    assert_differs(&kernel(exported, &reread), &kernel(exported, &forwarded), "argument 0");
    assert_differs(
        &kernel(exported, &format!("{store} {late}")),
        &kernel(exported, &late),
        "side effect 0",
    );
    assert_differs(&kernel(exported, store), &kernel(exported, ""), "an exported variable");
    assert_differs(&kernel(exported, store), &kernel("", store), "exported variable is missing");
}
