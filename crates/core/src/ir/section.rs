//! The logical layout of a module.

use crate::grammar::{Class, Op};

/// A part of a module. The parts come in the order listed here.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Section {
    /// `OpCapability`
    Capabilities,
    /// `OpExtension`
    Extensions,
    /// `OpExtInstImport`
    Imports,
    /// `OpMemoryModel`
    MemoryModel,
    /// `OpEntryPoint`
    EntryPoints,
    /// `OpExecutionMode` and `OpExecutionModeId`
    ExecutionModes,
    /// `OpString`, `OpSource` and their kin
    Sources,
    /// `OpName` and `OpMemberName`
    Names,
    /// `OpModuleProcessed`
    ModuleProcessed,
    /// Decorations and decoration groups
    Annotations,
    /// Types, constants, module-scope variables and debug info
    Globals,
    /// Functions, and whatever stands between or after them
    Functions,
}

impl Section {
    /// Every section, in order.
    pub const ALL: &[Section] = &[
        Self::Capabilities,
        Self::Extensions,
        Self::Imports,
        Self::MemoryModel,
        Self::EntryPoints,
        Self::ExecutionModes,
        Self::Sources,
        Self::Names,
        Self::ModuleProcessed,
        Self::Annotations,
        Self::Globals,
        Self::Functions,
    ];

    /// Where an instruction belongs when it is not inside a function.
    #[inline]
    pub fn of(op: Op) -> Section {
        match op {
            Op::Capability | Op::ConditionalCapabilityINTEL => Self::Capabilities,
            Op::Extension | Op::ConditionalExtensionINTEL => Self::Extensions,
            Op::ExtInstImport => Self::Imports,
            Op::MemoryModel | Op::SamplerImageAddressingModeNV => Self::MemoryModel,
            Op::EntryPoint | Op::ConditionalEntryPointINTEL => Self::EntryPoints,
            Op::ExecutionMode | Op::ExecutionModeId => Self::ExecutionModes,
            Op::String | Op::Source | Op::SourceContinued | Op::SourceExtension => Self::Sources,
            Op::Name | Op::MemberName => Self::Names,
            Op::ModuleProcessed => Self::ModuleProcessed,
            Op::Function | Op::GraphARM | Op::GraphEntryPointARM => Self::Functions,
            _ if op.class() == Class::Annotation => Self::Annotations,
            _ => Self::Globals,
        }
    }
}
