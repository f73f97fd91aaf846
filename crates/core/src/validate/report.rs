//! From a failed check to a [`Violation`] that shows where it is.

use super::violation::Culprit;
use super::{Client, Violation, ViolationKind, ids_of};
use crate::binary::HEADER_WORDS;
use crate::{DebugOp, Id, Inst, IrContext, Op};
use rustc_hash::{FxHashMap, FxHashSet};
use std::fmt;
use std::panic::Location;

pub(crate) type Check<T = ()> = Result<T, Fault>;

/// A broken rule, and the instruction that breaks it. Boxed, so that a [`Check`] fits a register.
pub(crate) struct Fault(Box<Details>);

struct Details {
    message: String,
    check: &'static Location<'static>,
    inst: Option<Inst>,
    kind: Option<ViolationKind>,
    vuid: Option<String>,
    is_essential: bool,
}

impl Fault {
    #[cold]
    #[inline(never)]
    #[track_caller]
    pub(crate) fn new(message: fmt::Arguments<'_>) -> Self {
        Self::found_by(Location::caller(), message.to_string())
    }

    pub(crate) fn found_by(check: &'static Location<'static>, message: String) -> Self {
        let (inst, kind, vuid) = (None, None, None);
        Self(Box::new(Details { message, check, inst, kind, vuid, is_essential: true }))
    }

    /// Blames `inst`, unless another is blamed already.
    #[cold]
    pub(crate) fn at(mut self, inst: Inst) -> Self {
        self.0.inst.get_or_insert(inst);
        self
    }

    /// Says what the rule is about, where the opcode would mislead.
    #[cold]
    pub(crate) fn about(mut self, kind: ViolationKind) -> Self {
        self.0.kind.get_or_insert(kind);
        self
    }

    /// Names the rule by its whole VUID, or by the end of one for standalone SPIR-V. An empty name
    /// is none.
    #[cold]
    #[inline(never)]
    pub(crate) fn vuid(mut self, name: &str) -> Self {
        let prefix = if name.starts_with("VUID-") { "" } else { "VUID-StandaloneSpirv-" };
        self.0.vuid = (!name.is_empty()).then(|| format!("{prefix}{name}"));
        self
    }

    pub(crate) fn inessential(mut self) -> Self {
        self.0.is_essential = false;
        self
    }
}

/// Says what the rules of a check are about.
pub(crate) trait About {
    fn about(self, kind: ViolationKind) -> Self;
}

impl<T> About for Check<T> {
    #[inline(always)]
    fn about(self, kind: ViolationKind) -> Self {
        self.map_err(|fault| fault.about(kind))
    }
}

/// Checks that a `count` of `things` is not over its `limit`.
#[inline(always)]
#[track_caller]
pub(crate) fn within(count: usize, limit: u32, things: &str) -> Check {
    if count > limit as usize {
        let fault = Fault::new(format_args!("the limit is {limit} {things}"));
        return Err(fault.about(ViolationKind::Limit));
    }
    Ok(())
}

/// The violation for each fault, once, even if several entry points lead to it.
pub(super) fn describe(ctx: &IrContext, mut faults: Vec<Fault>, client: Client) -> Vec<Violation> {
    if faults.is_empty() {
        return Vec::new();
    }
    let mut seen = FxHashSet::default();
    faults.retain(|Fault(it)| seen.insert((it.inst, it.check, it.vuid.clone())));
    let places = places(ctx, faults.iter().filter_map(|it| it.0.inst).collect());
    let mut names = FxHashMap::default();
    let describe = |Fault(fault): Fault| {
        let place = fault.inst.and_then(|inst| places.get(&inst));
        let culprit = fault.inst.map(|inst| Culprit {
            inst,
            op: ctx.op(inst),
            text: ctx.display(inst).to_string(),
            function: ctx
                .function_of(inst)
                .map(|id| (id, names.entry(id).or_insert_with(|| ctx.name(id)).clone())),
            source_line: place.and_then(|it| source_line(ctx, it.marker?)),
        });
        let usual_kind = culprit.as_ref().map(|it| ViolationKind::of(it.op));
        Violation {
            kind: fault.kind.or(usual_kind).unwrap_or(ViolationKind::ModuleLayout),
            vuid: fault.vuid.filter(|_| client.is_vulkan()),
            message: fault.message,
            is_essential: fault.is_essential,
            check: fault.check,
            word_offset: place.map(|it| it.word_offset),
            culprit,
        }
    };
    faults.into_iter().map(describe).collect()
}

struct Place {
    word_offset: usize,
    /// The line marker that applies, whether the markers are attached or in the lists.
    marker: Option<Inst>,
}

/// Finds all of `wanted` in one walk, however many they are.
fn places(ctx: &IrContext, wanted: FxHashSet<Inst>) -> FxHashMap<Inst, Place> {
    let (mut places, mut word_offset, mut last_marker) = (FxHashMap::default(), HEADER_WORDS, None);
    for inst in ctx.instructions() {
        if wanted.contains(&inst) {
            let marker = ctx.location(inst).line.or(last_marker);
            places.insert(inst, Place { word_offset, marker });
        }
        word_offset += ctx.word_count(inst);
        let op = ctx.op(inst);
        if op == Op::Line || ctx.debug_op(inst) == Some(DebugOp::Line) {
            last_marker = Some(inst);
        } else if matches!(op, Op::NoLine | Op::FunctionEnd)
            || op.is_terminator()
            || ctx.debug_op(inst) == Some(DebugOp::NoLine)
        {
            last_marker = None;
        }
    }
    places
}

fn source_line(ctx: &IrContext, marker: Inst) -> Option<(String, u32)> {
    let (file, line) = match ctx.ext_inst(marker) {
        Some(debug_line) => {
            let [source, line] = ids_of(debug_line.arguments);
            let [file] = ids_of(ctx.ext_inst(ctx.def(source)?)?.arguments);
            (file, ctx.constant_u32(line)?)
        }
        None => {
            let &[file, line, _column] = ctx.operands(marker) else { return None };
            (Id::new(file), line)
        }
    };
    Some((ctx.string_at(ctx.def_if(file, Op::String)?, 0), line))
}
