//! The decorations of each id, gathered before the types so that any rule can ask about them.

use crate::validate::{Sweep, each_id};
use crate::{AppliedDecoration, BuiltIn, Decoration, Id, IdMap, IrContext, Op, Section};
use rustc_hash::FxHashMap;

/// The decorations above 47 that rules ask about, which take the bits from 48 up.
const LATE: [Decoration; 10] = [
    Decoration::ArrayStrideIdEXT,
    Decoration::OffsetIdEXT,
    Decoration::PerPrimitiveEXT,
    Decoration::PerVertexKHR,
    Decoration::RestrictPointer,
    Decoration::AliasedPointer,
    Decoration::WeightTextureQCOM,
    Decoration::BlockMatchTextureQCOM,
    Decoration::BlockMatchSamplerQCOM,
    Decoration::CooperativeMatrixTransposeEXT,
];
const FIRST_LATE_BIT: u32 = 48;

/// A set of decorations.
#[derive(Clone, Copy, Default)]
pub(crate) struct Marks(u64);

impl Marks {
    #[inline(always)]
    fn bit(kind: Decoration) -> u64 {
        if kind.0 < FIRST_LATE_BIT {
            return 1 << kind.0;
        }
        LATE.iter().position(|it| *it == kind).map_or(0, |index| 1 << FIRST_LATE_BIT << index)
    }

    #[inline(always)]
    pub(crate) fn has(self, kind: Decoration) -> bool {
        self.0 & Self::bit(kind) != 0
    }

    #[inline(always)]
    pub(crate) fn has_any<const N: usize>(self, kinds: [Decoration; N]) -> bool {
        self.0 != 0 && kinds.into_iter().any(|kind| self.has(kind))
    }
}

#[derive(Clone, Copy, Default)]
struct Target {
    own: Marks,
    of_members: Marks,
    /// One more than the index of its last decoration.
    last: u32,
}

#[derive(Default)]
pub(crate) struct Index<'a> {
    /// One more than the index of each id's target.
    numbers: IdMap<u32>,
    targets: Vec<Target>,
    /// Every decoration, with groups applied, and the link to the one before it on its target.
    applied: Vec<(AppliedDecoration<'a>, u32)>,
    /// The decorations that any id has.
    pub(crate) anywhere: Marks,
    pub(crate) has_workgroup_size: bool,
}

impl<'a> Index<'a> {
    pub(crate) fn new(ctx: &'a IrContext) -> Self {
        let mut index = Self::default();
        let mut groups: FxHashMap<Id, Vec<AppliedDecoration<'a>>> = FxHashMap::default();
        for inst in ctx.section(Section::Annotations) {
            if let Some(decoration) = ctx.as_decoration(inst) {
                if ctx.def_op(decoration.target) != Op::DecorationGroup {
                    index.add(decoration);
                    continue;
                }
                // One of each kind, so that applying a group takes bounded time.
                let group = groups.entry(decoration.target).or_default();
                if group.iter().all(|it| it.kind != decoration.kind) {
                    group.push(decoration);
                }
            }
        }
        if !groups.is_empty() {
            index.apply_groups(ctx, &groups);
        }
        index
    }

    fn apply_groups(
        &mut self,
        ctx: &IrContext,
        groups: &FxHashMap<Id, Vec<AppliedDecoration<'a>>>,
    ) {
        for inst in ctx.section(Section::Annotations) {
            let (width, group, targets) = match (ctx.op(inst), ctx.operands(inst)) {
                (Op::GroupDecorate, [group, targets @ ..]) => (1, Id::new(*group), targets),
                (Op::GroupMemberDecorate, [group, targets @ ..]) => (2, Id::new(*group), targets),
                _ => continue,
            };
            for entry in targets.chunks(width) {
                let (target, member) = (Id::new(entry[0]), entry.get(1).copied());
                for decoration in groups.get(&group).into_iter().flatten() {
                    self.add(AppliedDecoration {
                        inst,
                        target,
                        member,
                        group: Some(group),
                        ..*decoration
                    });
                }
            }
        }
    }

    #[inline]
    fn add(&mut self, decoration: AppliedDecoration<'a>) {
        let number = &mut self.numbers[decoration.target];
        if *number == 0 {
            self.targets.push(Target::default());
            *number = self.targets.len() as u32;
        }
        let (target, bit) = (&mut self.targets[*number as usize - 1], Marks::bit(decoration.kind));
        match decoration.member {
            Some(_) => target.of_members.0 |= bit,
            None => target.own.0 |= bit,
        }
        self.anywhere.0 |= bit;
        self.has_workgroup_size |= decoration.kind == Decoration::BuiltIn
            && decoration.parameters == [BuiltIn::WorkgroupSize.0];
        self.applied.push((decoration, target.last));
        target.last = self.applied.len() as u32;
    }

    #[inline(always)]
    fn target(&self, id: Id) -> Target {
        self.targets.get((self.numbers[id] as usize).wrapping_sub(1)).copied().unwrap_or_default()
    }

    /// The decoration at `index` among all those of the module.
    #[inline]
    pub(crate) fn get(&self, index: usize) -> Option<AppliedDecoration<'a>> {
        Some(self.applied.get(index)?.0)
    }
}

impl<'a> Sweep<'a> {
    /// The decorations of `id` itself.
    #[inline(always)]
    pub(crate) fn marks(&self, id: Id) -> Marks {
        self.notes.marks.target(id).own
    }

    /// The decorations that any member of `id` has.
    #[inline(always)]
    pub(crate) fn member_marks(&self, id: Id) -> Marks {
        self.notes.marks.target(id).of_members
    }

    /// The decorations of `id` and of its members, last first.
    pub(crate) fn decorations(&self, id: Id) -> impl Iterator<Item = AppliedDecoration<'a>> {
        let index = &self.notes.marks;
        let at = |number: u32| index.applied.get((number as usize).wrapping_sub(1));
        std::iter::successors(at(index.target(id).last), move |it| at(it.1)).map(|it| it.0)
    }

    /// The first parameter of a decoration of `id` itself.
    pub(crate) fn decoration_value(&self, id: Id, kind: Decoration) -> Option<u32> {
        if !self.marks(id).has(kind) {
            return None;
        }
        let found = self.decorations(id).find(|it| it.kind == kind && it.member.is_none())?;
        found.parameters.first().copied()
    }

    /// For each member of the struct `ty`, the first parameter of its decoration of one kind, or 0
    /// if that has none.
    pub(crate) fn member_values(&self, ty: Id, kind: Decoration) -> Vec<(Id, Option<u32>)> {
        let mut values: Vec<_> = each_id(self.ctx.def_operands(ty)).map(|it| (it, None)).collect();
        for decoration in self.decorations(ty).filter(|it| it.kind == kind) {
            if let Some(value) = decoration.member.and_then(|it| values.get_mut(it as usize)) {
                value.1 = Some(decoration.parameters.first().copied().unwrap_or_default());
            }
        }
        values
    }

    #[inline]
    pub(crate) fn is_block(&self, ty: Id) -> bool {
        self.marks(ty).has_any([Decoration::Block, Decoration::BufferBlock])
    }

    /// Gathers the decorations, before any type is checked.
    pub(crate) fn gather_marks(&mut self) {
        self.notes.marks = Index::new(self.ctx);
    }
}
