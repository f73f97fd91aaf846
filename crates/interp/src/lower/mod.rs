//! Turns one entry point, with its specialization constants fixed, into a [`Program`].

mod composite;
mod compute;
mod control;
mod declared;
mod descriptors;
mod extended;
mod floats;
mod globals;
mod image;
mod matrix;
mod memory;
mod structure;
mod subgroup;
mod uninterpreted;

pub(crate) use globals::Specialization;

use crate::address::Address;
use crate::entry::Entry;
use crate::float_controls::FloatControls;
use crate::formula::Formula;
use crate::inputs::Grouping;
use crate::layout::{LayoutId, Layouts};
use crate::program::{Aggregate, BlockIndex, Compute, Lanes, Program, Register, Site, Step};
use crate::scalar::{Cell, Scalar};
use descriptors::Origin;
use floats::Licence;
use smallvec::SmallVec;
use spirv_opt_core::{Capability, ExecutionModel, Id, IdMap, IdSet, IrContext};
use std::collections::{BTreeMap, BTreeSet};
use subgroup::Convergence;

/// The most scalars that the values of a program may have together.
const MAX_REGISTERS: u32 = 1 << 22;
const TOO_LARGE: &str = "its values or variables are too large";
const ILL_FORMED: &str = "an instruction does not fit the types of its operands";

/// The error says why the module cannot be run.
pub(crate) type Lowered<T = ()> = Result<T, &'static str>;

/// What is fixed alike for the two modules of a comparison.
#[derive(Clone, Copy)]
pub(crate) struct Setting<'a> {
    pub constants: &'a Specialization,
    pub exact_floats: bool,
    /// The names of the linked variables that a call to an import can reach.
    pub linked: &'a BTreeSet<String>,
}

pub(crate) fn lower(ctx: &IrContext, entry: &Entry, setting: Setting<'_>) -> Lowered<Program> {
    let calls = ctx.call_graph();
    let functions = calls.bottom_up([entry.function]);
    let grouping = match entry.model {
        _ if entry.has_workgroup() => Grouping::Workgroup,
        Some(ExecutionModel::Fragment) => Grouping::Quads,
        _ => Grouping::Strangers,
    };
    let mut listed = IdSet::new();
    entry.interface.iter().for_each(|variable| _ = listed.insert(*variable));
    let mut lowering = Lowering {
        ctx,
        entry,
        setting,
        listed,
        layouts: Layouts::new(ctx),
        program: Program {
            grouping,
            is_structured: ctx.has_capability(Capability::Shader),
            floats: FloatControls::of(ctx, entry.function, setting.exact_floats),
            ..Program::default()
        },
        values: IdMap::new(),
        pointees: IdMap::new(),
        origins: IdMap::new(),
        incoming: IdMap::new(),
        blocks: IdMap::new(),
        explicit_workgroup: None,
        has_descriptor_array: false,
        linked: BTreeMap::new(),
        payloads: Vec::new(),
        site: Site::default(),
        convergence: Convergence::default(),
        licence: Licence::default(),
    };
    lowering.globals(&functions)?;
    functions.iter().try_for_each(|function| lowering.function(*function))?;
    lowering.finish()
}

struct Lowering<'a> {
    ctx: &'a IrContext,
    entry: &'a Entry,
    setting: Setting<'a>,
    /// The variables in the entry point's interface.
    listed: IdSet,
    layouts: Layouts,
    program: Program,
    /// The registers of each id. Those of a function hold what it returns.
    values: IdMap<Option<Value>>,
    /// The layout behind a pointer, where the way to it says more than its type.
    pointees: IdMap<Option<LayoutId>>,
    origins: IdMap<Origin>,
    /// Where the predecessors of each phi leave its value.
    incoming: IdMap<Option<Value>>,
    /// The index of each block, and of the first block of each function that is lowered.
    blocks: IdMap<Option<BlockIndex>>,
    /// The bytes that all workgroup variables with an explicit layout share.
    explicit_workgroup: Option<Address>,
    has_descriptor_array: bool,
    /// The variables of [`Setting::linked`], by name.
    linked: BTreeMap<String, Id>,
    /// The ray payloads and callable data that have a `Location`.
    payloads: Vec<Id>,
    /// Where the current block is.
    site: Site,
    convergence: Convergence,
    /// What the current instruction allows its floats.
    licence: Licence,
}

/// A run of registers.
#[derive(Clone, Copy, Debug)]
struct Value {
    first: Register,
    cells: u32,
    /// The type of the first.
    scalar: Scalar,
}

impl Value {
    fn slice(self, start: u32, cells: u32) -> Lowered<Value> {
        let fits = start.checked_add(cells).is_some_and(|end| end <= self.cells);
        fits.then(|| Value { first: self.first + start, cells, ..self }).ok_or(ILL_FORMED)
    }

    fn lane(self, index: u32) -> Lowered<Value> {
        self.slice(index, 1)
    }

    /// Its one register.
    fn single(self) -> Lowered<Register> {
        if self.cells == 1 { Ok(self.first) } else { Err(ILL_FORMED) }
    }

    /// As `count` lanes. A single scalar stands for all of them.
    fn lanes(self, count: u32) -> Lowered<Lanes> {
        let lanes =
            Lanes { first: self.first, stride: (self.cells != 1).into(), scalar: self.scalar };
        if self.cells == 1 || self.cells == count { Ok(lanes) } else { Err(ILL_FORMED) }
    }
}

impl Lowering<'_> {
    fn temporary(&mut self, scalar: Scalar, cells: u32) -> Lowered<Value> {
        let first = self.program.register_count;
        let end = first.checked_add(cells).filter(|end| *end <= MAX_REGISTERS);
        self.program.register_count = end.ok_or(TOO_LARGE)?;
        Ok(Value { first, cells, scalar })
    }

    fn layout_of(&self, id: Id) -> LayoutId {
        self.layouts.of(self.ctx.type_of(id))
    }

    fn allocate(&mut self, layout: LayoutId) -> Lowered<Value> {
        self.temporary(self.layouts[layout].scalar, self.layouts[layout].cells)
    }

    /// Gives `id` registers of its own.
    fn define(&mut self, id: Id) -> Lowered<Value> {
        let value = self.allocate(self.layout_of(id))?;
        self.values[id] = Some(value);
        Ok(value)
    }

    /// Lets `id` share the registers of `value`. They cannot change between a definition and a use
    /// that it dominates.
    fn alias(&mut self, id: Id, value: Value) -> Lowered {
        let layout = &self.layouts[self.layout_of(id)];
        if layout.cells != value.cells {
            return Err(ILL_FORMED);
        }
        self.values[id] = Some(Value { scalar: layout.scalar, ..value });
        Ok(())
    }

    fn value(&self, id: Id) -> Lowered<Value> {
        self.values[id].ok_or("a value is used where it is not defined")
    }

    fn values<const N: usize>(&self, ids: &[u32]) -> Lowered<[Value; N]> {
        let mut values = [Value { first: 0, cells: 0, scalar: Scalar::Handle }; N];
        for (index, value) in values.iter_mut().enumerate() {
            *value = self.value(Id::new(*ids.get(index).ok_or(ILL_FORMED)?))?;
        }
        Ok(values)
    }

    fn value_list(&self, ids: &[u32]) -> Lowered<SmallVec<[Value; 4]>> {
        ids.iter().map(|id| self.value(Id::new(*id))).collect()
    }

    fn aggregate(&mut self, id: Id) -> Lowered<Aggregate> {
        let first = self.value(id)?.first;
        Ok(Aggregate { first, leaves: self.layouts.leaves(self.layout_of(id)) })
    }

    /// The bits of a scalar that is known before the program runs.
    fn known(&self, id: Id) -> Option<u64> {
        self.program.constants.get(self.values[id]?.single().ok()? as usize)?.get()
    }

    fn emit(&mut self, step: Step) {
        self.program.steps.push(step);
    }

    fn compute(&mut self, step: Compute) {
        self.emit(Step::Compute(step));
    }

    fn copy(&mut self, to: Value, from: Value) -> Lowered {
        if to.cells != from.cells {
            return Err(ILL_FORMED);
        }
        self.compute(Compute::Copy { to: to.first, from: from.first, count: to.cells });
        Ok(())
    }

    fn fill(&mut self, to: Value, cell: Cell) {
        self.compute(Compute::Fill { to: to.first, cell, count: to.cells });
    }

    fn immediate(&mut self, scalar: Scalar, bits: u64) -> Lowered<Value> {
        let value = self.temporary(scalar, 1)?;
        self.fill(value, Cell::new(bits));
        Ok(value)
    }

    fn subgroup_lane(&mut self) -> Lowered<Value> {
        let lane = self.temporary(Scalar::WORD, 1)?;
        self.emit(Step::Lane { to: lane.first });
        Ok(lane)
    }

    fn map(&mut self, formula: Formula, to: Value, operands: &[Value]) -> Lowered {
        let count = to.cells;
        let mut lanes = [operands.first().ok_or(ILL_FORMED)?.lanes(count)?; 4];
        for (lanes, operand) in lanes.iter_mut().zip(operands) {
            *lanes = operand.lanes(count)?;
        }
        let (rules, to) = (self.float_rules(lanes[0].scalar, to.scalar), to.lanes(count)?);
        self.compute(match formula {
            Formula::Unsigned(formula) if count == 1 => Compute::Integer {
                formula,
                to: to.first,
                operands: [lanes[0].first, lanes[1].first],
                mask: to.scalar.mask(),
            },
            _ => Compute::Map { formula, rules, to, operands: lanes, count },
        });
        Ok(())
    }

    /// [`Self::map`] into new registers like those of the first operand.
    fn mapped<const N: usize>(&mut self, formula: Formula, operands: [Value; N]) -> Lowered<Value> {
        self.mapped_to(operands[0].scalar, formula, operands)
    }

    fn mapped_to<const N: usize>(
        &mut self,
        scalar: Scalar,
        formula: Formula,
        operands: [Value; N],
    ) -> Lowered<Value> {
        let to = self.temporary(scalar, operands[0].cells)?;
        self.map(formula, to, &operands)?;
        Ok(to)
    }

    fn select(&mut self, to: Value, [condition, if_true, if_false]: [Value; 3]) -> Lowered {
        let count = to.cells;
        self.compute(Compute::Select {
            to: to.lanes(count)?,
            condition: condition.lanes(count)?,
            if_true: if_true.lanes(count)?,
            if_false: if_false.lanes(count)?,
            count,
        });
        Ok(())
    }

    fn repack(&mut self, to: Value, from: Value) -> Lowered {
        if to.cells * to.scalar.width() != from.cells * from.scalar.width() {
            return Err(ILL_FORMED);
        }
        self.compute(Compute::Repack {
            to: to.lanes(to.cells)?,
            from: from.lanes(from.cells)?,
            count: to.cells,
        });
        Ok(())
    }

    /// The bits of `from` as scalars of another type.
    fn repacked(&mut self, scalar: Scalar, from: Value) -> Lowered<Value> {
        let to = self.temporary(scalar, from.cells * from.scalar.width() / scalar.width())?;
        self.repack(to, from)?;
        Ok(to)
    }

    /// Combines the lanes of `vector` with `formula`, into `to`.
    fn reduce(&mut self, formula: Formula, to: Value, vector: Value) -> Lowered {
        self.copy(to, vector.lane(0)?)?;
        (1..vector.cells).try_for_each(|index| self.map(formula, to, &[to, vector.lane(index)?]))
    }
}
