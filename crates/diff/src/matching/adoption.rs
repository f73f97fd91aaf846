//! Matches ids by their uses: two ids in the same place of two matching instructions match.

use super::Matcher;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use spirv_opt_core::{Id, Inst, IrContext, Op};
use std::cmp::Reverse;

impl Matcher<'_> {
    /// Matches the ids that alone keep the instructions of a pair from being equal, and then does
    /// the same for their definitions. Where pairs disagree, the majority wins.
    pub(super) fn adopt_operands(&mut self, mut pairs: Vec<[Inst; 2]>) {
        while !pairs.is_empty() {
            let wanted: Vec<[Id; 2]> =
                pairs.drain(..).filter_map(|pair| self.missing_matches(pair)).flatten().collect();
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

    /// The matches that would make two instructions equal, unless none can.
    fn missing_matches(&self, [src, dst]: [Inst; 2]) -> Option<SmallVec<[[Id; 2]; 4]>> {
        let (from, to) = (self.src.ctx, self.dst.ctx);
        if from.op(src) != to.op(dst) || from.id_mask(src) != to.id_mask(dst) {
            return None;
        }
        let mut missing = SmallVec::new();
        let mut require = |first: Id, second: Id| {
            if self.src.partners[first] != second {
                self.could_pair(first, second).then(|| missing.push([first, second]))?;
            }
            Some(())
        };
        require(from.result(src), to.result(dst))?;
        require(from.result_type(src), to.result_type(dst))?;
        let words = from.operands(src).iter().zip(to.operands(dst));
        for ((first, second), is_id) in words.zip(from.id_mask(src)) {
            match is_id {
                true => require(Id::new(*first), Id::new(*second))?,
                false => (first == second).then_some(())?,
            }
        }
        Some(missing)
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
