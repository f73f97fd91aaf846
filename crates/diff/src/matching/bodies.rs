//! Matches the ids inside functions that are matched.

use super::side::Side;
use super::{Matcher, Ties};
use crate::align::{Signature, align};
use crate::key::Key;
use crate::outline::Function;
use rustc_hash::FxHashMap;
use spirv_opt_core::{Id, Inst, Op};

/// Aligning a caller can reveal which callee is which. This is how many calls deep that goes.
const MAX_ROUNDS: usize = 8;

impl Matcher<'_> {
    pub(super) fn match_bodies(&mut self) {
        let mut waiting: Vec<&Function> = self.src.outline.functions.iter().collect();
        let mut others: FxHashMap<Id, &Function> =
            self.dst.outline.functions.iter().map(|function| (function.id, function)).collect();
        for _ in 0..MAX_ROUNDS {
            let mut aligned = Vec::new();
            waiting.retain(|src| {
                let is_waiting = self.src.is_unmatched(src.id);
                if !is_waiting && let Some(dst) = others.remove(&self.src.partners[src.id]) {
                    aligned.extend(self.match_body(src, dst));
                }
                is_waiting
            });
            self.adopt_operands(aligned);
        }
    }

    /// Matches the results of the instructions that align, and returns those instructions.
    fn match_body(&mut self, src: &Function, dst: &Function) -> Vec<[Inst; 2]> {
        let bodies = [src.by_control_flow(self.src.ctx), dst.by_control_flow(self.dst.ctx)];
        let only = |wanted: Op| {
            [(&self.src, &bodies[0]), (&self.dst, &bodies[1])].map(|(side, body)| {
                body.iter().copied().filter(|inst| side.ctx.op(*inst) == wanted).collect()
            })
        };
        let (parameters, variables) = (only(Op::FunctionParameter), only(Op::Variable));
        let name = |side: &Side<'_>, inst: Inst| side.name(side.ctx.result(inst));
        self.match_by(&parameters, Ties::Skip, name);
        self.match_by(&variables, Ties::Skip, name);
        let look = |side: &Side<'_>, inst: Inst| {
            Some(side.fuzzy(inst).with(side.annotations(side.ctx.result(inst))))
        };
        self.match_by(&variables, Ties::IfEven, look);

        let pairs = align(&signatures(&self.src, &bodies[0]), &signatures(&self.dst, &bodies[1]));
        let pairs: Vec<[Inst; 2]> =
            pairs.into_iter().map(|[from, to]| [bodies[0][from], bodies[1][to]]).collect();
        // Variables look much alike, so their uses say more about them than their places do.
        let (declarations, code): (Vec<_>, Vec<_>) =
            pairs.iter().partition(|[inst, _]| self.src.ctx.op(*inst) == Op::Variable);
        code.iter().for_each(|pair| _ = self.pair_results(*pair));
        if declarations.iter().any(|[inst, _]| self.src.is_unmatched(self.src.ctx.result(*inst))) {
            self.adopt_operands(code);
        }
        self.match_by(&variables, Ties::InOrder, look);
        declarations.into_iter().for_each(|pair| _ = self.pair_results(pair));
        pairs
    }
}

fn signatures(side: &Side<'_>, body: &[Inst]) -> Vec<Signature<4>> {
    let ctx = side.ctx;
    let describe = |id: Id| match ctx.def(id).filter(|_| side.is_unmatched(id)) {
        // Only the start of a long definition counts, since every use comes here.
        Some(def) => ctx
            .id_operands(def)
            .take(4)
            .fold(side.operation(def), |key, id| key.with(side.shared(id))),
        None => Key::of(side.shared(id)),
    };
    let signature = |(position, &inst): (usize, &Inst)| {
        let result = ctx.result(inst);
        let operation = side.operation(inst).with(side.shared(result));
        let mut detail = Key::of_inst(ctx, inst, describe).with(side.annotations(result));
        if ctx.op(inst) == Op::Label {
            let start = body[position + 1..].iter().take(2);
            detail = start.fold(detail, |key, next| key.with(side.fuzzy(*next)));
        }
        let typed = operation.with(side.shared(ctx.result_type(inst)));
        [detail.with(operation), side.fuzzy(inst).with(operation), typed, operation]
    };
    body.iter().enumerate().map(signature).collect()
}
