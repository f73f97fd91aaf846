//! Access chains and copies.

use super::casts::without_sign_cast;
use super::{Fold, Folded, Rule, named};
use crate::analysis::facts::Contents;
use crate::analysis::legality::may_add_indices;
use smallvec::SmallVec;
use spirv_opt_core::{AccessChain, At, Decoration, Id, Inst, IrContext, Op, View};

pub(super) const fn rules(op: Op) -> &'static [Rule] {
    match op {
        Op::AccessChain | Op::InBoundsAccessChain => {
            named![no_indices, chain_of_chain, uncast_index]
        }
        Op::PtrAccessChain | Op::InBoundsPtrAccessChain => named![zero_element],
        Op::CopyObject => named![copy],
        Op::Image => named![image_of_sampled_image],
        _ => &[],
    }
}

fn no_indices(fold: &mut Fold<'_>, [base, first, _]: [Id; 3]) -> Option<Folded> {
    (first == Id::NONE && fold.ctx.type_of(base) == fold.ty).then_some(Folded::Value(base))
}

/// Merging costs words, so it is done where it frees the inner chain or that is short.
fn chain_of_chain(fold: &mut Fold<'_>, [base, ..]: [Id; 3]) -> Option<Folded> {
    const SHORT_CHAIN: usize = 4;
    let is_cheap = fold.ctx.def_operands(base).len() <= SHORT_CHAIN || fold.is_sole_user(base);
    (is_cheap && combine_access_chain(fold.ctx, fold.inst)).then_some(Folded::Rewritten)
}

/// Makes the access chain `outer` start where the access chain that is its base starts.
pub(crate) fn combine_access_chain(ctx: &mut IrContext, outer: Inst) -> bool {
    /// The limit of the specification.
    const MAX_INDICES: usize = 255;
    let View::AccessChain { base, indices } = ctx.view(outer) else { return false };
    let Some(inner) = ctx.def(base) else { return false };
    let in_bounds = ctx.op(outer) == Op::InBoundsAccessChain;
    let op = match ctx.op(inner) {
        Op::InBoundsAccessChain | Op::InBoundsPtrAccessChain if in_bounds => ctx.op(inner),
        Op::AccessChain | Op::InBoundsAccessChain => Op::AccessChain,
        Op::PtrAccessChain | Op::InBoundsPtrAccessChain => Op::PtrAccessChain,
        _ => return false,
    };
    let operands: SmallVec<[u32; 8]> = ctx.operands(inner).iter().chain(indices).copied().collect();
    let is_kept = |kind| matches!(kind, Decoration::NonUniform | Decoration::RelaxedPrecision);
    if operands.len() > MAX_INDICES
        || inner == outer
        || !ctx.decorations(base).all(|it| is_kept(it.kind))
    {
        return false;
    }
    ctx.clone_decorations(base, ctx.result(outer), |it| it.kind == Decoration::NonUniform);
    ctx.rewrite(outer, op, operands);
    true
}

/// An index is signed whatever its type says. Other languages go by the type, which comes to the
/// same for 32 bits, unless the pointer is an address that may step backwards.
fn uncast_index(fold: &mut Fold<'_>, _: [Id; 3]) -> Option<Folded> {
    let mut indices = fold.ctx.id_operands(fold.inst).enumerate().skip(1);
    let found =
        indices.find_map(|(operand, index)| Some((operand, without_sign_cast(fold, index)?)));
    drop(indices);
    let (operand, index) = found?;
    let reads_alike = fold.number(index)?.width() >= 32
        && !fold.facts.contents(fold.ctx, fold.ty).contains(Contents::ADDRESS);
    reads_alike.then(|| fold.set_operand(operand, index))?
}

/// Stepping over no elements is an ordinary access chain.
fn zero_element(fold: &mut Fold<'_>, [base, element, first]: [Id; 3]) -> Option<Folded> {
    if fold.ctx.constant_bits(element)? != 0 {
        return None;
    } else if first == Id::NONE {
        return (fold.ctx.type_of(base) == fold.ty).then_some(Folded::Value(base));
    }
    let op = if fold.op == Op::PtrAccessChain { Op::AccessChain } else { Op::InBoundsAccessChain };
    let operands: SmallVec<[Id; 8]> =
        [base].into_iter().chain(fold.ctx.id_operands(fold.inst).skip(2)).collect();
    fold.rewrite(op, operands)
}

/// A copy stays if it is there to carry a decoration.
fn copy(fold: &mut Fold<'_>, [value, ..]: [Id; 3]) -> Option<Folded> {
    let result = fold.ctx.result(fold.inst);
    let adds_nothing = !fold.ctx.is_decorated(result)
        || fold.is_constant(value)
        || fold.ctx.has_subset_of_decorations(result, value);
    adds_nothing.then_some(Folded::Value(value))
}

fn image_of_sampled_image(fold: &mut Fold<'_>, [sampled, ..]: [Id; 3]) -> Option<Folded> {
    let [image] = fold.made_by(sampled, Op::SampledImage)?;
    (fold.ctx.type_of(image) == fold.ty).then_some(Folded::Value(image))
}

/// Merges the `OpPtrAccessChain` `outer` with the chain that is its base, by adding its element to
/// that chain's last index. Both have to step by the same stride.
pub(crate) fn combine_element_chain(ctx: &mut IrContext, outer: Inst) -> Option<()> {
    let [base, element] = ctx.ids(outer);
    let chain = AccessChain::new(ctx, outer).filter(|it| it.has_element && it.is_typed)?;
    let inner = AccessChain::new(ctx, ctx.def(base)?)
        .filter(|it| it.is_typed && !ctx.is_decorated(base))?;
    let stepped_over = match inner.steps(ctx).last() {
        Some(step) => Some(step.composite)
            .filter(|it| matches!(ctx.def_op(*it), Op::TypeArray | Op::TypeRuntimeArray)),
        None => inner.has_element.then(|| ctx.type_of(inner.base)),
    };
    let stride = |ty: Id| ctx.decoration_value(ty, Decoration::ArrayStride);
    let mut operands = ctx.operands(inner.inst).to_vec();
    if ctx.constant_bits(element) != Some(0) {
        let (last, ty) = (Id::new(operands.pop()?), ctx.type_of(element));
        stepped_over.filter(|it| stride(*it) == stride(ctx.type_of(base)))?;
        may_add_indices(ctx, [last, element], stride(ctx.type_of(base)), base).then_some(())?;
        let sum = match ctx.constant_bits(last).zip(ctx.constant_bits(element)) {
            Some((first, second)) => ctx.scalar_constant(ty, first.wrapping_add(second)),
            None => ctx.emit(At::Before(outer), Op::IAdd, ty, [last, element]),
        };
        operands.push(sum.get());
    }
    operands.extend(&ctx.operands(outer)[chain.first_index()..]);
    ctx.rewrite(
        outer,
        if inner.has_element { Op::PtrAccessChain } else { Op::AccessChain },
        operands,
    );
    Some(())
}
