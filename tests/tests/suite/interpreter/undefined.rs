//! Undefined values may be refined, and undefined behavior excuses everything, but only that way.

use super::{assert_differs, assert_inconclusive, assert_same, branching, shader};
use spirv_opt_core::{Decoration, Op};
use spirv_opt_interp::run_workgroup;

/// Makes sure that there is something to observe.
const MARK: &str = "OpStore %real_out %f1";

#[test]
fn an_undefined_result_may_become_defined_but_not_the_reverse() {
    let undefined = shader(&format!("{MARK}  %r = OpIAdd %int %a %undef  OpStore %out %r"));
    let defined = shader(&format!("{MARK}  OpStore %out %a"));
    assert_same(&undefined, &defined);
    assert_same(&undefined, &shader(MARK));
    assert_differs(&defined, &undefined, "undefined after");
    assert_differs(&shader(MARK), &undefined, "undefined after");
}

#[test]
fn an_operand_that_cannot_matter_may_be_undefined() {
    let zero = shader("OpStore %out %i0");
    for value in [
        "OpIMul %int %undef %i0",
        "OpBitwiseAnd %int %i0 %undef",
        "OpSelect %int %false %undef %i0",
        "OpSelect %int %both %i1 %i0",
    ] {
        let open = "%open = OpIEqual %bool %undef %a  %both = OpLogicalAnd %bool %false %open";
        assert_same(&zero, &shader(&format!("{open}  %r = {value}  OpStore %out %r")));
    }
}

#[test]
fn unwritten_variables_and_long_shifts_are_undefined() {
    for value in ["OpLoad %int %element", "OpLoad %int %slot", "OpShiftLeftLogical %int %a %i32"] {
        let places = "%element = OpAccessChain %to_local %local %i1  %slot = OpAccessChain %to_shared %shared %i0";
        let module = shader(&format!("{places}  %r = {value}  OpStore %out %r"));
        assert_eq!(run_workgroup(&module, &[1], 2).unwrap(), [None, Some(0)]);
    }
}

#[test]
fn undefined_behavior_may_be_removed_but_not_added() {
    let plain = shader("OpStore %out %a");
    let cases = [
        ("%unused = OpUDiv %int %a %i0", "division by zero"),
        ("%p = OpAccessChain %to_local %local %i2  OpStore %p %a", "out of bounds"),
        ("%p = OpAccessChain %to_local %local %undef  %unused = OpLoad %int %p", "undefined index"),
        (
            "OpSelectionMerge %next None  OpSwitch %undef %next  %next = OpLabel",
            "branch on an undefined",
        ),
        ("OpUnreachable  %next = OpLabel", "OpUnreachable"),
    ];
    for (fault, kind) in cases {
        let faulty = shader(&format!("OpStore %out %a  {fault}"));
        assert_inconclusive(&faulty, &shader("OpStore %out %b"), kind);
        assert_differs(&plain, &faulty, kind);
        assert!(run_workgroup(&faulty, &[], 1).unwrap_err().message().contains(kind));
    }
}

#[test]
fn a_division_may_not_leave_its_guard() {
    let guarded = |outside: &str, inside: &str| {
        shader(&format!(
            "{MARK}  {outside}  %safe = OpINotEqual %bool %b %i0
             OpSelectionMerge %end None  OpBranchConditional %safe %then %end
             %then = OpLabel  {inside}  OpStore %out %q  OpBranch %end  %end = OpLabel"
        ))
    };
    let division = "%q = OpUDiv %int %a %b";
    assert_differs(&guarded("", division), &guarded(division, ""), "division by zero");
    assert_same(&guarded(division, ""), &guarded("", division));
}

#[test]
fn an_endless_loop_is_given_up() {
    let endless = shader(
        "OpStore %out %a  OpBranch %loop
         %loop = OpLabel  OpLoopMerge %end %loop None  OpBranchConditional %false %end %loop
         %end = OpLabel",
    );
    let plain = shader("OpStore %out %a");
    assert_inconclusive(&endless, &plain, "step budget");
    assert_differs(&plain, &endless, "step budget");
}

#[test]
fn a_shader_without_results_is_inconclusive() {
    assert_inconclusive(&shader(""), &shader(""), "writes nothing");
    assert_differs(&shader(""), &shader("OpStore %out %a"), "set 0, binding 1, byte 0");
}

#[test]
fn wrapping_around_is_undefined_only_if_the_module_promises_not_to() {
    let sum = |promise: Option<Decoration>, input: &[u32]| {
        let mut module = shader("%r = OpIAdd %int %a %b  OpStore %out %r");
        let add = module.instructions().find(|inst| module.op(*inst) == Op::IAdd).unwrap();
        promise.into_iter().for_each(|kind| module.decorate(module.result(add), kind, &[]));
        run_workgroup(&module, input, 1).unwrap()[0]
    };
    let promises = [None, Some(Decoration::NoSignedWrap), Some(Decoration::NoUnsignedWrap)];
    assert_eq!(promises.map(|it| sum(it, &[u32::MAX, 2])), [Some(1), Some(1), None]);
    assert_eq!(
        promises.map(|it| sum(it, &[u32::MAX >> 1, 1])),
        [Some(1 << 31), None, Some(1 << 31)]
    );
}

#[test]
fn poison_passes_a_logical_and_but_not_a_select() {
    let guarding = |combined: &str| {
        shader(&format!(
            "%small = OpULessThan %bool %a %i32  %bits = OpShiftRightLogical %int %b %a
             %any = OpINotEqual %bool %bits %i0  %holds = {combined}  {MARK}  {}",
            branching("%holds", "OpStore %out %i1", "")
        ))
    };
    let (selected, anded) =
        (guarding("OpSelect %bool %small %any %false"), guarding("OpLogicalAnd %bool %small %any"));
    assert_differs(&selected, &anded, "poison");
    assert_same(&anded, &selected);
}

#[test]
fn memory_keeps_poison_apart_from_an_undefined_value() {
    let masked = |value: &str| {
        let module = shader(&format!(
            "%v = {value}  %p = OpAccessChain %to_local %local %i0  OpStore %p %v
             %back = OpLoad %int %p  %r = OpBitwiseAnd %int %back %i0  OpStore %out %r"
        ));
        run_workgroup(&module, &[], 1).unwrap()[0]
    };
    assert_eq!(masked("OpCopyObject %int %undef"), Some(0));
    assert_eq!(masked("OpShiftLeftLogical %int %a %i32"), None);
}
