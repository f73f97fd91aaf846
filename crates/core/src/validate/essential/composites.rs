//! Instructions that build composites and take them apart.

use super::arithmetic::Matrix;
use crate::validate::facts::{Kind, Traits};
use crate::validate::{Check, Current, Sweep, each_id};
use crate::{Capability, Id, Op, Type};
use rustc_hash::FxHashSet;

const MAX_INDICES: usize = 255;
const UNDEFINED_COMPONENT: u32 = u32::MAX;

impl<'a> Sweep<'a> {
    /// The type of part `index` of the composite type `ty`, which must have such a part.
    #[inline]
    pub(crate) fn part_type(&self, ty: Id, index: u32) -> Check<Id> {
        let part = self.ctx.part_type(ty, index);
        require!(
            part != Id::NONE && self.ctx.part_count(ty).is_none_or(|count| index < count),
            "the type {ty} has no part {index}"
        );
        Ok(part)
    }

    /// Requires one operand for each part of the result.
    pub(crate) fn expect_part_count(&self, it: &Current<'a>) -> Check {
        let count = match self.op_of(it.ty) {
            Op::TypeCooperativeMatrixKHR | Op::TypeCooperativeMatrixNV => Some(1),
            Op::TypeArray | Op::TypeVectorIdEXT | Op::TypeTensorARM => self.ctx.part_count(it.ty),
            _ => {
                let count = self.ctx.part_count(it.ty);
                require!(count.is_some(), "the result must be a composite");
                count
            }
        };
        if let Some(count) = count {
            require!(it.operands.len() == count as usize, "the result has {count} part(s)");
        }
        Ok(())
    }

    #[inline]
    fn type_at(&self, composite: Id, path: &[u32]) -> Check<Id> {
        require!(
            (1..=MAX_INDICES).contains(&path.len()),
            "there must be 1 to {MAX_INDICES} indices"
        );
        path.iter().try_fold(self.type_of(composite), |ty, index| self.part_type(ty, *index))
    }

    #[inline]
    pub(crate) fn composite(&self, it: &Current<'a>, is_exotic: bool) -> Check {
        let [first, second, third] = it.ids();
        require!(
            !self.has(it.ty, Traits::STORAGE_ONLY) || it.op == Op::CopyObject,
            "an 8- or 16-bit composite needs the arithmetic capability of its type"
        );
        match it.op {
            Op::CompositeExtract => it.expect_result_type(self.type_at(first, &it.operands[1..])?),
            Op::CompositeInsert => {
                self.expect_type(second, it.ty)?;
                self.expect_type(first, self.type_at(second, &it.operands[2..])?)
            }
            Op::CopyObject => {
                require!(self.op_of(it.ty) != Op::TypeVoid, "a void result cannot be copied");
                self.expect_type(first, it.ty)
            }
            Op::CopyLogical => {
                let ty = self.type_of(first);
                require!(
                    ty != it.ty && self.match_logically(ty, it.ty),
                    "the result type must differ from {ty} and match it logically"
                );
                Ok(())
            }
            _ if is_exotic => Ok(()),
            Op::CompositeConstruct => self.construct(it),
            Op::VectorShuffle => self.shuffle(it),
            Op::VectorExtractDynamic => {
                it.expect_result_type(self.vector(self.type_of(first))?.0)?;
                self.expect_scalar(second, Kind::Int)
            }
            Op::VectorInsertDynamic => {
                self.expect_type(first, it.ty)?;
                self.expect_type(second, self.vector(it.ty)?.0)?;
                self.expect_scalar(third, Kind::Int)
            }
            Op::Transpose => {
                let Matrix { component, rows, columns } = self.matrix(self.type_of(first))?;
                require!(
                    self.matrix(it.ty)? == Matrix { component, rows: columns, columns: rows },
                    "the result must have {columns} rows and {rows} columns of {component}"
                );
                Ok(())
            }
            _ => Ok(()),
        }
    }

    /// The component type and count of `ty`, which must be a vector type.
    #[inline]
    fn vector(&self, ty: Id) -> Check<(Id, u32)> {
        let Type::Vector { component, count } = self.ctx.ty(ty) else {
            reject!("{ty} is not a vector type")
        };
        Ok((component, count))
    }

    fn construct(&self, it: &Current<'a>) -> Check {
        let Type::Vector { component, count } = self.ctx.ty(it.ty) else {
            self.expect_part_count(it)?;
            let mut parts = each_id(it.operands).zip(0..);
            return parts.try_for_each(|(part, index)| {
                self.expect_type(part, self.ctx.part_type(it.ty, index))
            });
        };
        let mut given = 0;
        for part in each_id(it.operands) {
            let ty = self.type_of(part);
            require!(
                ty == component || self.component(ty) == component,
                "{part} must be made of the component type {component}"
            );
            given += u32::from(self.shape(part).lanes);
        }
        require!(
            given == count
                && (it.operands.len() > 1 || self.features.has(Capability::LongVectorEXT)),
            "the vector needs {count} components from two or more operands"
        );
        Ok(())
    }

    fn shuffle(&self, it: &Current<'a>) -> Check {
        let (sources, selected) = it.operands.split_at(2);
        let (component, count) = self.vector(it.ty)?;
        require!(selected.len() == count as usize, "the result has {count} components");
        let mut available = 0;
        for source in each_id(sources) {
            let (its_component, count) = self.vector(self.type_of(source))?;
            require!(its_component == component, "{source} must be a vector of {component}");
            available += count;
        }
        require!(
            selected.iter().all(|index| *index < available || *index == UNDEFINED_COMPONENT),
            "the two vectors have only {available} components"
        );
        Ok(())
    }

    /// Whether two types are the same but for the ids of the arrays and structs in them.
    pub(crate) fn match_logically(&self, left: Id, right: Id) -> bool {
        let (mut pending, mut seen) = (vec![(left, right)], FxHashSet::default());
        while let Some((left, right)) = pending.pop() {
            if left == right || !seen.insert((left, right)) {
                continue;
            }
            match (self.ctx.ty(left), self.ctx.ty(right)) {
                (Type::Array { element: a, length }, Type::Array { element: b, length: other })
                    if length == other =>
                {
                    pending.push((a, b));
                }
                (Type::Struct { members: a }, Type::Struct { members: b })
                    if a.len() == b.len() =>
                {
                    pending.extend(each_id(a).zip(each_id(b)));
                }
                _ => return false,
            }
        }
        true
    }
}
