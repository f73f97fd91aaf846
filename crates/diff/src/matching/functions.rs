//! Decides which function is which.

use super::side::Side;
use super::{Matcher, Ties};
use crate::key::Key;
use crate::outline::Function;
use spirv_opt_core::operand::FUNCTION_TYPE;
use spirv_opt_core::{Id, Inst};
use std::cmp::{Ordering, Reverse};

/// The share of their instructions, in percent, that two functions must have in common.
const MIN_SIMILARITY: usize = 40;

/// How many functions each is compared with: those nearest to its position.
const MAX_CANDIDATES: usize = 64;

impl Matcher<'_> {
    pub(super) fn match_functions(&mut self) {
        let name = |side: &Side<'_>, inst: Inst| side.name(side.ctx.result(inst));
        // glslang puts the parameter types in the name, after a parenthesis.
        let plain_name = |side: &Side<'_>, inst: Inst| {
            let name = side.ctx.name(side.ctx.result(inst))?;
            name.bytes().take_while(|byte| *byte != b'(').fold(Key::EMPTY, Key::with).some()
        };
        let definitions =
            self.each(|side| side.ctx.functions().filter_map(|it| side.ctx.def(it)).collect());
        self.match_by(&definitions, Ties::Skip, name);
        self.match_by(&definitions, Ties::Skip, |side, it| {
            Some(name(side, it)?.with(side.fuzzy(it)))
        });
        self.match_by(&definitions, Ties::Skip, plain_name);
        self.match_by(&definitions, Ties::InOrder, |side, inst| {
            let body = side.ctx.body(side.ctx.result(inst)).map(|it| side.fuzzy(it));
            Some(body.fold(side.fuzzy(inst).with(name(side, inst).unwrap_or_default()), Key::with))
        });
        self.match_similar_functions();
    }

    fn match_similar_functions(&mut self) {
        let [src, dst] = self.each(|side| {
            side.outline.functions.iter().filter(|it| side.is_unmatched(it.id)).count()
        });
        if src == 0 || dst == 0 {
            return;
        }
        let [src, dst] = self.each(|side| {
            let open = side.outline.functions.iter().filter(|it| side.is_unmatched(it.id));
            open.map(|function| Profile::new(side, function)).collect::<Vec<_>>()
        });
        let mut candidates = Vec::new();
        for (position, profile) in src.iter().enumerate() {
            let middle = (position as u64 * dst.len() as u64 / src.len() as u64) as usize;
            let first = middle
                .saturating_sub(MAX_CANDIDATES / 2)
                .min(dst.len().saturating_sub(MAX_CANDIDATES));
            for other in dst[first..].iter().take(MAX_CANDIDATES) {
                let rank = profile.similarity(other).map(|it| (profile.ty == other.ty, it));
                candidates.extend(rank.map(|rank| (Reverse(rank), profile.id, other.id)));
            }
        }
        candidates.sort_by_key(|(rank, ..)| *rank);
        for (_, src, dst) in candidates {
            self.pair(src, dst);
        }
    }
}

/// The instructions of a function, without their order.
struct Profile {
    id: Id,
    ty: u32,
    /// Sorted. Each instruction has two: one with its operands, and one without.
    keys: Vec<Key>,
}

impl Profile {
    fn new(side: &Side<'_>, function: &Function) -> Self {
        let insts = function.as_written().into_iter();
        let mut keys: Vec<Key> =
            insts.flat_map(|it| [side.fuzzy(it), side.operation(it)]).collect();
        keys.sort_unstable();
        let ty =
            side.ctx.def(function.id).map_or(Id::NONE, |def| side.ctx.id_at(def, FUNCTION_TYPE));
        Self { id: function.id, ty: side.shared(ty), keys }
    }

    /// The percentage of keys that both have, if it reaches the threshold.
    fn similarity(&self, other: &Profile) -> Option<usize> {
        let (ours, theirs) = (&self.keys, &other.keys);
        let share = |common: usize| {
            let percent = (200 * common as u64 / (ours.len() + theirs.len()) as u64) as usize;
            (percent >= MIN_SIMILARITY).then_some(percent)
        };
        share(ours.len().min(theirs.len()))?;
        let (mut here, mut there, mut common) = (0, 0, 0);
        while let (Some(first), Some(second)) = (ours.get(here), theirs.get(there)) {
            match first.cmp(second) {
                Ordering::Less => here += 1,
                Ordering::Greater => there += 1,
                Ordering::Equal => (here, there, common) = (here + 1, there + 1, common + 1),
            }
        }
        share(common)
    }
}
