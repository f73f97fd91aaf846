//! The IR context, its analyses and the pass manager.

mod binary;
mod call_graph;
mod control_flow;
mod declarations;
mod decorations;
mod def_use;
mod locations;
mod news;
mod pass_manager;
mod rspirv;

use spirv_opt_core::{Analyses, Id, Inst, IrContext, Op, Outcome, Pass, Result};
use spirv_opt_text::{Disassembler, assemble};

const fn id(number: u32) -> Id {
    Id::new(number)
}

/// The module in `text` with every analysis built, so that each edit has to keep them current.
fn load(text: &str) -> IrContext {
    let mut ctx = IrContext::from_words(assemble(text).unwrap()).unwrap();
    ctx.options_mut().check_context = true;
    build_analyses(&ctx);
    ctx
}

fn build_analyses(ctx: &IrContext) {
    ctx.users(id(1));
    ctx.annotations(id(1));
    ctx.find_declarations(Op::TypeVoid, Id::NONE, &[]).count();
    ctx.call_graph();
    for function in ctx.functions() {
        ctx.dominators(function);
        ctx.structure(function);
    }
}

fn first(ctx: &IrContext, op: Op) -> Inst {
    ctx.instructions().find(|inst| ctx.op(*inst) == op).unwrap()
}

/// Asserts that `ctx` has the instructions of `expected`, and that its analyses are current.
#[track_caller]
fn assert_module(ctx: &IrContext, expected: &str) {
    let plain = Disassembler::new().raw_ids(true).header(false).indent(false);
    assert_eq!(plain.disassemble(ctx), plain.disassemble(&load(expected)));
    ctx.check_consistency().unwrap();
}

/// A pass named `test`.
struct TestPass<F>(F);

impl<F: Fn(&mut IrContext) -> Result<Outcome> + Send + Sync> Pass for TestPass<F> {
    fn name(&self) -> &str {
        "test"
    }

    fn run(&self, ctx: &mut IrContext) -> Result<Outcome> {
        self.0(ctx)
    }
}

fn run(
    ctx: &mut IrContext,
    pass: impl Fn(&mut IrContext) -> Result<Outcome> + Send + Sync,
) -> Result<bool> {
    spirv_opt_core::run_passes(ctx, &[TestPass(pass)])
}

/// Runs `edit` as a pass that claims to preserve every analysis.
fn run_edit(ctx: &mut IrContext, edit: impl Fn(&mut IrContext) + Send + Sync) -> Result<bool> {
    run(ctx, |ctx| {
        edit(ctx);
        Ok(Outcome::new(true).preserving(Analyses::all()))
    })
}
