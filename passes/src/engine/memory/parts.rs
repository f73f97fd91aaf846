//! Accesses to a part of a variable, as extracts from and inserts into its whole value.

use crate::analysis::Facts;
use crate::analysis::legality::may_promote;
use crate::analysis::pointers::{Accesses, literal_path, path};
use crate::edit::values::replace_value;
use smallvec::SmallVec;
use spirv_opt_core::operand::POINTER;
use spirv_opt_core::{At, Id, Inst, IrContext, Op, Type};

/// Makes the loads and stores of parts of the locals of `function` load and store them whole.
pub(crate) fn access_locals_whole(ctx: &mut IrContext, facts: &Facts, function: Id) {
    for variable in ctx.local_variables(function).collect::<Vec<_>>() {
        let ty = ctx.pointee_of(variable);
        let is_possible = may_promote(ctx, facts, variable);
        let Some(accesses) = Accesses::of(ctx, variable).filter(|_| is_possible) else { continue };
        if accesses.chains.iter().any(|chain| Part::of(ctx, ty, ctx.result(*chain)).is_none()) {
            continue;
        }
        for &access in accesses.loads.iter().chain(&accesses.stores) {
            let Some(part) = Part::of(ctx, ty, ctx.pointer(access)).filter(|it| !it.is_whole())
            else {
                ctx.set_operand(access, POINTER, variable);
                continue;
            };
            let at = At::Before(access);
            let whole = ctx.emit(at, Op::Load, ty, [variable]);
            if ctx.op(access) == Op::Load {
                part.load(ctx, access, whole);
            } else {
                let updated = part.insert(ctx, at, ty, whole, ctx.stored_value(access));
                ctx.rewrite(access, Op::Store, [variable, updated]);
            }
        }
        accesses.chains.iter().rev().for_each(|chain| ctx.kill_inst(*chain));
    }
}

/// What a pointer selects of a variable.
pub(super) struct Part {
    path: SmallVec<[u32; 6]>,
    /// A last index that is not a constant, and the type of the vector that it indexes.
    lane: Option<(Id, Id)>,
}

impl Part {
    pub(super) fn of(ctx: &IrContext, ty: Id, pointer: Id) -> Option<Self> {
        let (_, indices) = path(ctx, pointer);
        if let Some(path) = literal_path(ctx, ty, &indices) {
            return Some(Self { path, lane: None });
        }
        let (lane, outer) = indices.split_last()?;
        let path = literal_path(ctx, ty, outer)?;
        let vector = ctx.type_at(ty, &path);
        matches!(ctx.ty(vector), Type::Vector { .. })
            .then_some(Self { path, lane: Some((*lane, vector)) })
    }

    pub(super) fn is_whole(&self) -> bool {
        self.path.is_empty() && self.lane.is_none()
    }

    fn vector(&self, ctx: &mut IrContext, at: At, whole: Id, ty: Id) -> Id {
        if self.path.is_empty() {
            return whole;
        }
        ctx.emit(at, Op::CompositeExtract, ty, [whole.get()].iter().chain(&self.path).copied())
    }

    /// Turns `load` into the extraction of this part from `whole`.
    pub(super) fn load(&self, ctx: &mut IrContext, load: Inst, whole: Id) {
        if let Some((lane, ty)) = self.lane {
            let vector = self.vector(ctx, At::Before(load), whole, ty);
            ctx.rewrite(load, Op::VectorExtractDynamic, [vector, lane]);
        } else if self.path.is_empty() {
            replace_value(ctx, load, whole);
        } else {
            ctx.rewrite(
                load,
                Op::CompositeExtract,
                [whole.get()].iter().chain(&self.path).copied(),
            );
        }
    }

    /// `whole`, of type `ty`, with `value` in this part.
    pub(super) fn insert(
        &self,
        ctx: &mut IrContext,
        at: At,
        ty: Id,
        whole: Id,
        mut value: Id,
    ) -> Id {
        if let Some((lane, ty)) = self.lane {
            let vector = self.vector(ctx, at, whole, ty);
            value = ctx.emit(at, Op::VectorInsertDynamic, ty, [vector, value, lane]);
        }
        if self.path.is_empty() {
            return value;
        }
        ctx.emit(
            at,
            Op::CompositeInsert,
            ty,
            [value.get(), whole.get()].iter().chain(&self.path).copied(),
        )
    }
}
