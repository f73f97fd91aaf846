//! Lets all invocations zero the workgroup memory that one would zero alone.
//!
//! naga starts a compute shader with `if (index == 0) { memory = null; } barrier();`. A driver makes
//! one store for each word of that, and the rest of the workgroup waits for them.

use crate::analysis::Facts;
use crate::analysis::code::code;
use crate::analysis::evaluate::Value;
use crate::analysis::legality::{Region, behavior, may_reshape, region};
use crate::analysis::types::peel_arrays;
use crate::analysis::workgroup::built_in_read;
use crate::edit::blocks::{new_block_after, split_before};
use crate::edit::prune::prune;
use spirv_opt_core::grammar::{
    LoopControl, MemoryAccess, MemorySemantics, Scope, SelectionControl,
};
use spirv_opt_core::{At, BuiltIn, Id, Inst, IrContext, Op, StorageClass, Type, View, words};

/// A shorter array is as quick to zero alone.
const MIN_ELEMENTS: u32 = 8;
/// More stores than this for each invocation become a loop.
const MAX_STRAIGHT: u32 = 8;
/// Each array may split the barrier's block. With more than this, the code after the barrier first
/// gets a block of its own, so that it moves only once.
const MAX_MOVES: usize = 16;

/// Returns whether it changed anything.
pub(crate) fn spread_zeroing(ctx: &mut IrContext, facts: &Facts, function: Id) -> bool {
    let revision = ctx.revision();
    if let Some(idiom) = Idiom::find(ctx, facts, function) {
        idiom.spread(ctx);
        prune(ctx, function);
    }
    ctx.revision() != revision
}

struct Idiom {
    /// The invocation's index or its id in three dimensions, of which zero takes the branch.
    invocation: Id,
    size: [u32; 3],
    stores: Vec<Inst>,
    barrier: Inst,
}

impl Idiom {
    fn find(ctx: &IrContext, facts: &Facts, function: Id) -> Option<Self> {
        let (size, entry) = (facts.workgroup_size?, ctx.entry_block(function)?);
        let View::BranchConditional { condition, if_true: alone, if_false: after } =
            ctx.view(ctx.terminator(entry)?)
        else {
            return None;
        };
        let invocation = tested_invocation(ctx, condition)?;
        let zeroes = |inst: &Inst| match ctx.view(*inst) {
            View::Store { pointer, value, .. } => {
                ctx.def_op(value) == Op::ConstantNull
                    && ctx.memory_access(*inst).without(MemoryAccess::NonPrivatePointer)
                        == MemoryAccess::None
                    && region(ctx, facts, pointer) == Region::Shared(pointer)
                    && facts.is_plain_data(ctx, ctx.type_of(value))
                    && may_reshape(ctx, facts, pointer)
            }
            _ => false,
        };
        let is_control = |inst: Inst| ctx.op(inst).is_merge() || ctx.op(inst).is_branch();
        let is_shared = |id: Id| ctx.storage_class_of(id) == Some(StorageClass::Workgroup);
        let is_unrelated = |inst: Inst| {
            let is_access = behavior(ctx, facts, inst).is_removable() || ctx.op(inst) == Op::Store;
            is_control(inst) || (is_access && !ctx.id_operands(inst).any(is_shared))
        };
        let stores_constant = |inst: Inst| {
            matches!(ctx.view(inst), View::Store { pointer, value, .. }
            if ctx.def_op(pointer) == Op::Variable && Value::of(ctx, value).is_some())
        };
        let barrier = code(ctx, after).next().filter(|it| orders_workgroup(ctx, *it))?;
        // Every invocation gets here first, and none touches the memory before the barrier.
        let is_idiom = facts.structured
            && ctx.strong_uses(function).all(|it| ctx.block_of(it.inst).is_none())
            && ctx.merge(entry)?.block == after
            && ctx.merge(after).is_none_or(|it| it.continue_target.is_none())
            && ctx.successors(alone).eq([after])
            && code(ctx, entry).all(is_unrelated)
            && code(ctx, alone).all(|it| zeroes(&it) || stores_constant(it) || is_unrelated(it));
        is_idiom.then(|| Self {
            invocation,
            size,
            stores: code(ctx, alone).filter(zeroes).collect(),
            barrier,
        })
    }

    fn spread(&self, ctx: &mut IrContext) -> Option<()> {
        let invocations =
            self.size.iter().try_fold(1u32, |all, it| all.checked_mul(*it)).filter(|it| *it > 1)?;
        let arrays: Vec<Array> = self.stores.iter().filter_map(|it| Array::of(ctx, *it)).collect();
        if arrays.len() > MAX_MOVES {
            split_before(ctx, ctx.next(self.barrier)?);
        }
        let mut index = None;
        for array in arrays {
            let index = *index.get_or_insert_with(|| self.flat_index(ctx));
            if array.count / invocations > MAX_STRAIGHT {
                array.zero_in_loop(ctx, self.barrier, index, invocations);
            } else {
                array.zero_straight(ctx, self.barrier, index, invocations);
            }
            ctx.kill_inst(array.store);
        }
        Some(())
    }

    fn flat_index(&self, ctx: &mut IrContext) -> Id {
        let (at, ty) = (At::Before(self.barrier), ctx.type_of(self.invocation));
        if ctx.def_op(ty) != Op::TypeVector {
            return self.invocation;
        }
        let mut index = ctx.u32_constant(0);
        for axis in (0..3u32).rev().filter(|axis| self.size[*axis as usize] > 1) {
            let place = ctx.emit(
                at,
                Op::CompositeExtract,
                ctx.type_of(index),
                words![self.invocation, axis],
            );
            let start = with_constant(ctx, at, Op::IMul, index, self.size[axis as usize]);
            index = ctx.emit(at, Op::IAdd, ctx.type_of(index), [start, place]);
        }
        index
    }
}

/// The unsigned built-in that `condition` tests for being the first invocation's.
fn tested_invocation(ctx: &IrContext, condition: Id) -> Option<Id> {
    let (equality, expected) = match ctx.def_if(condition, Op::All) {
        Some(all) => (ctx.id_operands(all).next()?, BuiltIn::LocalInvocationId),
        None => (condition, BuiltIn::LocalInvocationIndex),
    };
    let [value, zero] = ctx.ids(ctx.def_if(equality, Op::IEqual)?);
    let is_unsigned =
        ctx.ty(ctx.lanes(ctx.type_of(value)).0) == Type::Int { width: 32, signed: false };
    (is_unsigned
        && built_in_read(ctx, value)? == (expected, None)
        && Value::of(ctx, zero)?.splat()? == 0)
        .then_some(value)
}

fn orders_workgroup(ctx: &IrContext, inst: Inst) -> bool {
    let [execution, memory, semantics] = ctx.ids(inst).map(|it| ctx.constant_u32(it));
    let orders = |it: u32| {
        [MemorySemantics::WorkgroupMemory, MemorySemantics::AcquireRelease]
            .iter()
            .all(|bit| MemorySemantics(it).has(*bit))
    };
    ctx.op(inst) == Op::ControlBarrier
        && [execution, memory] == [Some(Scope::Workgroup.0); 2]
        && semantics.is_some_and(orders)
}

fn with_constant(ctx: &mut IrContext, at: At, op: Op, value: Id, constant: u32) -> Id {
    let constant = ctx.u32_constant(constant);
    let ty = if op == Op::ULessThan { ctx.bool_type() } else { ctx.type_of(constant) };
    ctx.emit(at, op, ty, [value, constant])
}

/// The array that a store zeroes, with its elements numbered across all dimensions.
struct Array {
    store: Inst,
    lengths: Vec<u32>,
    count: u32,
    element: Id,
}

impl Array {
    fn of(ctx: &IrContext, store: Inst) -> Option<Self> {
        let (arrays, element) = peel_arrays(ctx, ctx.pointee_of(ctx.pointer(store)));
        let lengths: Vec<u32> =
            arrays.iter().map(|it| ctx.part_count(*it)).collect::<Option<_>>()?;
        let count = lengths.iter().try_fold(1u32, |all, it| all.checked_mul(*it))?;
        // Stepping past the end must not wrap, and an index is signed.
        (MIN_ELEMENTS..1 << 30).contains(&count).then_some(Self { store, lengths, count, element })
    }

    fn zero(&self, ctx: &mut IrContext, at: At, mut number: Id) {
        let mut operands = Vec::new();
        for &length in self.lengths[1..].iter().rev() {
            operands.push(with_constant(ctx, at, Op::UMod, number, length));
            number = with_constant(ctx, at, Op::UDiv, number, length);
        }
        operands.extend([number, ctx.pointer(self.store)]);
        let ty = ctx.pointer_type(StorageClass::Workgroup, self.element);
        let pointer = ctx.emit(at, Op::AccessChain, ty, operands.into_iter().rev());
        let (zero, access) = (ctx.null_constant(self.element), ctx.memory_access(self.store));
        let access = Some(access.0).filter(|_| access != MemoryAccess::None);
        ctx.insert(at, Op::Store, words![pointer, zero].into_iter().chain(access));
    }

    fn zero_straight(&self, ctx: &mut IrContext, barrier: Inst, index: Id, invocations: u32) {
        for start in (0..self.count).step_by(invocations as usize) {
            let mut at = At::Before(barrier);
            if self.count - start < invocations {
                let is_inside = with_constant(ctx, at, Op::ULessThan, index, self.count - start);
                let Some((head, jump, rest)) = split_at(ctx, barrier) else { return };
                let guarded = new_block_after(ctx, head);
                ctx.insert(
                    At::Before(jump),
                    Op::SelectionMerge,
                    words![rest, SelectionControl::None],
                );
                ctx.rewrite(jump, Op::BranchConditional, [is_inside, guarded, rest]);
                at = At::Before(ctx.insert(At::End(guarded), Op::Branch, [rest]));
            }
            let number = with_constant(ctx, at, Op::IAdd, index, start);
            self.zero(ctx, at, number);
        }
    }

    /// The array has more elements than there are invocations, so each has a first one.
    fn zero_in_loop(&self, ctx: &mut IrContext, barrier: Inst, index: Id, invocations: u32) {
        let Some((head, jump, rest)) = split_at(ctx, barrier) else { return };
        let (body, next) = (new_block_after(ctx, head), ctx.fresh_id());
        let (at, ty, step) = (At::End(body), ctx.type_of(index), ctx.u32_constant(invocations));
        ctx.rewrite(jump, Op::Branch, [body]);
        let number = ctx.emit(at, Op::Phi, ty, [index, head, next, body]);
        self.zero(ctx, at, number);
        ctx.define(at, Op::IAdd, ty, next, [number, step]);
        let goes_on = with_constant(ctx, at, Op::ULessThan, next, self.count);
        ctx.insert(at, Op::LoopMerge, words![rest, body, LoopControl::None]);
        ctx.insert(at, Op::BranchConditional, [goes_on, body, rest]);
    }
}

/// Splits the block of `first`. Returns its first half, the branch that ends that, and the second.
fn split_at(ctx: &mut IrContext, first: Inst) -> Option<(Id, Inst, Id)> {
    let (head, rest) = (ctx.block_of(first)?, split_before(ctx, first));
    Some((head, ctx.terminator(head)?, rest))
}
