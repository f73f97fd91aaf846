//! The steps inside the passes: limiting them, watching them and blaming them.

use crate::sandbox::{OTHER_SHADER, Ran, SHADER, Sandbox, binary};
use spirv_opt_core::Steps;
use spirv_opt_rs::{
    Error, ErrorKind, IrContext, Observer, Op, Optimizer, Outcome, Pass, Result, Step, View,
};

fn optimizer(flags: &str) -> Optimizer {
    Optimizer::new().with_flags(flags.split(' ')).unwrap()
}

#[test]
fn every_limit_gives_a_valid_module_and_the_last_gives_the_whole_result() {
    for (flags, shader) in [("-O", OTHER_SHADER), ("-Os", OTHER_SHADER)] {
        let whole = optimizer(flags).optimize_bytes(shader).unwrap().output;
        let limited =
            |limit| optimizer(flags).with_bisect_limit(limit).optimize_bytes(shader).unwrap();
        assert_eq!(limited(0).output, shader);
        let last =
            (1..).map(limited).find(|it| !it.report.bisection.as_ref().unwrap().is_cut_short);
        assert_eq!(last.unwrap().output, whole);
    }
}

#[test]
fn no_limit_falls_between_a_phi_and_the_branch_that_decides_it() {
    let module = spirv_opt_rs::assemble(
        "OpCapability Shader  OpMemoryModel Logical GLSL450
         OpEntryPoint Vertex %main \"main\" %in %out
         OpDecorate %in Location 0  OpDecorate %out Location 0
         %void = OpTypeVoid  %action = OpTypeFunction %void  %bool = OpTypeBool
         %float = OpTypeFloat 32  %true = OpConstantTrue %bool  %one = OpConstant %float 1
         %to_in = OpTypePointer Input %float  %to_out = OpTypePointer Output %float
         %in = OpVariable %to_in Input  %out = OpVariable %to_out Output
         %main = OpFunction %void None %action  %entry = OpLabel
         OpSelectionMerge %end None  OpBranchConditional %true %then %end
         %then = OpLabel  %loaded = OpLoad %float %in  OpBranch %end
         %end = OpLabel  %joined = OpPhi %float %one %entry %loaded %then
         OpStore %out %joined  OpReturn  OpFunctionEnd",
    )
    .unwrap();
    let limited = |limit| optimizer("-O").with_bisect_limit(limit).optimize_words(&module).unwrap();
    let cut_short = (1..).take_while(|it| limited(*it).report.bisection.unwrap().is_cut_short);
    assert!(cut_short.count() > 10);
}

#[test]
fn the_last_step_is_named() {
    let sandbox = Sandbox::new();
    let said = |flags: &str| sandbox.run(&format!("{flags} in.spv -o out.spv")).stderr;
    assert_eq!(
        said("--strip-debug --compact-ids --bisect-limit=1"),
        "bisect: in.spv: stopped after step 1 (strip-debug) of pass strip-debug\n"
    );
    assert!(said("-O --bisect-limit 12").contains("stopped after step 12 ("));
    assert!(said("-O --bisect-limit=99999").contains("skipped nothing"));
    assert!(said("-O --bisect-limit=12 --verify").contains("no difference"));
    sandbox.refuse("--bisect-limit=-1 in.spv", "not a number from 0");
    sandbox.refuse("--bisect-limit=1 --link-stages --in-place in.spv", "no bisect limit");
}

#[test]
fn a_pass_that_changes_the_interface_runs_past_the_limit() {
    let output = |flags| optimizer(flags).optimize_bytes(SHADER).unwrap().output;
    let moved = output("--switch-descriptorset=1:5");
    assert_ne!(moved, SHADER);
    assert_eq!(output("--strip-debug --switch-descriptorset=1:5 --bisect-limit=0"), moved);
}

#[test]
fn reports_name_the_engines() {
    let sandbox = Sandbox::new();
    let run = |flag: &str, log: &str| {
        let mut command = sandbox.command(&format!("-O {flag} in.spv -o out.spv"));
        Ran::expecting(0, command.env("RUST_LOG", log)).stderr
    };
    for said in [run("--print-changes", ""), run("--print-steps", ""), run("", "trace")] {
        assert!(said.lines().any(|it| it.contains("(promote on %") && it.contains("\"main\")")));
    }
    run("--report=report.html", "");
    let page = String::from_utf8(sandbox.read("report.html")).unwrap();
    let (_, engines) = page.split_once("By engine").unwrap();
    let sizes =
        engines.split(" bytes<").filter_map(|it| it.rsplit('>').next()?.parse::<isize>().ok());
    let growth = sandbox.read("out.spv").len().cast_signed() - SHADER.len().cast_signed();
    assert_eq!(sizes.sum::<isize>(), growth);
    assert!(engines.contains("<span>dead-code</span>"));
}

#[test]
fn the_trace_names_each_rule_that_fires() {
    let sandbox = Sandbox::new();
    let source = include_str!("../../../../tests/filetests/rules/operands-commute.spvasm");
    sandbox.write("sums.spv", binary(source));
    let mut command = sandbox.command("-O sums.spv -o out.spv");
    let said = Ran::expecting(0, command.env("RUST_LOG", "trace")).stderr;
    for rule in ["add_back", "subtract_addend", "factor_sum"] {
        assert_eq!(said.matches(&format!("rule {rule} on %")).count(), 1, "{said}");
    }
}

#[test]
fn an_error_of_the_observer_ends_the_run() {
    struct StopsAtFive(Vec<u32>);
    impl Observer for StopsAtFive {
        fn after_step(&mut self, _: &IrContext, step: Step<'_>, _: bool) -> Result<()> {
            self.0.push(step.number());
            if step.number() == 5 { Err(Error::refused("enough")) } else { Ok(()) }
        }
    }
    let (mut ctx, mut observer) = (IrContext::from_bytes(SHADER).unwrap(), StopsAtFive(Vec::new()));
    let error = optimizer("-O").run_observed(&mut ctx, &mut observer).unwrap_err();
    assert_eq!((error.message(), &observer.0[..]), ("enough", &[1, 2, 3, 4, 5][..]));
}

/// Five steps on the entry point, of which the third is this.
struct Saboteur(fn(&mut IrContext));

impl Pass for Saboteur {
    fn name(&self) -> &str {
        "saboteur"
    }

    fn run(&self, ctx: &mut IrContext) -> Result<Outcome> {
        self.run_in_steps(ctx, Steps::UNSEEN)
    }

    fn run_in_steps(&self, ctx: &mut IrContext, steps: Steps<'_>) -> Result<Outcome> {
        let steps = steps.on(ctx.entry_points()[0].function);
        for name in ["first", "second", "faulty", "fourth", "fifth"] {
            steps.run(
                ctx,
                name,
                if name == "faulty" { self.0 } else { |ctx: &mut IrContext| _ = ctx.fresh_id() },
            );
        }
        Ok(Outcome::new(true))
    }
}

#[test]
fn a_fault_is_blamed_on_its_step_and_function() {
    fn kill_all(ctx: &mut IrContext, wanted: fn(&IrContext, spirv_opt_rs::Inst) -> bool) {
        let doomed: Vec<_> = ctx.instructions().filter(|inst| wanted(ctx, *inst)).collect();
        doomed.into_iter().for_each(|inst| ctx.kill_inst(inst));
    }
    let invalidates = Saboteur(|ctx| kill_all(ctx, |ctx, inst| ctx.op(inst) == Op::Load));
    let miscompiles = Saboteur(|ctx| {
        kill_all(ctx, |ctx, inst| {
            matches!(ctx.view(inst), View::Store { pointer, .. }
                if ctx.storage_class_of(pointer) == Some(spirv_opt_rs::StorageClass::Output))
        });
    });
    for (flag, saboteur, kind) in [
        ("--validate-after-all", invalidates, ErrorKind::Invalid),
        ("--verify", miscompiles, ErrorKind::Miscompiled),
        ("--skip-validation", Saboteur(|_| panic!("on purpose")), ErrorKind::Internal),
    ] {
        let shader = include_bytes!("../../../../tests/shaders/tonemap.frag.spv");
        let optimizer = optimizer(&format!("--remove-duplicates {flag}")).with_pass(saboteur);
        let error = optimizer.optimize_bytes(shader).unwrap_err();
        assert_eq!((error.kind(), error.pass()), (kind, Some("saboteur")));
        let step = error.step().unwrap();
        assert!(step.starts_with("step 4 (faulty on %") && step.ends_with("\"main\")"), "{error}");
    }
}
