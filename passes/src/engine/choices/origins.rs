//! Where a resource comes from, and the ticket that says so.

use super::web::{Web, is_aggregate, is_marked_non_uniform};
use crate::analysis::Facts;
use crate::analysis::legality::may_repeat;
use crate::limits::MAX_ORIGINS;
use rustc_hash::{FxHashMap, FxHashSet};
use spirv_opt_core::{AccessChain, At, Decoration, Id, Inst, IrContext, Op, Type, words};

/// The most instructions from a variable to a resource.
const MAX_STEPS: usize = 16;
/// So many fixed elements of an array get a case each, which needs no dynamic indexing of the device.
const MAX_FIXED_ELEMENTS: usize = 4;
/// A ticket is at most a vector of four.
const MAX_LANES: usize = 4;

/// How one resource is fetched.
struct Origin {
    resource: Id,
    /// Each comes after its operands.
    code: Vec<Inst>,
    /// The code without its indices and its own ids.
    shape: Vec<u32>,
    indices: Vec<Index>,
}

#[derive(Clone, Copy)]
struct Index {
    step: usize,
    operand: usize,
    value: Id,
    /// It selects from an array, so it need not be a constant.
    may_vary: bool,
    /// A ticket carries it, as it has to if it is computed in the function.
    is_carried: bool,
}

impl Origin {
    fn of(ctx: &IrContext, facts: &Facts, web: &Web, resource: Id) -> Option<Self> {
        // A ticket stands for one resource, and the web could not take this input apart.
        (!is_aggregate(ctx, ctx.type_of(resource))).then_some(())?;
        let mut origin =
            Self { resource, code: Vec::new(), shape: Vec::new(), indices: Vec::new() };
        origin.trace(ctx, facts, web, resource, 0).map(|()| origin)
    }

    fn trace(
        &mut self,
        ctx: &IrContext,
        facts: &Facts,
        web: &Web,
        id: Id,
        depth: usize,
    ) -> Option<()> {
        let def = ctx.def(id).filter(|_| !web.holds(id) && depth + self.code.len() < MAX_STEPS)?;
        if ctx.block_of(def).is_none() || ctx.op(def).is_variable() {
            self.shape.extend(words![Op::Nop, id]);
            return Some(());
        } else if !facts.must_be_static(ctx, ctx.result_type(def)) || !may_repeat(ctx, facts, def) {
            return None;
        }
        self.shape.extend(words![
            ctx.op(def),
            ctx.result_type(def),
            ctx.operands(def).len() as u32
        ]);
        let mut indices = Vec::new();
        for (operand, (&word, is_id)) in ctx.operands(def).iter().zip(ctx.id_mask(def)).enumerate()
        {
            if !is_id {
                self.shape.push(word);
            } else if matches!(ctx.ty(ctx.type_of(Id::new(word))), Type::Int { width: 32, .. }) {
                indices.push((operand, Id::new(word)));
            } else {
                self.trace(ctx, facts, web, Id::new(word), depth + 1)?;
            }
        }
        let step = self.code.len();
        let index = |(operand, value)| Index {
            step,
            operand,
            value,
            may_vary: AccessChain::new(ctx, def).is_some_and(|chain| {
                let mut steps = chain.steps(ctx);
                steps.any(|it| it.operand == operand && ctx.def_op(it.composite) != Op::TypeStruct)
            }),
            is_carried: ctx.def_block(value).is_some(),
        };
        self.indices.extend(indices.into_iter().map(index));
        self.code.push(def);
        Some(())
    }

    fn carried(&self) -> impl Iterator<Item = Index> + '_ {
        self.indices.iter().copied().filter(|it| it.is_carried)
    }

    /// Whether this fetches what `other` does, given the right indices in a ticket.
    fn covers(&self, other: &Self) -> bool {
        let agree = |(own, other): (&Index, &Index)| own.is_carried || own.value == other.value;
        self.shape == other.shape && self.indices.iter().zip(&other.indices).all(agree)
    }
}

/// Lets tickets carry each index in which more than `most` origins of one shape differ.
fn carry_fixed_indices(origins: &mut [Origin], most: usize) {
    let mut values = FxHashMap::<(Vec<u32>, usize), FxHashSet<Id>>::default();
    for origin in origins.iter() {
        for (position, index) in origin.indices.iter().enumerate() {
            values.entry((origin.shape.clone(), position)).or_default().insert(index.value);
        }
    }
    for Origin { shape, indices, .. } in origins {
        for (position, index) in indices.iter_mut().enumerate() {
            index.is_carried |= index.may_vary && values[&(shape.clone(), position)].len() > most;
        }
    }
}

/// The tickets of one function. Their lanes hold indices, and last the number of the origin.
pub(super) struct Tickets {
    pub(super) ty: Id,
    origins: Vec<Origin>,
    /// For each input that is defined, the number of its origin and the indices to carry.
    issued: FxHashMap<Id, (u32, Vec<Id>)>,
}

impl Tickets {
    /// `None` if some input cannot be fetched again.
    pub(super) fn new(ctx: &mut IrContext, facts: &Facts, web: &Web) -> Option<Self> {
        let defined = web.input_values(ctx).filter(|it| ctx.def_op(*it) != Op::Undef);
        let mut found: Vec<Origin> =
            defined.map(|it| Origin::of(ctx, facts, web, it)).collect::<Option<_>>()?;
        let is_non_uniform = web.holders.iter().any(|it| is_marked_non_uniform(ctx, *it));
        carry_fixed_indices(&mut found, if is_non_uniform { 1 } else { MAX_FIXED_ELEMENTS });
        // An element at a fixed index shares the origin of one at a computed index.
        found.sort_by_key(|it| std::cmp::Reverse(it.carried().count()));
        let (mut origins, mut issued) = (Vec::<Origin>::new(), FxHashMap::default());
        for origin in found {
            let number = origins.iter().position(|it| it.covers(&origin)).unwrap_or(origins.len());
            let model = origins.get(number).unwrap_or(&origin);
            let carried = model.indices.iter().zip(&origin.indices).filter(|(it, _)| it.is_carried);
            issued.insert(
                origin.resource,
                (number as u32, carried.map(|(_, own)| own.value).collect()),
            );
            if number == origins.len() {
                origins.push(Some(origin).filter(|_| number < MAX_ORIGINS)?);
            }
        }
        let lanes =
            origins.first().map_or(0, |it| it.carried().count()) + usize::from(origins.len() > 1);
        let word = ctx.int_type(32, false);
        (lanes <= MAX_LANES).then(|| Self {
            ty: ctx.vector_type(word, lanes.max(1) as u32),
            origins,
            issued,
        })
    }

    /// The inputs of each origin, in the order of their numbers.
    pub(super) fn inputs_by_origin(&self) -> Vec<Vec<Id>> {
        let mut inputs = vec![Vec::new(); self.origins.len()];
        self.issued.iter().for_each(|(input, (number, _))| inputs[*number as usize].push(*input));
        inputs
    }

    /// How many instructions [`Self::fetch`] adds, at most.
    pub(super) fn fetch_size(&self) -> usize {
        self.origins.iter().map(|it| it.code.len()).max().unwrap_or(0) + MAX_LANES
    }

    /// The ticket for `input`, unless that is undefined.
    pub(super) fn issue(&self, ctx: &mut IrContext, input: Id, at: At) -> Option<Id> {
        let ((number, indices), (word, count)) = (self.issued.get(&input)?, ctx.lanes(self.ty));
        let as_word = |index: &Id| match ctx.type_of(*index) == word {
            true => *index,
            false => ctx.emit(at, Op::Bitcast, word, [*index]),
        };
        let mut lanes: Vec<Id> = indices.iter().map(as_word).collect();
        lanes.resize_with(count as usize, || ctx.u32_constant(*number));
        Some(if count == 1 {
            lanes[0]
        } else {
            ctx.emit(at, Op::CompositeConstruct, self.ty, lanes)
        })
    }

    /// The number of the origin on `ticket`.
    pub(super) fn read_origin(&self, ctx: &mut IrContext, ticket: Id, at: At) -> Id {
        self.lane(ctx, ticket, ctx.lanes(self.ty).1 - 1, at)
    }

    fn lane(&self, ctx: &mut IrContext, ticket: Id, lane: u32, at: At) -> Id {
        match ctx.lanes(self.ty) {
            (_, 1) => ticket,
            (word, _) => ctx.emit(at, Op::CompositeExtract, word, words![ticket, lane]),
        }
    }

    /// The resource that `ticket` stands for, given that it has the origin `number`.
    pub(super) fn fetch(
        &self,
        ctx: &mut IrContext,
        number: u32,
        ticket: Id,
        is_non_uniform: bool,
        at: At,
    ) -> Id {
        let origin = &self.origins[number as usize];
        let carried = origin
            .carried()
            .zip(0..)
            .map(|(index, lane)| (index, self.lane(ctx, ticket, lane, at)));
        let carried: Vec<(Index, Id)> = carried.collect();
        let mut copies = FxHashMap::default();
        for (step, &inst) in origin.code.iter().enumerate() {
            let result = ctx.fresh_id();
            copies.insert(ctx.result(inst), result);
            let copy = ctx.copy_inst(inst, at, |id| copies.get(&id).copied().unwrap_or(id));
            ctx.clone_decorations(ctx.result(inst), result, |_| true);
            for (index, value) in carried.iter().filter(|it| it.0.step == step) {
                ctx.set_operand(copy, index.operand, *value);
            }
            if is_non_uniform && !carried.is_empty() {
                ctx.decorate(result, Decoration::NonUniform, &[]);
            }
        }
        copies.get(&origin.resource).copied().unwrap_or(origin.resource)
    }
}
