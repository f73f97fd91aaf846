//! The uses of each id, as doubly linked lists threaded through the slots of the word pool.
//!
//! Adding, removing or redirecting a use takes constant time and allocates nothing.

use crate::ir::Module;
use crate::memory::with_room_to_grow;
use crate::{Id, IdMap, Inst, IrContext};
use std::ops::Range;

/// In `Link::prev`, marks the first use of an id. The other bits hold that id.
const HEAD: u32 = 1 << 31;

/// Slot 0 holds the magic number and is never a use, so 0 stands for "no slot".
#[derive(Clone, Copy, Debug, Default)]
struct Link {
    prev: u32,
    next: u32,
    user: Option<Inst>,
}

#[derive(Clone, Debug)]
pub(crate) struct DefUse {
    first: IdMap<u32>,
    links: Vec<Link>,
}

impl DefUse {
    pub(crate) fn new(module: &Module) -> Self {
        let mut links = Vec::with_capacity(with_room_to_grow(module.pool.len()));
        links.push(Link::default());
        let mut def_use = Self { first: IdMap::with_limit(module.dense_id_limit()), links };
        module.living().for_each(|inst| def_use.add(module, inst));
        def_use
    }

    #[inline(always)]
    pub(crate) fn add(&mut self, module: &Module, inst: Inst) {
        let end = module.node(inst).slots().end;
        if self.links.len() < end {
            self.make_room(end);
        }
        let slots = module.use_slots(inst);
        let (words, is_id) = (&module.pool[slots.clone()], &module.is_id[slots.clone()]);
        for index in 0..words.len() {
            if is_id[index] {
                self.link(slots.start + index, Id::new(words[index]), inst);
            }
        }
    }

    /// A little at a time, so that the links are still in the cache when they are written.
    #[cold]
    fn make_room(&mut self, slots: usize) {
        self.links.resize(slots + 128, Link::default());
    }

    /// Removes the uses in `slots`, and shows `left_alone` each user that is now the last of its id.
    #[inline(always)]
    pub(crate) fn remove(&mut self, slots: Range<usize>, mut left_alone: impl FnMut(Inst)) {
        for slot in slots {
            let Some(Link { prev, next, .. }) = self.unlink(slot) else { continue };
            let neighbor = self.links[if prev & HEAD != 0 { next } else { prev } as usize];
            if let Link { prev: HEAD.., next: 0, user: Some(user) } = neighbor {
                left_alone(user);
            }
        }
    }

    #[inline(always)]
    fn link(&mut self, slot: usize, id: Id, user: Inst) {
        let next = std::mem::replace(&mut self.first[id], slot as u32);
        self.links[slot] = Link { prev: HEAD | id.get(), next, user: Some(user) };
        self.links[next as usize].prev = slot as u32;
    }

    /// Returns the link that `slot` had, if it held a use.
    #[inline(always)]
    fn unlink(&mut self, slot: usize) -> Option<Link> {
        let link @ Link { prev, next, .. } = self.links[slot];
        self.links[slot].user.take()?;
        if prev & HEAD != 0 {
            self.first[Id::new(prev & !HEAD)] = next;
        } else {
            self.links[prev as usize].next = next;
        }
        self.links[next as usize].prev = prev;
        Some(link)
    }

    /// Makes `slot` a use of `id` instead.
    #[inline]
    pub(crate) fn relink(&mut self, slot: usize, id: Id, user: Inst) {
        self.unlink(slot);
        self.link(slot, id, user);
    }

    /// The slot and the user of each use of `id`.
    #[inline]
    pub(crate) fn slots(&self, id: Id) -> impl Iterator<Item = (usize, Inst)> + Clone + '_ {
        let mut next = self.first[id] as usize;
        std::iter::from_fn(move || {
            let link = self.links[next];
            let slot = std::mem::replace(&mut next, link.next as usize);
            Some((slot, link.user?))
        })
    }

    /// An id whose uses are not those that `fresh` has.
    pub(crate) fn difference(&self, fresh: &DefUse) -> Option<Id> {
        let sorted = |def_use: &DefUse, id| {
            let mut slots: Vec<_> = def_use.slots(id).collect();
            slots.sort_unstable();
            slots
        };
        self.first.ids().chain(fresh.first.ids()).find(|id| sorted(self, *id) != sorted(fresh, *id))
    }
}

/// One place where an id is used.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub struct Use {
    /// The instruction that uses it.
    pub inst: Inst,
    /// The index among [`IrContext::operands`], or `None` for the result type.
    pub operand: Option<usize>,
}

impl IrContext {
    #[inline]
    pub(crate) fn def_use(&self) -> &DefUse {
        self.cache.def_use.get_or_init(|| DefUse::new(&self.module))
    }

    /// Every use of `id`, in an order that is repeatable but otherwise arbitrary.
    ///
    /// Being named or decorated is not a use; see [`IrContext::annotations`]. Being the extra
    /// operand of an `OpDecorateId` is.
    #[inline]
    pub fn uses(&self, id: Id) -> impl Iterator<Item = Use> + Clone + '_ {
        self.def_use().slots(id).map(|(slot, inst)| Use {
            inst,
            operand: slot.checked_sub(self.module.node(inst).start as usize),
        })
    }

    /// The instructions that use `id`, each once, oldest first.
    pub fn users(&self, id: Id) -> Vec<Inst> {
        let mut users: Vec<Inst> = self.def_use().slots(id).map(|(_, inst)| inst).collect();
        users.sort_unstable();
        users.dedup();
        users
    }

    /// The uses of `id` that keep it alive: all but those by debug info that only describes it.
    #[inline]
    pub fn strong_uses(&self, id: Id) -> impl Iterator<Item = Use> + Clone + '_ {
        self.uses(id).filter(|it| !self.is_weak_use(*it))
    }

    /// Whether nothing but names, decorations and debug info refers to `id`.
    #[inline]
    pub fn is_unused(&self, id: Id) -> bool {
        self.strong_uses(id).next().is_none()
    }

    /// The one strong use of `id`, if it has exactly one.
    #[inline]
    pub fn only_use(&self, id: Id) -> Option<Use> {
        let mut uses = self.strong_uses(id);
        uses.next().filter(|_| uses.next().is_none())
    }
}
