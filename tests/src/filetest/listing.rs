//! The text of a filetest's output. It keeps the input's `%names`, so the two read side by side.

use super::{Filetest, Sides};
use anyhow::Result;
use spirv_opt_core::print::InstDisplay;
use spirv_opt_rs::{Disassembler, Id, IrContext, Op, assemble};
use spirv_opt_text::FriendlyNames;

pub(super) fn of(test: &Filetest, sides: &Sides) -> Result<String> {
    let Sides { before, after, warnings } = sides;
    let mut text: String = warnings.iter().map(|it| format!("; warning: {it}\n")).collect();
    // Names would hide the very numbers that these flags are about.
    if test.has_flag("--compact-ids") || test.has_flag("--canonicalize-ids") {
        return Ok(text + &Disassembler::new().raw_ids(true).disassemble(after));
    }
    if after.version() != before.version() {
        text += &format!("; Version: {}\n", after.version());
    }

    let mut names = FriendlyNames::default();
    for (id, name) in source_names(&test.source)? {
        // A pass may renumber ids, but an instruction keeps its handle.
        if let Some(inst) = before.def(id).filter(|inst| after.is_alive(*inst)) {
            names.suggest(after.result(inst), &name);
        }
    }
    let derived = FriendlyNames::new(after);
    for id in after.instructions().map(|inst| after.result(inst)) {
        if let Some(name) = derived.get(id) {
            names.suggest(id, name);
        }
    }
    for inst in after.instructions() {
        InstDisplay::new(after, inst).names(&names).indent(true).push_to(&mut text);
        text.push('\n');
    }
    Ok(text)
}

/// The id that the assembler gives each `%name`, learned by appending an `OpName` for each.
fn source_names(source: &str) -> Result<Vec<(Id, String)>> {
    let defined = source.lines().filter_map(|line| line.trim().strip_prefix('%')?.split_once('='));
    let is_name = |name: &&str| !name.bytes().all(|it| it.is_ascii_digit());
    let names: Vec<&str> = defined.map(|(name, _)| name.trim()).filter(is_name).collect();
    let probes: String = names.iter().map(|name| format!("\nOpName %{name} \"\"")).collect();
    let ctx = IrContext::from_words(assemble(&format!("{source}{probes}"))?)?;
    let named: Vec<_> = ctx.instructions().filter(|inst| ctx.op(*inst) == Op::Name).collect();
    let pairs = named[named.len() - names.len()..].iter().zip(names);
    Ok(pairs.map(|(inst, name)| (ctx.id_at(*inst, 0), name.to_owned())).collect())
}
