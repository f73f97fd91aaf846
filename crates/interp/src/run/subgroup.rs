//! The lanes of a subgroup, which diverge and reconverge.
//!
//! Each lane runs alone until it gets to a step that involves others. Of the waiting lanes, those
//! that are least far along then meet: no other lane can still get to where they are. So lanes are
//! active together if they are at one step, through the same calls and in the same iteration of
//! every loop around it, which is maximal reconvergence.

use super::Stop;
use super::invocation::{Invocation, Pause, World};
use super::observed::Demand;
use crate::address::Address;
use crate::layout::SUBGROUP_SIZE;
use crate::names::bits_of;
use crate::program::{Check, Combine, Lanes, Program, Purpose, Register, Step};
use crate::scalar::{Cell, Scalar};
use std::cmp::Ordering;

/// Runs the lanes until each has ended or waits at a barrier of the workgroup.
pub(super) fn run(world: &mut World<'_>, lanes: &mut [Invocation]) -> Result<(), Stop> {
    let program = world.program;
    let mut active = mask_of(lanes, |lane| lane.pause == Pause::Barrier);
    loop {
        for lane in lanes_of(active) {
            lanes[lane].resume(world)?;
            if lanes[lane].pause == Pause::Meeting {
                lanes[lane].measure_progress(program);
            }
        }
        active = least_advanced(lanes);
        let Some(first) = lanes_of(active).next() else { return Ok(()) };
        if let Some(next) = lanes[first].stack.last()
            && let Step::Meet(meeting) = &program.steps[next - 1]
        {
            Tangle { lanes, active }.meet(world, &meeting.purpose)?;
        }
    }
}

fn lanes_of(mask: u32) -> impl Iterator<Item = usize> {
    bits_of(mask).map(|bit| bit.trailing_zeros() as usize)
}

fn mask_of(lanes: &[Invocation], holds: impl Fn(&Invocation) -> bool) -> u32 {
    lanes.iter().rfold(0, |higher, lane| higher << 1 | u32::from(holds(lane)))
}

fn least_advanced(lanes: &[Invocation]) -> u32 {
    let (mut least, mut mask): (Option<&[u32]>, u32) = (None, 0);
    for (index, lane) in lanes.iter().enumerate().filter(|(_, lane)| lane.pause == Pause::Meeting) {
        match least.map_or(Ordering::Less, |least| lane.progress[..].cmp(least)) {
            Ordering::Less => (least, mask) = (Some(&lane.progress[..]), 1 << index),
            Ordering::Equal => mask |= 1 << index,
            Ordering::Greater => {}
        }
    }
    mask
}

impl Invocation {
    /// Lists, from the outermost call in, each loop and its iteration, the block and the step.
    /// That list only grows in lexical order as the lane runs.
    fn measure_progress(&mut self, program: &Program) {
        self.progress.clear();
        for &next in self.stack.iter().rev() {
            let mut site = match &program.steps[next - 1] {
                Step::Call { site, .. } => *site,
                Step::Meet(meeting) => meeting.site,
                _ => continue,
            };
            self.progress.extend([next as u32, site.rank]);
            while let Some(index) = site.within {
                let around = program.loops[index as usize];
                site = around.site;
                let iteration = self.registers[around.iteration as usize].bits as u32;
                self.progress.extend([iteration, site.rank]);
            }
        }
        self.progress.reverse();
    }
}

/// A subgroup, and those of its lanes that are active.
struct Tangle<'a> {
    lanes: &'a mut [Invocation],
    active: u32,
}

impl Tangle<'_> {
    fn cell(&self, lane: usize, register: Register) -> Cell {
        self.lanes[lane].registers[register as usize]
    }

    fn meet(mut self, world: &mut World<'_>, purpose: &Purpose) -> Result<(), Stop> {
        let running = || mask_of(self.lanes, |lane| lane.pause != Pause::Ended);
        if !world.program.is_structured && self.active != running() {
            return Err(Stop::Divergent("a subgroup operation of a kernel that some lanes skip"));
        }
        match *purpose {
            Purpose::Ballot { to, condition } => {
                let ballot = lanes_of(self.active).fold(Cell::new(0), |ballot, lane| {
                    let vote = self.cell(lane, condition);
                    Cell {
                        bits: ballot.bits | (vote.bits & 1) << lane,
                        tags: ballot.tags | vote.tags,
                    }
                });
                lanes_of(self.active)
                    .for_each(|lane| self.lanes[lane].registers[to as usize] = ballot);
            }
            Purpose::Read { to, from, count, source } => self.read(to, from, count, source),
            Purpose::Fold { to, from, count, members, combine } => {
                for component in 0..count {
                    self.fold(world, [to, from], component, members, combine)?;
                }
            }
            Purpose::Barrier => {
                self.lanes.iter_mut().for_each(|lane| lane.trace.barriers += 1);
            }
            Purpose::Check(check) => self.check(world, check)?,
        }
        Ok(())
    }

    fn read(&mut self, to: Register, from: Register, count: u32, source: Register) {
        for lane in lanes_of(self.active) {
            let is_active =
                |source: &u64| *source < SUBGROUP_SIZE.into() && self.active >> source & 1 == 1;
            let source = self.cell(lane, source).get().filter(is_active);
            for component in 0..count {
                let cell =
                    source.map_or(Cell::UNDEFINED, |it| self.cell(it as usize, from + component));
                self.lanes[lane].registers[(to + component) as usize] = cell;
            }
        }
    }

    fn fold(
        &mut self,
        world: &mut World<'_>,
        [to, from]: [Lanes; 2],
        component: u32,
        members: Register,
        Combine { formula, rules, identity }: Combine,
    ) -> Result<(), Stop> {
        // A lane mostly wants what the one before it got, and perhaps some later lanes.
        let (mut folded, mut total) = (0u32, None);
        for lane in lanes_of(self.active) {
            let members = self.cell(lane, members);
            let wanted = members.bits as u32 & self.active;
            let up_to_last_folded = u32::MAX.checked_shr(folded.leading_zeros()).unwrap_or(0);
            if wanted & up_to_last_folded != folded {
                (folded, total) = (0, None);
            }
            for member in lanes_of(wanted & !folded) {
                let value = self.lanes[member].registers[from.at(component)];
                total = Some(match total {
                    Some(total) => {
                        world.alu.combine(formula, rules, from.scalar, [total, value])?
                    }
                    None => value,
                });
            }
            folded = wanted;
            self.lanes[lane].registers[to.at(component)] =
                total.unwrap_or(Cell::new(identity)).tagged(members.tags);
        }
        Ok(())
    }

    /// Whether two active lanes have defined values in `register` that `differ`.
    fn disagrees(&self, register: Register, differ: impl Fn(u64, u64) -> bool) -> bool {
        let mut values = lanes_of(self.active).filter_map(|lane| self.cell(lane, register).get());
        values.next().is_some_and(|first| values.any(|value| differ(first, value)))
    }

    fn check(&mut self, world: &mut World<'_>, check: Check) -> Result<(), Stop> {
        let inactive = mask_of(self.lanes, |_| true) & !self.active;
        match check {
            Check::WholeQuad { flag } => {
                for lane in lanes_of(self.active).filter(|lane| inactive >> (lane & !3) & 0xF != 0)
                {
                    self.lanes[lane].registers[flag as usize] = Cell::new(0);
                }
            }
            Check::WholeSubgroup if inactive != 0 => {
                return Err(Stop::Divergent("a cooperative matrix operation that some lanes skip"));
            }
            Check::WholeSubgroup => {}
            Check::Uniform { first, count } => {
                if (first..first + count).any(|register| self.disagrees(register, |a, b| a != b)) {
                    return Err(Stop::Divergent("a Uniform value that differs between lanes"));
                }
            }
            Check::OneDescriptor { operand, is_hinted } => {
                let is_other_element = |a, b| {
                    let (a, b) = (Address(a), Address(b));
                    let is_buffer = operand.scalar == Scalar::Pointer;
                    a.base() == b.base()
                        && a.is_descriptor()
                        && if is_buffer { a.buffer() != b.buffer() } else { a != b }
                };
                if self.disagrees(operand.first, is_other_element) {
                    if !is_hinted {
                        return Err(Stop::Divergent(
                            "a descriptor index that differs between lanes without NonUniform",
                        ));
                    }
                    world.observed.demands.insert(Demand::DistantNonUniform);
                }
            }
        }
        Ok(())
    }
}
