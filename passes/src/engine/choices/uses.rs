//! The uses of chosen resources, each of which fetches its resources again.

use super::origins::Tickets;
use super::web::{Web, is_marked_non_uniform};
use crate::analysis::Facts;
use crate::analysis::derived::{Derived, steps_to};
use crate::analysis::facts::Contents;
use crate::analysis::legality::{Behavior, behavior, may_repeat};
use crate::edit::blocks::{branch, isolate_loop_header, split_before};
use crate::edit::values::NO_OPERANDS;
use crate::limits::MAX_CHOICES;
use rustc_hash::{FxHashMap, FxHashSet};
use spirv_opt_core::grammar::SelectionControl;
use spirv_opt_core::{At, Decoration, Id, Inst, IrContext, Op, Type, words};

/// A holder whose resource is used.
#[derive(Clone)]
struct Choice {
    holder: Id,
    /// The origins that the resource may have.
    origins: Vec<u32>,
    is_non_uniform: bool,
}

/// An instruction that takes resources, or pointers into them, and gives plain data or nothing.
struct Consumer {
    inst: Inst,
    /// The steps from the holders to it, and then itself.
    code: Vec<Inst>,
    choices: Vec<Choice>,
    is_non_uniform: bool,
}

pub(super) struct Uses {
    /// Last first, so that splitting a block moves each instruction only once.
    consumers: Vec<Consumer>,
    steps: FxHashSet<Id>,
    /// About how many instructions [`Uses::fetch_again`] adds.
    pub(super) size: usize,
}

fn is_non_uniform(ctx: &IrContext, id: Id) -> bool {
    ctx.has_decoration(id, Decoration::NonUniform)
}

impl Choice {
    /// That of each output of `web`, unless one can hold no resource at all.
    fn all(ctx: &IrContext, web: &Web, tickets: &Tickets) -> Option<FxHashMap<Id, Self>> {
        let marked = web.holders_and_inputs(ctx).filter(|it| is_marked_non_uniform(ctx, *it));
        let non_uniform = web.downstream(marked.collect());
        let without_origins = |&holder: &Id| {
            let is_non_uniform = non_uniform.contains(&holder);
            (holder, Self { holder, origins: Vec::new(), is_non_uniform })
        };
        let mut choices: FxHashMap<Id, Self> = web.outputs.iter().map(without_origins).collect();
        for (inputs, origin) in tickets.inputs_by_origin().into_iter().zip(0..) {
            // A struct holds resources of several types.
            let ty = ctx.type_of(*inputs.first()?);
            for holder in web.downstream(inputs).into_iter().filter(|it| ctx.type_of(*it) == ty) {
                choices.entry(holder).and_modify(|it| it.origins.push(origin));
            }
        }
        choices.values().all(|it| !it.origins.is_empty()).then_some(choices)
    }
}

impl Uses {
    /// `None` if some use cannot be repeated for each origin.
    pub(super) fn find(
        ctx: &mut IrContext,
        facts: &Facts,
        function: Id,
        web: &Web,
        tickets: &Tickets,
    ) -> Option<Self> {
        let choices = Choice::all(ctx, web, tickets)?;
        let is_resource = |ty: Id| {
            facts.contents(ctx, ty).intersects(Contents::HANDLE | Contents::LOGICAL_POINTER)
        };
        let users = web.outputs.iter().flat_map(|it| ctx.strong_uses(*it)).map(|it| it.inst);
        let derived =
            Derived::trace(ctx, facts, users.filter(|it| !web.is_internal(ctx, *it)), is_resource)
                .ok()?;
        derived
            .steps
            .iter()
            .all(|it| ctx.def(*it).is_some_and(|def| may_repeat(ctx, facts, def)))
            .then_some(())?;

        let (mut consumers, mut size) = (Vec::new(), 0usize);
        for inst in ctx.body(function).filter(|it| derived.consumers.binary_search(it).is_ok()) {
            let consumer = Consumer::new(ctx, facts, inst, &derived.steps, &choices)?;
            let cases = consumer
                .choices
                .iter()
                .fold(1usize, |all, it| all.saturating_mul(it.origins.len()));
            let case_size = consumer.code.len() + consumer.choices.len() * tickets.fetch_size();
            size = size.saturating_add(cases.saturating_mul(case_size));
            consumers.push(consumer);
        }
        consumers.reverse();
        let can_split = |it: &Consumer| {
            ctx.block_of(it.inst).is_some_and(|block| isolate_loop_header(ctx, block))
        };
        consumers.iter().all(can_split).then_some(Self { consumers, steps: derived.steps, size })
    }

    /// Makes these uses take the holders for the tickets that they have become.
    pub(super) fn fetch_again(self, ctx: &mut IrContext, tickets: &Tickets) {
        for consumer in &self.consumers {
            let Some(head) = ctx.block_of(consumer.inst) else { continue };
            let rest = split_before(ctx, consumer.inst);
            ctx.terminator(head).into_iter().for_each(|it| ctx.kill_inst(it));
            let next_block = ctx.def(rest).map_or(At::End(head), At::Before);
            let mut cases = Cases { ctx, tickets, consumer, next_block, origins: Vec::new() };
            let [result, end] = cases.fill(head);
            branch(ctx, end, rest);
            match result.some() {
                Some(result) => ctx.replace_def(ctx.result(consumer.inst), result),
                None => ctx.kill_inst(consumer.inst),
            }
        }
        let mut steps: Vec<Id> = self.steps.into_iter().collect();
        steps.sort_unstable();
        steps.into_iter().for_each(|step| _ = ctx.kill_def(step));
    }
}

impl Consumer {
    fn new(
        ctx: &IrContext,
        facts: &Facts,
        inst: Inst,
        steps: &FxHashSet<Id>,
        all: &FxHashMap<Id, Choice>,
    ) -> Option<Self> {
        let code = steps_to(ctx, inst, steps);
        let mut choices: Vec<Choice> = code
            .iter()
            .flat_map(|it| ctx.id_operands(*it))
            .filter_map(|it| all.get(&it).cloned())
            .collect();
        choices.sort_unstable_by_key(|it| it.holder);
        choices.dedup_by_key(|it| it.holder);
        let is_non_uniform = choices.iter().any(|it| it.is_non_uniform)
            || code
                .iter()
                .any(|it| steps.contains(&ctx.result(*it)) && is_non_uniform(ctx, ctx.result(*it)));
        let must_not_branch =
            facts.contents(ctx, ctx.result_type(inst)).contains(Contents::STORAGE_ONLY)
                || (is_non_uniform && behavior(ctx, facts, inst).contains(Behavior::CONVERGENT));
        let is_possible = choices.len() <= MAX_CHOICES
            && (!must_not_branch || choices.iter().all(|it| it.origins.len() == 1));
        is_possible.then_some(Self { inst, code, choices, is_non_uniform })
    }
}

/// Writes a consumer once for each combination of origins.
struct Cases<'a> {
    ctx: &'a mut IrContext,
    tickets: &'a Tickets,
    consumer: &'a Consumer,
    next_block: At,
    /// The origins of the first choices, in the case that is being written.
    origins: Vec<u32>,
}

impl Cases<'_> {
    /// Goes on in the unterminated `block`. Returns the result, if any, and the block that has it.
    fn fill(&mut self, block: Id) -> [Id; 2] {
        let Some(choice) = self.consumer.choices.get(self.origins.len()) else {
            return [self.copy_code(At::End(block)), block];
        };
        if let [only] = choice.origins[..] {
            return self.fill_case(block, only);
        }
        let selector = self.tickets.read_origin(self.ctx, choice.holder, At::End(block));
        let (mut switch, mut results) = (words![selector].to_vec(), Vec::new());
        for &origin in &choice.origins {
            let case = self.new_block();
            // The first is the default.
            switch.extend((!results.is_empty()).then_some(origin).into_iter().chain([case.get()]));
            results.push(self.fill_case(case, origin));
        }
        let (merge, model) = (self.new_block(), self.consumer.inst);
        let ctx = &mut *self.ctx;
        ctx.insert(At::End(block), Op::SelectionMerge, words![merge, SelectionControl::None]);
        ctx.insert(At::End(block), Op::Switch, switch);
        results.iter().for_each(|[_, end]| _ = branch(ctx, *end, merge));
        let ty = ctx.result_type(model);
        if ty == Id::NONE || ctx.ty(ty) == Type::Void {
            return [Id::NONE, merge];
        }
        let joined = ctx.emit(At::End(merge), Op::Phi, ty, results.concat());
        let is_inherited =
            |kind| matches!(kind, Decoration::RelaxedPrecision | Decoration::NonUniform);
        ctx.clone_decorations(ctx.result(model), joined, |it| is_inherited(it.kind));
        [joined, merge]
    }

    fn fill_case(&mut self, block: Id, origin: u32) -> [Id; 2] {
        self.origins.push(origin);
        let filled = self.fill(block);
        self.origins.pop();
        filled
    }

    fn new_block(&mut self) -> Id {
        self.ctx.emit(self.next_block, Op::Label, Id::NONE, NO_OPERANDS)
    }

    fn copy_code(&mut self, at: At) -> Id {
        let (ctx, consumer) = (&mut *self.ctx, self.consumer);
        let fetch = |(choice, origin): (&Choice, &u32)| {
            (
                choice.holder,
                self.tickets.fetch(ctx, *origin, choice.holder, consumer.is_non_uniform, at),
            )
        };
        let mut copies: FxHashMap<Id, Id> =
            consumer.choices.iter().zip(&self.origins).map(fetch).collect();
        for &inst in &consumer.code {
            copies.extend(ctx.result(inst).some().map(|result| (result, ctx.fresh_id())));
            let copy = ctx.copy_inst(inst, at, |id| copies.get(&id).copied().unwrap_or(id));
            ctx.clone_decorations(ctx.result(inst), ctx.result(copy), |_| true);
            if inst != consumer.inst
                && ctx.id_operands(copy).take(2).any(|it| is_non_uniform(ctx, it))
            {
                ctx.decorate(ctx.result(copy), Decoration::NonUniform, &[]);
            }
        }
        copies.get(&ctx.result(consumer.inst)).copied().unwrap_or(Id::NONE)
    }
}
