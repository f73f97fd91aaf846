//! Which instructions an edit may have given something new to fold.
//!
//! An edit leaves *news* on the instruction. Whoever takes it passes it on to the instruction's
//! users, for as many steps as a rule looks through operands. So a walk that takes definitions
//! before their uses can skip all the code that is as it last saw it.
//!
//! News is a hint and no analysis: too little of it can cost an optimization, but never makes one wrong.

use crate::grammar::Class;
use crate::{Id, Inst, IrContext};

/// The edited instruction, and three steps of its users.
const REACH: u8 = 4;

/// How many uses of a value are searched for the only one that is no debug info.
const MAX_USES: usize = 16;

#[doc(hidden)]
impl IrContext {
    /// Whether `inst`, or something shortly before it, was edited since this was last asked.
    #[inline]
    pub fn take_news(&mut self, inst: Inst) -> bool {
        let reach = std::mem::take(&mut self.module.news[inst.index()]);
        if reach > 1 {
            // Lanes are traced through any number of instructions that only move them.
            let is_a_step = self.op(inst).class() != Class::Composite;
            self.tell_users(self.result(inst), reach - u8::from(is_a_step));
        }
        reach > 0
    }

    /// Gives `copy` only the news of `original`, whose operands are just like its own.
    #[inline]
    pub fn inherit_news(&mut self, copy: Inst, original: Inst) {
        self.module.news[copy.index()] = self.module.news[original.index()];
    }

    /// Makes all of the module news, as it is when it has just been read.
    pub fn make_everything_news(&mut self) {
        self.module.news.fill(1);
    }

    /// Makes none of the module news.
    pub fn forget_news(&mut self) {
        self.module.news.fill(0);
    }
}

impl IrContext {
    /// No walk visits a declaration, so its users are told at once, and only of its first edit.
    #[inline(always)]
    pub(super) fn report_edit(&mut self, inst: Inst) {
        let before = std::mem::replace(&mut self.module.news[inst.index()], REACH);
        if before != REACH && self.is_global(inst) {
            self.tell_users(self.result(inst), REACH);
        }
    }

    /// Tells the user of `id` if only one is left, debug info aside.
    pub(super) fn report_lost_use(&mut self, id: Id) {
        let Some(def_use) = self.cache.def_use.get() else { return };
        let users = def_use.slots(id).map(|(_, user)| user).take(MAX_USES);
        let last = {
            let mut code = users.filter(|user| self.debug_op(*user).is_none());
            code.next().filter(|_| code.next().is_none())
        };
        last.into_iter().for_each(|user| tell_last_user(&mut self.module.news, user));
    }

    fn tell_users(&mut self, id: Id, reach: u8) {
        let Some(def_use) = self.cache.def_use.get() else { return };
        def_use.slots(id).for_each(|(_, user)| tell(&mut self.module.news, user, reach));
    }
}

/// Some rules apply only to the last user of a value.
#[inline]
pub(super) fn tell_last_user(news: &mut [u8], user: Inst) {
    tell(news, user, REACH - 1);
}

#[inline]
fn tell(news: &mut [u8], inst: Inst, reach: u8) {
    let news = &mut news[inst.index()];
    *news = reach.max(*news);
}
