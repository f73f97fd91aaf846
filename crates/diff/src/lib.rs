//! A semantic diff of SPIR-V modules: it matches ids by meaning, and shows only real changes, in
//! the ids of the source.
//!
//! This crate is internal to `spirv-opt-rs`, which exports the stable part of it.
//!
//! ```
//! use spirv_opt_core::IrContext;
//! use spirv_opt_diff::{Style, diff};
//! use spirv_opt_text::assemble;
//!
//! let src = IrContext::from_words(assemble("%1 = OpTypeInt 32 0")?)?;
//! let dst = IrContext::from_words(assemble("%9 = OpTypeInt 32 0  %4 = OpConstant %9 7")?)?;
//! let text = diff(&src, &dst).render(&Style::new().header(false).indent(false));
//! assert_eq!(text, " %1 = OpTypeInt 32 0\n+%2 = OpConstant %1 7\n");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod align;
mod key;
mod lines;
mod matching;
mod outline;
mod render;

pub use render::Style;

use lines::{Layout, Line, Part};
use outline::Outline;
use spirv_opt_core::{Id, IrContext};
use std::borrow::Cow;

/// What changes from `src` to `dst`, with the default options of [`Differ`].
pub fn diff<'a>(src: &'a IrContext, dst: &IrContext) -> Diff<'a> {
    Differ::new().diff(src, dst)
}

/// The options of matching. An ignored decoration is still shown when it changes.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Differ {
    ignore_set_binding: bool,
    ignore_location: bool,
}

impl Differ {
    /// A differ that uses every decoration to match variables.
    pub fn new() -> Self {
        Self::default()
    }

    /// Whether to match variables without their `DescriptorSet` and `Binding`.
    pub fn ignore_set_binding(self, ignore_set_binding: bool) -> Self {
        Self { ignore_set_binding, ..self }
    }

    /// Whether to match variables without their `Location`.
    pub fn ignore_location(self, ignore_location: bool) -> Self {
        Self { ignore_location, ..self }
    }

    /// What changes from `src` to `dst`. Neither has to be valid.
    pub fn diff<'a>(&self, src: &'a IrContext, dst: &IrContext) -> Diff<'a> {
        let src = src.with_location_markers();
        let mut dst = dst.with_location_markers().into_owned();
        let (src_outline, mut dst_outline) = (Outline::new(&src), Outline::new(&dst));
        let mut src_ids = matching::match_ids([(&src, &src_outline), (&dst, &dst_outline)], self);

        let all = src_ids.ids();
        let mut matches: Vec<_> = all.filter_map(|id| Some((src_ids[id].some()?, id))).collect();
        matches.sort_unstable();

        let mut fresh = src.id_limit()..;
        dst.renumber_ids(|id| {
            if src_ids[id] == Id::NONE {
                src_ids[id] = fresh.next().map_or(Id::NONE, Id::new);
            }
            src_ids[id]
        });
        dst_outline.functions.iter_mut().for_each(|function| function.id = src_ids[function.id]);
        let parts = Layout { src: &src, dst: &dst }.parts(&src_outline, &dst_outline);
        Diff { src, dst, matches, parts }
    }
}

/// The changes from a source module to a destination.
///
/// The order of functions, of blocks after the first, and of what is declared in each section
/// does not count as a change.
#[derive(Clone, Debug)]
pub struct Diff<'a> {
    src: Cow<'a, IrContext>,
    /// The destination, renumbered: a matched id as in the source, and a new one above them all.
    dst: IrContext,
    matches: Vec<(Id, Id)>,
    parts: Vec<Part>,
}

impl Diff<'_> {
    /// Whether both modules have the same version and instructions.
    pub fn is_empty(&self) -> bool {
        self.src.version() == self.dst.version() && self.removed() + self.added() == 0
    }

    /// How many instructions only the source has. One that changed counts as removed and added.
    pub fn removed(&self) -> usize {
        self.parts.iter().map(Part::removed).sum()
    }

    /// How many instructions only the destination has.
    pub fn added(&self) -> usize {
        self.parts.iter().map(Part::added).sum()
    }

    /// Each matched id of the source, in ascending order, with its id in the destination.
    pub fn matches(&self) -> &[(Id, Id)] {
        &self.matches
    }
}

impl Part {
    fn removed(&self) -> usize {
        self.lines.iter().filter(|line| matches!(line, Line::Removed(_))).count()
    }

    fn added(&self) -> usize {
        self.lines.iter().filter(|line| matches!(line, Line::Added(_))).count()
    }
}
