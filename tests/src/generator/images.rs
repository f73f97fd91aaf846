//! Storage images and textures of unsigned integers. Each invocation has a row of its own.

use super::Generator;
use super::cells::Cell;
use super::descriptors::DESCRIPTORS;
use super::features::Feature;
use spirv_opt_core::grammar::{Dim, ImageFormat, ImageOperands, MemorySemantics};
use spirv_opt_core::{Capability, Decoration, Id, Op, StorageClass, words};

const HANDLES: StorageClass = StorageClass::UniformConstant;

#[derive(Default)]
pub(super) struct Images {
    /// Storage images, which may all be one.
    writable: Vec<Id>,
    /// Other names for those: read-only storage images, and textures.
    views: Vec<Id>,
    texture_type: Id,
    /// An array of textures that nothing writes.
    textures: Id,
    sampler: Id,
}

impl Generator {
    fn image_type(&mut self, is_sampled: bool) -> Id {
        let (usage, format) =
            if is_sampled { (1u32, ImageFormat::Unknown) } else { (2, ImageFormat::R32ui) };
        let operands = words![self.types.uint, Dim::Dim2D, 0u32, 0u32, 0u32, usage, format];
        self.ctx.intern(Op::TypeImage, Id::NONE, &operands)
    }

    pub(super) fn declare_images(&mut self) {
        self.ctx.add_capability(Capability::SampledImageArrayDynamicIndexing);
        let [storage, texture_type] = [false, true].map(|is_sampled| self.image_type(is_sampled));
        let (binding, first) = (self.globals.bindings, self.resource(HANDLES, storage));
        let (mut writable, mut views) = (vec![first], Vec::new());
        if self.has(Feature::Aliasing) {
            let choice = self.rng.u32(0..4);
            let second = match choice {
                0 => self.resource_at(HANDLES, storage, binding),
                1 => self.resource(HANDLES, storage),
                _ => self.resource(HANDLES, texture_type),
            };
            if choice > 0 {
                self.mark_aliased(&[first, second]);
            }
            if choice > 1 {
                views.push(second);
            } else if self.rng.bool() {
                self.ctx.decorate(second, Decoration::NonWritable, &[]);
                views.push(second);
            } else {
                writable.push(second);
            }
        }
        if let Some(volatility) = self.volatility() {
            self.ctx.decorate(first, volatility, &[]);
        }
        let textures = self.array_type(texture_type, DESCRIPTORS);
        let sampler = self.ctx.intern(Op::TypeSampler, Id::NONE, &[]);
        let [textures, sampler] = [textures, sampler].map(|ty| self.resource(HANDLES, ty));
        self.globals.images = Images { writable, views, texture_type, textures, sampler };
    }

    fn coordinate(&mut self, depth: u32) -> Id {
        let column = match depth > 0 && self.chance(30) {
            true => self.index_below(2, depth - 1),
            false => self.ctx.u32_constant(self.rng.u32(0..3) / 2),
        };
        let (ty, row) = (self.ctx.vector_type(self.types.uint, 2), self.lane_or_zero());
        self.emit(Op::CompositeConstruct, ty, [column, row])
    }

    pub(super) fn texel(&mut self, for_writing: bool, depth: u32) -> Cell {
        let Images { writable, views, .. } = &self.globals.images;
        let views = if for_writing { &[][..] } else { views };
        let image = self.pick(&[writable, views].concat());
        Cell::Texel { image, coordinate: self.coordinate(depth) }
    }

    fn is_texture(&self, variable: Id) -> bool {
        self.ctx.pointee_of(variable) == self.globals.images.texture_type
    }

    /// The first component of the texel that `op` reads.
    fn red(&mut self, op: Op, operands: &[u32]) -> Id {
        let ty = self.ctx.vector_type(self.types.uint, 4);
        let texel = self.emit(op, ty, operands.iter().copied());
        self.emit(Op::CompositeExtract, self.types.uint, words![texel, 0u32])
    }

    /// The image operands with which the Vulkan memory model orders an access.
    fn texel_operands(&mut self, coherence: ImageOperands) -> Vec<u32> {
        match self.has(Feature::VulkanMemoryModel).then(|| self.rng.u32(0..4)) {
            Some(0) => words![ImageOperands::VolatileTexel].into(),
            Some(1) => {
                words![coherence | ImageOperands::NonPrivateTexel, self.widest_scope()].into()
            }
            _ => Vec::new(),
        }
    }

    pub(super) fn read_texel(&mut self, variable: Id, coordinate: Id) -> Id {
        let image = self.load(variable);
        if self.is_texture(variable) {
            let level = self.ctx.u32_constant(0);
            return self.red(Op::ImageFetch, &words![image, coordinate, ImageOperands::Lod, level]);
        }
        let order = self.texel_operands(ImageOperands::MakeTexelVisible);
        self.red(Op::ImageRead, &[&words![image, coordinate][..], &order].concat())
    }

    pub(super) fn write_texel(&mut self, variable: Id, coordinate: Id, value: Id) {
        // A fetch and a write of the same texel are ordered only by a barrier.
        let is_fetched = self.globals.images.views.iter().any(|view| self.is_texture(*view));
        if is_fetched {
            self.memory_barrier(MemorySemantics::ImageMemory);
        }
        if self.chance(20) {
            let ty = self.ctx.pointer_type(StorageClass::Image, self.types.uint);
            let sample = self.ctx.u32_constant(0);
            let pointer = self.emit(Op::ImageTexelPointer, ty, [variable, coordinate, sample]);
            self.atomic(pointer, value, MemorySemantics::ImageMemory);
        } else {
            let image = self.load(variable);
            let order = self.texel_operands(ImageOperands::MakeTexelAvailable);
            self.perform(Op::ImageWrite, [&words![image, coordinate, value][..], &order].concat());
        }
        if is_fetched {
            self.memory_barrier(MemorySemantics::ImageMemory);
        }
    }

    /// A word from the array of textures, at the index `uniform` if that is given.
    pub(super) fn texture_word(&mut self, uniform: Option<Id>, depth: u32) -> Id {
        let Images { texture_type, textures, sampler, .. } = self.globals.images;
        let (coordinate, pick) = (self.coordinate(depth), self.pick_descriptor(uniform, depth));
        let pointer = self.chain(textures, &[pick.index]);
        let image = self.load(pointer);
        self.mark_picked(pick, pointer);
        self.mark_picked(pick, image);
        match self.rng.u32(0..5) {
            0 => {
                self.ctx.add_capability(Capability::ImageQuery);
                self.emit(Op::ImageQueryLevels, self.types.uint, [image])
            }
            1 | 2 => {
                let level = self.ctx.u32_constant(self.rng.u32(0..2));
                self.red(Op::ImageFetch, &words![image, coordinate, ImageOperands::Lod, level])
            }
            _ => {
                let ty = self.ctx.intern(Op::TypeSampledImage, Id::NONE, &[texture_type.get()]);
                let (sampler, float) = (self.load(sampler), self.ctx.float_type(32));
                let sampled = self.emit(Op::SampledImage, ty, [image, sampler]);
                self.mark_picked(pick, sampled);
                let (point, level) = (self.ctx.vector_type(float, 2), self.number(float, 0));
                let point = self.emit(Op::ConvertUToF, point, [coordinate]);
                let operands = words![sampled, point, ImageOperands::Lod, level];
                self.red(Op::ImageSampleExplicitLod, &operands)
            }
        }
    }
}
