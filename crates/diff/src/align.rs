//! Aligns two sequences in time and memory close to linear.
//!
//! A small range is aligned exactly, by dynamic programming. A large one is first cut at anchors:
//! items whose key occurs once on each side, and that are in the same order on both. A large range
//! without anchors is aligned through a sliding window.

use crate::key::Key;
use rustc_hash::FxHashMap;
use std::ops::Range;

/// What an item looks like, from the finest key to the coarsest. Two items can be aligned if their
/// coarsest keys are equal, and count for more with each further equal key.
pub(crate) type Signature<const N: usize> = [Key; N];

/// The most cells that a table of scores has.
const MAX_CELLS: usize = WINDOW * WINDOW;
const WINDOW: usize = 192;

/// How many times a range is cut at anchors, each of which takes a pass over it.
const MAX_DEPTH: u32 = 8;

/// The positions of the aligned items, ascending on both sides.
pub(crate) fn align<const N: usize>(src: &[Signature<N>], dst: &[Signature<N>]) -> Vec<[usize; 2]> {
    let mut aligner = Aligner { src, dst, pairs: Vec::new(), scores: Vec::new() };
    aligner.align(0..src.len(), 0..dst.len(), 0);
    aligner.pairs
}

struct Aligner<'a, const N: usize> {
    src: &'a [Signature<N>],
    dst: &'a [Signature<N>],
    pairs: Vec<[usize; 2]>,
    scores: Vec<u16>,
}

impl<const N: usize> Aligner<'_, N> {
    fn align(&mut self, mut src: Range<usize>, mut dst: Range<usize>, depth: u32) {
        let is_same = |(from, to): &(usize, usize)| self.src[*from] == self.dst[*to];
        let prefix = src.clone().zip(dst.clone()).take_while(is_same).count();
        (src.start, dst.start) = (src.start + prefix, dst.start + prefix);
        let suffix = src.clone().rev().zip(dst.clone().rev()).take_while(is_same).count();
        (src.end, dst.end) = (src.end - suffix, dst.end - suffix);
        let after = [src.end, dst.end];

        self.push_run([src.start - prefix, dst.start - prefix], prefix);
        let is_large = src.len().saturating_mul(dst.len()) > MAX_CELLS;
        let anchors = (0..N).filter(|_| is_large && depth < MAX_DEPTH);
        match anchors.map(|level| self.anchors(&src, &dst, level)).find(|it| !it.is_empty()) {
            Some(anchors) => {
                for [from, to] in anchors {
                    self.align(src.start..from, dst.start..to, depth + 1);
                    self.pairs.push([from, to]);
                    (src.start, dst.start) = (from + 1, to + 1);
                }
                self.align(src, dst, depth + 1);
            }
            None => self.slide(src, dst),
        }
        self.push_run(after, suffix);
    }

    fn push_run(&mut self, [from, to]: [usize; 2], length: usize) {
        self.pairs.extend((0..length).map(|step| [from + step, to + step]));
    }

    fn anchors(&self, src: &Range<usize>, dst: &Range<usize>, level: usize) -> Vec<[usize; 2]> {
        // How often each key occurs on each side, and where it last does in the destination.
        let mut seen: FxHashMap<Key, ([u32; 2], usize)> = FxHashMap::default();
        for from in src.clone() {
            seen.entry(self.src[from][level]).or_default().0[0] += 1;
        }
        for to in dst.clone() {
            if let Some(([_, count], last)) = seen.get_mut(&self.dst[to][level]) {
                (*count, *last) = (*count + 1, to);
            }
        }
        let unique = src.clone().filter_map(|from| match seen[&self.src[from][level]] {
            ([1, 1], to) if score(&self.src[from], &self.dst[to]) > 0 => Some([from, to]),
            _ => None,
        });
        longest_ascending(&unique.collect::<Vec<_>>())
    }

    /// Aligns a window at the start of both ranges, keeps the first half of that, and moves on.
    fn slide(&mut self, mut src: Range<usize>, mut dst: Range<usize>) {
        const HALF: usize = WINDOW / 2;
        while src.len().saturating_mul(dst.len()) > MAX_CELLS {
            let window = |range: &Range<usize>| range.start..range.end.min(range.start + WINDOW);
            let first = self.pairs.len();
            self.align_exactly(window(&src), window(&dst));
            let is_early =
                |[from, to]: &[usize; 2]| from - src.start < HALF || to - dst.start < HALF;
            let kept = self.pairs[first..].iter().take_while(|it| is_early(it)).count();
            self.pairs.truncate(first + kept);

            let [from, to] =
                self.pairs[first..].last().map_or([src.start, dst.start], |it| it.map(|it| it + 1));
            // If the window held little in common, the longer side has something to skip.
            let stalled = from - src.start < HALF / 2 && to - dst.start < HALF / 2;
            (src.start, dst.start) = (from, to);
            if stalled {
                let longer = if src.len() > dst.len() { &mut src } else { &mut dst };
                longer.start = longer.end.min(longer.start + HALF / 2);
            }
        }
        self.align_exactly(src, dst);
    }

    fn align_exactly(&mut self, src: Range<usize>, dst: Range<usize>) {
        if src.is_empty() || dst.is_empty() {
            return;
        }
        // Each cell is the best score of what follows that row and column.
        let (rows, columns) = (&self.src[src.clone()], &self.dst[dst.clone()]);
        let width = columns.len() + 1;
        self.scores.clear();
        self.scores.resize((rows.len() + 1) * width, 0);
        for (row, item) in rows.iter().enumerate().rev() {
            let (here, below) = self.scores[row * width..][..2 * width].split_at_mut(width);
            let mut best = 0;
            for (column, other) in columns.iter().enumerate().rev() {
                best = best.max(below[column]).max(below[column + 1] + score(item, other));
                here[column] = best;
            }
        }

        let (mut row, mut column) = (0, 0);
        while row < rows.len() && column < columns.len() {
            let (cell, gain) = (row * width + column, score(&rows[row], &columns[column]));
            if gain > 0 && self.scores[cell] == self.scores[cell + width + 1] + gain {
                self.pairs.push([src.start + row, dst.start + column]);
                (row, column) = (row + 1, column + 1);
            } else if self.scores[cell] == self.scores[cell + width] {
                row += 1;
            } else {
                column += 1;
            }
        }
    }
}

/// The coarsest key counts twice, so that two rough pairs outweigh one perfect pair.
fn score<const N: usize>(first: &Signature<N>, second: &Signature<N>) -> u16 {
    match first[N - 1] == second[N - 1] {
        true => 1 + first.iter().zip(second).filter(|(a, b)| a == b).count() as u16,
        false => 0,
    }
}

/// The longest subsequence of `pairs` whose second positions ascend, by patience sorting.
fn longest_ascending(pairs: &[[usize; 2]]) -> Vec<[usize; 2]> {
    let mut pile_tops: Vec<usize> = Vec::new();
    let mut previous = Vec::with_capacity(pairs.len());
    for (index, [_, to]) in pairs.iter().enumerate() {
        let pile = pile_tops.partition_point(|top| pairs[*top][1] < *to);
        previous.push(pile.checked_sub(1).map(|left| pile_tops[left]));
        match pile_tops.get_mut(pile) {
            Some(top) => *top = index,
            None => pile_tops.push(index),
        }
    }
    let chain = std::iter::successors(pile_tops.last().copied(), |index| previous[*index]);
    let mut longest: Vec<_> = chain.map(|index| pairs[index]).collect();
    longest.reverse();
    longest
}
