//! If naga reads an input, it reads the output, and with the same meaning.

use anyhow::{Result, anyhow, ensure};
use naga::back::spv::{Options, WriterFlags, ZeroInitializeWorkgroupMemoryMode, write_vec};
use naga::valid::{Capabilities, ValidationFlags, Validator};
use spirv_opt_core::IrContext;
use spirv_opt_tests::consumer::Consumer;

const NAGA: Consumer = Consumer { name: "naga", translate };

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

#[test]
fn reads_the_filetests() -> Result<()> {
    let compared = NAGA.check_filetests("")?;
    ensure!(compared >= 50, "only {compared} filetests were compared");
    Ok(())
}

#[test]
fn reads_generated_programs() -> Result<()> {
    let compared = NAGA.check_generated(0..200, env!("CARGO_TARGET_TMPDIR").as_ref())?;
    ensure!(compared >= 133, "only {compared} programs were compared");
    Ok(())
}
