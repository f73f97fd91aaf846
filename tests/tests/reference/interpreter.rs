//! The interpreter computes what lavapipe does.

use anyhow::{Context, Result, ensure};
use spirv_opt_core::{ExecutionModel, IrContext};
use spirv_opt_interp::run_workgroup;
use spirv_opt_tests::files;
use spirv_opt_tests::generator::{self, BUFFER_WORDS};
use spirv_opt_tests::lavapipe::{self, Job, compile_glsl};

/// Runs each module on its input both ways. Every word must be defined, and agree.
fn ensure_agreement(
    cases: &[(IrContext, Vec<u32>)],
    count: usize,
    agree: fn(u32, u32) -> bool,
) -> Result<()> {
    let jobs: Vec<Job> =
        cases.iter().map(|(module, input)| Job::Dispatch { module, input, count }).collect();
    let results = lavapipe::run(&jobs)?;
    let blank = results.iter().filter(|words| words.iter().all(|word| *word == 0)).count();
    ensure!(blank <= cases.len() / 4, "{blank} cases write nothing");
    for (case, ((module, input), expected)) in cases.iter().zip(results).enumerate() {
        for (index, (ours, theirs)) in
            run_workgroup(module, input, count)?.into_iter().zip(expected).enumerate()
        {
            ensure!(
                ours.is_some_and(|ours| agree(ours, theirs)),
                "case {case}, word {index}: {ours:x?}, but lavapipe gives {theirs:x}"
            );
        }
    }
    Ok(())
}

fn fixture_cases(
    name: &str,
    word: fn(&mut fastrand::Rng) -> u32,
) -> Result<Vec<(IrContext, Vec<u32>)>> {
    let module = compile_glsl(&files::folder("fixtures/interpreter").join(name), "vulkan1.1")?;
    let mut rng = fastrand::Rng::with_seed(1);
    Ok((0..8).map(|_| (module.clone(), (0..64).map(|_| word(&mut rng)).collect())).collect())
}

#[test]
#[ignore = "needs glslang and lavapipe"]
fn float_functions_and_matrices_match_lavapipe() -> Result<()> {
    let cases = fixture_cases("floats.comp", |rng| (0.02 + 0.96 * rng.f32()).to_bits())?;
    ensure_agreement(&cases, 400, |ours, theirs| {
        let (ours, theirs) = (f32::from_bits(ours), f32::from_bits(theirs));
        (ours - theirs).abs() <= 1e-3 * (1.0 + theirs.abs())
    })
}

#[test]
#[ignore = "needs glslang and lavapipe"]
fn bit_operations_and_workgroups_match_lavapipe() -> Result<()> {
    ensure_agreement(&fixture_cases("integers.comp", |rng| rng.u32(..))?, 256, |ours, theirs| {
        ours == theirs
    })
}

#[test]
#[ignore = "needs glslang and lavapipe"]
fn subgroups_and_images_match_lavapipe() -> Result<()> {
    for name in ["subgroups.comp", "images.comp"] {
        let cases = fixture_cases(name, |rng| rng.u32(..))?;
        ensure_agreement(&cases, 256, |ours, theirs| ours == theirs).context(name)?;
    }
    Ok(())
}

#[test]
#[ignore = "needs lavapipe"]
fn generated_programs_match_lavapipe() -> Result<()> {
    const PROGRAMS: usize = 80;
    const BOUNDARIES: [u32; 6] = [0, 1, 2, u32::MAX, 1 << 31, u32::MAX >> 1];
    let mut rng = fastrand::Rng::with_seed(1);
    let mut word = || if rng.bool() { rng.u32(..) } else { BOUNDARIES[rng.u8(..6) as usize] };
    let is_compute =
        |module: &IrContext| module.entry_points()[0].model == ExecutionModel::GLCompute;
    let programs = (0..).map(generator::generate).filter(is_compute).take(PROGRAMS);
    let cases: Vec<_> =
        programs.map(|module| (module, (0..BUFFER_WORDS).map(|_| word()).collect())).collect();
    ensure_agreement(&cases, BUFFER_WORDS as usize, |ours, theirs| ours == theirs)
}
