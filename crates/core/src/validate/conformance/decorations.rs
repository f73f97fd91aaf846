//! What each decoration asks of its target.

use super::contents::Contents;
use super::wants::{INT, INT32, Want};
use crate::grammar::{Class, FPFastMathMode, LinkageType, OpenClOp};
use crate::validate::essential::images::STORAGE;
use crate::validate::facts::Kind;
use crate::validate::stages::Stages;
use crate::validate::{Check, Sweep, ViolationKind, each_id, ids_of};
use crate::{
    AppliedDecoration, BuiltIn, Capability, Decoration, ExtSet, Id, Op, Section, StorageClass,
};
use rustc_hash::FxHashSet;

impl<'a> Sweep<'a> {
    pub(crate) fn conform_decorations(&mut self) {
        let mut has_groups = false;
        for index in 0.. {
            let Some(decoration) = self.notes.marks.get(index) else { break };
            has_groups |= decoration.group.is_some();
            self.note_rule(decoration.inst, ViolationKind::Decoration, |this| {
                this.decoration_fits(decoration)?;
                if matches!(this.ctx.op(decoration.inst), Op::DecorateId | Op::MemberDecorateIdEXT)
                {
                    this.parameters_come_first(decoration)?;
                }
                if this.client.is_vulkan() {
                    this.conform_vulkan_decoration(decoration)
                } else {
                    Ok(())
                }
            });
        }
        if self.entries.stages().contains(Stages::WITH_FAST_MATH_DEFAULT) {
            self.fast_math_defaults();
        }
        if has_groups {
            self.group_targets();
        }
        if self.notes.marks.anywhere.has(Decoration::FPRoundingMode)
            && self.features.has(Capability::Shader)
        {
            self.rounded_values();
        }
    }

    #[inline]
    fn decoration_fits(&mut self, decoration: AppliedDecoration<'a>) -> Check {
        let AppliedDecoration { target, member, kind, .. } = decoration;
        let [value] = ids_of(decoration.parameters);
        require!(
            member.is_none()
                || kind == Decoration::OffsetIdEXT
                || self.ctx.op(decoration.inst) != Op::MemberDecorateIdEXT,
            "only OffsetIdEXT takes this form"
        );
        match kind {
            Decoration::Volatile | Decoration::Coherent => require!(
                !self.features.has(Capability::VulkanMemoryModel),
                "under the Vulkan memory model, {kind} is said by each access instead"
            ),
            Decoration::Block | Decoration::BufferBlock => {
                require!(self.op_of(target) == Op::TypeStruct, "only a struct is a block");
            }
            Decoration::Location if member.is_none() => {
                require!(
                    self.op_of(target).is_variable(),
                    "only a variable or a member has a location"
                );
            }
            Decoration::PerPrimitiveEXT if member.is_none() => require!(
                self.op_of(target).is_variable() || self.op_of(target) == Op::FunctionParameter,
                "{kind} is for variables and members"
            ),
            Decoration::Component if member.is_none() => {
                let class =
                    self.ctx.storage_class_of(target).filter(|_| self.op_of(target).is_variable());
                require!(
                    class.is_none_or(|it| matches!(it, StorageClass::Input | StorageClass::Output)),
                    "only an input or an output has a component"
                );
            }
            Decoration::NonWritable | Decoration::NonReadable if member.is_none() => {
                self.restricted_access(target, kind)?
            }
            Decoration::BuiltIn if BuiltIn(value.get()) == BuiltIn::WorkgroupSize => {
                self.conform_workgroup_size(target)?;
            }
            Decoration::FPFastMathMode => {
                require!(
                    !self.marks(target).has(Decoration::NoContraction),
                    "{kind} excludes NoContraction"
                );
                fast_math(FPFastMathMode(value.get()))?;
            }

            Decoration::FPRoundingMode => self.rounded_instruction(target)?,
            Decoration::LinkageAttributes => self.linkage(decoration)?,
            Decoration::RestrictPointer => {
                require!(
                    !self.marks(target).has(Decoration::AliasedPointer),
                    "{kind} excludes AliasedPointer"
                );
            }
            Decoration::Uniform | Decoration::UniformId => {
                require!(
                    self.op_of(self.type_of(target)) != Op::TypeVoid,
                    "void cannot be uniform"
                );
                if kind == Decoration::UniformId {
                    self.execution_scope(&self.current(decoration.inst), value)?;
                }
            }
            Decoration::UTFEncodedKHR => require!(
                self.fits(
                    &self.current(decoration.inst),
                    target,
                    &const { Want::Array(&INT.bits(8), None) }
                ),
                "only an array type of 8-bit integers holds text"
            ),
            Decoration::CooperativeMatrixTransposeEXT => require!(
                self.op_of(target).class() == Class::Conversion
                    && self.is_cooperative_matrix(self.type_of(target)),
                "only a conversion of a cooperative matrix transposes"
            ),
            Decoration::ArrayStrideIdEXT | Decoration::OffsetIdEXT => {
                self.heap_layout(decoration, value)?
            }
            Decoration::AlignmentId
            | Decoration::MaxByteOffsetId
            | Decoration::MaxByteOffset
            | Decoration::SaturatedConversion
            | Decoration::FuncParamAttr
            | Decoration::AliasedPointer
            | Decoration::CounterBuffer => {
                require!(member.is_none(), "{kind} cannot decorate a member")
            }
            _ => {}
        }
        require!(
            member.is_none()
                || !matches!(
                    kind,
                    Decoration::UniformId
                        | Decoration::FPFastMathMode
                        | Decoration::RestrictPointer
                ),
            "{kind} cannot decorate a member"
        );

        Ok(())
    }

    fn restricted_access(&self, target: Id, kind: Decoration) -> Check {
        let Some(pointer) = self.pointer_type(self.type_of(target)) else { return Ok(()) };
        let data =
            self.without_array(self.as_variable(target).map_or(pointer.pointee, |it| it.data));
        let is_allowed = match pointer.class {
            _ if self.op_of(target) == Op::BufferPointerEXT => {
                kind == Decoration::NonReadable || pointer.class != StorageClass::Uniform
            }
            _ if pointer.pointee == Id::NONE || self.op_of(target) == Op::RawAccessChainNV => true,
            StorageClass::Function | StorageClass::Private if self.op_of(target).is_variable() => {
                kind == Decoration::NonWritable
            }
            StorageClass::Uniform => self.is_block(data),
            StorageClass::StorageBuffer => self.op_of(data) == Op::TypeStruct,
            _ => {
                self.op_of(data) == Op::TypeTensorARM
                    || self.image_of(data).is_ok_and(|image| image.sampled == STORAGE)
            }
        };
        require!(
            is_allowed || self.options.before_hlsl_legalization,
            "{kind} is for buffers, storage images and tensors"
        );
        Ok(())
    }

    /// Checks what the entry points with `FPFastMathDefault` compute and use.
    fn fast_math_defaults(&mut self) {
        let ctx = self.ctx;
        for function in ctx.functions() {
            if !self.usage.stages(function).contains(Stages::WITH_FAST_MATH_DEFAULT) {
                continue;
            }
            for inst in ctx.body(function) {
                self.note_rule(inst, ViolationKind::Decoration, |this| {
                    let overrides = |id| {
                        let mode = this.decoration_value(id, Decoration::FPFastMathMode);
                        this.marks(id).has(Decoration::NoContraction)
                            || mode.is_some_and(|it| FPFastMathMode(it).has(FPFastMathMode::Fast))
                    };
                    require!(
                        !ctx.id_operands(inst).chain([ctx.result(inst)]).any(overrides),
                        "an entry point with FPFastMathDefault cannot use NoContraction or Fast"
                    );
                    Ok(())
                });
            }
        }
    }

    fn rounded_instruction(&self, target: Id) -> Check {
        let op = self.op_of(target);
        let extended = self.ctx.def(target).and_then(|def| self.ctx.ext_inst(def));
        let is_root = extended
            .is_some_and(|it| it.set == ExtSet::OpenCl && OpenClOp(it.number) == OpenClOp::sqrt);
        if op == Op::FDiv || is_root {
            return self.expect_capability(Capability::RoundedDivideSqrtINTEL, "rounding this");
        }
        require!(
            !self.features.has(Capability::Kernel)
                || matches!(
                    op,
                    Op::ConvertFToU
                        | Op::ConvertFToS
                        | Op::ConvertSToF
                        | Op::ConvertUToF
                        | Op::FConvert
                ),
            "only a conversion to or from floats is rounded"
        );
        Ok(())
    }

    /// Checks that a shader rounds only what it stores as 16-bit floats where others can read it.
    fn rounded_values(&mut self) {
        let ctx = self.ctx;
        for inst in ctx.functions().flat_map(|function| ctx.body(function)) {
            let Some(value) =
                ctx.id_operands(inst).find(|id| self.marks(*id).has(Decoration::FPRoundingMode))
            else {
                continue;
            };
            if ctx.op(inst) == Op::FConvert
                || ctx.ext_inst(inst).is_some_and(|it| it.set.is_non_semantic())
            {
                continue;
            }
            self.note_rule(inst, ViolationKind::Decoration, |this| {
                let shape = this.shape(value);
                require!(
                    ctx.op(inst) == Op::Store
                        && (shape.kind, shape.width) == (Kind::Float, 16)
                        && matches!(
                            this.pointer(ctx.pointer(inst))?.class,
                            StorageClass::StorageBuffer
                                | StorageClass::PhysicalStorageBuffer
                                | StorageClass::Uniform
                                | StorageClass::PushConstant
                                | StorageClass::Input
                                | StorageClass::Output
                        ),
                    "{value} has a rounding mode, so it can only be stored as 16-bit floats in a buffer or an output"
                );
                Ok(())
            });
        }
    }

    fn linkage(&self, decoration: AppliedDecoration<'a>) -> Check {
        let target = decoration.target;
        let is_imported = decoration.parameters.last() == Some(&LinkageType::Import.0);
        require!(self.entries.models(target).is_none(), "an entry point has no linkage");
        if let Some(variable) = self.as_variable(target) {
            require!(
                !is_imported || variable.initializer == Id::NONE,
                "an imported variable has no initializer"
            );
        } else if self.op_of(target) == Op::Function {
            require!(
                is_imported == self.ctx.entry_block(target).is_none(),
                "a function is imported exactly if it has no body"
            );
        }
        Ok(())
    }

    fn heap_layout(&self, decoration: AppliedDecoration<'a>, distance: Id) -> Check {
        let AppliedDecoration { inst, target, member, kind, .. } = decoration;
        self.expect(&self.current(inst), distance, &INT32)?;
        if kind == Decoration::ArrayStrideIdEXT {
            require!(
                member.is_none()
                    && matches!(self.op_of(target), Op::TypeArray | Op::TypeRuntimeArray),
                "{kind} is for array types"
            );
            require!(self.integer(distance) != Some(0), "the stride cannot be zero");
        }
        require!(
            self.holds(target, Contents::DESCRIPTOR),
            "{kind} is for types that hold descriptors"
        );
        Ok(())
    }

    /// Checks that the ids that a decoration takes stand before its target.
    fn parameters_come_first(&self, decoration: AppliedDecoration<'a>) -> Check {
        let target = decoration.target;
        // Handles follow the order of the binary only until the module is edited.
        if decoration.group.is_none() && self.ctx.revision() == 0 {
            for id in each_id(decoration.parameters) {
                require!(
                    self.ctx.def(id) < self.ctx.def(target),
                    "{id} must be defined before {target}"
                );
            }
        }
        Ok(())
    }

    /// Checks that no group is applied to one target twice by one instruction.
    fn group_targets(&mut self) {
        for inst in self
            .ctx
            .section(Section::Annotations)
            .filter(|it| self.ctx.op(*it) == Op::GroupDecorate)
        {
            self.note_rule(inst, ViolationKind::Decoration, |this| {
                let mut seen = FxHashSet::default();
                for target in each_id(&this.ctx.operands(inst)[1..]) {
                    require!(seen.insert(target), "{target} is listed twice");
                }
                Ok(())
            });
        }
    }
}

pub(crate) fn fast_math(mode: FPFastMathMode) -> Check {
    let needed = FPFastMathMode::AllowContract | FPFastMathMode::AllowReassoc;
    require!(
        !mode.has(FPFastMathMode::AllowTransform) || mode.within(needed) == needed,
        "AllowTransform needs AllowContract and AllowReassoc"
    );
    Ok(())
}
