//! Pointers, loads, stores and atomics.

use super::{ILL_FORMED, Lowered, Lowering, Value};
use crate::address::{Address, Space};
use crate::formula::{Formula, atomic_formula};
use crate::layout::{LayoutId, Leaf, Shape};
use crate::names::has_any;
use crate::program::{Access, Compute, Index, Step};
use crate::scalar::{Scalar, Tags};
use smallvec::SmallVec;
use spirv_opt_core::grammar::{AddressingModel, OperandKind};
use spirv_opt_core::{Decoration, Id, Inst, Op, StorageClass};

/// How many elements a runtime array is taken to have at most.
const MAX_RUNTIME_LENGTH: u32 = 1 << 31;

pub(super) struct ChainForm {
    is_untyped: bool,
    has_element: bool,
}

pub(super) fn chain_form(op: Op) -> Option<ChainForm> {
    let (is_untyped, has_element) = match op {
        Op::AccessChain | Op::InBoundsAccessChain => (false, false),
        Op::PtrAccessChain | Op::InBoundsPtrAccessChain => (false, true),
        Op::UntypedAccessChainKHR | Op::UntypedInBoundsAccessChainKHR => (true, false),
        Op::UntypedPtrAccessChainKHR | Op::UntypedInBoundsPtrAccessChainKHR => (true, true),
        _ => return None,
    };
    Some(ChainForm { is_untyped, has_element })
}

impl Lowering<'_> {
    /// Lowers `inst` if it is a variable or accesses memory, and returns whether it does.
    pub(super) fn access(&mut self, inst: Inst) -> Lowered<bool> {
        let ctx = self.ctx;
        let (op, result, operands) = (ctx.op(inst), ctx.result(inst), ctx.operands(inst));
        let [first, second, ..] = ctx.ids::<3>(inst);
        match op {
            Op::Variable | Op::UntypedVariableKHR => self.local_variable(inst)?,
            Op::Load | Op::AtomicLoad => {
                let (to, layout) = (self.define(result)?, self.accessed(first, result));
                let access = self.access_of(inst, first, layout, false)?;
                self.load(to, self.value(first)?, layout, access)?;
            }
            Op::Store | Op::AtomicStore => {
                let value = if op == Op::Store { second } else { ctx.id_at(inst, 3) };
                let layout = self.accessed(first, value);
                let access = self.access_of(inst, first, layout, true)?;
                self.store(self.value(first)?, layout, self.value(value)?, access)?;
            }
            Op::CopyMemory => {
                let typed = |pointer: Id, other: Id| match ctx.pointee_of(pointer) {
                    Id::NONE => self.as_reached(pointer, self.layouts.of(ctx.pointee_of(other))),
                    _ => self.pointee(pointer),
                };
                let (target, source) = (typed(first, second), typed(second, first));
                let copied = self.allocate(source)?;
                let reading = self.access_of(inst, second, source, false)?;
                self.load(copied, self.value(second)?, source, reading)?;
                let writing = self.access_of(inst, first, target, true)?;
                self.store(self.value(first)?, target, copied, writing)?;
            }
            Op::CopyMemorySized => {
                let [target, source, size] = self.values(operands)?;
                let accesses = [
                    self.access_of(inst, first, self.pointee(first), true)?,
                    self.access_of(inst, second, self.pointee(second), false)?,
                ];
                self.emit(Step::CopyBytes {
                    target: target.single()?,
                    source: source.single()?,
                    size: size.single()?,
                    accesses,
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
            // Even a volatile variable gets its first value without an access.
            let address = self.known(variable).ok_or(ILL_FORMED)?;
            let pointer = self.immediate(Scalar::Pointer, address)?;
            return self.store(pointer, layout, self.value(initializer)?, Access::Plain);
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
            self.as_reached(pointer, self.layout_of(value))
        } else {
            self.pointee(pointer)
        }
    }

    /// `layout`, or its form with the matrix stride of the member that `pointer` was derived from.
    fn as_reached(&self, pointer: Id, layout: LayoutId) -> LayoutId {
        let reached = self.pointees[pointer];
        reached.filter(|reached| self.layouts[*reached].unstrided == Some(layout)).unwrap_or(layout)
    }

    /// What a mask of memory or image operands makes of an access.
    pub(super) fn access_by(kind: OperandKind, mask: u32, is_store: bool) -> Access {
        let has = |names: [&str; 2]| has_any(kind, mask, &names);
        let is_coherent = if is_store {
            has(["MakePointerAvailable", "MakeTexelAvailable"])
        } else {
            has(["MakePointerVisible", "MakeTexelVisible"])
        };
        // An access that is only non-private obeys barriers, but may be split, merged or dropped.
        let is_event = is_coherent || has(["Volatile", "VolatileTexel"]);
        let model =
            u8::from(is_coherent) << 1 | u8::from(has(["NonPrivatePointer", "NonPrivateTexel"]));
        if is_event { Access::Ordered(model) } else { Access::Plain }
    }

    /// What kind of access `inst` makes to the `layout` at `pointer`.
    fn access_of(
        &mut self,
        inst: Inst,
        pointer: Id,
        layout: LayoutId,
        is_store: bool,
    ) -> Lowered<Access> {
        let ctx = self.ctx;
        if matches!(ctx.op(inst), Op::AtomicLoad | Op::AtomicStore) {
            self.order(ctx.op(inst), ctx.operands(inst).get(1..3).ok_or(ILL_FORMED)?)?;
            return Ok(Access::Atomic);
        }
        let mut masks: SmallVec<[u32; 2]> = SmallVec::new();
        if ctx.id_mask(inst).contains(&false) {
            _ = ctx.decode_operands(inst, |operand| {
                if operand.kind == OperandKind::MemoryAccess {
                    masks.push(ctx.operands(inst)[operand.words.start]);
                }
            });
        }
        // Of the two masks of a copy, the second is for its source.
        let mask = if is_store { masks.first() } else { masks.last() };
        let access =
            Self::access_by(OperandKind::MemoryAccess, mask.copied().unwrap_or(0), is_store);
        let holds_watched = self.layouts[layout].has_watched_member && self.heeds_members(pointer);
        Ok(match access {
            _ if ctx.storage_class_of(pointer) == Some(StorageClass::Input) => {
                Access::Input { is_volatile: access != Access::Plain || holds_watched }
            }
            Access::Plain if holds_watched => Access::Ordered(0),
            _ => access,
        })
    }

    /// Whether `Volatile` and `Coherent` members count at `pointer`. Front ends also use the types
    /// of buffers for local copies of them.
    fn heeds_members(&self, pointer: Id) -> bool {
        let class = self.ctx.storage_class_of(pointer);
        !matches!(class, Some(StorageClass::Function | StorageClass::Private))
    }

    pub(super) fn load(
        &mut self,
        to: Value,
        pointer: Value,
        layout: LayoutId,
        access: Access,
    ) -> Lowered {
        let to = to.slice(0, self.layouts[layout].cells)?.first;
        let leaves = self.layouts.leaves(layout);
        self.emit(
            match self.private_scalar(pointer, &leaves).filter(|_| access == Access::Plain) {
                Some(leaf) => Step::LoadPrivate { to, leaf },
                None => Step::Load { to, pointer: pointer.single()?, leaves, access },
            },
        );
        Ok(())
    }

    pub(super) fn store(
        &mut self,
        pointer: Value,
        layout: LayoutId,
        from: Value,
        access: Access,
    ) -> Lowered {
        let from = from.slice(0, self.layouts[layout].cells)?.first;
        let leaves = self.layouts.leaves(layout);
        self.emit(
            match self.private_scalar(pointer, &leaves).filter(|_| access == Access::Plain) {
                Some(leaf) => Step::StorePrivate { from, leaf },
                None => Step::Store { from, pointer: pointer.single()?, leaves, access },
            },
        );
        Ok(())
    }

    /// Where `leaves` is, if it is one scalar and `pointer` is a variable of the invocation.
    fn private_scalar(&self, pointer: Value, leaves: &[Leaf]) -> Option<Leaf> {
        let cell = self.program.constants.get(pointer.first as usize)?;
        let address = Address(cell.tags.is_empty().then_some(cell.bits)?);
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
        self.order(op, operands.get(1..3 + usize::from(compares)).ok_or(ILL_FORMED)?)?;
        self.load(old, pointer, layout, Access::Atomic)?;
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
        self.store(pointer, layout, new, Access::Atomic)?;
        Ok(true)
    }

    fn array_length(&mut self, result: Id, pointer: Id, block: LayoutId) -> Lowered {
        let Shape::Struct(members) = &self.layouts[block].shape else { return Err(ILL_FORMED) };
        let last = *members.last().ok_or(ILL_FORMED)?;
        let Shape::Sequence { stride, .. } = self.layouts[last.layout].shape else {
            return Err(ILL_FORMED);
        };
        let array =
            self.offset(self.value(pointer)?, last.offset, Vec::new(), Tags::empty())?.first;
        let to = self.define(result)?;
        self.emit(Step::ArrayLength { to: to.lane(0)?.lanes(1)?, array, stride });
        Ok(())
    }

    fn offset(
        &mut self,
        base: Value,
        bytes: u64,
        indices: Vec<Index>,
        tags: Tags,
    ) -> Lowered<Value> {
        let to = self.temporary(Scalar::Pointer, 1)?;
        self.compute(Compute::Offset {
            to: to.first,
            base: base.single()?,
            bytes,
            indices: indices.into(),
            tags,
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
        let Some(ChainForm { is_untyped, has_element }) = chain_form(op) else { return Ok(false) };
        let mut operands = operands.iter().map(|word| Id::new(*word));
        let base_type = if is_untyped { operands.next() } else { None };
        let base = operands.next().ok_or(ILL_FORMED)?;
        let mut layout =
            base_type.map_or(self.pointee(base), |ty| self.as_reached(base, self.layouts.of(ty)));
        let (mut bytes, mut indices, mut tags) = (0u64, Vec::new(), Tags::empty());
        if has_element {
            let value = self.value(operands.next().ok_or(ILL_FORMED)?)?.lanes(1)?;
            indices.push(Index { value, stride: self.element_stride(base, layout), bound: None });
        }
        // A physical pointer addresses bytes, so it may step out of an inner array.
        let checks_bounds = !matches!(
            self.ctx.addressing_model(),
            AddressingModel::Physical32 | AddressingModel::Physical64
        ) && self.ctx.storage_class_of(base)
            != Some(StorageClass::PhysicalStorageBuffer);
        for index in operands {
            let known =
                self.known(index).and_then(|it| self.layouts.part(layout, it.try_into().ok()?));
            layout = match (known, &self.layouts[layout].shape) {
                (Some(part), _) => {
                    bytes = bytes.wrapping_add(part.offset);
                    if part.is_watched && self.heeds_members(base) {
                        tags = Tags::WATCHED;
                    }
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
        let pointer = self.offset(self.value(base)?, bytes, indices, tags)?;
        self.alias(result, pointer)?;
        Ok(true)
    }

    /// Loads or stores the scalars of `vector`, which lie next to each other.
    fn transfer(
        &mut self,
        vector: Value,
        is_store: bool,
        pointer: Value,
        access: Access,
    ) -> Lowered {
        let component = self.layouts.scalar(vector.scalar);
        let layout = self.layouts.sequence(component, Some(vector.cells), None);
        if is_store {
            self.store(pointer, layout, vector, access)
        } else {
            self.load(vector, pointer, layout, access)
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
        let pointer = self.offset(self.value(pointer)?, 0, vec![index], Tags::empty())?;
        self.transfer(vector, is_store, pointer, Access::Plain)
    }

    /// The unit of a cooperative access's stride. An untyped pointer steps by bytes.
    fn element_size(&self, pointer: Id) -> u64 {
        match self.ctx.pointee_of(pointer) {
            Id::NONE => 1,
            _ => self.layouts[self.pointee(pointer)].size,
        }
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
            Index { value: line_start.lanes(1)?, stride: self.element_size(pointer), bound: None },
            Index { value: within_line.lanes(1)?, stride: share.scalar.size(), bound: None },
        ];
        let access = self.access_of(inst, pointer, self.pointee(pointer), is_store)?;
        let pointer = self.offset(self.value(pointer)?, 0, indices, Tags::empty())?;
        self.transfer(share, is_store, pointer, access)?;
        Ok(true)
    }
}
