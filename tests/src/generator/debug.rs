//! Debug info: `OpLine`, or `NonSemantic.Shader.DebugInfo.100`.

use super::Generator;
use spirv_opt_core::grammar::encode_string;
use spirv_opt_core::{At, DebugOp, Id, Op, Section, words};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Level {
    None,
    Lines,
    Full,
}

/// The debug instructions that others refer to. Every variable is described as one basic type.
#[derive(Default)]
pub(super) struct Debug {
    import: Id,
    file: Id,
    source: Id,
    unit: Id,
    basic_type: Id,
    function_type: Id,
    expression: Id,
    pub(super) scope: Id,
    line: u32,
}

impl Generator {
    fn is_described(&self) -> bool {
        self.style.debug == Level::Full
    }

    fn string(&mut self, text: &str) -> Id {
        self.ctx.emit(At::Section(Section::Sources), Op::String, Id::NONE, encode_string(text))
    }

    fn debug_at(&mut self, at: At, op: DebugOp, arguments: &[Id]) -> Id {
        let (void, head) = (self.ctx.void_type(), words![self.debug.import, op]);
        self.ctx.emit(
            at,
            Op::ExtInst,
            void,
            head.into_iter().chain(arguments.iter().map(|it| it.get())),
        )
    }

    fn debug_global(&mut self, op: DebugOp, arguments: &[Id]) -> Id {
        self.debug_at(At::Section(Section::Globals), op, arguments)
    }

    fn debug_local(&mut self, op: DebugOp, arguments: &[Id]) {
        self.debug_at(At::End(self.body.block), op, arguments);
    }

    pub(super) fn declare_debug_info(&mut self) {
        const GLSL: u32 = 2;
        const UNSIGNED: u32 = 6;
        if self.style.debug == Level::None {
            return;
        }
        self.debug.file = self.string("generated.glsl");
        if !self.is_described() {
            return;
        }
        self.ctx.add_extension("SPV_KHR_non_semantic_info");
        self.debug.import = self.ctx.import("NonSemantic.Shader.DebugInfo.100");
        let [version, dwarf, language, bits, encoding, flags] =
            self.numbers([1, 4, GLSL, 32, UNSIGNED, 0]);
        let (name, void) = (self.string("uint"), self.ctx.void_type());
        self.debug.source = self.debug_global(DebugOp::Source, &[self.debug.file]);
        self.debug.unit = self
            .debug_global(DebugOp::CompilationUnit, &[version, dwarf, self.debug.source, language]);
        self.debug.basic_type =
            self.debug_global(DebugOp::TypeBasic, &[name, bits, encoding, flags]);
        self.debug.function_type = self.debug_global(DebugOp::TypeFunction, &[flags, void]);
        self.debug.expression = self.debug_global(DebugOp::Expression, &[]);
    }

    pub(super) fn describe_function(&mut self) {
        if self.is_described() {
            let (name, [line, zero]) =
                (self.string("function"), self.numbers([self.debug.line, 0]));
            let Debug { function_type, source, unit, .. } = self.debug;
            let arguments = [name, function_type, source, line, zero, unit, name, zero, line];
            self.debug.scope = self.debug_global(DebugOp::Function, &arguments);
        }
    }

    pub(super) fn describe_block(&mut self) {
        if self.is_described() {
            self.debug_local(DebugOp::Scope, &[self.debug.scope]);
            if self.body.block == self.body.entry {
                self.debug_local(
                    DebugOp::FunctionDefinition,
                    &[self.debug.scope, self.body.function],
                );
            }
        }
    }

    /// Begins a nested scope, and returns the one to go back to.
    pub(super) fn enter_lexical_block(&mut self) -> Id {
        let outer = self.debug.scope;
        if self.is_described() {
            let [line, column] = self.numbers([self.debug.line, 0]);
            self.debug.scope =
                self.debug_global(DebugOp::LexicalBlock, &[self.debug.source, line, column, outer]);
            self.debug_local(DebugOp::Scope, &[self.debug.scope]);
        }
        outer
    }

    pub(super) fn describe_line(&mut self) {
        self.debug.line += 1;
        let level = self.style.debug;
        match level {
            Level::None => {}
            Level::Lines if self.chance(10) => self.perform(Op::NoLine, [0u32; 0]),
            Level::Lines => self.perform(Op::Line, words![self.debug.file, self.debug.line, 0u32]),
            Level::Full => {
                let [line, column] = self.numbers([self.debug.line, 0]);
                self.debug_local(DebugOp::Line, &[self.debug.source, line, line, column, column]);
            }
        }
    }

    pub(super) fn describe_variable(&mut self, variable: Id) {
        self.describe_local(DebugOp::Declare, variable);
    }

    pub(super) fn describe_value(&mut self, value: Id) {
        self.describe_local(DebugOp::Value, value);
    }

    fn describe_local(&mut self, op: DebugOp, subject: Id) {
        if self.is_described() {
            let (name, [line, zero]) = (self.string("local"), self.numbers([self.debug.line, 0]));
            let Debug { basic_type, source, scope, expression, .. } = self.debug;
            let local = self.debug_global(
                DebugOp::LocalVariable,
                &[name, basic_type, source, line, zero, scope, zero],
            );
            self.debug_local(op, &[local, subject, expression]);
        }
    }
}
