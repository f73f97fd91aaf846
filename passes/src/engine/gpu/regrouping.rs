//! Regroups products, where that is allowed and keeps positions equal across shaders.
//!
//! A depth pre-pass needs the same expression to give the same position in two shaders. So what
//! leads to a position is regrouped by its form alone, never by what else uses its parts.

use super::positions::position_slice;
use super::{matrix_chains, products};
use crate::analysis::Facts;
use crate::analysis::evaluate::Number;
use crate::analysis::loops::innermost_loop;
use rustc_hash::FxHashSet;
use spirv_opt_core::{Cfg, Id, Inst, IrContext, Op, Structure, Type};
use std::sync::Arc;

/// Returns whether it changed anything. It leaves dead code behind.
pub(crate) fn regroup_products(ctx: &mut IrContext, facts: &Facts, function: Id) -> bool {
    let is_product = |inst: &Inst| {
        matches!(
            ctx.op(*inst),
            Op::IMul
                | Op::FMul
                | Op::FDiv
                | Op::VectorTimesScalar
                | Op::Dot
                | Op::MatrixTimesVector
                | Op::VectorTimesMatrix
                | Op::MatrixTimesMatrix
        )
    };
    let found: Vec<Inst> = ctx.body(function).filter(is_product).collect();
    if found.is_empty() || !facts.structured {
        return false;
    }
    let (revision, positions) = (ctx.revision(), position_slice(ctx, facts, function));
    let scope =
        Regrouping { facts, cfg: ctx.cfg(function), structure: ctx.structure(function), positions };
    // The outermost product of each tree comes first, and takes the others with it.
    for inst in found.into_iter().rev() {
        if ctx.is_alive(inst) && !ctx.is_unused(ctx.result(inst)) && scope.is_free(ctx, inst) {
            _ = matrix_chains::regroup(ctx, &scope, inst)
                .or_else(|| products::regroup(ctx, &scope, inst));
        }
    }
    ctx.revision() != revision
}

pub(super) struct Regrouping<'a> {
    pub(super) facts: &'a Facts,
    cfg: Arc<Cfg>,
    structure: Arc<Structure>,
    positions: FxHashSet<Id>,
}

impl Regrouping<'_> {
    /// Whether `inst` may be computed in another order. A decoration would not hold for the new
    /// partial products, and at half precision they could overflow.
    fn is_free(&self, ctx: &IrContext, inst: Inst) -> bool {
        let ty = ctx.result_type(inst);
        let column = if let Type::Matrix { column, .. } = ctx.ty(ty) { column } else { ty };
        let is_licensed = |number: Number| {
            number != Number::Float(16) && self.facts.floats.licences(number).is_all()
        };
        !ctx.is_decorated(ctx.result(inst))
            && Number::of(ctx, column).is_some_and(|(number, _)| is_licensed(number))
    }

    /// The instruction of `value`, if it may be taken apart to compute `user` in another way. One
    /// outside the loop of `user` runs less often than its parts would.
    pub(super) fn inner(&self, ctx: &IrContext, value: Id, user: Inst) -> Option<Inst> {
        let loop_of = |inst: Inst| {
            let block = self.cfg.block(ctx.block_of(inst)?)?;
            Some(innermost_loop(&self.cfg, &self.structure, block))
        };
        ctx.def(value).filter(|def| self.is_free(ctx, *def) && loop_of(*def) == loop_of(user))
    }

    pub(super) fn leads_to_position(&self, value: Id) -> bool {
        self.positions.contains(&value)
    }
}
