//! Names and decorations, and what each may be attached to.

use crate::validate::facts::Traits;
use crate::validate::report::Fault;
use crate::validate::{Check, Current, Sweep, each_id};
use crate::{
    AppliedDecoration, BuiltIn, Capability, Decoration, Id, Op, Section, StorageClass, Type,
};
use rustc_hash::FxHashSet;

/// The decorations seen so far: the target, the member and the kind.
type Seen = FxHashSet<(Id, Option<u32>, Decoration)>;

impl<'a> Sweep<'a> {
    pub(crate) fn annotations(&mut self) -> Check {
        let ctx = self.ctx;
        for inst in ctx.section(Section::Names) {
            let [target, member] = ctx.ids(inst);
            match ctx.op(inst) {
                Op::Name => self.expect_defined(target),
                _ => self.expect_member(target, member.get()),
            }
            .map_err(|fault| fault.at(inst))?;
        }
        let mut seen = Seen::default();
        seen.reserve(ctx.section(Section::Annotations).count());
        for inst in ctx.section(Section::Annotations) {
            self.check_and_go_on(inst, |this, it| {
                ctx.id_operands(inst).try_for_each(|id| this.expect_defined(id))?;
                match ctx.as_decoration(inst) {
                    Some(decoration) => this.decoration(it, decoration, &mut seen),
                    None => this.group_application(it),
                }
            })?;
        }
        self.built_in_members(&seen)
    }

    /// Checks that a struct with one built-in member has no other kind.
    fn built_in_members(&self, seen: &Seen) -> Check {
        let decorations =
            self.ctx.section(Section::Annotations).filter_map(|it| self.ctx.as_decoration(it));
        for AppliedDecoration { inst, target, member, kind, .. } in decorations {
            let (Some(member), Decoration::BuiltIn) = (member, kind) else { continue };
            // A member that does not exist is a fault already.
            let count = self.ctx.def_operands(target).len() as u32;
            let next = if member < count { (member + 1) % count } else { continue };
            if !seen.contains(&(target, Some(next), kind)) {
                let message =
                    format_args!("if one member of {target} is built in, all its members must be");
                return Err(Fault::new(message).at(inst));
            }
        }
        Ok(())
    }

    fn expect_member(&self, ty: Id, member: u32) -> Check {
        let Type::Struct { members } = self.ctx.ty(ty) else {
            reject!("{ty} is not a struct type")
        };
        require!((member as usize) < members.len(), "the struct {ty} has no member {member}");
        Ok(())
    }

    fn group_application(&self, it: &Current<'a>) -> Check {
        let Some((&group, targets)) = it.operands.split_first() else { return Ok(()) };
        let is_group = |id| self.op_of(id) == Op::DecorationGroup;
        require!(is_group(Id::new(group)), "{} is not a decoration group", Id::new(group));
        if it.op == Op::GroupDecorate {
            require!(!each_id(targets).any(is_group), "a group cannot be applied to a group");
            return Ok(());
        }
        targets
            .as_chunks()
            .0
            .iter()
            .try_for_each(|[ty, member]| self.expect_member(Id::new(*ty), *member))
    }

    fn decoration(
        &self,
        it: &Current<'a>,
        decoration: AppliedDecoration<'a>,
        seen: &mut Seen,
    ) -> Check {
        let AppliedDecoration { target, member, kind, .. } = decoration;
        if matches!(it.op, Op::Decorate | Op::MemberDecorate) {
            let rival = match kind {
                Decoration::BufferBlock => Decoration::Block,
                Decoration::Aliased if member.is_none() => Decoration::Restrict,
                Decoration::ColMajor => Decoration::RowMajor,
                _ => kind,
            };
            require!(
                seen.insert((target, member, rival)) || may_repeat(kind),
                "{target} already has {kind}, or a decoration that excludes it"
            );
        }
        if let Some(member) = member {
            require!(!is_never_for_members(kind), "{kind} cannot decorate a member");
            return self.expect_member(target, member);
        }
        require!(
            (self.ctx.id_operands(it.inst).count() > 1) == (it.op == Op::DecorateId),
            "OpDecorateId is for the decorations that take ids, and only for those"
        );
        require!(
            self.op_of(target) == Op::DecorationGroup || self.can_decorate(decoration),
            "{kind} cannot decorate {target}, which is an {}",
            self.op_of(target)
        );
        Ok(())
    }

    fn can_decorate(&self, decoration: AppliedDecoration<'a>) -> bool {
        let (target, is_shader) = (decoration.target, self.features.has(Capability::Shader));
        let op = self.op_of(target);
        match decoration.kind {
            Decoration::RowMajor | Decoration::ColMajor | Decoration::MatrixStride => false,
            Decoration::SpecId => {
                matches!(
                    op,
                    Op::SpecConstant
                        | Op::SpecConstantTrue
                        | Op::SpecConstantFalse
                        | Op::SpecConstantDataKHR
                )
            }
            Decoration::Block
            | Decoration::BufferBlock
            | Decoration::GLSLShared
            | Decoration::GLSLPacked
            | Decoration::CPacked => op == Op::TypeStruct,
            Decoration::ArrayStride => {
                matches!(
                    op,
                    Op::TypeArray
                        | Op::TypeRuntimeArray
                        | Op::TypePointer
                        | Op::TypeUntypedPointerKHR
                )
            }
            Decoration::BuiltIn
                if is_shader && decoration.parameters == [BuiltIn::WorkgroupSize.0] =>
            {
                self.is_any_constant(target)
            }
            Decoration::BuiltIn
            | Decoration::Invariant
            | Decoration::Constant
            | Decoration::Location
            | Decoration::Index
            | Decoration::Binding
            | Decoration::DescriptorSet
            | Decoration::InputAttachmentIndex => op.is_variable(),
            Decoration::NonWritable if op == Op::Variable && !self.features.since(4) => !matches!(
                self.ctx.storage_class_of(target),
                Some(StorageClass::Function | StorageClass::Private)
            ),
            Decoration::NoPerspective
            | Decoration::Flat
            | Decoration::Patch
            | Decoration::Centroid
            | Decoration::Sample
            | Decoration::Restrict
            | Decoration::Aliased
            | Decoration::Volatile
            | Decoration::Coherent
            | Decoration::NonWritable
            | Decoration::NonReadable
            | Decoration::XfbBuffer
            | Decoration::XfbStride
            | Decoration::Component
            | Decoration::Stream
            | Decoration::RestrictPointer
            | Decoration::AliasedPointer => {
                (op.is_variable()
                    || matches!(
                        op,
                        Op::FunctionParameter | Op::RawAccessChainNV | Op::BufferPointerEXT
                    ))
                    && self.ctx.storage_class_of(target).is_some()
            }
            Decoration::NoSignedWrap | Decoration::NoUnsignedWrap => {
                op.is_ext_inst()
                    || matches!(
                        op,
                        Op::IAdd | Op::ISub | Op::IMul | Op::ShiftLeftLogical | Op::SNegate
                    )
            }
            Decoration::RelaxedPrecision => !self.has(target, Traits::TYPE),
            Decoration::Uniform | Decoration::UniformId => self.ctx.type_of(target) != Id::NONE,
            Decoration::FPRoundingMode if is_shader => op == Op::FConvert,
            _ => true,
        }
    }
}

fn may_repeat(kind: Decoration) -> bool {
    matches!(kind, Decoration::UserSemantic | Decoration::FuncParamAttr)
        || kind > Decoration::UserTypeGOOGLE
}

fn is_never_for_members(kind: Decoration) -> bool {
    matches!(
        kind,
        Decoration::SpecId
            | Decoration::Block
            | Decoration::BufferBlock
            | Decoration::ArrayStride
            | Decoration::GLSLShared
            | Decoration::GLSLPacked
            | Decoration::CPacked
            | Decoration::Aliased
            | Decoration::Constant
            | Decoration::Uniform
            | Decoration::Index
            | Decoration::Binding
            | Decoration::DescriptorSet
            | Decoration::FPRoundingMode
            | Decoration::LinkageAttributes
            | Decoration::NoContraction
            | Decoration::InputAttachmentIndex
            | Decoration::Alignment
            | Decoration::NoSignedWrap
            | Decoration::NoUnsignedWrap
            | Decoration::NonUniform
    )
}
