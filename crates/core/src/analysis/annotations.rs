//! The index from an id to the instructions that name or decorate it.

use crate::ir::Module;
use crate::{Id, IdMap, Inst, IrContext, Op, Section};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

#[derive(Clone, Debug)]
pub(crate) struct Annotations {
    /// An index into `lists`, whose first entry stays empty.
    list_of: IdMap<u32>,
    lists: Vec<SmallVec<[Inst; 4]>>,
    /// Where each target stands among the operands that apply a group. There may be thousands.
    group_entries: FxHashMap<(Inst, Id), SmallVec<[u32; 2]>>,
}

impl Annotations {
    pub(crate) fn new(module: &Module) -> Self {
        let mut index = Self {
            list_of: IdMap::with_limit(module.dense_id_limit()),
            lists: vec![SmallVec::new()],
            group_entries: FxHashMap::default(),
        };
        // Later sections too, since the annotations of a fragment may stand anywhere.
        let sections = Section::ALL.iter().filter(|section| **section >= Section::Names);
        for inst in sections.flat_map(|section| module.children(Some(Inst::root(*section)))) {
            if module.is_annotation(inst) {
                index.add(module, inst);
            }
        }
        index
    }

    #[inline]
    pub(crate) fn of(&self, id: Id) -> &[Inst] {
        match self.list_of[id] {
            0 => &[],
            list => &self.lists[list as usize],
        }
    }

    pub(crate) fn add(&mut self, module: &Module, inst: Inst) {
        for (operand, target) in group_targets(module, inst) {
            self.group_entries.entry((inst, target)).or_default().push(operand);
        }
        for target in module.annotation_targets(inst) {
            if self.list_of[target] == 0 {
                self.list_of[target] = self.lists.len() as u32;
                self.lists.push(SmallVec::new());
            }
            let list = &mut self.lists[self.list_of[target] as usize];
            if let Err(position) = list.binary_search(&inst) {
                list.insert(position, inst);
            }
        }
    }

    pub(crate) fn remove(&mut self, module: &Module, inst: Inst) {
        for (_, target) in group_targets(module, inst) {
            self.group_entries.remove(&(inst, target));
        }
        for target in module.annotation_targets(inst) {
            let list = &mut self.lists[self.list_of[target] as usize];
            if let Ok(position) = list.binary_search(&inst) {
                list.remove(position);
            }
        }
    }

    /// An id whose annotations are not those that `fresh` has.
    pub(crate) fn difference(&self, fresh: &Annotations) -> Option<Id> {
        self.list_of.ids().chain(fresh.list_of.ids()).find(|id| self.of(*id) != fresh.of(*id))
    }
}

/// The targets of `inst` and their positions among its operands, if it applies a group.
#[inline]
fn group_targets(module: &Module, inst: Inst) -> impl Iterator<Item = (u32, Id)> + '_ {
    let (operands, stride) = match module.node(inst).op {
        Op::GroupDecorate => (module.operands(inst), 1),
        Op::GroupMemberDecorate => (module.operands(inst), 2),
        _ => (&[][..], 1),
    };
    (0..).zip(operands.iter().map(|word| Id::new(*word))).skip(1).step_by(stride)
}

impl IrContext {
    /// The operands of the group's `application` that are `target`.
    pub(crate) fn group_entries(&self, application: Inst, target: Id) -> &[u32] {
        let index = self.cache.annotations.get_or_init(|| Annotations::new(&self.module));
        index.group_entries.get(&(application, target)).map_or(&[], |entries| entries)
    }

    /// The names and decorations of `id` and its members, and the instructions that apply groups
    /// to them, oldest first.
    #[inline]
    pub fn annotations(&self, id: Id) -> &[Inst] {
        self.cache.annotations.get_or_init(|| Annotations::new(&self.module)).of(id)
    }
}
