//! Our assembler and disassembler against spirv-as and spirv-dis.

use anyhow::{Context, Result};
use spirv_opt_core::IrContext;
use spirv_opt_tests::files;
use spirv_opt_tests::interop::{ensure_same, spirv_as, survives_both_ways};
use spirv_opt_text::{assemble, disassemble};
use std::fmt::Write;

fn parse(text: &str) -> Result<IrContext> {
    Ok(IrContext::from_words(assemble(text)?)?)
}

#[test]
#[ignore = "needs spirv-as and spirv-dis"]
fn every_kind_of_operand_means_the_same() -> Result<()> {
    let text = include_str!("../../fixtures/syntax.spvasm");
    let ours = parse(text)?;
    ensure_same(&spirv_as(text, &ours)?, &ours)?;
    survives_both_ways(&ours)
}

#[test]
#[ignore = "needs spirv-as and spirv-dis"]
fn floats_of_every_encoding_survive() -> Result<()> {
    let mut random = fastrand::Rng::with_seed(1);
    let formats = [
        (4, "Float4E2M1EXT"),
        (6, "Float6E2M3EXT"),
        (6, "Float6E3M2EXT"),
        (8, "Float8E4M3EXT"),
        (8, "Float8E5M2EXT"),
        (8, "Float8UnsignedE8M0EXT"),
        (8, "MXInt8EXT"),
        (16, "BFloat16KHR"),
        (16, ""),
        (32, ""),
        (64, ""),
    ];
    for (width, encoding) in formats {
        let patterns: Vec<u64> = match width {
            // spirv-dis has no spelling for the NaN of this format that spirv-as accepts.
            _ if encoding.contains("E8M0") => (0..255).collect(),
            ..=8 => (0..1 << width).collect(),
            _ => (0..4000).map(|_| random.u64(..) >> (64 - width)).collect(),
        };
        let mut text = format!("%1 = OpTypeFloat {width} {encoding}\n");
        for (index, bits) in patterns.into_iter().enumerate() {
            let high = if width == 64 { format!("!{}", bits >> 32) } else { String::new() };
            writeln!(text, "%c{index} = OpConstant %1 !{} {high}", bits as u32)?;
        }
        survives_both_ways(&parse(&text)?).with_context(|| format!("{width} bits {encoding}"))?;
    }
    Ok(())
}

#[test]
#[ignore = "needs spirv-as"]
fn spirv_as_reads_our_raw_words() -> Result<()> {
    let module =
        parse(r#"OpEntryPoint Vertex %1 !0xff1b %2 OpDecorate %1 LinkageAttributes !7 !0"#)?;
    ensure_same(&module, &spirv_as(&disassemble(&module), &module)?)
}

#[test]
#[ignore = "needs spirv-as and spirv-dis"]
fn our_shaders_and_filetests_survive() -> Result<()> {
    for path in files::with_extension(&files::folder("shaders"), "spv")? {
        let module = IrContext::from_bytes(&std::fs::read(&path)?)?;
        survives_both_ways(&module).with_context(|| path.display().to_string())?;
    }
    for path in files::with_extension(&files::folder("filetests"), "spvasm")? {
        let module = parse(&std::fs::read_to_string(&path)?)?;
        survives_both_ways(&module).with_context(|| path.display().to_string())?;
    }
    Ok(())
}
