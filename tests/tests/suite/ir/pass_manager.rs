//! The pass manager checks what passes claim.

use super::*;
use spirv_opt_core::{Error, ErrorKind, Observer, run_passes, run_passes_observed};

const MODULE: &str = "
    OpDecorate %1 RelaxedPrecision
    %8 = OpTypeInt 32 0
    %1 = OpConstant %8 7
    %2 = OpFunction %8 None %9
    %3 = OpLabel
    %6 = OpFunctionCall %8 %7
    OpSelectionMerge %5 None
    OpBranchConditional %1 %4 %5
    %4 = OpLabel OpBranch %5
    %5 = OpLabel OpReturnValue %1
    OpFunctionEnd
    %7 = OpFunction %8 None %9
    OpFunctionEnd";

/// An analysis, its name, and the opcode, operand index and new word of a change that outdates it.
type Lie = (Analyses, &'static str, Op, usize, u32);

const LIES: [Lie; 7] = [
    (Analyses::DEF_USE, "DEF_USE", Op::ReturnValue, 0, 6),
    (Analyses::DECORATIONS, "DECORATIONS", Op::Decorate, 0, 6),
    (Analyses::TYPES_AND_CONSTANTS, "TYPES_AND_CONSTANTS", Op::Constant, 0, 8),
    (Analyses::CFG, "CFG", Op::Branch, 0, 4),
    (Analyses::DOMINATORS, "DOMINATORS", Op::BranchConditional, 2, 4),
    (Analyses::STRUCTURE, "STRUCTURE", Op::SelectionMerge, 0, 4),
    (Analyses::CALL_GRAPH, "CALL_GRAPH", Op::FunctionCall, 0, 2),
];

fn tell(ctx: &mut IrContext, (_, _, op, index, word): Lie, claim: Analyses) -> Result<bool> {
    run(ctx, |ctx| {
        ctx.operands_untracked(first(ctx, op))[index] = word;
        Ok(Outcome::new(true).preserving(claim))
    })
}

#[test]
fn a_false_claim_about_any_analysis_is_caught() {
    assert_eq!(Analyses::from_iter(LIES.map(|lie| lie.0)), Analyses::all());
    for lie @ (analysis, name, ..) in LIES {
        let error = tell(&mut load(MODULE), lie, analysis).unwrap_err();
        assert_eq!((error.kind(), error.pass()), (ErrorKind::Inconsistent, Some("test")));
        assert!(error.message().starts_with(&format!("the {name} analysis")), "{error}");
    }
}

#[test]
fn the_same_change_without_the_claim_passes() {
    for lie in LIES {
        assert_eq!(tell(&mut load(MODULE), lie, Analyses::empty()), Ok(true));
    }
}

#[test]
fn the_rebuild_can_be_turned_off() {
    for lie in LIES {
        let mut ctx = load(MODULE);
        ctx.options_mut().check_context = false;
        assert_eq!(tell(&mut ctx, lie, Analyses::all()), Ok(true));
    }
}

#[test]
fn a_change_reported_as_none_is_caught_even_without_the_rebuild() {
    let edits: [fn(&mut IrContext); 3] = [
        |ctx| _ = ctx.kill_def(id(6)),
        |ctx| _ = ctx.compact_ids(),
        |ctx| ctx.operands_untracked(first(ctx, Op::Constant))[0] = 8,
    ];
    for edit in edits {
        let mut ctx = load(MODULE);
        ctx.options_mut().check_context = false;
        let error = run(&mut ctx, |ctx| {
            edit(ctx);
            Ok(Outcome::new(false))
        });
        let expected = "pass test: it edited the module but reported no change";
        assert_eq!(error.unwrap_err().to_string(), expected);
    }
}

#[test]
fn only_the_preserved_analyses_stay_valid() {
    let kept = Analyses::DEF_USE | Analyses::CFG;
    for (outcome, expected) in [
        (Outcome::new(false), Analyses::all()),
        (Outcome::new(true), Analyses::empty()),
        (Outcome::new(true).preserving(kept), kept),
    ] {
        let mut ctx = load(MODULE);
        assert_eq!(run(&mut ctx, |_| Ok(outcome)), Ok(outcome.changed()));
        assert_eq!(ctx.valid_analyses(), expected);
    }
}

#[test]
fn a_panic_becomes_an_error_that_names_the_pass() {
    let error = run_edit(&mut load(MODULE), |ctx| panic!("bound {}", ctx.id_bound())).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Internal);
    assert_eq!(error.to_string(), "pass test: internal error: bound 10");
}

#[test]
fn passes_run_in_order_until_one_fails() {
    struct Bounds(Vec<u32>);
    impl Observer for Bounds {
        fn after_pass(&mut self, ctx: &IrContext, _: &dyn Pass, _: Outcome) -> Result<()> {
            self.0.push(ctx.id_bound());
            Ok(())
        }
    }
    let grow = TestPass(|ctx: &mut IrContext| Ok(Outcome::new(ctx.fresh_id() != Id::NONE)));
    let fail = TestPass(|_: &mut IrContext| Err(Error::refused("no")));
    let passes: [&dyn Pass; 4] = [&grow, &grow, &fail, &grow];
    let mut bounds = Bounds(Vec::new());
    let error = run_passes_observed(&mut load(MODULE), &passes, &mut bounds).unwrap_err();
    assert_eq!((error.kind(), bounds.0), (ErrorKind::Refused, vec![11, 12]));

    let boxed: Vec<Box<dyn Pass>> = vec![Box::new(grow)];
    assert_eq!(run_passes(&mut load(MODULE), &boxed), Ok(true));
}

#[test]
fn ids_are_compacted_to_stay_within_the_maximum_bound() {
    let mut ctx = load("%50 = OpTypeVoid");
    ctx.options_mut().max_id_bound = 3;
    run_edit(&mut ctx, |ctx| _ = ctx.bool_type()).unwrap();
    assert_module(&ctx, "%1 = OpTypeVoid %2 = OpTypeBool");
    let error = run_edit(&mut ctx, |ctx| _ = ctx.float_type(32)).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Limit);
}

#[test]
fn no_pass_runs_on_a_module_that_defines_an_id_twice() {
    let mut ctx = load("%1 = OpTypeBool");
    let mut words = ctx.to_words().unwrap();
    words.extend_from_within(5..);
    ctx = IrContext::from_words(words).unwrap();
    let error = run_edit(&mut ctx, |_| {}).unwrap_err();
    assert_eq!((error.kind(), error.message()), (ErrorKind::Invalid, "%1 is defined twice"));
}
