//! Definitions, uses, and the edits that change them. Most modules here are mere fragments.

use super::*;
use spirv_opt_core::{At, Section};

/// The opcode and operand index of each use, in the order of the module.
fn uses(ctx: &IrContext, number: u32) -> Vec<(Op, Option<usize>)> {
    let mut uses: Vec<_> = ctx.uses(id(number)).collect();
    uses.sort();
    uses.iter().map(|it| (ctx.op(it.inst), it.operand)).collect()
}

const SUM: &str = "%1 = OpUndef %9  %2 = OpUndef %9  %3 = OpIAdd %9 %1 %1";

#[test]
fn forward_references_and_undefined_ids_have_uses() {
    let ctx = load("%1 = OpIAdd %9 %2 %3  %2 = OpUndef %9");
    assert_eq!(uses(&ctx, 2), [(Op::IAdd, Some(0))]);
    assert_eq!((ctx.def_op(id(2)), ctx.def(id(3))), (Op::Undef, None));
    assert_eq!(uses(&ctx, 3), [(Op::IAdd, Some(1))]);
    assert_eq!(uses(&ctx, 9), [(Op::IAdd, None), (Op::Undef, None)]);
    assert_eq!(uses(&ctx, 1_000_000), []);
}

#[test]
fn an_id_used_twice_has_two_uses_and_one_user() {
    let ctx = load(SUM);
    assert_eq!(uses(&ctx, 1), [(Op::IAdd, Some(0)), (Op::IAdd, Some(1))]);
    assert_eq!(ctx.users(id(1)), [first(&ctx, Op::IAdd)]);
    assert_eq!(ctx.only_use(id(1)), None);
}

#[test]
fn a_phi_may_use_itself() {
    let mut ctx = load("%1 = OpPhi %9 %1 %5 %2 %6  %3 = OpCopyObject %9 %1");
    assert_eq!(uses(&ctx, 1), [(Op::Phi, Some(0)), (Op::CopyObject, Some(0))]);
    ctx.replace_def(id(1), id(2));
    assert_module(&ctx, "%3 = OpCopyObject %9 %2");
    assert_eq!(uses(&ctx, 2), [(Op::CopyObject, Some(0))]);
}

#[test]
fn labels_are_used_by_merges_and_switches_but_literals_are_not() {
    let text = |label: u32| {
        format!(
            "%1 = OpTypeInt 64 0  %2 = OpUndef %1  OpLoopMerge %{label} %6 DependencyLength 5
             OpSelectionMerge %{label} None  OpSwitch %2 %6 0x500000005 %{label} 5 %6"
        )
    };
    let mut ctx = load(&text(5));
    let expected = [(Op::LoopMerge, Some(0)), (Op::SelectionMerge, Some(0)), (Op::Switch, Some(4))];
    assert_eq!(uses(&ctx, 5), expected);
    ctx.replace_all_uses(id(5), id(7));
    assert_module(&ctx, &text(7));
    let cases: Vec<_> = ctx.switch_cases(first(&ctx, Op::Switch)).collect();
    assert_eq!(cases, [(0x5_0000_0005, id(7)), (5, id(6))]);
}

#[test]
fn uses_cross_functions_and_go_with_them() {
    let function = |n: u32| {
        format!("%{n} = OpFunction %8 None %9 %{n}0 = OpLabel OpReturnValue %1 OpFunctionEnd ")
    };
    let mut ctx = load(&(function(2) + &function(3)));
    let homes = ctx.users(id(1)).into_iter().map(|inst| ctx.function_of(inst).unwrap());
    assert_eq!(homes.collect::<Vec<_>>(), [id(2), id(3)]);
    ctx.kill_def(id(2));
    assert_module(&ctx, &function(3));
    assert_eq!((uses(&ctx, 1).len(), ctx.def(id(20))), (1, None));
}

#[test]
fn annotations_are_not_uses_but_their_extra_ids_are() {
    let ctx = load("OpName %1 \"a\"  OpDecorateId %1 AlignmentId %2  OpGroupDecorate %3 %1");
    assert!(ctx.is_unused(id(1)));
    assert_eq!(ctx.annotations(id(1)), ctx.instructions().collect::<Vec<_>>());
    assert_eq!(uses(&ctx, 2), [(Op::DecorateId, Some(2))]);
}

#[test]
fn replacing_an_id_with_itself_or_an_unused_one_changes_nothing() {
    let mut ctx = load(SUM);
    assert!(!ctx.replace_all_uses(id(1), id(1)));
    assert!(!ctx.replace_all_uses(id(2), id(1)));
    ctx.replace_def(id(1), id(1));
    assert_eq!(ctx.revision(), 0);
    assert_module(&ctx, SUM);
}

#[test]
fn replacing_with_an_undefined_id_and_back_restores_the_module() {
    let mut ctx = load(SUM);
    assert!(ctx.replace_all_uses(id(1), id(500)));
    assert_module(&ctx, &SUM.replace("%1 %1", "%500 %500"));
    assert_eq!((uses(&ctx, 1).len(), ctx.id_bound()), (0, 501));
    assert!(ctx.replace_all_uses(id(500), id(1)));
    assert_module(&ctx, SUM);
}

#[test]
fn replacing_reaches_result_types_and_leaves_annotations() {
    let mut ctx = load("OpName %9 \"t\"  %1 = OpUndef %9");
    ctx.replace_all_uses(id(9), id(8));
    assert_module(&ctx, "OpName %9 \"t\"  %1 = OpUndef %8");
}

#[test]
fn killing_a_used_id_leaves_its_uses_and_takes_its_annotations() {
    let mut ctx = load(&format!("OpName %1 \"a\"  OpDecorate %1 RelaxedPrecision {SUM}"));
    assert!(ctx.kill_def(id(1)));
    assert_module(&ctx, "%2 = OpUndef %9  %3 = OpIAdd %9 %1 %1");
    assert_eq!((ctx.def(id(1)), uses(&ctx, 1).len()), (None, 2));
}

#[test]
fn killing_an_unused_id_frees_its_operands() {
    let mut ctx = load(SUM);
    let sum = first(&ctx, Op::IAdd);
    ctx.kill_inst(sum);
    ctx.kill_inst(sum);
    assert!(!ctx.is_alive(sum) && ctx.is_unused(id(1)));
    assert_module(&ctx, "%1 = OpUndef %9  %2 = OpUndef %9");
}

#[test]
fn killing_an_undefined_id_does_nothing() {
    let mut ctx = load(SUM);
    assert!(!ctx.kill_def(id(9)) && !ctx.kill_def(id(77)) && !ctx.kill_def(Id::NONE));
    assert_module(&ctx, SUM);
}

#[test]
fn redefining_an_id_keeps_its_uses_and_names() {
    let mut ctx = load("OpName %3 \"a\"  %3 = OpIAdd %9 %1 %1  %4 = OpNot %9 %3");
    let new = ctx.define(At::Before(first(&ctx, Op::IAdd)), Op::SNegate, id(9), id(3), [id(2)]);
    assert_module(&ctx, "OpName %3 \"a\"  %3 = OpSNegate %9 %2  %4 = OpNot %9 %3");
    assert_eq!((ctx.def(id(3)), uses(&ctx, 1).len(), uses(&ctx, 3).len()), (Some(new), 0, 1));
}

#[test]
fn new_and_rewritten_instructions_are_analysed() {
    let mut ctx = load(SUM);
    ctx.rewrite(first(&ctx, Op::IAdd), Op::VectorShuffle, [2u32, 2, 1, 1]);
    assert_eq!(ctx.emit(At::Section(Section::Globals), Op::Not, id(9), [id(3)]), id(10));
    assert_eq!((uses(&ctx, 1).len(), uses(&ctx, 2).len(), uses(&ctx, 3).len()), (0, 2, 1));
    ctx.check_consistency().unwrap();
}

#[test]
fn reanalysis_catches_up_with_an_untracked_change() {
    let mut ctx = load(SUM);
    let sum = first(&ctx, Op::IAdd);
    ctx.operands_untracked(sum)[1] = 2;
    assert!(ctx.check_consistency().is_err());
    ctx.reanalyze(sum);
    assert_eq!(uses(&ctx, 2), [(Op::IAdd, Some(1))]);
    assert_module(&ctx, &SUM.replace("%1 %1", "%1 %2"));
}

#[test]
fn random_edits_keep_every_analysis_current() {
    let module = load(include_str!("../../../fixtures/syntax.spvasm"));
    for seed in 0..300 {
        let (mut random, mut ctx) = (fastrand::Rng::with_seed(seed), module.clone());
        for _ in 0..12 {
            let [old, new] = [(); 2].map(|()| id(random.u32(1..ctx.id_limit())));
            let inst = random.choice(ctx.instructions().collect::<Vec<_>>()).unwrap();
            match random.u8(..5) {
                0 => _ = ctx.replace_all_uses(old, new),
                1 => ctx.kill_inst(inst),
                2 => ctx.clone_decorations(old, new, |_| true),
                3 => _ = ctx.undef(old),
                _ => ctx.order_globals(),
            }
            assert_eq!(ctx.check_consistency(), Ok(()), "seed {seed}");
            build_analyses(&ctx);
        }
    }
}
