//! A broken rule, as users of the library see it.

use crate::grammar::Class;
use crate::{Error, ErrorKind, Id, Inst, Op, Section};
use std::fmt;
use std::panic::Location;

/// What a broken rule is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ViolationKind {
    /// The words cannot be read as SPIR-V.
    Encoding,
    /// Which instructions a module has, and their order.
    ModuleLayout,
    /// A capability, extension or version.
    Feature,
    /// Where an id is defined, and where it may be used.
    Id,
    /// A limit on how many of something there are.
    Limit,
    /// A type declaration.
    Type,
    /// A constant.
    Constant,
    /// A name or decoration.
    Decoration,
    /// A variable, a pointer or an access to memory.
    Memory,
    /// An image instruction.
    Image,
    /// An atomic, a barrier or a group operation.
    Synchronization,
    /// The operands of any other instruction.
    Operation,
    /// Blocks, branches and phis.
    ControlFlow,
    /// A function or a call.
    Function,
    /// An entry point, its execution modes, or what its stage allows.
    EntryPoint,
    /// The variables through which a stage meets the pipeline.
    Interface,
    /// A built-in variable.
    BuiltIn,
    /// Offsets, strides and alignment.
    BlockLayout,
    /// Debug or reflection info.
    DebugInfo,
}

impl ViolationKind {
    /// What most rules for `op` are about.
    pub(super) fn of(op: Op) -> Self {
        match (op, op.class(), Section::of(op)) {
            (_, Class::Type, _) => Self::Type,
            (_, Class::Constant | Class::SpecConstant, _) => Self::Constant,
            (_, Class::Image, _) => Self::Image,
            (_, Class::Atomic | Class::Group | Class::NonUniform, _)
            | (Op::ControlBarrier | Op::MemoryBarrier | Op::MemoryNamedBarrier, ..) => {
                Self::Synchronization
            }
            (_, _, Section::Capabilities | Section::Extensions | Section::Imports) => Self::Feature,
            (_, _, Section::MemoryModel) => Self::Feature,
            (_, _, Section::EntryPoints | Section::ExecutionModes) => Self::EntryPoint,
            (_, _, Section::Names | Section::Annotations) => Self::Decoration,
            (_, _, Section::Sources) | (Op::Line, ..) => Self::DebugInfo,
            _ if (Op::Function..=Op::FunctionCall).contains(&op) => Self::Function,
            _ if (Op::Phi..=Op::Label).contains(&op) || op.is_terminator() => Self::ControlFlow,
            _ if (Op::Variable..=Op::InBoundsPtrAccessChain).contains(&op)
                || (Op::PtrEqual..=Op::PtrDiff).contains(&op)
                || (Op::UntypedVariableKHR..=Op::UntypedInBoundsAccessChainKHR).contains(&op)
                || (Op::UntypedPtrAccessChainKHR..=Op::UntypedPrefetchKHR).contains(&op) =>
            {
                Self::Memory
            }
            _ => Self::Operation,
        }
    }
}

/// A rule that a module breaks, and where. It prints as the message, then a line each for the
/// instruction, its function and its source line.
#[derive(Clone, Debug)]
pub struct Violation {
    pub(super) kind: ViolationKind,
    pub(super) vuid: Option<String>,
    pub(super) message: String,
    pub(super) is_essential: bool,
    /// The check that found it, which tells one rule from another.
    pub(super) check: &'static Location<'static>,
    pub(super) word_offset: Option<usize>,
    pub(super) culprit: Option<Culprit>,
}

/// The instruction at fault.
#[derive(Clone, Debug)]
pub(super) struct Culprit {
    pub(super) inst: Inst,
    pub(super) op: Op,
    pub(super) text: String,
    pub(super) function: Option<(Id, Option<String>)>,
    pub(super) source_line: Option<(String, u32)>,
}

impl Violation {
    /// The violation for a module that cannot be read, or whose header is at fault.
    #[doc(hidden)]
    pub fn of_error(error: &Error) -> Self {
        let kind = match error.kind() {
            ErrorKind::Limit => ViolationKind::Limit,
            ErrorKind::Invalid => ViolationKind::Feature,
            _ => ViolationKind::Encoding,
        };
        Self {
            kind,
            vuid: None,
            message: error.message().to_owned(),
            is_essential: true,
            check: Location::caller(),
            word_offset: error.word_offset(),
            culprit: None,
        }
    }

    /// What the rule is about.
    pub fn kind(&self) -> ViolationKind {
        self.kind
    }

    /// The rule's name in the Vulkan specification, such as `VUID-StandaloneSpirv-None-04633`, if
    /// it has one and the environment is Vulkan.
    pub fn vuid(&self) -> Option<&str> {
        self.vuid.as_deref()
    }

    /// What is wrong, in one line and without the place.
    pub fn message(&self) -> &str {
        &self.message
    }

    /// Whether passes rely on the rule, so that the optimizer refuses the module rather than warns.
    pub fn is_essential(&self) -> bool {
        self.is_essential
    }

    /// The offset in words from the start of the binary.
    pub fn word_offset(&self) -> Option<usize> {
        self.word_offset
    }

    /// The instruction at fault.
    pub fn inst(&self) -> Option<Inst> {
        Some(self.culprit.as_ref()?.inst)
    }

    /// The instruction at fault, as assembly.
    pub fn assembly(&self) -> Option<&str> {
        Some(&self.culprit.as_ref()?.text)
    }

    /// The function that the instruction is in.
    pub fn function(&self) -> Option<Id> {
        Some(self.culprit.as_ref()?.function.as_ref()?.0)
    }

    /// The file and line that the instruction comes from, if the module has debug info.
    pub fn source_line(&self) -> Option<(&str, u32)> {
        let (file, line) = self.culprit.as_ref()?.source_line.as_ref()?;
        Some((file, *line))
    }

    /// A key that the violations of one rule share.
    #[doc(hidden)]
    pub fn rule(&self) -> (&'static Location<'static>, Option<&str>) {
        (self.check, self.vuid())
    }

    /// The opcode of the instruction at fault.
    #[doc(hidden)]
    pub fn op(&self) -> Option<Op> {
        Some(self.culprit.as_ref()?.op)
    }
}

impl fmt::Display for Violation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(vuid) = &self.vuid {
            write!(f, "[{vuid}] ")?;
        }
        f.write_str(&self.message)?;
        let Some(culprit) = &self.culprit else { return Ok(()) };
        write!(f, "\n  {}", culprit.text)?;
        if let Some((function, name)) = &culprit.function {
            write!(f, "\n  in function {function}")?;
            if let Some(name) = name {
                write!(f, " ({})", name.escape_debug())?;
            }
        }
        if let Some((file, line)) = &culprit.source_line {
            write!(f, "\n  at {}:{line}", file.escape_debug())?;
        }
        Ok(())
    }
}

impl std::error::Error for Violation {}

impl From<Violation> for Error {
    fn from(violation: Violation) -> Self {
        let error = Error::new(ErrorKind::Invalid, violation.to_string());
        violation.word_offset.into_iter().fold(error, Error::at_word)
    }
}
