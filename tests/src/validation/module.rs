//! Makes a whole module of the lines of a case.

use super::{setting, supplied};
use anyhow::{Context, Result};
use spirv_opt_core::grammar::{InstructionInfo, OperandKind};
use spirv_opt_core::{IrContext, Op, Section, Version};
use spirv_opt_rs::TargetEnv;
use spirv_opt_text::Assembler;
use std::collections::HashSet;

const FRAME: [&str; 6] = [
    "%void = OpTypeVoid",
    "%signature = OpTypeFunction %void",
    "%uint = OpTypeInt 32 0",
    "OpEntryPoint STAGE %main \"main\" INTERFACE",
    "> %main = OpFunction %void None %signature %entry = OpLabel",
    "< OpReturn OpFunctionEnd",
];

pub(super) fn build(shared: &[&str], variant: &[&str], env: TargetEnv) -> Result<IrContext> {
    let settings = [shared, variant].concat();
    let stage = setting(&settings, "stage:").unwrap_or("GLCompute");
    let mut lines = Vec::new();
    for layer in [&[&FRAME[..], &supplied::of_stage(stage)].concat(), shared, variant] {
        apply(layer, &mut lines, env.version())?;
    }
    let lists_all = env.version() >= Version::new(1, 4);
    let interface =
        setting(&settings, "lists:").map_or_else(|| variables(&lines, lists_all), str::to_owned);

    // Declarations come first, so that what is supplied for them stands before them.
    lines.sort_by_key(|line| section_of(line) != Section::Globals);
    let words: Vec<&str> = lines.iter().flat_map(|line| line.split_whitespace()).collect();
    let defined = words.windows(2).filter(|pair| pair[1] == "=").map(|pair| pair[0].to_owned());
    let (mut defined, mut all) = (defined.collect(), Vec::new());
    for line in lines {
        push_with_operands(line, &mut defined, &mut all);
    }
    all.sort_by_key(|line| (section_of(line), line.starts_with('<'), line.starts_with('>')));
    let text: Vec<&str> = all.iter().map(|line| line.trim_start_matches(['<', '>'])).collect();
    let text = text.join("\n").replace("STAGE", stage).replace("INTERFACE", &interface);
    Ok(IrContext::from_words(Assembler::new().version(env.version()).assemble(&text)?)?)
}

/// Adds the instructions of `layer` to `lines`, where they may replace or drop some.
fn apply(layer: &[&str], lines: &mut Vec<String>, version: Version) -> Result<()> {
    let mut added = Vec::new();
    for line in layer {
        match line.split_once(':') {
            Some(("uses", names)) => {
                for name in names.split_whitespace() {
                    added.extend(enabling(name, version)?);
                }
            }
            Some(("without", text)) => lines.retain(|line| !line.contains(text.trim())),
            Some(_) => {}
            None if line.starts_with('#') => {}
            None => {
                added.push((*line).to_owned());
                // The lines before a replacement go with it, since it may need them.
                if let Some(index) =
                    lines.iter().position(|old| key(old).is_some() && key(old) == key(line))
                {
                    lines.splice(index..=index, added.drain(..));
                }
            }
        }
    }
    lines.extend(added);
    Ok(())
}

/// What two lines share if one replaces the other.
fn key(line: &str) -> Option<&str> {
    let first = line.trim_start_matches(['<', '>']).split_whitespace().next();
    first.filter(|word| word.starts_with('%') || *word == "OpMemoryModel")
}

/// The lines that declare an extension, or a capability with the extension that it needs.
fn enabling(name: &str, version: Version) -> Result<Vec<String>> {
    let declare = |extension: &str| format!("OpExtension \"{extension}\"");
    if name.starts_with("SPV_") {
        return Ok(vec![declare(name)]);
    }
    let info = OperandKind::Capability.enumerant_named(name);
    let info = info.with_context(|| format!("{name} is not a capability"))?;
    let is_core = info.first_version().is_some_and(|first| first <= version);
    let extensions = info.extensions().filter(|_| !is_core).map(declare);
    Ok(extensions.chain([format!("OpCapability {name}")]).collect())
}

/// The module-scope variables: all, or the inputs and outputs.
fn variables(lines: &[String], lists_all: bool) -> String {
    let listed = lines.iter().filter_map(|line| match line.split(' ').collect::<Vec<_>>()[..] {
        [id, "=", "OpVariable" | "OpUntypedVariableKHR", _, class, ..] => {
            (lists_all || matches!(class, "Input" | "Output")).then_some(id)
        }
        _ => None,
    });
    listed.collect::<Vec<_>>().join(" ")
}

fn push_with_operands(line: String, defined: &mut HashSet<String>, all: &mut Vec<String>) {
    for id in line.split_whitespace() {
        if let Some(definition) = id.strip_prefix('%').and_then(supplied::definition)
            && defined.insert(id.to_owned())
        {
            push_with_operands(format!("{id} = {definition}"), defined, all);
        }
    }
    all.push(line);
}

/// The section of the instruction that starts `line`.
fn section_of(line: &str) -> Section {
    let name = line.split_whitespace().nth(if line.starts_with('%') { 2 } else { 0 });
    let info = InstructionInfo::all().iter().find(|info| Some(info.name()) == name);
    info.map_or(Section::Functions, |info| Section::of(Op(info.opcode())))
}
