//! Generated programs are valid and well defined, and every pipeline keeps them so.

use anyhow::{Result, bail, ensure};
use spirv_opt_core::{ErrorKind, Op};
use spirv_opt_interp::{Settings, Verdict, compare};
use spirv_opt_tests::fuzz::Case;
use spirv_opt_tests::generator::{Profile, generate, generate_with};

#[test]
fn programs_are_valid_and_observable() -> Result<()> {
    for seed in 0..300 {
        let program = generate_with(seed, Profile::Wide);
        program.validate()?;
        let verdict = compare(&program, &program, &Settings::quick()).verdict;
        ensure!(verdict == Verdict::Same, "seed {seed}: {verdict:?}");
    }
    Ok(())
}

#[test]
fn wide_programs_use_every_feature() {
    let mut missing = vec![
        Op::GroupNonUniformBroadcastFirst,
        Op::GroupNonUniformBallot,
        Op::DPdxFine,
        Op::CooperativeMatrixMulAddKHR,
        Op::ArrayLength,
        Op::ImageWrite,
        Op::ImageTexelPointer,
        Op::ImageSampleExplicitLod,
        Op::PtrAccessChain,
        Op::PtrCastToGeneric,
        Op::MemoryBarrier,
        Op::EmitVertex,
        Op::TraceNV,
        Op::SpecConstantOp,
    ];
    for program in (0..1000).map(|seed| generate_with(seed, Profile::Wide)) {
        program.instructions().for_each(|inst| missing.retain(|op| *op != program.op(inst)));
    }
    assert_eq!(missing, []);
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
    let case = Case { module: generate(3), flags, optimizer: None };
    let error = case.check().expect_err("the flag is unknown");
    let (small, error) = case.shrink(error);
    assert_eq!(
        (error.kind(), &small.flags[..]),
        (ErrorKind::Usage, &["--no-such-pass".to_owned()][..])
    );
    assert!(small.module.instructions().count() < 20, "{}", small.to_filetest(&error));
}

/// A case for an optimizer that is this shell script. Its first argument is the input.
#[cfg(unix)]
fn check_script(script: &str) -> spirv_opt_core::Result<Option<Verdict>> {
    let flags = ["-c", script, "optimizer"].map(String::from).to_vec();
    let case = Case { module: generate(3), flags, optimizer: Some("sh".into()) };
    Ok(case.check()?.map(|report| report.verdict))
}

#[test]
#[cfg(unix)]
fn another_program_can_be_the_optimizer() -> Result<()> {
    assert_eq!(check_script(r#"cat "$1""#)?, Some(Verdict::Same));
    assert_eq!(check_script("exit 1")?, None);

    let other = tempfile::NamedTempFile::new()?;
    std::fs::write(&other, generate(7).to_bytes()?)?;
    let swap = format!("cat {}", other.path().display());
    for (script, kind) in [
        (&swap[..], ErrorKind::Miscompiled),
        ("exit 101", ErrorKind::Internal),
        ("echo text", ErrorKind::Malformed),
    ] {
        assert_eq!(check_script(script).map_err(|error| error.kind()), Err(kind), "{script}");
    }
    Ok(())
}
