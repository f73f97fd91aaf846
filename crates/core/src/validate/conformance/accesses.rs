//! Loads, stores and copies, and their memory operands.

use super::contents::Contents;
use super::wants::{ANY, BOOL, INT, NUMBERS, RESULT, Want};
use crate::grammar::MemoryAccess;
use crate::validate::essential::memory::Pointer;
use crate::validate::stages::{Limit, Stages, stages};
use crate::validate::{Check, Current, Sweep};
use crate::{BuiltIn, Capability, Decoration, Id, Op, StorageClass};

const READS_OUTPUT: Limit =
    Limit::never(Stages::MESH_EXT, "a mesh shader cannot read its outputs").vuid("MeshEXT-07107");
const WRITES_HIT_ATTRIBUTE: Limit =
    Limit::never(stages!(ANY_HIT | CLOSEST_HIT), "hit attributes are read-only in hit shaders")
        .vuid("HitAttributeKHR-04703");

/// Which way data moves through a pointer.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Direction {
    Read,
    Write,
    Both,
}

impl<'a> Sweep<'a> {
    /// An `OpLoad` or `OpStore`. Most are plain, and go through here quickly.
    #[inline(always)]
    pub(crate) fn conform_access(&mut self, it: &Current<'a>, pointer: Pointer) {
        let fixed = if it.op == Op::Load { 1 } else { 2 };
        if (it.operands.len() > fixed
            || self.client.is_vulkan()
            || matches!(
                (it.op, pointer.class),
                (Op::Store, StorageClass::HitAttributeKHR) | (Op::Load, StorageClass::Output)
            ))
            && self.is_thorough()
        {
            let outcome =
                if it.op == Op::Load { self.loaded(it, pointer) } else { self.stored(it, pointer) };
            self.note(it.inst, outcome);
        }
    }

    fn loaded(&mut self, it: &Current<'a>, pointer: Pointer) -> Check {
        let [address] = it.ids();
        if pointer.class == StorageClass::Output {
            self.usage.limit(READS_OUTPUT, it.inst);
        }
        if self.client.is_vulkan() {
            if pointer.class == StorageClass::UniformConstant
                && self.features.has(Capability::DescriptorHeapEXT)
            {
                self.loaded_descriptor(it.ty, address)?;
            }
            self.accessed_layout(it, pointer, it.ty);
        }
        self.memory_operand(it, pointer.class, it.ty, &it.operands[1..], Direction::Read).map(drop)
    }

    fn loaded_descriptor(&self, ty: Id, address: Id) -> Check {
        let (heap, vuid) = match self.op_of(ty) {
            Op::TypeSampler => (BuiltIn::SamplerHeapEXT, "Result-11336"),
            Op::TypeImage => (BuiltIn::ResourceHeapEXT, "Result-11337"),
            Op::TypeAccelerationStructureKHR => (BuiltIn::ResourceHeapEXT, "Result-11339"),
            _ => return Ok(()),
        };
        let root = self.root(address);
        require!(
            !self.op_of(root).is_variable()
                || self.marks(root).has_any([Decoration::DescriptorSet, Decoration::Binding])
                || self.decoration_value(root, Decoration::BuiltIn) == Some(heap.0),
            vuid = vuid,
            "{address} must come from a variable with a binding, or from {heap}"
        );
        Ok(())
    }

    fn stored(&mut self, it: &Current<'a>, pointer: Pointer) -> Check {
        let [address, value] = it.ids();
        let ty = self.type_of(value);
        if pointer.class == StorageClass::HitAttributeKHR {
            self.usage.limit(WRITES_HIT_ATTRIBUTE, it.inst);
        }
        if self.client.is_vulkan() {
            self.accessed_layout(it, pointer, ty);
            if pointer.class == StorageClass::Uniform {
                let block =
                    self.as_variable(self.root(address)).map(|it| self.without_array(it.data));
                require!(
                    !block.is_some_and(|it| self.marks(it).has(Decoration::Block)),
                    vuid = "Uniform-06925",
                    "in Vulkan, a uniform buffer is read-only"
                );
            }
            let is_opaque = matches!(
                self.op_of(self.without_arrays(ty)),
                Op::TypeImage
                    | Op::TypeSampler
                    | Op::TypeSampledImage
                    | Op::TypeAccelerationStructureKHR
            );
            require!(
                !is_opaque
                    || self.options.before_hlsl_legalization
                    || self.features.has(Capability::BindlessTextureNV),
                vuid = "OpTypeImage-06924",
                "in Vulkan, an image, a sampler or an acceleration structure cannot be stored"
            );
        }
        self.memory_operand(it, pointer.class, ty, &it.operands[2..], Direction::Write).map(drop)
    }

    /// Checks the memory operand that `words` start with, if any, for an access to a `ty` in
    /// `class`. Returns the words after it.
    pub(crate) fn memory_operand(
        &mut self,
        it: &Current<'a>,
        class: StorageClass,
        ty: Id,
        words: &'a [u32],
        direction: Direction,
    ) -> Check<&'a [u32]> {
        let mut words = words.iter();
        let mask = MemoryAccess(words.next().copied().unwrap_or_default());
        let mut parameter = |bit| if mask.has(bit) { words.next().copied() } else { None };
        let is_physical = class == StorageClass::PhysicalStorageBuffer;
        if let Some(alignment) = parameter(MemoryAccess::Aligned) {
            require!(alignment.is_power_of_two(), "the alignment must be a power of two");
            let least = self.contents(ty).largest_scalar();
            require!(
                alignment >= least || !is_physical,
                vuid = "PhysicalStorageBuffer64-06314",
                "the alignment must be at least {least}, the size of the largest scalar"
            );
        } else {
            require!(
                !is_physical,
                vuid = "PhysicalStorageBuffer64-04708",
                "an access to {class} must be Aligned"
            );
        }
        for (bit, wrong_way) in [
            (MemoryAccess::MakePointerAvailable, Direction::Read),
            (MemoryAccess::MakePointerVisible, Direction::Write),
        ] {
            if let Some(scope) = parameter(bit) {
                require!(
                    direction != wrong_way,
                    "only a write makes memory available, and only a read makes it visible"
                );
                require!(
                    mask.has(MemoryAccess::NonPrivatePointer),
                    "availability and visibility need NonPrivatePointer"
                );
                self.memory_scope(it, Id::new(scope))?;
            }
        }
        require!(
            !mask.has(MemoryAccess::NonPrivatePointer) || is_shared(class),
            "NonPrivatePointer does not apply to {class} memory"
        );
        parameter(MemoryAccess::AliasScopeINTELMask);
        parameter(MemoryAccess::NoAliasINTELMask);
        Ok(words.as_slice())
    }

    pub(crate) fn conform_copy(&mut self, it: &Current<'a>) -> Check {
        let [target, source, size] = it.ids();
        let (target, source) = (self.pointer(target)?, self.pointer(source)?);
        let ty = target.pointee.some().unwrap_or(source.pointee);
        let access = if it.op == Op::CopyMemory {
            require!(ty != Id::NONE, "one of the pointers must be typed");
            require!(self.op_of(ty) != Op::TypeVoid, "void cannot be copied");
            &it.operands[2..]
        } else {
            self.copied_size(it, size, [target.class, source.class])?;
            &it.operands[3..]
        };
        require!(
            !(self.features.has(Capability::Shader)
                && self.holds(target.pointee, Contents::STORED_8 | Contents::STORED_16)),
            "without the arithmetic capability, 8- and 16-bit numbers cannot be copied in memory"
        );
        let mut rest = self.memory_operand(it, target.class, ty, access, Direction::Both)?;
        let mut direction = Direction::Read;
        if rest.is_empty() {
            (rest, direction) = (access, Direction::Both);
        } else {
            require!(self.features.since(4), "a second memory operand needs SPIR-V 1.4");
            self.memory_operand(it, target.class, ty, access, Direction::Write)?;
        }
        self.memory_operand(it, source.class, ty, rest, direction).map(drop)
    }

    fn copied_size(&self, it: &Current<'a>, size: Id, classes: [StorageClass; 2]) -> Check {
        self.expect(it, size, &INT)?;
        let Some(bytes) = self.integer(size) else { return Ok(()) };
        require!(bytes != 0 && !self.is_negative(size), "the size must be positive");
        if self.features.has(Capability::Shader) {
            let allows = |bits| classes.iter().all(|class| self.can_store_narrow(*class, bits));
            let unit = if allows(8) {
                1
            } else if allows(16) {
                2
            } else {
                4
            };
            require!(
                bytes % unit == 0,
                vuid = "VUID-RuntimeSpirv-Size-11165",
                "the capabilities need the size to be a multiple of {unit}"
            );
        }
        Ok(())
    }

    pub(crate) fn conform_predicated(&mut self, it: &Current<'a>) -> Check {
        let [address, second, _] = it.ids();
        let (signature, ty, direction) = match it.op {
            Op::PredicatedLoadINTEL => (
                signature!(NUMBERS; Want::Pointer(&[], &RESULT), BOOL, RESULT),
                it.ty,
                Direction::Read,
            ),
            _ => (
                signature!(ANY; Want::Pointer(&[], &Want::TypeOf(1)), NUMBERS, BOOL),
                self.type_of(second),
                Direction::Write,
            ),
        };
        self.expect_signature(it, it.operands, signature)?;
        let access = &it.operands[3..];
        require!(
            !access.first().is_some_and(|mask| MemoryAccess(*mask).has(MemoryAccess::Volatile)),
            "a predicated access cannot be Volatile"
        );
        self.memory_operand(it, self.pointer(address)?.class, ty, access, direction).map(drop)
    }
}

/// Whether other invocations can see memory in `class`.
fn is_shared(class: StorageClass) -> bool {
    matches!(
        class,
        StorageClass::Uniform
            | StorageClass::Workgroup
            | StorageClass::CrossWorkgroup
            | StorageClass::Generic
            | StorageClass::Image
            | StorageClass::StorageBuffer
            | StorageClass::PhysicalStorageBuffer
            | StorageClass::TaskPayloadWorkgroupEXT
    )
}
