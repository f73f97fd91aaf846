//! Decides which id of the source is which id of the destination.
//!
//! Each step uses what the earlier ones matched, and a match is never undone. No step looks at the
//! number of an id, and ties go by position, so renumbering a module changes no decision.

mod adoption;
mod bodies;
mod declarations;
mod functions;
mod side;

use crate::Differ;
use crate::key::Key;
use crate::outline::Outline;
use rustc_hash::FxHashMap;
use side::Side;
use spirv_opt_core::{Id, IdMap, Inst, IrContext};

/// For each id of the destination, the id of the source that it is matched with.
pub(crate) fn match_ids([src, dst]: [(&IrContext, &Outline); 2], options: &Differ) -> IdMap<Id> {
    let mut matcher = Matcher {
        src: Side::new(src.0, src.1, true, options),
        dst: Side::new(dst.0, dst.1, false, options),
    };
    matcher.match_entry_points();
    matcher.match_declarations();
    matcher.match_functions();
    matcher.match_bodies();
    matcher.match_leftovers();
    matcher.dst.partners
}

struct Matcher<'a> {
    src: Side<'a>,
    dst: Side<'a>,
}

/// What to do when several instructions of one module have the same key.
#[derive(Clone, Copy, PartialEq)]
enum Ties {
    /// Leave them to a later step.
    Skip,
    /// Match them in order, if the other module has as many.
    IfEven,
    /// Match them in order, as far as they go.
    InOrder,
}

impl Ties {
    fn allow(self, src_count: usize, dst_count: usize) -> bool {
        match self {
            Self::Skip => src_count == 1 && dst_count == 1,
            Self::IfEven => src_count == dst_count,
            Self::InOrder => true,
        }
    }
}

impl Matcher<'_> {
    /// Matches two ids unless either has a partner, and returns whether it did.
    fn pair(&mut self, src: Id, dst: Id) -> bool {
        let are_free = self.src.is_unmatched(src) && self.dst.is_unmatched(dst);
        if are_free {
            (self.src.partners[src], self.dst.partners[dst]) = (dst, src);
        }
        are_free
    }

    fn pair_results(&mut self, [src, dst]: [Inst; 2]) -> bool {
        self.pair(self.src.ctx.result(src), self.dst.ctx.result(dst))
    }

    /// The pairs of `candidates` that have the same key. Those with a matched result are left out.
    fn group(
        &self,
        candidates: &[Vec<Inst>; 2],
        ties: Ties,
        key: impl Fn(&Side<'_>, Inst) -> Option<Key>,
    ) -> Vec<[Inst; 2]> {
        let keyed = |side: &Side<'_>, insts: &[Inst]| -> Vec<(Key, Inst)> {
            let open = insts.iter().filter(|it| side.partners[side.ctx.result(**it)] == Id::NONE);
            open.filter_map(|inst| Some((key(side, *inst)?, *inst))).collect()
        };
        let mut groups: FxHashMap<Key, [Vec<Inst>; 2]> = FxHashMap::default();
        let src = keyed(&self.src, &candidates[0]);
        for (key, inst) in &src {
            groups.entry(*key).or_default()[0].push(*inst);
        }
        for (key, inst) in keyed(&self.dst, &candidates[1]) {
            groups.entry(key).and_modify(|[_, dst]| dst.push(inst));
        }
        let in_source_order = src.iter().filter_map(|(key, _)| groups.remove(key));
        let allowed = in_source_order.filter(|[src, dst]| ties.allow(src.len(), dst.len()));
        allowed.flat_map(|[src, dst]| src.into_iter().zip(dst).map(Into::into)).collect()
    }

    /// Matches the results of the `candidates` that have the same key, and returns those pairs.
    fn match_by(
        &mut self,
        candidates: &[Vec<Inst>; 2],
        ties: Ties,
        key: impl Fn(&Side<'_>, Inst) -> Option<Key>,
    ) -> Vec<[Inst; 2]> {
        let mut pairs = self.group(candidates, ties, key);
        pairs.retain(|pair| self.pair_results(*pair));
        pairs
    }

    /// What `select` gives for the source and for the destination.
    fn each<T>(&self, select: impl Fn(&Side<'_>) -> T) -> [T; 2] {
        [select(&self.src), select(&self.dst)]
    }
}
