//! The rules for every use of an id: it is defined, it dominates the use, and it may be used so.

use super::order::is_from_extension;
use crate::grammar::Class;
use crate::validate::facts::{Site, Traits};
use crate::validate::report::About;
use crate::validate::{Check, Current, Sweep, ViolationKind};
use crate::{Capability, DebugOp, ExtSet, Id, Op};

/// The traits that restrict how a value is used.
const RESTRICTED: Traits = Traits::NOT_A_VALUE
    .union(Traits::STORAGE_ONLY)
    .union(Traits::SAMPLED_IMAGE)
    .union(Traits::INTERFACE)
    .union(Traits::TRACKED)
    .union(Traits::NON_SEMANTIC);

impl<'a> Sweep<'a> {
    /// Checks each id operand of `it`, and returns the union of their traits.
    #[inline(always)]
    pub(crate) fn defined_operands(&mut self, it: &Current<'a>) -> Check<Traits> {
        let mut traits = Traits::empty();
        for (word, is_id) in it.operands.iter().zip(self.ctx.id_mask(it.inst)) {
            if *is_id {
                traits |= self.operand(it, Id::new(*word))?;
            }
        }
        Ok(traits)
    }

    #[inline(always)]
    pub(crate) fn operand(&mut self, it: &Current<'a>, id: Id) -> Check<Traits> {
        let fact = self.fact(id);
        let (site, traits) = (fact.site, fact.traits);
        if site != self.site && site != Site::MODULE && !self.flow.dominates(site, self.site) {
            self.unavailable_operand(it, id).about(ViolationKind::Id)?;
        }
        if traits.intersects(RESTRICTED) {
            self.restricted_use(it, id)?;
        }
        Ok(traits)
    }

    /// Decides on an operand that no dominating instruction defines.
    #[cold]
    fn unavailable_operand(&mut self, it: &Current<'a>, id: Id) -> Check {
        let site = self.fact(id).site;
        if site == Site::NOWHERE {
            require!(self.ctx.def(id).is_some(), "{id} is not defined");
            require!(self.may_refer_forward(it, id), "{id} is used before its definition");
            self.declared.forward_references.push((it.inst, id));
        } else {
            require!(self.flow.contains(site), "{id} is defined in another function");
            require!(
                !self.flow.is_reachable(self.site),
                "the definition of {id} does not dominate this use"
            );
        }
        Ok(())
    }

    fn may_refer_forward(&self, it: &Current<'a>, id: Id) -> bool {
        match self.ctx.ext_inst(it.inst) {
            Some(_) if it.op == Op::ExtInstWithForwardRefsKHR => true,
            Some(extended) => {
                matches!(extended.set, ExtSet::DebugInfo | ExtSet::OpenClDebugInfo)
                    && matches!(
                        DebugOp(extended.number),
                        DebugOp::Function | DebugOp::TypeComposite
                    )
            }
            None if it.op.is_type() => self.has(id, Traits::FORWARD_POINTER),
            None => takes_function(it.op) && self.ctx.def_op(id) == Op::Function,
        }
    }

    /// Checks that what was used before its definition did get one in the module.
    pub(crate) fn forward_references(&self) -> Check {
        let mut references = self.declared.forward_references.iter();
        references.try_for_each(|(inst, id)| self.expect_defined(*id).map_err(|it| it.at(*inst)))
    }

    #[inline]
    pub(crate) fn expect_defined(&self, id: Id) -> Check {
        require!(self.fact(id).site != Site::NOWHERE, "{id} is not defined");
        Ok(())
    }

    pub(crate) fn restricted_use(&mut self, it: &Current<'a>, id: Id) -> Check {
        let (fact, op) = (*self.fact(id), it.op);
        if fact.traits.intersects(Traits::INTERFACE | Traits::TRACKED) && self.site != Site::MODULE
        {
            self.usage.note_use(id, it.inst);
        }
        if fact.traits.contains(Traits::NOT_A_VALUE) {
            let is_allowed = op.is_ext_inst()
                || op.is_type()
                || is_from_extension(op)
                || matches!(op, Op::Line | Op::Source | Op::SpecConstantOp | Op::SizeOf)
                || (fact.op == Op::Function && takes_function(op))
                || (fact.op == Op::AliasScopeListDeclINTEL && has_memory_operands(op));
            require!(is_allowed, "{id} is not a value");
        } else if fact.traits.contains(Traits::STORAGE_ONLY) {
            require!(
                matches!(
                    op,
                    Op::CopyObject | Op::Store | Op::FConvert | Op::UConvert | Op::SConvert
                ),
                "without its arithmetic capability, the 8- or 16-bit {id} can only be stored, \
                 copied or converted"
            );
        }
        if fact.traits.contains(Traits::SAMPLED_IMAGE) {
            require!(
                fact.site == self.site
                    && (op.class() == Class::Image
                        || op == Op::CopyObject
                        || (op == Op::Store && self.features.has(Capability::BindlessTextureNV))
                        || op.is_ext_inst()
                        || is_from_extension(op)),
                "the OpSampledImage {id} must be used in its own block, by an image instruction"
            );
        }
        if fact.traits.contains(Traits::NON_SEMANTIC) {
            require!(
                self.ctx.ext_inst(it.inst).is_some_and(|it| it.set.is_non_semantic()),
                "only non-semantic instructions can use the non-semantic {id}"
            );
        }
        Ok(())
    }
}

/// Whether `op` may name a function other than as the callee of `OpFunctionCall`.
fn takes_function(op: Op) -> bool {
    (Op::EnqueueKernel..=Op::GetKernelPreferredWorkGroupSizeMultiple).contains(&op)
        || matches!(op, Op::GetKernelLocalSizeForSubgroupCount | Op::GetKernelMaxNumSubgroups)
        || is_from_extension(op)
}

fn has_memory_operands(op: Op) -> bool {
    matches!(op, Op::Load | Op::Store | Op::CopyMemory | Op::CopyMemorySized)
}
