//! Variants of a module: its specialization constants get values, and what that decides is folded.

use super::values::{SpecValues, freeze, set_defaults};
use crate::analysis::code::defined_functions;
use crate::engine::memory::{Localize, localize_privates};
use crate::flag::{Flag, Transform};
use crate::pipeline::function::{FunctionOptimizer, Goal};
use crate::pipeline::module;
use spirv_opt_core::{Error, ErrorKind, Id, IrContext, Op, Result, Section, Type, run_passes};

/// The work of `-O` that needs no values, and leaves loops in a shape that can still be unrolled.
const PREPARATION: Flag = Flag::preset(
    "specialize",
    "",
    &[
        ("specialize:prepare", module::prepare),
        ("specialize:inline", inline),
        ("specialize:simplify", simplify_unfinished),
        ("specialize:sweep", module::sweep),
    ],
);

/// A module that is optimized as far as it can be while its specialization constants are unknown.
#[derive(Clone, Debug)]
pub struct Variants {
    prepared: IrContext,
}

impl Variants {
    /// Prepares `ctx`, which must be valid. Its options hold for every variant.
    pub fn new(mut ctx: IrContext) -> Result<Self> {
        let options = ctx.options().clone();
        // A constant that nothing uses may still be given a value.
        ctx.options_mut().preserve_spec_constants = true;
        run_passes(&mut ctx, &PREPARATION.passes(None)?)?;

        // Every variant copies the module, so it is read afresh, without the gaps that edits left.
        ctx.compact_ids();
        let mut prepared = IrContext::from_bytes(&ctx.to_bytes()?)?;
        *prepared.options_mut() = options;
        ctx.take_warnings().into_iter().for_each(|warning| prepared.warn(warning));
        build_analyses(&prepared);
        Ok(Self { prepared })
    }

    /// The variant in which each `SpecId` of `values` has the value beside it, written as for
    /// `--specialize`, and the other constants have their defaults.
    pub fn variant(&self, values: impl IntoIterator<Item = (u32, String)>) -> Result<IrContext> {
        let values = SpecValues::new(values)?;
        let mut ctx = self.prepared.clone();
        let transform: Transform = Box::new(move |ctx| specialize(ctx, &values));
        run_passes(&mut ctx, &[PREPARATION.pass("specialize", transform)])?;
        Ok(ctx)
    }
}

pub(super) fn parse(argument: Option<&str>) -> Result<Transform> {
    let pairs = argument.unwrap_or_default().split(',').filter(|pair| !pair.trim().is_empty());
    let values = SpecValues::parse(pairs, '=')?;
    Ok(Box::new(move |ctx| specialize(ctx, &values)))
}

fn specialize(ctx: &mut IrContext, values: &SpecValues) -> Result<()> {
    let complaints = set_defaults(ctx, values);
    if !complaints.is_empty() {
        return Err(Error::new(ErrorKind::Usage, complaints.join("; ")));
    }
    freeze(ctx);
    module::prepare(ctx)?;
    if ctx.functions().nth(1).is_some() {
        inline(ctx)?;
    }
    module::simplify_functions(ctx, Goal::Turnaround);
    module::sweep(ctx)?;
    check_array_lengths(ctx)
}

fn inline(ctx: &mut IrContext) -> Result<()> {
    module::inline_everything(ctx, Goal::Turnaround);
    Ok(())
}

fn simplify_unfinished(ctx: &mut IrContext) -> Result<()> {
    let mut optimizer = FunctionOptimizer::new(ctx, Goal::Turnaround);
    localize_privates(ctx, Localize::IntoEntryPoints);
    defined_functions(ctx).into_iter().for_each(|it| optimizer.simplify(ctx, it));
    Ok(())
}

/// Asks each analysis a question, so that variants copy it rather than build it.
fn build_analyses(ctx: &IrContext) {
    _ = ctx.find_declarations(Op::TypeVoid, Id::NONE, &[]);
    ctx.call_graph();
    for function in defined_functions(ctx) {
        _ = (ctx.uses(function), ctx.annotations(function));
        _ = (ctx.dominators(function), ctx.structure(function));
    }
}

/// A value can fit its type and still leave an array without elements.
fn check_array_lengths(ctx: &IrContext) -> Result<()> {
    for array in ctx.section(Section::Globals).filter(|inst| ctx.op(*inst) == Op::TypeArray) {
        let [_element, length] = ctx.ids(array);
        let is_negative = |bits: u64| match ctx.ty(ctx.type_of(length)) {
            Type::Int { width, signed: true } => bits >> (width - 1) & 1 == 1,
            _ => false,
        };
        if ctx.constant_bits(length).is_some_and(|bits| bits == 0 || is_negative(bits)) {
            let cause = "these values give an array that is in use a length below 1";
            return Err(Error::new(ErrorKind::Usage, cause));
        }
    }
    Ok(())
}
