//! Which members of each struct type are needed.

use super::{literal_path, selections};
use crate::analysis::Facts;
use crate::analysis::legality::{
    Behavior, behavior, exposes_members, is_linked, is_pinned, is_plain,
};
use crate::analysis::portability::{MIN_MEMBERS, may_follow, types_without_offsets};
use rustc_hash::FxHashMap;
use spirv_opt_core::{Decoration, Id, IdSet, Inst, IrContext, Op, StorageClass, Type, View};

/// The live members of each struct.
#[derive(Default)]
pub(super) struct Liveness {
    members: FxHashMap<Id, Vec<bool>>,
    /// A union-find forest of the structs that `OpCopyLogical` needs to stay alike.
    leaders: FxHashMap<Id, Id>,
    /// The types in which everything is live, at any depth.
    whole: IdSet,
    /// The instructions that number or list members.
    mentions: Vec<Inst>,
}

pub(super) fn analyze(ctx: &IrContext, structs: &[Inst]) -> Liveness {
    let mut live = Liveness::default();
    // A forward pointer can lead to a struct that is declared later, so all are listed first.
    for &inst in structs {
        live.members.insert(ctx.result(inst), vec![false; ctx.operands(inst).len()]);
    }
    let facts = Facts::new(ctx);
    for inst in ctx.instructions() {
        live.visit(ctx, &facts, inst);
    }
    let blocks = structs.iter().map(|inst| ctx.result(*inst));
    for block in blocks.filter(|it| ctx.has_decoration(*it, Decoration::Block)) {
        live.keep_padding(ctx, block);
    }
    for members in live.members.values_mut().filter(|members| !members.contains(&true)) {
        members.iter_mut().take(MIN_MEMBERS).for_each(|live| *live = true);
    }
    live
}

impl Liveness {
    /// Whether each member of the struct `ty` is live.
    pub(super) fn members(&mut self, ty: Id) -> &mut [bool] {
        let leader = self.leader(ty);
        self.members.get_mut(&leader).map_or(&mut [], Vec::as_mut_slice)
    }

    pub(super) fn into_mentions(self) -> Vec<Inst> {
        self.mentions
    }

    fn visit(&mut self, ctx: &IrContext, facts: &Facts, inst: Inst) {
        let (op, result) = (ctx.op(inst), ctx.result(inst));
        match op {
            Op::Variable if exposes_members(ctx, result) => {
                self.keep_whole(ctx, ctx.type_of(result))
            }
            Op::Variable
                if matches!(
                    ctx.storage_class_of(result),
                    Some(StorageClass::Uniform | StorageClass::PushConstant)
                ) =>
            {
                types_without_offsets(ctx, result)
                    .into_iter()
                    .for_each(|ty| self.keep_whole(ctx, ty))
            }
            Op::Function if is_linked(ctx, result) => self.keep_operands(ctx, inst),
            // Any integer can become such a pointer, so no variable stands for the memory.
            Op::TypePointer if is_buffer_address(ctx, result) => self.keep_whole(ctx, result),
            Op::TypeStruct if is_pinned(ctx, result) => self.keep_whole(ctx, result),
            Op::Load | Op::Store | Op::CopyMemory
                if behavior(ctx, facts, inst).contains(Behavior::OBSERVED) =>
            {
                self.keep_operands(ctx, inst)
            }
            Op::Load | Op::Store | Op::CopyMemory => self.visit_move(ctx, inst),
            Op::CopyLogical => {
                let [source] = ctx.ids(inst);
                self.unify(ctx, ctx.type_of(source), ctx.type_of(result));
            }
            Op::CompositeConstruct
            | Op::ConstantComposite
            | Op::SpecConstantComposite
            | Op::CompositeInsert => self.mentions.push(inst),
            Op::AccessChain
            | Op::InBoundsAccessChain
            | Op::PtrAccessChain
            | Op::InBoundsPtrAccessChain
            | Op::CompositeExtract
            | Op::ArrayLength => self.keep_selected(ctx, inst),
            Op::SpecConstantOp if literal_path(ctx, inst).is_some() => {
                self.keep_selected(ctx, inst)
            }
            Op::FunctionCall => {
                // Before legalization an argument may have another type than its parameter.
                for (argument, parameter) in ctx.passed_arguments(inst) {
                    self.keep_if_different(ctx, ctx.type_of(argument), ctx.type_of(parameter));
                }
            }
            Op::Variable
            | Op::Function
            | Op::FunctionParameter
            | Op::ReturnValue
            | Op::CopyObject
            | Op::Phi
            | Op::Select
            | Op::Undef
            | Op::ConstantNull => {}
            _ if op.is_type() || ctx.debug_op(inst).is_some() => {}
            _ if ctx.is_global(inst) || ctx.block_of(inst).is_some() => {
                self.keep_operands(ctx, inst)
            }
            _ => {}
        }
    }

    /// A load, store or copy moves a struct without looking into it.
    fn visit_move(&mut self, ctx: &IrContext, inst: Inst) {
        let (pointer, moved) = match ctx.view(inst) {
            View::Load { pointer, access } if is_plain(access) => (pointer, ctx.result_type(inst)),
            View::Store { pointer, value, access } if is_plain(access) => {
                (pointer, ctx.type_of(value))
            }
            View::CopyMemory { target, source, access: [] } => (target, ctx.pointee_of(source)),
            _ => return self.keep_operands(ctx, inst),
        };
        self.keep_if_different(ctx, ctx.pointee_of(pointer), moved);
        // Only some client APIs forbid writing to a uniform block.
        if ctx.op(inst) != Op::Load && ctx.storage_class_of(pointer) == Some(StorageClass::Uniform)
        {
            self.keep_whole(ctx, moved);
        }
    }

    /// Keeps the members of `block` without which the next live one would be out of place.
    fn keep_padding(&mut self, ctx: &IrContext, block: Id) {
        let members = self.members(block);
        let live: Vec<u32> =
            (0..).zip(&*members).filter_map(|(at, live)| live.then_some(at)).collect();
        let mut offsets = vec![None; members.len()];
        for decoration in ctx.decorations_of_kind(block, Decoration::Offset) {
            if let Some(offset) = decoration.member.and_then(|at| offsets.get_mut(at as usize)) {
                *offset = decoration.parameters.first().copied();
            }
        }
        for pair in live.windows(2) {
            let offset = offsets[pair[1] as usize];
            let needed =
                (pair[0] + 1..pair[1]).take_while(|at| !may_follow(ctx, block, at - 1, offset));
            needed.for_each(|at| members[at as usize] = true);
        }
    }

    fn keep_if_different(&mut self, ctx: &IrContext, first: Id, second: Id) {
        if first != second {
            self.keep_whole(ctx, first);
            self.keep_whole(ctx, second);
        }
    }

    fn keep_selected(&mut self, ctx: &IrContext, inst: Inst) {
        let mut selects_member = false;
        for (_, ty, index) in selections(ctx, inst) {
            if ctx.def_op(ty) == Op::TypeStruct
                && let Some(live) = self.members(ty).get_mut(index as usize)
            {
                (*live, selects_member) = (true, true);
            }
        }
        self.mentions.extend(selects_member.then_some(inst));
    }

    /// What an instruction that is not understood needs.
    fn keep_operands(&mut self, ctx: &IrContext, inst: Inst) {
        self.keep_whole(ctx, ctx.result_type(inst));
        for id in ctx.id_operands(inst) {
            self.keep_whole(ctx, if ctx.def_op(id).is_type() { id } else { ctx.type_of(id) });
        }
    }

    fn keep_whole(&mut self, ctx: &IrContext, ty: Id) {
        if !self.whole.insert(ty) {
            return;
        }
        let mut pending = vec![ty];
        while let Some(ty) = pending.pop() {
            self.members(ty).fill(true);
            let inner = ctx.def(ty).into_iter().flat_map(|inst| ctx.id_operands(inst));
            pending.extend(inner.filter(|id| ctx.def_op(*id).is_type() && self.whole.insert(*id)));
        }
    }

    fn leader(&mut self, mut ty: Id) -> Id {
        while let Some(&parent) = self.leaders.get(&ty) {
            let Some(&grandparent) = self.leaders.get(&parent) else { return parent };
            self.leaders.insert(ty, grandparent);
            ty = grandparent;
        }
        ty
    }

    /// Makes two types of the same shape keep the same members.
    fn unify(&mut self, ctx: &IrContext, first: Id, second: Id) {
        let mut pending = vec![(first, second)];
        while let Some((first, second)) = pending.pop() {
            let (leader, follower) = (self.leader(first), self.leader(second));
            if leader == follower {
                continue;
            }
            self.leaders.insert(follower, leader);
            let others = self.members.remove(&follower).unwrap_or_default();
            self.members(leader).iter_mut().zip(&others).for_each(|(live, other)| *live |= other);
            let count = if ctx.def_op(first) == Op::TypeArray { 1 } else { others.len() as u32 };
            pending
                .extend((0..count).map(|it| (ctx.part_type(first, it), ctx.part_type(second, it))));
        }
    }
}

fn is_buffer_address(ctx: &IrContext, ty: Id) -> bool {
    matches!(ctx.ty(ty), Type::Pointer { class: StorageClass::PhysicalStorageBuffer, .. })
}
