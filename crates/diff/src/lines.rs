//! Lays out the lines of the diff, once both modules use the same ids.

use crate::align::align;
use crate::key::Key;
use crate::outline::{Function, Outline};
use rustc_hash::FxHashMap;
use spirv_opt_core::{Id, Inst, IrContext, Op};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Line {
    /// An instruction of the source that the destination also has.
    Same(Inst),
    /// An instruction of the source only.
    Removed(Inst),
    /// An instruction of the destination only.
    Added(Inst),
}

/// The lines of one function, or of everything outside of functions.
#[derive(Clone, Debug)]
pub(crate) struct Part {
    pub(crate) function: Option<Id>,
    pub(crate) lines: Vec<Line>,
}

pub(crate) struct Layout<'a> {
    pub(crate) src: &'a IrContext,
    pub(crate) dst: &'a IrContext,
}

impl Layout<'_> {
    pub(crate) fn parts(&self, src: &Outline, dst: &Outline) -> Vec<Part> {
        let sections = src.sections.iter().zip(&dst.sections);
        let lines = sections.flat_map(|(src, dst)| self.section(src, dst)).collect();
        let mut parts = vec![Part { function: None, lines }];

        let ids = |outline: &Outline| -> Vec<Key> {
            outline.functions.iter().map(|function| Key::of(function.id.get())).collect()
        };
        let mut partners = vec![None; dst.functions.len()];
        pair_equal(&ids(src), &ids(dst), &mut partners);
        let nothing = Function::default();
        for [from, to] in interleave(src.functions.len(), &partners) {
            let from = from.map_or(&nothing, |index| &src.functions[index]);
            let to = to.map_or(&nothing, |index| &dst.functions[index]);
            parts.push(Part {
                function: from.id.some().or(to.id.some()),
                lines: self.function(from, to),
            });
        }
        parts
    }

    /// The lines of a section, whose order does not count.
    fn section(&self, src: &[Inst], dst: &[Inst]) -> Vec<Line> {
        let mut partners = vec![None; dst.len()];
        let [from, to] = [section_keys(self.src, src), section_keys(self.dst, dst)];
        pair_equal(&from, &to, &mut partners);

        // What has changed stands next to what it was.
        let subjects = |ctx: &IrContext, insts: &[Inst]| -> Vec<Key> {
            insts.iter().map(|inst| subject(ctx, *inst)).collect()
        };
        pair_equal(&subjects(self.src, src), &subjects(self.dst, dst), &mut partners);

        let mut lines = Vec::with_capacity(src.len());
        for pair in interleave(src.len(), &partners) {
            match pair {
                [Some(a), Some(b)] if from[a] == to[b] && self.is_same(src[a], dst[b]) => {
                    lines.push(Line::Same(src[a]));
                }
                [a, b] => {
                    lines.extend(a.map(|index| Line::Removed(src[index])));
                    lines.extend(b.map(|index| Line::Added(dst[index])));
                }
            }
        }
        lines
    }

    fn function(&self, src: &Function, dst: &Function) -> Vec<Line> {
        let (src, dst) = (src.as_written(), dst.by_rank(&self.block_ranks(src, dst)));
        let keys = |ctx: &IrContext, insts: &[Inst]| -> Vec<[Key; 1]> {
            insts.iter().map(|inst| [exact_key(ctx, *inst)]).collect()
        };
        let same = align(&keys(self.src, &src), &keys(self.dst, &dst)).into_iter();
        let same = same.filter(|[from, to]| self.is_same(src[*from], dst[*to]));

        let mut lines = Vec::with_capacity(src.len());
        let (mut src_done, mut dst_done) = (0, 0);
        for [from, to] in same.chain([[src.len(), dst.len()]]) {
            lines.extend(src[src_done..from].iter().copied().map(Line::Removed));
            lines.extend(dst[dst_done..to].iter().copied().map(Line::Added));
            lines.extend(src.get(from).copied().map(Line::Same));
            (src_done, dst_done) = (from + 1, to + 1);
        }
        lines
    }

    /// The order of blocks does not count, so each of the destination goes where the source has it.
    /// The entry block stays first, and a new block stays behind the one before it.
    fn block_ranks(&self, src: &Function, dst: &Function) -> Vec<usize> {
        let labels = src.blocks.iter().map(|block| self.src.result(block[0]));
        let positions: FxHashMap<Id, usize> = labels.zip(0..).collect();
        let mut ranks = vec![0];
        for block in dst.blocks.iter().skip(1) {
            let position = positions.get(&self.dst.result(block[0]));
            ranks.push(position.copied().unwrap_or(ranks[ranks.len() - 1]));
        }
        ranks
    }

    fn is_same(&self, src: Inst, dst: Inst) -> bool {
        let head = |ctx: &IrContext, it| (ctx.op(it), ctx.result(it), ctx.result_type(it));
        head(self.src, src) == head(self.dst, dst)
            && self.src.operands(src) == self.dst.operands(dst)
    }
}

fn exact_key(ctx: &IrContext, inst: Inst) -> Key {
    Key::of_inst(ctx, inst, Id::get).with(ctx.result(inst).get())
}

/// The keys of the instructions of a section. One that means nothing by itself takes in what it
/// belongs to: a line its next declaration, and a continuation what it continues.
fn section_keys(ctx: &IrContext, insts: &[Inst]) -> Vec<Key> {
    let mut keys: Vec<Key> = insts.iter().map(|inst| exact_key(ctx, *inst)).collect();
    for (index, pair) in insts.windows(2).enumerate() {
        if matches!(ctx.op(pair[0]), Op::Line | Op::NoLine) {
            keys[index] = keys[index].with(ctx.result(pair[1]).get());
        }
        if matches!(
            ctx.op(pair[1]),
            Op::SourceContinued
                | Op::TypeStructContinuedINTEL
                | Op::ConstantCompositeContinuedINTEL
                | Op::SpecConstantCompositeContinuedINTEL
        ) {
            keys[index + 1] = keys[index + 1].with(keys[index]);
        }
    }
    keys
}

/// What an instruction is about, which stays the same when its values change.
fn subject(ctx: &IrContext, inst: Inst) -> Key {
    let leading = match ctx.op(inst) {
        _ if ctx.result(inst) != Id::NONE => return Key::of(ctx.result(inst).get()),
        Op::MemoryModel | Op::Source => 0,
        Op::Name | Op::TypeForwardPointer => 1,
        Op::MemberDecorate | Op::MemberDecorateString => 3,
        _ => 2,
    };
    let operands = ctx.operands(inst);
    Key::of(ctx.op(inst).0).with(0u32).with_words(operands.get(..leading).unwrap_or(operands))
}

/// Gives each item of `dst` that has no partner the first free item of `src` with the same key.
fn pair_equal(src: &[Key], dst: &[Key], partners: &mut [Option<usize>]) {
    let mut is_taken = vec![false; src.len()];
    partners.iter().flatten().for_each(|index| is_taken[*index] = true);
    let mut first: FxHashMap<Key, Option<usize>> = FxHashMap::default();
    let mut next = vec![None; src.len()];
    for index in (0..src.len()).rev().filter(|index| !is_taken[*index]) {
        next[index] = first.insert(src[index], Some(index)).flatten();
    }
    for (key, partner) in dst.iter().zip(partners).filter(|(_, partner)| partner.is_none()) {
        if let Some(free) = first.get_mut(key) {
            *partner = *free;
            *free = free.and_then(|index| next[index]);
        }
    }
}

/// The items of the source in order, each with its partner. Those of the destination that have
/// none come just before the partner of the next that has one.
fn interleave(src_count: usize, partners: &[Option<usize>]) -> Vec<[Option<usize>; 2]> {
    let mut rows: Vec<_> = (0..src_count).map(|index| (index, [Some(index), None])).collect();
    let mut added = Vec::new();
    let mut place = src_count;
    for (index, partner) in partners.iter().enumerate().rev() {
        match *partner {
            Some(partner) => (place, rows[partner].1[1]) = (partner, Some(index)),
            None => added.push((place, [None, Some(index)])),
        }
    }
    added.reverse();
    added.extend(rows);
    added.sort_by_key(|(place, _)| *place);
    added.into_iter().map(|(_, row)| row).collect()
}
