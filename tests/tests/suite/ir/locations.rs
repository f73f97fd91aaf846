//! Lines and scopes follow their instructions while a pass runs.

use super::*;
use spirv_opt_core::At;

fn function(body: &str) -> String {
    format!(
        "%20 = OpExtInstImport \"NonSemantic.Shader.DebugInfo.100\"  %21 = OpString \"file\"
         %22 = OpTypeVoid  %23 = OpExtInst %22 %20 DebugSource %21
         %24 = OpExtInst %22 %20 DebugSource %21
         %25 = OpFunction %22 None %26  %27 = OpLabel {body} OpFunctionEnd"
    )
}

const LINES: &str = "OpLine %21 1 0  %1 = OpUndef %22  %2 = OpUndef %22
                     OpLine %21 2 0  %3 = OpUndef %22  OpNoLine  OpReturn";

#[track_caller]
fn check(body: &str, edit: impl Fn(&mut IrContext) + Send + Sync, expected: &str) {
    let mut ctx = load(&function(body));
    run_edit(&mut ctx, edit).unwrap();
    assert_module(&ctx, &function(expected));
}

#[test]
fn a_pass_sees_locations_instead_of_markers() {
    let body =
        format!("OpLine %21 9 0 {LINES} %4 = OpLabel OpLine %21 3 0 OpReturn %5 = OpLabel OpKill");
    let look = |ctx: &mut IrContext| {
        let line = |inst: Inst| ctx.location(inst).line.map_or(0, |it| ctx.operands(it)[1]);
        let lines: Vec<u32> = ctx.body(id(25)).map(line).collect();
        assert_eq!(lines, [0, 1, 1, 2, 0, 0, 3, 0, 0, 0]);
        assert_module(ctx, &function(&body));
    };
    check(&body, look, &body);
}

#[test]
fn a_line_goes_with_its_last_instruction() {
    let without_first = LINES.replace("%1 = OpUndef %22", "");
    check(LINES, |ctx| _ = ctx.kill_def(id(1)), &without_first);
    let without_third = LINES.replace("OpLine %21 2 0  %3 = OpUndef %22", "");
    check(LINES, |ctx| _ = ctx.kill_def(id(3)), &without_third);
}

#[test]
fn a_moved_instruction_keeps_its_line() {
    check(
        LINES,
        |ctx| ctx.move_inst(ctx.def(id(3)).unwrap(), At::After(ctx.def(id(1)).unwrap())),
        "OpLine %21 1 0  %1 = OpUndef %22  OpLine %21 2 0  %3 = OpUndef %22
         OpLine %21 1 0  %2 = OpUndef %22  OpNoLine  OpReturn",
    );
}

#[test]
fn a_new_instruction_takes_the_line_of_its_neighbor() {
    check(
        LINES,
        |ctx| _ = ctx.insert(At::Before(ctx.def(id(3)).unwrap()), Op::Nop, [0u32; 0]),
        &LINES.replace("%3 =", "OpNop %3 ="),
    );
}

#[test]
fn no_marker_parts_a_merge_from_its_branch() {
    check(
        "OpLine %21 1 0  %1 = OpUndef %22  OpLine %21 2 0  OpBranchConditional %1 %2 %2",
        |ctx| {
            let merge =
                ctx.insert(At::After(ctx.def(id(1)).unwrap()), Op::SelectionMerge, [2u32, 0]);
            assert_ne!(ctx.location(merge), ctx.location(ctx.next(merge).unwrap()));
        },
        "OpLine %21 1 0  %1 = OpUndef %22
         OpLine %21 2 0  OpSelectionMerge %2 None  OpBranchConditional %1 %2 %2",
    );
}

#[test]
fn a_scope_is_repeated_in_another_block_after_its_phis() {
    check(
        "%10 = OpExtInst %22 %20 DebugScope %23  %1 = OpUndef %22  OpBranch %2
         %2 = OpLabel  %3 = OpPhi %22 %23 %27  OpReturn",
        |ctx| ctx.move_inst(ctx.def(id(1)).unwrap(), ctx.block_start(id(2))),
        "%10 = OpExtInst %22 %20 DebugScope %23  OpBranch %2
         %2 = OpLabel  %3 = OpPhi %22 %23 %27  %28 = OpExtInst %22 %20 DebugScope %23
         %1 = OpUndef %22  %29 = OpExtInst %22 %20 DebugNoScope  OpReturn",
    );
}

#[test]
fn an_inlined_location_gets_a_scope_of_its_own() {
    let inline = |ctx: &mut IrContext| {
        let last = ctx.terminator(id(27)).unwrap();
        let location = ctx.inlined_location(ctx.location(last), id(24));
        ctx.set_location(last, location);
    };
    check(
        "%10 = OpExtInst %22 %20 DebugScope %23  OpReturn",
        inline,
        "%28 = OpExtInst %22 %20 DebugScope %23 %24  OpReturn",
    );
}

#[test]
fn debug_info_keeps_nothing_alive_and_tells_when_a_value_is_gone() {
    let kill = |ctx: &mut IrContext| {
        assert!(ctx.is_unused(id(1)) && !ctx.is_unused(id(23)));
        ctx.kill_def(id(1));
    };
    let mut ctx = load(&function(
        "%1 = OpUndef %22  %2 = OpExtInst %22 %20 DebugValue %23 %1 %24
         %3 = OpExtInst %22 %20 DebugDeclare %23 %1 %24  OpReturn",
    ));
    run_edit(&mut ctx, kill).unwrap();
    let expected = function("%2 = OpExtInst %22 %20 DebugValue %23 %29 %24  OpReturn");
    assert_module(
        &ctx,
        &expected.replace("%25 =", "%28 = OpTypeInt 32 0  %29 = OpUndef %28  %25 ="),
    );
}
