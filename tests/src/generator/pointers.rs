//! Pointers as values, and physical pointers.

use super::Generator;
use super::lanes::MAX_LANES;
use spirv_opt_core::{Capability, Decoration, Id, Op, StorageClass, words};

const PHYSICAL: StorageClass = StorageClass::PhysicalStorageBuffer;
/// A grid has this many rows, of this many words.
const SIDE: u32 = 2;

/// A physical pointer, and the indices that lead from it to a grid.
#[derive(Clone)]
pub(super) struct Grid {
    root: Id,
    path: Vec<Id>,
}

impl Generator {
    /// The pointer `elements` after `pointer`.
    pub(super) fn step(&mut self, pointer: Id, elements: Id) -> Id {
        let is_in_bounds = self.is_kernel() && self.rng.bool();
        let op = if is_in_bounds { Op::InBoundsPtrAccessChain } else { Op::PtrAccessChain };
        self.emit(op, self.ctx.type_of(pointer), [pointer, elements])
    }

    /// A word of the inputs, reached in steps whose sum may not fit their type.
    pub(super) fn stepped_word(&mut self) -> Id {
        self.ctx.add_capability(Capability::Int8);
        let (byte, source) = (self.ctx.int_type(8, false), self.globals.source);
        let ty = self.pick(&[byte, byte, self.types.uint]);
        let [first, second] = [(); 2].map(|()| match self.chance(70) {
            true => {
                let word = self.input_word();
                let word = self.convert_integer(word, ty);
                let small = self.apply(Op::BitwiseAnd, word, 0x3F);
                self.apply(Op::BitwiseOr, small, 0x40)
            }
            false => {
                let elements = self.rng.i64(0..0x80);
                self.number(ty, elements)
            }
        });
        let start = if self.is_kernel() {
            self.step(source, first)
        } else {
            let member = self.ctx.u32_constant(0);
            self.emit(Op::AccessChain, self.globals.stepping_pointer, [source, member, first])
        };
        let pointer = self.step(start, second);
        self.load(pointer)
    }

    pub(super) fn declare_variable_pointers(&mut self) {
        self.ctx.add_capability(Capability::VariablePointersStorageBuffer);
        let operands = words![StorageClass::StorageBuffer, self.types.uint];
        self.globals.stepping_pointer = self.emit_global(Op::TypePointer, Id::NONE, operands);
        self.ctx.decorate(self.globals.stepping_pointer, Decoration::ArrayStride, &[4]);
    }

    /// One of two pointers into the working buffer, chosen at run time.
    pub(super) fn chosen_scratch_word(&mut self) -> Id {
        let buffer = self.pick(&self.globals.scratch.clone());
        let [first, second] = [(); 2].map(|()| self.buffer_word(buffer, 4, 0));
        let (condition, ty) = (self.input_condition(), self.ctx.type_of(first));
        match self.body.is_straight || self.rng.bool() {
            true => self.emit(Op::Select, ty, [condition, first, second]),
            false => self.value_if(condition, first, |_| second),
        }
    }

    /// A buffer of two addresses, each of a grid for every invocation.
    pub(super) fn declare_addresses(&mut self) {
        self.ctx.add_capability(Capability::PhysicalStorageBufferAddresses);
        let row = self.strided_array(self.types.uint, Some(SIDE), 4);
        let grid = self.strided_array(row, Some(SIDE), 4 * SIDE);
        let grids = self.strided_array(grid, Some(MAX_LANES), 4 * SIDE * SIDE);
        let block = self.block(grids, Decoration::Block);
        if let Some(volatility) = self.volatility() {
            self.ctx.decorate_member(block, 0, volatility, &[]);
        }
        let address = self.ctx.pointer_type(PHYSICAL, block);
        let addresses = self.strided_array(address, Some(2), 8);
        let table = self.storage_block(addresses);
        self.globals.addresses = self.resource(self.buffer_class(), table);
    }

    /// The grids of the current function, found at its start.
    pub(super) fn find_grids(&mut self) -> Vec<Grid> {
        let zero = self.ctx.u32_constant(0);
        if self.is_kernel() {
            let row = self.array_type(self.types.uint, SIDE);
            let grid = self.array_type(row, SIDE);
            let (local, contents) = (self.variable(grid, None), self.constant(grid));
            self.perform(Op::Store, [local, contents]);
            let ty = self.ctx.pointer_type(StorageClass::CrossWorkgroup, grid);
            let global = self.emit(Op::Bitcast, ty, [self.globals.scratch[0]]);
            let roots = self.pick(&[[local, local], [local, global], [global, global]]);
            return roots.map(|root| Grid { root, path: Vec::new() }).into();
        }
        (0..self.rng.u32(1..=2))
            .map(|index| {
                let index = self.ctx.u32_constant(index);
                let slot = self.chain(self.globals.addresses, &[zero, index]);
                Grid { root: self.load(slot), path: vec![zero, self.lane_or_zero()] }
            })
            .collect()
    }

    /// A pointer to a word of a grid, by its row and column, or by counting on from the first row.
    pub(super) fn grid_word(&mut self) -> Id {
        let grids = self.body.grids.clone();
        let Grid { root, mut path } = grids[self.rng.u32(..grids.len() as u32) as usize].clone();
        let [row, column] = [(); 2].map(|()| self.rng.u32(..SIDE));
        match self.rng.u32(0..5) {
            0 | 1 => {
                let word = self.input_word();
                let flat = self.apply(Op::UMod, word, (SIDE * SIDE).into());
                path.extend([self.ctx.u32_constant(0), flat]);
            }
            2 => path.extend(self.numbers([0, row * SIDE + column])),
            _ => path.extend(self.numbers([row, column])),
        }
        let class = self.ctx.storage_class_of(root).expect("a grid is reached by a pointer");
        let ty = self.ctx.pointer_type(class, self.types.uint);
        self.emit(Op::AccessChain, ty, [vec![root], path].concat())
    }
}
