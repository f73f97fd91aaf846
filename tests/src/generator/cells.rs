//! Words of memory that has several names, or that others can see, and the ways to access them.

use super::Generator;
use super::features::{Feature, Stage};
use spirv_opt_core::grammar::{MemoryAccess, MemorySemantics, Scope};
use spirv_opt_core::{Id, Op, StorageClass, words};

/// Memory within which two cells may be the same.
#[derive(Clone, Copy)]
pub(super) enum Memory {
    Scratch,
    Images,
    Grids,
    /// Parameters, payloads and exported variables.
    Passed,
}

#[derive(Clone, Copy)]
pub(super) enum Cell {
    Pointer(Id),
    Texel { image: Id, coordinate: Id },
}

impl Generator {
    pub(super) fn any_memory(&mut self) -> Memory {
        let others = [
            self.has(Feature::Images).then_some(Memory::Images),
            self.has(Feature::Addresses).then_some(Memory::Grids),
            (!self.passed_places().is_empty()).then_some(Memory::Passed),
        ];
        let others: Vec<Memory> = others.into_iter().flatten().collect();
        self.pick_any(&others).filter(|_| self.chance(75)).unwrap_or(Memory::Scratch)
    }

    fn passed_places(&self) -> Vec<Id> {
        let is_passed = |pointer: &Id| {
            self.ctx.pointee_of(*pointer) == self.types.uint
                && (self.ctx.def_op(*pointer) == Op::FunctionParameter
                    || self.globals.passed.contains(pointer))
        };
        self.body.places.iter().map(|place| place.pointer).filter(is_passed).collect()
    }

    pub(super) fn cell(&mut self, memory: Memory, for_writing: bool, depth: u32) -> Cell {
        Cell::Pointer(match memory {
            Memory::Scratch if self.has(Feature::Pointers) && self.rng.bool() => {
                self.chosen_scratch_word()
            }
            Memory::Scratch => self.scratch_word(for_writing, depth),
            Memory::Images => return self.texel(for_writing, depth),
            Memory::Grids => self.grid_word(),
            Memory::Passed => self.pick(&self.passed_places()),
        })
    }

    pub(super) fn read(&mut self, cell: Cell) -> Id {
        match cell {
            Cell::Texel { image, coordinate } => self.read_texel(image, coordinate),
            // spirv-val refuses a non-private source if the target is a local variable.
            Cell::Pointer(pointer) if self.chance(12) && !self.has(Feature::VulkanMemoryModel) => {
                let copy = self.variable(self.types.uint, None);
                self.copy(copy, pointer);
                self.load(copy)
            }
            Cell::Pointer(pointer) => {
                let access = self.memory_operands(pointer, false);
                self.emit(Op::Load, self.types.uint, [vec![pointer.get()], access].concat())
            }
        }
    }

    pub(super) fn write(&mut self, cell: Cell, value: Id) {
        match cell {
            Cell::Texel { image, coordinate } => self.write_texel(image, coordinate, value),
            Cell::Pointer(pointer) if self.is_shared(pointer) && self.chance(15) => {
                self.atomic(pointer, value, MemorySemantics::UniformMemory)
            }
            Cell::Pointer(pointer) => {
                let access = self.memory_operands(pointer, true);
                self.perform(Op::Store, [words![pointer, value].to_vec(), access].concat());
            }
        }
    }

    /// Since SPIR-V 1.4 the target and the source each have their memory operands.
    fn copy(&mut self, target: Id, source: Id) {
        let is_physical = self.is_buffer_address(source);
        let access = if self.since(4) {
            let alignment = if is_physical { 4 } else { 0 };
            [mask_words(MemoryAccess::None, alignment, None), self.memory_operands(source, false)]
                .concat()
        } else {
            self.memory_operands(source, false)
        };
        self.perform(Op::CopyMemory, [words![target, source].to_vec(), access].concat());
    }

    fn is_buffer_address(&self, pointer: Id) -> bool {
        self.ctx.storage_class_of(pointer) == Some(StorageClass::PhysicalStorageBuffer)
    }

    fn is_shared(&self, pointer: Id) -> bool {
        self.is_buffer_address(pointer)
            || self.ctx.storage_class_of(pointer) == Some(self.buffer_class())
    }

    fn memory_operands(&mut self, pointer: Id, is_store: bool) -> Vec<u32> {
        let (mut mask, mut scope) = (MemoryAccess::None, None);
        if self.has(Feature::Volatile) && self.chance(30) {
            mask = MemoryAccess::Volatile;
        }
        if self.has(Feature::VulkanMemoryModel) && self.is_shared(pointer) && self.rng.bool() {
            mask = mask | MemoryAccess::NonPrivatePointer;
            if self.chance(70) {
                scope = Some(self.widest_scope());
                mask = mask
                    | match is_store {
                        true => MemoryAccess::MakePointerAvailable,
                        false => MemoryAccess::MakePointerVisible,
                    };
            }
        }
        let alignment = if self.is_buffer_address(pointer) || self.chance(10) { 4 } else { 0 };
        match mask_words(mask, alignment, scope) {
            plain if plain == [0] && self.chance(90) => Vec::new(),
            operands => operands,
        }
    }

    /// A load of an input, which under the Vulkan memory model may ask to see what others wrote.
    pub(super) fn ordered_input_word(&mut self) -> Id {
        let pointer = self.buffer_word(self.globals.source, super::BUFFER_WORDS, 0);
        self.read(Cell::Pointer(pointer))
    }

    pub(super) fn widest_scope(&mut self) -> Id {
        let is_vulkan = self.has(Feature::VulkanMemoryModel);
        self.ctx.u32_constant(if is_vulkan { Scope::QueueFamily } else { Scope::Device }.0)
    }

    /// Updates a word of the memory that `class` names. The old value becomes known.
    pub(super) fn atomic(&mut self, pointer: Id, value: Id, class: MemorySemantics) {
        let is_ordered = self.is_wide() && !self.is_kernel() && self.rng.bool();
        let semantics = if is_ordered {
            let orders = [MemorySemantics::Release, MemorySemantics::AcquireRelease];
            self.pick(&orders) | class
        } else {
            MemorySemantics::Relaxed
        };
        let (scope, semantics) = (self.widest_scope(), self.ctx.u32_constant(semantics.0));
        let op = self.pick(&[Op::AtomicIAdd, Op::AtomicExchange, Op::AtomicUMax]);
        let old = self.emit(op, self.types.uint, [pointer, scope, semantics, value]);
        self.body.values.push(old);
    }

    pub(super) fn memory_barrier(&mut self, class: MemorySemantics) {
        let semantics = self.ctx.u32_constant((MemorySemantics::AcquireRelease | class).0);
        let scope = self.widest_scope();
        self.perform(Op::MemoryBarrier, [scope, semantics]);
    }

    /// Whether every invocation of a workgroup gets to the current point.
    pub(super) fn may_wait_for_workgroup(&self) -> bool {
        matches!(self.style.stage, Stage::Compute | Stage::Kernel)
            && (self.body.lane.is_none() || self.is_converged())
    }

    pub(super) fn control_barrier(&mut self) {
        let semantics = MemorySemantics::AcquireRelease | MemorySemantics::WorkgroupMemory;
        let operands = self.numbers(words![Scope::Workgroup, Scope::Workgroup, semantics]);
        self.perform(Op::ControlBarrier, operands);
    }
}

/// A mask of memory operands and what follows it. An `alignment` of 0 is none.
fn mask_words(mask: MemoryAccess, alignment: u32, scope: Option<Id>) -> Vec<u32> {
    let head = match alignment {
        0 => vec![mask.0],
        _ => vec![(mask | MemoryAccess::Aligned).0, alignment],
    };
    head.into_iter().chain(scope.map(Id::get)).collect()
}
