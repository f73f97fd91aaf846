//! The operands of `OpTypeImage`, named.

use spirv_opt_core::{Id, IrContext, Op};

/// The dimensionality of an image.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Dim(u32);

impl Dim {
    pub(crate) const ONE_D: Self = Self(0);
    pub(crate) const CUBE: Self = Self(3);
    pub(crate) const BUFFER: Self = Self(5);
    pub(crate) const SUBPASS_DATA: Self = Self(6);
}

/// An image type.
#[derive(Clone, Copy)]
pub(crate) struct ImageType {
    pub(crate) dim: Dim,
    pub(crate) arrayed: bool,
    pub(crate) multisampled: bool,
    /// Whether it can be used with a sampler, or that is known only at run time.
    pub(crate) may_be_sampled: bool,
    /// Whether it can be used without a sampler, or that is known only at run time.
    pub(crate) may_be_storage: bool,
    pub(crate) has_format: bool,
}

impl ImageType {
    pub(crate) fn new(ctx: &IrContext, ty: Id) -> Option<Self> {
        const SAMPLED: u32 = 1;
        const STORAGE: u32 = 2;
        let operands = ctx.operands(ctx.def_if(ty, Op::TypeImage)?);
        let [_component, dim, _depth, arrayed, multisampled, usage, format] =
            *operands.first_chunk()?;
        Some(Self {
            dim: Dim(dim),
            arrayed: arrayed != 0,
            multisampled: multisampled != 0,
            may_be_sampled: usage != STORAGE,
            may_be_storage: usage != SAMPLED,
            has_format: format != 0,
        })
    }
}
