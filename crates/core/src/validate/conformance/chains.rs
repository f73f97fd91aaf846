//! Instructions that make one pointer from another, compare pointers, or measure an array.

use super::wants::{ANY, INT, INT32, UINT, Want};
use crate::grammar::{AddressingModel, RawAccessChainOperands};
use crate::validate::essential::memory::Pointer;
use crate::validate::facts::Traits;
use crate::validate::report::within;
use crate::validate::{Check, Current, Sweep, each_id};
use crate::{BuiltIn, Capability, Decoration, Id, Op, StorageClass, Type};

impl<'a> Sweep<'a> {
    /// The pointer that `pointer` is a part or a copy of, as far as that was recorded.
    pub(crate) fn root(&self, pointer: Id) -> Id {
        self.notes.roots[pointer].some().unwrap_or(pointer)
    }

    /// Records that the result of `it` is a part or a copy of `base`.
    #[inline]
    pub(crate) fn derive_pointer(&mut self, it: &Current<'a>, base: Id) {
        self.notes.roots[it.result] = self.root(base);
    }

    /// An `OpAccessChain` or `OpInBoundsAccessChain`.
    #[inline(always)]
    pub(crate) fn conform_chain(&mut self, it: &Current<'a>) {
        if self.client.is_vulkan() {
            self.vulkan_chain(it);
        }
    }

    fn vulkan_chain(&mut self, it: &Current<'a>) {
        let [base] = it.ids();
        match self.pointer_type(self.type_of(base)) {
            Some(Pointer {
                class: StorageClass::Uniform | StorageClass::UniformConstant, ..
            }) => {
                self.derive_pointer(it, base);
            }
            Some(pointer @ Pointer { class: StorageClass::PhysicalStorageBuffer, .. }) => {
                self.accessed_layout(it, pointer, pointer.pointee);
            }
            _ => {}
        }
    }

    pub(crate) fn conform_untyped_chain(&mut self, it: &Current<'a>) -> Check {
        let [base_type, base, element] = it.ids();
        self.derive_pointer(it, base);
        require!(
            it.op != Op::UntypedInBoundsPtrAccessChainKHR
                || !self.has(it.ty, Traits::LOGICAL_POINTER),
            "{} cannot take a logical pointer",
            it.op
        );
        require!(
            self.op_of(it.ty) == Op::TypeUntypedPointerKHR,
            "the result must be an untyped pointer"
        );
        require!(
            self.has(base_type, Traits::TYPE) && self.pointer_type(base_type).is_none(),
            "the base type must be a type, and not a pointer"
        );
        let pointer = self.pointer(base)?;
        require!(
            self.pointer(it.result)?.class == pointer.class,
            "the result must point into {}",
            pointer.class
        );
        let steps =
            matches!(it.op, Op::UntypedPtrAccessChainKHR | Op::UntypedInBoundsPtrAccessChainKHR);
        let indices = &it.operands[2 + usize::from(steps)..];
        within(indices.len(), self.options.max_access_chain_indexes, "indices")?;
        self.indexed_type(it, base_type, indices)?;
        if self.client.is_vulkan() {
            self.accessed_layout(it, Pointer { pointee: Id::NONE, ..pointer }, base_type);
        }
        self.same_block_array(base_type, base)?;
        if steps { self.stepped_pointer(it, base, base_type, element) } else { Ok(()) }
    }

    /// The type that `indices` lead to from `ty`.
    pub(crate) fn indexed_type(&self, it: &Current<'a>, mut ty: Id, indices: &[u32]) -> Check<Id> {
        for index in each_id(indices) {
            self.expect(it, index, &INT)?;
            require!(
                !self.is_negative(index) || !self.has(it.ty, Traits::LOGICAL_POINTER),
                "the index {index} is negative"
            );
            let member = self.ctx.constant_u32(index);
            require!(
                member.is_some() || self.op_of(ty) != Op::TypeStruct,
                "the index {index} into a struct must be a constant"
            );
            let part = self.ctx.part_type(ty, member.unwrap_or_default());
            require!(part != Id::NONE, "the type {ty} has no part at the index {index}");
            ty = part;
        }
        Ok(ty)
    }

    /// Checks that an array of descriptors is not taken for anything else, nor the reverse.
    fn same_block_array(&self, base_type: Id, base: Id) -> Check {
        let variable = self.as_variable(base);
        let declared = variable.map_or(self.ctx.pointee_of(base), |it| it.data);
        require!(
            declared == base_type
                || declared == Id::NONE
                || !(self.is_block_array(declared) || self.is_block_array(base_type)),
            "if the base or the base type is an array of blocks, both must be that array"
        );
        Ok(())
    }

    /// Checks a chain that first steps `element` times over the `ty` that `base` points to.
    pub(crate) fn stepped_pointer(&self, it: &Current<'a>, base: Id, ty: Id, element: Id) -> Check {
        self.expect(it, element, &INT)?;
        let (class, features) = (self.pointer(base)?.class, &self.features);
        if self.is_block(ty) && matches!(class, StorageClass::Uniform | StorageClass::StorageBuffer)
        {
            require!(
                self.integer(element).is_none_or(|steps| steps == 0),
                "a pointer to a block cannot step to another"
            );
        }
        let is_laid_out = match class {
            StorageClass::Uniform
            | StorageClass::StorageBuffer
            | StorageClass::PhysicalStorageBuffer
            | StorageClass::PushConstant => true,
            StorageClass::Workgroup => features.has(Capability::WorkgroupMemoryExplicitLayoutKHR),
            _ => false,
        };
        let strides = [Decoration::ArrayStride, Decoration::ArrayStrideIdEXT];
        require!(
            !(is_laid_out && features.has(Capability::Shader))
                || self.marks(self.type_of(base)).has_any(strides),
            "the type of {base} needs an ArrayStride"
        );
        let is_untyped = self.op_of(it.ty) == Op::TypeUntypedPointerKHR;
        if self.client.is_vulkan() && !is_untyped {
            let vuid = match class {
                StorageClass::PhysicalStorageBuffer => return Ok(()),
                StorageClass::Workgroup => "Base-07651",
                StorageClass::StorageBuffer => "Base-07652",
                _ => "Base-07650",
            };
            require!(
                features.allows_variable_pointer(class),
                vuid = vuid,
                "the capabilities let no pointer into {class} step"
            );
        }
        Ok(())
    }

    pub(crate) fn conform_raw_chain(&self, it: &Current<'a>) -> Check {
        const BUFFERS: &[StorageClass] = &[
            StorageClass::StorageBuffer,
            StorageClass::PhysicalStorageBuffer,
            StorageClass::Uniform,
        ];
        let signature =
            signature!(Want::Pointer(BUFFERS, &ANY); ANY, Want::Constant(&INT), INT32, INT32);
        self.expect_signature(it, it.operands, signature)?;
        let ([_, stride, _, _, mask], result) = (it.ids(), self.pointer(it.result)?);
        require!(
            !matches!(
                self.op_of(result.pointee),
                Op::Nop | Op::TypeArray | Op::TypeMatrix | Op::TypeStruct
            ),
            "the result must point to a scalar or a vector"
        );
        require!(self.op_of(stride) == Op::Constant, "the stride must be an OpConstant");
        let mask = RawAccessChainOperands(mask.get());
        let per_element = mask.has(RawAccessChainOperands::RobustnessPerElementNV);
        let per_component = mask.has(RawAccessChainOperands::RobustnessPerComponentNV);
        require!(!(per_element && per_component), "the two kinds of robustness exclude each other");
        require!(!per_element || self.integer(stride) != Some(0), "robust elements need a stride");
        require!(
            !(per_element || per_component) || result.class != StorageClass::PhysicalStorageBuffer,
            "an address has no bounds to be robust about"
        );
        Ok(())
    }

    pub(crate) fn conform_buffer_pointer(&mut self, it: &Current<'a>) -> Check {
        const BUFFERS: &[StorageClass] = &[StorageClass::StorageBuffer, StorageClass::Uniform];
        let [buffer] = it.ids();
        self.expect_result(it, &Want::Pointer(BUFFERS, &ANY))?;
        let root = self.root(buffer);
        require!(
            self.op_of(self.type_of(buffer)) == Op::TypeUntypedPointerKHR
                && (!self.op_of(root).is_variable()
                    || self.decoration_value(root, Decoration::BuiltIn)
                        == Some(BuiltIn::ResourceHeapEXT.0)),
            "{buffer} must be an untyped pointer into the resource heap"
        );
        let Pointer { class, pointee } = self.pointer(it.result)?;
        if self.client.is_vulkan() {
            self.accessed_layout(it, Pointer { class, pointee: Id::NONE }, pointee);
        }
        Ok(())
    }

    pub(crate) fn conform_array_length(&mut self, it: &Current<'a>) -> Check {
        let [first, second, member] = it.ids();
        let (address, structure) = match it.op {
            Op::ArrayLength => (first, self.ctx.pointee_of(first)),
            _ => (second, first),
        };
        self.expect_result(it, &const { UINT.bits(32 | 64) })?;
        let pointer = self.pointer(address)?;
        if it.op == Op::UntypedArrayLengthKHR {
            require!(pointer.pointee == Id::NONE, "{address} must be an untyped pointer");
            require!(
                matches!(self.ctx.ty(structure), Type::Struct { members: members @ [.., last] }
                    if member.index() + 1 == members.len()
                        && self.op_of(Id::new(*last)) == Op::TypeRuntimeArray),
                "member {} must be the runtime array that ends the struct",
                member.get()
            );
        }
        if self.client.is_vulkan() {
            self.accessed_layout(it, pointer, structure);
            require!(
                pointer.class != StorageClass::Uniform
                    || !self.marks(structure).has(Decoration::Block),
                vuid = "OpArrayLength-11805",
                "in Vulkan, an array in a uniform buffer has no known length"
            );
        }
        Ok(())
    }

    pub(crate) fn conform_pointer_comparison(&self, it: &Current<'a>) -> Check {
        let [left, right] = it.ids();
        let (first, second) = (self.pointer(left)?, self.pointer(right)?);
        let is_untyped = first.pointee == Id::NONE || second.pointee == Id::NONE;
        if it.op == Op::PtrDiff || !is_untyped {
            self.expect_type(right, self.type_of(left))?;
        }
        if self.features.addressing == AddressingModel::Logical {
            require!(
                self.features.allows_variable_pointer(first.class),
                "the capabilities let no pointers into {} be compared",
                first.class
            );
        }
        require!(
            first.class != StorageClass::PhysicalStorageBuffer,
            "pointers into PhysicalStorageBuffer are compared as integers"
        );
        Ok(())
    }
}
