//! Runs one workgroup of a program. Subgroups take turns, each up to its next barrier.

mod access;
mod alu;
mod events;
mod invocation;
mod log;
mod memory;
mod observed;
mod subgroup;
mod uninterpreted;

pub(crate) use alu::Alu;
pub(crate) use log::Turn;
pub(crate) use memory::Arena;
pub(crate) use observed::{Observed, Place, Richness};

use crate::inputs::{Grouping, Inputs, Position};
use crate::layout::SUBGROUP_SIZE;
use crate::program::{Needs, Program};
use crate::scalar::{Cell, Scalar, mix};
use invocation::{Invocation, Pause, World};
use log::Log;
use std::fmt;

/// Invocations that do not wait for each other are alike, so this many stand for the workgroup.
const SAMPLED_INVOCATIONS: u32 = 8;
const QUAD: u32 = 4;
/// The most memory that the invocations of a workgroup may hold at once.
const MAX_LIVE_BYTES: u64 = 128 << 20;

/// Why a run has no result.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Stop {
    /// Undefined behavior of this kind.
    Undefined(&'static str),
    /// Undefined behavior that comes of which lanes are active together.
    Divergent(&'static str),
    OutOfSteps {
        instructions: u64,
    },
    OutOfMemory,
}

impl fmt::Display for Stop {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Undefined(kind) | Self::Divergent(kind) => {
                write!(f, "has undefined behavior ({kind})")
            }
            Self::OutOfSteps { .. } => f.write_str("does not finish within the step budget"),
            Self::OutOfMemory => {
                write!(f, "needs over {} MiB for one workgroup", MAX_LIVE_BYTES >> 20)
            }
        }
    }
}

/// How to run a program. Two runs can be compared only if the same invocations take part.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Plan {
    pub work: u64,
    pub invocation_work: u64,
    pub needs: Needs,
    /// Run the whole workgroup even if a sample would do.
    pub runs_all: bool,
    pub keeps_log: bool,
    pub samples_registers: bool,
}

impl Plan {
    /// Whether the lanes of a subgroup run side by side.
    pub fn is_lockstep(&self, inputs: &Inputs) -> bool {
        self.needs.exchanges || (self.needs.checks && inputs.is_crowded)
    }

    /// The indices of the invocations to run, and how many of them run at once.
    fn crew(&self, grouping: Grouping, count: u32, inputs: &Inputs) -> (Vec<u32>, usize) {
        let is_lockstep = self.is_lockstep(inputs);
        let indices: Vec<u32> = match grouping {
            Grouping::Quads if is_lockstep && inputs.is_crowded => (0..2 * QUAD).collect(),
            Grouping::Quads | Grouping::Strangers if is_lockstep => (0..QUAD).collect(),
            Grouping::Quads | Grouping::Strangers => vec![0],
            Grouping::Workgroup if self.runs_all || self.needs.barriers => (0..count).collect(),
            Grouping::Workgroup if is_lockstep => {
                // Mostly the first, which passes most bounds checks.
                let random = mix(inputs.data.seed, 0) as u32;
                let subgroup = random % 4 / 3 * (random / 4 % count.div_ceil(SUBGROUP_SIZE));
                (subgroup * SUBGROUP_SIZE..count).take(SUBGROUP_SIZE as usize).collect()
            }
            Grouping::Workgroup => sample(count, SAMPLED_INVOCATIONS, inputs.data.seed),
        };
        let at_once = match (self.needs.barriers, is_lockstep) {
            (true, _) => indices.len(),
            (false, true) => indices.len().min(SUBGROUP_SIZE as usize),
            (false, false) => 1,
        };
        (indices, at_once)
    }
}

/// Keeps buffers from one run to the next.
#[derive(Debug, Default)]
pub(crate) struct Machine {
    invocations: Vec<Invocation>,
    /// The work of all runs so far, finished or not.
    pub work: u64,
    /// The most work that an invocation did in a run that finished.
    pub longest_invocation: u64,
}

impl Machine {
    pub fn run(
        &mut self,
        program: &Program,
        inputs: &Inputs,
        plan: Plan,
        noise: Option<u64>,
    ) -> Result<Observed, Stop> {
        const WORK_OF_STARTING: u64 = 100;
        let mut world = World {
            program,
            inputs,
            plan,
            alu: Alu::new(noise),
            shared: program.shared.initial.clone(),
            observed: Observed {
                entered: vec![false; program.blocks.len()],
                log: (plan.keeps_log || plan.needs.interlock).then(Log::default),
                ..Observed::default()
            },
            latest_demand: None,
        };
        let ended = self.run_group(&mut world);
        let mut observed = world.observed;
        self.work = self.work.saturating_add(observed.work.min(plan.work) + WORK_OF_STARTING);
        ended?;
        if plan.needs.interlock {
            let guarded = observed.log.iter().flat_map(Log::guarded);
            observed
                .values
                .extend(guarded.map(|it| (Place::Guarded(it), Scalar::Bool, Cell::new(1))));
        }
        observed.values.sort_by_key(|(place, ..)| *place);
        Ok(observed)
    }

    fn run_group(&mut self, world: &mut World<'_>) -> Result<(), Stop> {
        let (program, grouping) = (world.program, world.program.grouping);
        let size = program.workgroup_size.unwrap_or([world.inputs.kernel_size, 1, 1]);
        for (axis, length) in (0..).zip(size) {
            world.observed.record(Place::WorkgroupSize { axis }, Scalar::WORD, length.into());
        }
        let (indices, at_once) = world.plan.crew(grouping, size.iter().product(), world.inputs);

        let bytes_each =
            program.register_count as usize * size_of::<Cell>() + 2 * program.private.size;
        let live_bytes = at_once as u64 * bytes_each as u64;
        if live_bytes > MAX_LIVE_BYTES {
            return Err(Stop::OutOfMemory);
        }
        self.work +=
            (at_once * program.constants.len() + 4 * program.register_count as usize) as u64 / 16;
        self.invocations.resize_with(self.invocations.len().max(at_once), Invocation::default);
        let invocations = &mut self.invocations[..at_once];
        invocations.iter_mut().for_each(|invocation| invocation.prepare(program));
        let (watched, computed) =
            ([0, at_once - 1], program.constants.len()..program.register_count as usize);
        for index in watched.into_iter().filter(|_| world.plan.samples_registers) {
            invocations[index].registers[computed.clone()].fill(Cell::UNDEFINED);
        }

        for batch in indices.chunks(at_once) {
            let invocations = &mut invocations[..batch.len()];
            for (invocation, &index) in invocations.iter_mut().zip(batch) {
                invocation.start(world, Position { index, size, grouping })?;
            }
            while invocations.iter().any(|invocation| invocation.pause != Pause::Ended) {
                let mut subgroups = invocations.chunks_mut(SUBGROUP_SIZE as usize);
                subgroups.try_for_each(|lanes| subgroup::run(world, lanes))?;
            }
            for invocation in invocations {
                let is_last = Some(&invocation.position.index) == indices.last();
                if is_last || grouping != Grouping::Workgroup {
                    invocation.observe_end(world)?;
                }
            }
        }
        self.longest_invocation =
            invocations.iter().map(|it| it.work).fold(self.longest_invocation, u64::max);
        if world.plan.samples_registers {
            let [first, last] =
                watched.map(|index| &invocations[index].registers[computed.clone()]);
            let richer = |(a, b): (&Cell, &Cell)| Richness::of(*a).max(Richness::of(*b));
            world.observed.richness = first.iter().zip(last).map(richer).collect();
        }
        Ok(())
    }
}

/// At most `limit` of the indices below `count`: the first few, which pass most bounds checks, and
/// one from each stretch of the rest.
fn sample(count: u32, limit: u32, seed: u64) -> Vec<u32> {
    if count <= limit {
        return (0..count).collect();
    }
    let head = limit / 2;
    let stretch = (count - head) / (limit - head);
    let scattered =
        (0..limit - head).map(|nth| head + nth * stretch + mix(seed, nth.into()) as u32 % stretch);
    (0..head).chain(scattered).collect()
}
