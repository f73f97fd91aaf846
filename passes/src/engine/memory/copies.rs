//! Removes local arrays and structs that only ever hold a copy of something that never changes.

use super::kill_rest;
use crate::analysis::Facts;
use crate::analysis::legality::{
    leaves_loop, may_repeat, may_reshape, may_resize_load, needs_uniform_index, picks_descriptor,
};
use crate::analysis::pointers::{Accesses, Path, literal_path, path};
use crate::analysis::portability::{may_read_in_place, may_show_early};
use crate::analysis::types::peel_arrays;
use crate::edit::logical_copy::{can_copy_logically, copy_logically, copy_part_by_part};
use crate::engine::fold::fold;
use rustc_hash::FxHashMap;
use spirv_opt_core::operand::POINTER;
use spirv_opt_core::{At, Decoration, Id, Inst, IrContext, Op, StorageClass, View};
use std::cell::OnceCell;

/// How deep a value that is rebuilt part by part is traced.
const MAX_TRACED_DEPTH: u32 = 8;

/// The most elements that one `OpCompositeConstruct` can list.
const MAX_ELEMENTS: usize = 65_532;

/// The order of the instructions that a function had when that was first asked for.
struct Order {
    function: Id,
    positions: OnceCell<FxHashMap<Inst, usize>>,
}

impl Order {
    fn position(&self, ctx: &IrContext, inst: Inst) -> Option<usize> {
        self.positions
            .get_or_init(|| ctx.body(self.function).zip(0..).collect())
            .get(&inst)
            .copied()
    }

    /// Whether `first` has always run when `second` does.
    fn dominates(&self, ctx: &IrContext, first: Inst, second: Inst) -> bool {
        let cfg = ctx.cfg(self.function);
        match [first, second].map(|inst| cfg.block(ctx.block_of(inst)?)) {
            [Some(from), Some(to)] if from != to => {
                ctx.dominators(self.function).dominates(from, to)
            }
            [Some(_), Some(_)] => self.position(ctx, first) < self.position(ctx, second),
            _ => false,
        }
    }
}

/// Returns whether it changed anything, in which case another run may find more.
pub(crate) fn propagate_array_copies(ctx: &mut IrContext, facts: &Facts, function: Id) -> bool {
    let revision = ctx.revision();
    let mut tables = FxHashMap::<Id, Id>::default();
    let order = Order { function, positions: OnceCell::new() };
    for variable in ctx.local_variables(function).collect::<Vec<_>>() {
        let accesses = Accesses::with_texel_pointers(ctx, variable);
        let Some(accesses) = accesses.filter(|_| may_reshape(ctx, facts, variable)) else {
            continue;
        };
        if accesses.loads.is_empty() && accesses.texel_pointers.is_empty() {
            kill_rest(ctx, &accesses);
            continue;
        }
        if store_elements_at_once(ctx, facts, variable, &accesses, &order).is_some() {
            continue;
        }
        let View::Variable { initializer, .. } = ctx.view_def(variable) else { continue };
        let mut values = accesses.stores.iter().map(|store| ctx.ids::<2>(*store));
        let Some(value) = initializer.or_else(|| values.clone().next().map(|[_, value]| value))
        else {
            continue;
        };
        if !values.all(|stored| stored == [variable, value]) {
            continue;
        }
        if ctx.is_constant(value) && accesses.texel_pointers.is_empty() {
            if initializer.is_none()
                && !may_show_early(ctx, facts, value)
                && !is_written_first(ctx, &accesses, &order)
            {
                continue;
            }
            accesses.stores.iter().for_each(|store| ctx.kill_inst(*store));
            match *tables.entry(value).or_insert(variable) {
                first if first != variable && ctx.have_same_decorations(first, variable) => {
                    ctx.replace_def(variable, first)
                }
                _ => ctx.def(variable).into_iter().for_each(|def| {
                    ctx.rewrite(
                        def,
                        Op::Variable,
                        spirv_opt_core::words![StorageClass::Function, value],
                    );
                }),
            }
        } else if let (&[store], None) = (&accesses.stores[..], initializer) {
            read_from_source(ctx, facts, function, variable, store, &accesses, &order);
        }
    }
    ctx.revision() != revision
}

/// Whether the first of the stores comes before every load.
fn is_written_first(ctx: &IrContext, accesses: &Accesses, order: &Order) -> bool {
    let first = accesses.stores.iter().min_by_key(|store| order.position(ctx, **store));
    first.is_some_and(|store| accesses.loads.iter().all(|load| order.dominates(ctx, *store, *load)))
}

/// Front ends copy an array to another layout element by element. If one block stores each element
/// once and reads none meanwhile, this makes that a single store.
fn store_elements_at_once(
    ctx: &mut IrContext,
    facts: &Facts,
    variable: Id,
    accesses: &Accesses,
    order: &Order,
) -> Option<()> {
    let ty = ctx.pointee_of(variable);
    let block = ctx.block_of(*accesses.stores.first()?);
    let depth = path(ctx, ctx.pointer(accesses.stores[0])).1.len();
    let (arrays, _) = peel_arrays(ctx, ty);
    let level = |array: &Id| Some((*array, ctx.part_count(*array).filter(|it| *it > 0)? as usize));
    let levels: Vec<(Id, usize)> = arrays.get(..depth)?.iter().map(level).collect::<Option<_>>()?;
    let is_candidate = depth > 0
        && levels.iter().try_fold(1usize, |all, it| all.checked_mul(it.1))?
            == accesses.stores.len()
        && accesses.stores.len() <= MAX_ELEMENTS
        && facts.is_plain_data(ctx, ty);
    let mut elements = is_candidate.then(|| vec![Id::NONE; accesses.stores.len()])?;
    for &store in &accesses.stores {
        let [pointer, value] = ctx.ids(store);
        let indices =
            literal_path(ctx, ty, &path(ctx, pointer).1).filter(|it| it.len() == depth)?;
        let steps = indices.iter().zip(&levels);
        let element =
            &mut elements[steps.fold(0, |flat, (at, level)| flat * level.1 + *at as usize)];
        if *element != Id::NONE || ctx.block_of(store) != block {
            return None;
        }
        *element = value;
    }
    let position = |inst: &Inst| order.position(ctx, *inst);
    let last = accesses.stores.iter().copied().max_by_key(position)?;
    let filling = accesses.stores.iter().map(position).min()?..position(&last);
    if accesses.loads.iter().any(|load| filling.contains(&position(load))) {
        return None;
    }
    for (array, length) in levels.into_iter().rev() {
        let construct = |parts: &[Id]| {
            ctx.emit(At::Before(last), Op::CompositeConstruct, array, parts.iter().copied())
        };
        elements = elements.chunks(length).map(construct).collect();
    }
    ctx.rewrite(last, Op::Store, [variable, elements[0]]);
    accesses.stores.iter().filter(|it| **it != last).for_each(|store| ctx.kill_inst(*store));
    Some(())
}

/// A part of read-only memory: a pointer, indices up to the last that is computed, and literal ones.
struct Source {
    base: Id,
    picks: Path,
    path: Vec<u32>,
    /// A pointer through which some of it was loaded.
    pointer: Id,
    /// An `OpCopyLogical` converted it. If none did, none is added: naga has no such instruction.
    is_copied_logically: bool,
}

impl Source {
    fn new(ctx: &IrContext, pointer: Id) -> Self {
        let (base, mut picks) = path(ctx, pointer);
        let mut path: Vec<u32> = picks.iter().rev().map_while(|it| ctx.constant_u32(*it)).collect();
        path.reverse();
        picks.truncate(picks.len() - path.len());
        Self { base, picks, path, pointer, is_copied_logically: false }
    }

    fn ty(&self, ctx: &IrContext) -> Id {
        ctx.type_at(
            ctx.type_at_indices(ctx.pointee_of(self.base), self.picks.iter().copied()),
            &self.path,
        )
    }
}

/// The memory that `value` is a copy of, though perhaps under a type with another layout.
fn source_of(ctx: &IrContext, facts: &Facts, value: Id, depth: u32) -> Option<Source> {
    let def = ctx.def(value).filter(|_| depth < MAX_TRACED_DEPTH)?;
    match ctx.view(def) {
        View::Load { pointer, .. } => {
            let is_movable = may_repeat(ctx, facts, def) && may_resize_load(ctx, facts, def);
            is_movable.then(|| Source::new(ctx, pointer))
        }
        View::Extract { composite, path } => {
            let mut source = source_of(ctx, facts, composite, depth + 1)?;
            source.path.extend(path);
            Some(source)
        }
        View::Construct { parts } => {
            let mut whole = source_of(ctx, facts, Id::new(*parts.first()?), depth + 1)?;
            whole.path.pop()?;
            let is_in_place = |(index, part): (usize, &u32)| {
                source_of(ctx, facts, Id::new(*part), depth + 1).is_some_and(|it| {
                    (it.base, &it.picks) == (whole.base, &whole.picks)
                        && it.path.split_last() == Some((&(index as u32), &whole.path))
                })
            };
            let ty = whole.ty(ctx);
            let has_same_shape = ctx.def_op(ty) == ctx.def_op(ctx.result_type(def))
                && ctx.part_count(ty) == Some(parts.len() as u32);
            (has_same_shape && parts.iter().enumerate().all(is_in_place)).then_some(whole)
        }
        _ if matches!(ctx.op(def), Op::CopyLogical | Op::CopyObject) => {
            let [copied] = ctx.ids(def);
            let mut source = source_of(ctx, facts, copied, depth + 1)?;
            source.is_copied_logically |= ctx.op(def) == Op::CopyLogical;
            Some(source)
        }
        _ => None,
    }
}

fn read_from_source(
    ctx: &mut IrContext,
    facts: &Facts,
    function: Id,
    variable: Id,
    store: Inst,
    accesses: &Accesses,
    order: &Order,
) {
    // A value that was built by inserts is easier to trace as a construct.
    if let Some(insert) = ctx.def_if(ctx.stored_value(store), Op::CompositeInsert) {
        fold(ctx, facts, insert, &mut Vec::new());
    }
    let Some(source) = source_of(ctx, facts, ctx.stored_value(store), 0) else { return };
    let Some(class) = ctx.storage_class_of(source.pointer) else { return };
    let cfg = ctx.cfg(function);
    let block = |inst: Inst| ctx.block_of(inst).and_then(|label| cfg.block(label));
    // The source's address has to be known at each load.
    let is_known_early = ctx.def_block(source.pointer).is_none()
        && may_show_early(ctx, facts, ctx.stored_value(store));
    let is_after_store = |load: &Inst| {
        (is_known_early && block(store) == block(*load)) || order.dominates(ctx, store, *load)
    };
    // Where the copy was made, all active invocations chose the same descriptor.
    let made_in = [
        ctx.def(source.pointer),
        Some(store).filter(|_| picks_descriptor(ctx, facts, source.pointer)),
    ];
    let structure = ctx.structure(function);
    let is_in_reach = |load: &Inst| {
        let mut edges = made_in.iter().filter_map(|it| block((*it)?).zip(block(*load)));
        !edges.any(|(from, to)| leaves_loop(&cfg, &structure, from, to))
    };
    let readers = || accesses.loads.iter().chain(&accesses.texel_pointers);
    let whole = source.ty(ctx);
    if !can_copy_logically(ctx, whole, ctx.pointee_of(variable))
        || !readers().all(|load| is_after_store(load) && is_in_reach(load))
    {
        return;
    }
    // The copy may be there so that any index can select from it.
    let has_fixed_indices =
        |chain: &Inst| ctx.id_operands(*chain).skip(1).all(|index| ctx.is_constant(index));
    if needs_uniform_index(ctx, class, whole) && !accesses.chains.iter().all(has_fixed_indices) {
        return;
    }
    let literals = source.path.iter().map(|index| ctx.u32_constant(*index));
    let prefix: Path = source.picks.iter().copied().chain(literals).collect();
    let is_portable = |load: &Inst| {
        let indices = path(ctx, ctx.pointer(*load)).1;
        may_read_in_place(ctx, source.base, &[&prefix[..], &indices[..]].concat())
    };
    if !readers().all(is_portable) {
        return;
    }
    for &load in readers() {
        let (old_pointer, at) = (ctx.pointer(load), At::Before(load));
        let indices = path(ctx, old_pointer).1;
        let ty = ctx.type_at_indices(whole, indices.iter().copied());
        let pointer_type = ctx.pointer_type(class, ty);
        let pointer = ctx.emit(
            at,
            Op::AccessChain,
            pointer_type,
            [source.base].iter().chain(&prefix).chain(&indices).copied(),
        );
        for model in [source.pointer, old_pointer] {
            ctx.clone_decorations(model, pointer, |it| it.kind == Decoration::NonUniform);
        }
        if ctx.op(load) == Op::ImageTexelPointer {
            let is_whole = prefix.is_empty() && indices.is_empty();
            ctx.set_operand(load, POINTER, if is_whole { source.base } else { pointer });
            continue;
        }
        let value = ctx.emit(at, Op::Load, ty, [pointer]);
        ctx.clone_decorations(ctx.result(load), value, |_| true);
        let value = copy_logically(ctx, at, value, ctx.result_type(load));
        let mut unwanted = Vec::from_iter(
            ctx.def_if(value, Op::CopyLogical).filter(|_| !source.is_copied_logically),
        );
        while let Some(copy) = unwanted.pop() {
            unwanted.extend(copy_part_by_part(ctx, copy));
        }
        ctx.replace_def(ctx.result(load), value);
    }
    kill_rest(ctx, accesses);
    ctx.kill_def(variable);
}
