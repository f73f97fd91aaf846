//! Types, constants, variables and execution modes.

use super::uninterpreted::MAX_POINTEE_CELLS;
use super::{ILL_FORMED, Lowered, Lowering, TOO_LARGE};
use crate::address::{Address, MAX_OBJECTS, Space};
use crate::entry::{linkage_name, linkage_type};
use crate::interface::ports;
use crate::layout::{LayoutId, Leaf, descriptor_address, innermost_element, variable_type};
use crate::program::{Export, Step, Variables};
use crate::run::Alu;
use crate::scalar::{Cell, Tags, hash_text, mix};
use spirv_opt_core::grammar::LinkageType;
use spirv_opt_core::operand::{FORWARD_POINTER, TARGET};
use spirv_opt_core::{
    BuiltIn, Decoration, ExecutionMode, ExecutionModel, Id, Inst, Op, Section, StorageClass,
};
use std::collections::BTreeMap;

/// Values for specialization constants, by `SpecId`. The others keep their defaults.
pub(crate) type Specialization = BTreeMap<u32, u64>;

/// The most bytes that the variables of one local space may take.
const MAX_VARIABLE_BYTES: u64 = 1 << 24;
const MAX_WORKGROUP_INVOCATIONS: u64 = 1024;

impl Lowering<'_> {
    /// Lowers all that is known before the program runs, which includes every variable's address.
    pub(super) fn globals(&mut self, functions: &[Id]) -> Lowered {
        let ctx = self.ctx;
        for inst in ctx.section(Section::Globals) {
            match ctx.op(inst) {
                Op::TypeForwardPointer => self.declare_type(ctx.id_at(inst, FORWARD_POINTER))?,
                op if op.is_type() => self.declare_type(ctx.result(inst))?,
                op if op.is_variable() => self.global_variable(inst)?,
                op if op.is_ext_inst() || ctx.result_type(inst) == Id::NONE => {}
                _ => self.constant(inst)?,
            }
            self.evaluate()?;
        }
        let entry_blocks = functions.iter().filter_map(|function| ctx.entry_block(*function));
        for inst in entry_blocks
            .flat_map(|block| ctx.insts(block))
            .filter(|inst| ctx.op(*inst).is_variable())
        {
            let (layout, _) = self.variable_contents(inst);
            let address = self.place(Space::Private, layout)?;
            self.define_address(ctx.result(inst), address)?;
        }
        self.program.workgroup_size = self.workgroup_size()?;
        self.declare_modes();
        self.evaluate()
    }

    fn declare_type(&mut self, ty: Id) -> Lowered {
        let (values, constants) = (&self.values, &self.program.constants);
        let number = |id: Id| constants.get(values[id]?.first as usize)?.get()?.try_into().ok();
        self.layouts.declare(self.ctx, ty, number).ok_or("an array has no valid length")
    }

    /// Runs the steps so far, whose results become constants.
    fn evaluate(&mut self) -> Lowered {
        let (constants, known) = (&mut self.program.constants, self.program.register_count);
        constants.resize(known as usize, Cell::UNDEFINED);
        for step in self.program.steps.drain(..) {
            let Step::Compute(step) = step else {
                return Err("a specialization constant uses an operation that is not modelled");
            };
            // Dividing by zero here is harmless unless the result is used, so it stays undefined.
            _ = Alu::default().compute(&step, constants);
        }
        Ok(())
    }

    fn constant(&mut self, inst: Inst) -> Lowered {
        let ctx = self.ctx;
        let (op, id, operands) = (ctx.op(inst), ctx.result(inst), ctx.operands(inst));
        let literal = || operands.iter().take(2).rfold(0, |high, low| high << 32 | u64::from(*low));
        let default = match op {
            Op::ConstantComposite
            | Op::SpecConstantComposite
            | Op::ConstantCompositeReplicateEXT
            | Op::SpecConstantCompositeReplicateEXT => {
                return self.construct(id, operands);
            }
            Op::SpecConstantOp => {
                let (op, operands) = operands.split_first().ok_or(ILL_FORMED)?;
                let is_modelled = self.pure(Op(*op as u16), id, operands)?;
                return if is_modelled { Ok(()) } else { self.define(id).map(drop) };
            }
            Op::Undef => return self.define(id).map(drop),
            Op::PoisonKHR => return self.define(id).map(|value| self.fill(value, Cell::POISON)),
            Op::ConstantTrue | Op::SpecConstantTrue => 1,
            Op::ConstantFalse | Op::SpecConstantFalse | Op::ConstantNull => 0,
            Op::Constant | Op::SpecConstant | Op::ConstantSampler => literal(),
            _ => op.0.into(),
        };
        let spec_id =
            op.is_spec_constant().then(|| ctx.decoration_value(id, Decoration::SpecId)).flatten();
        let bits =
            spec_id.and_then(|it| self.setting.constants.get(&it)).copied().unwrap_or(default);
        let value = self.define(id)?;
        self.fill(value, Cell::new(bits & value.scalar.mask()));
        Ok(())
    }

    /// What the variable `inst` holds, and its initializer.
    pub(super) fn variable_contents(&self, inst: Inst) -> (LayoutId, Option<Id>) {
        let ctx = self.ctx;
        let (ty, initializer) = match (ctx.op(inst), ctx.ids(inst)) {
            (Op::Variable, [_class, initializer, _]) => {
                (ctx.pointee_of(ctx.result(inst)), initializer)
            }
            (_, [_class, ty, initializer]) => (ty, initializer),
        };
        (self.layouts.of(ty), initializer.some())
    }

    fn global_variable(&mut self, inst: Inst) -> Lowered {
        let (ctx, id) = (self.ctx, self.ctx.result(inst));
        let (layout, initializer) = self.variable_contents(inst);
        let class = ctx.storage_class_of(id).ok_or(ILL_FORMED)?;
        let linkage = linkage_type(ctx, id);
        // Another module may decide what it starts as.
        let open_name = linkage
            .filter(|kind| initializer.is_none() || *kind == LinkageType::WeakAMD)
            .map(|_| hash_text(&linkage_name(ctx, id).unwrap_or_default()));
        let is_small = self.layouts[layout].cells <= MAX_POINTEE_CELLS;
        let address = match class {
            StorageClass::Output if self.entry.shares_outputs() => {
                self.place(Space::Shared, layout)?
            }
            StorageClass::Input | StorageClass::Output => self.place(Space::Private, layout)?,
            // Linked or not, each invocation has its own.
            StorageClass::Private if is_small => self.place(Space::Private, layout)?,
            _ if open_name.is_some() => Address::new(Space::Linked, open_name.unwrap_or_default()),
            StorageClass::Private
            | StorageClass::RayPayloadKHR
            | StorageClass::CallableDataKHR
            | StorageClass::HitObjectAttributeNV
            | StorageClass::HitObjectAttributeEXT => self.place(Space::Private, layout)?,
            StorageClass::Workgroup
                if ctx.has_decoration(ctx.pointee_of(id), Decoration::Block) =>
            {
                self.place_explicit_workgroup()?
            }
            StorageClass::Workgroup | StorageClass::CrossWorkgroup => {
                self.place(Space::Shared, layout)?
            }
            _ if initializer.is_some() => self.place(Space::Shared, layout)?,
            _ => self.resource_address(id, class),
        };
        self.define_address(id, address)?;

        if address.is_local() {
            let size = self.variables(address.space()).size;
            self.variables(address.space()).initial.grow(size);
            match (open_name.filter(|_| class == StorageClass::Private), initializer) {
                (Some(name), _) => self.initialize_by_name(address, layout, name),
                (None, Some(initializer)) => self.initialize(address, layout, initializer)?,
                (None, None) => {}
            }
        }
        if linkage.is_some() {
            self.link_variable(id, class, address, layout);
        }
        let is_listed = self.listed.contains(id);
        let ports = || ports(ctx, &self.layouts, self.entry.model, id, address);
        match class {
            // Kernels and libraries need not list the built-ins that they read.
            StorageClass::Input => {
                let ports = ports();
                ports.iter().filter(|_| is_listed).for_each(|port| self.declare_input(port));
                self.program.inputs.extend(ports);
            }
            StorageClass::Output if is_listed || self.entry.model.is_none() => {
                self.program.outputs.extend(ports())
            }
            StorageClass::RayPayloadKHR
            | StorageClass::IncomingRayPayloadKHR
            | StorageClass::CallableDataKHR
            | StorageClass::IncomingCallableDataKHR => self.payloads.push(id),
            _ if address.is_descriptor() => {
                self.has_descriptor_array |= innermost_element(ctx, variable_type(ctx, id)).1 > 0
            }
            _ => {}
        }
        self.origins[id].is_fixed = true;
        Ok(())
    }

    /// Lets calls to imports, and the linker, see `variable`.
    fn link_variable(
        &mut self,
        variable: Id,
        class: StorageClass,
        address: Address,
        layout: LayoutId,
    ) {
        let name = linkage_name(self.ctx, variable).filter(|it| self.setting.linked.contains(it));
        let Some(name) = name else { return };
        let outlives_the_run = self.entry.model.is_none() || class == StorageClass::CrossWorkgroup;
        if outlives_the_run
            && address.is_local()
            && class != StorageClass::Input
            && self.layouts[layout].cells <= MAX_POINTEE_CELLS
        {
            let leaves = self.layouts.leaves(layout);
            self.program.exports.push(Export { name: hash_text(&name), address, leaves });
        }
        self.linked.insert(name, variable);
    }

    fn resource_address(&self, variable: Id, class: StorageClass) -> Address {
        descriptor_address(self.ctx, variable).unwrap_or_else(|| {
            let key = [Decoration::Location, Decoration::BuiltIn]
                .iter()
                .find_map(|kind| self.ctx.decoration_value(variable, *kind));
            Address::new(Space::Class, class.0.into()).plus(u64::from(key.unwrap_or(0)) << 24)
        })
    }

    fn variables(&mut self, space: Space) -> &mut Variables {
        if space == Space::Shared { &mut self.program.shared } else { &mut self.program.private }
    }

    pub(super) fn place(&mut self, space: Space, layout: LayoutId) -> Lowered<Address> {
        let layout = &self.layouts[layout];
        self.reserve(space, layout.size.max(layout.cells.into()))
    }

    fn reserve(&mut self, space: Space, size: u64) -> Lowered<Address> {
        let variables = self.variables(space);
        let (object, start) = (variables.extents.len(), variables.size);
        if size > MAX_VARIABLE_BYTES - start as u64 || object == MAX_OBJECTS {
            return Err(TOO_LARGE);
        }
        variables.size += size as usize;
        variables.extents.push(start..variables.size);
        Ok(Address::new(space, object as u64))
    }

    /// Workgroup variables that are blocks all start at the same byte.
    fn place_explicit_workgroup(&mut self) -> Lowered<Address> {
        const SIZE: u64 = 1 << 16;
        let address =
            self.explicit_workgroup.map_or_else(|| self.reserve(Space::Shared, SIZE), Ok)?;
        Ok(*self.explicit_workgroup.insert(address))
    }

    fn define_address(&mut self, variable: Id, address: Address) -> Lowered {
        let value = self.define(variable)?;
        self.fill(value, Cell::new(address.0).tagged(self.watch_of(variable)));
        Ok(())
    }

    /// The tag that the decorations of a variable or parameter give it.
    pub(super) fn watch_of(&self, id: Id) -> Tags {
        let ctx = self.ctx;
        let is_own = matches!(
            ctx.storage_class_of(id),
            Some(StorageClass::Function | StorageClass::Private)
        );
        let is_watched = ctx.has_decoration(id, Decoration::Volatile)
            || (ctx.has_decoration(id, Decoration::Coherent) && !is_own);
        if is_watched { Tags::WATCHED } else { Tags::empty() }
    }

    fn initialize(&mut self, address: Address, layout: LayoutId, initializer: Id) -> Lowered {
        let value = self.value(initializer)?.slice(0, self.layouts[layout].cells)?;
        let cells = self.program.constants.get(value.first as usize..).ok_or(ILL_FORMED)?;
        let cells = cells[..value.cells.min(cells.len() as u32) as usize].to_vec();
        self.start_as(address, layout, cells);
        Ok(())
    }

    /// Gives a variable small numbers that depend on the hash of its linkage name.
    fn initialize_by_name(&mut self, address: Address, layout: LayoutId, name: u64) {
        let cell = |(leaf, nth): (&Leaf, u64)| {
            let number = 2 + mix(name, nth) % 61;
            let bits =
                if leaf.scalar.is_float() { leaf.scalar.round(number as f64) } else { number };
            Cell::new(bits & leaf.scalar.mask())
        };
        let cells = self.layouts.leaves(layout).iter().zip(0..).map(cell).collect();
        self.start_as(address, layout, cells);
    }

    fn start_as(&mut self, address: Address, layout: LayoutId, cells: Vec<Cell>) {
        let leaves = self.layouts.leaves(layout);
        let variables = self.variables(address.space());
        let extent = variables.extents[address.object()].clone();
        for (leaf, cell) in
            leaves.iter().zip(cells).filter(|(leaf, _)| leaf.offset < extent.len() as u64)
        {
            variables.initial.write(extent.start, leaf, cell);
        }
    }

    /// The operands of an execution mode of the entry point.
    pub(super) fn mode(&self, wanted: ExecutionMode) -> Option<&[u32]> {
        self.ctx.section(Section::ExecutionModes).find_map(|inst| match self.ctx.operands(inst) {
            [function, mode, rest @ ..]
                if *function == self.entry.function.get() && *mode == wanted.0 =>
            {
                Some(rest)
            }
            _ => None,
        })
    }

    fn workgroup_size(&self) -> Lowered<Option<[u32; 3]>> {
        let ctx = self.ctx;
        let is_size = |id: &Id| {
            !ctx.def_op(*id).is_variable()
                && ctx.decoration_value(*id, Decoration::BuiltIn) == Some(BuiltIn::WorkgroupSize.0)
        };
        let decorated = ctx.section(Section::Annotations).filter(|inst| {
            ctx.as_decoration(*inst).is_some_and(|it| it.kind == Decoration::BuiltIn)
        });
        let size: Vec<u64> = if !self.entry.has_workgroup() {
            vec![1; 3]
        } else if self.entry.model == Some(ExecutionModel::TessellationControl) {
            let vertices = self.mode(ExecutionMode::OutputVertices).and_then(|it| it.first());
            vec![vertices.map_or(1, |it| (*it).into()), 1, 1]
        } else if let Some(constant) = decorated.map(|inst| ctx.id_at(inst, TARGET)).find(is_size) {
            let value = self.value(constant)?;
            let cells =
                self.program.constants.iter().skip(value.first as usize).take(value.cells as usize);
            cells.filter_map(|cell| cell.get()).collect()
        } else if let Some(ids) = self.mode(ExecutionMode::LocalSizeId) {
            ids.iter().filter_map(|id| self.known(Id::new(*id))).collect()
        } else if let Some(literals) = self.mode(ExecutionMode::LocalSize) {
            literals.iter().map(|it| (*it).into()).collect()
        } else {
            return Ok(None);
        };
        let invocations = size.iter().fold(1u64, |product, length| product.saturating_mul(*length));
        match size[..] {
            [x, y, z] if (1..=MAX_WORKGROUP_INVOCATIONS).contains(&invocations) => {
                Ok(Some([x, y, z].map(|it| it as u32)))
            }
            _ => Err("its workgroup does not have 1 to 1,024 invocations"),
        }
    }
}
