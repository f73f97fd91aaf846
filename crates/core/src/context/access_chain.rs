//! One view of all eight kinds of access chain, and the walk from a type to its parts.

use crate::{Id, Inst, IrContext, Op};

/// An access chain: typed or untyped, with or without an element operand.
#[derive(Clone, Copy, Debug)]
pub struct AccessChain {
    /// The instruction.
    pub inst: Inst,
    /// The pointer that it starts from.
    pub base: Id,
    /// The type that the first index selects a part of.
    pub base_type: Id,
    /// Whether an operand before the indices steps over whole objects of `base_type`.
    pub has_element: bool,
    /// Whether its base says what it points to.
    pub is_typed: bool,
}

/// One index of an access chain.
#[derive(Clone, Copy, Debug)]
pub struct ChainStep {
    /// Where the index is among the operands.
    pub operand: usize,
    /// The integer.
    pub index: Id,
    /// The type that it selects a part of.
    pub composite: Id,
    /// The type of that part, or [`Id::NONE`] in an invalid chain.
    pub part: Id,
}

impl AccessChain {
    /// `inst` as an access chain, if it is one.
    #[inline(always)]
    pub fn new(ctx: &IrContext, inst: Inst) -> Option<Self> {
        let (is_typed, has_element) = match ctx.op(inst) {
            Op::AccessChain | Op::InBoundsAccessChain => (true, false),
            Op::PtrAccessChain | Op::InBoundsPtrAccessChain => (true, true),
            Op::UntypedAccessChainKHR | Op::UntypedInBoundsAccessChainKHR => (false, false),
            Op::UntypedPtrAccessChainKHR | Op::UntypedInBoundsPtrAccessChainKHR => (false, true),
            _ => return None,
        };
        let [first, second] = ctx.ids(inst);
        let (base, base_type) =
            if is_typed { (first, ctx.pointee_of(first)) } else { (second, first) };
        Some(Self { inst, base, base_type, has_element, is_typed })
    }

    /// Where the indices start among the operands.
    pub fn first_index(self) -> usize {
        1 + usize::from(!self.is_typed) + usize::from(self.has_element)
    }

    /// The indices, outermost first.
    pub fn steps(self, ctx: &IrContext) -> impl Iterator<Item = ChainStep> + '_ {
        let indices = ctx.operands(self.inst).iter().enumerate().skip(self.first_index());
        indices.scan(self.base_type, |ty, (operand, &index)| {
            let index = Id::new(index);
            let part = ctx.type_at_indices(*ty, [index]);
            Some(ChainStep { operand, index, composite: std::mem::replace(ty, part), part })
        })
    }

    /// The type that its indices lead to.
    pub fn pointee(self, ctx: &IrContext) -> Id {
        self.steps(ctx).last().map_or(self.base_type, |step| step.part)
    }
}

impl IrContext {
    /// The type of the part of `ty` at the literal indices `path`, or [`Id::NONE`].
    #[inline]
    #[doc(hidden)]
    pub fn type_at(&self, ty: Id, path: &[u32]) -> Id {
        path.iter().fold(ty, |ty, index| self.part_type(ty, *index))
    }

    /// The type of the part of `ty` that an access chain selects by `indices`, or [`Id::NONE`].
    #[inline]
    #[doc(hidden)]
    pub fn type_at_indices(&self, ty: Id, indices: impl IntoIterator<Item = Id>) -> Id {
        let step = |ty, index| self.part_type(ty, self.constant_u32(index).unwrap_or(0));
        indices.into_iter().fold(ty, step)
    }
}
