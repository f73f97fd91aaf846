//! Whether a function may be inlined, get a single return, or lose a parameter.

use super::decorations::{Role, is_pinned, role};
use super::motion::may_repeat;
use super::visibility::is_called_from_outside;
use crate::analysis::Facts;
use crate::analysis::code::calls_to;
use crate::analysis::facts::Contents;
use crate::analysis::pointers::root;
use crate::analysis::types::is_decorated_within;
use spirv_opt_core::grammar::{FunctionControl, FunctionParameterAttribute, LinkageType};
use spirv_opt_core::{Decoration, Id, Inst, IrContext, Op, StorageClass};

/// Whether the body of `function` may take the place of its calls.
pub(crate) fn may_inline(ctx: &IrContext, facts: &Facts, function: Id) -> bool {
    let is_bindable = |call: Inst| {
        ctx.passed_arguments(call).all(|(argument, parameter)| {
            // The inliner can make the callee's own copy only as a local variable.
            let is_copied = is_by_value(ctx, parameter)
                && ctx.storage_class_of(argument) == Some(StorageClass::Function)
                && ctx.pointee_of(argument) != Id::NONE;
            (is_copied || !is_by_value(ctx, parameter))
                && says_no_more(ctx, facts, parameter, argument)
        })
    };
    let mut calls = calls_to(ctx, function);
    ctx.entry_block(function).is_some()
        && !ctx.function_control(function).has(FunctionControl::DontInline)
        && is_final(ctx, function)
        && (ctx.parameters(function).all(|it| !ctx.is_decorated(it)) || calls.all(is_bindable))
        && may_merge_returns(ctx, facts, function)
}

/// Whether this body is the one that runs once modules are linked, and runs as it reads.
fn is_final(ctx: &IrContext, function: Id) -> bool {
    ctx.decorations(function).all(|it| match it.kind {
        Decoration::LinkageAttributes => {
            let linkage = it.parameters.last().copied().map(LinkageType);
            matches!(linkage, Some(LinkageType::Export | LinkageType::LinkOnceODR))
        }
        Decoration::ReferencedIndirectlyINTEL => true,
        kind => role(kind) != Role::Unknown,
    })
}

/// Whether nothing but its calls in this module depends on what `function` takes and returns.
pub(crate) fn may_change_signature(ctx: &IrContext, function: Id) -> bool {
    ctx.entry_block(function).is_some()
        && !is_called_from_outside(ctx, function)
        && !is_pinned(ctx, function)
}

/// Whether the body may use `argument` where it uses `parameter`.
pub(crate) fn may_substitute(ctx: &IrContext, facts: &Facts, parameter: Id, argument: Id) -> bool {
    ctx.type_of(argument) == ctx.type_of(parameter)
        && !is_by_value(ctx, parameter)
        && says_no_more(ctx, facts, parameter, argument)
}

/// Whether the callee gets its own copy of what `parameter` points to.
pub(crate) fn is_by_value(ctx: &IrContext, parameter: Id) -> bool {
    let mut attributes = ctx.decorations_of_kind(parameter, Decoration::FuncParamAttr);
    attributes.any(|it| it.parameters == [FunctionParameterAttribute::ByVal.0])
}

/// Whether what `parameter` says about its memory is also said where `argument` is declared.
fn says_no_more(ctx: &IrContext, facts: &Facts, parameter: Id, argument: Id) -> bool {
    let class = ctx.storage_class_of(parameter);
    // A resource in a local variable is legal only once it is inlined, and has its own decorations.
    let must_be_inlined = facts.structured
        && class == Some(StorageClass::Function)
        && facts.must_be_static(ctx, ctx.pointee_of(parameter));
    let is_resource = matches!(
        class,
        Some(StorageClass::UniformConstant | StorageClass::Uniform | StorageClass::StorageBuffer)
    );
    must_be_inlined
        || ctx.decorations(parameter).all(|it| match role(it.kind) {
            Role::Unknown => false,
            role if role == Role::Volatility || (it.kind == Decoration::Aliased && is_resource) => {
                let declaration = root(ctx, argument);
                ctx.has_decoration(declaration, it.kind)
                    || (it.kind == Decoration::Aliased
                        && is_decorated_within(ctx, declaration, it.kind))
            }
            _ => true,
        })
}

/// Whether the returns of `function` may become breaks. A value that is used after the loop or
/// switch that makes it may then have to be kept in a variable, or computed again.
pub(crate) fn may_merge_returns(ctx: &IrContext, facts: &Facts, function: Id) -> bool {
    if !facts.structured || !facts.has_unstorable_values || ctx.blocks(function).nth(1).is_none() {
        return true;
    }
    let (cfg, structure) = (ctx.cfg(function), ctx.structure(function));
    let returns_from_inside = |block| {
        structure.enclosing_breakable(block).is_some()
            && ctx.terminator(cfg.label(block)).is_some_and(|it| ctx.op(it).is_return())
    };
    // A variable with a volatile member would stay, though its type has the layout of a buffer.
    let pins_variable =
        |ty: Id| facts.contents(ctx, ty).intersects(Contents::VOLATILE | Contents::COHERENT);
    let cannot_be_kept = |inst: &Inst| {
        let contents = facts.contents(ctx, ctx.result_type(*inst));
        let is_from_variable = matches!(
            ctx.op(*inst),
            Op::Load | Op::Phi | Op::Variable | Op::UntypedVariableKHR | Op::FunctionCall
        );
        contents.contains(Contents::STORAGE_ONLY)
            || pins_variable(ctx.result_type(*inst))
            || (contents.contains(Contents::LOGICAL_POINTER)
                && !is_from_variable
                && !may_repeat(ctx, facts, *inst))
    };
    let crosses_blocks = |inst: Inst| {
        ctx.block_of(inst).is_some()
            && ctx
                .strong_uses(ctx.result(inst))
                .any(|it| ctx.block_of(it.inst) != ctx.block_of(inst))
    };
    !cfg.blocks().any(returns_from_inside)
        || !(pins_variable(ctx.type_of(function))
            || ctx.body(function).filter(cannot_be_kept).any(crosses_blocks))
}
