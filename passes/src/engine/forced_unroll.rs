//! Unrolls loops of any shape, marked or not, where Vulkan needs a constant in place of a counter.

use super::budget;
use super::memory::{Promote, promote_variables};
use super::unroll::{NOT_UNROLLED, price_of_iteration};
use crate::analysis::Facts;
use crate::analysis::constant_operands::missing_constants;
use crate::analysis::loops::{Loop, Uncounted, loops_behind, loops_behind_choices};
use crate::analysis::pointers::Accesses;
use crate::analysis::texel_offsets::TexelOffset;
use crate::edit::cloning::Cloner;
use crate::edit::unrolling::unroll_with_exits;
use crate::limits::{MAX_FORCED_TRIPS, MAX_UNHINTED_TRIPS};
use rustc_hash::FxHashMap;
use spirv_opt_core::grammar::LoopControl;
use spirv_opt_core::{Id, IrContext};

/// What has to become constant, from the least pressing to the most.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Need {
    /// An index into a local array of resources. A switch over them would do, but is slower.
    ResourceIndex,
    /// A texel offset, the offsets of a gather or the lane of a broadcast.
    Operand,
}

/// Unrolls the innermost loops that have a need up to `most`, and returns whether there were any.
/// `function` must be pruned. Simplify it afterwards.
pub(crate) fn unroll_for_legality(
    ctx: &mut IrContext,
    facts: &Facts,
    cloner: &mut Cloner,
    function: Id,
    most: Need,
) -> bool {
    let mut needs = needs(ctx, facts, function, most);
    if needs.is_empty() {
        return false;
    }
    let mut chosen = Vec::new();
    for (the_loop, outer) in Loop::all(ctx, function).into_iter().rev() {
        let Some(Some(need)) = needs.get(&the_loop.header).copied() else { continue };
        let price = price_of_iteration(ctx, &the_loop);
        let (wanted, affordable) =
            (max_iterations(ctx, the_loop.header, need), budget::left(ctx) / price);
        let counting = the_loop.last_iteration(ctx, facts, wanted.min(affordable));
        budget::charge_work(ctx, counting.work);
        match counting.trips.map(|last| last.number) {
            Ok(count)
                if the_loop.can_unroll_with_exits(ctx, facts)
                    && budget::spend(ctx, count * price, NOT_UNROLLED) =>
            {
                // The loops around it wait for the next round.
                needs.extend(outer.iter().map(|header| (*header, None)));
                chosen.push((the_loop, count));
            }
            Err(Uncounted::TooLong) if affordable < wanted => budget::give_up(ctx, NOT_UNROLLED),
            // Its bound may follow from the counter of the loop around it.
            Err(_) if need == Need::Operand => {
                if let Some(header) = outer.first().filter(|it| needs.get(it) != Some(&None)) {
                    needs.insert(*header, Some(need));
                }
            }
            _ => {}
        }
    }
    if !chosen.is_empty() {
        unroll_with_exits(ctx, facts, cloner, function, &chosen);
        promote_variables(ctx, facts, function, Promote::WhereCheap);
    }
    !chosen.is_empty()
}

fn max_iterations(ctx: &IrContext, header: Id, need: Need) -> usize {
    let control = ctx.merge(header).map_or(LoopControl::None, |it| it.loop_control());
    match need {
        Need::ResourceIndex if control.has(LoopControl::DontUnroll) => 0,
        Need::ResourceIndex if !control.has(LoopControl::Unroll) => MAX_UNHINTED_TRIPS,
        _ => MAX_FORCED_TRIPS,
    }
}

/// The most pressing need of each loop that has one, by its header.
fn needs(ctx: &IrContext, facts: &Facts, function: Id, most: Need) -> FxHashMap<Id, Option<Need>> {
    let mut wanted = Vec::new();
    for variable in
        ctx.local_variables(function).filter(|it| facts.must_be_static(ctx, ctx.pointee_of(*it)))
    {
        let chains =
            Accesses::with_texel_pointers(ctx, variable).into_iter().flat_map(|it| it.chains);
        let indices = chains.flat_map(|chain| ctx.id_operands(chain).skip(1));
        wanted.extend(indices.map(|index| (Need::ResourceIndex, index)));
    }
    if most == Need::Operand {
        let offsets = TexelOffset::all(ctx, function).filter(|it| it.must_be_constant(ctx));
        wanted.extend(offsets.map(|it| (Need::Operand, it.value(ctx))));
        wanted.extend(missing_constants(ctx, function).map(|it| (Need::Operand, it)));
    }
    wanted.sort_unstable();
    wanted.dedup();
    let of_loops = |(need, value)| {
        let (cfg, dominators) = (ctx.cfg(function), ctx.dominators(function));
        // An offset that is left a choice among constants is legalized later.
        let among = || loops_behind_choices(ctx, &cfg, &dominators, value);
        loops_behind(ctx, &cfg, &dominators, value)
            .or_else(|| (need == Need::Operand).then(among)?)
            .into_iter()
            .flatten()
            .map(move |header| (header, Some(need)))
    };
    wanted.into_iter().flat_map(of_loops).collect()
}
