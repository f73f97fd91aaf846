//! The diff as text.

use crate::Diff;
use crate::lines::{Line, Part};
use spirv_opt_core::print::{IdNames, InstDisplay, RawIds};
use spirv_opt_core::{Id, Op};
use spirv_opt_text::{FriendlyNames, header_lines};
use std::fmt::Display;
use std::ops::Range;

const RED: &str = "\x1b[31m";
const GREEN: &str = "\x1b[32m";
const CYAN: &str = "\x1b[36m";
const RESET: &str = "\x1b[0m";

/// How a [`Diff`] is written. The default is the format of spirv-diff.
#[derive(Clone, Debug)]
#[must_use]
pub struct Style {
    color: bool,
    indent: bool,
    header: bool,
    friendly_names: bool,
    context: Option<usize>,
}

impl Default for Style {
    fn default() -> Self {
        Self { color: false, indent: true, header: true, friendly_names: false, context: None }
    }
}

impl Style {
    /// The whole source, indented, with its header, numeric ids and no color.
    pub fn new() -> Self {
        Self::default()
    }

    /// Whether to color the changes for a terminal.
    pub fn color(self, color: bool) -> Self {
        Self { color, ..self }
    }

    /// Whether to align the opcodes.
    pub fn indent(self, indent: bool) -> Self {
        Self { indent, ..self }
    }

    /// Whether to start with the headers, as comments.
    pub fn header(self, header: bool) -> Self {
        Self { header, ..self }
    }

    /// Whether to spell ids as names, such as `%color` and `%v4float`.
    pub fn friendly_names(self, friendly_names: bool) -> Self {
        Self { friendly_names, ..self }
    }

    /// Shows only the changes and `instructions` around each, in hunks headed by their function.
    pub fn context(self, instructions: usize) -> Self {
        Self { context: Some(instructions), ..self }
    }

    /// Appends `text` with `mark` before each of its lines, since a string may hold several.
    fn push(&self, out: &mut String, mark: char, text: &str) {
        let color = match mark {
            '-' if self.color => RED,
            '+' if self.color => GREEN,
            '@' if self.color => CYAN,
            _ => "",
        };
        for line in text.split('\n') {
            out.push_str(color);
            out.push(mark);
            // A bare carriage return would let a string overwrite its line in a terminal.
            let (line, end) = line.strip_suffix('\r').map_or((line, "\n"), |it| (it, "\r\n"));
            match line.contains('\r') {
                true => out.push_str(&line.replace('\r', "\\r")),
                false => out.push_str(line),
            }
            out.push_str(if color.is_empty() { "" } else { RESET });
            out.push_str(end);
        }
    }
}

impl Diff<'_> {
    /// The disassembly of the source, with `-` before what is gone and `+` before what is new.
    pub fn render(&self, style: &Style) -> String {
        let names: &dyn IdNames = if style.friendly_names { &self.names() } else { &RawIds };
        let (mut out, mut text) = (String::new(), String::new());
        if style.header {
            self.push_header(style, &mut out);
        }
        for part in &self.parts {
            let hunks = style.context.map(|context| hunks(&part.lines, context));
            for hunk in hunks.unwrap_or_else(|| std::iter::once(0..part.lines.len()).collect()) {
                if style.context.is_some() {
                    style.push(&mut out, '@', &format!("@ {} @@", self.title(part)));
                }
                for line in &part.lines[hunk] {
                    let (mark, ctx, inst) = match *line {
                        Line::Same(inst) => (' ', &*self.src, inst),
                        Line::Removed(inst) => ('-', &*self.src, inst),
                        Line::Added(inst) => ('+', &self.dst, inst),
                    };
                    text.clear();
                    InstDisplay::new(ctx, inst)
                        .names(names)
                        .indent(style.indent)
                        .push_to(&mut text);
                    style.push(&mut out, mark, &text);
                }
            }
        }
        out
    }

    fn push_header(&self, style: &Style, out: &mut String) {
        let [magic, version, generator, bound, schema] = self.dst.header();
        let renumbered = [magic, version, generator, bound.max(self.src.id_bound()), schema];
        let [src, dst] = [self.src.header(), renumbered].map(header_lines);
        if style.context.is_some() {
            if src == dst {
                return;
            }
            style.push(out, '@', "@ header @@");
        }
        for (src, dst) in src.iter().zip(&dst) {
            if src != dst {
                style.push(out, '-', src);
                style.push(out, '+', dst);
            } else if style.context.is_none() {
                style.push(out, ' ', src);
            }
        }
    }

    /// A line for each function that changed and one for the total, with the instructions removed
    /// and added. Above them is one for the version, if that changed.
    pub fn stat(&self) -> String {
        fn row<T: Display>(removed: T, added: T, title: &str) -> String {
            format!("{:>8} {:>8}  {title}\n", format!("-{removed}"), format!("+{added}"))
        }
        let (from, to) = (self.src.version(), self.dst.version());
        let version = (from != to).then(|| row(from, to, "version"));
        let changed = self.parts.iter().filter(|part| part.removed() + part.added() > 0);
        let rows = changed.map(|part| row(part.removed(), part.added(), &self.title(part)));
        let total = row(self.removed(), self.added(), "total");
        version.into_iter().chain(rows).chain([total]).collect()
    }

    /// [`Diff::matches`] as a table, with the opcode that defines each id in the source.
    #[doc(hidden)]
    pub fn id_map(&self) -> String {
        let row = |(src, dst): &(Id, Id)| {
            let op =
                self.src.def(*src).map_or("undefined".into(), |it| self.src.op(it).to_string());
            format!(
                "{:>4} -> {:>4} [{}]\n",
                src.get(),
                dst.get(),
                op.strip_prefix("Op").unwrap_or(&op)
            )
        };
        std::iter::once(" Src ->  Dst\n".to_owned()).chain(self.matches.iter().map(row)).collect()
    }

    fn title(&self, part: &Part) -> String {
        const MAX_NAME_LENGTH: usize = 200;
        let Some(function) = part.function else { return "module scope".to_owned() };
        match self.src.name(function).or_else(|| self.dst.name(function)) {
            Some(name) => {
                let name: String = name.chars().take(MAX_NAME_LENGTH).collect();
                format!("function {function} {}", name.escape_debug())
            }
            None => format!("function {function}"),
        }
    }

    /// One name for each id of both modules. A name made from a value that changed, like
    /// `%int_3`, would be wrong on one side, so that id keeps its number.
    fn names(&self) -> FriendlyNames {
        let sides = [&*self.src, &self.dst];
        let [src, dst] = sides.map(FriendlyNames::new);
        let mut names = FriendlyNames::default();
        let defined = sides.iter().flat_map(|ctx| ctx.instructions().map(|inst| ctx.result(inst)));
        for id in defined.filter_map(Id::some) {
            let is_derived = |op: Op| op.is_type() || op.is_constant();
            let is_misleading = is_derived(self.src.def_op(id))
                && self.dst.def(id).is_some()
                && src.get(id) != dst.get(id)
                && self.src.name(id).is_none();
            if let Some(name) = src.get(id).or(dst.get(id)).filter(|_| !is_misleading) {
                names.suggest(id, name);
            }
        }
        names
    }
}

/// The ranges of `lines` that hold a change or are within `context` lines of one.
fn hunks(lines: &[Line], context: usize) -> Vec<Range<usize>> {
    let mut hunks: Vec<Range<usize>> = Vec::new();
    for index in (0..lines.len()).filter(|index| !matches!(lines[*index], Line::Same(_))) {
        let start = index.saturating_sub(context);
        let end = lines.len().min(context.saturating_add(index + 1));
        match hunks.last_mut() {
            Some(last) if start <= last.end => last.end = end,
            _ => hunks.push(start..end),
        }
    }
    hunks
}
