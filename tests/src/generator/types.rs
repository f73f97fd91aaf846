//! The types of a program, and constants of them.

use super::Generator;
use super::floats::FLOAT_LIMIT;
use spirv_opt_core::{Capability, Id, Op, Type, words};

/// The most scalars in an array or struct.
const MAX_LEAVES: u32 = 16;

#[derive(Default)]
pub(super) struct Types {
    pub(super) bool: Id,
    pub(super) uint: Id,
    pub(super) int: Id,
    pub(super) integers: Vec<Id>,
    pub(super) floats: Vec<Id>,
    /// The types of variables, the common ones several times.
    pub(super) all: Vec<Id>,
    /// Pairs of different structs with the same members.
    pub(super) twins: Vec<[Id; 2]>,
}

impl Generator {
    pub(super) fn declare_types(&mut self) {
        let (uint, int) = (self.ctx.int_type(32, false), self.integer_type(32, true));
        let (bool, mut integers, mut floats) = (self.ctx.bool_type(), vec![uint, int], Vec::new());
        for (width, capability) in
            [(8, Capability::Int8), (16, Capability::Int16), (64, Capability::Int64)]
        {
            if self.chance(20) && !self.style.is_portable {
                self.ctx.add_capability(capability);
                integers.extend([false, true].map(|signed| self.integer_type(width, signed)));
            }
        }
        if self.style.has_floats {
            floats.push(self.ctx.float_type(32));
            for (width, capability) in [(16, Capability::Float16), (64, Capability::Float64)] {
                if self.chance(20) {
                    self.ctx.add_capability(capability);
                    floats.push(self.ctx.float_type(width));
                }
            }
        }
        let scalars = [&[bool, uint, int], &integers[..], &floats, &floats].concat();
        self.types =
            Types { bool, uint, int, integers, floats, all: scalars.clone(), twins: Vec::new() };
        for _ in 0..self.rng.u32(0..5) {
            let (component, count) = (self.pick(&scalars), self.rng.u32(2..=4));
            let vector = self.ctx.vector_type(component, count);
            self.types.all.push(vector);
            if self.types.floats.contains(&component) && !self.is_kernel() && self.chance(50) {
                let columns = self.rng.u32(2..=3);
                let matrix = self.matrix_type(vector, columns);
                self.types.all.push(matrix);
            }
        }
        for _ in 0..self.rng.u32(0..6) {
            let aggregate = self.aggregate_type();
            if self.leaves(aggregate) <= MAX_LEAVES {
                self.types.all.push(aggregate);
            }
        }
    }

    fn aggregate_type(&mut self) -> Id {
        if self.rng.bool() {
            let (element, length) = (self.any_type(), self.rng.u32(1..=4));
            return self.array_type(element, length);
        }
        let members: Vec<Id> = (0..self.rng.u32(1..=4)).map(|_| self.any_type()).collect();
        let ty = self.emit_global(Op::TypeStruct, Id::NONE, members.clone());
        if self.since(4) && self.chance(30) && !self.style.is_portable {
            let twin = self.emit_global(Op::TypeStruct, Id::NONE, members);
            self.types.twins.push([ty, twin]);
        }
        ty
    }

    /// A kernel has no signed types.
    pub(super) fn integer_type(&mut self, width: u32, signed: bool) -> Id {
        self.ctx.int_type(width, signed && !self.is_kernel())
    }

    pub(super) fn array_type(&mut self, element: Id, length: u32) -> Id {
        let length = self.ctx.u32_constant(length);
        self.ctx.intern(Op::TypeArray, Id::NONE, &words![element, length])
    }

    pub(super) fn matrix_type(&mut self, column: Id, count: u32) -> Id {
        self.ctx.intern(Op::TypeMatrix, Id::NONE, &words![column, count])
    }

    pub(super) fn any_type(&mut self) -> Id {
        self.types.all[self.rng.u32(..self.types.all.len() as u32) as usize]
    }

    /// The scalar or vector of `component` with as many components as `like`.
    pub(super) fn with_component(&mut self, like: Id, component: Id) -> Id {
        self.ctx.vector_type(component, self.ctx.lanes(like).1)
    }

    /// Some integer type with as many components as `like`.
    pub(super) fn integer_like(&mut self, like: Id) -> Id {
        let component = self.pick(&self.types.integers.clone());
        self.with_component(like, component)
    }

    /// The types of the parts of a composite type, or none.
    pub(super) fn parts(&self, ty: Id) -> Vec<Id> {
        (0..self.ctx.part_count(ty).unwrap_or(0))
            .map(|index| self.ctx.part_type(ty, index))
            .collect()
    }

    fn leaves(&self, ty: Id) -> u32 {
        self.parts(ty).into_iter().map(|part| self.leaves(part)).sum::<u32>().max(1)
    }

    /// A random path of indices from `outer` down to a part of the type `wanted`.
    pub(super) fn path_to(&mut self, outer: Id, wanted: Id) -> Option<Vec<u32>> {
        if outer == wanted {
            return Some(Vec::new());
        }
        let count = self.ctx.part_count(outer)?;
        let first = self.rng.u32(..count);
        let tries = if self.ctx.def_op(outer) == Op::TypeStruct { count } else { 1 };
        (first..first + tries).map(|index| index % count).find_map(|index| {
            let rest = self.path_to(self.ctx.part_type(outer, index), wanted)?;
            Some([vec![index], rest].concat())
        })
    }

    /// The scalar or vector of type `ty` with the whole number `value` in each component.
    pub(super) fn number(&mut self, ty: Id, value: i64) -> Id {
        let bits = match self.ctx.ty(self.ctx.lanes(ty).0) {
            Type::Float { width: 16 } => half::f16::from_f32(value as f32).to_bits().into(),
            Type::Float { width: 32 } => (value as f32).to_bits().into(),
            Type::Float { .. } => (value as f64).to_bits(),
            _ => value as u64,
        };
        self.ctx.splat_constant(ty, bits)
    }

    pub(super) fn numbers<const N: usize>(&mut self, values: [u32; N]) -> [Id; N] {
        values.map(|value| self.ctx.u32_constant(value))
    }

    /// A random constant, often one at the edge of an identity or of the type's range.
    pub(super) fn constant(&mut self, ty: Id) -> Id {
        if self.chance(4) {
            return self.ctx.intern(Op::ConstantNull, ty, &[]);
        }
        let is_splat = self.chance(50) || self.ctx.part_count(ty).is_none();
        let value = match self.ctx.ty(self.ctx.lanes(ty).0) {
            Type::Bool if is_splat => self.rng.i64(0..=1),
            Type::Float { .. } if is_splat && self.rng.bool() => {
                self.rng.i64(-FLOAT_LIMIT..=FLOAT_LIMIT)
            }
            Type::Float { .. } if is_splat => self.rng.i64(-1..=2),
            Type::Int { width, .. } if is_splat => match self.rng.u32(0..10) {
                0 => i64::MIN >> (64 - width),
                1 => i64::MAX >> (64 - width),
                2 => 1 << self.rng.u32(..width),
                3 => self.rng.i64(..),
                4 | 5 => self.rng.i64(-8..32),
                _ => self.rng.i64(-1..=2),
            },
            _ => {
                let parts: Vec<Id> =
                    self.parts(ty).into_iter().map(|part| self.constant(part)).collect();
                return self.ctx.composite_constant(ty, parts);
            }
        };
        self.number(ty, value)
    }
}
