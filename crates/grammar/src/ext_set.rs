//! Extended instruction sets.

use crate::InstructionInfo;
use crate::generated::{INSTRUCTIONS, SETS};

/// An extended instruction set.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ExtSet {
    /// `GLSL.std.450`
    Glsl,
    /// `OpenCL.std`
    OpenCl,
    /// `DebugInfo`
    DebugInfo,
    /// `OpenCL.DebugInfo.100`
    OpenClDebugInfo,
    /// `NonSemantic.Shader.DebugInfo`, of any version
    ShaderDebugInfo,
    /// `NonSemantic.ClspvReflection`, of any version
    ClspvReflection,
    /// `NonSemantic.VkspReflection`, of any version
    VkspReflection,
    /// `NonSemantic.DebugBreak`
    DebugBreak,
    /// `NonSemantic.DebugPrintf`
    DebugPrintf,
    /// `NonSemantic.Graph.DebugInfo`, of any version
    GraphDebugInfo,
    /// `SPV_AMD_gcn_shader`
    AmdGcnShader,
    /// `SPV_AMD_shader_ballot`
    AmdShaderBallot,
    /// `SPV_AMD_shader_explicit_vertex_parameter`
    AmdExplicitVertexParameter,
    /// `SPV_AMD_shader_trinary_minmax`
    AmdTrinaryMinMax,
    /// `TOSA.001000.1`
    Tosa,
    /// `Arm.MotionEngine.100`
    ArmMotionEngine,
    /// `Arm.ExperimentalMLOperations`, of any version
    ArmExperimentalMl,
    /// Any other `NonSemantic.*` set. All of its operands are ids.
    UnknownNonSemantic,
}

impl ExtSet {
    /// The set that `OpExtInstImport` imports under `name`, unless its operands are unknown.
    pub fn from_name(name: &str) -> Option<ExtSet> {
        Some(match name {
            "GLSL.std.450" => Self::Glsl,
            "OpenCL.std" => Self::OpenCl,
            "DebugInfo" => Self::DebugInfo,
            "OpenCL.DebugInfo.100" => Self::OpenClDebugInfo,
            "NonSemantic.DebugBreak" => Self::DebugBreak,
            "NonSemantic.DebugPrintf" => Self::DebugPrintf,
            "SPV_AMD_gcn_shader" => Self::AmdGcnShader,
            "SPV_AMD_shader_ballot" => Self::AmdShaderBallot,
            "SPV_AMD_shader_explicit_vertex_parameter" => Self::AmdExplicitVertexParameter,
            "SPV_AMD_shader_trinary_minmax" => Self::AmdTrinaryMinMax,
            "TOSA.001000.1" => Self::Tosa,
            "Arm.MotionEngine.100" => Self::ArmMotionEngine,
            _ if name.starts_with("Arm.ExperimentalMLOperations.") => Self::ArmExperimentalMl,
            _ if name.starts_with("NonSemantic.Shader.DebugInfo.") => Self::ShaderDebugInfo,
            _ if name.starts_with("NonSemantic.ClspvReflection.") => Self::ClspvReflection,
            _ if name.starts_with("NonSemantic.VkspReflection.") => Self::VkspReflection,
            _ if name.starts_with("NonSemantic.Graph.DebugInfo.") => Self::GraphDebugInfo,
            _ if name.starts_with("NonSemantic.") => Self::UnknownNonSemantic,
            _ => return None,
        })
    }

    /// Its instructions, by opcode.
    #[doc(hidden)]
    pub fn instructions(self) -> &'static [InstructionInfo] {
        SETS.iter().find(|(set, _)| *set == self).map_or(&[], |(_, span)| span.of(&INSTRUCTIONS))
    }

    /// The grammar of its instruction `number`.
    #[doc(hidden)]
    pub fn instruction(self, number: u32) -> Option<&'static InstructionInfo> {
        let all = self.instructions();
        all.binary_search_by_key(&number, |info| info.opcode.into()).ok().map(|row| &all[row])
    }

    /// Whether its name begins with `NonSemantic.`, so that it can be removed from any module.
    pub fn is_non_semantic(self) -> bool {
        matches!(
            self,
            Self::ShaderDebugInfo
                | Self::ClspvReflection
                | Self::VkspReflection
                | Self::DebugBreak
                | Self::DebugPrintf
                | Self::GraphDebugInfo
                | Self::UnknownNonSemantic
        )
    }

    /// Whether it describes the source program with [`crate::DebugOp`] instructions.
    pub fn is_debug_info(self) -> bool {
        matches!(self, Self::DebugInfo | Self::OpenClDebugInfo | Self::ShaderDebugInfo)
    }
}
