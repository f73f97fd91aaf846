//! The primitive edits. All others are built on these, so only this file updates analyses.

use super::news::tell_last_user;
use crate::grammar::InstructionInfo;
use crate::ir::Place;
use crate::{Analyses, Id, Inst, IrContext, Op, Section, Use};
use smallvec::SmallVec;

/// Where an instruction goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum At {
    /// Just before an instruction. Before a label means before its block.
    Before(Inst),
    /// Just after an instruction. After a label means after its block.
    After(Inst),
    /// First in a block or function, before any phi.
    Start(Id),
    /// Last in a block or function, after any terminator.
    End(Id),
    /// Last in a section.
    Section(Section),
}

impl IrContext {
    /// An id that nothing defines or uses yet.
    #[inline]
    pub fn fresh_id(&mut self) -> Id {
        let id = Id::new(self.module.id_limit);
        self.reserve_id(id);
        id
    }

    #[inline]
    fn reserve_id(&mut self, id: Id) {
        if id.get() >= self.module.id_limit {
            self.module.id_limit = id.get() + 1;
            self.module.header[3] = self.module.header[3].max(self.module.id_limit);
            self.revision += 1;
        }
    }

    /// Adds an instruction that computes a value, or declares a type if `ty` is [`Id::NONE`], and
    /// returns its new id. Which operands are ids follows from the grammar. It takes the location of
    /// the instruction that `at` names.
    ///
    /// # Panics
    ///
    /// If `at` names something killed or undefined, or the operands do not fit the grammar.
    #[inline]
    pub fn emit(
        &mut self,
        at: At,
        op: impl Into<Op>,
        ty: Id,
        operands: impl IntoIterator<Item: Into<u32>>,
    ) -> Id {
        let result = self.fresh_id();
        self.define(at, op, ty, result, operands);
        result
    }

    /// Like [`IrContext::emit`], for an instruction that has no result.
    #[inline]
    pub fn insert(
        &mut self,
        at: At,
        op: impl Into<Op>,
        operands: impl IntoIterator<Item: Into<u32>>,
    ) -> Inst {
        self.define(at, op, Id::NONE, Id::NONE, operands)
    }

    /// Like [`IrContext::emit`], with the result id given. If that id is defined already, the old
    /// definition is removed, and its uses, names and decorations now refer to the new one.
    pub fn define(
        &mut self,
        at: At,
        op: impl Into<Op>,
        ty: Id,
        result: Id,
        operands: impl IntoIterator<Item: Into<u32>>,
    ) -> Inst {
        let op = op.into();
        let head = self.push_head(op, ty, result);
        let start = self.module.pool.len();
        self.module.pool.extend(operands.into_iter().map(Into::into));
        self.define_from_pool(at, op, head, start)
    }

    fn define_from_pool(&mut self, at: At, op: Op, head: u8, start: usize) -> Inst {
        let replaced =
            if head >= 1 { self.def(Id::new(self.module.pool[start - 1])) } else { None };
        let inst = self.module.add_node(op, head, start..self.module.pool.len());
        self.classify(inst);
        self.module.link(inst, self.place(at));
        self.track(inst);
        if let At::Before(neighbor) | At::After(neighbor) = at {
            self.set_location(inst, self.location(neighbor));
        }
        if let Some(replaced) = replaced {
            self.remove(replaced);
        }
        inst
    }

    /// Appends to the pool those of `ty` and `result` that `op` has, and returns how many.
    #[inline]
    fn push_head(&mut self, op: Op, ty: Id, result: Id) -> u8 {
        let has = |part: fn(&InstructionInfo) -> bool| u8::from(op.info().is_some_and(part));
        let head = has(InstructionInfo::has_type) + has(InstructionInfo::has_result);
        self.module.pool.extend_from_slice(&[ty.get(), result.get()][2 - usize::from(head)..]);
        self.reserve_id(result);
        head
    }

    #[inline]
    fn classify(&mut self, inst: Inst) {
        self.module.is_id.resize(self.module.pool.len(), false);
        if let Err(error) = self.module.classify(inst) {
            panic!("an edit made a malformed {}: {error}", self.op(inst));
        }
    }

    /// Adds a copy of `inst` in which `map` has replaced the result and every other id. It gets the
    /// same location, but no names, decorations or contents.
    pub fn copy_inst(&mut self, inst: Inst, at: At, mut map: impl FnMut(Id) -> Id) -> Inst {
        let module = &mut self.module;
        let (node, first) = (*module.node(inst), module.pool.len());
        let (head, mut highest) = (usize::from(node.head), Id::NONE);
        module.pool.extend_from_within(node.slots());
        module.is_id.extend_from_within(node.slots());
        let words = module.pool[first..].iter_mut().zip(&module.is_id[first..]);
        for (index, (word, is_id)) in words.enumerate() {
            if index < head || *is_id {
                let id = map(Id::new(*word));
                (*word, highest) = (id.get(), highest.max(id));
            }
        }
        let copy = module.add_node(node.op, node.head, first + head..module.pool.len());
        self.module.link(copy, self.place(at));
        self.reserve_id(highest);
        self.track_reserved(copy);
        self.set_location(copy, self.location(inst));
        copy
    }

    /// Turns `inst` into another instruction with the same result type, result, place and location.
    ///
    /// # Panics
    ///
    /// If the operands do not fit the grammar.
    pub fn rewrite(
        &mut self,
        inst: Inst,
        op: impl Into<Op>,
        operands: impl IntoIterator<Item: Into<u32>>,
    ) {
        let words: SmallVec<[u32; 16]> = operands.into_iter().map(Into::into).collect();
        self.rewrite_words(inst, op.into(), &words);
    }

    fn rewrite_words(&mut self, inst: Inst, op: Op, operands: &[u32]) {
        let old = *self.module.node(inst);
        if !old.alive || (old.op == op && self.operands(inst) == operands) {
            return;
        }
        self.untrack(inst);
        let start = if operands.len() <= old.len as usize {
            self.module.pool[old.operand_slots()][..operands.len()].copy_from_slice(operands);
            self.module.is_id[old.operand_slots()].fill(false);
            old.start
        } else {
            self.module.pool.extend_from_within(old.slots().start..old.start as usize);
            self.module.pool.extend_from_slice(operands);
            (self.module.pool.len() - operands.len()) as u32
        };
        let node = self.module.node_mut(inst);
        (node.op, node.start, node.len) = (op, start, operands.len() as u32);
        self.classify(inst);
        self.track(inst);
    }

    /// Changes the operands of `inst` as a list.
    pub fn edit_operands(&mut self, inst: Inst, edit: impl FnOnce(&mut Vec<u32>)) {
        let mut operands = self.operands(inst).to_vec();
        edit(&mut operands);
        self.rewrite_words(inst, self.op(inst), &operands);
    }

    /// Replaces one operand word with another of the same kind: an id with an id, or a literal with
    /// a literal that takes the same parameters.
    ///
    /// # Panics
    ///
    /// If there is no such operand.
    #[inline]
    pub fn set_operand(&mut self, inst: Inst, index: usize, word: impl Into<u32>) {
        let slots = self.module.node(inst).operand_slots();
        assert!(index < slots.len(), "{} has no operand {index}", self.op(inst));
        let (slot, word) = (slots.start + index, word.into());
        let old = self.module.pool[slot];
        self.set_slot(inst, slot, word);
        if old != word && self.module.is_id[slot] {
            self.report_lost_use(Id::new(old));
        }
    }

    /// Changes the result type of `inst`, if it has one.
    pub fn set_result_type(&mut self, inst: Inst, ty: Id) {
        let node = self.module.node(inst);
        if node.head == 2 {
            self.set_slot(inst, node.slots().start, ty.get());
        }
    }

    /// Makes one use refer to `id`.
    #[inline]
    pub fn set_use(&mut self, place: Use, id: Id) {
        match place.operand {
            Some(index) => self.set_operand(place.inst, index, id),
            None => self.set_result_type(place.inst, id),
        }
    }

    #[inline]
    fn set_slot(&mut self, inst: Inst, slot: usize, word: u32) {
        if self.module.pool[slot] == word || !self.is_alive(inst) {
            return;
        }
        let node = self.module.node(inst);
        let is_condition =
            matches!(node.op, Op::BranchConditional | Op::Switch) && slot == node.start as usize;
        let keeps_meaning = is_condition || node.is_plain_code();
        if !self.module.is_id[slot] || (!keeps_meaning && self.module.is_annotation(inst)) {
            self.untrack(inst);
            self.module.pool[slot] = word;
            return self.track(inst);
        }
        // Only this slot is relinked: a phi or switch may have thousands.
        if !keeps_meaning {
            self.untrack_meaning(inst);
        }
        self.module.pool[slot] = word;
        self.reserve_id(Id::new(word));
        if let Some(def_use) = self.cache.def_use.get_mut() {
            def_use.relink(slot, Id::new(word), inst);
        }
        if !keeps_meaning {
            self.track_meaning(inst);
        }
        self.report_edit(inst);
        self.revision += 1;
    }

    /// Makes every use of `old` refer to `new`, and returns whether there was one. The names and
    /// decorations of `old` stay with it.
    pub fn replace_all_uses(&mut self, old: Id, new: Id) -> bool {
        let mut replaced = false;
        while old != new
            && let Some((slot, inst)) = { self.def_use().slots(old).next() }
        {
            assert_eq!(self.module.pool[slot], old.get(), "the DEF_USE analysis is out of date");
            self.set_slot(inst, slot, new.get());
            replaced = true;
        }
        replaced
    }

    /// Replaces the uses of `old` with `new`, then kills `old`.
    #[inline]
    pub fn replace_def(&mut self, old: Id, new: Id) {
        if old != new {
            self.replace_all_uses(old, new);
            self.kill_def(old);
        }
    }

    /// Moves `inst`, with its contents if it is a label or function. It keeps its location.
    pub fn move_inst(&mut self, inst: Inst, at: At) {
        let (place, node) = (self.place(at), self.module.node(inst));
        if place.next == Some(inst)
            || (node.parent == Some(place.parent) && node.next == place.next)
        {
            return;
        }
        let mut around =
            std::iter::successors(Some(place.parent), |it| self.module.node(*it).parent);
        assert!(
            node.first_child.is_none() && place.parent != inst || around.all(|it| it != inst),
            "{} cannot be moved into itself",
            node.op
        );
        let leaves_function = self.op(inst) == Op::Label && node.parent != Some(place.parent);
        if leaves_function {
            self.cache.call_graph.take();
        }
        self.untrack_meaning(inst);
        self.module.unlink(inst);
        self.module.link(inst, place);
        self.track_meaning(inst);
        self.revision += 1;
    }

    /// Moves `first` and the rest of its block to the end of `block`, another of the same function.
    #[doc(hidden)]
    pub fn move_rest(&mut self, first: Inst, block: Id) {
        let Place { parent, .. } = self.place(At::End(block));
        let function = self.function_of(parent);
        assert!(
            self.function_of(first) == function
                && self.block_of(first).is_some_and(|it| it != block),
            "code has to move to another block of its function"
        );
        function.into_iter().for_each(|function| self.cache.forget_control_flow(function));
        self.module.relink_rest(first, parent);
        self.revision += 1;
    }

    /// Kills the definition of `id` like [`IrContext::kill_inst`], and returns whether it had one.
    #[inline]
    pub fn kill_def(&mut self, id: Id) -> bool {
        self.def(id).map(|inst| self.kill_inst(inst)).is_some()
    }

    /// Removes `inst`, with its contents if it is a label or function. Names and decorations go
    /// with what they annotate, and debug info stops describing it. Other uses are left dangling.
    pub fn kill_inst(&mut self, inst: Inst) {
        while let Some(mut last) = self.module.last_child(inst) {
            while let Some(inner) = self.module.last_child(last) {
                last = inner;
            }
            self.kill_leaf(last);
        }
        if self.is_alive(inst) {
            self.kill_leaf(inst);
        }
    }

    #[inline]
    fn kill_leaf(&mut self, inst: Inst) {
        self.remove(inst);
        if let Some(id) = self.result(inst).some().filter(|id| self.def(*id).is_none()) {
            if !self.annotations(id).is_empty() {
                self.kill_annotations(id);
            }
            if self.op(inst) == Op::DecorationGroup {
                self.kill_group_applications(id);
            } else if self.module.may_have_debug_info && self.uses(id).next().is_some() {
                self.drop_debug_references(id, self.result_type(inst));
            }
        }
    }

    /// Removes `inst` and nothing else.
    #[inline(always)]
    pub(super) fn remove(&mut self, inst: Inst) {
        self.untrack(inst);
        self.module.unlink(inst);
        self.module.node_mut(inst).alive = false;
        let result = self.result(inst);
        self.module.id_count -= usize::from(result != Id::NONE);
        if self.def(result) == Some(inst) {
            self.module.defs[result] = 0;
        }
    }

    /// The operands of `inst`, to change behind the back of every analysis. Afterwards call
    /// [`IrContext::reanalyze`], or do not claim to preserve the analyses that the change affects.
    pub fn operands_untracked(&mut self, inst: Inst) -> &mut [u32] {
        self.revision += 1;
        let slots = self.module.node(inst).operand_slots();
        &mut self.module.pool[slots]
    }

    /// Brings the analyses up to date with a change made through [`IrContext::operands_untracked`].
    pub fn reanalyze(&mut self, inst: Inst) {
        if !self.is_alive(inst) {
            return;
        }
        // These are keyed by the old words, which are gone.
        self.invalidate(
            Analyses::DECORATIONS | Analyses::TYPES_AND_CONSTANTS | Analyses::CALL_GRAPH,
        );
        self.untrack(inst);
        let slots = self.module.node(inst).operand_slots();
        self.module.is_id[slots].fill(false);
        self.classify(inst);
        self.track(inst);
    }

    #[inline(always)]
    fn place(&self, at: At) -> Place {
        let parent_of =
            |inst: Inst| self.module.node(inst).parent.expect("the instruction is in the module");
        let container = |id: Id| self.def(id).expect("the block or function is defined");
        match at {
            At::Before(inst) => Place { parent: parent_of(inst), next: Some(inst) },
            At::After(inst) => Place { parent: parent_of(inst), next: self.module.node(inst).next },
            At::Start(id) => {
                Place { parent: container(id), next: self.module.node(container(id)).first_child }
            }
            At::End(id) => Place { parent: container(id), next: None },
            At::Section(section) => Place { parent: Inst::root(section), next: None },
        }
    }

    /// Tells every analysis of a placed instruction that is new or has new words.
    #[inline]
    fn track(&mut self, inst: Inst) {
        let (module, slots) = (&self.module, self.module.node(inst).slots());
        let words = module.pool[slots.clone()].iter().zip(&module.is_id[slots]);
        let highest = words.fold(self.result(inst).get(), |highest, (word, is_id)| {
            highest.max(word * u32::from(*is_id))
        });
        self.reserve_id(Id::new(highest));
        self.track_reserved(inst);
    }

    /// [`IrContext::track`] for an instruction whose ids are all below the limit.
    #[inline(always)]
    fn track_reserved(&mut self, inst: Inst) {
        let node = *self.module.node(inst);
        if let Some(def_use) = self.cache.def_use.get_mut() {
            def_use.add(&self.module, inst);
        }
        if !node.is_plain_code() {
            self.track_beyond_uses(inst);
        }
        self.report_edit(inst);
        self.growth += node.word_count().cast_signed();
        self.revision += 1;
    }

    fn track_beyond_uses(&mut self, inst: Inst) {
        if self.module.is_annotation(inst)
            && let Some(annotations) = self.cache.annotations.get_mut()
        {
            annotations.add(&self.module, inst);
        }
        if self.op(inst) == Op::ExtInstImport {
            self.module.note_import(inst);
        }
        self.track_meaning(inst);
    }

    /// Tells every analysis of an instruction that is about to go or to get new words.
    #[inline(always)]
    fn untrack(&mut self, inst: Inst) {
        let node = *self.module.node(inst);
        if let Some(def_use) = self.cache.def_use.get_mut() {
            def_use.remove(node.slots(), |user| tell_last_user(&mut self.module.news, user));
        }
        if !node.is_plain_code() {
            self.untrack_beyond_uses(inst);
        } else if self.module.may_have_debug_info && self.debug_op(inst).is_none() {
            // The last user of an operand may not be alone: debug info may describe that too.
            for slot in node.operand_slots() {
                if self.module.is_id[slot] {
                    self.report_lost_use(Id::new(self.module.pool[slot]));
                }
            }
        }
        self.growth -= node.word_count().cast_signed();
        self.revision += 1;
    }

    fn untrack_beyond_uses(&mut self, inst: Inst) {
        if self.module.is_annotation(inst)
            && let Some(annotations) = self.cache.annotations.get_mut()
        {
            annotations.remove(&self.module, inst);
        }
        self.untrack_meaning(inst);
    }

    /// The part of `track` that also depends on where the instruction is.
    #[inline(always)]
    fn track_meaning(&mut self, inst: Inst) {
        if self.is_global(inst)
            && let Some(interner) = self.cache.interner.get_mut()
        {
            interner.add(&self.module, inst);
        }
        self.drop_snapshots(inst);
    }

    #[inline(always)]
    fn untrack_meaning(&mut self, inst: Inst) {
        if self.is_global(inst)
            && let Some(interner) = self.cache.interner.get_mut()
        {
            interner.remove(&self.module, inst);
        }
        self.drop_snapshots(inst);
    }

    /// Drops the graphs that `inst` has a part in.
    #[inline(always)]
    fn drop_snapshots(&mut self, inst: Inst) {
        // Whatever branches or calls may do anything, which rules out most instructions at once.
        let op = self.op(inst);
        if op.effects().is_all() {
            self.drop_snapshots_for(inst, op);
        }
    }

    fn drop_snapshots_for(&mut self, inst: Inst, op: Op) {
        if op == Op::Label || op.is_merge() || op.is_terminator() {
            if let Some(function) = self.function_of(inst) {
                self.cache.forget_control_flow(function);
            }
        } else if op == Op::Function {
            self.cache.forget_control_flow(self.result(inst));
            self.cache.call_graph.take();
        } else if self.cache.call_graph.get().is_some() && self.calls_a_function(inst) {
            self.cache.call_graph.take();
        }
    }
}
