//! Cooperative matrices and vectors.

use super::accesses::Direction;
use super::wants::{
    ANY, BOOL, CONSTANT_INT32, FLOATS, Form, INT, INT32, INTS, NUMBERS, RESULT, UINT32, Want, agree,
};
use crate::grammar::{
    Class, ComponentType, CooperativeMatrixLayout, CooperativeMatrixReduce, CooperativeMatrixUse,
    Scope,
};
use crate::operand::FUNCTION_TYPE;
use crate::validate::facts::{Kind, Traits};
use crate::validate::{Check, Current, Sweep, each_id, ids_of};
use crate::{Capability, Decoration, Id, Op, StorageClass, Type};

pub(crate) const SHARED: &[StorageClass] =
    &[StorageClass::Workgroup, StorageClass::StorageBuffer, StorageClass::PhysicalStorageBuffer];
pub(crate) const MATRIX: Want = Want::Declared(Op::TypeCooperativeMatrixKHR);
const MATRIX_NV: Want = Want::Declared(Op::TypeCooperativeMatrixNV);
const VECTOR: Want = Want::Declared(Op::TypeVectorIdEXT);
const ELEMENTS: Want = Want::Pointer(SHARED, &NUMBERS);
const ANY_ELEMENTS: Want = Want::Pointer(&[], &NUMBERS);
const BUFFER: Want = Want::Pointer(SHARED, &ANY);
const OFFSET: Want = INT.bits(32 | 64);
const FLAG: Want = Want::Constant(&BOOL);
const FIXED: Want = CONSTANT_INT32;
/// An array that one invocation holds of a matrix.
const SLICE: Want = Want::Array(&Want::Either(&INT32, &FLOATS.scalar().bits(16 | 32)), None);

const USE_A: Option<CooperativeMatrixUse> = Some(CooperativeMatrixUse::MatrixAKHR);
const USE_B: Option<CooperativeMatrixUse> = Some(CooperativeMatrixUse::MatrixBKHR);
const ACCUMULATOR: Option<CooperativeMatrixUse> = Some(CooperativeMatrixUse::MatrixAccumulatorKHR);

/// A cooperative matrix type. What is specialized, or absent, is `None`.
#[derive(Clone, Copy)]
pub(crate) struct Matrix {
    op: Op,
    pub(crate) component: Id,
    scope: Option<u32>,
    rows: Option<u32>,
    columns: Option<u32>,
    usage: Option<CooperativeMatrixUse>,
}

impl Matrix {
    fn transposed(self) -> Self {
        Self { rows: self.columns, columns: self.rows, ..self }
    }

    fn expect_size_of(self, other: Self) -> Check {
        require!(
            self.op == other.op && agree(self.scope, other.scope),
            "the matrices must have the same scope"
        );
        require!(
            agree(self.rows, other.rows) && agree(self.columns, other.columns),
            "the sizes of the matrices do not fit"
        );
        Ok(())
    }
}

impl<'a> Sweep<'a> {
    pub(crate) fn is_cooperative_matrix(&self, ty: Id) -> bool {
        matches!(self.op_of(ty), Op::TypeCooperativeMatrixKHR | Op::TypeCooperativeMatrixNV)
    }

    pub(crate) fn cooperative_matrix(&self, ty: Id) -> Check<Matrix> {
        require!(self.is_cooperative_matrix(ty), "{ty} is not a cooperative matrix type");
        let [component, parameters @ ..] = self.operands_of::<5>(ty);
        let [scope, rows, columns, usage] = parameters.map(|id| self.ctx.constant_u32(id));
        Ok(Matrix {
            op: self.op_of(ty),
            component,
            scope,
            rows,
            columns,
            usage: usage.map(CooperativeMatrixUse),
        })
    }

    fn matrix_of(&self, value: Id) -> Check<Matrix> {
        self.cooperative_matrix(self.type_of(value))
    }

    /// Checks that the matrices among the operands of `it` are shaped like its result.
    pub(crate) fn elementwise_matrices(&self, it: &Current<'a>) -> Check {
        let result = self.cooperative_matrix(it.ty)?;
        let is_conversion = it.op.class() == Class::Conversion && it.op != Op::Bitcast;
        let is_transposed = self.marks(it.result).has(Decoration::CooperativeMatrixTransposeEXT);
        let may_change_use = self.features.has_any(&[
            Capability::CooperativeMatrixConversionsNV,
            Capability::CooperativeMatrixConversionsEXT,
        ]);
        for operand in each_id(it.operands).take(if it.op == Op::MatrixTimesScalar { 1 } else { 2 })
        {
            let matrix = self.matrix_of(operand)?;
            result.expect_size_of(if is_transposed { matrix.transposed() } else { matrix })?;
            let leaves_accumulator =
                agree(matrix.usage, ACCUMULATOR) && result.usage != ACCUMULATOR;
            require!(
                !is_transposed || leaves_accumulator,
                "only an accumulator is transposed, into A or B"
            );
            require!(
                agree(matrix.usage, result.usage)
                    || (is_conversion
                        && may_change_use
                        && (leaves_accumulator || self.may_become_accumulator(result))),
                "the matrices must have the same use"
            );
        }
        Ok(())
    }

    fn may_become_accumulator(&self, to: Matrix) -> bool {
        to.usage == ACCUMULATOR && self.features.has(Capability::CooperativeMatrixConversionsEXT)
    }

    pub(crate) fn conform_cooperative(&mut self, it: &Current<'a>) -> Check {
        let [first, second, third] = it.ids();
        let signature = match it.op {
            Op::CooperativeMatrixLoadKHR => signature!(MATRIX; ANY_ELEMENTS, FIXED, INT),
            Op::CooperativeMatrixStoreKHR => signature!(ANY; ANY_ELEMENTS, MATRIX, FIXED, INT),
            Op::CooperativeMatrixLoadNV => signature!(MATRIX_NV; ELEMENTS, INT, FLAG),
            Op::CooperativeMatrixStoreNV => signature!(ANY; ELEMENTS, MATRIX_NV, INT, FLAG),
            Op::CooperativeMatrixMulAddKHR => signature!(MATRIX; MATRIX, MATRIX, MATRIX),
            Op::CooperativeMatrixMulAddNV => signature!(MATRIX_NV; MATRIX_NV, MATRIX_NV, MATRIX_NV),
            Op::CooperativeMatrixLengthKHR | Op::CooperativeMatrixLengthNV => signature!(UINT32),
            Op::CooperativeMatrixGetCoordinateEXT => signature!(INT32.count(&[2]); MATRIX, INT32),
            Op::CooperativeMatrixReduceEXT
            | Op::CooperativeMatrixConvertUseEXT
            | Op::CooperativeMatrixTransposeNV => {
                signature!(MATRIX; MATRIX)
            }
            Op::CooperativeMatrixPerElementOpEXT => signature!(MATRIX; RESULT),
            Op::CooperativeVectorLoadNV => signature!(VECTOR; BUFFER, OFFSET),
            Op::CooperativeVectorStoreNV => signature!(ANY; BUFFER, OFFSET, VECTOR),
            Op::CooperativeVectorReduceSumAccumulateNV => signature!(ANY; BUFFER, OFFSET, VECTOR),
            Op::CooperativeVectorOuterProductAccumulateNV => {
                signature!(ANY; BUFFER, OFFSET, VECTOR, VECTOR, FIXED, FIXED, INT32)
            }
            Op::CooperativeVectorMatrixMulNV => {
                signature!(VECTOR; VECTOR, FIXED, BUFFER, OFFSET, FIXED, FIXED, FIXED, FIXED, FLAG, INT32)
            }
            Op::CooperativeVectorMatrixMulAddNV => signature!(
                VECTOR; VECTOR, FIXED, BUFFER, OFFSET, FIXED, BUFFER, OFFSET, FIXED, FIXED, FIXED, FIXED, FLAG, INT32
            ),
            Op::BitCastArrayQCOM => signature!(SLICE; SLICE),
            Op::ExtractSubArrayQCOM => signature!(SLICE; SLICE, INT32),
            Op::CompositeConstructCoopMatQCOM => signature!(MATRIX; Want::Array(&ANY, None)),
            Op::CompositeExtractCoopMatQCOM => signature!(Want::Array(&ANY, None); MATRIX),
            _ => return Ok(()),
        };
        self.expect_signature(it, it.operands, signature)?;
        let element = |ty| self.ctx.part_type(ty, 0);
        match it.op {
            Op::CooperativeMatrixLoadKHR | Op::CooperativeMatrixLoadNV => {
                self.matrix_access(it, it.ty, 1, Direction::Read)?;
            }
            Op::CooperativeMatrixStoreKHR | Op::CooperativeMatrixStoreNV => {
                self.matrix_access(it, self.type_of(second), 2, Direction::Write)?;
            }
            Op::CooperativeMatrixMulAddKHR | Op::CooperativeMatrixMulAddNV => {
                self.matrix_product(it)?
            }
            Op::CooperativeMatrixLengthKHR | Op::CooperativeMatrixLengthNV => {
                let want =
                    if it.op == Op::CooperativeMatrixLengthKHR { &MATRIX } else { &MATRIX_NV };
                require!(self.fits(it, first, want), "{first} must be a type {want}");
            }
            Op::CooperativeMatrixReduceEXT => {
                self.reduction(it, first, CooperativeMatrixReduce(second.get()), third)?
            }
            Op::CooperativeMatrixConvertUseEXT | Op::CooperativeMatrixTransposeNV => {
                self.change_of_use(it, first)?
            }
            Op::CooperativeMatrixPerElementOpEXT => self.per_element(it, second)?,
            Op::BitCastArrayQCOM => {
                let bits = |ty| {
                    Some(
                        u64::from(self.ctx.part_count(ty)?)
                            * u64::from(self.shape(element(ty)).width),
                    )
                };
                require!(
                    agree(bits(it.ty), bits(self.type_of(first))),
                    "both arrays must have as many bits"
                );
            }
            Op::ExtractSubArrayQCOM => {
                require!(
                    element(it.ty) == element(self.type_of(first)),
                    "both arrays must have one element type"
                );
            }
            Op::CompositeConstructCoopMatQCOM => self.matrix_slice(it.ty, self.type_of(first))?,
            Op::CompositeExtractCoopMatQCOM => self.matrix_slice(self.type_of(first), it.ty)?,
            Op::CooperativeMatrixGetCoordinateEXT => {}
            _ => self.vector_operation(it)?,
        }
        Ok(())
    }

    /// A load or store of a `ty`, whose layout or stride is at `position`.
    fn matrix_access(
        &mut self,
        it: &Current<'a>,
        ty: Id,
        position: usize,
        direction: Direction,
    ) -> Check {
        let [address] = it.ids();
        if matches!(it.op, Op::CooperativeMatrixLoadKHR | Op::CooperativeMatrixStoreKHR) {
            let class = self.pointer(address)?.class;
            require!(
                !self.client.is_vulkan() || SHARED.contains(&class),
                vuid = "OpCooperativeMatrixLoadKHR-08973",
                "in Vulkan, {class} memory cannot hold a cooperative matrix"
            );
            let [layout, stride] = ids_of(&it.operands[position..]);
            if let Some(layout) = self.ctx.constant_u32(layout) {
                self.matrix_layout(
                    self.cooperative_matrix(ty)?,
                    CooperativeMatrixLayout(layout),
                    stride,
                )?;
            }
        }
        let (class, access) =
            (self.pointer(address)?.class, it.operands.get(position + 2..).unwrap_or_default());
        self.memory_operand(it, class, ty, access, direction).map(drop)
    }

    fn matrix_layout(&self, matrix: Matrix, layout: CooperativeMatrixLayout, stride: Id) -> Check {
        let (along, across) = match layout {
            CooperativeMatrixLayout::RowMajorKHR | CooperativeMatrixLayout::ColumnMajorKHR => {
                require!(stride != Id::NONE, "this layout needs a stride");
                return Ok(());
            }
            CooperativeMatrixLayout::RowBlockedInterleavedARM => (matrix.columns, matrix.rows),
            CooperativeMatrixLayout::ColumnBlockedInterleavedARM => (matrix.rows, matrix.columns),
            _ => return Ok(()),
        };
        self.expect_capability(Capability::CooperativeMatrixLayoutsARM, "this layout")?;
        require!(self.is_any_constant(stride), "this layout needs a constant stride");
        let Some(stride) = self.ctx.constant_u32(stride) else { return Ok(()) };
        require!(matches!(stride, 1 | 2 | 4), "the stride must be 1, 2 or 4");
        // A block is 16 bytes along one axis and 4 elements across, and the stride groups blocks.
        let per_block = stride * 128 / u32::from(self.shape(matrix.component).width).clamp(1, 128);
        require!(
            along.is_none_or(|it| it % per_block == 0) && across.is_none_or(|it| it % 4 == 0),
            "the matrix is not a whole number of this layout's blocks"
        );
        Ok(())
    }

    fn matrix_product(&self, it: &Current<'a>) -> Check {
        let [a, b, c] = it.ids();
        let (a, b, c, result) = (
            self.matrix_of(a)?,
            self.matrix_of(b)?,
            self.matrix_of(c)?,
            self.matrix_of(it.result)?,
        );
        require!(
            agree(a.usage, USE_A) && agree(b.usage, USE_B) && agree(c.usage, ACCUMULATOR),
            "the uses must be A, B and accumulator"
        );
        require!(
            agree(a.columns, b.rows) && agree(a.scope, b.scope),
            "the factors do not fit each other"
        );
        let product = Matrix { columns: b.columns, ..a };
        product.expect_size_of(c)?;
        product.expect_size_of(result)?;
        c.expect_size_of(result)
    }

    /// The return type and the parameter types of `function`.
    pub(crate) fn callback(&self, function: Id) -> Check<(Id, &'a [u32])> {
        let signature = self
            .ctx
            .def_if(function, Op::Function)
            .map(|it| self.ctx.ty(self.ctx.id_at(it, FUNCTION_TYPE)));
        let Some(Type::Function { returns, parameters }) = signature else {
            reject!("{function} is not a function");
        };
        Ok((returns, parameters))
    }

    fn reduction(
        &self,
        it: &Current<'a>,
        source: Id,
        mask: CooperativeMatrixReduce,
        combine: Id,
    ) -> Check {
        let (matrix, result) = (self.matrix_of(source)?, self.matrix_of(it.result)?);
        require!(
            agree(matrix.usage, ACCUMULATOR)
                && agree(result.usage, ACCUMULATOR)
                && matrix.component == result.component,
            "both matrices must be accumulators with one component type"
        );
        let both = CooperativeMatrixReduce::Row | CooperativeMatrixReduce::Column;
        let (rows, columns) = match mask {
            CooperativeMatrixReduce::Row => (matrix.rows, None),
            CooperativeMatrixReduce::Column => (None, matrix.columns),
            CooperativeMatrixReduce::CooperativeMatrixReduce2x2 => {
                let sizes = [matrix.rows, matrix.columns];
                require!(
                    sizes.iter().flatten().all(|it| it % 2 == 0),
                    "2x2 squares need even sizes"
                );
                (matrix.rows.map(|it| it / 2), matrix.columns.map(|it| it / 2))
            }
            _ if mask == both => (None, None),
            _ => reject!("a reduction is over rows, columns, both, or 2x2 squares"),
        };
        result.expect_size_of(Matrix { rows, columns, ..matrix })?;
        require!(
            self.callback(combine)? == (matrix.component, &[matrix.component.get(); 2][..]),
            "{combine} must take two components and return one"
        );
        Ok(())
    }

    fn change_of_use(&self, it: &Current<'a>, source: Id) -> Check {
        let (matrix, result) = (self.matrix_of(source)?, self.matrix_of(it.result)?);
        let is_transposition = it.op == Op::CooperativeMatrixTransposeNV;
        let is_transposed = is_transposition
            || self.marks(it.result).has(Decoration::CooperativeMatrixTransposeEXT);
        result.expect_size_of(if is_transposed { matrix.transposed() } else { matrix })?;
        let signless = |it: Matrix| (self.shape(it.component).kind, self.shape(it.component).width);
        require!(
            matrix.component == result.component
                || (signless(matrix) == signless(result) && signless(matrix).0 == Kind::Int),
            "both matrices must have one component type"
        );
        let Some((from, to)) = matrix.usage.zip(result.usage) else { return Ok(()) };
        let (from, to) = (Some(from), Some(to));
        require!(
            (from == ACCUMULATOR && to != ACCUMULATOR && (to == USE_B || !is_transposition))
                || (from != ACCUMULATOR && to == ACCUMULATOR && !is_transposed),
            "this does not convert between those uses"
        );
        Ok(())
    }

    fn per_element(&self, it: &Current<'a>, function: Id) -> Check {
        let (component, extra) = (self.cooperative_matrix(it.ty)?.component, &it.operands[2..]);
        let (returns, parameters) = self.callback(function)?;
        let [row, column, element] = ids_of(parameters);
        require!(
            returns == component
                && element == component
                && [row, column].iter().all(|ty| self.fits(it, *ty, &INT32))
                && parameters.len() == 3 + extra.len(),
            "{function} must take a row, a column, a component and each further operand, and return a component"
        );
        for (operand, parameter) in each_id(extra).zip(each_id(&parameters[3..])) {
            let is_matrix = self.is_cooperative_matrix(self.type_of(operand));
            require!(
                !is_matrix || parameter == component,
                "{function} must take a component of {operand}"
            );
            self.expect_type(operand, if is_matrix { it.ty } else { parameter })?;
        }
        Ok(())
    }

    /// Checks that each invocation's share of `matrix` is an `array`.
    fn matrix_slice(&self, matrix: Id, array: Id) -> Check {
        const SLICE_BITS: u32 = 256;
        let (matrix, element) = (self.cooperative_matrix(matrix)?, self.ctx.part_type(array, 0));
        require!(
            agree(matrix.scope, Some(Scope::Subgroup.0)),
            "the matrix must belong to a subgroup"
        );
        let (component, is_packed) = (self.shape(matrix.component), element != matrix.component);
        require!(
            !is_packed || (self.shape(element).is(Kind::Int, 32, 1) && !self.shape(element).signed),
            "the elements must be components, or unsigned words that pack them"
        );
        let is_factor = matrix.usage == USE_A || matrix.usage == USE_B;
        require!(is_factor || agree(matrix.usage, ACCUMULATOR), "the matrix has no known use");
        let is_allowed = match component.kind {
            Kind::Int => component.width == if is_factor { 8 } else { 32 },
            _ => matches!(component.width, 16 | 32),
        };
        require!(
            is_allowed,
            "a matrix with this use cannot have the component type {}",
            matrix.component
        );
        let count = if matrix.usage == USE_B { matrix.rows } else { matrix.columns };
        let bits = count.map(|count| count.saturating_mul(component.width.into()));
        require!(
            !is_factor || agree(bits, Some(SLICE_BITS)),
            "a slice of a factor has {SLICE_BITS} bits"
        );
        let length = if is_packed { bits.map(|bits| bits / u32::BITS) } else { count };
        require!(
            agree(length, self.ctx.part_count(array)),
            "the array must hold exactly one slice"
        );
        Ok(())
    }

    fn vector_operation(&mut self, it: &Current<'a>) -> Check {
        const ARRAY: Want =
            Want::Either(&Want::Array(&NUMBERS, None), &Want::Declared(Op::TypeRuntimeArray));
        for pointer in
            self.ctx.id_operands(it.inst).filter(|id| !self.has(*id, Traits::NOT_A_VALUE))
        {
            let pointee = self.ctx.pointee_of(pointer);
            require!(
                pointee == Id::NONE
                    || (self.fits(it, pointee, &ARRAY)
                        && self.fits(it, self.without_array(pointee), &NUMBERS)),
                "{pointer} must point to an array of scalars or vectors"
            );
        }
        let [first, second, third, fourth] = it.ids();
        let component = |value| self.ctx.part_type(self.type_of(value), 0);
        match it.op {
            Op::CooperativeVectorLoadNV => {
                self.memory_operand(
                    it,
                    self.pointer(first)?.class,
                    it.ty,
                    &it.operands[2..],
                    Direction::Read,
                )?;
            }
            Op::CooperativeVectorStoreNV => {
                let (class, ty) = (self.pointer(first)?.class, self.type_of(third));
                self.memory_operand(it, class, ty, &it.operands[3..], Direction::Write)?;
            }
            Op::CooperativeVectorOuterProductAccumulateNV => {
                require!(
                    component(third) == component(fourth),
                    "both vectors must have one component type"
                );
            }
            Op::CooperativeVectorReduceSumAccumulateNV => {}
            _ => {
                const RESULTS: Want = Want::Either(&INTS.bits(32), &FLOATS.bits(16 | 32));
                self.expect_result(it, &RESULTS)?;
                let position = if it.op == Op::CooperativeVectorMatrixMulNV { 5 } else { 8 };
                let [m, k] = ids_of(&it.operands[position..]).map(|id| self.ctx.constant_u32(id));
                let has = |value, count| matches!(self.numeric(self.type_of(value)).map(|it| it.form), Some(Form::Vector(lanes)) if agree(lanes, count));
                let is_packed = self.ctx.constant_u32(second).map(ComponentType).is_none_or(|it| {
                    matches!(
                        it,
                        ComponentType::SignedInt8PackedNV | ComponentType::UnsignedInt8PackedNV
                    )
                });
                require!(has(it.result, m), "the result must have M components");
                require!(is_packed || has(first, k), "the input must have K components");
            }
        }
        Ok(())
    }
}
