//! The three buffers of every program, and pointers to their words.
//!
//! If several invocations run, each writes only a stretch of its own, so there is no race.

use super::features::{Feature, Stage};
use super::lanes::MAX_LANES;
use super::{BUFFER_WORDS, Generator};
use spirv_opt_core::{Decoration, Id, Op, StorageClass};

const SCRATCH_BINDING: u32 = 2;
/// Few words of the working buffer are used, so that accesses often collide.
const SCRATCH_WORDS: u32 = 4;

impl Generator {
    pub(super) fn buffer_class(&self) -> StorageClass {
        match self.style.stage {
            Stage::Kernel => StorageClass::CrossWorkgroup,
            _ if self.since(3) => StorageClass::StorageBuffer,
            _ => StorageClass::Uniform,
        }
    }

    /// An array with a layout. With no `length` it is a runtime array.
    pub(super) fn strided_array(&mut self, element: Id, length: Option<u32>, stride: u32) -> Id {
        let array = match length.map(|length| self.ctx.u32_constant(length)) {
            Some(length) => self.emit_global(Op::TypeArray, Id::NONE, [element, length]),
            None => self.emit_global(Op::TypeRuntimeArray, Id::NONE, [element]),
        };
        self.ctx.decorate(array, Decoration::ArrayStride, &[stride]);
        array
    }

    pub(super) fn block(&mut self, member: Id, kind: Decoration) -> Id {
        let block = self.emit_global(Op::TypeStruct, Id::NONE, [member]);
        self.ctx.decorate(block, kind, &[]);
        self.ctx.decorate_member(block, 0, Decoration::Offset, &[0]);
        block
    }

    /// The type of a storage buffer that holds one `member`.
    pub(super) fn storage_block(&mut self, member: Id) -> Id {
        self.block(member, if self.since(3) { Decoration::Block } else { Decoration::BufferBlock })
    }

    /// The type of a storage buffer of a 32-bit `element`, with room for every invocation.
    pub(super) fn buffer_type(&mut self, element: Id) -> Id {
        let stretches = if self.is_wide() { MAX_LANES } else { 1 };
        let array = self.strided_array(element, Some(BUFFER_WORDS * stretches), 4);
        self.storage_block(array)
    }

    /// A variable at the next binding.
    pub(super) fn resource(&mut self, class: StorageClass, ty: Id) -> Id {
        self.globals.bindings += 1;
        self.resource_at(class, ty, self.globals.bindings - 1)
    }

    pub(super) fn resource_at(&mut self, class: StorageClass, ty: Id, binding: u32) -> Id {
        let variable = self.global(class, ty, None);
        self.ctx.decorate(variable, Decoration::DescriptorSet, &[0]);
        self.ctx.decorate(variable, Decoration::Binding, &[binding]);
        variable
    }

    pub(super) fn declare_buffers(&mut self) {
        let (class, buffer) = (self.buffer_class(), self.buffer_type(self.types.uint));
        let is_aliased = self.chance(30) && !self.style.is_portable;
        let [source, results] = [(); 2].map(|()| self.resource(class, buffer));
        let mut scratch = vec![self.resource(class, buffer)];
        scratch.extend(is_aliased.then(|| self.resource_at(class, buffer, SCRATCH_BINDING)));
        self.maybe_decorate(50, source, Decoration::NonWritable);
        self.maybe_decorate(10, results, Decoration::Restrict);
        for &variable in &scratch {
            self.maybe_decorate(if is_aliased { 100 } else { 0 }, variable, Decoration::Aliased);
            if !self.has(Feature::VulkanMemoryModel) {
                // naga drops an unused load even of such memory.
                let coherent = if self.style.is_portable { 0 } else { 10 };
                self.maybe_decorate(coherent, variable, Decoration::Coherent);
            }
        }
        (self.globals.source, self.globals.results, self.globals.scratch) =
            (source, results, scratch);
        if self.has(Feature::Aliasing) || self.has(Feature::Volatile) {
            for _ in 0..self.rng.u32(1..=2) {
                self.declare_second_name();
            }
        }
    }

    /// One more variable for the working buffer: at its binding, or `Aliased` at another.
    fn declare_second_name(&mut self) {
        let (class, buffer) = (self.buffer_class(), self.buffer_type(self.types.uint));
        let variable = if self.rng.bool() {
            self.resource_at(class, buffer, SCRATCH_BINDING)
        } else {
            let variable = self.resource(class, buffer);
            self.mark_aliased(&[variable, self.globals.scratch[0]]);
            variable
        };
        if let Some(volatility) = self.volatility() {
            self.decorate_buffer(variable, volatility);
        }
        if self.rng.bool() {
            self.decorate_buffer(variable, Decoration::NonWritable);
            self.globals.scratch_views.push(variable);
        } else {
            self.globals.scratch.push(variable);
        }
    }

    pub(super) fn mark_aliased(&mut self, names: &[Id]) {
        for &name in names {
            if !self.ctx.has_decoration(name, Decoration::Aliased) {
                self.ctx.decorate(name, Decoration::Aliased, &[]);
            }
        }
    }

    /// `Volatile` or `Coherent`, for most declarations of a program that has them.
    pub(super) fn volatility(&mut self) -> Option<Decoration> {
        let is_allowed = self.has(Feature::Volatile) && !self.has(Feature::VulkanMemoryModel);
        let choices = [Decoration::Volatile, Decoration::Coherent];
        (is_allowed && self.chance(70)).then(|| self.pick(&choices))
    }

    /// Decorates a buffer's variable, or the one member of its type.
    fn decorate_buffer(&mut self, variable: Id, decoration: Decoration) {
        match self.rng.bool() {
            true => self.ctx.decorate(variable, decoration, &[]),
            false => self.ctx.decorate_member(self.ctx.pointee_of(variable), 0, decoration, &[]),
        }
    }

    /// A pointer to one of the first `count` words of this invocation in `buffer`.
    pub(super) fn buffer_word(&mut self, buffer: Id, count: u32, depth: u32) -> Id {
        let mut index = if depth > 0 && self.chance(30) {
            self.index_below(count, depth - 1)
        } else {
            self.ctx.u32_constant(self.rng.u32(..count))
        };
        if let Some(lane) = self.body.lane
            && (buffer != self.globals.source || self.chance(70))
        {
            let start = self.apply(Op::IMul, lane, BUFFER_WORDS.into());
            index = self.emit(Op::IAdd, self.types.uint, [start, index]);
        }
        self.word_at(buffer, index)
    }

    pub(super) fn word_at(&mut self, buffer: Id, index: Id) -> Id {
        if self.is_kernel() {
            return self.step(buffer, index);
        }
        let member = self.ctx.u32_constant(0);
        self.chain(buffer, &[member, index])
    }

    /// A pointer into the working buffer, through any of its names.
    pub(super) fn scratch_word(&mut self, for_writing: bool, depth: u32) -> Id {
        let views = if for_writing { &[][..] } else { &self.globals.scratch_views };
        let buffer = self.pick(&[&self.globals.scratch, views].concat());
        self.buffer_word(buffer, SCRATCH_WORDS, depth)
    }

    /// A word of the inputs.
    pub(super) fn input_word(&mut self) -> Id {
        let pointer = self.buffer_word(self.globals.source, BUFFER_WORDS, 0);
        self.load(pointer)
    }
}
