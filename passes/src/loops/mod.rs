//! Loop transformations and code motion.

mod affine;
mod dependence;
mod fission;
mod fusion;
mod invariants;
mod partial_unroll;
mod peeling;
mod pressure;
mod rounds;
mod unswitch;

use crate::flag::{Argument, Flag, Transform};
use spirv_opt_core::{Error, ErrorKind, IrContext, Result};
use std::num::NonZeroU32;

pub(crate) const FLAGS: &[Flag] = &[
    Flag::new(
        "--loop-invariant-code-motion",
        "Compute before a loop what is the same in all its iterations.\n\n\
         What could be undefined, such as a division, moves only if the loop is sure to run it. \
         Derivatives and subgroup operations never move.",
        invariants::hoist_invariants,
    ),
    Flag::new(
        "--loop-unswitch",
        "Test a uniform condition once, before a loop, and give each outcome its own copy of the loop.\n\n\
         The condition must be computed outside the loop, so run --loop-invariant-code-motion first.",
        unswitch::unswitch_loops,
    ),
    Flag::with_argument(
        "--loop-unroll-partial",
        Argument::Required("N"),
        "Run N iterations at a time in the loops marked Unroll that have a constant trip count.\n\n\
         Iterations that are left over go before the loop, which is then marked DontUnroll.",
        |argument| with_number(argument, partial_unroll::unroll_partially),
    ),
    Flag::new(
        "--loop-peeling",
        "Split off the first or last iterations of a loop where that decides a branch in it.\n\n\
         The loop needs a constant trip count. --loop-peeling-threshold limits the growth.",
        peeling::peel_loops,
    ),
    Flag::with_argument(
        "--loop-fission",
        Argument::Required("N"),
        "Split the innermost loops that keep more than N values alive into independent loops.",
        |argument| with_number(argument, fission::split_loops),
    ),
    Flag::with_argument(
        "--loop-fusion",
        Argument::Required("N"),
        "Join adjacent loops that count alike, if the result keeps at most N values alive.",
        |argument| with_number(argument, fusion::fuse_loops),
    ),
];

fn with_number(
    argument: Option<&str>,
    run: fn(&mut IrContext, usize) -> Result<()>,
) -> Result<Transform> {
    let text = argument.unwrap_or_default();
    let number: NonZeroU32 = text.parse().map_err(|_| {
        Error::new(ErrorKind::Usage, format!("{text:?} is not a positive whole number"))
    })?;
    Ok(Box::new(move |ctx| run(ctx, number.get() as usize)))
}
