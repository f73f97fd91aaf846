//! What memory a loop touches, and whether two accesses may meet in different iterations.

use super::affine::{Affine, ExitTest};
use crate::analysis::Facts;
use crate::analysis::legality::{
    Behavior, Region, behavior, indices_select_apart, is_plain, region,
};
use crate::analysis::loops::Loop;
use crate::analysis::pointers::{Path, path};
use crate::limits::{MAX_LOOP_ACCESSES, MAX_RUN_TRIPS};
use spirv_opt_core::{Id, Inst, IrContext, Op, View};

/// How many values a 32-bit subscript has.
const WRAP: i128 = 1 << 32;

/// A plain load or store.
pub(super) struct Access {
    pub(super) inst: Inst,
    pub(super) region: Region,
    pub(super) writes: bool,
    root: Id,
    path: Path,
}

/// What an instruction does besides computing a value or branching.
pub(super) enum Touch {
    Nothing,
    Memory(Access),
    /// Something that has to keep its place: it is volatile, convergent or not understood.
    Anything,
}

impl Touch {
    pub(super) fn of(ctx: &IrContext, facts: &Facts, inst: Inst) -> Self {
        let behavior = behavior(ctx, facts, inst);
        let (pointer, writes) = match ctx.view(inst) {
            _ if behavior.contains(Behavior::OBSERVED) => return Self::Anything,
            View::Load { pointer, access } if is_plain(access) => (pointer, false),
            View::Store { pointer, access, .. } if is_plain(access) => (pointer, true),
            View::Branch { .. } | View::BranchConditional { .. } | View::Switch { .. } => {
                return Self::Nothing;
            }
            _ if ctx.op(inst).is_merge() || behavior.is_pure() => return Self::Nothing,
            _ if ctx.op(inst) == Op::Unreachable => return Self::Nothing,
            _ => return Self::Anything,
        };
        let (root, path) = path(ctx, pointer);
        match region(ctx, facts, root) {
            Region::Volatile => Self::Anything,
            region => Self::Memory(Access { inst, region, writes, root, path }),
        }
    }
}

/// The accesses of `code` to memory that can change, in order. `None` if it does anything else
/// that has to keep its order.
pub(super) fn accesses(
    ctx: &IrContext,
    facts: &Facts,
    code: impl Iterator<Item = Inst>,
) -> Option<Vec<Access>> {
    let mut found = Vec::new();
    for inst in code {
        match Touch::of(ctx, facts, inst) {
            Touch::Nothing | Touch::Memory(Access { region: Region::ReadOnly, .. }) => {}
            Touch::Memory(access) if found.len() < MAX_LOOP_ACCESSES => found.push(access),
            _ => return None,
        }
    }
    Some(found)
}

impl Access {
    /// Whether the order of the two could matter, whatever their subscripts.
    pub(super) fn may_conflict(&self, other: &Self) -> bool {
        let regions = [self.region, other.region];
        (self.writes || other.writes)
            && (self.region == other.region || regions.contains(&Region::Unknown))
    }
}

/// An upper bound on how often the loop takes its back edge.
pub(super) fn most_trips(ctx: &IrContext, facts: &Facts, the_loop: &Loop) -> i128 {
    match the_loop.trips(ctx, facts, MAX_RUN_TRIPS).trips.ok() {
        Some(trips) => trips as i128,
        None if ExitTest::of(ctx, the_loop).is_some_and(|it| it.ends_before_wrapping()) => WRAP - 1,
        None => WRAP * WRAP,
    }
}

/// Whether `second` may conflict with what `first` does in a later iteration, up to iteration
/// `last`. Then running every `first` before any `second` differs from running them in turns.
pub(super) fn conflicts_backward(
    ctx: &IrContext,
    facts: &Facts,
    (first, first_loop): (&Access, &Loop),
    (second, second_loop): (&Access, &Loop),
    last: i128,
) -> bool {
    if !first.may_conflict(second) {
        return false;
    }
    if first.root != second.root || first_loop.defines(ctx, first.root) {
        return true;
    }
    let paths = [&first.path[..], &second.path[..]];
    first.path.iter().zip(&second.path).enumerate().all(|(position, (later, earlier))| {
        let subscripts =
            Affine::of(ctx, first_loop, *later).zip(Affine::of(ctx, second_loop, *earlier));
        // The same id stands for another index in another iteration.
        let before = &first.path[..position];
        let agree_before = *before == second.path[..position]
            && before.iter().all(|it| !first_loop.defines(ctx, *it));
        subscripts.is_none_or(|(later, earlier)| may_meet(&later, &earlier, last))
            || !indices_select_apart(ctx, facts, first.root, paths, position, agree_before)
    })
}

/// Whether `later` in some iteration up to `last` may equal `earlier` in one before it.
fn may_meet(later: &Affine, earlier: &Affine, last: i128) -> bool {
    let gap = i128::from(earlier.offset.wrapping_sub(later.offset));
    let [stride, other_stride] = [later.stride, earlier.stride].map(i128::from);
    let reach = stride.abs() + (stride - other_stride).abs();
    if later.terms != earlier.terms || reach * last + gap.abs() >= WRAP {
        return true;
    }
    match greatest_common_divisor(stride.abs(), other_stride.abs()) {
        0 => gap == 0,
        divisor if gap % divisor != 0 => false,
        _ => stride != other_stride || (1..=last).contains(&(gap / stride)),
    }
}

fn greatest_common_divisor(mut first: i128, mut second: i128) -> i128 {
    while second != 0 {
        (first, second) = (second, first % second);
    }
    first
}
