//! Inlining, and the rewrites that make a function fit to be inlined.

mod aborts;
mod returns;
mod scopes;

pub(crate) use aborts::wrap_aborts_in_continues;
pub(crate) use returns::merge_returns;

use super::Facts;
use super::flow::{Cloner, isolate_loop_header, prune, split_before};
use super::values::{code_size, new_local, rehome_sampled_images, replace_value};
use aborts::AbortWrappers;
use rustc_hash::FxHashMap;
use scopes::CallSite;
use spirv_opt_core::{At, DebugOp, Decoration, Id, IdSet, Inst, IrContext, Op, StorageClass, View};

const DONT_INLINE: u32 = 0x2;
/// How many instructions inlining and unrolling may add, besides a multiple of the module's own.
const BASE_GROWTH: usize = 500_000;
const GROWTH_FACTOR: usize = 8;
/// The limit of the specification.
const MAX_NESTING: u32 = 1023;

/// How many more instructions may be copied.
pub(crate) struct Budget(usize);

impl Budget {
    pub(crate) fn new(ctx: &IrContext) -> Self {
        Self(BASE_GROWTH + GROWTH_FACTOR * ctx.inst_limit())
    }

    /// Takes `size` instructions from the budget, or warns that `what` was not done.
    pub(crate) fn spend(&mut self, ctx: &mut IrContext, size: usize, what: &str) -> bool {
        let left = self.0.checked_sub(size);
        match left {
            Some(left) => self.0 = left,
            None => ctx.warn(format!("some {what}, because the module would grow past its budget")),
        }
        left.is_some()
    }
}

/// What is known about a function that is ready to be copied.
#[derive(Clone, Copy)]
struct Callee {
    size: usize,
    depth: u32,
    /// Every path through it returns, as code in a continue construct must.
    always_returns: bool,
}

/// A call, and where it stands.
#[derive(Clone, Copy)]
struct Call {
    inst: Inst,
    in_continue: bool,
    depth: u32,
}

pub(crate) struct Inliner {
    cloner: Cloner,
    callees: FxHashMap<Id, Callee>,
    recursive: IdSet,
    abort_wrappers: AbortWrappers,
}

impl Inliner {
    pub(crate) fn new(ctx: &IrContext) -> Self {
        Self {
            cloner: Cloner::default(),
            callees: FxHashMap::default(),
            recursive: ctx.call_graph().recursive_functions().into_iter().collect(),
            abort_wrappers: AbortWrappers::default(),
        }
    }

    /// Whether calls to `function` can be inlined at all.
    pub(crate) fn can_inline(&self, ctx: &IrContext, function: Id) -> bool {
        let control = ctx.def_operands(function).first().copied().unwrap_or(DONT_INLINE);
        control & DONT_INLINE == 0
            && ctx.entry_block(function).is_some()
            && !self.recursive.contains(function)
    }

    /// Inlines the calls in `function` that `wanted` accepts, and those that this brings in.
    /// Returns whether there were any.
    pub(crate) fn inline_into(
        &mut self,
        ctx: &mut IrContext,
        facts: &Facts,
        budget: &mut Budget,
        function: Id,
        wanted: &dyn Fn(&IrContext, Inst) -> bool,
    ) -> bool {
        self.callees.remove(&function);
        // Taken last first, so that splitting a block moves each instruction only once.
        let mut pending = calls_in(ctx, function);
        let mut changed = false;
        while let Some(call) = pending.pop() {
            let callee = ctx.id_at(call.inst, 0);
            if !self.can_inline(ctx, callee)
                || !wanted(ctx, call.inst)
                || (call.in_continue && aborts::is_wrapper(ctx, callee))
            {
                continue;
            }
            let summary = self.prepare(ctx, facts, callee, call.in_continue);
            let is_one_block = ctx.blocks(callee).nth(1).is_none() && summary.always_returns;
            if call.depth + summary.depth > MAX_NESTING {
                ctx.warn("some calls were not inlined, because control flow would nest too deeply");
            } else if budget.spend(ctx, summary.size, "calls were not inlined")
                && (is_one_block
                    || ctx.block_of(call.inst).is_some_and(|block| isolate_loop_header(ctx, block)))
            {
                self.splice(ctx, function, call, is_one_block, &mut pending);
                changed = true;
            }
        }
        if changed {
            prune(ctx, function);
            rehome_sampled_images(ctx, function);
        }
        changed
    }

    fn prepare(
        &mut self,
        ctx: &mut IrContext,
        facts: &Facts,
        callee: Id,
        must_return: bool,
    ) -> Callee {
        if let Some(known) =
            self.callees.get(&callee).filter(|it| it.always_returns || !must_return)
        {
            return *known;
        }
        prune(ctx, callee);
        if must_return {
            self.abort_wrappers.make_returning(ctx, callee);
        }
        merge_returns(ctx, facts, callee);
        let has_dead_end = |block: Id| {
            ctx.terminator(block)
                .is_some_and(|it| ctx.op(it).is_abort() || ctx.op(it) == Op::Unreachable)
        };
        let depth = ctx.blocks(callee).nth(1).map_or(0, |_| {
            let structure = ctx.structure(callee);
            structure.order().iter().map(|block| structure.depth(*block)).max().unwrap_or(0)
        });
        let always_returns = must_return || !ctx.blocks(callee).any(has_dead_end);
        let summary = Callee { size: code_size(ctx, callee), depth, always_returns };
        self.callees.insert(callee, summary);
        summary
    }

    /// Replaces `call` with a copy of its callee, which has at most one return.
    fn splice(
        &mut self,
        ctx: &mut IrContext,
        caller: Id,
        call: Call,
        is_one_block: bool,
        pending: &mut Vec<Call>,
    ) {
        let View::Call { callee, arguments } = ctx.view(call.inst) else { return };
        let bindings: Vec<(Id, Id)> =
            ctx.parameters(callee).zip(arguments.iter().map(|it| Id::new(*it))).collect();
        let Some(head) = ctx.block_of(call.inst) else { return };
        self.cloner.reset();
        for (parameter, argument) in bindings {
            let value = bind(ctx, caller, call.inst, parameter, argument);
            self.cloner.map(parameter, value);
        }
        let entry = ctx.entry_block(callee).unwrap_or_default();
        self.cloner.map(entry, head);
        let body: Vec<Inst> =
            ctx.body(callee).skip_while(|it| ctx.result(*it) != entry).skip(1).collect();
        self.cloner.reserve(ctx, &body);

        // The entry block is copied into the call's block, and the return leads to the rest of that.
        let rest = (!is_one_block).then(|| split_before(ctx, call.inst));
        let mut at = At::Before(call.inst);
        if rest.is_some() {
            ctx.terminator(head).into_iter().for_each(|jump| ctx.kill_inst(jump));
            at = At::End(head);
        }
        let mut site = CallSite::new(ctx, call.inst);
        let mut returned = None;
        for inst in body {
            let copy = match ctx.op(inst) {
                Op::FunctionEnd => continue,
                Op::Label => {
                    let before_rest =
                        At::Before(ctx.def(rest.unwrap_or(head)).unwrap_or(call.inst));
                    let label = self.cloner.copy(ctx, inst, before_rest);
                    at = At::End(ctx.result(label));
                    continue;
                }
                Op::Variable | Op::UntypedVariableKHR => {
                    match self.hoist_variable(ctx, caller, inst, at) {
                        Some(initialization) => initialization,
                        None => continue,
                    }
                }
                Op::Return | Op::ReturnValue => {
                    returned = ctx.id_at(inst, 0).some().map(|value| self.cloner.get(value));
                    let Some(rest) = rest else { continue };
                    ctx.insert(at, Op::Branch, [rest])
                }
                _ if ctx.debug_op(inst) == Some(DebugOp::FunctionDefinition) => continue,
                _ => self.cloner.copy(ctx, inst, at),
            };
            site.relocate(ctx, inst, copy);
        }
        let copy_of = |inst: Inst| ctx.def(self.cloner.get(ctx.result(inst)));
        pending.extend(calls_in(ctx, callee).into_iter().filter_map(|inner| {
            let in_continue = call.in_continue || inner.in_continue;
            Some(Call { inst: copy_of(inner.inst)?, in_continue, depth: call.depth + inner.depth })
        }));
        if ctx.is_unused(ctx.result(call.inst)) && returned.is_none() {
            return ctx.kill_inst(call.inst);
        }
        let value = returned.unwrap_or_else(|| ctx.undef(ctx.result_type(call.inst)));
        replace_value(ctx, call.inst, value);
    }

    /// Copies a variable to the caller's entry. Its initializer has to run on every call, so that
    /// becomes a store, which is returned.
    fn hoist_variable(
        &self,
        ctx: &mut IrContext,
        caller: Id,
        variable: Inst,
        at: At,
    ) -> Option<Inst> {
        let copy = self.cloner.copy(ctx, variable, At::Start(ctx.entry_block(caller)?));
        ctx.set_location(copy, Default::default());
        let initializer =
            ctx.id_operands(copy).nth(usize::from(ctx.op(copy) == Op::UntypedVariableKHR))?;
        ctx.edit_operands(copy, |operands| _ = operands.pop());
        Some(ctx.insert(at, Op::Store, [ctx.result(copy), initializer]))
    }
}

/// What the inlined body uses for `parameter`.
fn bind(ctx: &mut IrContext, caller: Id, call: Inst, parameter: Id, argument: Id) -> Id {
    const BY_VALUE: u32 = 2;
    if !ctx.is_decorated(parameter) {
        return argument;
    }
    let is_by_value = ctx
        .decorations_of_kind(parameter, Decoration::FuncParamAttr)
        .any(|it| it.parameters == [BY_VALUE]);
    if is_by_value && ctx.storage_class_of(argument) == Some(StorageClass::Function) {
        let copy = new_local(ctx, caller, ctx.pointee_of(argument), None);
        ctx.clone_decorations(parameter, copy, |it| it.kind == Decoration::Alignment);
        ctx.insert(At::Before(call), Op::CopyMemory, [copy, argument]);
        return copy;
    }
    if ctx.has_decoration(parameter, Decoration::NonUniform)
        && ctx.storage_class_of(argument).is_none()
    {
        let copy = ctx.emit(At::Before(call), Op::CopyObject, ctx.type_of(argument), [argument]);
        ctx.decorate(copy, Decoration::NonUniform, &[]);
        return copy;
    }
    argument
}

/// The calls in `function`, in order.
fn calls_in(ctx: &IrContext, function: Id) -> Vec<Call> {
    let calls = ctx.body(function).filter(|inst| ctx.op(*inst) == Op::FunctionCall);
    let mut calls: Vec<Call> =
        calls.map(|inst| Call { inst, in_continue: false, depth: 0 }).collect();
    if calls.is_empty() || ctx.blocks(function).nth(1).is_none() {
        return calls;
    }
    let (cfg, structure) = (ctx.cfg(function), ctx.structure(function));
    for call in &mut calls {
        let Some(block) = ctx.block_of(call.inst).and_then(|label| cfg.block(label)) else {
            continue;
        };
        let own = cfg.construct(block).and_then(|it| it.continue_target());
        let mut around = std::iter::successors(Some(block), |it| structure.enclosing_loop(*it));
        call.in_continue = own == Some(block) || around.any(|it| structure.is_in_continue(it));
        call.depth = structure.depth(block) + u32::from(own.is_some());
    }
    calls
}
