//! Makes reads of the built-ins that can change during an invocation volatile, as Vulkan requires.

use crate::analysis::pointers::source_pointers;
use crate::edit::memory_operands::{MemoryOperands, edit_access, edit_copy_access};
use spirv_opt_core::grammar::MemoryAccess;
use spirv_opt_core::{
    BuiltIn, Capability, Decoration, ExecutionModel, Id, IdSet, IrContext, Op, Result, Version,
};

pub(super) fn run(ctx: &mut IrContext) -> Result<()> {
    // That memory model forbids the decoration, and has a memory operand instead.
    let marks_loads = ctx.has_capability(Capability::VulkanMemoryModel);
    let entry_points = ctx.entry_points();
    let mut models: Vec<ExecutionModel> = entry_points.iter().map(|it| it.model).collect();
    models.sort_unstable();
    models.dedup();
    for model in models {
        let entries = || entry_points.iter().filter(|it| it.model == model);
        let interface = entries().flat_map(|it| it.interface.iter().copied());
        let variables: Vec<Id> = interface.filter(|it| can_change(ctx, *it, model)).collect();
        if !marks_loads {
            variables.into_iter().for_each(|it| ctx.decorate(it, Decoration::Volatile, &[]));
        } else if !variables.is_empty() {
            let functions = ctx.call_graph().bottom_up(entries().map(|it| it.function));
            mark_reads(ctx, variables, &functions.into_iter().collect());
        }
    }
    Ok(())
}

fn can_change(ctx: &IrContext, variable: Id, model: ExecutionModel) -> bool {
    match ctx.decoration_value(variable, Decoration::BuiltIn).map(BuiltIn) {
        Some(BuiltIn::HelperInvocation) => {
            model == ExecutionModel::Fragment && ctx.version() >= Version::new(1, 6)
        }
        Some(BuiltIn::RayTmaxKHR) => model == ExecutionModel::IntersectionKHR,
        // A call to another shader may return in another subgroup.
        Some(
            BuiltIn::SMIDNV
            | BuiltIn::WarpIDNV
            | BuiltIn::SubgroupSize
            | BuiltIn::SubgroupLocalInvocationId
            | BuiltIn::SubgroupEqMask
            | BuiltIn::SubgroupGeMask
            | BuiltIn::SubgroupGtMask
            | BuiltIn::SubgroupLeMask
            | BuiltIn::SubgroupLtMask,
        ) => matches!(
            model,
            ExecutionModel::RayGenerationKHR
                | ExecutionModel::ClosestHitKHR
                | ExecutionModel::MissKHR
                | ExecutionModel::IntersectionKHR
                | ExecutionModel::CallableKHR
        ),
        _ => false,
    }
}

/// Marks the reads in `functions` through `pointers` and through what derives from them.
fn mark_reads(ctx: &mut IrContext, mut pointers: Vec<Id>, functions: &IdSet) {
    let volatile = |access: MemoryOperands| access.with(MemoryAccess::Volatile);
    let mut seen = IdSet::new();
    while let Some(pointer) = pointers.pop() {
        if !seen.insert(pointer) {
            continue;
        }
        for user in ctx.users(pointer) {
            match ctx.op(user) {
                _ if !ctx.function_of(user).is_some_and(|it| functions.contains(it)) => {}
                Op::Load => edit_access(ctx, user, volatile),
                Op::CopyMemory => {
                    edit_copy_access(ctx, user, |write, read| (write, volatile(read)))
                }
                Op::FunctionCall => {
                    let passed = ctx.passed_arguments(user);
                    pointers.extend(passed.filter(|it| it.0 == pointer).map(|it| it.1));
                }
                _ if source_pointers(ctx, user).contains(&pointer) => {
                    pointers.push(ctx.result(user))
                }
                _ => {}
            }
        }
    }
}
