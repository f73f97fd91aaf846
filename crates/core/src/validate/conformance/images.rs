//! Image instructions.

use super::operations::{FRAGMENT, NEEDS_QUADS};
use super::wants::{ANY, FLOAT32, FLOATS, INT, INT32, INTS, NUMBERS, Want};
use crate::grammar::{Dim, ImageFormat, OperandKind};
use crate::validate::essential::images::{Access, Image, SAMPLED, STORAGE, TexelAccess, classify};
use crate::validate::facts::Kind;
use crate::validate::{Check, Current, Sweep, each_id};
use crate::{Capability, Decoration, Id, Op, StorageClass, Type};

impl Image {
    pub(crate) fn has_levels(self) -> bool {
        matches!(self.dim, Dim::Dim1D | Dim::Dim2D | Dim::Dim3D | Dim::Cube)
    }

    fn is_attachment(self) -> bool {
        matches!(self.dim, Dim::SubpassData | Dim::TileImageDataEXT)
    }
}

impl<'a> Sweep<'a> {
    pub(crate) fn conform_image(&mut self, it: &Current<'a>) -> Check {
        let [first, _, third] = it.ids();
        if self.notes.marks.anywhere.has_any(PROCESSED) {
            self.note(it.inst, self.processed_textures(it));
        }
        if let Some(access) = classify(it.op) {
            return self.conform_texel_access(it, access);
        }
        match it.op {
            Op::SampledImage => {
                let (image, wanted) = (self.image_in(first)?, self.image_in(it.result)?);
                require!(
                    Image { depth: wanted.depth, ..image } == wanted
                        && image.dim != Dim::SubpassData,
                    "{first} can differ from the result's image type only in Depth"
                );
                Ok(())
            }
            op if (Op::ImageQueryFormat..=Op::ImageQuerySamples).contains(&op) => {
                self.image_query(it)
            }
            op if (Op::ImageSparseSampleProjImplicitLod
                ..=Op::ImageSparseSampleProjDrefExplicitLod)
                .contains(&op) =>
            {
                reject!("{op} is reserved")
            }
            Op::ColorAttachmentReadEXT => {
                self.usage.limit(FRAGMENT, it.inst);
                self.expect_signature(it, it.operands, signature!(NUMBERS; ANY, INT32))?;
                let image = self.image_of(self.type_of(first))?;
                require!(image.dim == Dim::TileImageDataEXT, "{first} must be a tile image");
                require!(
                    self.component(it.ty) == image.texel,
                    "the result must be made of the sampled type"
                );
                Ok(())
            }
            Op::DepthAttachmentReadEXT | Op::StencilAttachmentReadEXT => {
                self.usage.limit(FRAGMENT, it.inst);
                let is_depth = it.op == Op::DepthAttachmentReadEXT;
                let signature =
                    if is_depth { signature!(FLOAT32; INT32) } else { signature!(INT32; INT32) };
                self.expect_signature(it, it.operands, signature)
            }
            Op::ImageGatherQCOM => self.gather_mode(it),
            Op::ImageSampleWeightedQCOM => {
                self.expect_loaded_from(third, 0, Decoration::WeightTextureQCOM)
            }
            Op::ImageBlockMatchSSDQCOM
            | Op::ImageBlockMatchSADQCOM
            | Op::ImageBlockMatchGatherSSDQCOM
            | Op::ImageBlockMatchGatherSADQCOM
            | Op::ImageBlockMatchWindowSSDQCOM
            | Op::ImageBlockMatchWindowSADQCOM => {
                [first, third].into_iter().try_for_each(|texture| {
                    self.expect_loaded_from(texture, 0, Decoration::BlockMatchTextureQCOM)?;
                    if matches!(
                        it.op,
                        Op::ImageBlockMatchWindowSSDQCOM | Op::ImageBlockMatchWindowSADQCOM
                    ) {
                        self.expect_loaded_from(texture, 1, Decoration::BlockMatchSamplerQCOM)?;
                    }
                    Ok(())
                })
            }
            _ => Ok(()),
        }
    }

    /// The type of the image or sampled image `value`.
    fn image_in(&self, value: Id) -> Check<Image> {
        match self.ctx.ty(self.type_of(value)) {
            Type::SampledImage { image } => self.image_of(image),
            _ => self.image_of(self.type_of(value)),
        }
    }

    fn conform_texel_access(&mut self, it: &Current<'a>, access: TexelAccess) -> Check {
        let [source, coordinate, third] = it.ids();
        let image = self.image_in(source)?;
        let texel = match self.ctx.ty(it.ty) {
            Type::Struct { members: &[residency, texel] } => {
                require!(
                    self.fits(it, Id::new(residency), &INT),
                    "the residency code must be an integer"
                );
                Id::new(texel)
            }
            _ if access.kind == Access::Write => self.type_of(third),
            _ => {
                require!(
                    it.op < Op::ImageSparseSampleImplicitLod,
                    "a sparse result is a struct of two"
                );
                it.ty
            }
        };
        let outcome = self.conform_image_operands(it, image, access, texel);
        self.note(it.inst, outcome);
        self.coordinate_width(coordinate)?;
        require!(
            !(access.compares && image.dim == Dim::Dim3D && self.client.is_vulkan()),
            vuid = "OpImage-04777",
            "in Vulkan, a 3D image has no depth to compare"
        );
        require!(
            !access.compares || self.component(texel) == image.texel,
            "the texel must be made of the image's sampled type {}",
            image.texel
        );
        match access.kind {
            Access::ImplicitLod | Access::ExplicitLod => self.sampling(it, image, access),
            Access::Gather => self.gathering(it, image, access),
            Access::Fetch => {
                require!(image.dim != Dim::Cube, "a cube cannot be fetched from");
                require!(image.sampled == SAMPLED, "a fetch needs an image with Sampled 1");
                Ok(())
            }
            Access::Read | Access::Write => self.storage_access(it, image, texel),
        }
    }

    fn coordinate_width(&self, coordinate: Id) -> Check {
        let shape = self.shape(coordinate);
        require!(
            shape.width == 32 || (shape.width == 16 && self.allows_half_operands()),
            "the coordinate must have 32-bit components"
        );
        Ok(())
    }

    pub(crate) fn allows_half_operands(&self) -> bool {
        self.features.has(Capability::Float16ImageAMD)
    }

    fn sampling(&mut self, it: &Current<'a>, image: Image, access: TexelAccess) -> Check {
        if access.kind == Access::ImplicitLod {
            self.usage.limit(NEEDS_QUADS, it.inst);
        }
        require!(!image.multisampled, "a multisampled image cannot be sampled");
        require!(
            !access.projects
                || (!image.arrayed
                    && matches!(image.dim, Dim::Dim1D | Dim::Dim2D | Dim::Dim3D | Dim::Rect)),
            "projection needs a 1D, 2D, 3D or Rect image without layers"
        );
        Ok(())
    }

    fn gathering(&self, it: &Current<'a>, image: Image, access: TexelAccess) -> Check {
        let [_, _, component] = it.ids();
        require!(!image.multisampled, "a multisampled image cannot be gathered from");
        require!(
            matches!(image.dim, Dim::Dim2D | Dim::Cube | Dim::Rect),
            vuid = "OpImage-04777",
            "a gather needs a 2D, Cube or Rect image"
        );
        require!(
            access.compares || !self.client.is_vulkan() || self.is_any_constant(component),
            vuid = "OpImageGather-04664",
            "in Vulkan, the component must be a constant"
        );
        Ok(())
    }

    fn gather_mode(&mut self, it: &Current<'a>) -> Check {
        const TEXEL: Want = NUMBERS.count(&[4]);
        const SOURCE: Want = Want::Declared(Op::TypeSampledImage);
        self.expect_signature(it, it.operands, signature!(TEXEL; SOURCE, FLOATS, INT32, INT32))?;
        let [source, _, _, mode] = it.ids();
        let access = TexelAccess { kind: Access::Gather, compares: false, projects: false };
        let image = self.image_in(source)?;
        require!(
            self.component(it.ty) == image.texel,
            "the result must be made of the sampled type"
        );
        self.gathering(it, image, access)?;
        match self.ctx.constant_u32(mode) {
            None => Ok(()),
            Some(0) => self.expect_capability(Capability::ImageGatherLinearQCOM, "this mode"),
            Some(mode) => {
                require!(
                    OperandKind::GatherModes.enumerant(mode).is_some(),
                    "{mode} is not a gather mode"
                );
                self.expect_capability(Capability::ImageGatherExtendedModesQCOM, "this mode")
            }
        }
    }

    fn storage_access(&mut self, it: &Current<'a>, image: Image, texel: Id) -> Check {
        let ([_, coordinate], is_write) = (it.ids(), it.op == Op::ImageWrite);
        require!(image.sampled != SAMPLED, "an image with Sampled 1 cannot be read or written");
        require!(
            image.dim != Dim::TileImageDataEXT,
            "a tile image has its own instruction for reading"
        );
        if image.dim == Dim::SubpassData {
            require!(
                it.op == Op::ImageRead,
                "an input attachment can only be read, and not sparsely"
            );
            self.usage.limit(FRAGMENT, it.inst);
            require!(
                !self.client.is_vulkan() || self.is_origin(coordinate),
                vuid = "SubpassData-04660",
                "in Vulkan, an input attachment is read at the constant coordinate (0, 0)"
            );
        } else if self.client.is_vulkan() && image.format == ImageFormat::Unknown {
            let needed = match is_write {
                true => Capability::StorageImageWriteWithoutFormat,
                false => Capability::StorageImageReadWithoutFormat,
            };
            self.expect_capability(needed, "an image without a format")?;
        }
        if image.sampled == STORAGE {
            let needed = match image.dim {
                Dim::Dim1D => Some(Capability::Image1D),
                Dim::Rect => Some(Capability::ImageRect),
                Dim::Buffer => Some(Capability::ImageBuffer),
                Dim::Cube if image.arrayed => Some(Capability::ImageCubeArray),
                _ if image.arrayed && image.multisampled => Some(Capability::ImageMSArray),
                _ => None,
            };
            needed
                .map_or(Ok(()), |it| self.expect_capability(it, "a storage image of this kind"))?;
        }
        let shape = self.shape(texel);
        if self.client.is_opencl() && image.depth != 0 && !is_write {
            require!(shape.is_scalar(Kind::Float), "in OpenCL, a depth is read as one float");
        } else if (self.client.is_vulkan() || self.client.is_opencl()) && !is_write {
            require!(shape.lanes == 4, vuid = "Result-04780", "the texel must have 4 components");
        }
        Ok(())
    }

    fn is_origin(&self, coordinate: Id) -> bool {
        match self.op_of(coordinate) {
            Op::ConstantComposite => each_id(self.ctx.def_operands(coordinate))
                .take(2)
                .all(|it| self.integer(it) == Some(0)),
            op => op == Op::ConstantNull,
        }
    }

    fn image_query(&mut self, it: &Current<'a>) -> Check {
        let [source, second] = it.ids();
        let image = self.image_in(source)?;
        require!(image.dim != Dim::TileImageDataEXT, "a tile image cannot be queried");
        if self.features.has(Capability::TileShadingQCOM) {
            let [address] = self.operands_of(source);
            require!(
                self.op_of(source) != Op::Load
                    || self.ctx.storage_class_of(address) != Some(StorageClass::TileAttachmentQCOM),
                vuid = "TileAttachmentQCOM-10697",
                "a tile attachment cannot be queried"
            );
        }
        match it.op {
            Op::ImageQuerySize => {
                require!(!image.is_attachment(), "an attachment has no size");
                require!(
                    !image.has_levels() || image.multisampled || image.sampled != SAMPLED,
                    "the size of a sampled image depends on the level of detail"
                );
                return Ok(());
            }
            Op::ImageQuerySamples => {
                require!(
                    image.dim == Dim::Dim2D && image.multisampled,
                    "the image must be 2D and multisampled"
                );
                return Ok(());
            }
            Op::ImageQuerySizeLod => {
                require!(!image.multisampled, "a multisampled image has no levels");
                self.expect(it, second, &INT32)?;
            }
            Op::ImageQueryLod => {
                self.usage.limit(NEEDS_QUADS, it.inst);
                self.expect(it, second, &FLOATS)?;
                self.coordinate_width(second)?;
                let axes = image.axes();
                require!(
                    u32::from(self.shape(second).lanes) >= axes,
                    "the coordinate needs {axes} components"
                );
            }
            Op::ImageQueryLevels => {}
            _ => return Ok(()),
        }
        require!(image.has_levels(), "only 1D, 2D, 3D and Cube images have levels");
        require!(
            image.sampled == SAMPLED || !self.client.is_vulkan(),
            vuid = "OpImageQuerySizeLod-04659",
            "in Vulkan, only an image with Sampled 1 has levels"
        );
        Ok(())
    }

    /// A pointer to a texel of an image of the type `ty`.
    pub(crate) fn conform_texel_pointer(
        &self,
        it: &Current<'a>,
        ty: Id,
        [coordinate, sample]: [Id; 2],
    ) -> Check {
        let image = self.image_of(ty)?;
        self.expect_result(it, &Want::Pointer(&[StorageClass::Image], &ANY))?;
        require!(!image.is_attachment(), "there are no pointers into an attachment");
        require!(
            !image.arrayed || matches!(image.dim, Dim::Dim1D | Dim::Dim2D | Dim::Cube),
            "only 1D, 2D and Cube images have layers"
        );
        let axes = image.axes() + u32::from(image.arrayed && image.dim != Dim::Cube);
        self.expect(it, coordinate, &const { INTS.bits(32) })?;
        require!(
            u32::from(self.shape(coordinate).lanes) == axes,
            "the coordinate needs {axes} component(s)"
        );
        self.expect(it, sample, &INT)?;
        require!(
            image.multisampled || self.integer(sample) == Some(0),
            "the sample must be the constant 0, as the image is not multisampled"
        );
        let is_atomic = match image.format {
            ImageFormat::R32f | ImageFormat::R32i | ImageFormat::R32ui => true,
            ImageFormat::R64i | ImageFormat::R64ui => true,
            ImageFormat::Rg16f | ImageFormat::Rgba16f => {
                self.features.has(Capability::AtomicFloat16VectorNV)
            }
            _ => false,
        };
        require!(
            is_atomic || !self.client.is_vulkan(),
            vuid = "OpImageTexelPointer-04658",
            "in Vulkan, the format must be R32f, R32i, R32ui, R64i or R64ui"
        );
        Ok(())
    }

    /// The variable that part `part` of `texture` is loaded from: 0 for its image, 1 for its sampler.
    fn loaded_from(&self, texture: Id, part: usize) -> Option<Id> {
        let value = match self.op_of(texture) {
            Op::SampledImage => self.operands_of::<2>(texture)[part],
            _ => texture,
        };
        let [address] = self.operands_of(value);
        (self.op_of(value) == Op::Load).then_some(address)
    }

    fn expect_loaded_from(&self, texture: Id, part: usize, kind: Decoration) -> Check {
        require!(
            self.loaded_from(texture, part).is_some_and(|it| self.marks(it).has(kind)),
            "{texture} must be loaded from a variable that has {kind}"
        );
        Ok(())
    }

    /// Checks that textures for image processing are used for nothing else.
    fn processed_textures(&self, it: &Current<'a>) -> Check {
        if it.op > Op::SampledImage && it.op <= Op::ImageSparseRead {
            let [texture] = it.ids();
            let mut variables = (0..2).filter_map(|part| self.loaded_from(texture, part));
            require!(
                !variables.any(|variable| self.marks(variable).has_any(PROCESSED)),
                "{texture} is only for weighted sampling or block matching"
            );
        }
        Ok(())
    }
}

const PROCESSED: [Decoration; 3] = [
    Decoration::WeightTextureQCOM,
    Decoration::BlockMatchTextureQCOM,
    Decoration::BlockMatchSamplerQCOM,
];
