//! Blocks, the branches between them, and the phis that join registers.

use super::Generator;
use spirv_opt_core::{At, Id, Op};

/// A branch to a block that is not started yet.
pub(super) struct Edge {
    from: Id,
    to: Id,
    registers: Vec<Id>,
}

impl Generator {
    pub(super) fn labels<const N: usize>(&mut self) -> [Id; N] {
        std::array::from_fn(|_| self.ctx.fresh_id())
    }

    /// Whether the current block can take more instructions.
    pub(super) fn is_open(&self) -> bool {
        self.body.block != Id::NONE
    }

    /// Ends the current block with `op`, which branches to `targets`.
    pub(super) fn terminate(
        &mut self,
        op: Op,
        operands: impl IntoIterator<Item: Into<u32>>,
        targets: &[Id],
    ) {
        self.perform(op, operands);
        let from = std::mem::take(&mut self.body.block);
        for (index, &to) in targets.iter().enumerate() {
            if !targets[..index].contains(&to) {
                self.body.edges.push(Edge { from, to, registers: self.body.registers.clone() });
            }
        }
    }

    /// Branches to `target`, unless the current block has ended already.
    pub(super) fn branch(&mut self, target: Id) {
        if self.is_open() {
            self.terminate(Op::Branch, [target], &[target]);
        }
    }

    pub(super) fn branch_if(&mut self, condition: Id, [if_true, if_false]: [Id; 2]) {
        self.terminate(Op::BranchConditional, [condition, if_true, if_false], &[if_true, if_false]);
    }

    fn take_edges(&mut self, to: Id) -> Vec<Edge> {
        self.body.edges.extract_if(.., |edge| edge.to == to).collect()
    }

    /// Begins the block `label`, and returns whether anything branches to it.
    pub(super) fn start(&mut self, label: Id) -> bool {
        self.ctx.define(At::End(self.body.function), Op::Label, Id::NONE, label, [0u32; 0]);
        self.body.block = label;
        let edges = self.take_edges(label);
        for index in 0..self.body.registers.len() {
            let ty = self.ctx.type_of(self.body.registers[index]);
            self.body.registers[index] = match &edges[..] {
                [] => self.ctx.undef(ty),
                [first, rest @ ..]
                    if rest.iter().all(|it| it.registers[index] == first.registers[index]) =>
                {
                    first.registers[index]
                }
                _ => self.emit(
                    Op::Phi,
                    ty,
                    edges.iter().flat_map(|it| [it.registers[index], it.from]),
                ),
            };
        }
        self.describe_block();
        !edges.is_empty()
    }

    /// Begins a merge block, and ends it at once if nothing branches to it.
    pub(super) fn start_merge(&mut self, label: Id) {
        if !self.start(label) {
            self.terminate(Op::Unreachable, [0u32; 0], &[]);
        }
    }

    /// Branches to the loop header `label` and begins it, with a phi for every register.
    pub(super) fn start_header(&mut self, label: Id) -> Vec<Id> {
        let from = self.body.block;
        self.branch(label);
        self.start(label);
        for register in &mut self.body.registers {
            *register = self.ctx.emit(
                At::Start(label),
                Op::Phi,
                self.ctx.type_of(*register),
                [*register, from],
            );
        }
        self.body.registers.clone()
    }

    /// Adds the back edge to the `phis` of the loop header `label`.
    pub(super) fn close_header(&mut self, label: Id, phis: &[Id]) {
        for edge in self.take_edges(label) {
            for (phi, value) in phis.iter().zip(edge.registers) {
                let phi = self.ctx.def(*phi).expect("the header defines its phis");
                self.ctx
                    .edit_operands(phi, |entries| entries.extend([value.get(), edge.from.get()]));
            }
        }
    }

    /// Runs `inner`, and then forgets the values and variables that it made.
    pub(super) fn scoped(&mut self, inner: impl FnOnce(&mut Self)) {
        let (values, places) = (self.body.values.len(), self.body.places.len());
        inner(self);
        self.body.values.truncate(values);
        self.body.places.truncate(places);
    }
}
