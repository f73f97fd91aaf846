//! What a program shares with the world, and its other module-scope variables.

use super::places::Place;
use super::{BUFFER_WORDS, Generator};
use spirv_opt_core::grammar::{AddressingModel, MemoryModel, encode_string};
use spirv_opt_core::{
    At, Decoration, ExecutionMode, ExecutionModel, Id, Op, Section, StorageClass, words,
};

#[derive(Default)]
pub(super) struct Globals {
    /// The buffer of inputs.
    pub(super) source: Id,
    /// The buffer of results.
    pub(super) results: Id,
    /// One or two variables for the same working buffer.
    pub(super) scratch: Vec<Id>,
    /// The variables that any function can use.
    pub(super) places: Vec<Place>,
    /// Those that the entry point must write first.
    pub(super) uninitialized: Vec<Place>,
    pub(super) spec_constants: Vec<Id>,
}

impl Generator {
    pub(super) fn declare_globals(&mut self) {
        self.declare_buffers();
        for _ in 0..self.rng.u32(0..4) {
            let is_shared = !self.style.is_fragment && self.chance(20);
            let ty = self.any_type();
            self.mutable_global(
                if is_shared { StorageClass::Workgroup } else { StorageClass::Private },
                ty,
            );
        }
        if self.style.is_fragment {
            self.declare_stage_variables();
        }
        if self.chance(30) && !self.style.is_portable {
            self.declare_spec_constants();
        }
    }

    fn global(&mut self, class: StorageClass, ty: Id, initializer: Option<Id>) -> Id {
        let pointer = self.ctx.pointer_type(class, ty);
        self.emit_global(
            Op::Variable,
            pointer,
            [class.0].into_iter().chain(initializer.map(Id::get)),
        )
    }

    fn mutable_global(&mut self, class: StorageClass, ty: Id) -> Id {
        let initializer =
            (class == StorageClass::Private && self.rng.bool()).then(|| self.constant(ty));
        let place = Place::writable(self.global(class, ty, initializer));
        self.globals.places.push(place);
        if initializer.is_none() {
            self.globals.uninitialized.push(place);
        }
        place.pointer
    }

    fn declare_buffers(&mut self) {
        let (class, block) = match self.since(3) {
            true => (StorageClass::StorageBuffer, Decoration::Block),
            false => (StorageClass::Uniform, Decoration::BufferBlock),
        };
        let length = self.ctx.u32_constant(BUFFER_WORDS);
        let array = self.emit_global(Op::TypeArray, Id::NONE, [self.types.uint, length]);
        self.ctx.decorate(array, Decoration::ArrayStride, &[4]);
        let buffer = self.emit_global(Op::TypeStruct, Id::NONE, [array]);
        self.ctx.decorate(buffer, block, &[]);
        self.ctx.decorate_member(buffer, 0, Decoration::Offset, &[0]);

        let is_aliased = self.chance(30) && !self.style.is_portable;
        let mut bind = |binding: u32| {
            let variable = self.global(class, buffer, None);
            self.ctx.decorate(variable, Decoration::DescriptorSet, &[0]);
            self.ctx.decorate(variable, Decoration::Binding, &[binding]);
            variable
        };
        let (source, results) = (bind(0), bind(1));
        let scratch: Vec<Id> = (0..=u32::from(is_aliased)).map(|_| bind(2)).collect();
        self.maybe_decorate(50, source, Decoration::NonWritable);
        self.maybe_decorate(10, results, Decoration::Restrict);
        for &variable in &scratch {
            self.maybe_decorate(if is_aliased { 100 } else { 0 }, variable, Decoration::Aliased);
            // naga drops an unused load even of such memory.
            let coherent = if self.style.is_portable { 0 } else { 10 };
            self.maybe_decorate(coherent, variable, Decoration::Coherent);
        }
        self.globals = Globals { source, results, scratch, ..Globals::default() };
    }

    fn declare_stage_variables(&mut self) {
        let ty = self.ctx.vector_type(self.types.int, self.rng.u32(1..=4));
        let input = self.global(StorageClass::Input, ty, None);
        self.ctx.decorate(input, Decoration::Flat, &[]);
        self.ctx.decorate(input, Decoration::Location, &[0]);
        self.globals.places.push(Place::read_only(input));

        let components: Vec<Id> = [self.types.uint, self.types.int]
            .into_iter()
            .chain(self.types.floats.first().copied())
            .collect();
        for location in 0..self.rng.u32(1..=3) {
            let component = self.pick(&components);
            let ty = self.ctx.vector_type(component, self.rng.u32(1..=4));
            let output = self.mutable_global(StorageClass::Output, ty);
            self.ctx.decorate(output, Decoration::Location, &[location]);
        }
    }

    fn declare_spec_constants(&mut self) {
        let (ty, bool) = (self.pick(&[self.types.uint, self.types.int]), self.types.bool);
        let default = self.rng.u32(0..4);
        let number = self.emit_global(Op::SpecConstant, ty, [default]);
        let op = self.pick(&[Op::SpecConstantTrue, Op::SpecConstantFalse]);
        let flag = self.emit_global(op, bool, [0u32; 0]);
        self.ctx.decorate(number, Decoration::SpecId, &[0]);
        self.ctx.decorate(flag, Decoration::SpecId, &[1]);

        let (op, other) =
            (self.pick(&[Op::IAdd, Op::ISub, Op::IMul, Op::BitwiseAnd]), self.constant(ty));
        let derived = self.emit_global(Op::SpecConstantOp, ty, words![op, number, other]);
        let test =
            self.emit_global(Op::SpecConstantOp, bool, words![Op::ULessThan, derived, other]);
        let pair = self.ctx.vector_type(ty, 2);
        let pair = self.emit_global(Op::SpecConstantComposite, pair, [derived, other]);
        self.globals.spec_constants = vec![number, flag, derived, test, pair];
    }

    pub(super) fn declare_entry_point(&mut self, main: Id) {
        let (model, mode) = match self.style.is_fragment {
            true => {
                (ExecutionModel::Fragment, words![main, ExecutionMode::OriginUpperLeft].to_vec())
            }
            false => (
                ExecutionModel::GLCompute,
                words![main, ExecutionMode::LocalSize, 1u32, 1u32, 1u32].to_vec(),
            ),
        };
        let is_listed = |variable: &Id| {
            let class = self.ctx.storage_class_of(*variable);
            self.since(4) || matches!(class, Some(StorageClass::Input | StorageClass::Output))
        };
        let mut operands = [words![model, main].to_vec(), encode_string("main")].concat();
        operands.extend(self.ctx.global_variables().filter(is_listed).map(Id::get));
        let models = words![AddressingModel::Logical, MemoryModel::GLSL450];
        self.ctx.insert(At::Section(Section::MemoryModel), Op::MemoryModel, models);
        self.ctx.insert(At::Section(Section::EntryPoints), Op::EntryPoint, operands);
        self.ctx.insert(At::Section(Section::ExecutionModes), Op::ExecutionMode, mode);
    }
}
