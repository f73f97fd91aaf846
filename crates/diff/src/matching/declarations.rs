//! Matches what is declared at module scope: imports, strings, types, constants, variables and
//! debug info.

use super::side::{Side, entry_point_key};
use super::{Matcher, Ties};
use crate::key::Key;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use spirv_opt_core::operand::STORAGE_CLASS;
use spirv_opt_core::{Decoration, Id, IdSet, Inst, Op};

/// What two declarations must have in common besides their words. `None` rules one out.
type Label = fn(&Side<'_>, Id) -> Option<Key>;

const ALL_ANNOTATIONS: Label = |side, id| Some(side.annotations(id).with(side.interfaces[id]));

/// From the most demanding to the least.
const LABELS: &[Label] = &[
    ALL_ANNOTATIONS,
    |side, id| side.name(id),
    |side, id| side.decorations(id, |_| true),
    |_, _| Some(Key::EMPTY),
];

/// The ways to recognize a variable, from the best to the worst.
const IDENTITIES: &[Label] = &[
    |side, id| side.name(id),
    |side, id| side.decorations(id, |kind| kind == Decoration::BuiltIn),
    |side, id| {
        side.decorations(id, |it| matches!(it, Decoration::DescriptorSet | Decoration::Binding))
    },
    |side, id| {
        side.decorations(id, |it| matches!(it, Decoration::Location | Decoration::Component))
    },
];

impl Matcher<'_> {
    pub(super) fn match_entry_points(&mut self) {
        let by_name = |side: &Side<'_>, inst| entry_point_key(side.ctx, inst);
        let by_stage = |side: &Side<'_>, inst| Key::of(side.ctx.operands(inst)[0]);
        let entry_points =
            self.each(|side| side.ctx.entry_points().iter().map(|it| it.inst).collect());
        let keys: [fn(&Side<'_>, Inst) -> Key; 2] = [by_name, by_stage];
        for (key, ties) in keys.into_iter().zip([Ties::InOrder, Ties::Skip]) {
            let open = |side: &Side<'_>, inst| {
                side.is_unmatched(side.ctx.id_at(inst, 1)).then(|| key(side, inst))
            };
            for [src, dst] in self.group(&entry_points, ties, open) {
                self.pair(self.src.ctx.id_at(src, 1), self.dst.ctx.id_at(dst, 1));
            }
        }
    }

    /// Matches the declarations that can be told apart without looking at their uses.
    pub(super) fn match_declarations(&mut self) {
        self.match_equal(&LABELS[..1], Ties::IfEven, Some(Ties::Skip));
        self.match_equal(LABELS, Ties::IfEven, None);

        // These have changed, or are built on something that has.
        let open = self.each(|side| side.unmatched_declarations());
        let mut changed = self.match_by(&open, Ties::Skip, |side, inst| {
            let is_variable = side.ctx.op(inst).is_variable();
            let name = side.name(side.ctx.result(inst)).filter(|_| !is_variable);
            Some(name?.with(side.operation(inst)))
        });
        if !changed.is_empty() {
            self.match_equal(LABELS, Ties::IfEven, None);
        }
        changed.extend(self.match_variables(&open));
        self.adopt_operands(changed);
        self.match_equal(LABELS, Ties::IfEven, Some(Ties::Skip));
    }

    fn match_variables(&mut self, open: &[Vec<Inst>; 2]) -> Vec<[Inst; 2]> {
        // Several stages may each have a variable of the same identity.
        let refinements: [fn(&Side<'_>, Inst) -> Key; 3] = [
            |side, inst| side.interfaces[side.ctx.result(inst)],
            |side, inst| side.fuzzy(inst),
            |_, _| Key::EMPTY,
        ];
        let mut pairs = Vec::new();
        for identity in IDENTITIES {
            for refinement in refinements {
                pairs.extend(self.match_by(open, Ties::Skip, |side, inst| {
                    let is_variable = side.ctx.op(inst).is_variable();
                    let class =
                        side.ctx.operands(inst).get(STORAGE_CLASS).filter(|_| is_variable)?;
                    let identity = identity(side, side.ctx.result(inst))?;
                    Some(identity.with(*class).with(refinement(side, inst)))
                }));
            }
        }
        pairs
    }

    /// Matches what the function bodies left open, by ever weaker likeness.
    pub(super) fn match_leftovers(&mut self) {
        self.match_equal(LABELS, Ties::InOrder, Some(Ties::InOrder));
        let open = self.each(|side| side.unmatched_declarations());
        self.match_by(&open, Ties::IfEven, |side, inst| Some(side.fuzzy(inst)));
        let partner = |inst| self.dst.ctx.def(self.src.partners[self.src.ctx.result(inst)]);
        let matched = self.src.outline.declarations().filter_map(|it| Some([it, partner(it)?]));
        self.adopt_operands(matched.collect());

        // An instruction without a result can still settle an interface, or an undefined id.
        let users = self.each(|side| {
            let is_open = |inst: &Inst| {
                let mut open = side.ctx.id_operands(*inst).filter(|id| side.is_unmatched(*id));
                let is_entry_point = side.ctx.op(*inst) == Op::EntryPoint;
                open.any(|id| is_entry_point || side.ctx.def(id).is_none())
            };
            side.outline.declarations().filter(is_open).collect()
        });
        self.adopt_operands(self.group(&users, Ties::InOrder, |side, inst| Some(side.fuzzy(inst))));
        self.match_equal(LABELS, Ties::InOrder, Some(Ties::InOrder));
    }

    /// Matches declarations with equal words and one of `labels` in common. It goes through the
    /// source in order, so that each match helps those that are built on it. Variables follow
    /// `variable_ties`, or are left alone.
    fn match_equal(&mut self, labels: &[Label], ties: Ties, variable_ties: Option<Ties>) {
        let ctx = self.src.ctx;
        let mut src_groups = Groups::new(&self.src, labels);
        let mut dst_groups = Groups::new(&self.dst, labels);
        for (inst, own_words, labels) in std::mem::take(&mut src_groups.members) {
            let ties = if ctx.op(inst).is_variable() { variable_ties } else { Some(ties) };
            let mut is_ready = true;
            let dst_words = Key::of_inst(ctx, inst, |id| match src_groups.forward.contains(id) {
                true => 0,
                false => {
                    is_ready &= !self.src.is_unmatched(id);
                    self.src.partners[id].get()
                }
            });
            let Some(ties) = ties.filter(|_| is_ready) else { continue };
            for label in labels {
                if !self.src.is_unmatched(ctx.result(inst)) {
                    break;
                }
                let src = src_groups.take(&self.src, own_words.with(label));
                let dst = dst_groups.take(&self.dst, dst_words.with(label));
                if ties.allow(src.len(), dst.len()) {
                    src.into_iter().zip(dst).for_each(|(src, dst)| _ = self.pair(src, dst));
                }
            }
        }
    }
}

/// The unmatched declarations of one module, by their words and each of their labels.
#[derive(Default)]
struct Groups {
    ids: FxHashMap<Key, Vec<Id>>,
    /// Each declaration, the key of its words, and its labels.
    members: Vec<(Inst, Key, SmallVec<[Key; 4]>)>,
    /// The ids that are used before they are declared, like forward pointers. They may be part of
    /// a cycle, so their users do not wait for them.
    forward: IdSet,
}

impl Groups {
    fn new(side: &Side<'_>, labels: &[Label]) -> Self {
        let (ctx, mut groups) = (side.ctx, Self::default());
        let mut declared = IdSet::new();
        for inst in side.outline.declarations().filter(|inst| ctx.result(*inst) != Id::NONE) {
            let early = ctx.id_operands(inst).filter(|id| !declared.contains(*id));
            groups.forward.extend(early.filter(|id| side.is_unmatched(*id)));
            declared.insert(ctx.result(inst));
        }
        for inst in side.unmatched_declarations() {
            let words =
                Key::of_inst(
                    ctx,
                    inst,
                    |id| if groups.forward.contains(id) { 0 } else { id.get() },
                );
            let ranked = labels.iter().zip(0u32..);
            let labels: SmallVec<_> = ranked
                .filter_map(|(label, rank)| Some(label(side, ctx.result(inst))?.with(rank)))
                .collect();
            for label in &labels {
                groups.ids.entry(words.with(*label)).or_default().push(ctx.result(inst));
            }
            groups.members.push((inst, words, labels));
        }
        groups
    }

    /// Removes a group, so that it is looked at once, and returns its unmatched members.
    fn take(&mut self, side: &Side<'_>, key: Key) -> Vec<Id> {
        let mut ids = self.ids.remove(&key).unwrap_or_default();
        ids.retain(|id| side.is_unmatched(*id));
        ids
    }
}
