//! The instruction arena.
//!
//! Instructions form a tree: sections hold instructions and functions, a function holds its
//! parameters, labels and `OpFunctionEnd`, and a label holds its block. Visiting it in pre-order
//! gives the binary. The words of all instructions are in one pool, laid out as in the binary, so
//! the reader adopts its input as the pool.

use super::{Id, IdMap, Section};
use crate::grammar::{
    self, Category, DecodeContext, DecodeError, ExtSet, MemoryAccess, Op, StorageClass,
};
use std::num::NonZeroU32;
use std::ops::Range;

/// A handle to an instruction. It stays valid, and is never reused, while its context lives.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Inst(NonZeroU32);

impl Inst {
    /// A small number that no other instruction of the context has, to index side tables.
    #[inline]
    #[doc(hidden)]
    pub fn index(self) -> usize {
        self.0.get() as usize
    }

    #[inline]
    pub(crate) fn from_index(index: usize) -> Option<Inst> {
        NonZeroU32::new(index as u32).map(Inst)
    }

    /// The node that holds the instructions of `section`.
    #[inline]
    pub(crate) fn root(section: Section) -> Inst {
        Inst(NonZeroU32::MIN.saturating_add(section as u32))
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Node {
    pub(crate) op: Op,
    /// How many of result type and result come before the operands in the pool.
    pub(crate) head: u8,
    pub(crate) alive: bool,
    /// A copy of the result in the pool, since nothing is asked for more often.
    pub(crate) result: Id,
    /// Where the operands are in the pool.
    pub(crate) start: u32,
    pub(crate) len: u32,
    pub(crate) parent: Option<Inst>,
    /// The previous sibling. That of the first is the last, which makes appending cheap.
    prev: Option<Inst>,
    pub(crate) next: Option<Inst>,
    pub(crate) first_child: Option<Inst>,
}

impl Node {
    const EMPTY: Node = Node {
        op: Op::Nop,
        head: 0,
        alive: false,
        result: Id::NONE,
        start: 0,
        len: 0,
        parent: None,
        prev: None,
        next: None,
        first_child: None,
    };

    #[inline]
    pub(crate) fn operand_slots(&self) -> Range<usize> {
        self.start as usize..self.start as usize + self.len as usize
    }

    #[inline]
    pub(crate) fn word_count(&self) -> usize {
        1 + usize::from(self.head) + self.len as usize
    }

    /// Whether it is code that no analysis but def-use knows of: it neither branches nor calls.
    #[inline(always)]
    pub(crate) fn is_plain_code(&self) -> bool {
        let is_nested = self.parent.is_some_and(|parent| parent.index() > Section::ALL.len());
        is_nested && (self.op == Op::ExtInst || !self.op.effects().is_all())
    }

    /// The slots of the result type, the result and the operands.
    #[inline]
    pub(crate) fn slots(&self) -> Range<usize> {
        self.start as usize - usize::from(self.head)..self.operand_slots().end
    }
}

/// A gap between the children of `parent`: before `next`, or at the end.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Place {
    pub(crate) parent: Inst,
    pub(crate) next: Option<Inst>,
}

#[derive(Clone, Debug)]
pub(crate) struct Module {
    /// Magic number, version, generator, id bound and schema.
    pub(crate) header: [u32; 5],
    pub(crate) big_endian: bool,
    /// One more than the highest id that occurs. The header's bound may be far higher.
    pub(crate) id_limit: u32,
    /// How many living instructions have a result.
    pub(crate) id_count: usize,
    pub(crate) nodes: Vec<Node>,
    /// For each node, how far the news of an edit still has to go; see `context/news.rs`.
    pub(crate) news: Vec<u8>,
    pub(crate) pool: Vec<u32>,
    /// Whether each word of the pool refers to an id. A result does not count.
    pub(crate) is_id: Vec<bool>,
    /// The index of each id's instruction, or 0.
    pub(crate) defs: IdMap<u32>,
    /// An id that the input defined twice.
    pub(crate) redefined: Option<Id>,
    pub(crate) imports: IdMap<Option<ExtSet>>,
    /// False only if no debug-info set was ever imported.
    pub(crate) may_have_debug_info: bool,
    /// False only if there never was an `OpLine` or `OpNoLine`.
    pub(crate) may_have_lines: bool,
}

impl Module {
    /// A module with no instructions yet, whose pool starts as `words`.
    pub(crate) fn new(header: [u32; 5], words: Vec<u32>, expected_instructions: usize) -> Self {
        let mut nodes = Vec::with_capacity(expected_instructions + 64);
        nodes.resize(1 + Section::ALL.len(), Node::EMPTY);
        let mut news = Vec::with_capacity(nodes.capacity());
        news.resize(nodes.len(), 0);
        let mut is_id = Vec::with_capacity(words.capacity());
        is_id.resize(words.len(), false);
        Self {
            header,
            big_endian: false,
            id_limit: 1,
            id_count: 0,
            nodes,
            news,
            is_id,
            defs: IdMap::with_limit(header[3].min(2 * expected_instructions as u32)),
            pool: words,
            redefined: None,
            imports: IdMap::new(),
            may_have_debug_info: false,
            may_have_lines: false,
        }
    }

    /// How many ids a table should have room for: all, unless they are far apart.
    pub(crate) fn dense_id_limit(&self) -> u32 {
        self.id_limit.min(self.nodes.len().saturating_mul(2).try_into().unwrap_or(u32::MAX))
    }

    #[inline]
    pub(crate) fn node(&self, inst: Inst) -> &Node {
        &self.nodes[inst.index()]
    }

    #[inline]
    pub(crate) fn node_mut(&mut self, inst: Inst) -> &mut Node {
        &mut self.nodes[inst.index()]
    }

    #[inline]
    pub(crate) fn def(&self, id: Id) -> Option<Inst> {
        NonZeroU32::new(self.defs[id]).map(Inst)
    }

    #[inline]
    pub(crate) fn operands(&self, inst: Inst) -> &[u32] {
        &self.pool[self.node(inst).operand_slots()]
    }

    #[inline]
    pub(crate) fn result(&self, inst: Inst) -> Id {
        self.node(inst).result
    }

    #[inline]
    pub(crate) fn result_type(&self, inst: Inst) -> Id {
        let node = self.node(inst);
        if node.head == 2 { Id::new(self.pool[node.start as usize - 2]) } else { Id::NONE }
    }

    /// Every instruction that has not been killed, placed or not, oldest first.
    pub(crate) fn living(&self) -> impl Iterator<Item = Inst> + '_ {
        let indices = self.nodes.iter().enumerate().filter(|(_, node)| node.alive);
        indices.filter_map(|(index, _)| Inst::from_index(index))
    }

    /// Adds an unplaced instruction whose operands are `slots` of the pool.
    #[inline(always)]
    pub(crate) fn add_node(&mut self, op: Op, head: u8, slots: Range<usize>) -> Inst {
        let inst = Inst::from_index(self.nodes.len()).expect("the arena starts with the sections");
        let (start, len) = (slots.start as u32, slots.len() as u32);
        let result = if head >= 1 { Id::new(self.pool[slots.start - 1]) } else { Id::NONE };
        self.nodes.push(Node { op, head, alive: true, result, start, len, ..Node::EMPTY });
        self.news.push(1);
        if head >= 1 {
            self.defs[result] = inst.0.get();
            self.id_count += 1;
            if op == Op::ExtInstImport {
                self.note_import(inst);
            }
        } else if matches!(op, Op::Line | Op::NoLine) {
            self.may_have_lines = true;
        }
        inst
    }

    pub(crate) fn note_import(&mut self, inst: Inst) {
        let set = ExtSet::from_name(&grammar::decode_string(self.operands(inst)).0);
        let result = self.result(inst);
        self.imports[result] = set;
        self.may_have_debug_info |= set.is_some_and(ExtSet::is_debug_info);
    }

    /// Marks the ids among the words of `inst`, none of which may be marked yet.
    #[inline]
    pub(crate) fn classify(&mut self, inst: Inst) -> Result<(), DecodeError> {
        let node = self.nodes[inst.index()];
        let slots = node.operand_slots();
        if node.head == 2 {
            self.is_id[slots.start - 2] = true;
        }
        let simple = node.op.info().and_then(|info| info.simple_id_count(slots.len()));
        match simple.or_else(|| common_id_count(node.op, &self.pool[slots.clone()])) {
            Some(count) => {
                self.is_id[slots][..count].iter_mut().for_each(|is_id| *is_id = true);
                Ok(())
            }
            None if self.has_only_id_operands(node.op, slots.clone()) => {
                self.is_id[slots.clone()].fill(true);
                self.is_id[slots.start + 1] = node.op == Op::Phi;
                Ok(())
            }
            None => self.classify_by_grammar(node.op, slots),
        }
    }

    /// Whether these are the well-formed operands of a phi or of an extended instruction that takes
    /// only ids. Both are too common for the general decoder.
    #[inline]
    fn has_only_id_operands(&self, op: Op, slots: Range<usize>) -> bool {
        match (op, &self.pool[slots]) {
            (Op::Phi, entries @ [_, _, ..]) => entries.len() % 2 == 0,
            (Op::ExtInst, [import, number, arguments @ ..]) => match self.imported_set(*import) {
                Some(set @ ExtSet::Glsl) => set
                    .instruction(*number)
                    .is_some_and(|it| it.operands().len() == arguments.len()),
                set => set.is_some_and(ExtSet::is_non_semantic),
            },
            _ => false,
        }
    }

    fn classify_by_grammar(&mut self, op: Op, slots: Range<usize>) -> Result<(), DecodeError> {
        let mut is_id = std::mem::take(&mut self.is_id);
        let decoded = grammar::decode_operands(op, &self.pool[slots.clone()], self, |operand| {
            is_id[slots.start + operand.words.start] = operand.kind.category() == Category::Id;
        });
        self.is_id = is_id;
        decoded
    }

    #[inline]
    pub(crate) fn last_child(&self, parent: Inst) -> Option<Inst> {
        self.node(self.node(parent).first_child?).prev
    }

    #[inline]
    pub(crate) fn prev(&self, inst: Inst) -> Option<Inst> {
        let node = self.node(inst);
        node.prev.filter(|_| node.parent.is_some_and(|it| self.node(it).first_child != Some(inst)))
    }

    #[inline]
    pub(crate) fn children(&self, parent: Option<Inst>) -> impl Iterator<Item = Inst> + Clone + '_ {
        let first = parent.and_then(|parent| self.node(parent).first_child);
        std::iter::successors(first, |inst| self.node(*inst).next)
    }

    #[inline]
    pub(crate) fn children_backwards(
        &self,
        parent: Option<Inst>,
    ) -> impl Iterator<Item = Inst> + '_ {
        let last = parent.and_then(|parent| self.last_child(parent));
        std::iter::successors(last, move |inst| {
            self.node(*inst).prev.filter(|it| Some(*it) != last)
        })
    }

    /// All that is below `root`, in the order of the binary.
    #[inline]
    pub(crate) fn descendants(&self, root: Option<Inst>) -> impl Iterator<Item = Inst> + '_ {
        let first = root.and_then(|root| self.node(root).first_child);
        std::iter::successors(first, move |inst| self.following(*inst, root))
    }

    /// What comes after `inst` in the binary, while that is still below `root`.
    #[inline]
    pub(crate) fn following(&self, inst: Inst, root: Option<Inst>) -> Option<Inst> {
        let mut node = self.node(inst);
        if node.first_child.is_some() {
            return node.first_child;
        }
        while node.next.is_none() && node.parent != root {
            node = self.node(node.parent?);
        }
        node.next
    }

    #[inline]
    pub(crate) fn link(&mut self, inst: Inst, Place { parent, next }: Place) {
        let prev = match self.node(parent).first_child {
            None => {
                self.node_mut(parent).first_child = Some(inst);
                Some(inst)
            }
            Some(first) => {
                let prev = self.node_mut(next.unwrap_or(first)).prev.replace(inst);
                match prev {
                    Some(prev) if next != Some(first) => self.node_mut(prev).next = Some(inst),
                    _ => self.node_mut(parent).first_child = Some(inst),
                }
                prev
            }
        };
        let node = self.node_mut(inst);
        (node.parent, node.prev, node.next) = (Some(parent), prev, next);
    }

    /// Takes `inst` out of its parent. It keeps `next`, so that a walk standing on it can go on.
    #[inline]
    pub(crate) fn unlink(&mut self, inst: Inst) {
        let Node { parent: Some(parent), prev: Some(prev), next, .. } = *self.node(inst) else {
            return;
        };
        if self.node(parent).first_child == Some(inst) {
            self.node_mut(parent).first_child = next;
        } else {
            self.node_mut(prev).next = next;
        }
        if let Some(after) = next.or(self.node(parent).first_child) {
            self.node_mut(after).prev = Some(prev);
        }
        self.node_mut(inst).parent = None;
    }

    /// Moves `first` and its later siblings to the end of `parent`, which is not theirs.
    pub(crate) fn relink_rest(&mut self, first: Inst, parent: Inst) {
        let Some(last) = self.node(first).parent.and_then(|old| self.last_child(old)) else {
            return;
        };
        // With the rest cut off behind it, `first` can move alone and take them along.
        let second = self.node_mut(first).next.take();
        self.unlink(first);
        self.link(first, Place { parent, next: None });
        self.node_mut(first).next = second;
        let mut next = second;
        while let Some(inst) = next {
            let node = self.node_mut(inst);
            (node.parent, next) = (Some(parent), node.next);
        }
        if let Some(head) = self.node(parent).first_child {
            self.node_mut(head).prev = Some(last);
        }
    }

    /// The slots of `inst` that may hold uses. What a name or decoration is attached to is not one.
    #[inline]
    pub(crate) fn use_slots(&self, inst: Inst) -> Range<usize> {
        let node = self.node(inst);
        let Range { start, end } = node.slots();
        match node.op {
            Op::GroupDecorate | Op::GroupMemberDecorate => start..end.min(start + 1),
            Op::Name | Op::MemberName => end..end,
            op if annotates(op) => start + 1..end,
            _ => start..end,
        }
    }

    /// The ids that the annotation `inst` names or decorates.
    #[inline]
    pub(crate) fn annotation_targets(&self, inst: Inst) -> impl Iterator<Item = Id> + '_ {
        let Range { start, end } = self.node(inst).slots();
        let applies_group =
            matches!(self.node(inst).op, Op::GroupDecorate | Op::GroupMemberDecorate);
        let targets = if applies_group { start + 1..end } else { start..end.min(start + 1) };
        targets.filter(|slot| self.is_id[*slot]).map(|slot| Id::new(self.pool[slot]))
    }

    /// Whether `inst` is a name, a decoration, or the application of a group.
    #[inline]
    pub(crate) fn is_annotation(&self, inst: Inst) -> bool {
        annotates(self.node(inst).op)
    }
}

/// How many ids come before the literals, in the well-formed operands that are too common for the
/// general decoder.
#[inline]
fn common_id_count(op: Op, operands: &[u32]) -> Option<usize> {
    const FUNCTION: u32 = StorageClass::Function.0;
    const ALIGNED: u32 = MemoryAccess::Aligned.0;
    let ends_string = |word: &u32| word.to_le_bytes().contains(&0);
    match (op, operands) {
        (Op::Constant, [_]) | (Op::Variable, [FUNCTION]) => Some(0),
        (Op::SelectionMerge, [_, 0]) | (Op::Load, [_, ALIGNED, _]) => Some(1),
        (Op::LoopMerge, [_, _, 0]) | (Op::Store, [_, _, ALIGNED, _]) => Some(2),
        (Op::Name, [_, text @ .., last]) if ends_string(last) && !text.iter().any(ends_string) => {
            Some(1)
        }
        _ => None,
    }
}

#[inline]
fn annotates(op: Op) -> bool {
    matches!(
        op,
        Op::Name
            | Op::MemberName
            | Op::Decorate
            | Op::DecorateId
            | Op::DecorateString
            | Op::MemberDecorate
            | Op::MemberDecorateIdEXT
            | Op::MemberDecorateString
            | Op::GroupDecorate
            | Op::GroupMemberDecorate
    )
}

impl DecodeContext for Module {
    fn imported_set(&self, id: u32) -> Option<ExtSet> {
        self.imports[Id::new(id)]
    }

    fn case_literal_words(&self, selector: u32) -> usize {
        let ty = self.def(Id::new(selector)).and_then(|value| self.def(self.result_type(value)));
        let integer = ty.filter(|ty| self.node(*ty).op == Op::TypeInt);
        integer
            .and_then(|ty| self.operands(ty).first())
            .map_or(1, |width| width.div_ceil(32) as usize)
    }
}
