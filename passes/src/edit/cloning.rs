//! Copies code under new ids.

use spirv_opt_core::{At, Id, IdMap, Inst, IrContext, Op};

/// The ids of the originals, mapped to those of one copy. It is reused from copy to copy.
#[derive(Default)]
pub(crate) struct Cloner {
    copies: IdMap<Replacement>,
    mapped: Vec<Id>,
}

#[derive(Clone, Copy, Default)]
struct Replacement {
    id: Id,
    /// It is some other value, and not the copy of the original.
    is_substitute: bool,
}

impl Cloner {
    /// Forgets the last copy.
    pub(crate) fn reset(&mut self) {
        self.mapped.drain(..).for_each(|id| self.copies[id] = Replacement::default());
    }

    /// Makes the copy use `new` for `old`.
    pub(crate) fn map(&mut self, old: Id, new: Id) {
        self.set(old, Replacement { id: new, is_substitute: true });
    }

    #[inline]
    fn set(&mut self, old: Id, new: Replacement) {
        self.copies[old] = new;
        self.mapped.push(old);
    }

    /// What the copy uses for `id`.
    #[inline]
    pub(crate) fn get(&self, id: Id) -> Id {
        self.copies[id].id.some().unwrap_or(id)
    }

    /// Gives new ids to those results of `insts` that are not mapped yet. Code can refer forward, so
    /// this comes before any of it is copied.
    pub(crate) fn reserve(&mut self, ctx: &mut IrContext, insts: &[Inst]) {
        for &inst in insts {
            if let Some(old) =
                ctx.result(inst).some().filter(|old| self.copies[*old].id == Id::NONE)
            {
                self.set(old, Replacement { id: ctx.fresh_id(), is_substitute: false });
            }
        }
    }

    /// Copies `inst` with its decorations.
    #[inline]
    pub(crate) fn copy(&self, ctx: &mut IrContext, inst: Inst, at: At) -> Inst {
        let mut has_substitute = false;
        let copy = ctx.copy_inst(inst, at, |id| {
            let replacement = self.copies[id];
            has_substitute |= replacement.is_substitute;
            replacement.id.some().unwrap_or(id)
        });
        if !has_substitute {
            ctx.inherit_news(copy, inst);
        }
        ctx.clone_decorations(ctx.result(inst), ctx.result(copy), |_| true);
        copy
    }
}

/// The label of each of `blocks`, followed by its instructions.
pub(crate) fn labels_and_contents(ctx: &IrContext, blocks: &[Id]) -> Vec<Inst> {
    blocks.iter().flat_map(|block| ctx.def(*block).into_iter().chain(ctx.insts(*block))).collect()
}

/// Copies `body`, which is made of [`labels_and_contents`], to just before the block `place`.
pub(crate) fn copy_blocks(ctx: &mut IrContext, cloner: &mut Cloner, body: &[Inst], place: Id) {
    let before = At::Before(ctx.def(place).expect("the block is defined"));
    cloner.reserve(ctx, body);
    let mut at = before;
    for &inst in body {
        if ctx.op(inst) == Op::Label {
            let label = cloner.copy(ctx, inst, before);
            at = At::End(ctx.result(label));
        } else {
            cloner.copy(ctx, inst, at);
        }
    }
}
