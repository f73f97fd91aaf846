//! Scalar replacement for large structs and arrays that have become values.
//!
//! Inserts and phis make *versions* of an aggregate, and the flow from one version to the next is a
//! graph much like that of the blocks. SSA construction on that graph, for one part at a time, gives
//! each extract its value. A part that a version only passes on costs nothing, so the time is in
//! proportion to the accesses, not to the copies times the parts.

use super::splitting::is_aggregate;
use crate::analysis::Facts;
use crate::analysis::frontier::Frontiers;
use crate::limits::{FREE_EXPANSION, MAX_EXTRA_PHI_ENTRIES};
use rustc_hash::FxHashMap;
use spirv_opt_core::operand::COMPOSITE;
use spirv_opt_core::{
    At, Block, Cfg, Decoration, Dominators, Id, Inst, IrContext, Op, View, words,
};
use std::collections::BTreeMap;

/// Returns whether it changed anything. It leaves copies and dead code behind. Prune first.
pub(crate) fn split_values(ctx: &mut IrContext, facts: &Facts, function: Id) -> bool {
    let Some(versions) = Versions::find(ctx, facts, function) else { return false };
    let Some(parts) = versions.parts(ctx) else { return false };
    for (index, part) in &parts {
        Rewriter::new(&versions, *index, part).run(ctx, &part.extracts);
    }
    !parts.is_empty()
}

/// The versions of the large aggregates of a function. Its entry leads to those made in other ways.
struct Versions {
    graph: Cfg,
    dominators: Dominators,
    /// Whether a version is still needed as a whole.
    stays: Vec<bool>,
    /// The topmost dominator of each version.
    origins: Vec<Block>,
}

/// What concerns one index.
#[derive(Default)]
struct Part {
    /// The versions in which it may differ from their dominator.
    definitions: Vec<Block>,
    extracts: Vec<Inst>,
}

impl Versions {
    fn find(ctx: &IrContext, facts: &Facts, function: Id) -> Option<Self> {
        let is_version = |inst: Inst| {
            matches!(ctx.op(inst), Op::Phi | Op::CompositeInsert)
                && is_large(ctx, facts, ctx.result_type(inst))
                && ctx
                    .decorations(ctx.result(inst))
                    .all(|it| it.kind == Decoration::RelaxedPrecision)
        };
        let made: Vec<Inst> = ctx.body(function).filter(|inst| is_version(*inst)).collect();
        if made.is_empty() {
            return None;
        }
        let mut edges = Vec::new();
        for &inst in &made {
            for source in sources(ctx, inst) {
                edges.push((source, ctx.result(inst)));
                edges.extend(
                    (!ctx.def(source).is_some_and(is_version)).then_some((Id::NONE, source)),
                );
            }
        }
        let mut nodes: Vec<Id> = edges.iter().map(|edge| edge.1).chain([Id::NONE]).collect();
        nodes.sort_unstable();
        nodes.dedup();
        let graph = Cfg::of_nodes(nodes, &edges);
        let dominators = Dominators::of_branches(&graph);

        let is_needed_whole = |version: &Block| {
            let id = graph.label(*version);
            // That is also so of a phi that joins aggregates of different origins.
            let is_origin = dominators.immediate(*version).is_none_or(|it| it == Block::ENTRY);
            is_origin
                || ctx.strong_uses(id).any(|place| match ctx.view(place.inst) {
                    View::Extract { path: [_, ..], .. } => false,
                    View::Insert { object, .. } if object == id => true,
                    _ => !is_version(place.inst),
                })
        };
        let mut pending: Vec<Block> = graph.blocks().filter(is_needed_whole).collect();
        let mut stays = vec![false; graph.len()];
        while let Some(version) = pending.pop() {
            if !std::mem::replace(&mut stays[version.index()], true) {
                pending.extend(graph.predecessors(version));
            }
        }
        let mut origins = vec![Block::ENTRY; graph.len()];
        for version in dominators.preorder() {
            let parent = dominators.immediate(version).filter(|it| *it != Block::ENTRY);
            origins[version.index()] = parent.map_or(version, |it| origins[it.index()]);
        }
        Some(Self { graph, dominators, stays, origins })
    }

    /// The parts that are read from versions which can go, unless they would need too many phis.
    fn parts(&self, ctx: &IrContext) -> Option<BTreeMap<u32, Part>> {
        let mut parts = BTreeMap::<u32, Part>::new();
        for version in self.graph.blocks() {
            let id = self.graph.label(version);
            if let View::Insert { path: [index, ..], .. } = ctx.view_def(id) {
                parts.entry(*index).or_default().definitions.push(version);
            }
            if self.stays[version.index()] {
                continue;
            }
            for user in ctx.users(id) {
                if let View::Extract { path: [index, ..], .. } = ctx.view(user) {
                    parts.entry(*index).or_default().extracts.push(user);
                }
            }
        }
        parts.retain(|_, part| !part.extracts.is_empty());

        let (mut frontiers, mut joins) =
            (Frontiers::new(&self.graph, &self.dominators), Vec::new());
        let mut spare = MAX_EXTRA_PHI_ENTRIES + FREE_EXPANSION * self.graph.len();
        for part in parts.values_mut() {
            frontiers.iterate(part.definitions.iter().copied(), |_| true, spare, &mut joins);
            let entries = |join: &Block| ctx.def_operands(self.graph.label(*join)).len() / 2;
            spare = spare.checked_sub(joins.iter().map(entries).sum())?;
            part.definitions.extend(&joins);
            part.definitions.sort_unstable_by_key(|version| self.dominators.span(*version).start);
        }
        Some(parts)
    }
}

/// Whether `ty` has more parts than a variable is always split into.
fn is_large(ctx: &IrContext, facts: &Facts, ty: Id) -> bool {
    is_aggregate(ctx, ty)
        && ctx.part_count(ty).is_some_and(|count| count as usize > FREE_EXPANSION)
        && facts.is_plain_data(ctx, ty)
}

/// The versions that the insert or phi `inst` is made from.
fn sources(ctx: &IrContext, inst: Inst) -> Vec<Id> {
    match ctx.view(inst) {
        View::Insert { composite, .. } => vec![composite],
        _ => ctx.phi_entries(inst).map(|(value, _)| value).collect(),
    }
}

/// Where the value of a part is found.
#[derive(Clone, Copy)]
enum Source {
    Itself(Id),
    /// In a version that stays.
    Within(Id),
}

/// Gives the extracts of one part their values.
struct Rewriter<'a> {
    versions: &'a Versions,
    index: u32,
    /// From each position in the pre-order on, the innermost definition.
    segments: Vec<(usize, Option<Block>)>,
    values: FxHashMap<Block, Id>,
    /// The definitions whose values have an id, but no instruction yet.
    wanted: Vec<Block>,
}

impl<'a> Rewriter<'a> {
    fn new(versions: &'a Versions, index: u32, part: &Part) -> Self {
        let span = |version: Block| versions.dominators.span(version);
        let (mut segments, mut open) = (vec![(0, None)], Vec::<Block>::new());
        for next in part.definitions.iter().copied().map(Some).chain([None]) {
            let position = next.map_or(usize::MAX, |version| span(version).start);
            while let Some(closed) = open.pop_if(|version| span(*version).end <= position) {
                segments.push((span(closed).end, open.last().copied()));
            }
            segments.push((position, next));
            open.extend(next);
        }
        Self { versions, index, segments, values: FxHashMap::default(), wanted: Vec::new() }
    }

    fn run(mut self, ctx: &mut IrContext, extracts: &[Inst]) {
        for &extract in extracts {
            let View::Extract { composite, path: [_, rest @ ..] } = ctx.view(extract) else {
                continue;
            };
            let rest = rest.to_vec();
            match self.source(ctx, composite) {
                Source::Within(version) => ctx.set_operand(extract, COMPOSITE, version),
                Source::Itself(value) => {
                    let op = if rest.is_empty() { Op::CopyObject } else { Op::CompositeExtract };
                    ctx.rewrite(extract, op, words![value].into_iter().chain(rest));
                }
            }
        }
        while let Some(definition) = self.wanted.pop() {
            let version = self.versions.graph.label(definition);
            if let Some(inst) = ctx.def(version) {
                self.make(ctx, inst, self.values[&definition]);
            }
        }
    }

    fn source(&mut self, ctx: &mut IrContext, version: Id) -> Source {
        let Versions { graph, dominators, stays, origins } = self.versions;
        let Some(node) = graph.block(version).filter(|it| dominators.is_reachable(*it)) else {
            return Source::Within(version);
        };
        let position = dominators.span(node).start;
        let segment = self.segments.partition_point(|(start, _)| *start <= position) - 1;
        let Some(definition) = self.segments[segment].1 else {
            return Source::Within(graph.label(origins[node.index()]));
        };
        match ctx.view_def(graph.label(definition)) {
            View::Insert { object, path: [_], .. } => Source::Itself(object),
            _ if stays[definition.index()] => Source::Within(graph.label(definition)),
            _ => Source::Itself(*self.values.entry(definition).or_insert_with(|| {
                self.wanted.push(definition);
                ctx.fresh_id()
            })),
        }
    }

    /// The part of `version`, extracted `at` if need be.
    fn value(&mut self, ctx: &mut IrContext, version: Id, at: At) -> Id {
        match self.source(ctx, version) {
            Source::Itself(value) => value,
            Source::Within(whole) => {
                let ty = ctx.part_type(ctx.type_of(whole), self.index);
                ctx.emit(at, Op::CompositeExtract, ty, words![whole, self.index])
            }
        }
    }

    /// Defines `result` as what the phi or deep insert `inst` makes of the part.
    fn make(&mut self, ctx: &mut IrContext, inst: Inst, result: Id) {
        let (at, ty) = (At::Before(inst), ctx.part_type(ctx.result_type(inst), self.index));
        let mut operands = Vec::new();
        if let View::Insert { object, composite, path: [_, rest @ ..] } = ctx.view(inst) {
            operands.extend(rest);
            operands.splice(..0, words![object, self.value(ctx, composite, at)]);
        } else {
            for (version, from) in ctx.phi_entries(inst).collect::<Vec<_>>() {
                operands.extend(words![self.value(ctx, version, ctx.block_end(from)), from]);
            }
        }
        ctx.define(at, ctx.op(inst), ty, result, operands);
    }
}
