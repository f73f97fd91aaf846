//! Image types.

use crate::grammar::{Dim, ImageFormat};
use crate::validate::essential::images::{Image, SAMPLED, STORAGE};
use crate::validate::facts::Kind;
use crate::validate::{Check, Current, Sweep};
use crate::{Capability, Id, Op};

/// The kind, width and signedness of the numbers that a shader sees in `format`.
pub(crate) fn format_type(format: ImageFormat) -> Option<(Kind, u8, bool)> {
    let is = |first: ImageFormat, last: ImageFormat| (first..=last).contains(&format);
    Some(match format {
        ImageFormat::R64i => (Kind::Int, 64, true),
        ImageFormat::R64ui => (Kind::Int, 64, false),
        _ if is(ImageFormat::Rgba32f, ImageFormat::R8Snorm) => (Kind::Float, 32, false),
        _ if is(ImageFormat::Rgba32i, ImageFormat::R8i) => (Kind::Int, 32, true),
        _ if is(ImageFormat::Rgba32ui, ImageFormat::R8ui) => (Kind::Int, 32, false),
        _ => return None,
    })
}

impl<'a> Sweep<'a> {
    pub(crate) fn conform_image_type(&self, it: &Current<'a>) -> Check {
        let image = self.image_of(it.result)?;
        match image.dim {
            Dim::SubpassData | Dim::TileImageDataEXT => require!(
                image.sampled == STORAGE && image.format == ImageFormat::Unknown,
                vuid = "OpTypeImage-06214",
                "an attachment has Sampled 2 and the format Unknown"
            ),
            _ if image.multisampled && image.sampled == STORAGE => {
                self.expect_capability(
                    Capability::StorageImageMultisample,
                    "a multisampled storage image",
                )?;
            }
            _ => {}
        }
        require!(
            image.dim != Dim::TileImageDataEXT
                || (image.depth == 0 && !image.arrayed && self.op_of(image.texel) != Op::TypeVoid),
            "a tile image has a sampled type, and neither depth nor layers"
        );
        if self.client.is_opencl() {
            require!(
                self.op_of(image.texel) == Op::TypeVoid
                    && !image.multisampled
                    && image.sampled == 0,
                "in OpenCL, an image has the sampled type void, MS 0 and Sampled 0"
            );
            require!(
                !image.arrayed || matches!(image.dim, Dim::Dim1D | Dim::Dim2D),
                "in OpenCL, only 1D and 2D images have layers"
            );
            require!(image.access.is_some(), "in OpenCL, an image needs an access qualifier");
        }
        if self.client.is_vulkan() { self.vulkan_image_type(image) } else { Ok(()) }
    }

    fn vulkan_image_type(&self, image: Image) -> Check {
        let texel = self.shape(image.texel);
        let is_half =
            texel.is(Kind::Float, 16, 1) && self.features.has(Capability::Float16ImageAMD);
        require!(
            texel.width == 32 || texel.is(Kind::Int, 64, 1) || is_half,
            vuid = "OpTypeImage-04656",
            "in Vulkan, the sampled type is a 32-bit number or a 64-bit integer"
        );
        require!(image.sampled != 0, vuid = "OpTypeImage-04657", "in Vulkan, Sampled is 1 or 2");
        require!(
            !(image.dim == Dim::SubpassData && image.arrayed),
            vuid = "OpTypeImage-06214",
            "in Vulkan, an input attachment has no layers"
        );
        require!(image.dim != Dim::Rect, vuid = "OpTypeImage-09638", "Vulkan has no Rect images");
        require!(
            format_type(image.format).is_none_or(
                |(kind, width, _)| kind == texel.kind && (width == texel.width || is_half)
            ),
            vuid = "Image-04965",
            "the format does not have the kind and width of the sampled type"
        );
        Ok(())
    }

    pub(crate) fn conform_sampled_image_type(&self, image: Id) -> Check {
        let image = self.image_of(image)?;
        require!(
            image.sampled == SAMPLED || !self.client.is_vulkan(),
            vuid = "OpTypeSampledImage-06671",
            "in Vulkan, the image must have Sampled 1"
        );
        require!(
            image.dim != Dim::Buffer || !self.features.since(6),
            "since SPIR-V 1.6, a buffer image cannot be sampled"
        );
        Ok(())
    }
}
