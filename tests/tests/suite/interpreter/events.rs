//! Accesses and barriers whose number and order count.

use super::{Shader, assert_differs, assert_same, shader};

const MARK: &str = "OpStore %out %i1";
const BARRIER: &str = "OpMemoryBarrier %i1 %i0";

#[test]
fn a_volatile_access_is_neither_dropped_nor_repeated() {
    for access in [
        "%N = OpLoad %int %a_at Volatile",
        "OpStore %out %b Volatile",
        "OpCopyMemory %out %a_at None Volatile",
    ] {
        let times = |count: usize| {
            let accesses = (0..count).map(|nth| access.replace("%N", &format!("%v{nth}")) + "\n");
            shader(&format!("{}  {MARK}", accesses.collect::<String>()))
        };
        assert_same(&times(1), &times(1));
        assert_differs(&times(1), &times(0), "number of side effects");
        assert_differs(&times(1), &times(2), "number of side effects");
    }
}

#[test]
fn decorations_make_events_of_the_accesses_that_they_cover() {
    let twice = "%again = OpLoad %int %a_at  OpStore %out %again";
    for (annotations, covers) in [
        ("OpDecorate %src Volatile", true),
        ("OpDecorate %src Coherent", true),
        ("OpMemberDecorate %Block 0 Coherent", true),
        ("OpMemberDecorate %Block 1 Coherent", false),
    ] {
        let shader = Shader { annotations, ..Shader::default() };
        let (before, after) = (shader.running(twice), shader.running("OpStore %out %a"));
        if covers {
            assert_differs(&before, &after, "side effect")
        } else {
            assert_same(&before, &after)
        }
    }
}

#[test]
fn a_pointer_stays_volatile_through_a_call() {
    let shader = |annotations, body: &str| {
        Shader {
            capabilities: "OpCapability VariablePointersStorageBuffer",
            annotations,
            globals: "%takes_pointer = OpTypeFunction %void %to_int",
            functions:
                "%peek = OpFunction %void None %takes_pointer  %p = OpFunctionParameter %to_int
                        %start = OpLabel  %seen = OpLoad %int %p  OpReturn  OpFunctionEnd",
            ..Shader::default()
        }
        .running(&format!("{body}  {MARK}"))
    };
    let (call, inlined) = ("%c = OpFunctionCall %void %peek %a_at", "%c = OpLoad %int %a_at");
    let (variable, parameter) = ("OpDecorate %src Volatile", "OpDecorate %p Volatile");
    assert_same(&shader(variable, call), &shader(variable, inlined));
    assert_differs(&shader(parameter, call), &shader("", inlined), "number of side effects");
    assert_same(&shader(parameter, call), &shader("", &format!("{inlined} Volatile")));
}

#[test]
fn events_keep_their_order() {
    let load = "%v = OpLoad %int %a_at Volatile";
    for other in
        [BARRIER, "%old = OpAtomicIAdd %int %b_at %i1 %i0 %i1", "%w = OpLoad %int %b_at Volatile"]
    {
        let (before, after) = (format!("{load} {other} {MARK}"), format!("{other} {load} {MARK}"));
        assert_differs(&shader(&before), &shader(&after), "kind, place or order");
    }
    assert_differs(&shader(&format!("{BARRIER} {MARK}")), &shader(MARK), "number of side effects");
}

#[test]
fn every_volatile_store_is_seen() {
    let storing =
        |first| shader(&format!("OpStore %out {first} Volatile  OpStore %out %b Volatile"));
    assert_differs(&storing("%a"), &storing("%b"), "of side effect 0");
}

#[test]
fn a_load_of_an_input_may_become_volatile_but_not_the_reverse() {
    let loading = |access| shader(&format!("%v = OpLoad %int %index {access}  OpStore %out %v"));
    assert_same(&loading(""), &loading("Volatile"));
    assert_differs(&loading("Volatile"), &loading(""), "volatile load of an input");
}

#[test]
fn an_unused_load_may_go_unless_it_makes_memory_visible() {
    let shader = Shader { capabilities: "OpCapability VulkanMemoryModel", ..Shader::default() };
    let loading = |access| shader.running(&format!("%v = OpLoad %int %a_at {access}  {MARK}"));
    assert_same(&loading("NonPrivatePointer"), &shader.running(MARK));
    let visible = loading("MakePointerVisible|NonPrivatePointer %i2");
    assert_differs(&visible, &shader.running(MARK), "number of side effects");
}
