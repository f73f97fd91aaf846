//! Tensors, and the layouts and views through which cooperative matrices are loaded from one.

use super::accesses::Direction;
use super::cooperative::{MATRIX, SHARED};
use super::wants::{ANY, BOOL, INT, INT32, NUMBERS, NUMBERS_OR_BOOLS, RESULT, Want, agree};
use crate::grammar::{OperandKind, TensorAddressingOperands, TensorOperands};
use crate::validate::facts::Traits;
use crate::validate::{Check, Current, Sweep, each_id, ids_of};
use crate::{Id, Op, StorageClass};

const LAYOUT: Want = Want::Declared(Op::TypeTensorLayoutNV);
const VIEW: Want = Want::Declared(Op::TypeTensorViewNV);
const MAX_DIMENSIONS: u32 = 5;

impl<'a> Sweep<'a> {
    pub(crate) fn conform_tensor_type(&self, it: &Current<'a>) -> Check {
        let [first, second, shape] = it.ids();
        if it.op == Op::TypeTensorARM {
            return self.tensor_type(it, first, second, shape);
        }
        self.expect(it, first, &INT32)?;
        let dimensions = self.ctx.constant_u32(first);
        require!(
            dimensions.is_none_or(|it| (1..=MAX_DIMENSIONS).contains(&it)),
            "there are 1 to {MAX_DIMENSIONS} dimensions"
        );
        if it.op == Op::TypeTensorLayoutNV {
            self.expect(it, second, &INT32)?;
            let mode = self.ctx.constant_u32(second);
            require!(
                mode.is_none_or(|it| OperandKind::TensorClampMode.enumerant(it).is_some()),
                "{second} is not a clamp mode"
            );
            return Ok(());
        }
        self.expect(it, second, &BOOL)?;
        let (order, mut seen) = (&it.operands[2..], 0u32);
        require!(agree(dimensions, Some(order.len() as u32)), "the order must list each dimension");
        for id in each_id(order) {
            self.expect(it, id, &INT32)?;
            if let Some(axis) = self.ctx.constant_u32(id) {
                let bit = 1u32.checked_shl(axis).filter(|_| (axis as usize) < order.len());
                require!(bit.is_some_and(|bit| seen & bit == 0), "the order must be a permutation");
                seen |= bit.unwrap_or_default();
            }
        }
        Ok(())
    }

    fn tensor_type(&self, it: &Current<'a>, element: Id, rank: Id, shape: Id) -> Check {
        require!(
            self.has(element, Traits::TYPE)
                && self.fits(it, element, &const { NUMBERS_OR_BOOLS.scalar() }),
            "the elements of a tensor are scalars"
        );
        if rank != Id::NONE {
            self.expect(it, rank, &Want::Constant(&INT))?;
            require!(self.integer(rank) != Some(0), "the rank must be at least 1");
        }
        if shape != Id::NONE {
            self.expect(it, shape, &Want::Constant(&Want::Array(&INT, None)))?;
            require!(
                agree(self.ctx.part_count(self.type_of(shape)), self.ctx.constant_u32(rank)),
                "the shape must have one size for each dimension"
            );
            require!(
                !self.tensor_sizes(it.result).contains(&Some(0)),
                "each size must be at least 1"
            );
        }
        Ok(())
    }

    /// The size along each dimension, if the type has a shape.
    fn tensor_sizes(&self, ty: Id) -> Vec<Option<u64>> {
        let [_, _, shape] = self.operands_of(ty);
        let is_listed =
            matches!(self.op_of(shape), Op::ConstantComposite | Op::SpecConstantComposite);
        let sizes = if is_listed { self.ctx.def_operands(shape) } else { &[] };
        each_id(sizes).map(|size| self.integer(size)).collect()
    }

    pub(crate) fn conform_tensor_constant(&self, it: &Current<'a>) -> Check {
        let count = self.tensor_sizes(it.ty).first().copied().flatten();
        require!(
            agree(count, Some(it.operands.len() as u64)),
            "the parts must fill the outermost dimension"
        );
        let mut checked = Id::NONE;
        each_id(it.operands)
            .filter(|part| {
                std::mem::replace(&mut checked, self.type_of(*part)) != self.type_of(*part)
            })
            .try_for_each(|part| self.tensor_constituent(it.ty, part))
    }

    /// Checks that `part` can be one slice of a tensor of the type `ty`.
    pub(crate) fn tensor_constituent(&self, ty: Id, part: Id) -> Check {
        let [element, rank, shape] = self.operands_of(ty);
        require!(shape != Id::NONE, "a tensor without a shape is not a composite");
        let Some(rank) = self.integer(rank) else { return Ok(()) };
        if rank == 1 {
            return self.expect_type(part, element);
        }
        let slice = self.type_of(part);
        let [its_element, its_rank] = self.operands_of(slice);
        require!(
            self.op_of(slice) == Op::TypeTensorARM
                && its_element == element
                && agree(self.integer(its_rank), rank.checked_sub(1)),
            "{part} must be a tensor of {element} with one dimension less"
        );
        let mut sizes = self.tensor_sizes(ty).into_iter().skip(1).zip(self.tensor_sizes(slice));
        require!(
            sizes.all(|(outer, inner)| agree(outer, inner)),
            "{part} must have the inner sizes of the result"
        );
        Ok(())
    }

    pub(crate) fn conform_tensor_operation(&mut self, it: &Current<'a>) -> Check {
        let (kind, per_dimension, fixed) = match it.op {
            Op::TensorReadARM | Op::TensorWriteARM | Op::TensorQuerySizeARM => {
                return self.tensor_access(it);
            }
            Op::CooperativeMatrixLoadTensorNV | Op::CooperativeMatrixStoreTensorNV => {
                return self.matrix_in_tensor(it);
            }
            Op::CreateTensorLayoutNV => return self.expect_result(it, &LAYOUT),
            Op::CreateTensorViewNV => return self.expect_result(it, &VIEW),
            Op::TensorLayoutSetDimensionNV
            | Op::TensorLayoutSetStrideNV
            | Op::TensorLayoutSetBlockSizeNV => (LAYOUT, 1, 0),
            Op::TensorLayoutSliceNV => (LAYOUT, 2, 0),
            Op::TensorLayoutSetClampValueNV => (LAYOUT, 0, 1),
            Op::TensorViewSetDimensionNV | Op::TensorViewSetStrideNV => (VIEW, 1, 0),
            Op::TensorViewSetClipNV => (VIEW, 0, 4),
            _ => return Ok(()),
        };
        self.expect_result(it, &kind)?;
        self.expect_signature(it, it.operands, signature!(ANY; RESULT))?;
        let values = &it.operands[1..];
        if let Some(dimensions) = self.dimensions(it.ty) {
            let count = u64::from(dimensions) * per_dimension + fixed;
            require!(values.len() as u64 == count, "there must be {count} value(s)");
        }
        each_id(values).try_for_each(|value| self.expect(it, value, &INT32))
    }

    /// The number of dimensions of a layout or view type.
    fn dimensions(&self, ty: Id) -> Option<u32> {
        let [dimensions] = self.operands_of(ty);
        self.ctx.constant_u32(dimensions)
    }

    fn tensor_access(&self, it: &Current<'a>) -> Check {
        let [tensor, second, object] = it.ids();
        let [element, rank] = self.operands_of(self.type_of(tensor));
        require!(
            self.op_of(self.type_of(tensor)) == Op::TypeTensorARM && rank != Id::NONE,
            "{tensor} must be a tensor with a rank"
        );
        if it.op == Op::TensorQuerySizeARM {
            self.expect_signature(it, it.operands, signature!(INT; ANY, Want::Constant(&INT)))?;
            require!(
                self.integer(second).zip(self.integer(rank)).is_none_or(|(axis, rank)| axis < rank),
                "the tensor has no such dimension"
            );
            return Ok(());
        }
        self.expect(it, second, &Want::Array(&INT, self.ctx.constant_u32(rank)))?;
        let is_read = it.op == Op::TensorReadARM;
        let data = if is_read { it.ty } else { self.type_of(object) };
        require!(
            self.without_array(data) == element && self.op_of(data) != Op::TypeRuntimeArray,
            "the data must be an element of the tensor, or an array of them"
        );
        let [mask, value] = ids_of(&it.operands[if is_read { 2 } else { 3 }..]);
        let mask = TensorOperands(mask.get());
        let (available, visible) =
            (TensorOperands::MakeElementAvailableARM, TensorOperands::MakeElementVisibleARM);
        let forbidden =
            if is_read { available } else { visible | TensorOperands::OutOfBoundsValueARM };
        require!(!mask.has(forbidden), "a tensor operand is for the other direction");
        require!(
            !mask.has(available | visible) || mask.has(TensorOperands::NonPrivateElementARM),
            "availability and visibility need NonPrivateElementARM"
        );
        if mask.has(TensorOperands::OutOfBoundsValueARM) {
            self.expect_type(value, element)?;
        }
        Ok(())
    }

    fn matrix_in_tensor(&mut self, it: &Current<'a>) -> Check {
        let ([address, object, layout], is_load) =
            (it.ids(), it.op == Op::CooperativeMatrixLoadTensorNV);
        self.expect_signature(
            it,
            it.operands,
            signature!(ANY; Want::Pointer(SHARED, &ANY), MATRIX, LAYOUT),
        )?;
        let ty = self.type_of(object);
        if is_load {
            it.expect_result_type(ty)?;
        }
        let direction = if is_load { Direction::Read } else { Direction::Write };
        let rest = self.memory_operand(
            it,
            self.pointer(address)?.class,
            ty,
            &it.operands[3..],
            direction,
        )?;
        let mut rest = each_id(rest);
        let mask = TensorAddressingOperands(rest.next().unwrap_or_default().get());
        let mut parameter = |bit| if mask.has(bit) { rest.next() } else { None };
        if let Some(view) = parameter(TensorAddressingOperands::TensorView) {
            self.expect(it, view, &VIEW)?;
        }
        let (component, dimensions) =
            (self.cooperative_matrix(ty)?.component, self.dimensions(self.type_of(layout)));
        if let Some(decode) = parameter(TensorAddressingOperands::DecodeFunc) {
            require!(
                self.decoder(it, decode, dimensions)? == component,
                "{decode} must return a component"
            );
        }
        if let Some(decode) = parameter(TensorAddressingOperands::DecodeVectorFunc) {
            require!(
                mask.has(TensorAddressingOperands::DecodeFunc),
                "DecodeVectorFunc needs DecodeFunc"
            );
            let returns = self.decoder(it, decode, dimensions)?;
            require!(
                self.fits(it, returns, &const { NUMBERS.count(&[2, 4, 8]) })
                    && self.ctx.part_type(returns, 0) == component,
                "{decode} must return a vector of 2, 4 or 8 components"
            );
        }
        Ok(())
    }

    /// Checks the parameters of a function that decodes a block, and gives its return type.
    fn decoder(&self, it: &Current<'a>, function: Id, dimensions: Option<u32>) -> Check<Id> {
        let (returns, parameters) = self.callback(function)?;
        let [block, coordinates @ ..] = ids_of::<3>(parameters);
        require!(
            self.fits(it, block, &Want::Pointer(&[StorageClass::PhysicalStorageBuffer], &ANY))
                && coordinates.iter().all(|ty| {
                    self.fits(it, *ty, &Want::Array(&INT32, None))
                        && agree(self.ctx.part_count(*ty), dimensions)
                }),
            "{function} must take an address, and two arrays with an integer for each dimension"
        );
        Ok(returns)
    }
}
