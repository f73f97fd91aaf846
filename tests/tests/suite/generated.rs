//! Generated programs are valid and well defined, and every pipeline keeps them so.

use anyhow::{Result, bail, ensure};
use spirv_opt_core::{ErrorKind, Op};
use spirv_opt_interp::{Settings, Verdict, compare};
use spirv_opt_tests::fuzz::Case;
use spirv_opt_tests::generator::{Profile, generate, generate_with};

#[test]
fn programs_are_valid_and_observable() -> Result<()> {
    for seed in 0..100 {
        let program = generate(seed);
        program.validate()?;
        let verdict = compare(&program, &program, &Settings::default()).verdict;
        ensure!(verdict == Verdict::Same, "seed {seed}: {verdict:?}");
    }
    Ok(())
}

#[test]
fn a_seed_gives_one_program() -> Result<()> {
    assert_eq!(generate(7).to_words()?, generate(7).to_words()?);
    assert_ne!(generate(7).to_words()?, generate(8).to_words()?);
    Ok(())
}

#[test]
fn integer_programs_have_no_floats() {
    for seed in 0..20 {
        let program = generate_with(seed, Profile::IntegerCompute);
        assert!(
            program.instructions().all(|inst| program.op(inst) != Op::TypeFloat),
            "seed {seed}"
        );
    }
}

#[test]
fn pipelines_preserve_validity_and_behavior() -> Result<()> {
    const SEEDS: u64 = 400;
    let mut compared = 0;
    for seed in 0..SEEDS {
        match Case::new(seed).check() {
            Ok(report) => {
                compared += u64::from(report.is_some_and(|it| it.verdict == Verdict::Same))
            }
            Err(error) => bail!("{error}\nto shrink it: cargo xtask fuzz --seed {seed} --count 1"),
        }
    }
    // A refusal or an inconclusive comparison is no failure, but shows nothing either.
    ensure!(compared >= SEEDS * 9 / 10, "only {compared} of {SEEDS} programs were compared");
    Ok(())
}

#[test]
fn shrinking_keeps_the_failure_and_drops_the_rest() {
    let flags = ["--compact-ids", "--no-such-pass", "--strip-debug"].map(String::from).to_vec();
    let case = Case { module: generate(3), flags };
    let error = case.check().expect_err("the flag is unknown");
    let (small, error) = case.shrink(error);
    assert_eq!(
        (error.kind(), &small.flags[..]),
        (ErrorKind::Usage, &["--no-such-pass".to_owned()][..])
    );
    assert!(small.module.instructions().count() < 20, "{}", small.to_filetest(&error));
}
