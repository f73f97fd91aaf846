//! Runs one workgroup of a program. Invocations take turns, each up to its next barrier.

mod alu;
mod invocation;
mod memory;
mod observed;
mod uninterpreted;

pub(crate) use alu::Alu;
pub(crate) use memory::Arena;
pub(crate) use observed::{Observed, Place};

use crate::inputs::{Inputs, Position};
use crate::program::Program;
use crate::scalar::{Cell, Scalar, mix};
use invocation::{Invocation, World};
use std::fmt;

/// The most memory that the invocations of a workgroup may hold at once.
const MAX_LIVE_BYTES: u64 = 128 << 20;

/// Why a run has no result.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Stop {
    /// Undefined behavior of this kind.
    Undefined(&'static str),
    OutOfSteps {
        instructions: u64,
    },
    OutOfMemory,
}

impl fmt::Display for Stop {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Undefined(kind) => write!(f, "has undefined behavior ({kind})"),
            Self::OutOfSteps { .. } => f.write_str("does not finish within the step budget"),
            Self::OutOfMemory => {
                write!(f, "needs over {} MiB for one workgroup", MAX_LIVE_BYTES >> 20)
            }
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Limits {
    pub work: u64,
    pub invocation_work: u64,
    /// Run at most this many invocations of the workgroup.
    pub invocations: u32,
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
        limits: Limits,
        noise: Option<u64>,
    ) -> Result<Observed, Stop> {
        let mut world = World {
            program,
            inputs,
            limits,
            alu: Alu { noise },
            shared: program.shared.initial.clone(),
            image_writes: Default::default(),
            observed: Observed {
                entered: vec![false; program.blocks.len()],
                ..Observed::default()
            },
            work: 0,
        };
        let ended = self.run_group(&mut world);
        self.work = self.work.saturating_add(world.work.min(limits.work));
        ended?;
        world.observed.values.sort_by_key(|(place, ..)| *place);
        Ok(world.observed)
    }

    fn run_group(&mut self, world: &mut World<'_>) -> Result<(), Stop> {
        let program = world.program;
        let size = program.workgroup_size.unwrap_or([world.inputs.kernel_size, 1, 1]);
        for (axis, length) in (0..).zip(size) {
            world.observed.values.push((
                Place::WorkgroupSize { axis },
                Scalar::WORD,
                Cell::new(length.into()),
            ));
        }
        let indices =
            sample(size.iter().product(), world.limits.invocations, world.inputs.data.seed);

        let at_once = if program.has_barrier { indices.len() } else { 1 };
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
        for index in watched {
            invocations[index].registers[computed.clone()].fill(Cell::UNDEFINED);
        }

        for batch in indices.chunks(at_once) {
            for (invocation, &index) in invocations.iter_mut().zip(batch) {
                invocation.start(world, Position { index, size })?;
            }
            while !invocations.iter().all(Invocation::has_ended) {
                invocations.iter_mut().try_for_each(|invocation| invocation.resume(world))?;
            }
        }
        self.longest_invocation =
            invocations.iter().map(|it| it.work).fold(self.longest_invocation, u64::max);
        let [first, last] = watched.map(|index| &invocations[index].registers[computed.clone()]);
        let is_nonzero = |cell: &Cell| cell.defined & (cell.bits != 0);
        world.observed.nonzero_registers =
            first.iter().zip(last).map(|(a, b)| is_nonzero(a) | is_nonzero(b)).collect();
        invocations[at_once - 1].observe_end(world)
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
