//! The variables and values through which resources only pass, and their change to tickets.

use super::origins::Tickets;
use crate::analysis::Facts;
use crate::analysis::legality::{may_repeat, may_reshape};
use crate::analysis::pointers::{Accesses, root};
use crate::analysis::types::has_few_parts;
use crate::edit::builder::Builder;
use crate::edit::logical_copy::copy_part_by_part;
use crate::limits::MAX_CHOSEN_PARTS;
use rustc_hash::{FxHashMap, FxHashSet};
use spirv_opt_core::operand::STORED_VALUE;
use spirv_opt_core::{
    At, Decoration, Id, IdSet, Inst, IrContext, Op, Section, StorageClass, Type, View, words,
};

/// The most levels of arrays and structs around a resource.
const MAX_DEPTH: usize = 16;

/// The *holders* of one function: local variables of resources, the pointers into them, and the
/// values that are read from them or that choose, gather or copy resources.
#[derive(Default)]
pub(super) struct Web {
    pub(super) holders: Vec<Id>,
    is_holder: IdSet,
    /// The holders that point to resources rather than are some.
    is_place: IdSet,
    /// The holders to which each holder or input hands its resources.
    receivers: FxHashMap<Id, Vec<Id>>,
    /// The operands that bring in a resource from elsewhere.
    inputs: Vec<(Inst, usize)>,
    /// The holders of one resource that something else than a holder uses.
    pub(super) outputs: Vec<Id>,
}

/// Whether `op` hands on the resources in its operands.
fn passes_on(op: Op) -> bool {
    matches!(
        op,
        Op::Phi
            | Op::Select
            | Op::CopyObject
            | Op::CompositeConstruct
            | Op::CompositeInsert
            | Op::CompositeExtract
    )
}

/// Front ends mark the resource, the pointer that it is loaded through, or an index of that.
pub(super) fn is_marked_non_uniform(ctx: &IrContext, resource: Id) -> bool {
    let around =
        |id: Id| [id].into_iter().chain(ctx.def(id).into_iter().flat_map(|it| ctx.id_operands(it)));
    around(resource).flat_map(around).any(|it| ctx.has_decoration(it, Decoration::NonUniform))
}

pub(super) fn is_aggregate(ctx: &IrContext, ty: Id) -> bool {
    matches!(ctx.ty(ty), Type::Array { .. } | Type::RuntimeArray { .. } | Type::Struct { .. })
}

impl Web {
    /// The holders that Vulkan forbids.
    pub(super) fn seeds<'a>(
        ctx: &'a IrContext,
        facts: &'a Facts,
        function: Id,
    ) -> impl Iterator<Item = Id> + 'a {
        let is_seed = move |inst: &Inst| match ctx.op(*inst) {
            Op::Variable => facts.must_be_static(ctx, ctx.pointee_of(ctx.result(*inst))),
            Op::Phi | Op::Select => facts.must_be_static(ctx, ctx.result_type(*inst)),
            _ => false,
        };
        ctx.body(function).filter(is_seed).map(|inst| ctx.result(inst))
    }

    /// `None` if a holder is used in a way that a ticket cannot be.
    pub(super) fn find(ctx: &mut IrContext, facts: &Facts, function: Id) -> Option<Self> {
        let mut web = Self::default();
        for seed in Self::seeds(ctx, facts, function).collect::<Vec<_>>() {
            web.add(seed);
            if ctx.def_op(seed) == Op::Variable {
                web.is_place.insert(seed);
            }
        }
        let mut next = 0;
        while let Some(&holder) = web.holders.get(next) {
            match ctx.view_def(holder) {
                View::Variable { initializer: None, .. } if may_reshape(ctx, facts, holder) => {
                    web.follow_variable(ctx, facts, holder)?
                }
                View::Variable { .. } => return None,
                _ if web.is_place.contains(holder) => {}
                _ => web.follow_value(ctx, facts, holder)?,
            }
            next += 1;
        }
        web.inputs.retain(|(inst, operand)| !web.is_holder.contains(ctx.id_at(*inst, *operand)));
        Some(web)
    }

    pub(super) fn holds(&self, id: Id) -> bool {
        self.is_holder.contains(id)
    }

    /// Whether `user` of a holder only passes its resources on, or takes the data beside them.
    pub(super) fn is_internal(&self, ctx: &IrContext, user: Inst) -> bool {
        self.holds(ctx.result(user))
            || ctx.op(user) == Op::CompositeExtract
            || matches!(ctx.view(user), View::Store { pointer, .. } if self.is_place.contains(pointer))
    }

    /// The resources that come from elsewhere, once for each operand that brings one in.
    pub(super) fn input_values(&self, ctx: &IrContext) -> impl Iterator<Item = Id> {
        self.inputs.iter().map(|(inst, operand)| ctx.id_at(*inst, *operand))
    }

    pub(super) fn holders_and_inputs(&self, ctx: &IrContext) -> impl Iterator<Item = Id> {
        self.holders.iter().copied().chain(self.input_values(ctx))
    }

    /// `sources`, and the holders that their resources may get to.
    pub(super) fn downstream(&self, mut sources: Vec<Id>) -> FxHashSet<Id> {
        let mut reached = FxHashSet::default();
        while let Some(id) = sources.pop() {
            if reached.insert(id) {
                sources.extend(self.receivers.get(&id).into_iter().flatten());
            }
        }
        reached
    }

    fn add(&mut self, id: Id) {
        if !self.holds(id) {
            self.is_holder.insert(id);
            self.holders.push(id);
        }
    }

    fn follow_variable(&mut self, ctx: &mut IrContext, facts: &Facts, variable: Id) -> Option<()> {
        let accesses = Accesses::of(ctx, variable)?;
        let reaches_resource =
            |ctx: &IrContext, pointer: Id| facts.must_be_static(ctx, ctx.pointee_of(pointer));
        for chain in
            accesses.chains.iter().map(|it| ctx.result(*it)).filter(|it| reaches_resource(ctx, *it))
        {
            self.add(chain);
            self.is_place.insert(chain);
        }
        for load in accesses.loads.into_iter().filter(|it| reaches_resource(ctx, ctx.pointer(*it)))
        {
            self.add(ctx.result(load));
            self.receivers.entry(variable).or_default().push(ctx.result(load));
        }
        for store in accesses.stores {
            let [pointer, value] = ctx.ids(store);
            if reaches_resource(ctx, pointer) {
                (ctx.pointee_of(pointer) == ctx.type_of(value)).then_some(())?;
                self.follow_operand(ctx, facts, variable, store, STORED_VALUE)?;
            }
        }
        Some(())
    }

    fn follow_value(&mut self, ctx: &mut IrContext, facts: &Facts, value: Id) -> Option<()> {
        let def = ctx.def(value)?;
        for operand in
            (0..ctx.operands(def).len()).filter(|_| passes_on(ctx.op(def))).collect::<Vec<_>>()
        {
            let ty = ctx.type_of(ctx.id_at(def, operand));
            if ctx.id_mask(def)[operand] && ty != Id::NONE && facts.must_be_static(ctx, ty) {
                let is_whole = matches!(ctx.op(def), Op::Phi | Op::Select | Op::CopyObject);
                (!is_whole || ty == ctx.result_type(def)).then_some(())?;
                self.follow_operand(ctx, facts, value, def, operand)?;
            }
        }
        let mut is_output = false;
        for user in ctx.strong_uses(value).map(|it| it.inst) {
            match ctx.view(user) {
                _ if passes_on(ctx.op(user))
                    && facts.must_be_static(ctx, ctx.result_type(user)) =>
                {
                    self.add(ctx.result(user))
                }
                View::Extract { .. } => {}
                View::Store { pointer, value: stored, .. } if stored == value => {
                    self.is_place.contains(root(ctx, pointer)).then_some(())?
                }
                _ if is_aggregate(ctx, ctx.type_of(value)) => return None,
                _ => is_output = true,
            }
        }
        self.outputs.extend(is_output.then_some(value));
        Some(())
    }

    /// Notes that `operand` of `inst` brings resources to `holder`.
    fn follow_operand(
        &mut self,
        ctx: &mut IrContext,
        facts: &Facts,
        holder: Id,
        inst: Inst,
        operand: usize,
    ) -> Option<()> {
        let source = ctx.id_at(inst, operand);
        let def = ctx.def(source).filter(|_| !self.is_place.contains(source))?;
        if ctx.op(def) == Op::Load
            && is_aggregate(ctx, ctx.result_type(def))
            && may_repeat(ctx, facts, def)
        {
            load_parts(ctx, facts, def)?;
        } else if ctx.op(def) == Op::CopyLogical {
            copy_part_by_part(ctx, def);
        }
        if passes_on(ctx.op(def)) {
            self.add(source);
        }
        self.receivers.entry(source).or_default().push(holder);
        self.inputs.push((inst, operand));
        Some(())
    }

    /// The type that stands for that of each holder and input, with a `ticket` in place of each resource.
    pub(super) fn ticket_types(
        &self,
        ctx: &mut IrContext,
        facts: &Facts,
        ticket: Id,
    ) -> Option<FxHashMap<Id, Id>> {
        let ids: Vec<Id> = self.holders_and_inputs(ctx).collect();
        let mut types = TicketTypes { ctx, facts, ticket, known: FxHashMap::default() };
        let new_type = |id: Id| {
            if !self.is_place.contains(id) {
                return Some((id, types.of(types.ctx.type_of(id), 0)?));
            }
            let pointee = types.of(types.ctx.pointee_of(id), 0)?;
            Some((id, types.ctx.pointer_type(StorageClass::Function, pointee)))
        };
        ids.into_iter().map(new_type).collect()
    }

    /// Gives the holders their new `types`, and the inputs their tickets.
    pub(super) fn hold_tickets(
        &self,
        ctx: &mut IrContext,
        types: &FxHashMap<Id, Id>,
        tickets: &Tickets,
    ) {
        for &holder in &self.holders {
            // A debugger would show the ticket as the resource.
            let descriptions = ctx
                .uses(holder)
                .filter(|it| ctx.is_weak_use(*it) && ctx.block_of(it.inst).is_some());
            descriptions.collect::<Vec<_>>().into_iter().for_each(|it| ctx.kill_inst(it.inst));
            ctx.remove_decorations(holder, |it| it.kind != Decoration::NonUniform);
            ctx.def(holder).into_iter().for_each(|def| ctx.set_result_type(def, types[&holder]));
        }
        for &(inst, operand) in &self.inputs {
            let input = ctx.id_at(inst, operand);
            let at = match ctx.op(inst) {
                Op::Phi => ctx.block_end(ctx.id_at(inst, operand + 1)),
                _ => At::Before(inst),
            };
            let ticket = tickets.issue(ctx, input, at).unwrap_or_else(|| ctx.undef(types[&input]));
            ctx.set_operand(inst, operand, ticket);
        }
        for &holder in &self.holders {
            if let (Some(def), View::Select { condition, if_true, if_false }) =
                (ctx.def(holder), ctx.view_def(holder))
            {
                // A ticket may be a vector, for which older versions need a vector of conditions.
                let chosen = Builder::before(ctx, def).select(condition, if_true, if_false);
                ctx.rewrite(def, Op::CopyObject, [chosen]);
            }
        }
    }
}

struct TicketTypes<'a> {
    ctx: &'a mut IrContext,
    facts: &'a Facts,
    ticket: Id,
    known: FxHashMap<Id, Id>,
}

impl TicketTypes<'_> {
    fn of(&mut self, ty: Id, depth: usize) -> Option<Id> {
        if !self.facts.must_be_static(self.ctx, ty) {
            return Some(ty);
        } else if let Some(known) = self.known.get(&ty) {
            return Some(*known);
        }
        let new = match self.ctx.ty(ty) {
            Type::Array { element, length } if depth < MAX_DEPTH => {
                let element = self.of(element, depth + 1)?;
                self.ctx.intern(Op::TypeArray, Id::NONE, &words![element, length])
            }
            Type::Struct { members } if depth < MAX_DEPTH => {
                let members: Vec<Id> = members.iter().copied().map(Id::new).collect();
                let members: Option<Vec<Id>> =
                    members.into_iter().map(|it| self.of(it, depth + 1)).collect();
                self.ctx.emit(At::Section(Section::Globals), Op::TypeStruct, Id::NONE, members?)
            }
            _ if is_aggregate(self.ctx, ty) => return None,
            _ => self.ticket,
        };
        self.known.insert(ty, new);
        Some(new)
    }
}

/// Turns the load of an array or struct of resources into a construct from a load of each part.
fn load_parts(ctx: &mut IrContext, facts: &Facts, load: Inst) -> Option<()> {
    let (whole, ty, at) = (ctx.pointer(load), ctx.result_type(load), At::Before(load));
    has_few_parts(ctx, ty, MAX_CHOSEN_PARTS, |it| facts.must_be_static(ctx, it)).then_some(())?;
    let (class, count) = (ctx.storage_class_of(whole)?, ctx.part_count(ty)?);
    let load_part = |index: u32| {
        let part = ctx.part_type(ty, index);
        let (pointer_type, index) = (ctx.pointer_type(class, part), ctx.u32_constant(index));
        let pointer = ctx.emit(at, Op::AccessChain, pointer_type, [whole, index]);
        ctx.emit(at, Op::Load, part, [pointer])
    };
    let parts: Vec<Id> = (0..count).map(load_part).collect();
    ctx.rewrite(load, Op::CompositeConstruct, parts);
    Some(())
}
