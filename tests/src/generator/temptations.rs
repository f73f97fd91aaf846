//! Statements that invite an optimizer to reuse, drop or move an access or a value, with something
//! in the way that may forbid it.

use super::Generator;
use super::cells::Memory;
use super::features::{Feature, Stage};
use spirv_opt_core::grammar::MemorySemantics;
use spirv_opt_core::{Id, Op, words};

impl Generator {
    pub(super) fn memory_statement(&mut self) {
        let memory = self.any_memory();
        let choice = self.rng.u32(0..9);
        let cell = self.cell(memory, choice < 3, 1);
        match choice {
            // A store that could be forwarded, or that looks dead.
            0..=2 => {
                let value = self.operand(1);
                self.write(cell, value);
                self.interfere(memory);
                let last = if choice == 0 { self.operand(1) } else { self.read(cell) };
                if choice == 0 { self.write(cell, last) } else { self.observe(last) }
            }
            // A load that could be reused.
            3 | 4 => {
                let first = self.read(cell);
                self.interfere(memory);
                let second = self.read(cell);
                self.observe(first);
                self.use_later(second);
            }
            // One that could be sunk.
            5 | 6 => {
                let is_input = self.has(Feature::VulkanMemoryModel) && self.rng.bool();
                let word = if is_input { self.ordered_input_word() } else { self.read(cell) };
                self.interfere(memory);
                self.use_later(word);
            }
            // One that could be hoisted.
            7 => {
                let trips = self.index_below(3, 0);
                self.repeat(trips, |this| {
                    let word = this.read(cell);
                    this.observe(word);
                    this.interfere(memory);
                });
            }
            // One that looks dead.
            _ => _ = self.read(cell),
        }
    }

    /// Something that may write or read `memory`, or order its accesses.
    fn interfere(&mut self, memory: Memory) {
        let stage = self.style.stage;
        match self.rng.u32(0..10) {
            0 | 1 if stage == Stage::RayGeneration => self.trace_ray(),
            0 | 1 if stage == Stage::Geometry => self.emit_vertex(),
            0 if stage == Stage::Kernel => {
                self.memory_barrier(MemorySemantics::CrossWorkgroupMemory)
            }
            0 => self.memory_barrier(MemorySemantics::UniformMemory),
            1 => {
                let cell = self.cell(memory, false, 1);
                let word = self.read(cell);
                self.observe(word);
            }
            2 => self.with_exits(Vec::new(), true, |this| this.statements(1)),
            3 => _ = self.call(None, 1),
            4..=6 if self.has(Feature::Linkage) => _ = self.call(None, 1),
            4 => {
                let condition = self.input_condition();
                self.only_if(condition, |this| this.overwrite(memory));
            }
            _ => self.overwrite(memory),
        }
    }

    fn overwrite(&mut self, memory: Memory) {
        let (cell, value) = (self.cell(memory, true, 1), self.operand(1));
        self.write(cell, value);
    }

    /// Uses `word`, mostly only within a branch or a loop.
    pub(super) fn use_later(&mut self, word: Id) {
        match self.rng.u32(0..8) {
            0 => self.body.values.push(word),
            1 => self.observe(word),
            2 => {
                let trips = self.index_below(3, 0);
                self.repeat(trips, |this| this.observe(word));
            }
            _ => {
                let condition = self.input_condition();
                self.only_if(condition, |this| this.observe(word));
            }
        }
    }

    /// An unsigned integer. At `depth` 0 it involves no feature, which ends their recursion.
    pub(super) fn operand(&mut self, depth: u32) -> Id {
        match depth {
            0 => self.input_word(),
            _ => self.expression(self.types.uint, depth - 1),
        }
    }

    /// A condition that holds in about half of all invocations.
    pub(super) fn input_condition(&mut self) -> Id {
        let word = self.input_word();
        self.scalar_from_word(word, self.types.bool)
    }

    /// `if (condition) { inner }`
    pub(super) fn only_if(&mut self, condition: Id, inner: impl FnOnce(&mut Self)) {
        let [then, merge] = self.labels();
        self.declare_merge(Op::SelectionMerge, words![merge, 0u32]);
        self.branch_if(condition, [then, merge]);
        self.start(then);
        self.enclosed(inner);
        self.branch(merge);
        self.start(merge);
    }

    /// Runs `inner` for code in a construct that it cannot leave.
    pub(super) fn enclosed(&mut self, inner: impl FnOnce(&mut Self)) {
        self.body.nesting += 1;
        self.scoped(|this| this.with_exits(Vec::new(), true, inner));
        self.body.nesting -= 1;
    }
}
