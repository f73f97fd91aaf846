//! Whatever is done to a module, the diff holds both sides, and renumbering marks nothing.

use super::*;
use fastrand::Rng;
use spirv_opt_core::{At, Id, IdSet, Inst, Op, Section};
use spirv_opt_diff::diff;
use spirv_opt_tests::files;
use spirv_opt_text::{Disassembler, assemble};
use std::collections::HashMap;

/// Our shaders with and without names, and an invalid module with every kind of operand.
fn modules() -> Vec<IrContext> {
    let paths = files::with_extension(&files::folder("shaders"), "spv").unwrap();
    let named =
        paths.iter().map(|path| IrContext::from_bytes(&std::fs::read(path).unwrap()).unwrap());
    let mut modules: Vec<IrContext> = named.collect();
    for mut module in modules.clone() {
        let names: Vec<Inst> = module.section(Section::Names).collect();
        names.into_iter().for_each(|name| module.kill_inst(name));
        modules.push(module);
    }
    modules.push(parse(include_str!("../../../fixtures/syntax.spvasm")));
    modules
}

fn renumbered(module: &IrContext, random: &mut Rng) -> IrContext {
    let mut numbers: Vec<u32> = (1..=module.id_limit() * 2).collect();
    random.shuffle(&mut numbers);
    let mut module = module.clone();
    module.renumber_ids(|id| Id::new(numbers[id.index()]));
    module
}

/// `module` after a few edits, which need not leave it valid.
fn edited(module: &IrContext, random: &mut Rng) -> IrContext {
    let mut ctx = module.clone();
    for _ in 0..random.u32(1..40) {
        // These decide how other instructions are read, or where a block or function ends.
        let is_editable = |inst: &Inst| {
            let op = ctx.op(*inst);
            let is_selector = ctx.uses(ctx.result(*inst)).any(|it| ctx.op(it.inst) == Op::Switch);
            let is_needed = matches!(op, Op::ExtInstImport | Op::TypeInt | Op::FunctionEnd);
            !(is_selector || is_needed || op.is_terminator())
        };
        let all: Vec<Inst> = ctx.instructions().collect();
        let [inst, other] = [(); 2].map(|()| all[random.usize(..all.len())]);
        if !is_editable(&inst) {
            continue;
        }
        let (old, is_container) =
            (ctx.result(inst), matches!(ctx.op(inst), Op::Label | Op::Function));
        match random.u8(..4) {
            0 => ctx.kill_inst(inst),
            1 if old != Id::NONE && ctx.result(other) != Id::NONE => {
                ctx.replace_all_uses(old, ctx.result(other));
            }
            2 if !is_container => {
                let new = ctx.fresh_id();
                ctx.copy_inst(inst, At::After(inst), |id| if id == old { new } else { id });
            }
            _ => {
                let next = ctx.next(inst).filter(|it| ctx.op(*it) != Op::FunctionEnd);
                if let Some(next) = next.filter(|it| !ctx.op(*it).is_terminator()) {
                    ctx.move_inst(inst, At::After(next));
                }
            }
        }
    }
    ctx
}

/// The module made of the unmarked lines and those marked with `mark`.
fn side(text: &str, mark: char) -> String {
    text.split_inclusive('\n').filter_map(|line| line.strip_prefix([' ', mark])).collect()
}

/// The text of a module, with all that may stand in any order sorted.
fn normal_form(ctx: &IrContext) -> Vec<String> {
    let show = |inst: Inst| format!("{}\n", ctx.display(inst));
    let item = |inst: Inst| {
        let function = if ctx.op(inst) == Op::Function { ctx.result(inst) } else { Id::NONE };
        let block =
            |label: Id| ctx.def(label).into_iter().chain(ctx.insts(label)).map(show).collect();
        let mut blocks: Vec<String> = ctx.blocks(function).map(block).collect();
        blocks.get_mut(1..).unwrap_or_default().sort();
        let others = ctx.insts(function).filter(|it| ctx.op(*it) != Op::Label).map(show);
        [show(inst)].into_iter().chain(others).chain(blocks).collect()
    };
    let mut items: Vec<String> =
        Section::ALL.iter().flat_map(|it| ctx.section(*it)).map(item).collect();
    items.sort();
    items
}

#[test]
fn the_lines_of_the_diff_are_the_source_and_the_destination() {
    let modules = modules();
    let raw = Disassembler::new().raw_ids(true).header(false).indent(false);
    for seed in 0..200 {
        let mut random = Rng::with_seed(seed);
        let first = &modules[random.usize(..modules.len())];
        let second = if seed % 8 == 0 { &modules[random.usize(..modules.len())] } else { first };
        let src = if seed % 2 == 0 { first.clone() } else { edited(first, &mut random) };
        let mut dst = renumbered(&edited(second, &mut random), &mut random);
        let diff = diff(&src, &dst);
        let text = diff.render(&plain());
        assert_eq!(side(&text, '-'), raw.disassemble(&src), "seed {seed}");

        // The matches are one to one, and other ids get new numbers in the order they appear.
        let mut taken = IdSet::new();
        assert!(diff.matches().iter().all(|(from, _)| taken.insert(*from)), "seed {seed}");
        let mut numbers: HashMap<Id, Id> = diff.matches().iter().map(|it| (it.1, it.0)).collect();
        let mut fresh = (src.id_limit()..).map(Id::new);
        dst.renumber_ids(|id| *numbers.entry(id).or_insert_with(|| fresh.next().unwrap()));
        let shown = IrContext::from_words(assemble(&side(&text, '+')).unwrap()).unwrap();
        assert_eq!(normal_form(&shown), normal_form(&dst), "seed {seed}");
    }
}

#[test]
fn renumbering_marks_nothing() {
    let modules = modules();
    for seed in 0..200 {
        let mut random = Rng::with_seed(seed);
        let module = &modules[seed as usize % modules.len()];
        let src = if seed < 20 { module.clone() } else { edited(module, &mut random) };
        let text = diff(&src, &renumbered(&src, &mut random)).render(&Style::new().context(1));
        assert_eq!(text, "", "seed {seed}");
    }
}
