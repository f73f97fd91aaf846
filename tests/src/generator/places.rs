//! Variables, pointers into them, loads and stores.

use super::{BUFFER_WORDS, Generator};
use spirv_opt_core::grammar::MemoryAccess;
use spirv_opt_core::{At, Id, Op, StorageClass, words};

/// A variable or pointer parameter.
#[derive(Clone, Copy)]
pub(super) struct Place {
    pub(super) pointer: Id,
    pub(super) is_writable: bool,
}

impl Place {
    pub(super) fn writable(pointer: Id) -> Self {
        Self { pointer, is_writable: true }
    }

    pub(super) fn read_only(pointer: Id) -> Self {
        Self { pointer, is_writable: false }
    }
}

impl Generator {
    /// A new variable of the current function. It is not in scope until it is written.
    pub(super) fn variable(&mut self, ty: Id, initializer: Option<Id>) -> Id {
        let pointer = self.ctx.pointer_type(StorageClass::Function, ty);
        let operands = [StorageClass::Function.0].into_iter().chain(initializer.map(Id::get));
        let variable = self.ctx.emit(At::Start(self.body.entry), Op::Variable, pointer, operands);
        if self.chance(30) {
            self.ctx.set_name(variable, &format!("v{}", variable.get()));
        }
        self.describe_variable(variable);
        variable
    }

    /// Writes all of what `pointer` points to, at once or part by part.
    pub(super) fn initialize(&mut self, pointer: Id) {
        let ty = self.ctx.pointee_of(pointer);
        match self.ctx.part_count(ty) {
            Some(count) if self.chance(30) => {
                for index in 0..count {
                    let index = self.ctx.u32_constant(index);
                    let part = self.chain(pointer, &[index]);
                    self.initialize(part);
                }
            }
            _ => {
                let value = self.expression(ty, 2);
                self.perform(Op::Store, [pointer, value]);
            }
        }
    }

    /// A pointer to something of type `ty` within a variable in scope.
    pub(super) fn pointer_to(&mut self, ty: Id, for_writing: bool, depth: u32) -> Option<Id> {
        (0..6).find_map(|_| {
            let place = self.any_place().filter(|it| it.is_writable || !for_writing)?;
            let path = self.path_to(self.ctx.pointee_of(place.pointer), ty)?;
            Some(self.follow(place.pointer, &path, depth))
        })
    }

    /// A pointer to a variable in scope, or to a part of it at any depth.
    pub(super) fn any_pointer(&mut self, for_writing: bool) -> Option<Id> {
        let place = self.any_place().filter(|it| it.is_writable || !for_writing)?;
        let (mut ty, mut path) = (self.ctx.pointee_of(place.pointer), Vec::new());
        while let Some(count) = self.ctx.part_count(ty).filter(|_| self.chance(70)) {
            let index = self.rng.u32(..count);
            path.push(index);
            ty = self.ctx.part_type(ty, index);
        }
        Some(self.follow(place.pointer, &path, 1))
    }

    fn any_place(&mut self) -> Option<Place> {
        self.rng.choice(&self.body.places).copied()
    }

    /// A pointer of the type that `path` leads to. Any index but a struct's may become dynamic.
    fn follow(&mut self, mut pointer: Id, path: &[u32], depth: u32) -> Id {
        let (mut ty, mut indices) = (self.ctx.pointee_of(pointer), Vec::new());
        for &index in path {
            indices.push(match self.ctx.part_count(ty) {
                Some(count)
                    if self.ctx.def_op(ty) != Op::TypeStruct && depth > 0 && self.chance(25) =>
                {
                    self.index_below(count, depth - 1)
                }
                _ => {
                    let index_type = self.pick(&[self.types.int, self.types.uint]);
                    self.number(index_type, index.into())
                }
            });
            ty = self.ctx.part_type(ty, index);
            if self.chance(20) {
                pointer = self.chain(pointer, &std::mem::take(&mut indices));
            }
        }
        if indices.is_empty() { pointer } else { self.chain(pointer, &indices) }
    }

    pub(super) fn chain(&mut self, base: Id, indices: &[Id]) -> Id {
        let pointee = indices.iter().fold(self.ctx.pointee_of(base), |ty, index| {
            self.ctx.part_type(ty, self.ctx.constant_u32(*index).unwrap_or(0))
        });
        let class = self.ctx.storage_class_of(base).expect("the base is a pointer");
        let ty = self.ctx.pointer_type(class, pointee);
        if self.is_kernel() && self.rng.bool() {
            let element = self.ctx.u32_constant(0);
            return self.emit(Op::InBoundsPtrAccessChain, ty, [&[base, element], indices].concat());
        }
        let op = if self.chance(10) { Op::InBoundsAccessChain } else { Op::AccessChain };
        self.emit(op, ty, [base].into_iter().chain(indices.iter().copied()))
    }

    /// A computed unsigned integer below `count`.
    pub(super) fn index_below(&mut self, count: u32, depth: u32) -> Id {
        let uint = self.types.uint;
        let value = match self.pick_any(&self.body.counters.clone()).filter(|_| self.rng.bool()) {
            Some(counter) => {
                let counter = self.counter_value(counter);
                self.convert_integer(counter, uint)
            }
            None => self.expression(uint, depth),
        };
        let (op, operand) =
            if count.is_power_of_two() { (Op::BitwiseAnd, count - 1) } else { (Op::UMod, count) };
        let operand = self.ctx.u32_constant(operand);
        self.emit(op, uint, [value, operand])
    }

    /// An unsigned integer that only running the program reveals.
    pub(super) fn unknown(&mut self, depth: u32) -> Id {
        if self.is_wide()
            && self.chance(15)
            && let Some(word) = self.feature_word(depth)
        {
            return word;
        }
        let pointer = match self.chance(70) {
            true => self.buffer_word(self.globals.source, BUFFER_WORDS, depth),
            false => self.scratch_word(false, depth),
        };
        // naga drops the operand.
        match self.chance(3) && !self.style.is_portable {
            true => self.emit(Op::Load, self.types.uint, words![pointer, MemoryAccess::Volatile]),
            false => self.load(pointer),
        }
    }

    pub(super) fn load(&mut self, pointer: Id) -> Id {
        self.emit(Op::Load, self.ctx.pointee_of(pointer), [pointer])
    }
}
