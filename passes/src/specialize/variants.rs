//! Variants of a module: its specialization constants get values, and what that decides is folded.

use super::values::{SpecValues, freeze, set_defaults, spec_ids};
use crate::analysis::code::defined_functions;
use crate::engine::memory::{Localize, localize_privates};
use crate::flag::{Flag, Stepwise};
use crate::pipeline::function::{FunctionOptimizer, Goal};
use crate::pipeline::module;
use spirv_opt_core::{
    Error, ErrorKind, Id, IrContext, Op, Result, Section, Steps, Type, run_passes,
};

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
    /// The constants that get no value stay specialization constants.
    pub leaves_others_open: bool,
    /// A value for an id that the module lacks is no error.
    pub ignores_unknown_ids: bool,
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
        prepared.forget_news();
        build_analyses(&prepared);
        Ok(Self { prepared, leaves_others_open: false, ignores_unknown_ids: false })
    }

    /// The variant in which each `SpecId` of `values` has the value beside it, written as for
    /// `--specialize`.
    pub fn variant(&self, values: impl IntoIterator<Item = (u32, String)>) -> Result<IrContext> {
        let mut values = SpecValues::new(values)?;
        if self.ignores_unknown_ids {
            values.keep_only(&spec_ids(&self.prepared));
        }
        let (mut ctx, leaves_others_open) = (self.prepared.clone(), self.leaves_others_open);
        let stage: Stepwise =
            Box::new(move |ctx, steps| specialize(ctx, steps, &values, leaves_others_open));
        run_passes(&mut ctx, &[PREPARATION.stage("specialize", stage)])?;
        Ok(ctx)
    }
}

pub(super) fn parse(argument: Option<&str>) -> Result<Stepwise> {
    let pairs = argument.unwrap_or_default().split(',').filter(|pair| !pair.trim().is_empty());
    let values = SpecValues::parse(pairs, '=')?;
    Ok(Box::new(move |ctx, steps| specialize(ctx, steps, &values, false)))
}

fn specialize(
    ctx: &mut IrContext,
    steps: Steps<'_>,
    values: &SpecValues,
    leaves_others_open: bool,
) -> Result<()> {
    let complaints = set_defaults(ctx, values);
    if !complaints.is_empty() {
        return Err(Error::new(ErrorKind::Usage, complaints.join("; ")));
    }
    let is_fixed =
        |spec_id: Option<u32>| !leaves_others_open || spec_id.is_none_or(|it| values.has(it));
    steps.repair(ctx, "freeze", |ctx| freeze(ctx, is_fixed));
    module::prepare_for(ctx, steps, Goal::QuickBuild);
    if ctx.functions().nth(1).is_some() {
        inline(ctx, steps);
    }
    module::simplify_functions(ctx, steps, Goal::QuickBuild);
    module::sweep(ctx, steps);
    check_array_lengths(ctx)
}

fn inline(ctx: &mut IrContext, steps: Steps<'_>) {
    module::inline_everything(ctx, steps, Goal::QuickBuild);
}

fn simplify_unfinished(ctx: &mut IrContext, steps: Steps<'_>) {
    let mut optimizer = FunctionOptimizer::new(ctx, steps, Goal::QuickBuild);
    steps.run(ctx, "localize-privates", |ctx| localize_privates(ctx, Localize::IntoEntryPoints));
    defined_functions(ctx).into_iter().for_each(|it| optimizer.simplify(ctx, it));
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
