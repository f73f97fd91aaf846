//! One of the two modules, as the matcher sees it.

use crate::Differ;
use crate::key::Key;
use crate::outline::Outline;
use spirv_opt_core::{Decoration, Id, IdMap, Inst, IrContext, Op};

pub(super) struct Side<'a> {
    pub(super) ctx: &'a IrContext,
    pub(super) outline: &'a Outline,
    /// The id of the other module that each is matched with.
    pub(super) partners: IdMap<Id>,
    is_source: bool,
    ignored: Vec<Decoration>,
    /// For each variable, the entry points that list it.
    pub(super) interfaces: IdMap<Key>,
}

impl<'a> Side<'a> {
    pub(super) fn new(
        ctx: &'a IrContext,
        outline: &'a Outline,
        is_source: bool,
        options: &Differ,
    ) -> Self {
        let mut ignored = Vec::new();
        if options.ignore_set_binding {
            ignored.extend([Decoration::DescriptorSet, Decoration::Binding]);
        }
        if options.ignore_location {
            ignored.push(Decoration::Location);
        }
        let mut interfaces = IdMap::<Key>::new();
        for entry_point in ctx.entry_points() {
            let key = entry_point_key(ctx, entry_point.inst);
            for variable in entry_point.interface {
                interfaces[variable] = interfaces[variable].with_unordered(key);
            }
        }
        Self { ctx, outline, partners: IdMap::new(), is_source, ignored, interfaces }
    }

    pub(super) fn is_unmatched(&self, id: Id) -> bool {
        id != Id::NONE && self.partners[id] == Id::NONE
    }

    /// A number that `id` shares with its partner, or 0 while it has none.
    pub(super) fn shared(&self, id: Id) -> u32 {
        if self.is_source && !self.is_unmatched(id) { id.get() } else { self.partners[id].get() }
    }

    /// The key of `inst`, in which all unmatched ids are alike.
    pub(super) fn fuzzy(&self, inst: Inst) -> Key {
        Key::of_inst(self.ctx, inst, |id| self.shared(id))
    }

    /// The opcode, and the number of an extended instruction.
    pub(super) fn operation(&self, inst: Inst) -> Key {
        Key::of(self.ctx.op(inst).0).with(self.ctx.ext_inst(inst).map_or(0, |it| it.number))
    }

    /// The key of the debug name of `id`, unless that is missing or empty.
    pub(super) fn name(&self, id: Id) -> Option<Key> {
        let ctx = self.ctx;
        let name = ctx.annotations(id).iter().find(|inst| ctx.op(**inst) == Op::Name)?;
        let text = &ctx.operands(*name)[1..];
        (text != [0]).then(|| Key::EMPTY.with_words(text))
    }

    /// The key of the decorations of `id` and its members that `wanted` accepts, unless it has none.
    pub(super) fn decorations(&self, id: Id, wanted: impl Fn(Decoration) -> bool) -> Option<Key> {
        let relevant = |kind: Decoration| wanted(kind) && !self.ignored.contains(&kind);
        let keys = self.ctx.decorations(id).filter(|it| relevant(it.kind)).map(|it| {
            let has_ids = self.ctx.id_operands(it.inst).nth(1).is_some();
            let literals = if has_ids { &[] } else { it.parameters };
            Key::of(it.kind.0).with(it.member.unwrap_or(u32::MAX)).with_words(literals)
        });
        keys.fold(Key::EMPTY, Key::with_unordered).some()
    }

    /// The key of the name and all decorations of `id`.
    pub(super) fn annotations(&self, id: Id) -> Key {
        if self.ctx.annotations(id).is_empty() {
            return Key::EMPTY;
        }
        self.name(id).unwrap_or_default().with(self.decorations(id, |_| true).unwrap_or_default())
    }

    /// The module-scope instructions whose result has no partner yet.
    pub(super) fn unmatched_declarations(&self) -> Vec<Inst> {
        self.outline.declarations().filter(|it| self.is_unmatched(self.ctx.result(*it))).collect()
    }
}

/// The key of the stage and the name of an `OpEntryPoint`.
pub(super) fn entry_point_key(ctx: &IrContext, inst: Inst) -> Key {
    ctx.string_at(inst, 2).bytes().fold(Key::of(ctx.operands(inst)[0]), Key::with)
}
