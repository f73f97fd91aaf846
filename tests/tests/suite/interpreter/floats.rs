//! Floats may differ by rounding, however that is amplified, but by nothing else.

use super::{assert_differs, assert_same, shader};
use spirv_opt_core::{Decoration, IrContext, Op};
use spirv_opt_interp::{Settings, compare};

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
