//! What a decoration means for the code that has it.

use spirv_opt_core::{Decoration, Id, IrContext};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    /// It allows a cheaper result, and may be dropped.
    Permission,
    /// It states what holds where the instruction stands. It may be dropped, and has to be where
    /// the instruction comes to run on other paths.
    Promise,
    /// It has to stay, and leaves the result as the opcode defines it.
    Remark,
    /// It changes the result.
    Modifier,
    /// It makes each access to the memory count.
    Volatility,
    Unknown,
}

pub(super) fn role(kind: Decoration) -> Role {
    use Decoration as D;
    match kind {
        D::RelaxedPrecision => Role::Permission,
        D::NoSignedWrap | D::NoUnsignedWrap | D::Uniform | D::UniformId => Role::Promise,
        D::Alignment | D::AlignmentId | D::MaxByteOffset | D::MaxByteOffsetId => Role::Promise,
        D::SaturatedConversion
        | D::SaturatedToLargestFloat8NormalConversionEXT
        | D::FPRoundingMode => Role::Modifier,
        D::Volatile | D::Coherent => Role::Volatility,
        // Of values.
        D::NonUniform | D::NoContraction | D::FPFastMathMode | D::SpecId => Role::Remark,
        // Of memory.
        D::Restrict
        | D::Aliased
        | D::RestrictPointer
        | D::AliasedPointer
        | D::Constant
        | D::NonWritable
        | D::NonReadable
        | D::FuncParamAttr => Role::Remark,
        // Of layout.
        D::Block
        | D::BufferBlock
        | D::RowMajor
        | D::ColMajor
        | D::ArrayStride
        | D::ArrayStrideIdEXT
        | D::MatrixStride
        | D::Offset
        | D::OffsetIdEXT
        | D::GLSLShared
        | D::GLSLPacked
        | D::CPacked => Role::Remark,
        // Of interfaces.
        D::BuiltIn
        | D::Location
        | D::Component
        | D::Index
        | D::NoPerspective
        | D::Flat
        | D::Patch
        | D::Centroid
        | D::Sample
        | D::Invariant
        | D::Stream
        | D::XfbBuffer
        | D::XfbStride
        | D::ExplicitInterpAMD
        | D::PerPrimitiveEXT
        | D::PerVertexKHR
        | D::PerViewNV
        | D::PerTaskNV
        | D::PassthroughNV
        | D::LinkageAttributes => Role::Remark,
        // Of resources.
        D::Binding
        | D::DescriptorSet
        | D::InputAttachmentIndex
        | D::WeightTextureQCOM
        | D::BlockMatchTextureQCOM
        | D::BlockMatchSamplerQCOM
        | D::BindlessSamplerNV
        | D::BindlessImageNV
        | D::BoundSamplerNV
        | D::BoundImageNV => Role::Remark,
        // For reflection.
        D::CounterBuffer | D::UserSemantic | D::UserTypeGOOGLE => Role::Remark,
        _ => Role::Unknown,
    }
}

/// Whether a value may lose this decoration.
pub(crate) fn is_permission(kind: Decoration) -> bool {
    matches!(role(kind), Role::Permission | Role::Promise)
}

/// Whether this decoration holds only on the paths that lead to its instruction.
pub(crate) fn is_promise(kind: Decoration) -> bool {
    role(kind) == Role::Promise
}

/// Whether `id`, or one of its members, has a decoration with this role.
#[inline]
pub(super) fn has_role(ctx: &IrContext, id: Id, wanted: Role) -> bool {
    !ctx.annotations(id).is_empty() && ctx.decorations(id).any(|it| role(it.kind) == wanted)
}

/// Whether the opcode and operands alone say what `value` is.
pub(crate) fn computes_as_written(ctx: &IrContext, value: Id) -> bool {
    let is_neutral = |kind| matches!(role(kind), Role::Permission | Role::Promise | Role::Remark);
    ctx.annotations(value).is_empty() || ctx.decorations(value).all(|it| is_neutral(it.kind))
}

/// Whether `id`, or one of its members, has a decoration that is not known here.
#[inline]
pub(crate) fn is_pinned(ctx: &IrContext, id: Id) -> bool {
    has_role(ctx, id, Role::Unknown)
}
