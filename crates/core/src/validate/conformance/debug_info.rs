//! The operands of debug info that no pass reads, and its lines and columns.

use super::wants::{INT, UINT32};
use crate::grammar::DebugBaseTypeAttributeEncoding;
use crate::validate::essential::debug_info as essential;
use crate::validate::{Check, Current, Sweep, each_id, ids_of};
use crate::{DebugOp, ExtInst, ExtSet, Id, Op};
use rustc_hash::FxHashMap;

/// The first version of the non-semantic set with long vectors and cooperative matrices.
const EXTENDED_TYPES: u32 = 101;

/// The length of each line of the sources that come with their text.
#[derive(Default)]
pub(crate) struct Sources {
    lines: FxHashMap<Id, Vec<u32>>,
    /// The source that a `DebugSourceContinued` continues.
    last: Id,
}

/// What an operand must be.
#[derive(Clone, Copy, Debug)]
enum Want {
    Anything,
    String,
    /// A literal, or a 32-bit unsigned constant that may be specialized.
    Number,
    Constant,
    /// A constant or `DebugInfoNone`.
    Size,
    Type,
    TypeOrVoid,
    /// The length of an array.
    Length,
    Debug(&'static [DebugOp]),
}

/// What the operands of `op` must be. The last repeats.
fn signature(op: DebugOp, set: ExtSet) -> &'static [Want] {
    use Want::{
        Anything as A, Constant, Debug, Length, Number as N, Size, String, Type, TypeOrVoid,
    };
    const COMPOSITE: Want = Debug(&[DebugOp::TypeComposite]);
    const SOURCE: Want = Debug(&[DebugOp::Source]);
    const BASIC: Want = Debug(&[DebugOp::TypeBasic]);
    const SIGNATURE: Want = Debug(&[DebugOp::TypeFunction]);
    const DECLARATION: Want = Debug(&[DebugOp::FunctionDeclaration]);
    const MEMBER: Want = Debug(&[DebugOp::TypeMember, DebugOp::Function, DebugOp::TypeInheritance]);
    const GENERIC: Want = Debug(&[DebugOp::TypeComposite, DebugOp::Function]);
    const PARAMETER: Want =
        Debug(&[DebugOp::TypeTemplateParameter, DebugOp::TypeTemplateTemplateParameter]);
    match (op, set == ExtSet::ShaderDebugInfo) {
        (DebugOp::TypeBasic, _) => &[A, Size, N],
        (DebugOp::TypePointer, _) => &[A, N],
        (DebugOp::TypeArray, _) => &[A, Length],
        (DebugOp::Typedef, _) => &[A, Type, A],
        (DebugOp::TypeFunction, _) => &[A, TypeOrVoid, Type],
        (DebugOp::TypeEnum, _) => &[A, Type, A, A, A, A, Constant, N, A],
        (DebugOp::TypeComposite, _) => &[A, A, A, A, A, A, A, Size, N, MEMBER],
        (DebugOp::TypeMember, true) => &[A, A, A, A, A, Constant, Constant, N, Constant],
        (DebugOp::TypeMember, false) => {
            &[A, A, A, A, A, COMPOSITE, Constant, Constant, N, Constant]
        }
        (DebugOp::TypeInheritance, false) => &[COMPOSITE, COMPOSITE, Constant, Constant, N],
        (DebugOp::TypeTemplateParameter, _) => &[String, Type, A, SOURCE, N],
        (DebugOp::TypeTemplate, _) => &[GENERIC, PARAMETER],
        (DebugOp::Function, true) => &[A, SIGNATURE, A, A, A, A, A, A, N, DECLARATION],
        (DebugOp::Function, false) => &[A, SIGNATURE, A, A, A, A, A, A, A, A, DECLARATION],
        (DebugOp::FunctionDeclaration, _) => &[A, SIGNATURE, A],
        (DebugOp::LexicalBlock, _) => &[A, A, A, A, String],
        (DebugOp::LocalVariable, _) => &[A, A, A, A, A, A, N],
        (DebugOp::GlobalVariable, _) => &[A, A, A, A, A, A, A, A, A, Debug(&[DebugOp::TypeMember])],
        (DebugOp::Operation, _) => &[N],
        (DebugOp::Expression, _) => &[Debug(&[DebugOp::Operation])],
        (DebugOp::BuildIdentifier, true) => &[String, N],
        (DebugOp::StoragePath, true) => &[String],
        (DebugOp::EntryPoint, true) => {
            &[Debug(&[DebugOp::Function]), Debug(&[DebugOp::CompilationUnit]), String]
        }
        (DebugOp::TypeVectorIdEXT | DebugOp::TypeCooperativeMatrixKHR, true) => &[BASIC, N],
        _ => &[A],
    }
}

/// Where the source stands among the operands of `op`, if a line and a column follow it.
fn source_position(op: DebugOp) -> Option<usize> {
    match op {
        DebugOp::LexicalBlock => Some(0),
        DebugOp::Typedef
        | DebugOp::TypeEnum
        | DebugOp::TypeComposite
        | DebugOp::TypeMember
        | DebugOp::GlobalVariable
        | DebugOp::LocalVariable
        | DebugOp::Function
        | DebugOp::FunctionDeclaration => Some(2),
        _ => None,
    }
}

impl<'a> Sweep<'a> {
    pub(crate) fn conform_debug_info(&mut self, it: &Current<'a>, extended: ExtInst<'a>) -> Check {
        let (op, arguments) = (DebugOp(extended.number), extended.arguments);
        let [first, second] = ids_of(arguments);
        require!(self.op_of(it.ty) == Op::TypeVoid, "the result type must be void");
        match op {
            DebugOp::Scope | DebugOp::NoScope | DebugOp::NoLine | DebugOp::Declare => return Ok(()),
            DebugOp::Line => return self.line_range(arguments),
            DebugOp::Value => {
                return each_id(arguments).skip(3).try_for_each(|index| {
                    let variables = [DebugOp::GlobalVariable, DebugOp::LocalVariable];
                    require!(
                        self.is_any_constant(index) || self.is_debug(index, &variables),
                        "the index {index} must be an integer constant or a debug variable"
                    );
                    Ok(())
                });
            }
            DebugOp::Source => {
                self.notes.sources.last = it.result;
                self.add_source_text(second);
            }
            DebugOp::SourceContinued => self.add_source_text(first),
            _ => {}
        }
        let wanted = signature(op, extended.set);
        let wanted = wanted.iter().chain(wanted.last().into_iter().cycle());
        for ((id, want), is_id) in
            each_id(arguments).zip(wanted).zip(&self.ctx.id_mask(it.inst)[2..])
        {
            require!(
                !is_id || self.is_as_wanted(it, id, *want),
                "{op} cannot take {id} where it wants: {want:?}"
            );
        }
        if extended.set == ExtSet::ShaderDebugInfo {
            for (id, want) in each_id(arguments).zip(essential::signature(op)) {
                require!(
                    !matches!(want, essential::Want::Number) || !self.shape(id).signed,
                    "{id} must be unsigned"
                );
            }
        }
        self.debug_type(it, extended)?;
        match source_position(op).and_then(|position| arguments.get(position..)) {
            Some(&[source, line, column, ..]) => {
                let is_literal = extended.set != ExtSet::ShaderDebugInfo;
                let number = |word| {
                    if is_literal { Some(word) } else { self.ctx.constant_u32(Id::new(word)) }
                };
                let [line, column] = [line, column].map(number);
                self.within_source(Id::new(source), line, column)
            }
            _ => Ok(()),
        }
    }

    fn debug_op_of(&self, id: Id) -> Option<DebugOp> {
        self.ctx.debug_op(self.ctx.def(id)?)
    }

    fn is_debug(&self, id: Id, ops: &[DebugOp]) -> bool {
        self.debug_op_of(id).is_some_and(|op| ops.contains(&op))
    }

    fn is_as_wanted(&self, it: &Current<'a>, id: Id, want: Want) -> bool {
        match want {
            Want::Anything => true,
            Want::String => self.op_of(id) == Op::String,
            Want::Number => self.is_any_constant(id) && self.value_fits(it, id, &UINT32),
            Want::Constant => self.is_any_constant(id),
            Want::Size => self.is_any_constant(id) || self.is_debug(id, &[DebugOp::InfoNone]),
            Want::Type => self.debug_op_of(id).is_some_and(|op| {
                op == DebugOp::InfoNone
                    || (DebugOp::TypeBasic..=DebugOp::TypeTemplateParameterPack).contains(&op)
                    || op >= DebugOp::TypeMatrix
            }),
            Want::TypeOrVoid => {
                self.op_of(id) == Op::TypeVoid || self.is_as_wanted(it, id, Want::Type)
            }
            Want::Length if self.is_any_constant(id) => {
                let allows_zero = self.ctx.is_shader_debug_info(it.inst);
                self.value_fits(it, id, &const { INT.bits(32 | 64) })
                    && (allows_zero || self.integer(id) != Some(0))
            }
            Want::Length => self.is_counter(id),
            Want::Debug(ops) => self.is_debug(id, ops),
        }
    }

    /// Whether `id` describes a variable of a 32- or 64-bit unsigned type.
    fn is_counter(&self, id: Id) -> bool {
        let [_, _, _, ty] = self.operands_of(id);
        let [_, _, _, size, encoding] = self.operands_of(ty);
        let is_shader = self.ctx.def(ty).is_some_and(|def| self.ctx.is_shader_debug_info(def));
        let encoding =
            if is_shader { self.ctx.constant_u32(encoding) } else { Some(encoding.get()) };
        self.is_debug(id, &[DebugOp::GlobalVariable, DebugOp::LocalVariable])
            && self.is_debug(ty, &[DebugOp::TypeBasic])
            && encoding == Some(DebugBaseTypeAttributeEncoding::Unsigned.0)
            && matches!(self.integer(size), Some(32 | 64))
    }

    /// The rules of the few types that a signature does not cover.
    fn debug_type(&self, it: &Current<'a>, extended: ExtInst<'a>) -> Check {
        let ([import], arguments) = (it.ids(), extended.arguments);
        let [_, second, _, _, _, _, size] = ids_of(arguments);
        let version = self.notes.set_versions.get(&import).copied().unwrap_or(u32::MAX);
        match DebugOp(extended.number) {
            DebugOp::TypeVector | DebugOp::TypeMatrix => {
                let is_literal = extended.set != ExtSet::ShaderDebugInfo;
                let count =
                    if is_literal { Some(second.get()) } else { self.ctx.constant_u32(second) };
                require!(count.is_none_or(|it| matches!(it, 1..=4)), "the count must be 1 to 4");
            }
            DebugOp::TypeEnum => {
                require!(
                    self.integer(size).is_some_and(|bits| bits > 0),
                    "the size must be a positive integer"
                );
                for &[value, name] in arguments.get(8..).unwrap_or_default().as_chunks().0 {
                    require!(
                        self.is_any_constant(Id::new(value))
                            && self.op_of(Id::new(name)) == Op::String,
                        "an enumerator is a constant and an OpString"
                    );
                }
            }
            DebugOp::TypeVectorIdEXT | DebugOp::TypeCooperativeMatrixKHR => {
                require!(
                    version >= EXTENDED_TYPES,
                    "this needs version {EXTENDED_TYPES} of the set"
                );
            }
            _ => {}
        }
        Ok(())
    }

    fn add_source_text(&mut self, text: Id) {
        // Slang gives an empty text for a file that it does not embed.
        let string = self.ctx.def_if(text, Op::String).filter(|it| self.ctx.operands(*it) != [0]);
        let Some(string) = string else { return };
        let lines = self.notes.sources.lines.entry(self.notes.sources.last).or_default();
        let mut length = lines.pop().unwrap_or_default();
        for word in self.ctx.operands(string) {
            let bytes = word.to_le_bytes();
            // Most words hold no control character.
            if word.wrapping_sub(0x0B0B_0B0B) & !word & 0x8080_8080 == 0 {
                length += 4;
                continue;
            }
            for byte in bytes.into_iter().take_while(|byte| *byte != 0) {
                match byte {
                    b'\n' => lines.push(std::mem::take(&mut length)),
                    _ => length += 1,
                }
            }
        }
        lines.push(length);
    }

    fn line_range(&self, arguments: &[u32]) -> Check {
        let [source, numbers @ ..] = ids_of::<5>(arguments);
        // The essential rules have seen to it that each is an `OpConstant`.
        let [first_line, last_line, first_column, last_column] =
            numbers.map(|id| self.ctx.def_operands(id).first().copied());
        require!(first_line != Some(0), "lines are numbered from 1");
        require!(
            (first_line, first_column) <= (last_line, last_column),
            "the range ends before it starts"
        );
        self.within_source(source, first_line, first_column)?;
        self.within_source(source, last_line, last_column)
    }

    fn within_source(&self, source: Id, line: Option<u32>, column: Option<u32>) -> Check {
        let (Some(lines), Some(line @ 1..)) = (self.notes.sources.lines.get(&source), line) else {
            return Ok(());
        };
        let Some(length) = lines.get(line as usize - 1) else {
            reject!("the text of {source} has only {} line(s)", lines.len());
        };
        require!(
            column.is_none_or(|column| column <= length + 1),
            "line {line} of {source} has only {length} column(s)"
        );
        Ok(())
    }
}
