//! The few constants among which a value that is not one is chosen.

mod counters;
mod narrow;

use super::Facts;
use super::evaluate::{Number, Operation, Value, evaluate};
use super::lanes::is_same_in_all_lanes;
use super::legality::computes_as_written;
use super::pointers::{Accesses, path};
use counters::{Counter, header_of};
use rustc_hash::FxHashMap;
use smallvec::smallvec;
use spirv_opt_core::{Id, Inst, IrContext, Op, StorageClass, View};

/// How many instructions deep a value is traced.
const MAX_DEPTH: usize = 32;
/// How many instructions are traced for one value. A loop counts once for each value of its counter.
const MAX_STEPS: usize = 1024;

/// Finds them for scalars and vectors. It may find some that never occur.
pub(crate) struct Candidates<'a> {
    ctx: &'a IrContext,
    facts: &'a Facts,
    limit: usize,
    /// `None` also while a value is being traced, which ends any cycle.
    known: FxHashMap<Id, Option<Vec<Value>>>,
    /// The same for the phis that head loops.
    counters: FxHashMap<Id, Option<Counter>>,
    steps_left: usize,
}

/// The instruction whose operand is being traced.
#[derive(Clone, Copy)]
struct Reader {
    block: Id,
    /// How far it is from the one that was asked about.
    depth: usize,
}

impl<'a> Candidates<'a> {
    pub(crate) fn new(ctx: &'a IrContext, facts: &'a Facts, limit: usize) -> Self {
        let (known, counters) = Default::default();
        Self { ctx, facts, limit, known, counters, steps_left: 0 }
    }

    /// All that `id` can be where `user` reads it, if that is no more than the limit.
    pub(crate) fn of(&mut self, id: Id, user: Inst) -> Option<Vec<Value>> {
        self.steps_left = MAX_STEPS;
        self.trace(id, Reader { block: self.ctx.block_of(user)?, depth: 0 })
    }

    fn trace(&mut self, id: Id, reader: Reader) -> Option<Vec<Value>> {
        if let Some(known) = self.known.get(&id) {
            return known.clone();
        } else if let Some(constant) = Value::of(self.ctx, id) {
            return Some(vec![constant]);
        }
        let def = self.ctx.def(id)?;
        if let Some(header) = header_of(self.ctx, def) {
            return self
                .trace_counter(def, header, reader)
                .or_else(|| narrow::all_results(self.ctx, def, self.limit));
        }
        let as_def = self.step_into(def, reader)?;
        self.known.insert(id, None);
        let values = self
            .results(def, as_def)
            .and_then(|results| self.distinct(results))
            .or_else(|| narrow::all_results(self.ctx, def, self.limit));
        self.known.insert(id, values.clone());
        values
    }

    /// `def` as the reader of its own operands, unless the search has gone on too long.
    fn step_into(&mut self, def: Inst, from: Reader) -> Option<Reader> {
        self.steps_left = self.steps_left.checked_sub(1)?;
        let block = self.ctx.block_of(def).unwrap_or(Id::NONE);
        (from.depth < MAX_DEPTH).then_some(Reader { block, depth: from.depth + 1 })
    }

    fn distinct(&self, values: Vec<Value>) -> Option<Vec<Value>> {
        let mut distinct = Vec::new();
        for value in values {
            if !distinct.contains(&value) {
                (distinct.len() < self.limit).then(|| distinct.push(value))?;
            }
        }
        Some(distinct)
    }

    fn results(&mut self, def: Inst, reader: Reader) -> Option<Vec<Value>> {
        let (ctx, ty) = (self.ctx, self.ctx.result_type(def));
        let (number, count) = Number::of(ctx, ty)?;
        let vector = |lanes| Some(Value { number, lanes });
        match ctx.view(def) {
            _ if ctx.op(def) == Op::Undef => Some(vec![vector(smallvec![0; count])?]),
            _ if ctx.op(def) == Op::Phi => self.any_of(ctx.phi_entries(def).map(|it| it.0), reader),
            View::Select { condition, if_true, if_false }
                if is_same_in_all_lanes(ctx, condition) =>
            {
                self.any_of([if_true, if_false], reader)
            }
            View::Load { pointer, .. } => self.any_entry(pointer, &[], reader),
            View::Extract { composite, path }
                if ctx.def_op(ctx.type_of(composite)) != Op::TypeVector =>
            {
                self.any_entry(ctx.pointer(ctx.def_if(composite, Op::Load)?), path, reader)
            }
            View::Shuffle { first, second, components } => {
                self.combined([first, second], reader, |it| {
                    let both = [&it[0].lanes[..], &it[1].lanes[..]].concat();
                    let lanes = components.iter().map(|lane| both.get(*lane as usize).copied());
                    vector(lanes.collect::<Option<_>>()?)
                })
            }
            View::Construct { .. } => self.combined(ctx.id_operands(def), reader, |parts| {
                vector(parts.iter().flat_map(|it| it.lanes.iter().copied()).collect())
            }),
            View::Extract { composite, path: &[lane] } => {
                self.combined([composite], reader, |it| {
                    vector(smallvec![*it[0].lanes.get(lane as usize)?])
                })
            }
            View::Insert { object, composite, path: &[lane] } => {
                self.combined([object, composite], reader, |it| {
                    let mut lanes = it[1].lanes.clone();
                    *lanes.get_mut(lane as usize)? = it[0].splat()?;
                    vector(lanes)
                })
            }
            _ if ctx.block_of(def).is_some()
                && ctx.effects(def).is_pure()
                && computes_as_written(ctx, ctx.result(def))
                && ctx.id_mask(def)[Operation::of(ctx, def).1..].iter().all(|is_id| *is_id) =>
            {
                let ((operation, first), floats) = (Operation::of(ctx, def), self.facts.floats);
                let arguments = ctx.operands(def)[first..].iter().copied().map(Id::new);
                self.combined(arguments, reader, |it| evaluate(ctx, operation, ty, it, floats))
            }
            _ => None,
        }
    }

    fn any_of(&mut self, ids: impl IntoIterator<Item = Id>, reader: Reader) -> Option<Vec<Value>> {
        let each: Option<Vec<_>> = ids.into_iter().map(|it| self.trace(it, reader)).collect();
        Some(each?.concat())
    }

    /// The part at `path` of any entry of a table that `pointer` may point to.
    fn any_entry(&mut self, pointer: Id, path: &[u32], reader: Reader) -> Option<Vec<Value>> {
        self.any_of(table_entries(self.ctx, pointer, path, self.limit * self.limit)?, reader)
    }

    /// What `compute` gives for each combination of the values of `ids`.
    fn combined(
        &mut self,
        ids: impl IntoIterator<Item = Id>,
        reader: Reader,
        compute: impl Fn(&[Value]) -> Option<Value>,
    ) -> Option<Vec<Value>> {
        let ids: Vec<Id> = ids.into_iter().collect();
        let mut combinations: Vec<Vec<Value>> = vec![Vec::new()];
        for (position, id) in ids.iter().enumerate() {
            if let Some(earlier) = ids[..position].iter().position(|it| it == id) {
                combinations.iter_mut().for_each(|it| it.push(it[earlier].clone()));
                continue;
            }
            let values = self.trace(*id, reader)?;
            (combinations.len() * values.len() <= self.limit * self.limit).then_some(())?;
            let extend = |start: Vec<Value>| {
                values.iter().map(move |it| [&start, std::slice::from_ref(it)].concat())
            };
            combinations = combinations.into_iter().flat_map(extend).collect();
        }
        combinations.iter().map(|it| compute(it)).collect()
    }
}

/// The at most `limit` constants that may be at `inner` in what `pointer` points to, which must be
/// in a local that is never written.
fn table_entries(ctx: &IrContext, pointer: Id, inner: &[u32], limit: usize) -> Option<Vec<Id>> {
    let (table, indices) = path(ctx, pointer);
    let View::Variable { class: StorageClass::Function, initializer } = ctx.view_def(table) else {
        return None;
    };
    let mut entries = vec![initializer?];
    let outer = indices.iter().map(|index| ctx.constant_u32(*index));
    for index in outer.chain(inner.iter().copied().map(Some)) {
        let mut parts = Vec::new();
        for entry in entries {
            let mut all = ctx.id_operands(ctx.def_if(entry, Op::ConstantComposite)?);
            match index {
                Some(index) => parts.push(all.nth(index as usize)?),
                None => parts.extend(all),
            }
            (parts.len() <= limit).then_some(())?;
        }
        entries = parts;
    }
    Accesses::of(ctx, table)?.stores.is_empty().then_some(entries)
}
