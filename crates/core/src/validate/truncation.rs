//! Recognizes a file that was cut off between two instructions.
//!
//! The format has no length and no end mark, so the sweep sees only what follows from the loss, such
//! as an id that is never defined.

use super::Violation;
use crate::binary::HEADER_WORDS;
use crate::operand::TARGET;
use crate::{Error, ErrorKind, Id, IrContext, Op, Section};

/// The violation to report first, if the invalid module `ctx` lacks its end.
#[cold]
pub(super) fn violation(ctx: &IrContext) -> Option<Violation> {
    let last_function = ctx.functions().last();
    let is_open = |function| ctx.insts(function).all(|inst| ctx.op(inst) != Op::FunctionEnd);
    let ends_by = |last| ctx.instructions().all(|inst| Section::of(ctx.op(inst)) <= last);
    let message = if last_function.is_some_and(is_open) {
        "the module is cut off before the OpFunctionEnd of its last function".to_owned()
    } else if ends_by(Section::Imports) {
        "the module is cut off before its OpMemoryModel".to_owned()
    } else if ends_by(Section::MemoryModel) && ctx.id_limit() < ctx.id_bound() {
        "the module is cut off after its OpMemoryModel".to_owned()
    } else {
        format!("the module seems to be cut off: it ends without defining {}", awaited(ctx)?)
    };
    let end = HEADER_WORDS + ctx.instructions().map(|inst| ctx.word_count(inst)).sum::<usize>();
    Some(Violation::of_error(&Error::new(ErrorKind::Malformed, message).at_word(end)))
}

/// An id that is referred to ahead of a definition that never comes, if that is likely no mere slip.
fn awaited(ctx: &IrContext) -> Option<Id> {
    // A misspelled name in assembly leaves one id unused, besides 0.
    let lacks_several = ctx.id_count() + 2 < ctx.id_bound() as usize;
    let has_code = ctx.functions().next().is_some();
    let lacks_highest = ctx.id_limit() < ctx.id_bound();
    ctx.instructions().find_map(|inst| {
        let id = match ctx.op(inst) {
            Op::EntryPoint if lacks_several || !has_code => ctx.id_operands(inst).next()?,
            Op::FunctionCall if lacks_several => ctx.callee(inst),
            Op::Name | Op::Decorate if lacks_several && (lacks_highest || !has_code) => {
                ctx.id_at(inst, TARGET)
            }
            _ => return None,
        };
        ctx.def(id).is_none().then_some(id)
    })
}
