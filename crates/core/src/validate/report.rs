//! From a broken rule to an error that shows where it is.

use crate::{DebugOp, Error, ErrorKind, Id, Inst, IrContext, Op};
use std::fmt::{self, Write};

pub(super) type Check<T = ()> = Result<T, Fault>;

/// A broken rule, and the instruction that breaks it. Boxed, so that a [`Check`] fits a register.
pub(super) struct Fault(Box<(String, Option<Inst>)>);

impl Fault {
    #[cold]
    #[inline(never)]
    pub(super) fn new(message: fmt::Arguments<'_>) -> Self {
        Self(Box::new((message.to_string(), None)))
    }

    /// Blames `inst`, unless another is blamed already.
    #[cold]
    pub(super) fn at(mut self, inst: Inst) -> Self {
        self.0.1.get_or_insert(inst);
        self
    }

    #[cold]
    pub(super) fn into_error(self, ctx: &IrContext) -> Error {
        let (mut message, Some(inst)) = *self.0 else {
            return Error::new(ErrorKind::Invalid, self.0.0);
        };
        _ = write!(message, "\n  {}", ctx.display(inst));
        if let Some(function) = ctx.function_of(inst) {
            _ = write!(message, "\n  in function {function}");
            if let Some(name) = ctx.name(function) {
                _ = write!(message, " ({})", name.escape_debug());
            }
        }
        if let Some((file, line)) = source_line(ctx, inst) {
            _ = write!(message, "\n  at {}:{line}", file.escape_debug());
        }
        Error::new(ErrorKind::Invalid, message).at_word(ctx.word_offset(inst))
    }
}

/// The file and line that `inst` comes from, whether the markers are attached or in the lists.
fn source_line(ctx: &IrContext, inst: Inst) -> Option<(String, u32)> {
    let is_line_marker = |it: &Inst| {
        matches!(ctx.op(*it), Op::Line | Op::NoLine)
            || matches!(ctx.debug_op(*it), Some(DebugOp::Line | DebugOp::NoLine))
    };
    let mut earlier = std::iter::successors(ctx.prev(inst), |it| ctx.prev(*it));
    let marker = ctx.location(inst).line.or_else(|| earlier.find(is_line_marker))?;
    let (file, line) = match ctx.ext_inst(marker) {
        Some(debug_line) => {
            let [source, line] = super::ids_of(debug_line.arguments);
            let [file] = super::ids_of(ctx.ext_inst(ctx.def(source)?)?.arguments);
            (file, ctx.constant_u32(line)?)
        }
        None => {
            let &[file, line, _column] = ctx.operands(marker) else { return None };
            (Id::new(file), line)
        }
    };
    Some((ctx.string_at(ctx.def_if(file, Op::String)?, 0), line))
}
