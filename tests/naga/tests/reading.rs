//! If naga reads an input, it reads the output, and with the same meaning.

use anyhow::{Context, Result, anyhow, bail, ensure};
use naga::back::spv::{Options, WriterFlags, ZeroInitializeWorkgroupMemoryMode, write_vec};
use naga::valid::{Capabilities, ValidationFlags, Validator};
use spirv_opt_core::{ErrorKind, IrContext};
use spirv_opt_interp::{Settings, Verdict, compare};
use spirv_opt_rs::Optimizer;
use spirv_opt_tests::filetest::{self, Sides};
use spirv_opt_tests::fuzz::pipeline;
use spirv_opt_tests::generator::{Profile, generate_with};

/// The flags whose very job is to make a form that naga does not have.
const BEYOND_NAGA: [&str; 3] =
    ["--convert-to-untyped", "--upgrade-memory-model", "--convert-to-sampled-image"];

/// What naga makes of `module` on its way to a driver.
fn translate(module: &IrContext) -> Result<IrContext> {
    let reading =
        naga::front::spv::Options { adjust_coordinate_space: false, ..Default::default() };
    let writing = Options {
        lang_version: (1, 3),
        flags: WriterFlags::empty(),
        force_loop_bounding: false,
        zero_initialize_workgroup_memory: ZeroInitializeWorkgroupMemoryMode::None,
        ..Default::default()
    };
    let words = module.to_words()?;
    let translation = std::panic::catch_unwind(|| -> Result<Vec<u32>> {
        let module = naga::front::spv::Frontend::new(words.into_iter(), &reading).parse()?;
        let mut validator = Validator::new(ValidationFlags::all(), Capabilities::all());
        let info = validator.validate(&module).map_err(|error| error.into_inner())?;
        Ok(write_vec(&module, &info, &writing, None)?)
    });
    Ok(IrContext::from_words(translation.map_err(|_| anyhow!("naga panics"))??)?)
}

fn verdict(first: &IrContext, second: &IrContext) -> Verdict {
    let mut settings = Settings::default();
    (settings.trials, settings.steps) = (4, 200_000);
    compare(first, second, &settings).verdict
}

/// Returns whether the two translations were seen to agree. They are not compared if naga refuses
/// or misreads `before`.
fn check(before: &IrContext, after: &IrContext, flags: &[String]) -> Result<bool> {
    let is_beyond = |flag: &String| BEYOND_NAGA.iter().any(|name| flag.starts_with(name));
    let Some(read_before) = translate(before).ok().filter(|_| !flags.iter().any(is_beyond)) else {
        return Ok(false);
    };
    let read_after = translate(after).context("naga refuses the output")?;
    if verdict(before, &read_before) != Verdict::Same {
        return Ok(false);
    }
    // In the translation nothing is undefined, so this also shows what became of unwritten values.
    let keeps_behavior =
        spirv_opt_rs::builtin_passes(flags)?.iter().all(|it| it.preserves_behavior());
    match verdict(if keeps_behavior { &read_before } else { after }, &read_after) {
        Verdict::Differs(difference) => bail!("naga reads another meaning: {difference}"),
        verdict => Ok(verdict == Verdict::Same),
    }
}

#[test]
fn reads_the_filetests() -> Result<()> {
    let compared = std::cell::Cell::new(0);
    filetest::for_each("", |test| {
        let Some(Sides { before, after, .. }) = test.run()? else { return Ok(()) };
        let is_pass = |flag: &&String| spirv_opt_rs::builtin_passes([flag]).is_ok();
        let passes: Vec<String> = test.flags.iter().filter(is_pass).cloned().collect();
        let agrees = before.validate().is_ok() && check(&before, &after, &passes)?;
        let is_about_naga =
            test.path.file_name().is_some_and(|it| it.to_string_lossy().starts_with("naga-"));
        ensure!(agrees || !is_about_naga, "naga does not read its input, so it shows nothing");
        compared.set(compared.get() + usize::from(agrees));
        Ok(())
    })?;
    ensure!(compared.get() >= 50, "only {} filetests were compared", compared.get());
    Ok(())
}

#[test]
fn reads_generated_programs() -> Result<()> {
    const SEEDS: u64 = 200;
    let (mut compared, mut failures) = (0, Vec::new());
    for seed in 0..SEEDS {
        let (before, flags) = (generate_with(seed, Profile::Portable), pipeline(seed));
        before.validate()?;
        let mut after = before.clone();
        match Optimizer::new().with_flags(&flags)?.run(&mut after) {
            Err(error) if error.kind() == ErrorKind::Refused => continue,
            outcome => outcome?,
        };
        match check(&before, &after, &flags) {
            Ok(agrees) => compared += u64::from(agrees),
            Err(error) => {
                let path = format!("{}/naga-{seed}.spv", env!("CARGO_TARGET_TMPDIR"));
                std::fs::write(&path, before.to_bytes()?)?;
                failures.push(format!("{path} {}: {error:#}", flags.join(" ")));
            }
        }
    }
    ensure!(failures.is_empty(), "{compared} agree, but not:\n{}", failures.join("\n"));
    ensure!(compared >= SEEDS * 2 / 3, "only {compared} of {SEEDS} programs were compared");
    Ok(())
}
