//! Opcodes, enumerants and versions as types.

use crate::{Class, Enumerant, ExtSet, OperandKind};
use std::fmt;

/// A SPIR-V version.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Version {
    major: u8,
    minor: u8,
}

impl Version {
    /// The newest version that the tables describe.
    pub const LATEST: Version = Version::new(1, 6);

    /// Version `major.minor`.
    pub const fn new(major: u8, minor: u8) -> Self {
        Self { major, minor }
    }

    /// The version in the second word of a module.
    pub const fn from_word(word: u32) -> Self {
        Self::new((word >> 16) as u8, (word >> 8) as u8)
    }

    /// The second word of a module of this version.
    pub const fn word(self) -> u32 {
        (self.major as u32) << 16 | (self.minor as u32) << 8
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.major, self.minor)
    }
}

/// A number with named constants, which prints as its name and converts from `rspirv`'s type.
macro_rules! named_number {
    ($doc:expr, $name:ident($repr:ty) $(from $rspirv:ident)?, $entry:expr) => {
        #[doc = $doc]
        #[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name(pub $repr);

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                match $entry(*self) {
                    Some(entry) => f.write_str(entry.name()),
                    None => write!(f, "{}({})", stringify!($name), self.0),
                }
            }
        }

        impl fmt::Debug for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                fmt::Display::fmt(self, f)
            }
        }

        impl From<$name> for u32 {
            #[inline]
            fn from(value: $name) -> u32 {
                value.0.into()
            }
        }

        $(impl From<rspirv::spirv::$rspirv> for $name {
            fn from(value: rspirv::spirv::$rspirv) -> Self {
                Self(value as $repr)
            }
        })?
    };
}

macro_rules! enumerations {
    ($($name:ident),*) => {$(
        named_number!(
            concat!("A value of the `", stringify!($name), "` operand."),
            $name(u32) from $name,
            $name::info
        );

        impl $name {
            /// Its grammar, unless the value is unknown.
            #[doc(hidden)]
            pub fn info(self) -> Option<&'static Enumerant> {
                OperandKind::$name.enumerant(self.0)
            }
        }
    )*};
}

enumerations!(
    AddressingModel,
    BuiltIn,
    Capability,
    Decoration,
    ExecutionMode,
    ExecutionModel,
    MemoryModel,
    StorageClass
);

named_number!("A core opcode.", Op(u16) from Op, Op::info);
named_number!("An instruction of `GLSL.std.450`.", GlslOp(u32), |op: GlslOp| ExtSet::Glsl
    .instruction(op.0));
named_number!("An instruction of `OpenCL.std`.", OpenClOp(u32), |op: OpenClOp| ExtSet::OpenCl
    .instruction(op.0));
named_number!(
    "An instruction of the debug-info sets, which number the instructions they share alike.",
    DebugOp(u32),
    |op: DebugOp| ExtSet::ShaderDebugInfo.instruction(op.0)
);

impl Op {
    /// Whether it declares a type.
    #[inline]
    pub fn is_type(self) -> bool {
        self.class() == Class::Type
    }

    /// Whether it declares a constant that specialization cannot change.
    #[inline]
    pub fn is_constant(self) -> bool {
        self.class() == Class::Constant
    }

    /// Whether it declares a specialization constant.
    #[inline]
    pub fn is_spec_constant(self) -> bool {
        self.class() == Class::SpecConstant
    }

    /// Whether it declares a variable, typed or not.
    #[inline]
    pub fn is_variable(self) -> bool {
        matches!(self, Op::Variable | Op::UntypedVariableKHR)
    }

    /// Whether it is `OpExtInst` or its form with forward references.
    #[inline]
    pub fn is_ext_inst(self) -> bool {
        matches!(self, Op::ExtInst | Op::ExtInstWithForwardRefsKHR)
    }

    /// Whether it is an access chain whose operands are a base pointer and indices into it.
    #[inline]
    pub fn is_access_chain(self) -> bool {
        matches!(self, Op::AccessChain | Op::InBoundsAccessChain)
    }

    /// Whether it declares the structure of the branch that follows it.
    #[inline]
    pub fn is_merge(self) -> bool {
        matches!(self, Op::SelectionMerge | Op::LoopMerge)
    }

    /// Whether it passes control to another block.
    #[inline]
    pub fn is_branch(self) -> bool {
        matches!(self, Op::Branch | Op::BranchConditional | Op::Switch)
    }

    /// Whether it returns to the caller.
    #[inline]
    pub fn is_return(self) -> bool {
        matches!(self, Op::Return | Op::ReturnValue)
    }

    /// Whether it ends the invocation without returning, as `OpKill` does.
    #[inline]
    pub fn is_abort(self) -> bool {
        matches!(
            self,
            Op::Kill
                | Op::TerminateInvocation
                | Op::IgnoreIntersectionKHR
                | Op::TerminateRayKHR
                | Op::EmitMeshTasksEXT
                | Op::AbortKHR
        )
    }

    /// Whether it ends a block.
    #[inline]
    pub fn is_terminator(self) -> bool {
        // The core ones are numbered together.
        (Op::Branch.0..=Op::Unreachable.0).contains(&self.0)
            || (self.0 > Op::PtrDiff.0 && self.is_abort())
    }
}
