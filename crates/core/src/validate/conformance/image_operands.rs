//! The optional operands of an access to texels.

use super::image_types::format_type;
use super::wants::{INT32, Want};
use crate::grammar::{Dim, ImageOperands, OperandKind};
use crate::validate::essential::images::{Access, Image, TexelAccess};
use crate::validate::facts::Kind;
use crate::validate::{Check, Current, Sweep, each_id};
use crate::{Capability, Id, Op};

const OFFSETS: ImageOperands = ImageOperands::ConstOffset
    .with(ImageOperands::Offset)
    .with(ImageOperands::ConstOffsets)
    .with(ImageOperands::Offsets);
const OF_LEVELS: ImageOperands =
    ImageOperands::Bias.with(ImageOperands::Lod).with(ImageOperands::MinLod);
/// Those whose parameters are plain numbers.
const NUMERIC: ImageOperands = OF_LEVELS
    .with(ImageOperands::Grad)
    .with(ImageOperands::ConstOffset)
    .with(ImageOperands::Offset)
    .with(ImageOperands::Sample);
const WITH_SCOPE: ImageOperands =
    ImageOperands::MakeTexelAvailable.with(ImageOperands::MakeTexelVisible);

impl<'a> Sweep<'a> {
    /// `texel` is the type that is read or written.
    pub(crate) fn conform_image_operands(
        &mut self,
        it: &Current<'a>,
        image: Image,
        access: TexelAccess,
        texel: Id,
    ) -> Check {
        let words = &it.operands[access.fixed_operands()..];
        let mask = ImageOperands(words.first().copied().unwrap_or_default());
        if self.client.is_vulkan() {
            self.signedness(image, mask)?;
        }
        let Some((_, parameters)) = words.split_first() else { return Ok(()) };
        self.operands_fit_access(it, access, mask)?;
        require!(mask.within(OFFSETS).0.count_ones() <= 1, "there can be only one kind of offset");
        require!(!(mask.has(OFFSETS) && image.dim == Dim::Cube), "a cube takes no offset");
        require!(
            !mask.has(OF_LEVELS) || (image.has_levels() && !image.multisampled),
            "this image has no levels of detail"
        );
        require!(
            !mask.has(WITH_SCOPE) || mask.has(ImageOperands::NonPrivateTexel),
            "availability and visibility need NonPrivateTexel"
        );
        let shape = self.shape(texel);
        require!(
            !mask.has(ImageOperands::SignExtend | ImageOperands::ZeroExtend)
                || shape.kind == Kind::Int,
            "only integers are extended"
        );
        let mut parameters = each_id(parameters);
        let with_parameters = NUMERIC | WITH_SCOPE | ImageOperands::ConstOffsets;
        let mut bits = mask.within(with_parameters).0;
        while bits != 0 {
            let bit = ImageOperands(1 << bits.trailing_zeros());
            bits &= bits - 1;
            for id in parameters.by_ref().take(if bit == ImageOperands::Grad { 2 } else { 1 }) {
                self.image_parameter(it, bit, id)?;
            }
        }
        Ok(())
    }

    fn image_parameter(&mut self, it: &Current<'a>, bit: ImageOperands, id: Id) -> Check {
        if bit.has(WITH_SCOPE) {
            return self.memory_scope(it, id);
        } else if bit == ImageOperands::ConstOffsets {
            return self.expect(it, id, &const { Want::Array(&INT32.count(&[2]), Some(4)) });
        }
        let width = self.shape(id).width;
        require!(
            width == 32 || (width == 16 && self.allows_half_operands()),
            "{id} must have 32-bit components"
        );
        Ok(())
    }

    fn operands_fit_access(
        &self,
        it: &Current<'a>,
        access: TexelAccess,
        mask: ImageOperands,
    ) -> Check {
        let with = |capability, bits| {
            if self.features.has(capability) { bits } else { ImageOperands::None }
        };
        let stored_lod = with(Capability::ImageReadWriteLodAMD, ImageOperands::Lod);
        let allowed = match access.kind {
            Access::ImplicitLod => ImageOperands::Bias | ImageOperands::MinLod,
            Access::ExplicitLod if mask.has(ImageOperands::Grad) => {
                ImageOperands::Grad | ImageOperands::MinLod
            }
            Access::ExplicitLod => ImageOperands::Lod,
            Access::Gather => {
                ImageOperands::ConstOffsets
                    | with(
                        Capability::ImageGatherBiasLodAMD,
                        ImageOperands::Bias | ImageOperands::Lod,
                    )
            }
            Access::Fetch => ImageOperands::Lod | ImageOperands::Sample,
            Access::Read => ImageOperands::Sample | ImageOperands::MakeTexelVisible | stored_lod,
            Access::Write => ImageOperands::Sample | ImageOperands::MakeTexelAvailable | stored_lod,
        };
        let choosy = OF_LEVELS
            | WITH_SCOPE
            | ImageOperands::Grad
            | ImageOperands::Sample
            | ImageOperands::ConstOffsets;
        let wrong = mask.within(choosy).without(allowed).0;
        if let Some(operand) = OperandKind::ImageOperands
            .enumerant(wrong & wrong.wrapping_neg())
            .filter(|_| wrong != 0)
        {
            reject!("{} cannot take the operand {} here", it.op, operand.name());
        }
        if self.client.is_vulkan() && mask.has(ImageOperands::Offset) {
            require!(
                access.kind == Access::Gather
                    || self.options.allow_offset_texture_operand
                    || self.options.before_hlsl_legalization,
                vuid = "VUID-RuntimeSpirv-Offset-10213",
                "in Vulkan without maintenance8, only a gather takes an offset that is not constant"
            );
        }
        if self.client.is_opencl() {
            require!(it.op != Op::ImageWrite, "in OpenCL, a write takes no image operands");
            require!(!mask.has(ImageOperands::ConstOffset), "OpenCL does not have ConstOffset");
        }
        Ok(())
    }

    fn signedness(&self, image: Image, mask: ImageOperands) -> Check {
        let Some((Kind::Int, _, is_signed)) = format_type(image.format) else { return Ok(()) };
        let is_taken_as_signed = mask.has(ImageOperands::SignExtend)
            || (self.shape(image.texel).signed && !mask.has(ImageOperands::ZeroExtend));
        require!(
            is_signed == is_taken_as_signed,
            vuid = "Image-04965",
            "the access and the image's format differ in signedness"
        );
        Ok(())
    }
}
