//! One invocation, and the loop that runs it.

use super::alu::Alu;
use super::events::Trace;
use super::memory::Arena;
use super::observed::{Demand, Observed, Place};
use super::{Plan, Stop};
use crate::address::{Address, Space};
use crate::inputs::{Inputs, Position};
use crate::layout::SUBGROUP_SIZE;
use crate::program::{BlockIndex, Program, Purpose, Step};
use crate::scalar::{Cell, Scalar, mix};

const BAD_BRANCH: Stop = Stop::Undefined("a branch on an undefined value or poison");

/// What the invocations of a run share.
pub(super) struct World<'a> {
    pub program: &'a Program,
    pub inputs: &'a Inputs,
    pub plan: Plan,
    pub alu: Alu,
    pub shared: Arena,
    pub observed: Observed,
    pub latest_demand: Option<Address>,
}

/// Why an invocation stopped running.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Pause {
    #[default]
    Ended,
    /// At a barrier of the workgroup, or before its first step.
    Barrier,
    Meeting,
}

#[derive(Debug, Default)]
pub(super) struct Invocation {
    pub position: Position,
    pub registers: Vec<Cell>,
    pub private: Arena,
    /// The step to go on with, above the steps that calls return to.
    pub stack: Vec<usize>,
    pub pause: Pause,
    /// How far it has got, while it waits at a meeting.
    pub progress: Vec<u32>,
    pub work: u64,
    pub trace: Trace,
}

impl Invocation {
    /// Loads the program's constants. The buffers of earlier runs are reused.
    pub fn prepare(&mut self, program: &Program) {
        let count = self.registers.len().max(program.register_count as usize);
        self.registers.resize(count, Cell::UNDEFINED);
        self.registers[..program.constants.len()].copy_from_slice(&program.constants);
    }

    pub fn start(&mut self, world: &mut World<'_>, position: Position) -> Result<(), Stop> {
        let (program, inputs) = (world.program, world.inputs);
        (self.position, self.work, self.trace) = (position, 0, Trace::new(position.index));
        self.private.reset(&program.private.initial, program.private.size);
        for port in &program.inputs {
            let value = Cell::new(inputs.stage_input(port, position));
            self.store_scalar(world, Cell::new(port.variable.0), &port.leaf, value)?;
        }
        for (index, parameter) in (0..).zip(&program.parameters) {
            for (part, (register, scalar)) in (0..).zip(parameter.scalars()) {
                let argument = Address::new(Space::Argument, index);
                self.registers[register] = Cell::new(match scalar {
                    Scalar::Pointer | Scalar::Handle if part == 0 => inputs.resolve(argument).0,
                    _ => inputs.parameter(position.caller() << 48 | index << 32 | part, scalar),
                });
            }
        }
        self.stack.clear();
        let first = self.enter(world, program.start)?;
        self.stack.push(first);
        self.pause = Pause::Barrier;
        Ok(())
    }

    #[inline(always)]
    fn enter(&mut self, world: &mut World<'_>, index: BlockIndex) -> Result<usize, Stop> {
        let block = world.program.blocks[index as usize];
        world.observed.entered[index as usize] = true;
        world.observed.instructions += u64::from(block.instructions);
        self.spend(world, block.work.into())?;
        Ok(block.first_step as usize)
    }

    #[inline(always)]
    pub fn spend(&mut self, world: &mut World<'_>, work: u64) -> Result<(), Stop> {
        self.work = self.work.saturating_add(work);
        world.observed.work = world.observed.work.saturating_add(work);
        if self.work > world.plan.invocation_work || world.observed.work > world.plan.work {
            return Err(Stop::OutOfSteps { instructions: world.observed.instructions });
        }
        Ok(())
    }

    /// Runs up to the next barrier or meeting, or to the end.
    pub fn resume(&mut self, world: &mut World<'_>) -> Result<(), Stop> {
        let Some(mut next) = self.stack.pop() else { return Ok(()) };
        let program = world.program;
        self.pause = loop {
            let step = &program.steps[next];
            next += 1;
            match *step {
                Step::Compute(ref step) => world.alu.compute(step, &mut self.registers)?,
                Step::Load { to, pointer, ref leaves, access } => {
                    self.load(world, to, pointer, leaves, access)?
                }
                Step::Store { from, pointer, ref leaves, access } => {
                    self.store(world, from, pointer, leaves, access)?
                }
                Step::LoadPrivate { to, ref leaf } => {
                    self.registers[to as usize] = self.private.read(0, leaf)
                }
                Step::StorePrivate { from, ref leaf } => {
                    self.private.write(0, leaf, self.registers[from as usize])
                }
                Step::Forget(ref bytes) => self.private.forget(bytes.clone()),
                Step::Jump(target) => next = self.enter(world, target)?,
                Step::Branch { condition, if_true, if_false } => {
                    let condition = self.registers[condition as usize].get().ok_or(BAD_BRANCH)?;
                    next = self.enter(world, if condition != 0 { if_true } else { if_false })?;
                }
                Step::Switch { selector, default, ref cases } => {
                    let selector = self.registers[selector as usize].get().ok_or(BAD_BRANCH)?;
                    let case = cases.binary_search_by_key(&selector, |(literal, _)| *literal);
                    next = self.enter(world, case.map_or(default, |case| cases[case].1))?;
                }
                Step::Call { target, .. } => {
                    self.stack.push(next);
                    next = self.enter(world, target)?;
                }
                Step::Return => match self.stack.pop() {
                    Some(caller) => next = caller,
                    None => break Pause::Ended,
                },
                Step::Barrier => {
                    self.trace.barriers += 1;
                    break Pause::Barrier;
                }
                Step::Meet(ref meeting) => {
                    if world.inputs.is_crowded || !matches!(meeting.purpose, Purpose::Check(_)) {
                        break Pause::Meeting;
                    }
                }
                Step::Exit => break Pause::Ended,
                _ => self.rare_step(world, step)?,
            }
        };
        if self.pause == Pause::Ended {
            self.stack.clear();
            self.trace.finish(&mut world.observed);
        } else {
            self.stack.push(next);
        }
        Ok(())
    }

    /// The steps that are kept out of the loop in [`Self::resume`].
    #[inline(never)]
    fn rare_step(&mut self, world: &mut World<'_>, step: &Step) -> Result<(), Stop> {
        let program = world.program;
        match *step {
            Step::CopyBytes { target, source, size, accesses } => {
                let operands = [target, source, size].map(|it| self.registers[it as usize]);
                self.copy_bytes(world, operands, accesses)?;
            }
            Step::ArrayLength { to, array, stride } => {
                let length = |array| {
                    world.demand(Address(array));
                    let offset = Address(array).offset() % (1 << 24);
                    let room = world.inputs.buffer_size.saturating_sub(offset);
                    (room / stride.max(1)).max(1) & to.scalar.mask()
                };
                self.registers[to.at(0)] = self.registers[array as usize].get().map(length).into();
            }
            Step::UseDescriptor(handle) => {
                if let Some(handle) = self.registers[handle as usize].get().map(Address)
                    && handle.space() == Space::Uniform
                {
                    world.observed.demands.insert(Demand::Resource(handle));
                }
            }
            Step::Order { op, ref operands } => {
                let operands = operands.iter().map(|it| self.registers[*it as usize].bits);
                self.trace.note(operands.fold(op.0.into(), mix));
            }
            Step::Interlock { begins } => self.trace.interlock(begins),
            Step::Lane { to } => {
                self.registers[to as usize] =
                    Cell::new((self.position.index % SUBGROUP_SIZE).into())
            }
            Step::IsHelper { to } => {
                self.registers[to as usize] = Cell::new(self.trace.is_helper.into())
            }
            Step::Uninterpreted(ref call) => self.uninterpreted(world, call)?,
            Step::EmitVertex => {
                self.spend(world, program.outputs.len() as u64)?;
                self.observe_outputs(world, Some(self.trace.count))?;
                for port in &program.outputs {
                    let pointer = Cell::new(port.variable.0);
                    self.store_scalar(world, pointer, &port.leaf, Cell::UNDEFINED)?;
                }
            }
            Step::Demote => {
                self.trace.is_helper = true;
                if let Some(port) = &program.helper_flag {
                    self.store_scalar(world, Cell::new(port.variable.0), &port.leaf, Cell::new(1))?;
                }
            }
            _ => return Err(Stop::Undefined("an OpUnreachable that is reached")),
        }
        Ok(())
    }

    /// Records what it leaves behind. A workgroup does so once, through its last invocation.
    pub fn observe_end(&self, world: &mut World<'_>) -> Result<(), Stop> {
        let (program, invocation) = (world.program, self.position.caller() as u32);
        if self.trace.is_helper {
            world.observed.record(Place::Discarded { invocation }, Scalar::Bool, 1);
            return Ok(());
        }
        let returned = program.returned.iter().flat_map(|value| value.scalars());
        for (component, (register, scalar)) in (0..).zip(returned) {
            let place = Place::Returned { invocation, component };
            world.observed.values.push((place, scalar, self.registers[register]));
        }
        for export in program.exports.iter().filter(|_| invocation == 0) {
            for (component, leaf) in (0..).zip(export.leaves.iter()) {
                let cell = self.load_scalar(world, Cell::new(export.address.0), leaf)?;
                let place = Place::Exported { name: export.name, component };
                world.observed.values.push((place, leaf.scalar, cell));
            }
        }
        self.observe_outputs(world, None)
    }

    fn observe_outputs(&self, world: &mut World<'_>, event: Option<u32>) -> Result<(), Stop> {
        let invocation = self.position.caller() as u32;
        for port in &world.program.outputs {
            let cell = self.load_scalar(world, Cell::new(port.variable.0), &port.leaf)?;
            if cell.is_defined() {
                let (slot, observed) = (port.slot, &mut world.observed);
                observed.record(
                    Place::Output { invocation, event, slot },
                    port.leaf.scalar,
                    cell.bits,
                );
                if port.qualifiers.treatment != 0 {
                    observed.record(
                        Place::Treatment(slot),
                        Scalar::Handle,
                        port.qualifiers.treatment,
                    );
                }
            }
        }
        Ok(())
    }
}
