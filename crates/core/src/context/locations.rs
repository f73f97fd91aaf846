//! Source lines and scopes as a property of each instruction.
//!
//! In the binary, a marker (`OpLine`, `DebugLine`, `DebugScope`, or an opposite) applies to the
//! instructions after it in its block. While passes run, the markers are *attached*: they leave the
//! instruction lists, and each instruction refers to those that applied to it. They stay alive, so
//! what they use stays used. Afterwards they are *emitted* again wherever the location changes.

use crate::ir::Place;
use crate::{At, DebugOp, Id, Inst, IrContext, Op, Section, words};
use std::borrow::Cow;

/// Where in the source an instruction comes from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Location {
    /// The `OpLine` or `DebugLine`.
    pub line: Option<Inst>,
    /// The `DebugScope`.
    pub scope: Option<Inst>,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Attached {
    by_inst: Vec<Location>,
    /// Each marker of the input and where it stood, to put it back if nothing is edited.
    origins: Vec<(Inst, Place)>,
    made: Vec<Inst>,
    revision: u64,
}

impl IrContext {
    /// The location of `inst`. It is empty outside of a pass, and in a pass that
    /// [sees the markers](crate::Pass::sees_location_markers).
    #[inline]
    pub fn location(&self, inst: Inst) -> Location {
        self.locations
            .as_ref()
            .and_then(|it| it.by_inst.get(inst.index()))
            .copied()
            .unwrap_or_default()
    }

    /// Gives `inst` the location of another instruction.
    #[inline]
    pub fn set_location(&mut self, inst: Inst, location: Location) {
        if self.locations.is_some()
            && location != self.location(inst)
            && let Some(attached) = &mut self.locations
        {
            if attached.by_inst.len() <= inst.index() {
                attached.by_inst.resize(inst.index() + 64, Location::default());
            }
            attached.by_inst[inst.index()] = location;
            self.revision += 1;
        }
    }

    /// `location` in a scope like its own, but inlined at the `DebugInlinedAt` `inlined_at`.
    #[doc(hidden)]
    pub fn inlined_location(&mut self, location: Location, inlined_at: Id) -> Location {
        let Some(scope) = location.scope else { return location };
        let [import, number, lexical_scope] = self.ids(scope);
        let (void, result) = (self.result_type(scope), self.fresh_id());
        let at = At::Section(Section::Functions);
        let marker =
            self.define(at, Op::ExtInst, void, result, [import, number, lexical_scope, inlined_at]);
        self.module.unlink(marker);
        if let Some(attached) = &mut self.locations {
            attached.made.push(marker);
        }
        Location { scope: Some(marker), ..location }
    }

    /// Whether `inst` sets or ends a line or scope.
    #[inline]
    #[doc(hidden)]
    pub fn is_location_marker(&self, inst: Inst) -> bool {
        self.after_marker(Location::default(), inst).is_some()
    }

    /// What `current` becomes after `inst`, if that is a marker.
    #[inline]
    fn after_marker(&self, current: Location, inst: Inst) -> Option<Location> {
        Some(match (self.op(inst), self.debug_op(inst)) {
            (Op::Line, _) | (_, Some(DebugOp::Line)) => Location { line: Some(inst), ..current },
            (Op::NoLine, _) | (_, Some(DebugOp::NoLine)) => Location { line: None, ..current },
            (_, Some(DebugOp::Scope)) => Location { scope: Some(inst), ..current },
            (_, Some(DebugOp::NoScope)) => Location { scope: None, ..current },
            _ => return None,
        })
    }

    /// The module with its markers among the instructions, as in the binary. That takes a copy
    /// only while passes run.
    #[doc(hidden)]
    pub fn with_location_markers(&self) -> Cow<'_, IrContext> {
        let mut explicit = Cow::Borrowed(self);
        if self.has_attached_locations() {
            explicit.to_mut().emit_locations();
        }
        explicit
    }

    /// Whether any instruction may have a [`IrContext::location`].
    #[doc(hidden)]
    pub fn has_attached_locations(&self) -> bool {
        self.locations.is_some()
    }

    pub(crate) fn attach_locations(&mut self) {
        if self.locations.is_some()
            || !(self.module.may_have_lines || self.module.may_have_debug_info)
        {
            return;
        }
        let mut attached = Attached { revision: self.revision, ..Attached::default() };
        attached.by_inst.resize(self.inst_limit(), Location::default());
        let mut current = Location::default();
        for inst in self.instructions() {
            let node = self.module.node(inst);
            if let (Some(after), Some(parent)) = (self.after_marker(current, inst), node.parent) {
                attached.origins.push((inst, Place { parent, next: node.next }));
                current = after;
                continue;
            }
            attached.by_inst[inst.index()] = current;
            if node.op.is_terminator() || node.op == Op::FunctionEnd {
                current = Location::default();
            }
        }
        attached.origins.iter().for_each(|(marker, _)| self.module.unlink(*marker));
        self.invalidate(
            crate::Analyses::CFG | crate::Analyses::DOMINATORS | crate::Analyses::STRUCTURE,
        );
        self.locations = Some(attached);
    }

    pub(crate) fn emit_locations(&mut self) {
        let Some(attached) = self.locations.take() else { return };
        if attached.revision == self.revision {
            for (marker, place) in attached.origins.into_iter().rev() {
                self.module.link(marker, place);
            }
            return;
        }
        let location = |inst: Inst| attached.by_inst.get(inst.index()).copied().unwrap_or_default();
        let mut current = Location::default();
        for inst in self.instructions().collect::<Vec<_>>() {
            let op = self.op(inst);
            let follows_merge = || self.prev(inst).is_some_and(|prev| self.op(prev).is_merge());
            let takes_markers = match op {
                Op::Label | Op::FunctionParameter | Op::FunctionEnd => false,
                _ if op.is_terminator() => !follows_merge(),
                _ => op == Op::Function || self.is_global(inst) || self.block_of(inst).is_some(),
            };
            if takes_markers {
                // Nothing may come between a merge instruction and its branch.
                let wanted =
                    location(if op.is_merge() { self.next(inst).unwrap_or(inst) } else { inst });
                let takes_extended =
                    self.block_of(inst).is_some() && op != Op::Phi && !op.is_variable();
                self.emit_marker(inst, &mut current.scope, wanted.scope, takes_extended);
                // A debugger stops at code, not at what describes a variable.
                if self.debug_op(inst).is_none() {
                    self.emit_marker(inst, &mut current.line, wanted.line, takes_extended);
                }
            }
            if op.is_terminator() || op == Op::FunctionEnd {
                current = Location::default();
            }
        }
        for marker in attached.origins.into_iter().map(|(marker, _)| marker).chain(attached.made) {
            if self.module.node(marker).parent.is_none() {
                self.kill_inst(marker);
            }
        }
    }

    /// Puts a marker before `inst` that changes the line or scope from `current` to `wanted`.
    fn emit_marker(
        &mut self,
        inst: Inst,
        current: &mut Option<Inst>,
        wanted: Option<Inst>,
        takes_extended: bool,
    ) {
        let is_intact = |marker: &Inst| {
            self.is_alive(*marker) && self.id_operands(*marker).all(|id| self.def(id).is_some())
        };
        let wanted = wanted.filter(is_intact);
        let words = |marker: Option<Inst>| marker.map(|marker| self.operands(marker));
        let Some(model) = wanted.or(*current) else { return };
        if words(wanted) == words(*current) || (self.op(model).is_ext_inst() && !takes_extended) {
            return;
        }
        let at = At::Before(inst);
        match (wanted, self.debug_op(model)) {
            (Some(marker), _) if self.module.node(marker).parent.is_none() => {
                self.move_inst(marker, at)
            }
            (Some(marker), _) => {
                let old = self.result(marker);
                let new = if old == Id::NONE { old } else { self.fresh_id() };
                self.copy_inst(marker, at, |id| if id == old { new } else { id });
            }
            (None, None) => _ = self.insert(at, Op::NoLine, [0u32; 0]),
            (None, Some(op)) => {
                let opposite =
                    if op == DebugOp::Scope { DebugOp::NoScope } else { DebugOp::NoLine };
                self.emit(
                    at,
                    Op::ExtInst,
                    self.result_type(model),
                    words![self.id_at(model, 0), opposite],
                );
            }
        }
        *current = wanted;
    }
}
