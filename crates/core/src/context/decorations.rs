//! The decoration manager: names and decorations, applied directly or through groups.

use crate::grammar::{self, Category, LinkageType, OperandKind};
use crate::{At, Decoration, Id, Inst, IrContext, Op, Section, words};
use smallvec::SmallVec;

/// One decoration of an id or of one of its members.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct AppliedDecoration<'a> {
    /// The `OpDecorate` or its kin. If it comes through a group, its target is the group.
    pub inst: Inst,
    /// The decorated id.
    pub target: Id,
    /// The decorated member, or `None` for the id itself.
    pub member: Option<u32>,
    /// Which decoration it is.
    pub kind: Decoration,
    /// Its extra operands.
    pub parameters: &'a [u32],
    /// The group that it comes through, if any.
    pub group: Option<Id>,
}

impl<'a> AppliedDecoration<'a> {
    /// Whether both say the same, whatever they decorate and however they are applied.
    pub fn same_ignoring_target(&self, other: &AppliedDecoration<'_>) -> bool {
        self.content() == other.content()
    }

    /// Whether both say the same about the same id.
    pub fn same(&self, other: &AppliedDecoration<'_>) -> bool {
        self.target == other.target && self.same_ignoring_target(other)
    }

    /// The member, kind and parameters: all that it says, as a key to sort or hash.
    #[doc(hidden)]
    pub fn content(&self) -> (Option<u32>, Decoration, &'a [u32]) {
        (self.member, self.kind, self.parameters)
    }
}

/// A decoration that does not borrow the context.
type Owned = (Option<u32>, Decoration, SmallVec<[u32; 2]>);

fn to_owned(decoration: AppliedDecoration<'_>) -> Owned {
    (decoration.member, decoration.kind, decoration.parameters.into())
}

impl IrContext {
    /// `inst` as a decoration, if it is an `OpDecorate` or one of its member, id and string forms.
    #[inline]
    pub fn as_decoration(&self, inst: Inst) -> Option<AppliedDecoration<'_>> {
        let (target, member, kind, parameters) = match (self.op(inst), self.operands(inst)) {
            (Op::Decorate | Op::DecorateId | Op::DecorateString, [target, kind, rest @ ..]) => {
                (target, None, kind, rest)
            }
            (
                Op::MemberDecorate | Op::MemberDecorateIdEXT | Op::MemberDecorateString,
                [target, member, kind, rest @ ..],
            ) => (target, Some(*member), kind, rest),
            _ => return None,
        };
        let (target, kind) = (Id::new(*target), Decoration(*kind));
        Some(AppliedDecoration { inst, target, member, kind, parameters, group: None })
    }

    /// The decorations of `id` and of its members, direct and through groups.
    #[inline]
    pub fn decorations(&self, id: Id) -> impl Iterator<Item = AppliedDecoration<'_>> {
        let mut annotations = self.annotations(id).iter();
        let mut from_group = Vec::new().into_iter();
        std::iter::from_fn(move || {
            loop {
                if let Some(decoration) = from_group.next() {
                    return Some(decoration);
                }
                let inst = *annotations.next()?;
                if matches!(self.op(inst), Op::Name | Op::MemberName) {
                    continue;
                } else if self.applies_group(inst) {
                    from_group = self.group_decorations(inst, id).into_iter();
                } else if let Some(decoration) = self.as_decoration(inst) {
                    return Some(decoration);
                }
            }
        })
    }

    #[inline]
    fn applies_group(&self, inst: Inst) -> bool {
        matches!(self.op(inst), Op::GroupDecorate | Op::GroupMemberDecorate)
    }

    #[cold]
    fn group_decorations(&self, application: Inst, target: Id) -> Vec<AppliedDecoration<'_>> {
        let group = self.id_at(application, 0);
        let mut found = Vec::new();
        let has_members = self.op(application) == Op::GroupMemberDecorate;
        for &entry in self.group_entries(application, target) {
            let member = has_members.then(|| self.operands(application)[entry as usize + 1]);
            for direct in
                self.annotations(group).iter().filter_map(|inst| self.as_decoration(*inst))
            {
                let member = member.or(direct.member);
                found.push(AppliedDecoration { target, member, group: Some(group), ..direct });
            }
        }
        found
    }

    /// [`IrContext::decorations`] without `LinkageAttributes`.
    pub fn decorations_without_linkage(
        &self,
        id: Id,
    ) -> impl Iterator<Item = AppliedDecoration<'_>> {
        self.decorations(id).filter(|it| it.kind != Decoration::LinkageAttributes)
    }

    /// The decorations of one kind on `id` and on its members.
    pub fn decorations_of_kind(
        &self,
        id: Id,
        kind: impl Into<Decoration>,
    ) -> impl Iterator<Item = AppliedDecoration<'_>> {
        let kind = kind.into();
        self.decorations(id).filter(move |it| it.kind == kind)
    }

    /// Whether `id` or one of its members has any decoration.
    #[inline(always)]
    pub fn is_decorated(&self, id: Id) -> bool {
        !self.annotations(id).is_empty() && self.has_more_than_names(id)
    }

    #[inline(never)]
    fn has_more_than_names(&self, id: Id) -> bool {
        self.decorations(id).next().is_some()
    }

    /// Whether `id` itself has a decoration of this kind.
    #[inline]
    pub fn has_decoration(&self, id: Id, kind: impl Into<Decoration>) -> bool {
        !self.annotations(id).is_empty()
            && self.decorations_of_kind(id, kind).any(|it| it.member.is_none())
    }

    /// The first parameter of a decoration of `id` itself, such as its `Binding`.
    pub fn decoration_value(&self, id: Id, kind: impl Into<Decoration>) -> Option<u32> {
        self.decorations_of_kind(id, kind)
            .find(|it| it.member.is_none())?
            .parameters
            .first()
            .copied()
    }

    /// The parameters of a decoration of one member of the struct `id`, if it has one of this kind.
    pub fn member_decoration(
        &self,
        id: Id,
        member: u32,
        kind: impl Into<Decoration>,
    ) -> Option<&[u32]> {
        self.decorations_of_kind(id, kind)
            .find(|it| it.member == Some(member))
            .map(|it| it.parameters)
    }

    /// Whether other modules can link to `id`.
    pub fn is_exported(&self, id: Id) -> bool {
        self.decorations_of_kind(id, Decoration::LinkageAttributes)
            .any(|it| it.parameters.last() != Some(&LinkageType::Import.0))
    }

    /// What the decorations of `id` say, linkage aside, sorted and without repeats.
    #[doc(hidden)]
    pub fn decoration_set(&self, id: Id) -> Vec<(Option<u32>, Decoration, &[u32])> {
        let mut set: Vec<_> = self.decorations_without_linkage(id).map(|it| it.content()).collect();
        set.sort_unstable();
        set.dedup();
        set
    }

    /// Whether two ids have the same decorations, in any order and linkage aside.
    #[inline]
    pub fn have_same_decorations(&self, first: Id, second: Id) -> bool {
        (!self.is_decorated(first) && !self.is_decorated(second))
            || self.decoration_set(first) == self.decoration_set(second)
    }

    /// Whether `larger` has every decoration of `smaller`, linkage aside.
    pub fn has_subset_of_decorations(&self, smaller: Id, larger: Id) -> bool {
        let larger = self.decoration_set(larger);
        self.decorations_without_linkage(smaller)
            .all(|it| larger.binary_search(&it.content()).is_ok())
    }

    /// Decorates `target`, unless it has that very decoration.
    pub fn decorate(&mut self, target: Id, kind: impl Into<Decoration>, parameters: &[u32]) {
        self.add_decorations(target, vec![(None, kind.into(), parameters.into())]);
    }

    /// Decorates a member of the struct `target`, unless it has that very decoration.
    pub fn decorate_member(
        &mut self,
        target: Id,
        member: u32,
        kind: impl Into<Decoration>,
        parameters: &[u32],
    ) {
        self.add_decorations(target, vec![(Some(member), kind.into(), parameters.into())]);
    }

    /// Gives `to` those decorations of `from` that `wanted` accepts and `to` lacks. What `from` has
    /// through a group, `to` gets directly.
    #[inline]
    pub fn clone_decorations(
        &mut self,
        from: Id,
        to: Id,
        wanted: impl Fn(&AppliedDecoration<'_>) -> bool,
    ) {
        if !self.annotations(from).is_empty() {
            let cloned = self.decorations(from).filter(wanted).map(to_owned).collect();
            self.add_decorations(to, cloned);
        }
    }

    fn add_decorations(&mut self, target: Id, mut decorations: Vec<Owned>) {
        decorations.retain(|(member, kind, parameters)| {
            !self.decorations(target).any(|it| it.content() == (*member, *kind, &parameters[..]))
        });
        for (member, kind, parameters) in decorations {
            let first = kind.info().and_then(|info| info.operands().first()).map(|it| it.kind);
            let takes_ids = first.is_some_and(|it| it.category() == Category::Id);
            // Linkage starts with a string, but is older than `OpDecorateString`.
            let takes_strings =
                first == Some(OperandKind::LiteralString) && kind != Decoration::LinkageAttributes;
            let op = match member {
                None if takes_ids => Op::DecorateId,
                None if takes_strings && self.has_string_decorations() => Op::DecorateString,
                None => Op::Decorate,
                Some(_) if takes_ids => Op::MemberDecorateIdEXT,
                Some(_) if takes_strings && self.has_string_decorations() => {
                    Op::MemberDecorateString
                }
                Some(_) => Op::MemberDecorate,
            };
            let operands =
                [target.get()].into_iter().chain(member).chain([kind.0]).chain(parameters);
            self.insert(At::Section(Section::Annotations), op, operands);
        }
    }

    fn has_string_decorations(&self) -> bool {
        self.version() >= crate::Version::new(1, 4)
            || self.has_extension("SPV_GOOGLE_decorate_string")
            || self.has_extension("SPV_GOOGLE_hlsl_functionality1")
    }

    /// Removes those decorations of `id` and its members that `unwanted` accepts.
    ///
    /// If one comes through a group, `id` leaves the group and gets the group's other decorations
    /// directly. A group that loses its last decoration or its last target is removed.
    pub fn remove_decorations(
        &mut self,
        id: Id,
        unwanted: impl Fn(&AppliedDecoration<'_>) -> bool,
    ) {
        let mut removed_any = false;
        for inst in self.annotations(id).to_vec().into_iter().rev() {
            if self.is_alive(inst) && self.applies_group(inst) {
                let (gone, kept): (Vec<_>, Vec<_>) =
                    self.group_decorations(inst, id).into_iter().partition(&unwanted);
                if !gone.is_empty() || kept.is_empty() {
                    let kept = kept.into_iter().map(to_owned).collect();
                    self.leave_group(inst, id);
                    self.add_decorations(id, kept);
                }
            } else if self.as_decoration(inst).is_some_and(|it| unwanted(&it)) {
                self.kill_inst(inst);
                removed_any = true;
            }
        }
        if removed_any && self.def_op(id) == Op::DecorationGroup && !self.is_decorated(id) {
            self.kill_def(id);
        }
    }

    /// A long list of targets is cut up on the way, so that the others can leave it cheaply.
    fn leave_group(&mut self, application: Inst, target: Id) {
        const MAX_TARGETS: usize = 32;
        let (op, group) = (self.op(application), self.id_at(application, 0));
        let entry_words = if op == Op::GroupDecorate { 1 } else { 2 };
        let entries = self.operands(application)[1..].chunks(entry_words);
        let others: Vec<u32> =
            entries.filter(|entry| entry[0] != target.get()).flatten().copied().collect();
        let mut lists = (others.chunks(MAX_TARGETS * entry_words))
            .map(|list| [group.get()].into_iter().chain(list.iter().copied()));
        if let Some(last) = lists.next_back() {
            lists.for_each(|list| _ = self.insert(At::Before(application), op, list));
            return self.rewrite(application, op, last);
        }
        self.kill_inst(application);
        if self.def_op(group) == Op::DecorationGroup && self.is_unused(group) {
            self.kill_def(group);
        }
    }

    /// Removes every name and decoration of `id`.
    pub(super) fn kill_annotations(&mut self, id: Id) {
        while let Some(&inst) = self.annotations(id).last() {
            if self.applies_group(inst) {
                self.leave_group(inst, id);
            } else {
                self.kill_inst(inst);
            }
        }
    }

    /// Removes the instructions that apply `group`, which was just killed.
    pub(super) fn kill_group_applications(&mut self, group: Id) {
        for inst in self.users(group) {
            if self.applies_group(inst) {
                self.kill_inst(inst);
            }
        }
    }

    /// The `OpName` of `id`.
    pub fn name(&self, id: Id) -> Option<String> {
        let name = self.annotations(id).iter().find(|inst| self.op(**inst) == Op::Name)?;
        Some(self.string_at(*name, 1))
    }

    /// The `OpMemberName` of a member of the struct `id`.
    pub fn member_name(&self, id: Id, member: u32) -> Option<String> {
        let names_member =
            |inst: &&Inst| self.op(**inst) == Op::MemberName && self.operands(**inst)[1] == member;
        Some(self.string_at(*self.annotations(id).iter().find(names_member)?, 2))
    }

    /// Gives `id` the `OpName` `name`, in place of any that it has.
    pub fn set_name(&mut self, id: Id, name: &str) {
        let operands = words![id].into_iter().chain(grammar::encode_string(name));
        match self.annotations(id).iter().copied().find(|inst| self.op(*inst) == Op::Name) {
            Some(inst) => self.rewrite(inst, Op::Name, operands),
            None => _ = self.insert(At::Section(Section::Names), Op::Name, operands),
        }
    }
}
