//! Giving every id a new number.

use crate::{Analyses, Id, IdMap, Inst, IrContext, Op, Section};

impl IrContext {
    /// Numbers the ids from 1 in order of first appearance, and lowers the bound to fit. Returns
    /// whether that changed anything.
    pub fn compact_ids(&mut self) -> bool {
        self.emit_locations();
        let mut numbers = IdMap::<u32>::with_limit(self.module.dense_id_limit());
        let mut count = 0;
        self.renumber_ids(|old| {
            let number = &mut numbers[old];
            if *number == 0 {
                count += 1;
                *number = count;
            }
            Id::new(*number)
        })
    }

    /// Replaces every occurrence of an id, in the order of the binary, with what `map` gives for it,
    /// and fits the bound to the result. `map` must be one-to-one. Returns whether that changed
    /// anything, in which case every analysis is dropped.
    pub fn renumber_ids(&mut self, mut map: impl FnMut(Id) -> Id) -> bool {
        self.emit_locations();
        let module = &mut self.module;
        let mut defs = IdMap::with_limit(module.dense_id_limit());
        let (mut highest, mut moved) = (0, false);
        for root in Section::ALL.iter().map(|section| Inst::root(*section)) {
            let mut next = module.node(root).first_child;
            while let Some(inst) = next {
                let (head, slots) =
                    (usize::from(module.node(inst).head), module.node(inst).slots());
                let words = module.pool[slots.clone()].iter_mut().zip(&module.is_id[slots]);
                for (index, (word, is_id)) in words.enumerate() {
                    if index < head || *is_id {
                        let new = map(Id::new(*word)).get();
                        moved |= std::mem::replace(word, new) != new;
                        highest = highest.max(new);
                    }
                }
                if head > 0 {
                    let result = Id::new(module.pool[module.node(inst).start as usize - 1]);
                    (module.node_mut(inst).result, defs[result]) = (result, inst.index() as u32);
                }
                next = module.following(inst, Some(root));
            }
        }
        let changed = moved || module.header[3] != highest + 1;
        (module.defs, module.id_limit, module.header[3]) = (defs, highest + 1, highest + 1);
        if moved {
            module.imports = IdMap::new();
            let imports =
                self.section(Section::Imports).filter(|inst| self.op(*inst) == Op::ExtInstImport);
            imports.collect::<Vec<_>>().into_iter().for_each(|inst| self.module.note_import(inst));
            self.invalidate(Analyses::all());
        }
        self.revision += u64::from(changed);
        changed
    }
}
