//! Scalar replacement: a local struct or array becomes one variable for each part.
//!
//! A copy of the whole becomes a copy of each part. Where that would be most of the result, the
//! variable is left to be promoted whole, and [`split_values`](super::split_values) takes over.

use crate::analysis::Facts;
use crate::analysis::legality::{is_plain, may_reshape};
use crate::edit::memory_operands::split_copy;
use crate::edit::values::{new_local, replace_value};
use crate::edit::variable_info::{declarations, declare_part};
use crate::engine::budget;
use crate::limits::{FREE_EXPANSION, MAX_COPIED_PARTS};
use rustc_hash::{FxHashMap, FxHashSet};
use spirv_opt_core::operand::POINTER;
use spirv_opt_core::{At, Decoration, Id, Inst, IrContext, Op, Use, View, words};

/// Which of the variables that are only indexed by constants to split.
#[derive(Clone, Copy)]
pub(crate) enum Splitting {
    /// Those whose parts are used separately, of any size, unless they are mostly copied whole.
    WhereUseful,
    /// All that have at most this many parts.
    UpTo(u32),
}

/// Returns whether any variable of `function` was split.
pub(crate) fn split_variables(
    ctx: &mut IrContext,
    facts: &Facts,
    function: Id,
    which: Splitting,
) -> bool {
    let revision = ctx.revision();
    let max_parts = if let Splitting::UpTo(limit) = which { limit } else { u32::MAX };
    let mut pending = locals_and_families(ctx, function);
    let mut relaxed_members = FxHashMap::default();
    while let Some((variable, family)) = pending.pop() {
        expand_copies(ctx, variable);
        let ty = ctx.pointee_of(variable);
        if let Some(count) = ctx
            .part_count(ty)
            .filter(|count| is_aggregate(ctx, ty) && (1..=max_parts).contains(count))
            && let Some(traffic) = splittable_traffic(ctx, facts, variable, count, which)
            && pay_for_copies(ctx, facts, ty, [traffic, family], which)
        {
            let mut split = Split {
                function,
                variable,
                ty,
                count,
                relaxed: relaxed_members.entry(ty).or_insert_with(|| relaxed_members_of(ctx, ty)),
                parts: FxHashMap::default(),
                made: Vec::new(),
            };
            split.run(ctx);
            pending.extend(split.made.into_iter().map(|part| (part, family)));
        }
    }
    ctx.revision() != revision
}

pub(super) fn is_aggregate(ctx: &IrContext, ty: Id) -> bool {
    matches!(ctx.def_op(ty), Op::TypeStruct | Op::TypeArray)
}

/// How often variables are accessed, and how many of those accesses copy all of one.
#[derive(Clone, Copy, Default)]
struct Traffic {
    accesses: usize,
    copies: usize,
}

impl Traffic {
    fn add(&mut self, ctx: &IrContext, access: Inst) {
        let is_extract = |place: Use| ctx.op(place.inst) == Op::CompositeExtract;
        self.accesses += 1;
        self.copies += usize::from(match ctx.op(access) {
            Op::Load => !ctx.strong_uses(ctx.result(access)).all(is_extract),
            op => matches!(op, Op::Store | Op::CopyMemory),
        });
    }

    /// By how many loads and stores copying `parts` one by one would outweigh the accesses.
    fn excess(self, parts: usize) -> usize {
        self.copies.saturating_mul(parts).saturating_sub(FREE_EXPANSION * self.accesses)
    }
}

/// Each local of `function`, with the traffic of all those of its type. They are split or left
/// together, since a copy between a whole variable and a split one is the worst of both.
fn locals_and_families(ctx: &IrContext, function: Id) -> Vec<(Id, Traffic)> {
    let mut families = FxHashMap::<Id, Traffic>::default();
    for variable in ctx.local_variables(function) {
        let ty = ctx.pointee_of(variable);
        if is_aggregate(ctx, ty) {
            let family = families.entry(ty).or_default();
            ctx.strong_uses(variable).for_each(|place| family.add(ctx, place.inst));
        }
    }
    let family = |variable| families.get(&ctx.pointee_of(variable)).copied().unwrap_or_default();
    ctx.local_variables(function).map(|variable| (variable, family(variable))).collect()
}

/// Decides whether the copies of a variable of type `ty` are worth splitting. Only where that
/// is demanded may they outweigh its accesses, and then the budget pays.
fn pay_for_copies(
    ctx: &mut IrContext,
    facts: &Facts,
    ty: Id,
    [own, family]: [Traffic; 2],
    which: Splitting,
) -> bool {
    let parts = ctx.part_count(ty).unwrap_or(0) as usize;
    let fits = own.copies == 0 || parts <= MAX_COPIED_PARTS;
    if matches!(which, Splitting::UpTo(_)) || !facts.is_plain_data(ctx, ty) {
        let price = if fits { own.excess(parts) } else { usize::MAX };
        budget::spend(ctx, price, "variables were not split")
    } else if !fits || (own.copies > 0 && own.excess(parts).max(family.excess(parts)) > 0) {
        log::debug!("a variable of type {ty} stays whole: it is mostly copied");
        false
    } else {
        true
    }
}

fn relaxed_members_of(ctx: &IrContext, ty: Id) -> FxHashSet<u32> {
    ctx.decorations_of_kind(ty, Decoration::RelaxedPrecision).filter_map(|it| it.member).collect()
}

/// Turns each `OpCopyMemory` to or from `variable` into a load and a store.
fn expand_copies(ctx: &mut IrContext, variable: Id) {
    let ty = ctx.pointee_of(variable);
    let is_simple_copy = |inst: &Inst| {
        matches!(ctx.view(*inst), View::CopyMemory { target, source, .. }
            if ctx.pointee_of(target) == ty && ctx.pointee_of(source) == ty)
    };
    for copy in ctx.uses(variable).map(|it| it.inst).filter(is_simple_copy).collect::<Vec<_>>() {
        split_copy(ctx, copy, ty);
    }
}

/// The traffic of `variable`, if it can be split into its `count` parts and there is a use in that.
fn splittable_traffic(
    ctx: &IrContext,
    facts: &Facts,
    variable: Id,
    count: u32,
    which: Splitting,
) -> Option<Traffic> {
    let (mut traffic, mut is_taken_apart) =
        (Traffic::default(), matches!(which, Splitting::UpTo(_)));
    for place in ctx.strong_uses(variable) {
        traffic.add(ctx, place.inst);
        match ctx.view(place.inst) {
            _ if place.operand != Some(POINTER) => return None,
            View::Load { access, .. } if is_plain(access) => {
                let mut users = ctx.strong_uses(ctx.result(place.inst));
                is_taken_apart |= users.any(|it| ctx.op(it.inst) == Op::CompositeExtract);
            }
            View::Store { access, .. } if is_plain(access) => {}
            View::AccessChain { indices: [first, ..], .. }
                if ctx.constant_u32(Id::new(*first)).is_some_and(|index| index < count) =>
            {
                is_taken_apart = true;
            }
            _ => return None,
        }
    }
    let has_divisible_initializer = match ctx.view_def(variable) {
        View::Variable { initializer: Some(value), .. } => {
            matches!(
                ctx.def_op(value),
                Op::ConstantComposite | Op::SpecConstantComposite | Op::ConstantNull | Op::Undef
            )
        }
        _ => true,
    };
    // A struct that holds handles has to come apart for the module to be legal.
    let is_useful = is_taken_apart || !facts.is_plain_data(ctx, ctx.pointee_of(variable));
    (is_useful && has_divisible_initializer && may_reshape(ctx, facts, variable)).then_some(traffic)
}

struct Split<'a> {
    function: Id,
    variable: Id,
    ty: Id,
    count: u32,
    /// The members that are `RelaxedPrecision`.
    relaxed: &'a FxHashSet<u32>,
    /// Made on first use: a large array may have only a few elements that matter.
    parts: FxHashMap<u32, Id>,
    made: Vec<Id>,
}

impl Split<'_> {
    fn run(&mut self, ctx: &mut IrContext) {
        let mut users: Vec<Inst> = ctx.strong_uses(self.variable).map(|it| it.inst).collect();
        // Stores go last, when it is known which parts are read.
        users.sort_unstable_by_key(|inst| (ctx.op(*inst) == Op::Store, *inst));
        for user in users {
            match ctx.view(user) {
                View::Store { value, .. } => self.store_parts(ctx, user, value),
                View::AccessChain { indices: [first, rest @ ..], .. } => {
                    let (index, rest) =
                        (ctx.constant_u32(Id::new(*first)).unwrap_or(0), rest.to_vec());
                    let part = self.part(ctx, index);
                    if rest.is_empty() {
                        ctx.replace_def(ctx.result(user), part);
                    } else {
                        ctx.rewrite(user, ctx.op(user), [part.get()].into_iter().chain(rest));
                    }
                }
                _ => self.load_parts(ctx, user),
            }
        }
        for declaration in declarations(ctx, self.variable) {
            self.used_parts()
                .into_iter()
                .for_each(|(index, part)| declare_part(ctx, declaration, part, index));
        }
        ctx.kill_def(self.variable);
    }

    fn used_parts(&self) -> Vec<(u32, Id)> {
        let mut parts: Vec<(u32, Id)> =
            self.parts.iter().map(|(index, part)| (*index, *part)).collect();
        parts.sort_unstable();
        parts
    }

    fn part(&mut self, ctx: &mut IrContext, index: u32) -> Id {
        if let Some(part) = self.parts.get(&index) {
            return *part;
        }
        let ty = ctx.part_type(self.ty, index);
        let initializer = match ctx.view_def(self.variable) {
            View::Variable { initializer: Some(whole), .. } => match ctx.def_op(whole) {
                Op::ConstantNull => Some(ctx.null_constant(ty)),
                _ => ctx.def_operands(whole).get(index as usize).map(|part| Id::new(*part)),
            },
            _ => None,
        };
        // A constant may have an undefined part, but that is no initializer.
        let initializer = initializer.filter(|value| ctx.def_op(*value) != Op::Undef);
        let part = new_local(ctx, self.function, ty, initializer);
        let is_inherited =
            |kind| matches!(kind, Decoration::RelaxedPrecision | Decoration::Alignment);
        ctx.clone_decorations(self.variable, part, |it| is_inherited(it.kind));
        if self.relaxed.contains(&index) {
            ctx.decorate(part, Decoration::RelaxedPrecision, &[]);
        }
        self.parts.insert(index, part);
        self.made.push(part);
        part
    }

    fn load_part(&mut self, ctx: &mut IrContext, load: Inst, index: u32) -> Id {
        let part = self.part(ctx, index);
        let value = ctx.emit(At::Before(load), Op::Load, ctx.part_type(self.ty, index), [part]);
        ctx.clone_decorations(ctx.result(load), value, |it| it.kind == Decoration::NonUniform);
        value
    }

    /// Extracts from the loaded value load their part alone. Any other use gets all of them.
    fn load_parts(&mut self, ctx: &mut IrContext, load: Inst) {
        let whole = ctx.result(load);
        for user in ctx.users(whole) {
            if let View::Extract { path: [index, rest @ ..], .. } = ctx.view(user) {
                let (index, rest) = (*index, rest.to_vec());
                let value = self.load_part(ctx, load, index);
                if rest.is_empty() {
                    replace_value(ctx, user, value);
                } else {
                    ctx.rewrite(user, Op::CompositeExtract, [value.get()].into_iter().chain(rest));
                }
            }
        }
        if ctx.is_unused(whole) {
            return ctx.kill_inst(load);
        }
        let values: Vec<Id> =
            (0..self.count).map(|index| self.load_part(ctx, load, index)).collect();
        ctx.rewrite(load, Op::CompositeConstruct, values);
    }

    fn store_parts(&self, ctx: &mut IrContext, store: Inst, whole: Id) {
        for (index, part) in self.used_parts() {
            let value = match ctx.view_def(whole) {
                View::Construct { parts } if parts.len() == self.count as usize => {
                    Id::new(parts[index as usize])
                }
                _ => ctx.emit(
                    At::Before(store),
                    Op::CompositeExtract,
                    ctx.pointee_of(part),
                    words![whole, index],
                ),
            };
            ctx.insert(At::Before(store), Op::Store, [part, value]);
        }
        ctx.kill_inst(store);
    }
}
