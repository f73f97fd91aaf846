//! Pointers, loads, stores and atomics.

use super::{ILL_FORMED, Lowered, Lowering, Value};
use crate::address::{Address, Space};
use crate::formula::{Formula, atomic_formula};
use crate::layout::{LayoutId, Leaf, Shape};
use crate::program::{Compute, Index, Step};
use crate::scalar::Scalar;
use spirv_opt_core::grammar::AddressingModel;
use spirv_opt_core::{Decoration, Id, Inst, Op};

/// How many elements a runtime array is taken to have at most.
const MAX_RUNTIME_LENGTH: u32 = 1 << 31;

impl Lowering<'_> {
    /// Lowers `inst` if it is a variable or accesses memory, and returns whether it does.
    pub(super) fn access(&mut self, inst: Inst) -> Lowered<bool> {
        let ctx = self.ctx;
        let (op, result, operands) = (ctx.op(inst), ctx.result(inst), ctx.operands(inst));
        let [first, second, ..] = ctx.ids::<3>(inst);
        match op {
            Op::Variable | Op::UntypedVariableKHR => self.local_variable(inst)?,
            Op::Load | Op::AtomicLoad => {
                let to = self.define(result)?;
                self.load(to, self.value(first)?, self.accessed(first, result))?;
            }
            Op::Store => {
                self.store(self.value(first)?, self.accessed(first, second), self.value(second)?)?
            }
            Op::AtomicStore => {
                let [pointer, _scope, _semantics, value] = ctx.ids(inst);
                self.store(self.value(pointer)?, self.layout_of(value), self.value(value)?)?;
            }
            Op::CopyMemory => {
                let typed = |pointer: Id, other: Id| {
                    self.pointee(if ctx.pointee_of(pointer) == Id::NONE { other } else { pointer })
                };
                let (target, source) = (typed(first, second), typed(second, first));
                let copied = self.allocate(source)?;
                self.load(copied, self.value(second)?, source)?;
                self.store(self.value(first)?, target, copied)?;
            }
            Op::CopyMemorySized => {
                let [target, source, size] = self.values(operands)?;
                self.emit(Step::CopyBytes {
                    target: target.single()?,
                    source: source.single()?,
                    size: size.single()?,
                });
            }
            Op::ArrayLength => self.array_length(result, first, self.pointee(first))?,
            Op::UntypedArrayLengthKHR => {
                self.array_length(result, second, self.layouts.of(first))?
            }
            Op::PtrDiff => {
                let bytes =
                    self.mapped::<2>(Formula::Unsigned(u64::wrapping_sub), self.values(operands)?)?;
                let stride = self.immediate(
                    Scalar::Pointer,
                    self.element_stride(first, self.pointee(first)).max(1),
                )?;
                let to = self.define(result)?;
                self.map(
                    Formula::Signed(|a, b| a.checked_div(b).unwrap_or(0)),
                    to,
                    &[bytes, stride],
                )?;
            }
            Op::CooperativeMatrixLoadKHR | Op::CooperativeMatrixStoreKHR => {
                return self.access_cooperative_matrix(inst);
            }
            _ => return self.atomic(op, result, operands),
        }
        Ok(true)
    }

    fn local_variable(&mut self, inst: Inst) -> Lowered {
        let variable = self.ctx.result(inst);
        if let (layout, Some(initializer)) = self.variable_contents(inst) {
            return self.store(self.value(variable)?, layout, self.value(initializer)?);
        }
        let address = Address(self.known(variable).ok_or("a variable is outside the first block")?);
        let extent = self.program.private.extents.get(address.object()).ok_or(ILL_FORMED)?;
        self.emit(Step::Forget(extent.clone()));
        Ok(())
    }

    pub(super) fn pointee(&self, pointer: Id) -> LayoutId {
        self.pointees[pointer].unwrap_or_else(|| self.layouts.of(self.ctx.pointee_of(pointer)))
    }

    /// How `value` lies in the memory behind `pointer`.
    fn accessed(&self, pointer: Id, value: Id) -> LayoutId {
        if self.ctx.pointee_of(pointer) == Id::NONE {
            self.layout_of(value)
        } else {
            self.pointee(pointer)
        }
    }

    fn load(&mut self, to: Value, pointer: Value, layout: LayoutId) -> Lowered {
        let to = to.slice(0, self.layouts[layout].cells)?.first;
        let leaves = self.layouts.leaves(layout);
        self.emit(match self.private_scalar(pointer, &leaves) {
            Some(leaf) => Step::LoadPrivate { to, leaf },
            None => Step::Load { to, pointer: pointer.single()?, leaves },
        });
        Ok(())
    }

    pub(super) fn store(&mut self, pointer: Value, layout: LayoutId, from: Value) -> Lowered {
        let from = from.slice(0, self.layouts[layout].cells)?.first;
        let leaves = self.layouts.leaves(layout);
        self.emit(match self.private_scalar(pointer, &leaves) {
            Some(leaf) => Step::StorePrivate { from, leaf },
            None => Step::Store { from, pointer: pointer.single()?, leaves },
        });
        Ok(())
    }

    /// Where `leaves` is, if it is one scalar and `pointer` is a variable of the invocation.
    fn private_scalar(&self, pointer: Value, leaves: &[Leaf]) -> Option<Leaf> {
        let address = Address(self.program.constants.get(pointer.first as usize)?.get()?);
        let extent = self.program.private.extents.get(address.object())?;
        let is_variable = address == Address::new(Space::Private, address.object() as u64);
        match leaves {
            [leaf @ Leaf { offset: 0, .. }] if is_variable => {
                Some(Leaf { offset: extent.start as u64, ..*leaf })
            }
            _ => None,
        }
    }

    /// No other invocation runs in between, so an atomic is a load and a store.
    fn atomic(&mut self, op: Op, result: Id, operands: &[u32]) -> Lowered<bool> {
        let formula = atomic_formula(op);
        let compares = matches!(op, Op::AtomicCompareExchange | Op::AtomicCompareExchangeWeak);
        if formula.is_none() && !compares && op != Op::AtomicExchange {
            return Ok(false);
        }
        let (old, [pointer], layout) =
            (self.define(result)?, self.values(operands)?, self.layout_of(result));
        self.load(old, pointer, layout)?;
        let new = if compares {
            let [_pointer, _scope, _if_equal, _if_unequal, value, comparator] =
                self.values(operands)?;
            let (new, is_equal) = (
                self.allocate(layout)?,
                self.mapped_to(Scalar::Bool, Formula::EQUAL, [old, comparator])?,
            );
            self.select(new, [is_equal, value, old])?;
            new
        } else {
            let operand =
                self.values(operands).map_or(old, |[_pointer, _scope, _semantics, value]| value);
            formula.map_or(Ok(operand), |formula| self.mapped(formula, [old, operand]))?
        };
        self.store(pointer, layout, new)?;
        Ok(true)
    }

    fn array_length(&mut self, result: Id, pointer: Id, block: LayoutId) -> Lowered {
        let Shape::Struct(members) = &self.layouts[block].shape else { return Err(ILL_FORMED) };
        let last = *members.last().ok_or(ILL_FORMED)?;
        let Shape::Sequence { stride, .. } = self.layouts[last.layout].shape else {
            return Err(ILL_FORMED);
        };
        let array = self.offset(self.value(pointer)?, last.offset, Vec::new())?.first;
        let to = self.define(result)?;
        self.emit(Step::ArrayLength { to: to.lane(0)?.lanes(1)?, array, stride });
        Ok(())
    }

    fn offset(&mut self, base: Value, bytes: u64, indices: Vec<Index>) -> Lowered<Value> {
        let to = self.temporary(Scalar::Pointer, 1)?;
        self.compute(Compute::Offset {
            to: to.first,
            base: base.single()?,
            bytes,
            indices: indices.into(),
        });
        Ok(to)
    }

    fn element_stride(&self, pointer: Id, element: LayoutId) -> u64 {
        let declared =
            self.ctx.decoration_value(self.ctx.type_of(pointer), Decoration::ArrayStride);
        declared.map_or(self.layouts[element].size, u64::from)
    }

    /// Lowers `op` if it is an access chain, and returns whether it is.
    pub(super) fn chain(&mut self, op: Op, result: Id, operands: &[u32]) -> Lowered<bool> {
        let (is_untyped, has_element) = match op {
            Op::AccessChain | Op::InBoundsAccessChain => (false, false),
            Op::PtrAccessChain | Op::InBoundsPtrAccessChain => (false, true),
            Op::UntypedAccessChainKHR | Op::UntypedInBoundsAccessChainKHR => (true, false),
            Op::UntypedPtrAccessChainKHR | Op::UntypedInBoundsPtrAccessChainKHR => (true, true),
            _ => return Ok(false),
        };
        let mut operands = operands.iter().map(|word| Id::new(*word));
        let base_type = if is_untyped { operands.next() } else { None };
        let base = operands.next().ok_or(ILL_FORMED)?;
        let mut layout = base_type.map_or(self.pointee(base), |ty| self.layouts.of(ty));
        let (mut bytes, mut indices) = (0u64, Vec::new());
        if has_element {
            let value = self.value(operands.next().ok_or(ILL_FORMED)?)?.lanes(1)?;
            indices.push(Index { value, stride: self.element_stride(base, layout), bound: None });
        }
        // Compilers for physical addressing step outside an inner array on purpose.
        let checks_bounds = !matches!(
            self.ctx.addressing_model(),
            AddressingModel::Physical32 | AddressingModel::Physical64
        );
        for index in operands {
            let known =
                self.known(index).and_then(|it| self.layouts.part(layout, it.try_into().ok()?));
            layout = match (known, &self.layouts[layout].shape) {
                (Some(part), _) => {
                    bytes = bytes.wrapping_add(part.offset);
                    part.layout
                }
                (None, &Shape::Sequence { element, count, stride }) => {
                    let bound = checks_bounds.then_some(count.unwrap_or(MAX_RUNTIME_LENGTH));
                    indices.push(Index { value: self.value(index)?.lanes(1)?, stride, bound });
                    element
                }
                (None, _) => return Err(ILL_FORMED),
            };
        }
        self.pointees[result] = Some(layout);
        let pointer = self.offset(self.value(base)?, bytes, indices)?;
        self.alias(result, pointer)?;
        Ok(true)
    }

    /// Loads or stores the scalars of `vector`, which lie next to each other.
    fn transfer(&mut self, vector: Value, is_store: bool, pointer: Value) -> Lowered {
        let component = self.layouts.scalar(vector.scalar);
        let layout = self.layouts.sequence(component, Some(vector.cells), None);
        if is_store {
            self.store(pointer, layout, vector)
        } else {
            self.load(vector, pointer, layout)
        }
    }

    /// OpenCL's `vloadn` and `vstoren`.
    pub(super) fn access_vector(
        &mut self,
        vector: Value,
        is_store: bool,
        pointer: Id,
        index: Id,
    ) -> Lowered {
        let stride = u64::from(vector.cells) * vector.scalar.size();
        let index = Index { value: self.value(index)?.lanes(1)?, stride, bound: None };
        let pointer = self.offset(self.value(pointer)?, 0, vec![index])?;
        self.transfer(vector, is_store, pointer)
    }

    /// Each lane of a subgroup owns a stretch of the matrix, in the order of memory.
    fn access_cooperative_matrix(&mut self, inst: Inst) -> Lowered<bool> {
        const ROW_MAJOR: u64 = 0;
        let ctx = self.ctx;
        let is_store = ctx.op(inst) == Op::CooperativeMatrixStoreKHR;
        let (pointer, matrix, order, stride) = match ctx.ids(inst) {
            [pointer, matrix, order, stride] if is_store => (pointer, matrix, order, stride),
            [pointer, order, stride, _] => (pointer, ctx.result(inst), order, stride),
        };
        let (&[_, _, rows, columns, _], Ok(stride)) =
            (ctx.def_operands(ctx.type_of(matrix)), self.value(stride))
        else {
            return Ok(false);
        };
        let line_length =
            self.value(Id::new(if self.known(order) == Some(ROW_MAJOR) { columns } else { rows }))?;
        let share = if is_store { self.value(matrix)? } else { self.define(matrix)? };

        let lane = self.subgroup_lane()?;
        let share_length = self.immediate(Scalar::WORD, share.cells.into())?;
        let start = self.mapped(Formula::MULTIPLY, [lane, share_length])?;
        let line = self.mapped(Formula::Unsigned(|a, b| a / b.max(1)), [start, line_length])?;
        let within_line =
            self.mapped(Formula::Unsigned(|a, b| a % b.max(1)), [start, line_length])?;
        let line_start = self.mapped(Formula::MULTIPLY, [line, stride])?;
        let indices = vec![
            Index {
                value: line_start.lanes(1)?,
                stride: self.layouts[self.pointee(pointer)].size,
                bound: None,
            },
            Index { value: within_line.lanes(1)?, stride: share.scalar.size(), bound: None },
        ];
        let pointer = self.offset(self.value(pointer)?, 0, indices)?;
        self.transfer(share, is_store, pointer)?;
        Ok(true)
    }
}
