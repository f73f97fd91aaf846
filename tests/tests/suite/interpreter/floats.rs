//! Floats may differ by rounding, however that is amplified, but by nothing else.

use super::{Shader, assert_differs, assert_same, shader};
use spirv_opt_core::{Decoration, IrContext, Op};
use spirv_opt_interp::{Settings, compare, run_workgroup};

/// A shader that stores `%r`.
fn storing(body: &str) -> IrContext {
    shader(&format!("{body}  OpStore %real_out %r"))
}

fn differs_strictly(before: &IrContext, after: &IrContext) -> bool {
    let mut settings = Settings::default();
    settings.strict_float = true;
    compare(before, after, &settings).difference().is_some()
}

const DIVIDED: &str = "%q = OpFDiv %float %x %f41";
const MULTIPLIED: &str = "%q = OpFMul %float %x %f1_41";

#[test]
fn other_rounding_is_allowed_unless_floats_are_strict() {
    let uses = [
        "%r = OpCopyObject %float %q",
        "%back = OpFMul %float %q %f41  %r = OpFSub %float %back %x",
        "%large = OpFMul %float %q %f2p24  %r = OpExtInst %float %glsl Fract %large",
        "%bits = OpBitcast %int %q  %low = OpBitwiseAnd %int %bits %i1  %r = OpConvertUToF %float %low",
    ];
    for rest in uses {
        let [before, after] =
            [DIVIDED, MULTIPLIED].map(|start| storing(&format!("{start}  {rest}")));
        assert_same(&before, &after);
        assert!(differs_strictly(&before, &after), "{rest}");
        assert!(!differs_strictly(&before, &before), "{rest}");
    }
}

#[test]
fn another_operation_is_not_rounding() {
    let [sum, difference] =
        ["OpFAdd", "OpFSub"].map(|op| format!("{DIVIDED}  %r = {op} %float %y %q"));
    assert_differs(&storing(&sum), &storing(&difference), "binding 1, byte 8");
    let as_bits =
        |body: &str| shader(&format!("{body}  %bits = OpBitcast %int %r  OpStore %out %bits"));
    assert_differs(&as_bits(&sum), &as_bits(&difference), "binding 1, byte 0");
}

#[test]
fn no_contraction_forbids_reassociation() {
    let plain = storing("%r = OpCopyObject %float %x");
    let absorbed = "%sum = OpFAdd %float %x %f2p24  %r = OpFSub %float %sum %f2p24";
    assert_same(&storing(absorbed), &plain);
    let mut precise = storing(absorbed);
    for inst in precise.instructions().collect::<Vec<_>>() {
        if matches!(precise.op(inst), Op::FAdd | Op::FSub) {
            precise.decorate(precise.result(inst), Decoration::NoContraction, &[]);
        }
    }
    assert_differs(&precise, &plain, "byte 8");
}

#[test]
fn nans_and_the_sign_of_zero_count_only_when_strict() {
    let cases = [
        ("%r = OpFDiv %float %x %x", "%r = OpCopyObject %float %f1"),
        ("%r = OpFMul %float %x %f0", "%r = OpCopyObject %float %f0"),
    ];
    for (before, after) in cases {
        let (before, after) = (storing(before), storing(after));
        assert_same(&before, &after);
        assert!(differs_strictly(&before, &after));
    }
}

#[test]
fn an_offset_that_rounds_is_not_blurred_by_noise() {
    let globals = "%half = OpConstant %float 0.5  %offset = OpConstant %float 12582912";
    let rounding = |value: &str| {
        Shader { globals, ..Shader::default() }.running(&format!(
            "%less = OpFSub %float %x %half  %sum = OpFAdd %float {value} %offset
             %r = OpFSub %float %sum %offset  OpStore %real_out %r"
        ))
    };
    assert_differs(&rounding("%less"), &rounding("%x"), "byte 8");
}

#[test]
fn products_of_matrices_may_be_reassociated() {
    let globals = "%vec2 = OpTypeVector %float 2  %mat2 = OpTypeMatrix %vec2 2";
    let product = |product: &str| {
        Shader { globals, ..Shader::default() }.running(&format!(
            "%minus = OpFNegate %float %x  %u = OpCompositeConstruct %vec2 %x %y
             %v = OpCompositeConstruct %vec2 %y %minus  %w = OpCompositeConstruct %vec2 %f41 %f1_41
             %m = OpCompositeConstruct %mat2 %u %w  %n = OpCompositeConstruct %mat2 %v %u
             {product}  %r = OpCompositeExtract %float %p 0  OpStore %real_out %r"
        ))
    };
    let left =
        product("%t = OpMatrixTimesMatrix %mat2 %m %n  %p = OpMatrixTimesVector %vec2 %t %v");
    let right = |first, second| {
        product(&format!(
            "%t = OpMatrixTimesVector %vec2 {first} %v  %p = OpMatrixTimesVector %vec2 {second} %t"
        ))
    };
    assert_same(&left, &right("%n", "%m"));
    assert_differs(&left, &right("%m", "%n"), "byte 8");
}

/// [`storing`], under the float control `mode`.
fn controlled(mode: &str, body: &str) -> IrContext {
    let capabilities = &format!("OpCapability {mode}");
    let annotations = &format!("OpExecutionMode %main {mode} 32");
    Shader { capabilities, annotations, ..Shader::default() }
        .running(&format!("{body}  OpStore %real_out %r"))
}

#[test]
fn float_controls_are_executed() {
    let result = |mode, body, x: f32, y: f32| {
        let input = [0, 0, x.to_bits(), y.to_bits()];
        run_workgroup(&controlled(mode, body), &input, 3).unwrap()[2].map(f32::from_bits)
    };
    let (sum, tiny) = ("%r = OpFAdd %float %x %y", f32::MIN_POSITIVE / 2.0);
    assert_eq!(result("DenormPreserve", sum, tiny, 0.0), Some(tiny));
    assert_eq!(result("DenormFlushToZero", sum, tiny, 0.0), Some(0.0));
    assert_eq!(result("RoundingModeRTE", sum, 1.0, -1e-9), Some(1.0));
    assert_eq!(result("RoundingModeRTZ", sum, 1.0, -1e-9), Some(1f32.next_down()));
}

#[test]
fn what_a_float_control_promises_is_compared() {
    let same = "%r = OpCopyObject %float %x";
    for (mode, body) in [
        ("DenormFlushToZero", "%r = OpFMul %float %x %f1"),
        ("SignedZeroInfNanPreserve", "%r = OpFAdd %float %x %f0"),
    ] {
        assert_same(&storing(body), &storing(same));
        assert_differs(&controlled(mode, body), &controlled(mode, same), "byte 8");
    }
}

#[test]
fn a_long_vector_has_a_dot_product() {
    let module = Shader {
        capabilities: "OpCapability LongVectorEXT  OpExtension \"SPV_EXT_long_vector\"",
        globals: "%long = OpTypeVectorIdEXT %float %i32",
        ..Shader::default()
    }
    .running(&format!(
        "%v = OpCompositeConstruct %long {}  %r = OpDot %float %v %v  OpStore %real_out %r",
        "%f1 ".repeat(32)
    ));
    assert_eq!(run_workgroup(&module, &[], 3).unwrap()[2], Some(32f32.to_bits()));
}

#[test]
fn another_order_may_overflow_only_if_the_input_has_a_huge_factor() {
    let globals = "%huge = OpConstant %float 1e38  %tiny = OpConstant %float 1e-30";
    let storing = |body: &str| {
        Shader { globals, ..Shader::default() }.running(&format!("{body}  OpStore %real_out %r"))
    };
    let overflowing = storing("%p = OpFMul %float %huge %x  %r = OpFMul %float %p %tiny");
    assert_same(&storing("%p = OpFMul %float %huge %tiny  %r = OpFMul %float %p %x"), &overflowing);
    let moderate = storing("%r = OpFMul %float %x %f41");
    let inflated =
        "%p = OpFMul %float %huge %x  %q = OpFDiv %float %p %huge  %r = OpFMul %float %q %f41";
    assert_differs(&moderate, &storing(inflated), "undefined after");
}
