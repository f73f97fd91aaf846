//! Phis that need not be.

use super::{Simplify, Sweep};
use crate::analysis::legality::may_be_poison;
use crate::analysis::portability::may_replace_undefined;
use smallvec::SmallVec;
use spirv_opt_core::{Block, Id, Inst, Op};

/// The most phis that are searched together for the one value that they pass around.
const MAX_WEB: usize = 24;

impl Sweep<'_> {
    pub(super) fn visit_phi(&mut self, phi: Inst) {
        if self.what.contains(Simplify::FOLD) {
            if let Some(value) = self.only_value(phi, self.block) {
                return self.replace(phi, value);
            }
            let is_ahead = |from: &Block| self.flow[from.index()] == super::Flow::Unvisited;
            if self.cfg.predecessors(self.block).iter().any(is_ahead) {
                self.loop_phis.push((self.block, phi));
            } else if self.what.contains(Simplify::BRANCHES)
                && let Some(condition) = self.as_condition(phi)
            {
                return self.replace(phi, condition);
            }
        }
        self.number(phi, 0);
    }

    /// Looks again at the phis of loop headers, now that their back edges are simplified. Returns
    /// whether any went.
    pub(super) fn revisit_loop_phis(&mut self) -> bool {
        let mut changed = false;
        for (block, phi) in std::mem::take(&mut self.loop_phis) {
            if self.ctx.is_alive(phi)
                && let Some(value) =
                    self.only_value(phi, block).or_else(|| self.only_value_of_web(phi, block))
            {
                changed |= !self.ctx.is_unused(self.ctx.result(phi));
                self.replace(phi, value);
            }
        }
        changed
    }

    fn live_entries(&self, phi: Inst, block: Block) -> impl Iterator<Item = (Id, Block)> + '_ {
        let entries = self
            .ctx
            .phi_entries(phi)
            .filter_map(|(value, from)| Some((value, self.cfg.block(from)?)));
        entries.filter(move |(_, from)| self.is_live_edge(*from, block))
    }

    fn is_available_before(&self, value: Id, block: Block) -> bool {
        let home = self.ctx.def_block(value).and_then(|label| self.cfg.block(label));
        home.is_none_or(|home| home != block && self.dominators.dominates(home, block))
    }

    /// Poison is worse than an undefined value.
    fn may_replace_undefined(&self, value: Id, block: Block) -> bool {
        self.is_available_before(value, block)
            && !may_be_poison(self.ctx, value)
            && may_replace_undefined(self.ctx, self.facts, value)
    }

    /// The one value that `phi` takes, apart from itself and from undefined ones.
    fn only_value(&mut self, phi: Inst, block: Block) -> Option<Id> {
        let (mut found, mut is_partly_undefined) = (None, false);
        for (value, _) in
            self.live_entries(phi, block).filter(|(value, _)| *value != self.ctx.result(phi))
        {
            if self.ctx.def_op(value) == Op::Undef {
                is_partly_undefined = true;
            } else if *found.get_or_insert(value) != value {
                return None;
            }
        }
        match found {
            Some(value) if is_partly_undefined => {
                self.may_replace_undefined(value, block).then_some(value)
            }
            Some(value) => Some(value),
            None => self
                .facts
                .is_plain_data(self.ctx, self.ctx.result_type(phi))
                .then(|| self.ctx.undef(self.ctx.result_type(phi))),
        }
    }

    /// The one value that enters a group of phis which otherwise only feed each other.
    fn only_value_of_web(&self, first: Inst, block: Block) -> Option<Id> {
        let mut web: SmallVec<[Inst; 8]> = SmallVec::from_slice(&[first]);
        let (mut found, mut next, mut is_partly_undefined) = (None, 0, false);
        while let Some(&phi) = web.get(next) {
            for (value, _) in self.ctx.phi_entries(phi).take(MAX_WEB + 1) {
                match self
                    .ctx
                    .def_if(value, Op::Phi)
                    .filter(|_| !self.is_available_before(value, block))
                {
                    Some(inner) if web.contains(&inner) => {}
                    Some(inner) => web.push(inner),
                    None if self.ctx.def_op(value) == Op::Undef => is_partly_undefined = true,
                    None if *found.get_or_insert(value) != value => return None,
                    None => {}
                }
            }
            if web.len() > MAX_WEB || self.ctx.phi_entries(phi).len() > MAX_WEB {
                return None;
            }
            next += 1;
        }
        found.filter(|value| {
            if is_partly_undefined {
                self.may_replace_undefined(*value, block)
            } else {
                self.is_available_before(*value, block)
            }
        })
    }

    /// A boolean phi that is true exactly when the branch before it was taken is that condition.
    fn as_condition(&self, phi: Inst) -> Option<Id> {
        let header = self.dominators.immediate(self.block)?;
        let &[first, second] = self.cfg.successors(header) else { return None };
        let (condition, _) = self.condition_on_edge(header, first)?;
        if self.ctx.type_of(condition) != self.ctx.result_type(phi) {
            return None;
        }
        let agrees = |(value, from): (Id, Block)| {
            let is_through = |arm: &Block| {
                self.cfg.predecessors(*arm) == [header] && self.dominators.dominates(*arm, from)
            };
            let taken = if from == header {
                Some(self.block)
            } else {
                [first, second].into_iter().find(is_through)
            };
            let holds = taken
                .and_then(|arm| self.condition_on_edge(header, arm))
                .map(|(_, holds)| u64::from(holds));
            value == condition || (holds.is_some() && self.ctx.constant_bits(value) == holds)
        };
        self.live_entries(phi, self.block).all(agrees).then_some(condition)
    }
}
