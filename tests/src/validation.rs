//! The small modules in `validation/*.cases`, each of which keeps or breaks one rule.
//!
//! A case is a paragraph: `# what it shows`, then any of `env: 1.3`, `flag: --relax-struct-store`
//! and `error: TEXT`, then module-scope lines in any order, then `--` and the body of a compute
//! shader. A whole function counts as one line. The rest of the module is supplied.

use crate::files;
use anyhow::{Context, Result};
use spirv_opt_core::grammar::InstructionInfo;
use spirv_opt_core::{IrContext, Op, Section, Version};
use spirv_opt_text::Assembler;

const COMMON: &str = r#"OpCapability Shader
OpMemoryModel Logical GLSL450
OpEntryPoint GLCompute %main "main"
OpExecutionMode %main LocalSize 1 1 1
%void = OpTypeVoid
%signature = OpTypeFunction %void
%bool = OpTypeBool
%uint = OpTypeInt 32 0
%int = OpTypeInt 32 1
%float = OpTypeFloat 32
%uvec2 = OpTypeVector %uint 2
%pointer = OpTypePointer Function %uint
%true = OpConstantTrue %bool
%u0 = OpConstant %uint 0
%u1 = OpConstant %uint 1
%u2 = OpConstant %uint 2
%f1 = OpConstant %float 1
%pair = OpConstantComposite %uvec2 %u1 %u2"#;

/// One module and the verdict on it.
pub struct Case {
    /// What it shows.
    pub title: String,
    /// The module, with the options that `flag` stands for.
    pub module: IrContext,
    /// A relaxation flag, as both validators spell it.
    pub flag: Option<String>,
    /// Part of our error message, unless the module is valid.
    pub error: Option<String>,
}

/// Every case of every file.
pub fn cases() -> Result<Vec<Case>> {
    let mut cases = Vec::new();
    for path in files::with_extension(&files::folder("validation"), "cases")? {
        let text = std::fs::read_to_string(path)?;
        let lines: Vec<&str> = text.trim_start_matches('\u{feff}').lines().map(str::trim).collect();
        for paragraph in lines.split(|line| line.is_empty()).filter(|it| !it.is_empty()) {
            cases.push(parse(paragraph).with_context(|| paragraph[0].to_owned())?);
        }
    }
    Ok(cases)
}

fn parse(lines: &[&str]) -> Result<Case> {
    let setting = |key| lines.iter().find_map(|line| line.strip_prefix(key)).map(str::to_owned);
    let mut parts = lines.split(|line| *line == "--");
    let (head, body) = (parts.next().unwrap_or_default(), parts.next().unwrap_or_default());
    let declarations = COMMON.lines().chain(head.iter().copied());
    let mut declarations: Vec<_> =
        declarations.filter_map(|line| Some((section_of(line)?, line))).collect();
    declarations.sort_by_key(|(section, _)| *section);

    let mut text: Vec<&str> = declarations.into_iter().map(|(_, line)| line).collect();
    text.push("%main = OpFunction %void None %signature %entry = OpLabel");
    text.extend(body.iter().chain(&["OpReturn OpFunctionEnd"]));
    let version = setting("env: 1.")
        .map_or(Ok(Version::LATEST), |it| it.parse().map(|minor| Version::new(1, minor)))?;
    let mut module =
        IrContext::from_words(Assembler::new().version(version).assemble(&text.join("\n"))?)?;

    let (flag, options) = (setting("flag: "), module.options_mut());
    options.before_hlsl_legalization = flag.as_deref() == Some("--before-hlsl-legalization");
    options.relax_logical_pointer = flag.as_deref() == Some("--relax-logical-pointer");
    options.relax_struct_store = flag.as_deref() == Some("--relax-struct-store");
    Ok(Case {
        title: setting("# ").context("the title is missing")?,
        module,
        flag,
        error: setting("error: "),
    })
}

/// The section of the instruction that starts `line`, if it starts with one.
fn section_of(line: &str) -> Option<Section> {
    let name = line.split_whitespace().nth(if line.starts_with('%') { 2 } else { 0 })?;
    let info = InstructionInfo::all().iter().find(|info| info.name() == name)?;
    Some(Section::of(Op(info.opcode())))
}
