//! Entry points, and what each stage exchanges with the pipeline.

use super::Generator;
use super::features::{Feature, Stage};
use super::places::Place;
use spirv_opt_core::grammar::{AddressingModel, MemoryModel, encode_string};
use spirv_opt_core::{
    At, BuiltIn, Capability, Decoration, ExecutionMode, ExecutionModel, Id, Op, Section,
    StorageClass, words,
};

const TRIANGLE: u32 = 3;

impl Generator {
    pub(super) fn declare_stage(&mut self) {
        match self.style.stage {
            Stage::Fragment | Stage::Geometry => self.declare_stage_variables(),
            Stage::RayGeneration => self.declare_payloads(),
            Stage::Compute | Stage::Kernel => {}
        }
        if self.has(Feature::UnreadInputs) {
            for _ in 0..self.rng.u32(1..=2) {
                let input = self.unread_input();
                self.globals.unread.push(input);
            }
        }
    }

    /// The class of variables whose last value the pipeline takes, or else `Private`.
    pub(super) fn output_class(&self) -> StorageClass {
        match self.style.stage {
            Stage::Fragment | Stage::Geometry => StorageClass::Output,
            _ => StorageClass::Private,
        }
    }

    /// Gives `variable` the next location of its class, if that has locations.
    pub(super) fn locate(&mut self, variable: Id) {
        let class = self.ctx.storage_class_of(variable);
        if class != Some(StorageClass::Private) {
            let is_earlier = |other: &Id| {
                self.ctx.storage_class_of(*other) == class
                    && self.ctx.has_decoration(*other, Decoration::Location)
            };
            let location = self.ctx.global_variables().filter(is_earlier).count() as u32;
            self.ctx.decorate(variable, Decoration::Location, &[location]);
        }
    }

    /// An input that holds a `ty`, in a geometry shader for each vertex.
    fn stage_input(&mut self, mut ty: Id) -> Id {
        if self.style.stage == Stage::Geometry {
            ty = self.array_type(ty, TRIANGLE);
        }
        let input = self.global(StorageClass::Input, ty, None);
        self.locate(input);
        input
    }

    fn declare_stage_variables(&mut self) {
        let ty = self.ctx.vector_type(self.types.int, self.rng.u32(1..=4));
        let input = self.stage_input(ty);
        self.ctx.decorate(input, Decoration::Flat, &[]);
        self.globals.places.push(Place::read_only(input));

        let components: Vec<Id> = [self.types.uint, self.types.int]
            .into_iter()
            .chain(self.types.floats.first().copied())
            .collect();
        for _ in 0..self.rng.u32(1..=3) {
            let component = self.pick(&components);
            let ty = self.ctx.vector_type(component, self.rng.u32(1..=4));
            let output = self.mutable_global(StorageClass::Output, ty);
            self.locate(output);
        }
    }

    /// An input that turns on sample shading or is passed through, as a whole or by a member.
    fn unread_input(&mut self) -> Id {
        let float = self.ctx.float_type(32);
        let decoration = if self.style.stage == Stage::Geometry {
            self.ctx.add_extension("SPV_NV_geometry_shader_passthrough");
            self.ctx.add_capability(Capability::GeometryShaderPassthroughNV);
            Decoration::PassthroughNV
        } else {
            self.ctx.add_capability(Capability::SampleRateShading);
            if self.globals.unread.is_empty() && self.chance(25) {
                let point = self.ctx.vector_type(float, 2);
                let input = self.global(StorageClass::Input, point, None);
                self.ctx.decorate(input, Decoration::BuiltIn, &words![BuiltIn::SamplePosition]);
                return input;
            }
            self.pick(&[Decoration::Sample, Decoration::Sample, Decoration::Centroid])
        };
        if self.rng.bool() {
            let input = self.stage_input(float);
            self.ctx.decorate(input, decoration, &[]);
            return input;
        }
        let block = self.emit_global(Op::TypeStruct, Id::NONE, [float]);
        self.ctx.decorate(block, Decoration::Block, &[]);
        self.ctx.decorate_member(block, 0, decoration, &[]);
        self.stage_input(block)
    }

    /// Loads one of those inputs, and does nothing with the value.
    pub(super) fn drop_input(&mut self) {
        let input = self.pick(&self.globals.unread.clone());
        self.load(input);
    }

    /// Emits a vertex, after which the outputs have to be written again.
    pub(super) fn emit_vertex(&mut self) {
        if self.has(Feature::UnreadInputs) {
            return;
        }
        self.perform(Op::EmitVertex, [0u32; 0]);
        for Place { pointer, .. } in self.globals.places.clone() {
            if self.ctx.storage_class_of(pointer) == Some(StorageClass::Output) {
                let value = self.constant(self.ctx.pointee_of(pointer));
                self.perform(Op::Store, [pointer, value]);
            }
        }
    }

    /// Two payloads, of which the code may never name the second.
    fn declare_payloads(&mut self) {
        let (class, uint) = (StorageClass::RayPayloadKHR, self.types.uint);
        let used = self.mutable_global(class, uint);
        self.globals.passed.push(used);
        let unnamed = self.global(class, uint, None);
        self.locate(used);
        self.locate(unnamed);
        let scene = self.ctx.intern(Op::TypeAccelerationStructureKHR, Id::NONE, &[]);
        self.globals.scene = self.resource(StorageClass::UniformConstant, scene);
    }

    /// Traces a ray, naming its payload by location.
    pub(super) fn trace_ray(&mut self) {
        let (scene, float) = (self.load(self.globals.scene), self.ctx.float_type(32));
        let vector = self.ctx.vector_type(float, 3);
        let [origin, direction, near, far] = [(vector, 0), (vector, 1), (float, 0), (float, 9)]
            .map(|(ty, value)| self.number(ty, value));
        let location = self.rng.u32(0..2);
        let [zero, mask, location] = self.numbers([0, 0xFF, location]);
        let operands =
            [scene, zero, mask, zero, zero, zero, origin, near, direction, far, location];
        self.perform(Op::TraceNV, operands);
    }

    /// Declares the capabilities of the stage, and the memory model.
    pub(super) fn declare_models(&mut self) {
        let capabilities: &[Capability] = match self.style.stage {
            Stage::Compute | Stage::Fragment => &[Capability::Shader],
            Stage::Geometry => &[Capability::Shader, Capability::Geometry],
            Stage::RayGeneration => {
                self.ctx.add_extension("SPV_NV_ray_tracing");
                &[Capability::Shader, Capability::RayTracingNV]
            }
            Stage::Kernel => &[Capability::Kernel, Capability::Addresses],
        };
        capabilities.iter().for_each(|capability| self.ctx.add_capability(*capability));
        let addressing = if self.is_kernel() {
            self.pick(&[AddressingModel::Physical32, AddressingModel::Physical64])
        } else if self.has(Feature::Addresses) {
            AddressingModel::PhysicalStorageBuffer64
        } else {
            AddressingModel::Logical
        };
        let memory = if self.is_kernel() {
            MemoryModel::OpenCL
        } else if self.has(Feature::VulkanMemoryModel) {
            self.ctx.add_capability(Capability::VulkanMemoryModel);
            MemoryModel::Vulkan
        } else {
            MemoryModel::GLSL450
        };
        let models = words![addressing, memory];
        self.ctx.insert(At::Section(Section::MemoryModel), Op::MemoryModel, models);
    }

    pub(super) fn declare_entry_point(&mut self, function: Id, name: &str) {
        let local_size = (ExecutionMode::LocalSize, vec![self.lane_count(), 1, 1]);
        let (model, mut modes) = match self.style.stage {
            Stage::Compute => (ExecutionModel::GLCompute, vec![local_size]),
            Stage::Kernel => (ExecutionModel::Kernel, vec![local_size]),
            Stage::Fragment => {
                (ExecutionModel::Fragment, vec![(ExecutionMode::OriginUpperLeft, vec![])])
            }
            Stage::Geometry => (
                ExecutionModel::Geometry,
                vec![
                    (ExecutionMode::Triangles, vec![]),
                    (ExecutionMode::Invocations, vec![1]),
                    (ExecutionMode::OutputPoints, vec![]),
                    (ExecutionMode::OutputVertices, vec![256]),
                ],
            ),
            Stage::RayGeneration => (ExecutionModel::RayGenerationKHR, vec![]),
        };
        if self.has(Feature::Subgroups) && self.rng.bool() {
            self.ctx.add_extension("SPV_KHR_maximal_reconvergence");
            modes.push((ExecutionMode::MaximallyReconvergesKHR, vec![]));
        }
        if self.has(Feature::Rounding) && !self.is_kernel() {
            modes.extend(self.float_control().map(|mode| (mode, vec![32])));
        }
        for (mode, operands) in modes {
            let operands = [words![function, mode].to_vec(), operands].concat();
            self.ctx.insert(At::Section(Section::ExecutionModes), Op::ExecutionMode, operands);
        }

        let is_listed = |variable: &Id| {
            let class = self.ctx.storage_class_of(*variable);
            self.since(4) || matches!(class, Some(StorageClass::Input | StorageClass::Output))
        };
        let mut operands = [words![model, function].to_vec(), encode_string(name)].concat();
        operands.extend(self.ctx.global_variables().filter(is_listed).map(Id::get));
        self.ctx.insert(At::Section(Section::EntryPoints), Op::EntryPoint, operands);
    }
}
