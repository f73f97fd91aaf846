//! Arrays of descriptors, and buffers that are read so rarely that some runs do not need them.

use super::Generator;
use super::features::Stage;
use spirv_opt_core::{Capability, Decoration, Id, Op, StorageClass, words};

/// The length of every array of descriptors.
pub(super) const DESCRIPTORS: u32 = 4;

#[derive(Clone, Copy, Default)]
pub(super) struct Descriptors {
    array: Id,
    unsized_buffer: Id,
    uniform_buffer: Id,
    push_constants: Id,
}

/// An index into an array of descriptors.
#[derive(Clone, Copy)]
pub(super) struct Pick {
    pub(super) index: Id,
    is_divergent: bool,
}

impl Generator {
    pub(super) fn declare_descriptors(&mut self) {
        self.ctx.add_capability(Capability::StorageBufferArrayDynamicIndexing);
        let (uint, class) = (self.types.uint, self.buffer_class());
        let buffer = self.buffer_type(uint);
        let array = self.array_type(buffer, DESCRIPTORS);
        let array = self.resource(class, array);
        self.maybe_decorate(50, array, Decoration::NonWritable);

        let words = self.strided_array(uint, None, 4);
        let unsized_buffer = self.storage_block(words);
        let vector = self.ctx.vector_type(uint, 4);
        let block = self.block(vector, Decoration::Block);
        self.globals.descriptors = Descriptors {
            array,
            unsized_buffer: self.resource(class, unsized_buffer),
            uniform_buffer: self.resource(StorageClass::Uniform, block),
            push_constants: self.global(StorageClass::PushConstant, block, None),
        };
    }

    /// Picks by `uniform` if that is given, and otherwise by a constant or by any value.
    pub(super) fn pick_descriptor(&mut self, uniform: Option<Id>, depth: u32) -> Pick {
        let has_own_memory = self.style.stage == Stage::Compute || self.body.lane.is_some();
        let (index, is_divergent) = match uniform {
            Some(index) => (index, false),
            None if has_own_memory && self.rng.bool() => {
                let word = self.operand(depth);
                (self.apply(Op::UMod, word, DESCRIPTORS.into()), self.body.lane.is_some())
            }
            None => (self.ctx.u32_constant(self.rng.u32(..DESCRIPTORS)), false),
        };
        let pick = Pick { index, is_divergent };
        if self.rng.bool() {
            self.mark_picked(pick, index);
        }
        pick
    }

    /// Decorates `value`, which was reached through `pick`, `NonUniform` if it has to be.
    pub(super) fn mark_picked(&mut self, pick: Pick, value: Id) -> Id {
        if pick.is_divergent {
            self.ctx.add_extension("SPV_EXT_descriptor_indexing");
            self.ctx.add_capability(Capability::ShaderNonUniform);
            self.ctx.decorate(value, Decoration::NonUniform, &[]);
        }
        value
    }

    /// A word from one of these buffers. With an index that is `uniform`, from the array.
    pub(super) fn descriptor_word(&mut self, uniform: Option<Id>, depth: u32) -> Id {
        let Descriptors { array, unsized_buffer, uniform_buffer, push_constants } =
            self.globals.descriptors;
        let [member, index] = [0, self.rng.u32(0..2)].map(|index| self.ctx.u32_constant(index));
        let pointer = match self.rng.u32(0..8) {
            choice if choice < 3 || uniform.is_some() => {
                let pick = self.pick_descriptor(uniform, depth);
                let pointer = self.chain(array, &[pick.index, member, index]);
                self.mark_picked(pick, pointer)
            }
            3 | 4 => {
                return self.emit(Op::ArrayLength, self.types.uint, words![unsized_buffer, 0u32]);
            }
            5 => self.chain(push_constants, &[member, index]),
            _ => self.chain(uniform_buffer, &[member, index]),
        };
        self.load(pointer)
    }
}
