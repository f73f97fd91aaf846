//! One invocation, and the loop that runs it.

use super::alu::Alu;
use super::memory::Arena;
use super::observed::{Observed, Place};
use super::{Limits, Stop};
use crate::address::{Address, Space};
use crate::inputs::{Inputs, Position};
use crate::layout::{Leaf, SUBGROUP_SIZE};
use crate::program::{BlockIndex, Program, Step, Variables};
use crate::scalar::{Cell, Scalar};
use rustc_hash::FxHashMap;

const BAD_ACCESS: Stop =
    Stop::Undefined("an access that is out of bounds or has an undefined index");
const BAD_BRANCH: Stop = Stop::Undefined("a branch on an undefined value");

/// What the invocations of a run share.
pub(super) struct World<'a> {
    pub program: &'a Program,
    pub inputs: &'a Inputs,
    pub limits: Limits,
    pub alu: Alu,
    pub shared: Arena,
    /// How often each image was written.
    pub image_writes: FxHashMap<u64, u64>,
    pub observed: Observed,
    pub work: u64,
}

#[derive(Debug, Default)]
pub(super) struct Invocation {
    pub position: Position,
    pub registers: Vec<Cell>,
    private: Arena,
    /// The step to go on with, above the steps that calls return to. Empty once it has ended.
    stack: Vec<usize>,
    pub work: u64,
    pub events: u32,
    pub is_helper: bool,
}

/// Where in its arena the access to `leaves` at `address` starts.
#[inline]
fn locate(variables: &Variables, address: Address, leaves: &[Leaf]) -> Result<usize, Stop> {
    let extent = variables.extents.get(address.object()).ok_or(BAD_ACCESS)?;
    let (offset, size) = (address.offset(), extent.len() as u64);
    if offset < size && leaves.iter().all(|leaf| leaf.offset < size - offset) {
        Ok(extent.start + offset as usize)
    } else if leaves.is_empty() {
        Ok(extent.start)
    } else {
        Err(BAD_ACCESS)
    }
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
        (self.position, self.work, self.events, self.is_helper) = (position, 0, 0, false);
        self.private.reset(&program.private.initial, program.private.size);
        for port in &program.inputs {
            let value = inputs.stage_input(port.slot, port.leaf.scalar, position);
            self.store_scalar(world, Cell::new(port.variable.0), &port.leaf, Cell::new(value))?;
        }
        for (index, parameter) in (0..).zip(&program.parameters) {
            for (part, (register, scalar)) in (0..).zip(parameter.scalars()) {
                self.registers[register] = Cell::new(match scalar {
                    Scalar::Pointer if part == 0 => Address::new(Space::Argument, index).0,
                    _ => inputs.parameter(index << 32 | part, scalar),
                });
            }
        }
        self.stack.clear();
        let first = self.enter(world, program.start)?;
        self.stack.push(first);
        Ok(())
    }

    pub fn has_ended(&self) -> bool {
        self.stack.is_empty()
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
    fn spend(&mut self, world: &mut World<'_>, work: u64) -> Result<(), Stop> {
        self.work = self.work.saturating_add(work);
        world.work = world.work.saturating_add(work);
        if self.work > world.limits.invocation_work || world.work > world.limits.work {
            return Err(Stop::OutOfSteps { instructions: world.observed.instructions });
        }
        Ok(())
    }

    /// Runs up to the next barrier or the end.
    pub fn resume(&mut self, world: &mut World<'_>) -> Result<(), Stop> {
        let Some(mut next) = self.stack.pop() else { return Ok(()) };
        let program = world.program;
        loop {
            let step = &program.steps[next];
            next += 1;
            match *step {
                Step::Compute(ref step) => world.alu.compute(step, &mut self.registers)?,
                Step::Load { to, pointer, ref leaves } => {
                    let pointer = self.registers[pointer as usize];
                    load(
                        &self.private,
                        world,
                        pointer,
                        leaves,
                        &mut self.registers[to as usize..],
                    )?;
                }
                Step::Store { from, pointer, ref leaves } => {
                    let pointer = self.registers[pointer as usize];
                    store(
                        &mut self.private,
                        world,
                        self.is_helper,
                        pointer,
                        leaves,
                        &self.registers[from as usize..],
                    )?;
                }
                Step::LoadPrivate { to, ref leaf } => {
                    self.registers[to as usize] = self.private.read(0, leaf)
                }
                Step::StorePrivate { from, ref leaf } => {
                    self.private.write(0, leaf, self.registers[from as usize])
                }
                Step::CopyBytes { target, source, size } => {
                    let [target, source, size] =
                        [target, source, size].map(|it| self.registers[it as usize]);
                    self.copy_bytes(world, target, source, size.get().ok_or(BAD_ACCESS)?)?;
                }
                Step::Forget(ref bytes) => self.private.forget(bytes.clone()),
                Step::ArrayLength { to, array, stride } => {
                    let length = |array| {
                        let room = world
                            .inputs
                            .buffer_size
                            .saturating_sub(Address(array).offset() % (1 << 24));
                        (room / stride.max(1)).max(1) & to.scalar.mask()
                    };
                    self.registers[to.at(0)] =
                        self.registers[array as usize].get().map(length).into();
                }
                Step::Lane { to } => {
                    self.registers[to as usize] =
                        Cell::new((self.position.index % SUBGROUP_SIZE).into())
                }
                Step::IsHelper { to } => {
                    self.registers[to as usize] = Cell::new(self.is_helper.into())
                }
                Step::Uninterpreted(ref call) => self.uninterpreted(world, call)?,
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
                Step::Call(target) => {
                    self.stack.push(next);
                    next = self.enter(world, target)?;
                }
                Step::Return => match self.stack.pop() {
                    Some(caller) => next = caller,
                    None => break,
                },
                Step::Barrier => {
                    self.stack.push(next);
                    return Ok(());
                }
                Step::EmitVertex => {
                    self.spend(world, program.outputs.len() as u64)?;
                    self.observe_outputs(world, Some(self.events))?;
                    for port in &program.outputs {
                        self.store_scalar(
                            world,
                            Cell::new(port.variable.0),
                            &port.leaf,
                            Cell::UNDEFINED,
                        )?;
                    }
                }
                Step::Demote => self.is_helper = true,
                Step::Exit => break,
                Step::Unreachable => {
                    return Err(Stop::Undefined("an OpUnreachable that is reached"));
                }
            }
        }
        self.stack.clear();
        if self.events > 0 {
            let place = Place::EventCount { invocation: self.position.index };
            world.observed.values.push((place, Scalar::WORD, Cell::new(self.events.into())));
        }
        Ok(())
    }

    /// Records the results of the whole run, of which this was the last invocation.
    pub fn observe_end(&self, world: &mut World<'_>) -> Result<(), Stop> {
        if self.is_helper {
            world.observed.values.push((Place::Discarded, Scalar::Bool, Cell::new(1)));
            return Ok(());
        }
        for (component, (register, scalar)) in
            (0..).zip(world.program.returned.iter().flat_map(|it| it.scalars()))
        {
            world.observed.values.push((
                Place::Returned { component },
                scalar,
                self.registers[register],
            ));
        }
        self.observe_outputs(world, None)
    }

    fn observe_outputs(&self, world: &mut World<'_>, event: Option<u32>) -> Result<(), Stop> {
        for port in &world.program.outputs {
            let cell = self.load_scalar(world, Cell::new(port.variable.0), &port.leaf)?;
            if cell.defined {
                world.observed.values.push((
                    Place::Output { event, slot: port.slot },
                    port.leaf.scalar,
                    cell,
                ));
            }
        }
        Ok(())
    }

    fn copy_bytes(
        &mut self,
        world: &mut World<'_>,
        target: Cell,
        source: Cell,
        size: u64,
    ) -> Result<(), Stop> {
        self.spend(world, size)?;
        (0..size).map(|offset| Leaf::new(offset, Scalar::Int(8))).try_for_each(|leaf| {
            let byte = self.load_scalar(world, source, &leaf)?;
            self.store_scalar(world, target, &leaf, byte)
        })
    }

    pub fn load_scalar(&self, world: &World<'_>, pointer: Cell, leaf: &Leaf) -> Result<Cell, Stop> {
        let mut cell = [Cell::UNDEFINED];
        load(&self.private, world, pointer, &[*leaf], &mut cell)?;
        Ok(cell[0])
    }

    pub fn store_scalar(
        &mut self,
        world: &mut World<'_>,
        pointer: Cell,
        leaf: &Leaf,
        cell: Cell,
    ) -> Result<(), Stop> {
        store(&mut self.private, world, self.is_helper, pointer, &[*leaf], &[cell])
    }
}

#[inline(always)]
fn load(
    private: &Arena,
    world: &World<'_>,
    pointer: Cell,
    leaves: &[Leaf],
    cells: &mut [Cell],
) -> Result<(), Stop> {
    let address = Address(pointer.get().ok_or(BAD_ACCESS)?);
    let (arena, variables) = match address.space() {
        Space::Private => (private, &world.program.private),
        Space::Shared => (&world.shared, &world.program.shared),
        _ => {
            for (cell, leaf) in cells.iter_mut().zip(leaves) {
                *cell = world.observed.memory.read(world.inputs, address, leaf);
            }
            return Ok(());
        }
    };
    let start = locate(variables, address, leaves)?;
    for (cell, leaf) in cells.iter_mut().zip(leaves) {
        *cell = arena.read(start, leaf);
    }
    Ok(())
}

#[inline(always)]
fn store(
    private: &mut Arena,
    world: &mut World<'_>,
    is_helper: bool,
    pointer: Cell,
    leaves: &[Leaf],
    cells: &[Cell],
) -> Result<(), Stop> {
    let address = Address(pointer.get().ok_or(BAD_ACCESS)?);
    let (arena, variables) = match address.space() {
        Space::Private => (private, &world.program.private),
        Space::Shared => (&mut world.shared, &world.program.shared),
        _ if is_helper => return Ok(()),
        _ => {
            for (cell, leaf) in cells.iter().zip(leaves) {
                world.observed.memory.write(address, leaf, *cell);
            }
            return Ok(());
        }
    };
    let start = locate(variables, address, leaves)?;
    for (cell, leaf) in cells.iter().zip(leaves) {
        arena.write(start, leaf, *cell);
    }
    Ok(())
}
