//! Capabilities, extensions, imports and the memory model.

use crate::grammar::{AddressingModel, MemoryModel};
use crate::validate::{Check, Current, Sweep};
use crate::validate::{Client, Profile};
use crate::{Capability, ExtSet, Op, Section, Version};
use std::ops::RangeInclusive;

/// The extensions that need more than SPIR-V 1.0, with the minor version.
const LATE_EXTENSIONS: &[(&str, u8)] = &[
    ("SPV_KHR_vulkan_memory_model", 3),
    ("SPV_QCOM_cooperative_matrix_conversion", 3),
    ("SPV_EXT_mesh_shader", 4),
    ("SPV_EXT_shader_invocation_reorder", 4),
    ("SPV_KHR_opacity_micromap", 4),
    ("SPV_KHR_workgroup_memory_explicit_layout", 4),
    ("SPV_NV_cluster_acceleration_structure", 4),
    ("SPV_NV_linear_swept_spheres", 4),
    ("SPV_NV_shader_invocation_reorder", 4),
    ("SPV_QCOM_image_processing", 4),
    ("SPV_QCOM_image_processing2", 4),
];

/// The capabilities of core SPIR-V that no version of Vulkan has.
const NOT_IN_VULKAN: &[Capability] = &[
    Capability::Addresses,
    Capability::AtomicStorage,
    Capability::DeviceEnqueue,
    Capability::Float16Buffer,
    Capability::GenericPointer,
    Capability::Groups,
    Capability::ImageBasic,
    Capability::ImageMipmap,
    Capability::ImageReadWrite,
    Capability::ImageRect,
    Capability::Kernel,
    Capability::Linkage,
    Capability::LiteralSampler,
    Capability::NamedBarrier,
    Capability::PipeStorage,
    Capability::Pipes,
    Capability::SampledRect,
    Capability::SubgroupDispatch,
    Capability::UniformDecoration,
    Capability::Vector16,
];

impl<'a> Sweep<'a> {
    /// An instruction before the types.
    #[inline]
    pub(crate) fn conform_preamble(&mut self, it: &Current<'a>) {
        let outcome = match it.op {
            Op::Capability => self.client_capability(Capability(it.operands[0])),
            Op::Extension => self.extension_version(it),
            Op::ExtInstImport => self.import_version(it),
            Op::MemoryModel => self.client_models(it),
            Op::SamplerImageAddressingModeNV => self.handle_width(it),
            Op::SourceContinued => self.continued_source(it),
            _ => return,
        };
        self.note(it.inst, outcome);
    }

    fn client_capability(&self, capability: Capability) -> Check {
        let Some(info) = capability.info() else { return Ok(()) };
        let (is_core, client) = match self.client {
            Client::Vulkan(minor) => (is_in_vulkan(capability, minor), "Vulkan"),
            Client::OpenCl(version, profile) => {
                (self.is_in_opencl(capability, version, profile), "OpenCL")
            }
            Client::Universal | Client::OpenGl => return Ok(()),
        };
        require!(
            is_core || info.extensions().any(|name| self.features.has_extension(name)),
            "this version of {client} lacks the capability {capability}, and no extension adds it"
        );
        Ok(())
    }

    fn is_in_opencl(&self, capability: Capability, version: u8, profile: Profile) -> bool {
        match capability {
            Capability::Addresses
            | Capability::Float16
            | Capability::Float16Buffer
            | Capability::Float64
            | Capability::ImageBasic
            | Capability::Int8
            | Capability::Int16
            | Capability::Kernel
            | Capability::Linkage
            | Capability::Vector16 => true,
            Capability::Int64 => profile == Profile::Full,
            Capability::DeviceEnqueue
            | Capability::GenericPointer
            | Capability::Groups
            | Capability::Pipes => version >= 20,
            Capability::PipeStorage | Capability::SubgroupDispatch => version >= 22,
            Capability::Image1D
            | Capability::ImageBuffer
            | Capability::LiteralSampler
            | Capability::Sampled1D
            | Capability::SampledBuffer => self.features.has(Capability::ImageBasic),
            Capability::ImageReadWrite => version >= 20,
            _ => false,
        }
    }

    fn extension_version(&self, it: &Current<'a>) -> Check {
        if !self.features.since(4) {
            let name = self.ctx.string_at(it.inst, 0);
            if let Some((_, minor)) = LATE_EXTENSIONS.iter().find(|it| it.0 == name) {
                require!(self.features.since(*minor), "{name} needs SPIR-V 1.{minor}");
            }
        }
        Ok(())
    }

    fn import_version(&mut self, it: &Current<'a>) -> Check {
        let set = self.ctx.imported_set(it.result);
        let (prefix, known): (&str, RangeInclusive<u32>) = match set {
            Some(ExtSet::ShaderDebugInfo) => ("NonSemantic.Shader.DebugInfo.", 100..=u32::MAX),
            Some(ExtSet::ClspvReflection) => ("NonSemantic.ClspvReflection.", 1..=7),
            Some(ExtSet::ArmExperimentalMl) => ("Arm.ExperimentalMLOperations.", 1..=1),
            Some(ExtSet::GraphDebugInfo) => {
                require!(
                    self.features.has_extension("SPV_ARM_graph"),
                    "this set needs SPV_ARM_graph"
                );
                ("NonSemantic.Graph.DebugInfo.", 1..=1)
            }
            _ => return Ok(()),
        };
        let name = self.ctx.string_at(it.inst, 0);
        let version = name.strip_prefix(prefix).and_then(|number| number.parse().ok());
        let version = version.filter(|version| known.contains(version));
        self.notes.set_versions.extend(version.map(|version| (it.result, version)));
        // The version of clspv's set matters only once it is used.
        require!(
            version.is_some() || set == Some(ExtSet::ClspvReflection),
            "the name does not end with a known version of the set"
        );
        Ok(())
    }

    fn client_models(&self, it: &Current<'a>) -> Check {
        let (addressing, memory) = (AddressingModel(it.operands[0]), MemoryModel(it.operands[1]));
        let features = &self.features;
        if features.has(Capability::Shader)
            && features.has(Capability::CooperativeMatrixKHR)
            && self.ctx.capabilities().any(|it| it == Capability::CooperativeMatrixKHR)
        {
            self.expect_capability(Capability::VulkanMemoryModel, "a shader's cooperative matrix")?;
        }
        if features.has(Capability::BindlessTextureNV) {
            let mut section = self.ctx.section(Section::MemoryModel);
            require!(
                section.any(|it| self.ctx.op(it) == Op::SamplerImageAddressingModeNV),
                "bindless textures need an OpSamplerImageAddressingModeNV"
            );
        }
        require!(
            !self.client.is_opencl()
                || (self.pointer_width().is_some() && memory == MemoryModel::OpenCL),
            "OpenCL needs physical addressing and its own memory model"
        );
        require!(
            !self.client.is_vulkan() || self.pointer_width().is_none(),
            vuid = "None-04635",
            "Vulkan does not have the addressing model {addressing}"
        );
        Ok(())
    }

    fn handle_width(&self, it: &Current<'a>) -> Check {
        require!(matches!(it.operands[0], 32 | 64), "a handle has 32 or 64 bits");
        require!(
            self.ctx.prev(it.inst).map(|it| self.ctx.op(it)) == Some(Op::MemoryModel),
            "this must follow OpMemoryModel, once"
        );
        Ok(())
    }

    fn continued_source(&self, it: &Current<'a>) -> Check {
        let previous = self.ctx.prev(it.inst).map(|it| self.ctx.op(it));
        require!(
            matches!(previous, Some(Op::Source | Op::SourceContinued)),
            "there is no source text just before this to continue"
        );
        Ok(())
    }
}

/// Whether Vulkan 1.`minor` has `capability` without an extension.
fn is_in_vulkan(capability: Capability, minor: u8) -> bool {
    let newest_spirv = match minor {
        0 => 0,
        1 => 3,
        2 => 5,
        _ => 6,
    };
    match capability {
        Capability::BFloat16TypeKHR | Capability::Float8EXT => true,
        Capability::FloatControls2 if minor >= 4 => true,
        _ if NOT_IN_VULKAN.contains(&capability) => false,
        _ => capability
            .info()
            .and_then(|info| info.first_version())
            .is_some_and(|first| first <= Version::new(1, newest_spirv)),
    }
}
