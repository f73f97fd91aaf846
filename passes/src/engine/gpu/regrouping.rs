//! Regroups products, where that is allowed and keeps positions equal across shaders.
//!
//! A depth pre-pass needs the same expression to give the same position in two shaders. So what
//! leads to a position is regrouped by its form alone, never by what else uses its parts.

use super::{matrix_chains, products};
use crate::analysis::Facts;
use crate::analysis::evaluate::Number;
use crate::analysis::pointers::{Accesses, path};
use rustc_hash::FxHashSet;
use spirv_opt_core::{
    BuiltIn, Cfg, Decoration, Id, Inst, IrContext, Op, StorageClass, Structure, Type,
};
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
    let (revision, positions) = (ctx.revision(), position_slice(ctx, function));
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
            let is_header = self.cfg.construct(block).is_some_and(|it| it.is_loop());
            Some(if is_header { Some(block) } else { self.structure.enclosing_loop(block) })
        };
        ctx.def(value).filter(|def| self.is_free(ctx, *def) && loop_of(*def) == loop_of(user))
    }

    pub(super) fn leads_to_position(&self, value: Id) -> bool {
        self.positions.contains(&value)
    }
}

/// The values of `function` that a position may depend on.
fn position_slice(ctx: &IrContext, function: Id) -> FxHashSet<Id> {
    let is_position = |parameters: &[u32]| parameters == [BuiltIn::Position.0];
    let stores_position = |store: &Inst| {
        ctx.storage_class_of(ctx.pointer(*store)) == Some(StorageClass::Output) && {
            let (root, indices) = path(ctx, ctx.pointer(*store));
            let mut ty = ctx.pointee_of(root);
            let on_member = indices.iter().any(|index| {
                let (outer, member) = (ty, ctx.constant_u32(*index).unwrap_or(0));
                ty = ctx.part_type(ty, member);
                ctx.member_decoration(outer, member, Decoration::BuiltIn).is_some_and(is_position)
            });
            on_member
                || [root, ty].iter().any(|id| {
                    ctx.decorations_of_kind(*id, Decoration::BuiltIn)
                        .any(|it| is_position(it.parameters))
                })
        }
    };
    let stores = ctx.body(function).filter(|it| ctx.op(*it) == Op::Store).filter(stores_position);
    let mut pending: Vec<Id> = stores.map(|store| ctx.stored_value(store)).collect();
    let mut slice = FxHashSet::default();
    while let Some(value) = pending.pop() {
        let Some(def) = ctx.def(value).filter(|_| slice.insert(value)) else { continue };
        match ctx.op(def) {
            Op::Variable => {
                let stores = Accesses::of(ctx, value).into_iter().flat_map(|it| it.stores);
                pending.extend(stores.map(|store| ctx.stored_value(store)));
            }
            _ if ctx.block_of(def).is_some() => pending.extend(ctx.id_operands(def)),
            _ => {}
        }
    }
    slice
}
