//! One view of all eight kinds of access chain, and of the pointers that derive from one another.

use smallvec::SmallVec;
use spirv_opt_core::{Id, Inst, IrContext, Op};

/// An access chain: typed or untyped, with or without an element operand.
#[derive(Clone, Copy, Debug)]
pub(crate) struct AccessChain {
    pub(crate) inst: Inst,
    pub(crate) base: Id,
    /// The type that the first index selects a part of.
    pub(crate) base_type: Id,
    /// Whether an operand before the indices steps over whole objects of `base_type`.
    pub(crate) has_element: bool,
    pub(crate) is_typed: bool,
}

/// One index of an access chain.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Step {
    /// Where the index is among the operands.
    pub(crate) operand: usize,
    pub(crate) index: Id,
    /// The type that it selects a part of.
    pub(crate) composite: Id,
    /// The type of that part, or [`Id::NONE`] in an invalid chain.
    pub(crate) part: Id,
}

impl AccessChain {
    /// `inst` as an access chain, if it is one.
    #[inline]
    pub(crate) fn new(ctx: &IrContext, inst: Inst) -> Option<Self> {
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
    pub(crate) fn first_index(self) -> usize {
        1 + usize::from(!self.is_typed) + usize::from(self.has_element)
    }

    /// The indices, outermost first.
    pub(crate) fn steps(self, ctx: &IrContext) -> impl Iterator<Item = Step> + '_ {
        let indices = ctx.operands(self.inst).iter().enumerate().skip(self.first_index());
        indices.scan(self.base_type, |ty, (operand, &index)| {
            let index = Id::new(index);
            let part = ctx.part_type(*ty, ctx.constant_u32(index).unwrap_or(0));
            Some(Step { operand, index, composite: std::mem::replace(ty, part), part })
        })
    }

    /// The type that its indices lead to.
    pub(crate) fn pointee(self, ctx: &IrContext) -> Id {
        self.steps(ctx).last().map_or(self.base_type, |step| step.part)
    }
}

/// The pointers that `inst` offsets, copies or chooses among. None if it does something else.
pub(crate) fn source_pointers(ctx: &IrContext, inst: Inst) -> SmallVec<[Id; 2]> {
    if ctx.storage_class_of(ctx.result(inst)).is_none() {
        return SmallVec::new();
    }
    match ctx.op(inst) {
        Op::CopyObject => ctx.id_operands(inst).collect(),
        Op::Select => ctx.id_operands(inst).skip(1).collect(),
        Op::Phi => ctx.phi_entries(inst).map(|(value, _)| value).collect(),
        _ => AccessChain::new(ctx, inst).map(|chain| chain.base).into_iter().collect(),
    }
}
