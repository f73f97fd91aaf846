//! Keeps `OpKill` and its kin out of continue constructs, where every path must reach the back edge.
//!
//! Such an instruction moves into a *wrapper*, a function of its own that is not inlined there.

use super::calls_in;
use crate::analysis::code::code;
use crate::edit::values::NO_OPERANDS;
use rustc_hash::FxHashMap;
use spirv_opt_core::grammar::FunctionControl;
use spirv_opt_core::operand::FUNCTION_CONTROL;
use spirv_opt_core::{At, Id, Inst, IrContext, Op, Section, Type, words};

/// The wrapper of each abort, by its opcode and operands.
#[derive(Default)]
pub(super) struct AbortWrappers(FxHashMap<(Op, Vec<Id>), Id>);

/// Wraps the aborts of every function that a continue construct can call.
pub(crate) fn wrap_aborts_in_continues(ctx: &mut IrContext) {
    let calls = ctx.functions().flat_map(|function| calls_in(ctx, function));
    let callees: Vec<Id> =
        calls.filter(|call| call.in_continue).map(|call| ctx.callee(call.inst)).collect();
    let mut wrappers = AbortWrappers::default();
    for function in ctx.call_graph().bottom_up(callees) {
        let is_kept_apart = ctx.function_control(function).has(FunctionControl::DontInline);
        if !(is_kept_apart && is_wrapper(ctx, function)) {
            wrappers.replace_dead_ends(ctx, function, Op::is_abort);
        }
    }
    // Whichever inliner comes next must leave them alone.
    let mut made: Vec<Inst> =
        wrappers.0.into_values().filter_map(|wrapper| ctx.def(wrapper)).collect();
    made.sort_unstable();
    made.into_iter().for_each(|wrapper| {
        ctx.set_operand(wrapper, FUNCTION_CONTROL, FunctionControl::DontInline)
    });
}

/// Whether `function` does nothing but abort.
pub(super) fn is_wrapper(ctx: &IrContext, function: Id) -> bool {
    let first = ctx.entry_block(function).and_then(|entry| code(ctx, entry).next());
    first.is_some_and(|inst| ctx.op(inst).is_abort())
}

impl AbortWrappers {
    /// Makes every block of `function` that has no successor return.
    pub(super) fn make_returning(&mut self, ctx: &mut IrContext, function: Id) {
        self.replace_dead_ends(ctx, function, |op| op.is_abort() || op == Op::Unreachable);
    }

    fn replace_dead_ends(
        &mut self,
        ctx: &mut IrContext,
        function: Id,
        unwanted: impl Fn(Op) -> bool,
    ) {
        let terminators = ctx.blocks(function).filter_map(|block| ctx.terminator(block));
        for end in terminators.filter(|it| unwanted(ctx.op(*it))).collect::<Vec<_>>() {
            if ctx.op(end).is_abort() {
                self.call_wrapper(ctx, end);
            }
            let returns = ctx.type_of(function);
            if ctx.ty(returns) == Type::Void {
                ctx.rewrite(end, Op::Return, NO_OPERANDS);
            } else {
                let nothing = ctx.undef(returns);
                ctx.rewrite(end, Op::ReturnValue, [nothing]);
            }
        }
    }

    fn call_wrapper(&mut self, ctx: &mut IrContext, abort: Inst) {
        let is_local = |id: &Id| ctx.def(*id).is_some_and(|def| !ctx.is_global(def));
        let arguments: Vec<Id> = ctx.id_operands(abort).filter(is_local).collect();
        let key = (ctx.op(abort), ctx.id_operands(abort).collect());
        let known = self.0.entry(key).or_default();
        // The inliner may have consumed the last one.
        if ctx.def(*known).is_none() {
            *known = make_wrapper(ctx, abort, &arguments);
        }
        let wrapper = *known;
        let void = ctx.void_type();
        ctx.emit(At::Before(abort), Op::FunctionCall, void, [wrapper].into_iter().chain(arguments));
    }
}

fn make_wrapper(ctx: &mut IrContext, abort: Inst, arguments: &[Id]) -> Id {
    let void = ctx.void_type();
    let types: Vec<Id> = arguments.iter().map(|it| ctx.type_of(*it)).collect();
    let signature: Vec<u32> = [void].iter().chain(&types).map(|it| it.get()).collect();
    let signature = ctx.intern(Op::TypeFunction, Id::NONE, &signature);
    let wrapper = ctx.emit(
        At::Section(Section::Functions),
        Op::Function,
        void,
        words![FunctionControl::None, signature],
    );
    let parameters: Vec<Id> = types
        .into_iter()
        .map(|ty| ctx.emit(At::End(wrapper), Op::FunctionParameter, ty, NO_OPERANDS))
        .collect();
    let entry = ctx.emit(At::End(wrapper), Op::Label, Id::NONE, NO_OPERANDS);
    let parameter_for =
        |id: Id| arguments.iter().position(|it| *it == id).map_or(id, |index| parameters[index]);
    let copy = ctx.copy_inst(abort, At::End(entry), parameter_for);
    ctx.set_location(copy, Default::default());
    ctx.insert(At::End(wrapper), Op::FunctionEnd, NO_OPERANDS);
    wrapper
}
