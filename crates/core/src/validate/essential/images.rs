//! Image types and instructions.

use crate::grammar::{Dim, ImageFormat, ImageOperands};
use crate::validate::facts::{Kind, Traits};
use crate::validate::stages::Limit;
use crate::validate::{Check, Current, Sweep, ids_of};
use crate::{Capability, Id, Op, StorageClass, Type};

/// The `Sampled` operand of an image that is used with a sampler, and of one that is used without.
pub(crate) const SAMPLED: u32 = 1;
pub(crate) const STORAGE: u32 = 2;

/// The operands of `OpTypeImage`.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Image {
    pub(crate) texel: Id,
    pub(crate) dim: Dim,
    pub(crate) depth: u32,
    pub(crate) arrayed: bool,
    pub(crate) multisampled: bool,
    pub(crate) sampled: u32,
    pub(crate) format: ImageFormat,
    pub(crate) access: Option<u32>,
}

impl Image {
    /// How many coordinates address a texel of one layer.
    pub(crate) fn axes(self) -> u32 {
        match self.dim {
            Dim::Dim1D | Dim::Buffer => 1,
            Dim::Dim3D | Dim::Cube => 3,
            _ => 2,
        }
    }
}

/// How an instruction gets at texels.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Access {
    ImplicitLod,
    ExplicitLod,
    Gather,
    Fetch,
    Read,
    Write,
}

#[derive(Clone, Copy)]
pub(crate) struct TexelAccess {
    pub(crate) kind: Access,
    /// Whether it compares depth.
    pub(crate) compares: bool,
    pub(crate) projects: bool,
}

impl TexelAccess {
    /// How many operands come before the image operands.
    pub(crate) fn fixed_operands(self) -> usize {
        2 + usize::from(self.compares || matches!(self.kind, Access::Gather | Access::Write))
    }
}

/// The access that `op` makes.
pub(crate) fn classify(op: Op) -> Option<TexelAccess> {
    let (kind, compares, projects) = match op {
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
    };
    Some(TexelAccess { kind, compares, projects })
}

impl<'a> Sweep<'a> {
    pub(crate) fn image_of(&self, ty: Id) -> Check<Image> {
        let (
            Op::TypeImage,
            &[texel, dim, depth, arrayed, multisampled, sampled, format, ref access @ ..],
        ) = (self.op_of(ty), self.ctx.def_operands(ty))
        else {
            reject!("{ty} is not an image type");
        };
        Ok(Image {
            texel: Id::new(texel),
            dim: Dim(dim),
            depth,
            arrayed: arrayed == 1,
            multisampled: multisampled == 1,
            sampled,
            format: ImageFormat(format),
            access: access.first().copied(),
        })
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
        if let Some(access) = classify(it.op) {
            if access.kind == Access::ImplicitLod {
                self.usage.limit(Limit::DERIVATIVES, it.inst);
            }
            return self.texel_access(it, access);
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
                let lanes =
                    image.axes() - u32::from(image.dim == Dim::Cube) + u32::from(image.arrayed);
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

    fn texel_access(&self, it: &Current<'a>, whole: TexelAccess) -> Check {
        let TexelAccess { kind: access, compares, projects } = whole;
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
        let layer = u32::from(image.arrayed && !(is_storage_access && image.dim == Dim::Cube));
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
        self.image_operands(image, access, &it.operands[whole.fixed_operands()..])
    }

    fn image_operands(&self, image: Image, access: Access, operands: &[u32]) -> Check {
        use ImageOperands as Operand;
        const LEVEL: Operand = Operand::Lod.with(Operand::Grad);
        let (mask, mut rest) =
            operands.split_first().map_or((0, operands), |(mask, rest)| (*mask, rest));
        let mask = Operand(mask);
        require!(
            mask.has(Operand::Sample) == image.multisampled,
            "an access has a Sample operand exactly if the image is multisampled"
        );
        require!(
            access != Access::ExplicitLod || mask.within(LEVEL) != LEVEL,
            "there must be either a Lod or a Grad operand, not both"
        );
        require!(
            access != Access::ImplicitLod || !mask.has(LEVEL),
            "the level of detail is implicit here"
        );
        require!(
            access != Access::ExplicitLod || !mask.has(Operand::Bias),
            "an explicit level of detail takes no bias"
        );
        let expect_per_axis = |id: Id, kind: Kind| {
            self.expect_shape(id, kind, self.shape(id).width, image.axes() as u8)
        };
        for bit in (0..=Operand::MinLod.0.ilog2())
            .map(|bit| Operand(1 << bit))
            .filter(|bit| mask.has(*bit))
        {
            let [id, second] = ids_of(rest);
            rest = rest.get(if bit == Operand::Grad { 2 } else { 1 }..).unwrap_or_default();
            match bit {
                Operand::Lod if !matches!(access, Access::ExplicitLod | Access::Gather) => {
                    self.expect_scalar(id, Kind::Int)?
                }
                Operand::Bias | Operand::Lod | Operand::MinLod => {
                    self.expect_scalar(id, Kind::Float)?
                }
                Operand::Grad => {
                    [id, second].into_iter().try_for_each(|id| expect_per_axis(id, Kind::Float))?
                }
                Operand::ConstOffset | Operand::Offset => expect_per_axis(id, Kind::Int)?,
                Operand::Sample => self.expect_scalar(id, Kind::Int)?,
                _ => {}
            }
            if bit.has(Operand::ConstOffset | Operand::ConstOffsets) {
                let will_do = match bit {
                    Operand::ConstOffsets => self.is_or_may_become_constant(id),
                    _ => self.is_any_constant(id),
                };
                require!(will_do, "the offset {id} must be a constant");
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
