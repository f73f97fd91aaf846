//! The operands of `OpTypeImage`, named.

use crate::grammar::{Dim, ImageFormat};
use crate::{Id, IrContext, Op};

/// An image type.
#[derive(Clone, Copy, Debug)]
pub struct ImageType {
    /// Its dimensionality.
    pub dim: Dim,
    /// Whether it has layers.
    pub arrayed: bool,
    /// Whether a texel has several samples.
    pub multisampled: bool,
    /// Whether it can be used with a sampler, or that is known only at run time.
    pub may_be_sampled: bool,
    /// Whether it can be used without a sampler, or that is known only at run time.
    pub may_be_storage: bool,
    /// Whether its format is stated.
    pub has_format: bool,
}

impl ImageType {
    /// `ty` as an image type, if it is one.
    pub fn new(ctx: &IrContext, ty: Id) -> Option<Self> {
        // The grammar has a plain number here.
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
            has_format: ImageFormat(format) != ImageFormat::Unknown,
        })
    }
}
