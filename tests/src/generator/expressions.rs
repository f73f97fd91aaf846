//! Expressions of any type, composites and booleans.

use super::Generator;
use spirv_opt_core::{At, Id, Op, Type, words};

impl Generator {
    /// A value of type `ty` from an expression at most about `depth` operations deep.
    pub(super) fn expression(&mut self, ty: Id, depth: u32) -> Id {
        if depth == 0 || self.chance(20) {
            return self.leaf(ty, depth);
        }
        let depth = depth - 1;
        let generic = self.chance(30).then(|| self.generic_operation(ty, depth)).flatten();
        let value = generic.unwrap_or_else(|| match self.ctx.ty(self.ctx.lanes(ty).0) {
            Type::Bool => self.boolean(ty, depth),
            Type::Int { .. } => self.integer(ty, depth),
            Type::Float { .. } => self.float(ty, depth),
            Type::Matrix { .. } if self.rng.bool() => self.transposed(ty, depth),
            _ => self.construct(ty, depth),
        });
        self.body.values.push(value);
        value
    }

    pub(super) fn expressions<const N: usize>(&mut self, ty: Id, depth: u32) -> [Id; N] {
        let first = self.expression(ty, depth);
        std::array::from_fn(|index| {
            if index == 0 || self.chance(10) { first } else { self.expression(ty, depth) }
        })
    }

    fn leaf(&mut self, ty: Id, depth: u32) -> Id {
        if self.chance(self.style.constants) {
            return self.constant(ty);
        }
        let known = self.chance(40).then(|| self.known_value(ty)).flatten();
        let found = match known {
            None if !self.style.is_formulas => {
                self.pointer_to(ty, false, depth).map(|it| self.load(it))
            }
            _ => known,
        };
        let value = match (found.filter(|_| self.chance(90)), self.ctx.ty(ty)) {
            (Some(value), _) => value,
            (None, Type::Int { .. } | Type::Float { .. } | Type::Bool) => {
                let word = self.unknown(depth);
                self.scalar_from_word(word, ty)
            }
            (None, _) => self.construct(ty, 0),
        };
        self.body.values.push(value);
        value
    }

    /// An earlier value of type `ty`, or a part of one.
    fn known_value(&mut self, ty: Id) -> Option<Id> {
        (0..8).find_map(|_| {
            let pool = if self.rng.bool() { &self.body.registers } else { &self.body.values };
            let value = *self.rng.choice(pool)?;
            self.part_of(value, ty)
        })
    }

    fn part_of(&mut self, value: Id, ty: Id) -> Option<Id> {
        let path = self.path_to(self.ctx.type_of(value), ty)?;
        Some(match path.is_empty() {
            true => value,
            false => self.emit(Op::CompositeExtract, ty, [value.get()].into_iter().chain(path)),
        })
    }

    pub(super) fn scalar_from_word(&mut self, word: Id, ty: Id) -> Id {
        match self.ctx.ty(ty) {
            Type::Int { .. } => self.convert_integer(word, ty),
            Type::Float { .. } => self.float_from_integer(word, ty),
            _ => {
                let bit = 1 << self.rng.u32(0..3);
                let (bit, zero) = (self.ctx.u32_constant(bit), self.ctx.u32_constant(0));
                let masked = self.emit(Op::BitwiseAnd, self.types.uint, [word, bit]);
                self.emit(Op::INotEqual, ty, [masked, zero])
            }
        }
    }

    /// An operation that exists for values of many types, if the one drawn exists for `ty`.
    fn generic_operation(&mut self, ty: Id, depth: u32) -> Option<Id> {
        let (component, lanes) = self.ctx.lanes(ty);
        let is_scalar = self.ctx.part_count(ty).is_none();
        let choice = match self.rng.u32(0..10) {
            // A select in place of a branch or a call.
            2 | 3 if self.style.is_formulas => 0,
            choice => choice,
        };
        Some(match choice {
            0 | 1 if is_scalar || lanes > 1 || (self.since(4) && !self.style.is_portable) => {
                let bool = self.types.bool;
                let is_whole = self.since(4) && self.rng.bool();
                let condition_type = if is_whole { bool } else { self.with_component(ty, bool) };
                let condition = self.expression(condition_type, depth);
                let [if_true, if_false] = self.expressions(ty, depth);
                self.emit(Op::Select, ty, [condition, if_true, if_false])
            }
            2 => self.conditional_expression(ty, depth)?,
            3 => self.call(Some(ty), depth)?,
            4 | 5 if !is_scalar => self.insert(ty, depth),
            6 | 7 if lanes > 1 => self.shuffle(ty, depth),
            8 if lanes > 1 => {
                let (vector, part) =
                    (self.expression(ty, depth), self.expression(component, depth));
                let index = self.index_below(lanes, depth);
                self.emit(Op::VectorInsertDynamic, ty, [vector, part, index])
            }
            8 if is_scalar => {
                let lanes = self.rng.u32(2..=4);
                let vector_type = self.ctx.vector_type(ty, lanes);
                let (vector, index) =
                    (self.expression(vector_type, depth), self.index_below(lanes, depth));
                self.emit(Op::VectorExtractDynamic, ty, [vector, index])
            }
            9 => {
                let twin = self.types.twins.iter().find(|it| it[0] == ty).map(|it| it[1]);
                let value = self.expression(twin.unwrap_or(ty), depth);
                self.emit(
                    if twin.is_some() { Op::CopyLogical } else { Op::CopyObject },
                    ty,
                    [value],
                )
            }
            _ => {
                let outer = self.any_type();
                self.path_to(outer, ty)?;
                let composite = self.expression(outer, depth);
                self.part_of(composite, ty)?
            }
        })
    }

    /// `c ? a : b` with branches and a phi, as front ends also emit for `&&` and `||`.
    fn conditional_expression(&mut self, ty: Id, depth: u32) -> Option<Id> {
        if self.body.is_straight {
            return None;
        }
        let condition = self.expression(self.types.bool, depth);
        let [then, otherwise, merge] = self.labels();
        let is_short_circuit = ty == self.types.bool && self.rng.bool();
        let mut entries = Vec::new();
        let arms = if is_short_circuit {
            entries.extend([condition, self.body.block]);
            if self.rng.bool() { [then, merge] } else { [merge, then] }
        } else {
            [then, otherwise]
        };
        self.declare_merge(Op::SelectionMerge, words![merge, 0u32]);
        self.branch_if(condition, arms);
        for arm in arms.into_iter().filter(|arm| *arm != merge) {
            self.scoped(|this| {
                this.start(arm);
                let value = this.expression(ty, depth);
                entries.extend([value, this.body.block]);
                this.branch(merge);
            });
        }
        self.start(merge);
        Some(self.ctx.emit(At::Start(merge), Op::Phi, ty, entries))
    }

    fn construct(&mut self, ty: Id, depth: u32) -> Id {
        let (component, lanes) = self.ctx.lanes(ty);
        let mut parts = self.parts(ty);
        if lanes > 2 && depth > 0 && self.chance(30) {
            parts = vec![self.ctx.vector_type(component, lanes - 1), component];
            self.rng.shuffle(&mut parts);
        } else if self.chance(20) && depth > 0 {
            // Nearly the identity: one composite taken apart and rebuilt.
            let whole = self.expression(ty, depth - 1);
            let parts: Vec<Id> = (0..)
                .zip(parts)
                .map(|(index, part): (u32, Id)| match self.chance(85) {
                    true => self.emit(Op::CompositeExtract, part, words![whole, index]),
                    false => self.expression(part, 0),
                })
                .collect();
            return self.emit(Op::CompositeConstruct, ty, parts);
        }
        let parts: Vec<Id> =
            parts.into_iter().map(|part| self.expression(part, depth / 2)).collect();
        self.emit(Op::CompositeConstruct, ty, parts)
    }

    fn insert(&mut self, ty: Id, depth: u32) -> Id {
        let composite = self.expression(ty, depth);
        let (mut part, mut path) = (ty, Vec::new());
        while let Some(count) =
            self.ctx.part_count(part).filter(|_| path.is_empty() || self.rng.bool())
        {
            let index = self.rng.u32(..count);
            path.push(index);
            part = self.ctx.part_type(part, index);
        }
        let object = self.expression(part, depth);
        self.emit(Op::CompositeInsert, ty, words![object, composite].into_iter().chain(path))
    }

    fn shuffle(&mut self, ty: Id, depth: u32) -> Id {
        let (component, lanes) = self.ctx.lanes(ty);
        let sizes = [self.pick(&[lanes, lanes, 2, 4]), self.pick(&[lanes, 3])];
        let sources = sizes.map(|size| {
            let source_type = self.ctx.vector_type(component, size);
            self.expression(source_type, depth).get()
        });
        let total = sizes[0] + sizes[1];
        let selected: Vec<u32> = (0..lanes)
            .map(|lane| if self.chance(40) { lane % total } else { self.rng.u32(..total) })
            .collect();
        self.emit(Op::VectorShuffle, ty, sources.into_iter().chain(selected))
    }

    fn boolean(&mut self, ty: Id, depth: u32) -> Id {
        let is_scalar = ty == self.types.bool;
        let (ops, operand_type) = match self.rng.u32(0..10) {
            0 => {
                let value = self.expression(ty, depth);
                return self.emit(Op::LogicalNot, ty, [value]);
            }
            1 if is_scalar => {
                let vector_type = self.ctx.vector_type(ty, self.rng.u32(2..=4));
                let (op, vector) =
                    (self.pick(&[Op::Any, Op::All]), self.expression(vector_type, depth));
                return self.emit(op, ty, [vector]);
            }
            1 => return self.construct(ty, depth),
            // naga has no `&&` or `||` of vectors.
            2 | 3 if self.style.is_portable && !is_scalar => {
                (Op::LogicalEqual.0..=Op::LogicalNotEqual.0, ty)
            }
            2 | 3 => (Op::LogicalEqual.0..=Op::LogicalAnd.0, ty),
            4 | 5 if self.style.has_floats => {
                (Op::FOrdEqual.0..=Op::FUnordGreaterThanEqual.0, self.float_like(ty))
            }
            _ => (Op::IEqual.0..=Op::SLessThanEqual.0, self.integer_like(ty)),
        };
        let (op, operands) = (Op(self.rng.u16(ops)), self.expressions::<2>(operand_type, depth));
        self.emit(op, ty, operands)
    }
}
