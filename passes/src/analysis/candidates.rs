//! The few constants among which a value that is not one is chosen.

use super::Facts;
use super::evaluate::{Number, Operation, Value, evaluate};
use super::legality::computes_as_written;
use super::pointers::{Accesses, path};
use rustc_hash::FxHashMap;
use smallvec::smallvec;
use spirv_opt_core::{Id, Inst, IrContext, Op, StorageClass, View};

/// How many instructions deep a value is traced.
const MAX_DEPTH: usize = 32;

/// Finds them for scalars and vectors. It may find some that never occur.
pub(crate) struct Candidates<'a> {
    ctx: &'a IrContext,
    facts: &'a Facts,
    limit: usize,
    /// `None` also while a value is being traced, which ends the cycles of a loop.
    known: FxHashMap<Id, Option<Vec<Value>>>,
}

impl<'a> Candidates<'a> {
    pub(crate) fn new(ctx: &'a IrContext, facts: &'a Facts, limit: usize) -> Self {
        Self { ctx, facts, limit, known: FxHashMap::default() }
    }

    /// All that `id` can be where it is defined, if that is no more than the limit.
    pub(crate) fn of(&mut self, id: Id) -> Option<Vec<Value>> {
        self.trace(id, 0)
    }

    fn trace(&mut self, id: Id, depth: usize) -> Option<Vec<Value>> {
        if let Some(known) = self.known.get(&id) {
            return known.clone();
        }
        let def = self.ctx.def(id).filter(|_| depth < MAX_DEPTH)?;
        self.known.insert(id, None);
        let mut distinct = Vec::new();
        for value in self.results(def, depth + 1)? {
            if !distinct.contains(&value) {
                (distinct.len() < self.limit).then(|| distinct.push(value))?;
            }
        }
        self.known.insert(id, Some(distinct.clone()));
        Some(distinct)
    }

    fn results(&mut self, def: Inst, depth: usize) -> Option<Vec<Value>> {
        let (ctx, ty) = (self.ctx, self.ctx.result_type(def));
        let (number, count) = Number::of(ctx, ty)?;
        let vector = |lanes| Some(Value { number, lanes });
        match ctx.view(def) {
            _ if ctx.op(def).is_constant() => Some(vec![Value::of(ctx, ctx.result(def))?]),
            _ if ctx.op(def) == Op::Undef => Some(vec![vector(smallvec![0; count])?]),
            _ if (number, count) == (Number::Bool, 1) => {
                [0, 1].into_iter().map(|bit| vector(smallvec![bit])).collect()
            }
            _ if ctx.op(def) == Op::Phi => self.any_of(ctx.phi_entries(def).map(|it| it.0), depth),
            View::Select { condition, if_true, if_false } if is_one_choice(ctx, condition) => {
                self.any_of([if_true, if_false], depth)
            }
            View::Load { pointer, .. } => {
                self.any_of(table_entries(ctx, pointer, self.limit * self.limit)?, depth)
            }
            View::Construct { .. } => self.combined(ctx.id_operands(def), depth, |parts| {
                vector(parts.iter().flat_map(|it| it.lanes.iter().copied()).collect())
            }),
            View::Extract { composite, path: &[lane] } => self.combined([composite], depth, |it| {
                vector(smallvec![*it[0].lanes.get(lane as usize)?])
            }),
            View::Insert { object, composite, path: &[lane] } => {
                self.combined([object, composite], depth, |it| {
                    let mut lanes = it[1].lanes.clone();
                    *lanes.get_mut(lane as usize)? = it[0].splat()?;
                    vector(lanes)
                })
            }
            _ if ctx.effects(def).is_pure()
                && computes_as_written(ctx, ctx.result(def))
                && ctx.id_mask(def)[Operation::of(ctx, def).1..].iter().all(|is_id| *is_id) =>
            {
                let ((operation, first), floats) = (Operation::of(ctx, def), self.facts.floats);
                let arguments = ctx.operands(def)[first..].iter().copied().map(Id::new);
                self.combined(arguments, depth, |it| evaluate(ctx, operation, ty, it, floats))
            }
            _ => None,
        }
    }

    fn any_of(&mut self, ids: impl IntoIterator<Item = Id>, depth: usize) -> Option<Vec<Value>> {
        let each: Option<Vec<_>> = ids.into_iter().map(|it| self.trace(it, depth)).collect();
        Some(each?.concat())
    }

    /// What `compute` gives for each combination of the values of `ids`.
    fn combined(
        &mut self,
        ids: impl IntoIterator<Item = Id>,
        depth: usize,
        compute: impl Fn(&[Value]) -> Option<Value>,
    ) -> Option<Vec<Value>> {
        let mut combinations: Vec<Vec<Value>> = vec![Vec::new()];
        for id in ids {
            let values = self.trace(id, depth)?;
            (combinations.len() * values.len() <= self.limit * self.limit).then_some(())?;
            let extend = |start: Vec<Value>| {
                values.iter().map(move |it| [&start, std::slice::from_ref(it)].concat())
            };
            combinations = combinations.into_iter().flat_map(extend).collect();
        }
        combinations.iter().map(|it| compute(it)).collect()
    }
}

/// Whether `condition` is the same for all lanes.
fn is_one_choice(ctx: &IrContext, condition: Id) -> bool {
    let is_scalar = |id: Id| ctx.lanes(ctx.type_of(id)).1 == 1;
    match ctx.view_def(condition) {
        View::Construct { parts: [first, rest @ ..] } => {
            is_scalar(Id::new(*first)) && rest.iter().all(|it| it == first)
        }
        _ => is_scalar(condition),
    }
}

/// The at most `limit` constants that `pointer` may point to, in a local that is never written.
fn table_entries(ctx: &IrContext, pointer: Id, limit: usize) -> Option<Vec<Id>> {
    let (table, indices) = path(ctx, pointer);
    let View::Variable { class: StorageClass::Function, initializer } = ctx.view_def(table) else {
        return None;
    };
    let mut entries = vec![initializer?];
    for index in indices {
        let mut parts = Vec::new();
        for entry in entries {
            let mut all = ctx.id_operands(ctx.def_if(entry, Op::ConstantComposite)?);
            match ctx.constant_u32(index) {
                Some(index) => parts.push(all.nth(index as usize)?),
                None => parts.extend(all),
            }
            (parts.len() <= limit).then_some(())?;
        }
        entries = parts;
    }
    Accesses::of(ctx, table)?.stores.is_empty().then_some(entries)
}
