//! Matches ids by their uses: two ids in the same place of two matching instructions match.

use super::Matcher;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use spirv_opt_core::{Id, Inst, IrContext, Op};
use std::cmp::Reverse;

impl Matcher<'_> {
    /// Matches the ids that keep the instructions of a pair from being equal, and then does the
    /// same for their definitions. Where pairs disagree, the majority wins.
    pub(super) fn adopt_operands(&mut self, mut pairs: Vec<[Inst; 2]>) {
        while !pairs.is_empty() {
            let wanted: Vec<[Id; 2]> =
                pairs.drain(..).flat_map(|pair| self.missing_matches(pair)).collect();
            let mut votes: FxHashMap<[Id; 2], u32> = FxHashMap::default();
            wanted.iter().for_each(|ids| *votes.entry(*ids).or_default() += 1);
            let mut ranking: Vec<_> =
                wanted.into_iter().filter_map(|ids| Some((votes.remove(&ids)?, ids))).collect();
            ranking.sort_by_key(|(votes, _)| Reverse(*votes));

            for (_, [src, dst]) in ranking {
                if self.pair(src, dst) {
                    pairs.extend(
                        self.src.ctx.def(src).zip(self.dst.ctx.def(dst)).map(<[_; 2]>::from),
                    );
                }
            }
        }
    }

    /// The matches that would make two instructions equal. If none can, those that bring two
    /// matched definitions closer.
    fn missing_matches(&self, [src, dst]: [Inst; 2]) -> SmallVec<[[Id; 2]; 4]> {
        let (from, to) = (self.src.ctx, self.dst.ctx);
        let mut missing = SmallVec::new();
        if from.op(src) != to.op(dst) || from.id_mask(src) != to.id_mask(dst) {
            return missing;
        }
        let mut words = from.operands(src).iter().zip(to.operands(dst)).zip(from.id_mask(src));
        let mut can_be_equal = words.all(|((first, second), is_id)| *is_id || first == second);
        let head =
            [(from.result(src), to.result(dst)), (from.result_type(src), to.result_type(dst))];
        for (first, second) in
            head.into_iter().chain(from.id_operands(src).zip(to.id_operands(dst)))
        {
            if self.could_pair(first, second) {
                missing.push([first, second]);
            } else {
                can_be_equal &= self.src.partners[first] == second;
            }
        }
        if !can_be_equal {
            let are_matched = to.result(dst).some() == Some(self.src.partners[from.result(src)]);
            missing
                .retain(|[first, second]| are_matched && from.def_op(*first) == to.def_op(*second));
        }
        missing
    }

    /// Whether one id could be the other after an edit, as a load may become a phi.
    fn could_pair(&self, src: Id, dst: Id) -> bool {
        self.src.is_unmatched(src)
            && self.dst.is_unmatched(dst)
            && role(self.src.ctx, src) == role(self.dst.ctx, dst)
    }
}

#[derive(PartialEq)]
enum Role {
    Undefined,
    Type,
    Label,
    Function,
    GlobalVariable,
    OtherGlobal,
    Local,
}

fn role(ctx: &IrContext, id: Id) -> Role {
    let Some(def) = ctx.def(id) else { return Role::Undefined };
    match ctx.op(def) {
        Op::Label => Role::Label,
        Op::Function => Role::Function,
        _ if ctx.function_of(def).is_some() => Role::Local,
        op if op.is_type() => Role::Type,
        op if op.is_variable() => Role::GlobalVariable,
        _ => Role::OtherGlobal,
    }
}
