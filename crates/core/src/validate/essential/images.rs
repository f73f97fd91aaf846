//! Image types and instructions.

use crate::validate::facts::{Kind, Traits};
use crate::validate::stages::Limit;
use crate::validate::{Check, Current, Sweep, ids_of};
use crate::{Capability, Id, Op, StorageClass, Type};

const DIM_1D: u32 = 0;
const DIM_3D: u32 = 2;
const DIM_CUBE: u32 = 3;
const DIM_BUFFER: u32 = 5;

const BIAS: u32 = 0x1;
const LOD: u32 = 0x2;
const GRAD: u32 = 0x4;
const CONST_OFFSET: u32 = 0x8;
const OFFSET: u32 = 0x10;
const CONST_OFFSETS: u32 = 0x20;
const SAMPLE: u32 = 0x40;
const MIN_LOD: u32 = 0x80;

/// The `Sampled` operand of an image that is used without a sampler.
const STORAGE: u32 = 2;

/// The operands of `OpTypeImage`.
#[derive(Clone, Copy)]
struct Image {
    texel: Id,
    dim: u32,
    arrayed: u32,
    multisampled: u32,
    sampled: u32,
}

impl Image {
    /// How many coordinates address a texel of one layer.
    fn axes(self) -> u32 {
        match self.dim {
            DIM_1D | DIM_BUFFER => 1,
            DIM_3D | DIM_CUBE => 3,
            _ => 2,
        }
    }
}

/// How an instruction gets at texels.
#[derive(Clone, Copy, PartialEq)]
enum Access {
    ImplicitLod,
    ExplicitLod,
    Gather,
    Fetch,
    Read,
    Write,
}

/// The access that `op` makes, whether it compares depth, and whether it projects.
fn classify(op: Op) -> Option<(Access, bool, bool)> {
    Some(match op {
        Op::ImageSampleImplicitLod | Op::ImageSparseSampleImplicitLod => {
            (Access::ImplicitLod, false, false)
        }
        Op::ImageSampleExplicitLod | Op::ImageSparseSampleExplicitLod => {
            (Access::ExplicitLod, false, false)
        }
        Op::ImageSampleDrefImplicitLod | Op::ImageSparseSampleDrefImplicitLod => {
            (Access::ImplicitLod, true, false)
        }
        Op::ImageSampleDrefExplicitLod | Op::ImageSparseSampleDrefExplicitLod => {
            (Access::ExplicitLod, true, false)
        }
        Op::ImageSampleProjImplicitLod => (Access::ImplicitLod, false, true),
        Op::ImageSampleProjExplicitLod => (Access::ExplicitLod, false, true),
        Op::ImageSampleProjDrefImplicitLod => (Access::ImplicitLod, true, true),
        Op::ImageSampleProjDrefExplicitLod => (Access::ExplicitLod, true, true),
        Op::ImageGather | Op::ImageSparseGather => (Access::Gather, false, false),
        Op::ImageDrefGather | Op::ImageSparseDrefGather => (Access::Gather, true, false),
        Op::ImageFetch | Op::ImageSparseFetch => (Access::Fetch, false, false),
        Op::ImageRead | Op::ImageSparseRead => (Access::Read, false, false),
        Op::ImageWrite => (Access::Write, false, false),
        _ => return None,
    })
}

impl<'a> Sweep<'a> {
    fn image_of(&self, ty: Id) -> Check<Image> {
        let (Op::TypeImage, &[texel, dim, _depth, arrayed, multisampled, sampled, ..]) =
            (self.op_of(ty), self.ctx.def_operands(ty))
        else {
            reject!("{ty} is not an image type");
        };
        Ok(Image { texel: Id::new(texel), dim, arrayed, multisampled, sampled })
    }

    /// The image type within the type of the sampled image `value`.
    fn sampled_type(&self, value: Id) -> Check<Id> {
        let Type::SampledImage { image } = self.ctx.ty(self.type_of(value)) else {
            reject!("{value} is not a sampled image");
        };
        Ok(image)
    }

    pub(crate) fn image_type(&self, it: &Current<'a>) -> Check {
        let [first] = it.ids();
        if let [_, _, depth, arrayed, multisampled, sampled, ..] = *it.operands {
            let shape = self.shape(first);
            require!(
                self.has(first, Traits::TYPE)
                    && (self.op_of(first) == Op::TypeVoid
                        || (shape.is_number() && shape.lanes == 1)),
                "the sampled type must be void or a scalar number"
            );
            require!(
                depth <= 2 && arrayed <= 1 && multisampled <= 1 && sampled <= STORAGE,
                "Depth, Arrayed, MS or Sampled is out of range"
            );
        } else {
            require!(self.image_of(first)?.sampled != STORAGE, "a storage image cannot be sampled");
        }
        Ok(())
    }

    pub(crate) fn image(&mut self, it: &Current<'a>) -> Check {
        if let Some((access, compares, projects)) = classify(it.op) {
            if access == Access::ImplicitLod {
                self.usage.limit(Limit::DERIVATIVES, it.inst);
            }
            return self.texel_access(it, access, compares, projects);
        }
        let [first, second] = it.ids();
        match it.op {
            Op::SampledImage => {
                self.mark(it.result, Traits::SAMPLED_IMAGE);
                let (image, wanted) = (
                    self.image_of(self.type_of(first))?,
                    self.image_of(self.sampled_type(it.result)?)?,
                );
                require!(
                    (image.texel, image.dim, image.arrayed)
                        == (wanted.texel, wanted.dim, wanted.arrayed),
                    "{first} does not fit the result type"
                );
                require!(
                    self.op_of(self.type_of(second)) == Op::TypeSampler,
                    "{second} is not a sampler"
                );
                Ok(())
            }
            Op::Image => it.expect_result_type(self.sampled_type(first)?),
            Op::ImageQuerySize | Op::ImageQuerySizeLod => {
                let image = self.image_of(self.type_of(first))?;
                let lanes = image.axes() - u32::from(image.dim == DIM_CUBE) + image.arrayed;
                self.expect_shape(it.ty, Kind::Int, it.shape.width, lanes as u8)?;
                second.some().map_or(Ok(()), |lod| self.expect_scalar(lod, Kind::Int))
            }
            Op::ImageQueryLevels
            | Op::ImageQuerySamples
            | Op::ImageQueryFormat
            | Op::ImageQueryOrder => {
                self.image_of(self.type_of(first))?;
                it.expect_scalar_result(Kind::Int)
            }
            Op::ImageQueryLod => {
                self.usage.limit(Limit::DERIVATIVES, it.inst);
                self.sampled_type(first)?;
                self.expect_shape(it.ty, Kind::Float, it.shape.width, 2)
            }
            Op::ImageSparseTexelsResident => {
                it.expect_scalar_result(Kind::Bool)?;
                self.expect_scalar(first, Kind::Int)
            }
            _ => Ok(()),
        }
    }

    fn texel_access(
        &self,
        it: &Current<'a>,
        access: Access,
        compares: bool,
        projects: bool,
    ) -> Check {
        let [source, coordinate, third] = it.ids();
        let uses_sampler =
            matches!(access, Access::ImplicitLod | Access::ExplicitLod | Access::Gather);
        let image = self.image_of(if uses_sampler {
            self.sampled_type(source)?
        } else {
            self.type_of(source)
        })?;

        let texel = match self.ctx.ty(it.ty) {
            _ if access == Access::Write => self.type_of(third),
            Type::Struct { members: &[_residency, texel] }
                if it.op >= Op::ImageSparseSampleImplicitLod =>
            {
                Id::new(texel)
            }
            _ => it.ty,
        };
        let shape = self.shape(texel);
        let lanes = match access {
            Access::Read | Access::Write => shape.lanes,
            Access::ImplicitLod | Access::ExplicitLod if compares => 1,
            _ => 4,
        };
        require!(shape.is_number() && shape.lanes == lanes, "the texel must be {lanes} number(s)");
        require!(
            self.op_of(image.texel) == Op::TypeVoid || self.component(texel) == image.texel,
            "the texel must be made of the image's sampled type {}",
            image.texel
        );

        let is_storage_access = matches!(access, Access::Read | Access::Write);
        let layer = image.arrayed * u32::from(!(is_storage_access && image.dim == DIM_CUBE));
        let (given, needed) = (self.shape(coordinate), image.axes() + layer + u32::from(projects));
        let kind = if uses_sampler { Kind::Float } else { Kind::Int };
        require!(
            (given.kind == kind
                || (matches!(access, Access::ExplicitLod | Access::Write) && given.is_number()))
                && u32::from(given.lanes) >= needed,
            "the coordinate must have at least {needed} {kind} component(s)"
        );
        if compares {
            self.expect_shape(third, Kind::Float, 32, 1)?;
        } else if access == Access::Gather {
            self.expect_shape(third, Kind::Int, 32, 1)?;
        }
        let fixed = 2 + usize::from(compares || matches!(access, Access::Gather | Access::Write));
        self.image_operands(image, access, &it.operands[fixed..])
    }

    fn image_operands(&self, image: Image, access: Access, operands: &[u32]) -> Check {
        let (mask, mut rest) =
            operands.split_first().map_or((0, operands), |(mask, rest)| (*mask, rest));
        require!(
            (mask & SAMPLE != 0) == (image.multisampled == 1),
            "an access has a Sample operand exactly if the image is multisampled"
        );
        require!(
            access != Access::ExplicitLod || mask & (LOD | GRAD) != LOD | GRAD,
            "there must be either a Lod or a Grad operand, not both"
        );
        require!(
            access != Access::ImplicitLod || mask & (LOD | GRAD) == 0,
            "the level of detail is implicit here"
        );
        require!(
            access != Access::ExplicitLod || mask & BIAS == 0,
            "an explicit level of detail takes no bias"
        );
        let expect_per_axis = |id: Id, kind: Kind| {
            self.expect_shape(id, kind, self.shape(id).width, image.axes() as u8)
        };
        for bit in (0..=MIN_LOD.ilog2()).map(|bit| 1 << bit).filter(|bit| mask & bit != 0) {
            let [id, second] = ids_of(rest);
            rest = rest.get(if bit == GRAD { 2 } else { 1 }..).unwrap_or_default();
            match bit {
                LOD if !matches!(access, Access::ExplicitLod | Access::Gather) => {
                    self.expect_scalar(id, Kind::Int)?
                }
                BIAS | LOD | MIN_LOD => self.expect_scalar(id, Kind::Float)?,
                GRAD => {
                    [id, second].into_iter().try_for_each(|id| expect_per_axis(id, Kind::Float))?
                }
                CONST_OFFSET | OFFSET => expect_per_axis(id, Kind::Int)?,
                SAMPLE => self.expect_scalar(id, Kind::Int)?,
                _ => {}
            }
            if bit & (CONST_OFFSET | CONST_OFFSETS) != 0 {
                require!(self.is_any_constant(id), "the offset {id} must be a constant");
            }
        }
        Ok(())
    }

    pub(crate) fn texel_pointer(&self, it: &Current<'a>) -> Check {
        let [image, coordinate, sample] = it.ids();
        let (image, result) =
            (self.image_of(self.pointer(image)?.pointee)?, self.pointer(it.result)?);
        require!(
            result.class == StorageClass::Image
                && ([image.texel, Id::NONE].contains(&result.pointee)
                    || self.features.has(Capability::AtomicFloat16VectorNV)),
            "the result must be an Image pointer to {}",
            image.texel
        );
        require!(
            self.shape(coordinate).kind == Kind::Int,
            "the coordinate must be of integer type"
        );
        self.expect_scalar(sample, Kind::Int)
    }
}
