//! Loads and stores, and what they mean besides the bytes that they move.

use super::Stop;
use super::invocation::{Invocation, World};
use super::log::Entry;
use super::memory::Arena;
use super::observed::Demand;
use crate::address::{Address, Space};
use crate::layout::Leaf;
use crate::program::{Access, Register, Variables};
use crate::scalar::{Cell, Scalar, Tags, mix};

const BAD_ACCESS: Stop =
    Stop::Undefined("an access that is out of bounds or has an undefined index");

impl World<'_> {
    /// Notes that the run needs the resource at `address` to be valid.
    #[inline]
    pub fn demand(&mut self, address: Address) {
        let resource = match address.space() {
            Space::Uniform | Space::Storage => address.buffer(),
            Space::Physical | Space::Argument => address.base(),
            _ => return,
        };
        if self.latest_demand.replace(resource) != Some(resource) {
            self.observed.demands.insert(Demand::Resource(resource));
        }
    }
}

impl Invocation {
    #[inline(always)]
    pub(super) fn load(
        &mut self,
        world: &mut World<'_>,
        to: Register,
        pointer: Register,
        leaves: &[Leaf],
        access: Access,
    ) -> Result<(), Stop> {
        let pointer = self.registers[pointer as usize];
        let cells = &mut self.registers[to as usize..][..leaves.len()];
        read(&self.private, world, pointer, leaves, cells)?;
        let address = Address(pointer.bits);
        if !address.is_local() && leaves.first().is_some_and(|leaf| leaf.scalar == Scalar::Handle) {
            // This names an image. It is the image's accesses that count.
            cells.iter_mut().for_each(|cell| cell.tags |= pointer.tags);
            return Ok(());
        }
        self.account(world, pointer, leaves, access, None);
        Ok(())
    }

    #[inline(always)]
    pub(super) fn store(
        &mut self,
        world: &mut World<'_>,
        from: Register,
        pointer: Register,
        leaves: &[Leaf],
        access: Access,
    ) -> Result<(), Stop> {
        let (pointer, cells) = (self.registers[pointer as usize], &self.registers[from as usize..]);
        write(&mut self.private, world, self.trace.is_helper, pointer, leaves, cells)?;
        self.account(world, pointer, leaves, access, Some(from));
        Ok(())
    }

    /// Notes all that an access means to the outside. A store has its value at `stored`.
    #[inline(always)]
    fn account(
        &mut self,
        world: &mut World<'_>,
        pointer: Cell,
        leaves: &[Leaf],
        access: Access,
        stored: Option<Register>,
    ) {
        let address = Address(pointer.bits);
        if address.space() != Space::Private {
            world.demand(address);
            self.trace.texel_writes +=
                u64::from(stored.is_some() && address.space() == Space::Texels);
            if world.observed.log.is_some() {
                let written =
                    |nth: usize| stored.map(|from| self.registers[from as usize + nth].bits);
                self.log(world, address, leaves, written);
            }
        }
        if access != Access::Plain || pointer.tags.contains(Tags::WATCHED) {
            self.add_event(world, pointer, leaves, access, stored);
        }
    }

    /// Logs an access, if the run keeps a log. A store has `written` some bits to each leaf.
    #[cold]
    pub(super) fn log(
        &self,
        world: &mut World<'_>,
        base: Address,
        leaves: &[Leaf],
        written: impl Fn(usize) -> Option<u64>,
    ) {
        let Some(log) = &mut world.observed.log else { return };
        for (nth, leaf) in leaves.iter().enumerate().filter(|_| !self.trace.is_helper) {
            log.push(Entry {
                address: world.inputs.resolve(base).plus(leaf.offset),
                invocation: self.position.index,
                barriers: self.trace.barriers,
                written: written(nth),
                is_in_critical_section: self.trace.is_in_critical_section(),
            });
        }
    }

    fn add_event(
        &mut self,
        world: &mut World<'_>,
        pointer: Cell,
        leaves: &[Leaf],
        access: Access,
        stored: Option<Register>,
    ) {
        let kind = match access {
            Access::Input { is_volatile } => {
                if is_volatile || pointer.tags.contains(Tags::WATCHED) {
                    self.trace.reread(&mut world.observed);
                }
                return;
            }
            Access::Plain => 0,
            Access::Ordered(operands) => operands,
            Access::Atomic => u8::MAX,
        };
        let address = Address(pointer.bits);
        let place = if address.is_local() { 0 } else { address.0 };
        let shape = (leaves.len() as u64) << 9 | u64::from(stored.is_some()) << 8 | u64::from(kind);
        match stored {
            // Others may see each value that is stored, and not only the last.
            Some(from) if !address.is_local() && access != Access::Atomic => {
                let cells = self.registers[from as usize..].iter().copied();
                let values = leaves.iter().map(|leaf| leaf.scalar).zip(cells);
                self.trace.list(&mut world.observed, mix(place, shape), values);
            }
            _ => self.trace.note(mix(place, shape)),
        }
    }

    pub(super) fn copy_bytes(
        &mut self,
        world: &mut World<'_>,
        [target, source, size]: [Cell; 3],
        accesses: [Access; 2],
    ) -> Result<(), Stop> {
        let size = size.get().ok_or(BAD_ACCESS)?;
        self.spend(world, size)?;
        for leaf in (0..size).map(|offset| Leaf::new(offset, Scalar::Int(8))) {
            let byte = self.load_scalar(world, source, &leaf)?;
            self.store_scalar(world, target, &leaf, byte)?;
        }
        if size > 0 {
            self.account(world, source, &[], accesses[1], None);
            self.account(world, target, &[], accesses[0], Some(0));
        }
        Ok(())
    }

    /// A load that only reads its bytes.
    pub(super) fn load_scalar(
        &self,
        world: &World<'_>,
        pointer: Cell,
        leaf: &Leaf,
    ) -> Result<Cell, Stop> {
        let mut cell = [Cell::UNDEFINED];
        read(&self.private, world, pointer, &[*leaf], &mut cell)?;
        Ok(cell[0])
    }

    /// A store that only writes its bytes.
    pub(super) fn store_scalar(
        &mut self,
        world: &mut World<'_>,
        pointer: Cell,
        leaf: &Leaf,
        cell: Cell,
    ) -> Result<(), Stop> {
        write(&mut self.private, world, self.trace.is_helper, pointer, &[*leaf], &[cell])
    }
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

#[inline(always)]
fn read(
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
            let address = world.inputs.resolve(address);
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
fn write(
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
            let address = world.inputs.resolve(address);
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
