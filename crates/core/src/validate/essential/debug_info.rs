//! Where the instructions of the debug-info sets stand, and what they refer to.

use crate::grammar::Quantifier;
use crate::validate::facts::{Kind, Site, Traits};
use crate::validate::{Check, Current, Sweep, each_id, ids_of};
use crate::{DebugOp, ExtInst, ExtSet, Id, Op};

/// What an operand of a debug instruction must be.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Want {
    Anything,
    String,
    /// A literal, or in the non-semantic set a 32-bit unsigned constant.
    Number,
    Type,
    Scope,
    /// A variable or a parameter.
    Storage,
    /// A variable, a constant or `DebugInfoNone`.
    Global,
    Function,
    Debug(DebugOp),
}

/// What the first operands of `op` must be. The rest can be anything.
pub(crate) fn signature(op: DebugOp) -> &'static [Want] {
    use Want::{Anything, Debug, Function, Global, Number, Scope, Storage, String, Type};
    const SOURCE: Want = Debug(DebugOp::Source);
    const INLINED_AT: Want = Debug(DebugOp::InlinedAt);
    const LOCAL: Want = Debug(DebugOp::LocalVariable);
    const EXPRESSION: Want = Debug(DebugOp::Expression);
    match op {
        DebugOp::CompilationUnit => &[Number, Number, SOURCE, Number],
        DebugOp::Source => &[String, String],
        DebugOp::SourceContinued => &[String],
        DebugOp::TypeBasic => &[String, Anything, Number],
        DebugOp::TypePointer | DebugOp::TypeQualifier => &[Type, Number],
        DebugOp::TypeArray => &[Type],
        DebugOp::TypeVector => &[Debug(DebugOp::TypeBasic), Number],
        DebugOp::TypeMatrix => &[Debug(DebugOp::TypeVector), Number],
        DebugOp::TypeFunction => &[Number],
        DebugOp::Typedef | DebugOp::TypeEnum => &[String, Anything, SOURCE, Number, Number, Scope],
        DebugOp::TypeComposite => &[String, Number, SOURCE, Number, Number, Scope, String],
        DebugOp::TypeMember => &[String, Type, SOURCE, Number, Number],
        DebugOp::Function | DebugOp::FunctionDeclaration => {
            &[String, Type, SOURCE, Number, Number, Scope, String, Number]
        }
        DebugOp::GlobalVariable => {
            &[String, Type, SOURCE, Number, Number, Scope, String, Global, Number]
        }
        DebugOp::LocalVariable => &[String, Type, SOURCE, Number, Number, Scope, Number],
        DebugOp::LexicalBlock => &[SOURCE, Number, Number, Scope],
        DebugOp::Scope => &[Scope, INLINED_AT],
        DebugOp::InlinedAt => &[Number, Scope, INLINED_AT],
        DebugOp::Declare => &[LOCAL, Storage, EXPRESSION],
        DebugOp::Value => &[LOCAL, Anything, EXPRESSION],
        DebugOp::Expression => &[Debug(DebugOp::Operation); 4],
        DebugOp::FunctionDefinition => &[Debug(DebugOp::Function), Function],
        DebugOp::Line => &[SOURCE, Number, Number, Number, Number],
        _ => &[],
    }
}

impl<'a> Sweep<'a> {
    pub(crate) fn debug_info(&self, it: &Current<'a>, extended: ExtInst<'a>) -> Check {
        let op = DebugOp(extended.number);
        let is_local = matches!(
            op,
            DebugOp::Scope
                | DebugOp::NoScope
                | DebugOp::Declare
                | DebugOp::Value
                | DebugOp::Line
                | DebugOp::NoLine
                | DebugOp::FunctionDefinition
        );
        if is_local {
            require!(self.site != Site::MODULE, "{op} must be in a function");
        } else {
            require!(self.ctx.is_global(it.inst), "{op} must stand among the types and constants");
        }
        // A set that has no such instruction says nothing about its operands.
        let info = extended.set.instruction(op.0).filter(|_| extended.set != ExtSet::DebugInfo);
        let Some(info) = info else {
            return Ok(());
        };
        require!(self.op_of(it.ty) == Op::TypeVoid, "the result type must be void");
        let required = info.operands().iter().filter(|it| it.quantifier == Quantifier::One);
        require!(extended.arguments.len() >= required.count(), "{op} lacks an operand");
        let is_id = &self.ctx.id_mask(it.inst)[2..];
        for ((id, want), is_id) in each_id(extended.arguments).zip(signature(op)).zip(is_id) {
            require!(
                !is_id || self.satisfies(id, *want),
                "{op} cannot take {id} where it wants: {want:?}"
            );
        }
        match op {
            DebugOp::FunctionDefinition => {
                let [_, function] = ids_of(extended.arguments);
                require!(
                    self.ctx.entry_block(function) == self.ctx.block_of(it.inst),
                    "{op} must be in the first block of {function}"
                );
            }
            DebugOp::Line => {
                for id in each_id(&extended.arguments[1..]).take(4) {
                    require!(
                        self.op_of(id) == Op::Constant && !self.shape(id).signed,
                        "{id} must be an unsigned OpConstant"
                    );
                }
            }
            DebugOp::Value => {
                for index in each_id(&extended.arguments[3..]) {
                    require!(
                        self.op_of(index).is_ext_inst()
                            || (self.is_any_constant(index)
                                && self.shape(index).is_scalar(Kind::Int)),
                        "the index {index} must be an integer constant or a debug variable"
                    );
                }
            }
            _ => {}
        }
        Ok(())
    }

    #[inline]
    fn satisfies(&self, id: Id, want: Want) -> bool {
        let debug_op = || self.ctx.def(id).and_then(|def| self.ctx.debug_op(def));
        match want {
            Want::Anything => true,
            Want::String => self.op_of(id) == Op::String,
            Want::Number => {
                self.shape(id).is(Kind::Int, 32, 1)
                    && !self.has(id, Traits::TYPE)
                    && self.is_any_constant(id)
            }
            Want::Storage => {
                self.op_of(id).is_variable() || self.op_of(id) == Op::FunctionParameter
            }
            Want::Global => {
                self.op_of(id).is_variable()
                    || self.is_any_constant(id)
                    || debug_op() == Some(DebugOp::InfoNone)
            }
            Want::Function => self.op_of(id) == Op::Function,
            Want::Debug(op) => debug_op() == Some(op),
            Want::Type => debug_op().is_some_and(|op| {
                op == DebugOp::InfoNone
                    || (DebugOp::TypeBasic..=DebugOp::TypeTemplateParameterPack).contains(&op)
                    || op >= DebugOp::TypeMatrix
            }),
            Want::Scope => matches!(
                debug_op(),
                Some(
                    DebugOp::CompilationUnit
                        | DebugOp::Function
                        | DebugOp::LexicalBlock
                        | DebugOp::TypeComposite
                )
            ),
        }
    }
}
