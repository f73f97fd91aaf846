//! The validator's rules, its limits and its errors.

use anyhow::Result;
use spirv_opt_core::{ErrorKind, IrContext, Op, Outcome, Pass, run_passes};
use spirv_opt_rs::{Validator, Violation};
use spirv_opt_tests::validation::{self, Case};
use spirv_opt_tests::{files, generator, mutation};
use spirv_opt_text::assemble;
use std::collections::HashSet;

fn violations(case: &Case) -> Result<Vec<Violation>> {
    Ok(Validator::new().with_flags(&case.flags)?.validate(&case.module))
}

#[test]
fn each_case_gets_its_verdict() -> Result<()> {
    let mut wrong = Vec::new();
    for case in validation::cases()? {
        let violations = violations(&case)?;
        let is_right = match &case.error {
            Some(text) => violations.iter().any(|it| it.message().contains(text)),
            None => violations.is_empty(),
        };
        // Without flags, `IrContext::validate` finds the essential ones.
        let agrees = case.flags.len() > 2
            || case.module.validate().is_err() == violations.iter().any(Violation::is_essential);
        if !(is_right && agrees) {
            let found: Vec<_> = violations.iter().map(Violation::to_string).collect();
            wrong.push(format!("{}: {found:?}", case.title));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
    Ok(())
}

/// A violation knows the line of the validator that found it.
#[test]
fn each_rule_has_a_case() -> Result<()> {
    const RULE_MARKS: [&str; 4] = ["require!(", "reject!(", " within(", "usage.limit("];
    // What the reader or another rule finds first, so that only an edit could break it.
    const BACKSTOPS: [&str; 9] = [
        "must be a scalar number",
        "a number of {width} bits",
        "{error}",
        "lacks an operand",
        "unknown opcode",
        "unknown {kind:?}",
        "is not an imported set",
        "has no back edge",
        "more than one back edge",
    ];
    let mut broken = HashSet::new();
    for case in validation::cases()? {
        for violation in violations(&case)? {
            let place = violation.rule().0;
            broken.insert((files::folder("..").join(place.file()).canonicalize()?, place.line()));
        }
    }
    let mut untested = Vec::new();
    for tier in ["essential", "conformance"] {
        let folder = files::folder("../crates/core/src/validate").join(tier).canonicalize()?;
        for path in files::with_extension(&folder, "rs")? {
            let source = std::fs::read_to_string(&path)?;
            let lines: Vec<&str> = source.lines().collect();
            for (index, number) in (0..lines.len()).zip(1..) {
                let statement = lines[index..]
                    .split_inclusive(|line| line.ends_with(';'))
                    .next()
                    .unwrap_or_default()
                    .concat();
                let is_rule = RULE_MARKS.iter().any(|mark| lines[index].contains(mark))
                    && !BACKSTOPS.iter().any(|message| statement.contains(message));
                if is_rule && !broken.contains(&(path.clone(), number)) {
                    untested.push(format!("{}:{number}", path.display()));
                }
            }
        }
    }
    assert!(untested.is_empty(), "no case breaks the rule at\n{}", untested.join("\n"));
    Ok(())
}

/// A function with a source line, whose body goes on with `rest`.
fn module(rest: &str) -> Result<IrContext> {
    let text = format!(
        r#"OpCapability Shader OpCapability Linkage OpMemoryModel Logical GLSL450
        %file = OpString "a.comp" OpName %f "f"
        %void = OpTypeVoid %signature = OpTypeFunction %void
        %bool = OpTypeBool %true = OpConstantTrue %bool
        %f = OpFunction %void None %signature %entry = OpLabel OpLine %file 12 1
        {rest} OpReturn OpFunctionEnd"#
    );
    Ok(IrContext::from_words(assemble(&text)?)?)
}

#[test]
fn an_error_shows_the_instruction_its_function_and_its_line() -> Result<()> {
    let error = module("%x = OpNot %bool %true")?.validate().expect_err("OpNot takes integers");
    assert_eq!(
        error.to_string(),
        "word 40: the result must be a scalar or vector of integer type\n  \
         %8 = OpNot %5 %6\n  in function %2 (f)\n  at a.comp:12"
    );
    Ok(())
}

#[test]
fn validating_after_each_pass_names_the_pass_and_the_line() -> Result<()> {
    struct Breaks;
    impl Pass for Breaks {
        fn name(&self) -> &str {
            "breaks"
        }

        fn run(&self, ctx: &mut IrContext) -> spirv_opt_core::Result<Outcome> {
            let inst =
                ctx.instructions().find(|it| ctx.op(*it) == Op::LogicalNot).expect("it is there");
            ctx.rewrite(inst, Op::Not, ctx.ids::<1>(inst));
            Ok(Outcome::new(true))
        }
    }
    let mut ctx = module("%x = OpLogicalNot %bool %true")?;
    ctx.options_mut().validate_after_all = true;
    let error = run_passes(&mut ctx, &[Breaks]).expect_err("the pass breaks the module");
    assert_eq!((error.kind(), error.pass()), (ErrorKind::Invalid, Some("breaks")));
    assert!(error.message().ends_with("at a.comp:12"), "{error}");
    Ok(())
}

#[test]
fn the_id_bound_is_limited() -> Result<()> {
    let mut ctx = module("")?;
    ctx.options_mut().max_id_bound = ctx.id_bound();
    ctx.validate()?;
    ctx.options_mut().max_id_bound -= 1;
    assert_eq!(ctx.validate().map_err(|error| error.word_offset()), Err(Some(3)));
    Ok(())
}

#[test]
fn constructs_nest_1023_deep() -> Result<()> {
    let nested = |depth: usize| {
        let open = |n| {
            format!(
                "OpSelectionMerge %m{n} None OpBranchConditional %true %t{n} %m{n} %t{n} = OpLabel\n"
            )
        };
        let close = |n| format!("OpBranch %m{n} %m{n} = OpLabel\n");
        module(&(0..depth).map(open).chain((0..depth).rev().map(close)).collect::<String>())
    };
    nested(1023)?.validate()?;
    assert!(nested(1024)?.validate().is_err_and(|error| error.message().contains("at most 1023")));
    Ok(())
}

#[test]
fn most_mutants_are_refused_and_none_panics() -> Result<()> {
    let validator = Validator::new().with_target_env("vulkan1.3".parse()?);
    let (mut rng, mut refused) = (fastrand::Rng::with_seed(0), 0);
    for seed in 0..40 {
        let program = generator::generate(seed);
        for _ in 0..50 {
            let mutant = IrContext::from_words(mutation::mutate(&program, &mut rng)?);
            refused += usize::from(!mutant.is_ok_and(|it| validator.validate(&it).is_empty()));
        }
    }
    assert!(refused > 1000, "{refused} of 2000");
    Ok(())
}
