//! Walking sections, functions and blocks.
//!
//! The iterators borrow the context. To edit while walking, collect them first, or step with
//! [`IrContext::next`], which also works from an instruction that was just killed.

use crate::{At, Id, Inst, IrContext, Op, Section};
use std::ops::Range;

/// The merge instruction of a header block.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Merge {
    /// The `OpSelectionMerge` or `OpLoopMerge`.
    pub inst: Inst,
    /// The merge block.
    pub block: Id,
    /// The continue target, if it is a loop.
    pub continue_target: Option<Id>,
    /// The selection-control or loop-control mask.
    pub control: u32,
}

impl IrContext {
    /// Every instruction, in the order of the binary.
    #[inline]
    pub fn instructions(&self) -> impl Iterator<Item = Inst> + '_ {
        let mut roots = Section::ALL.iter().map(|section| Inst::root(*section));
        let (mut root, mut next) = (None, None);
        std::iter::from_fn(move || {
            while next.is_none() {
                root = roots.next();
                next = self.module.node(root?).first_child;
            }
            let inst = next?;
            next = self.module.following(inst, root);
            Some(inst)
        })
    }

    /// The instructions of `section`, without the contents of functions.
    #[inline]
    pub fn section(&self, section: Section) -> impl Iterator<Item = Inst> + Clone + '_ {
        self.module.children(Some(Inst::root(section)))
    }

    /// The instructions of a block after its label. For a function: its parameters, labels and end.
    #[inline]
    pub fn insts(&self, block: Id) -> impl Iterator<Item = Inst> + Clone + '_ {
        self.module.children(self.def(block))
    }

    /// [`IrContext::insts`], last first.
    #[inline]
    #[doc(hidden)]
    pub fn insts_backwards(&self, block: Id) -> impl Iterator<Item = Inst> + '_ {
        self.module.children_backwards(self.def(block))
    }

    /// Everything in `function` after `OpFunction`, labels included, in the order of the binary.
    #[inline]
    pub fn body(&self, function: Id) -> impl Iterator<Item = Inst> + '_ {
        self.module.descendants(self.def(function))
    }

    fn results_of(
        &self,
        insts: impl Iterator<Item = Inst> + Clone,
        op: Op,
    ) -> impl Iterator<Item = Id> + Clone {
        insts.filter(move |inst| self.op(*inst) == op).map(|inst| self.result(inst))
    }

    /// Every function, defined or only declared.
    pub fn functions(&self) -> impl Iterator<Item = Id> + Clone + '_ {
        self.results_of(self.section(Section::Functions), Op::Function)
    }

    /// The parameters of `function`.
    pub fn parameters(&self, function: Id) -> impl Iterator<Item = Id> + Clone + '_ {
        let head = self.insts(function).take_while(|inst| self.op(*inst) != Op::Label);
        self.results_of(head, Op::FunctionParameter)
    }

    /// The blocks of `function`.
    #[inline]
    pub fn blocks(&self, function: Id) -> impl Iterator<Item = Id> + Clone + '_ {
        self.results_of(self.insts(function), Op::Label)
    }

    /// The first block of `function`, unless it is only declared.
    pub fn entry_block(&self, function: Id) -> Option<Id> {
        self.blocks(function).next()
    }

    /// The `OpVariable`s of `function`.
    pub fn local_variables(&self, function: Id) -> impl Iterator<Item = Id> + '_ {
        let entry = self.insts(self.entry_block(function).unwrap_or_default());
        let head = entry.take_while(|inst| {
            let op = self.op(*inst);
            op.is_variable() || op.is_ext_inst() || matches!(op, Op::Line | Op::NoLine)
        });
        self.results_of(head, Op::Variable)
    }

    /// The phis of `block`.
    #[inline]
    pub fn phis(&self, block: Id) -> impl Iterator<Item = Inst> + Clone + '_ {
        let insts =
            self.insts(block).filter(|inst| !matches!(self.op(*inst), Op::Line | Op::NoLine));
        insts.take_while(|inst| self.op(*inst) == Op::Phi)
    }

    /// The instruction after `inst` in its block or section; for a label, the next label.
    #[inline]
    pub fn next(&self, inst: Inst) -> Option<Inst> {
        let mut next = self.module.node(inst).next?;
        while !self.is_alive(next) {
            next = self.module.node(next).next?;
        }
        Some(next)
    }

    /// The instruction before `inst` in its block or section; for a label, the previous label.
    #[inline]
    pub fn prev(&self, inst: Inst) -> Option<Inst> {
        self.module.prev(inst)
    }

    /// The block that holds `inst`.
    #[inline(always)]
    pub fn block_of(&self, inst: Inst) -> Option<Id> {
        let parent = self.module.node(inst).parent?;
        (self.op(parent) == Op::Label).then(|| self.result(parent))
    }

    /// The block that holds the definition of `id`.
    #[inline]
    pub fn def_block(&self, id: Id) -> Option<Id> {
        self.block_of(self.def(id)?)
    }

    /// The function that holds `inst`.
    #[inline]
    pub fn function_of(&self, inst: Inst) -> Option<Id> {
        let mut ancestors =
            std::iter::successors(self.module.node(inst).parent, |it| self.module.node(*it).parent);
        ancestors.find(|it| self.op(*it) == Op::Function).map(|function| self.result(function))
    }

    /// Whether `inst` is in [`Section::Globals`].
    #[inline]
    pub fn is_global(&self, inst: Inst) -> bool {
        self.module.node(inst).parent == Some(Inst::root(Section::Globals))
    }

    /// The instruction that ends `block`, unless it has none yet.
    #[inline(always)]
    pub fn terminator(&self, block: Id) -> Option<Inst> {
        self.module.last_child(self.def(block)?).filter(|inst| self.op(*inst).is_terminator())
    }

    /// The merge instruction of `block`, if it is a header.
    #[inline]
    pub fn merge(&self, block: Id) -> Option<Merge> {
        self.merge_before(self.terminator(block)?)
    }

    #[inline(always)]
    pub(crate) fn merge_before(&self, terminator: Inst) -> Option<Merge> {
        let inst = self.prev(terminator).filter(|inst| self.op(*inst).is_merge())?;
        let (merge, continue_target, control) = match (self.op(inst), self.operands(inst)) {
            (Op::SelectionMerge, &[merge, control]) => (merge, None, control),
            (Op::LoopMerge, &[merge, target, control, ..]) => {
                (merge, Some(Id::new(target)), control)
            }
            _ => return None,
        };
        Some(Merge { inst, block: Id::new(merge), continue_target, control })
    }

    /// The targets of the branch that ends `block`, with any repeats.
    #[inline]
    pub fn successors(&self, block: Id) -> impl Iterator<Item = Id> + Clone + '_ {
        self.ids_in(self.terminator(block).map_or(0..0, |end| self.target_slots(end)))
    }

    /// [`IrContext::successors`] of the block that `terminator` ends.
    #[inline]
    pub(crate) fn targets(&self, terminator: Inst) -> impl Iterator<Item = Id> + '_ {
        self.ids_in(self.target_slots(terminator))
    }

    #[inline]
    fn target_slots(&self, terminator: Inst) -> Range<usize> {
        let (op, slots) = (self.op(terminator), self.module.node(terminator).operand_slots());
        if op.is_branch() { slots.start + usize::from(op != Op::Branch)..slots.end } else { 0..0 }
    }

    #[inline]
    fn ids_in(&self, slots: Range<usize>) -> impl Iterator<Item = Id> + Clone + '_ {
        slots.filter(|slot| self.module.is_id[*slot]).map(|slot| Id::new(self.module.pool[slot]))
    }

    /// The blocks that branch to `block`, once for each edge and in no particular order.
    #[inline]
    pub fn predecessors(&self, block: Id) -> impl Iterator<Item = Id> + Clone + '_ {
        self.uses(block)
            .filter(|it| self.op(it.inst).is_branch())
            .filter_map(|it| self.block_of(it.inst))
    }

    /// The first place in `block` where an ordinary instruction can go: after phis and variables.
    pub fn block_start(&self, block: Id) -> At {
        let head = self.insts(block).take_while(|inst| {
            let op = self.op(*inst);
            op.is_variable()
                || matches!(op, Op::Phi | Op::Line | Op::NoLine)
                || self.debug_op(*inst).is_some()
        });
        let last =
            head.filter(|inst| self.op(*inst) == Op::Phi || self.op(*inst).is_variable()).last();
        last.map_or(At::Start(block), At::After)
    }

    /// The last place in `block` where an ordinary instruction can go: before the merge and branch.
    #[inline]
    pub fn block_end(&self, block: Id) -> At {
        let last = self.merge(block).map(|merge| merge.inst).or(self.terminator(block));
        last.map_or(At::End(block), At::Before)
    }
}
