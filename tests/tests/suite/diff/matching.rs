//! What is matched with what.

use super::*;

const TYPES: &str = "%void = OpTypeVoid  %int = OpTypeInt 32 1  %one = OpConstant %int 1
                     %pointer = OpTypePointer Private %int  %signature = OpTypeFunction %void";

fn function(name: &str, body: &str) -> String {
    format!(
        " %{name} = OpFunction %void None %signature %{name}_entry = OpLabel {body} OpReturn OpFunctionEnd "
    )
}

#[track_caller]
fn check(src: &str, dst: &str, expected: &[&str]) {
    assert_eq!(marked(Differ::new(), src, dst), expected);
}

#[test]
fn the_order_of_declarations_functions_and_blocks_is_no_change() {
    let blocks = ["%a = OpLabel OpStore %v %one OpBranch %end", "%b = OpLabel OpBranch %end"];
    let main = |[first, second]: [&str; 2]| {
        function("main", &format!("OpBranchConditional %one %a %b {first} {second} %end = OpLabel"))
    };
    let (variable, other) = ("%v = OpVariable %pointer Private", function("other", "OpNop"));
    check(
        &format!(
            "OpCapability Shader OpCapability Int8 {TYPES} %b1 = OpTypeBool {variable} {} {other}",
            main(blocks)
        ),
        &format!(
            "OpCapability Int8 OpCapability Shader %b1 = OpTypeBool {TYPES} {variable} {other} {}",
            main([blocks[1], blocks[0]])
        ),
        &[],
    );
}

#[test]
fn the_order_of_instructions_in_a_block_is_a_change() {
    let module = |body| format!("{TYPES} {}", function("main", body));
    check(
        &module("OpEmitVertex OpEndPrimitive"),
        &module("OpEndPrimitive OpEmitVertex"),
        &["-OpEmitVertex", "+OpEmitVertex"],
    );
}

/// Two variables, of which the code uses `%x`.
fn two_variables(annotations: &str, order: [&str; 2]) -> String {
    let variables = order.map(|name| format!("%{name} = OpVariable %pointer Private ")).concat();
    format!("{annotations} {TYPES} {variables} {}", function("main", "OpStore %x %one"))
}

#[test]
fn variables_are_known_by_name_built_in_binding_or_location() {
    for identity in [
        "OpName %A \"a\" OpName %B \"b\"",
        "OpDecorate %A BuiltIn Layer OpDecorate %B BuiltIn SampleId",
        "OpDecorate %A Binding 0 OpDecorate %B Binding 1",
        "OpDecorate %A Location 0 OpDecorate %B Location 1",
    ] {
        // The store now goes to the other variable, and both have gained a decoration.
        let src = identity.replace("%A", "%x").replace("%B", "%y");
        let dst = identity.replace("%A", "%y").replace("%B", "%x")
            + " OpDecorate %x Flat OpDecorate %y Flat";
        let lines = marked(
            Differ::new(),
            &two_variables(&src, ["x", "y"]),
            &two_variables(&dst, ["x", "y"]),
        );
        let opcodes: Vec<_> = lines.iter().map(|line| line.split(' ').next().unwrap()).collect();
        assert_eq!(opcodes, ["+OpDecorate", "+OpDecorate", "-OpStore", "+OpStore"], "{identity}");
    }
}

#[test]
fn an_ignored_decoration_is_shown_but_not_used() {
    for (kind, differ) in [
        ("Binding", Differ::new().ignore_set_binding(true)),
        ("Location", Differ::new().ignore_location(true)),
    ] {
        let module = |x: u32, y: u32| {
            two_variables(&format!("OpDecorate %x {kind} {x} OpDecorate %y {kind} {y}"), ["x", "y"])
        };
        let expected = [
            "-OpDecorate %1 K 0",
            "+OpDecorate %1 K 1",
            "-OpDecorate %2 K 1",
            "+OpDecorate %2 K 0",
        ];
        assert_eq!(
            marked(differ, &module(0, 1), &module(1, 0)),
            expected.map(|it| it.replace('K', kind))
        );
    }
}

#[test]
fn variables_that_look_alike_are_known_by_their_uses() {
    check(&two_variables("", ["x", "y"]), &two_variables("", ["y", "x"]), &[]);
}

#[test]
fn a_changed_type_does_not_mark_its_users() {
    let module = |members: &str| {
        format!(
            "OpDecorate %v Binding 0 {TYPES} OpTypeForwardPointer %link PhysicalStorageBuffer
             %node = OpTypeStruct %link {members}  %link = OpTypePointer PhysicalStorageBuffer %node
             %outer = OpTypePointer Private %node  %v = OpVariable %outer Private"
        )
    };
    let expected = [
        "-%_struct_8 = OpTypeStruct %_ptr_PhysicalStorageBuffer__struct_8",
        "+%_struct_8 = OpTypeStruct %_ptr_PhysicalStorageBuffer__struct_8 %int",
    ];
    check(&module(""), &module("%int"), &expected);
}

#[test]
fn a_changed_constant_marks_one_line_and_loses_its_name() {
    let module = two_variables("", ["x", "y"]);
    check(
        &module,
        &module.replace("%int 1", "%int 2"),
        &["-%3 = OpConstant %int 1", "+%3 = OpConstant %int 2"],
    );
}

#[test]
fn a_value_computed_another_way_does_not_mark_its_users() {
    let module = |how: &str| {
        format!("{TYPES} {}", function("main", &format!("%a = {how} %int %one %b = OpNot %int %a")))
    };
    check(
        &module("OpSNegate"),
        &module("OpBitCount"),
        &["-%8 = OpSNegate %int %int_1", "+%8 = OpBitCount %int %int_1"],
    );
}

#[test]
fn functions_are_known_by_name_and_else_by_their_bodies() {
    let [emits, stops] = ["OpEmitVertex ", "OpEndPrimitive "].map(|op| op.repeat(3));
    let src = format!("{TYPES} {} {}", function("f", &emits), function("g", &stops));
    let dst = format!(
        "{TYPES} {} {}",
        function("f", &(stops + "OpNop")),
        function("g", &(emits + "OpNop"))
    );
    check(&src, &dst, &["+OpNop", "+OpNop"]);

    let names = "OpName %f \"f\" OpName %g \"g\"";
    assert_eq!(
        marked(Differ::new(), &format!("{names} {src}"), &format!("{names} {dst}")).len(),
        14
    );
}

#[test]
fn functions_with_little_in_common_are_not_matched() {
    let module = |op: &str| format!("{TYPES} {}", function("f", &op.repeat(20)));
    assert_eq!(
        marked(Differ::new(), &module("OpEmitVertex "), &module("OpEndPrimitive ")).len(),
        48
    );
}

#[test]
fn a_long_function_of_like_instructions_is_still_aligned() {
    // No instruction is unique, and there are too many for one table.
    let module = |extra: &str| {
        let body: String = (0..5000)
            .map(|n| {
                format!(
                    "%v{n} = OpNot %int %one OpStore %x %v{n} {} ",
                    if n % 100 == 7 { extra } else { "" }
                )
            })
            .collect();
        format!("{TYPES} {}", function("main", &body))
    };
    check(&module(""), &module("OpNop"), &["+OpNop"; 50]);
}
