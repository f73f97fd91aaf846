//! Removes repeated capabilities, extensions, imports, types and decorations.

use crate::edit::duplicates::{Merging, merge_declarations, merge_duplicate_types};
use crate::edit::sweep::kill_in_section;
use rustc_hash::{FxHashMap, FxHashSet};
use spirv_opt_core::operand::NAME;
use spirv_opt_core::{IrContext, Op, Result, Section};

pub(super) fn run(ctx: &mut IrContext) -> Result<()> {
    remove_repeats(ctx, Section::Capabilities, |_| true);
    remove_repeats(ctx, Section::Extensions, |_| true);
    merge_imports(ctx);
    remove_repeats(ctx, Section::Globals, |op| op == Op::TypeForwardPointer);
    if ctx.options().preserve_reflection {
        merge_duplicate_types(ctx);
    } else {
        merge_declarations(ctx, Merging { types: true, across_names: true, constants: false });
    }
    remove_repeats(ctx, Section::Annotations, |op| op != Op::DecorationGroup);
    Ok(())
}

/// Removes the instructions with a `wanted` opcode that repeat an earlier one word for word.
fn remove_repeats(ctx: &mut IrContext, section: Section, wanted: impl Fn(Op) -> bool) {
    let mut seen = FxHashSet::default();
    kill_in_section(ctx, section, |ctx, inst| {
        wanted(ctx.op(inst)) && !seen.insert((ctx.op(inst), ctx.operands(inst).to_vec()))
    });
}

fn merge_imports(ctx: &mut IrContext) {
    let mut first_with_name = FxHashMap::default();
    for import in ctx.section(Section::Imports).collect::<Vec<_>>() {
        let id = ctx.result(import);
        let first = *first_with_name.entry(ctx.string_at(import, NAME)).or_insert(id);
        ctx.replace_def(id, first);
    }
}
