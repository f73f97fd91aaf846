//! Type declarations.

use super::contents::Contents;
use super::wants::{CONSTANT_INT32, NUMBERS, Want};
use crate::grammar::{FPEncoding, Scope};
use crate::validate::{Check, Current, Sweep, each_id};
use crate::{Capability, Decoration, ExecutionMode, Id, Op, StorageClass};

impl<'a> Sweep<'a> {
    pub(crate) fn conform_type(&mut self, it: &Current<'a>) -> Check {
        let [first, second] = it.ids();
        match it.op {
            Op::TypeInt => self.odd_integer(first.get()),
            Op::TypeFloat => self.float_encoding(it),
            Op::TypeVector => {
                require!(second.get() > 0, "a vector has at least one component");
                Ok(())
            }
            Op::TypeArray | Op::TypeRuntimeArray => self.array_element(it, first),
            Op::TypeStruct => self.struct_members(it),
            Op::TypePointer => {
                self.function_type_operand(second)?;
                self.client_storage_class(StorageClass(first.get()))
            }
            Op::TypeUntypedPointerKHR => self.untyped_pointer(StorageClass(first.get())),
            Op::TypeForwardPointer => {
                require!(self.notes.forward_pointers.insert(first), "{first} is announced twice");
                require!(
                    !self.client.is_vulkan()
                        || StorageClass(second.get()) == StorageClass::PhysicalStorageBuffer,
                    vuid = "OpTypeForwardPointer-04711",
                    "in Vulkan, a forward pointer must point into PhysicalStorageBuffer"
                );
                Ok(())
            }
            Op::TypeFunction => self.function_type_operand(first),
            Op::TypeImage => self.conform_image_type(it),
            Op::TypeSampledImage => self.conform_sampled_image_type(first),
            Op::TypeVectorIdEXT => {
                self.expect(it, second, &CONSTANT_INT32)?;
                require!(self.integer(second) != Some(0), "a vector has at least one component");
                require!(
                    self.shape(first).is_number() || self.features.has(Capability::LongVectorEXT),
                    "the components must be numbers"
                );
                Ok(())
            }
            Op::TypeCooperativeMatrixKHR | Op::TypeCooperativeMatrixNV => {
                self.cooperative_matrix_type(it)
            }
            Op::TypeTensorARM | Op::TypeTensorLayoutNV | Op::TypeTensorViewNV => {
                self.conform_tensor_type(it)
            }
            Op::TypeGraphARM => self.conform_graph_type(it),
            Op::TypeBufferEXT => {
                require!(
                    matches!(
                        StorageClass(first.get()),
                        StorageClass::Uniform | StorageClass::StorageBuffer
                    ),
                    "a buffer is in Uniform or StorageBuffer"
                );
                Ok(())
            }
            _ => Ok(()),
        }
    }

    fn odd_integer(&self, width: u32) -> Check {
        if !matches!(width, 4 | 8 | 16 | 32 | 64) {
            self.expect_capability(Capability::ArbitraryPrecisionIntegersINTEL, "this width")?;
        }
        Ok(())
    }

    fn float_encoding(&self, it: &Current<'a>) -> Check {
        let &[width, encoding] = it.operands else { return Ok(()) };
        let needed = match FPEncoding(encoding) {
            FPEncoding::BFloat16KHR => 16,
            FPEncoding::Float6E2M3EXT | FPEncoding::Float6E3M2EXT => 6,
            FPEncoding::Float4E2M1EXT => 4,
            _ => 8,
        };
        require!(width == needed, "this encoding has {needed} bits");
        Ok(())
    }

    fn array_element(&self, it: &Current<'a>, element: Id) -> Check {
        require!(
            !(self.is_block(element)
                && self.features.has(Capability::Shader)
                && self
                    .marks(it.result)
                    .has_any([Decoration::ArrayStride, Decoration::ArrayStrideIdEXT])),
            "an array of blocks cannot have a stride"
        );
        require!(
            !self.client.is_vulkan() || self.op_of(element) != Op::TypeRuntimeArray,
            vuid = "OpTypeRuntimeArray-04680",
            "in Vulkan, a runtime array cannot be an element"
        );
        Ok(())
    }

    fn struct_members(&self, it: &Current<'a>) -> Check {
        let is_block = self.is_block(it.result);
        for (index, member) in each_id(it.operands).enumerate() {
            match self.op_of(member) {
                Op::TypeStruct => require!(
                    !self.member_marks(member).has(Decoration::BuiltIn),
                    "{member} has built-in members, so it cannot be a member itself"
                ),
                Op::TypeRuntimeArray if self.client.is_vulkan() => require!(
                    is_block && index + 1 == it.operands.len(),
                    vuid = "OpTypeRuntimeArray-04680",
                    "in Vulkan, a runtime array can only be the last member of a block"
                ),
                _ => {}
            }
            require!(
                !(is_block && self.holds(member, Contents::BLOCK)),
                "a block cannot hold another block, as {member} does"
            );
        }
        if self.client.is_vulkan() && !self.options.before_hlsl_legalization {
            let has_handles = self
                .features
                .has_any(&[Capability::BindlessTextureNV, Capability::DescriptorHeapEXT]);
            require!(
                !self.holds(it.result, Contents::KERNEL_OBJECT)
                    && (has_handles || !self.holds(it.result, Contents::IMAGE_OR_SAMPLER)),
                vuid = "None-04667",
                "in Vulkan, a struct cannot hold an image, a sampler or another opaque type"
            );
        }
        Ok(())
    }

    pub(crate) fn function_type_operand(&self, ty: Id) -> Check {
        require!(
            self.op_of(ty) != Op::TypeFunction
                || self.features.has(Capability::FunctionPointersINTEL),
            "the function type {ty} is only for declaring functions"
        );
        Ok(())
    }

    fn untyped_pointer(&self, class: StorageClass) -> Check {
        if !self.client.is_vulkan() {
            return Ok(());
        }
        let what = "in Vulkan, an untyped pointer into this storage class";
        match class {
            StorageClass::Workgroup => {
                self.expect_capability(Capability::WorkgroupMemoryExplicitLayoutKHR, what)
            }
            StorageClass::UniformConstant | StorageClass::Image => {
                self.expect_capability(Capability::DescriptorHeapEXT, what)
            }
            StorageClass::StorageBuffer
            | StorageClass::PhysicalStorageBuffer
            | StorageClass::Uniform
            | StorageClass::PushConstant => Ok(()),
            _ => reject!(
                vuid = "OpTypeUntypedPointerKHR-11417",
                "in Vulkan, untyped pointers need a storage class with an explicit layout"
            ),
        }
    }

    fn cooperative_matrix_type(&self, it: &Current<'a>) -> Check {
        const COMPONENT: Want = NUMBERS.scalar();
        let [component, scope] = it.ids();
        require!(self.fits(it, component, &COMPONENT), "the components must be numbers");
        for (contents, capability) in [
            (Contents::BFLOAT16, Capability::BFloat16CooperativeMatrixKHR),
            (Contents::FLOAT8, Capability::Float8CooperativeMatrixEXT),
        ] {
            if self.holds(component, contents) {
                self.expect_capability(capability, "this component type")?;
            }
        }
        match self.ctx.constant_u32(scope).map(Scope) {
            Some(Scope::Workgroup) => self.workgroup_size_is_known(),
            Some(scope) => {
                require!(
                    scope == Scope::Subgroup,
                    "a cooperative matrix belongs to a workgroup or a subgroup"
                );
                Ok(())
            }
            None => Ok(()),
        }
    }

    /// Checks that the size of every workgroup is declared by now.
    fn workgroup_size_is_known(&self) -> Check {
        for entry in &self.entries.all {
            let mode = |mode| self.entries.mode(entry.function, mode);
            let Some(inst) = mode(ExecutionMode::LocalSizeId).or(mode(ExecutionMode::LocalSize))
            else {
                reject!("a workgroup's matrix needs {} to declare a local size", entry.function);
            };
            for size in self.ctx.id_operands(inst).skip(1) {
                require!(
                    self.op_of(size) != Op::Nop,
                    "the local size {size} must be defined earlier"
                );
            }
        }
        Ok(())
    }
}
