//! Puts the body of a function in the place of one call.

use super::scopes::CallSite;
use super::untaken::Taken;
use super::{Call, calls_in};
use crate::analysis::legality::{is_by_value, may_store_to};
use crate::edit::blocks::split_before;
use crate::edit::cloning::Cloner;
use crate::edit::values::{NO_OPERANDS, new_local, replace_value};
use crate::edit::variable_info::loses_its_storage;
use rustc_hash::FxHashSet;
use spirv_opt_core::operand::CONDITION;
use spirv_opt_core::{At, DebugOp, Decoration, Id, Inst, IrContext, Op, StorageClass, View};

pub(super) struct Splice<'a> {
    pub(super) cloner: &'a mut Cloner,
    pub(super) caller: Id,
    pub(super) call: Call,
    /// The callee is a single block that returns, so the call's block need not be split.
    pub(super) is_one_block: bool,
    /// Nothing else needs the callee, so its code is moved rather than copied, and it is killed.
    pub(super) consumes_callee: bool,
    /// The callee's variables that have to become undefined again on each call.
    pub(super) unwritten: FxHashSet<Id>,
    /// What to copy, if that is not all of the callee.
    pub(super) taken: Option<Taken>,
}

impl Splice<'_> {
    /// The callee must have at most one return. The calls that this brings in go to `pending`.
    pub(super) fn run(mut self, ctx: &mut IrContext, pending: &mut Vec<Call>) {
        let call = self.call.inst;
        let View::Call { callee, arguments } = ctx.view(call) else { return };
        let (Some(head), Some(entry)) = (ctx.block_of(call), ctx.entry_block(callee)) else {
            return;
        };
        let bindings: Vec<(Id, Id)> =
            ctx.parameters(callee).zip(arguments.iter().map(|it| Id::new(*it))).collect();
        // Besides the blocks, that leaves the debug info that DXC puts among the parameters.
        let is_copied =
            |inst: &Inst| ctx.op(*inst) != Op::FunctionParameter && ctx.result(*inst) != entry;
        let body: Vec<Inst> = match &self.taken {
            Some(taken) => taken.body.iter().copied().filter(is_copied).collect(),
            None => ctx.body(callee).filter(is_copied).collect(),
        };
        let has_calls = body.iter().any(|inst| ctx.op(*inst) == Op::FunctionCall);
        let inner_calls = if has_calls { calls_in(ctx, callee) } else { Vec::new() };

        self.cloner.reset();
        for (parameter, argument) in bindings {
            let value = bind(ctx, self.caller, call, parameter, argument);
            self.substitute(ctx, parameter, value);
        }
        // The entry block goes into the call's block, and the return leads to the rest of that.
        let rest = (!self.is_one_block).then(|| split_before(ctx, call));
        self.substitute(ctx, entry, head);
        if !self.consumes_callee {
            self.cloner.reserve(ctx, &body);
        }
        let mut at = At::Before(call);
        if rest.is_some() {
            ctx.terminator(head).into_iter().for_each(|jump| ctx.kill_inst(jump));
            at = At::End(head);
        }
        self.taken.iter().for_each(|taken| self.cloner.reserve(ctx, &taken.listed));
        let returned = self.transfer_body(ctx, body, at, rest);
        self.taken.iter().for_each(|taken| self.close_untaken(ctx, taken));

        pending.extend(inner_calls.into_iter().filter_map(|inner| {
            let inst = ctx.def(self.cloner.get(ctx.result(inner.inst)))?;
            (self.consumes_callee || inst != inner.inst).then_some(Call {
                inst,
                in_loop: self.call.in_loop || inner.in_loop,
                in_continue: self.call.in_continue || inner.in_continue,
                depth: self.call.depth + inner.depth,
            })
        }));
        if returned.is_none() && ctx.is_unused(ctx.result(call)) {
            ctx.kill_inst(call);
        } else {
            let value = returned.unwrap_or_else(|| ctx.undef(ctx.result_type(call)));
            replace_value(ctx, call, value);
        }
        if self.consumes_callee {
            ctx.kill_def(callee);
        }
    }

    fn close_untaken(&self, ctx: &mut IrContext, taken: &Taken) {
        for &stub in &taken.stubs {
            ctx.insert(At::End(self.cloner.get(stub)), Op::Unreachable, NO_OPERANDS);
        }
        for &(block, bits) in &taken.decided {
            let Some(branch) = ctx.terminator(self.cloner.get(block)) else { continue };
            let constant = ctx.scalar_constant(ctx.type_of(ctx.condition(branch)), bits);
            ctx.set_operand(branch, CONDITION, constant);
        }
    }

    fn substitute(&mut self, ctx: &mut IrContext, old: Id, new: Id) {
        if self.consumes_callee {
            ctx.replace_all_uses(old, new);
        } else {
            self.cloner.map(old, new);
        }
    }

    /// Returns the value that the body returns.
    fn transfer_body(
        &self,
        ctx: &mut IrContext,
        body: Vec<Inst>,
        mut at: At,
        rest: Option<Id>,
    ) -> Option<Id> {
        let mut site = CallSite::new(ctx, self.call.inst);
        let before_rest = rest.and_then(|rest| ctx.def(rest)).map(At::Before);
        let mut returned = None;
        for inst in body {
            let placed = match ctx.op(inst) {
                Op::FunctionEnd => None,
                Op::Label => {
                    let label = self.transfer(ctx, inst, before_rest?);
                    at = At::End(ctx.result(label));
                    None
                }
                Op::Variable | Op::UntypedVariableKHR => self.hoist_variable(ctx, inst, at),
                Op::Return | Op::ReturnValue => {
                    returned = ctx.returned_value(inst).map(|value| self.cloner.get(value));
                    if self.consumes_callee {
                        ctx.kill_inst(inst);
                    }
                    rest.map(|rest| ctx.insert(at, Op::Branch, [rest]))
                }
                _ if ctx.debug_op(inst) == Some(DebugOp::FunctionDefinition) => None,
                _ if loses_its_storage(ctx, inst, |id| self.cloner.get(id)) => {
                    if self.consumes_callee {
                        ctx.kill_inst(inst);
                    }
                    None
                }
                _ => Some(self.transfer(ctx, inst, at)),
            };
            placed.into_iter().for_each(|placed| site.relocate(ctx, inst, placed));
        }
        returned
    }

    #[inline]
    fn transfer(&self, ctx: &mut IrContext, inst: Inst, at: At) -> Inst {
        if !self.consumes_callee {
            return self.cloner.copy(ctx, inst, at);
        }
        // The contents of a block have come along with its label.
        if !matches!(at, At::End(block) if ctx.block_of(inst) == Some(block)) {
            ctx.move_inst(inst, at);
        }
        inst
    }

    /// Puts a variable into the caller's entry. If it can change, its initializer has to run on
    /// every call, so that becomes a store, which is returned.
    fn hoist_variable(&self, ctx: &mut IrContext, variable: Inst, at: At) -> Option<Inst> {
        let hoisted = self.transfer(ctx, variable, At::Start(ctx.entry_block(self.caller)?));
        ctx.set_location(hoisted, Default::default());
        if self.unwritten.contains(&ctx.result(variable)) {
            let nothing = ctx.undef(ctx.pointee_of(ctx.result(hoisted)));
            return Some(ctx.insert(at, Op::Store, [ctx.result(hoisted), nothing]));
        } else if !may_store_to(ctx, ctx.result(hoisted)) {
            return None;
        }
        let initializer =
            ctx.id_operands(hoisted).nth(usize::from(ctx.op(hoisted) == Op::UntypedVariableKHR))?;
        ctx.edit_operands(hoisted, |operands| _ = operands.pop());
        Some(ctx.insert(at, Op::Store, [ctx.result(hoisted), initializer]))
    }
}

/// What the inlined body uses for `parameter`.
fn bind(ctx: &mut IrContext, caller: Id, call: Inst, parameter: Id, argument: Id) -> Id {
    if !ctx.is_decorated(parameter) {
        return argument;
    }
    if is_by_value(ctx, parameter) && ctx.storage_class_of(argument) == Some(StorageClass::Function)
    {
        let copy = new_local(ctx, caller, ctx.pointee_of(argument), None);
        ctx.clone_decorations(parameter, copy, |it| it.kind == Decoration::Alignment);
        // llvm-spirv 15 does not read `OpCopyMemory`.
        let value = ctx.emit(At::Before(call), Op::Load, ctx.pointee_of(argument), [argument]);
        ctx.insert(At::Before(call), Op::Store, [copy, value]);
        return copy;
    }
    if !ctx.has_decoration(parameter, Decoration::NonUniform) || ctx.def_op(argument).is_variable()
    {
        return argument;
    }
    // A copy of a pointer could not be passed on to another function.
    let marked = match ctx.storage_class_of(argument) {
        Some(_) => argument,
        None => ctx.emit(At::Before(call), Op::CopyObject, ctx.type_of(argument), [argument]),
    };
    ctx.decorate(marked, Decoration::NonUniform, &[]);
    marked
}
