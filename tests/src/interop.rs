//! Checks that our assembler and disassembler agree with spirv-as and spirv-dis.

use anyhow::{Context, Result, bail, ensure};
use spirv_opt_core::IrContext;
use spirv_opt_text::{Disassembler, assemble};
use std::process::Command;

/// What a reference tool writes for `input`.
fn reference(tool: &str, flags: &[&str], input: &[u8]) -> Result<Vec<u8>> {
    let file = tempfile::NamedTempFile::new()?;
    std::fs::write(&file, input)?;
    let ran = Command::new(tool).args(flags).args(["-o", "-"]).arg(file.path()).output();
    let ran = ran.with_context(|| format!("cannot run {tool}"))?;
    ensure!(ran.status.success(), "{tool}: {}", String::from_utf8_lossy(&ran.stderr).trim());
    Ok(ran.stdout)
}

/// The module that spirv-as makes of `text`, in the version of `like` and with numeric ids kept.
pub fn spirv_as(text: &str, like: &IrContext) -> Result<IrContext> {
    let flags = ["--preserve-numeric-ids", "--target-env", &format!("spv{}", like.version())];
    Ok(IrContext::from_bytes(&reference("spirv-as", &flags, text.as_bytes())?)?)
}

/// Fails unless both have the same version and instructions.
pub fn ensure_same(expected: &IrContext, actual: &IrContext) -> Result<()> {
    ensure!(expected.version() == actual.version(), "the version became {}", actual.version());
    let words = |ctx: &IrContext, inst| {
        (ctx.op(inst), ctx.result_type(inst), ctx.result(inst), ctx.operands(inst).to_vec())
    };
    for (before, after) in expected.instructions().zip(actual.instructions()) {
        if words(expected, before) != words(actual, after) {
            bail!("`{}` became `{}`", expected.display(before), actual.display(after));
        }
    }
    let count = |ctx: &IrContext| ctx.instructions().count();
    ensure!(count(expected) == count(actual), "the number of instructions changed");
    Ok(())
}

/// Fails unless `module` survives each disassembler followed by the other's assembler, both with
/// raw ids and with friendly names.
pub fn survives_both_ways(module: &IrContext) -> Result<()> {
    for raw_ids in [true, false] {
        let compare = |mut back: IrContext| {
            let mut expected = module.clone();
            if !raw_ids {
                expected.compact_ids();
                back.compact_ids();
            }
            ensure_same(&expected, &back)
        };
        let ours = Disassembler::new().raw_ids(raw_ids).disassemble(module);
        spirv_as(&ours, module).and_then(compare).context("our disassembler, then spirv-as")?;

        let flags = if raw_ids { &["--raw-id"][..] } else { &[] };
        let theirs = String::from_utf8(reference("spirv-dis", flags, &module.to_bytes()?)?)?;
        let back = || compare(IrContext::from_words(assemble(&theirs)?)?);
        back().context("spirv-dis, then our assembler")?;
    }
    Ok(())
}
