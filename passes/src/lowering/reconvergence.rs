//! Adds or removes the `MaximallyReconvergesKHR` execution mode.

use crate::edit::extensions::remove_extension;
use crate::edit::sweep::kill_in_section;
use crate::flag::Transform;
use spirv_opt_core::operand::TARGET;
use spirv_opt_core::{
    At, Capability, ConstructKind, Error, ErrorKind, ExecutionMode, Id, IdSet, Inst, IrContext, Op,
    Result, Section, View, words,
};

const EXTENSION: &str = "SPV_KHR_maximal_reconvergence";
const MODE: ExecutionMode = ExecutionMode::MaximallyReconvergesKHR;

pub(super) fn parse(argument: Option<&str>) -> Result<Transform> {
    match argument {
        Some("add") => Ok(Box::new(add)),
        Some("remove") => Ok(Box::new(remove)),
        _ => Err(Error::new(ErrorKind::Usage, "it needs `add` or `remove`")),
    }
}

fn declares_mode(ctx: &IrContext, inst: Inst) -> bool {
    matches!(ctx.operands(inst), &[_function, mode] if ExecutionMode(mode) == MODE)
}

fn add(ctx: &mut IrContext) -> Result<()> {
    let declarations =
        ctx.section(Section::ExecutionModes).filter(|inst| declares_mode(ctx, *inst));
    let mut has_mode: IdSet = declarations.map(|inst| ctx.id_at(inst, TARGET)).collect();
    let entries = ctx.entry_points().into_iter().map(|it| it.function);
    let lacking: Vec<Id> = entries.filter(|function| has_mode.insert(*function)).collect();
    if lacking.is_empty() {
        return Ok(());
    }
    if !ctx.has_capability(Capability::Shader) {
        ctx.warn(format!("{MODE} was not added: it needs the Shader capability"));
        return Ok(());
    }
    for function in ctx.call_graph().bottom_up(lacking.iter().copied()) {
        check_control_flow(ctx, function)?;
    }
    ctx.add_extension(EXTENSION);
    for function in lacking {
        ctx.insert(At::Section(Section::ExecutionModes), Op::ExecutionMode, words![function, MODE]);
    }
    Ok(())
}

/// The mode lets paths meet only where a construct says so, and forbids a branch with equal targets.
fn check_control_flow(ctx: &IrContext, function: Id) -> Result<()> {
    if let Some(op) = ctx.body(function).map(|inst| ctx.op(inst)).find(|op| repacks(*op)) {
        return Err(Error::refused(format!(
            "{MODE} does not allow the {op} in function {function}"
        )));
    }
    let cfg = ctx.cfg(function);
    let mut may_join = vec![false; cfg.len()];
    for construct in cfg.blocks().filter_map(|block| cfg.construct(block)) {
        let others = match construct.kind {
            ConstructKind::If => &[],
            ConstructKind::Switch => cfg.successors(construct.header),
            ConstructKind::Loop { continue_target } => &[construct.header, continue_target][..],
        };
        others.iter().chain([&construct.merge]).for_each(|block| may_join[block.index()] = true);
    }
    for block in cfg.blocks() {
        let label = cfg.label(block);
        if cfg.predecessors(block).len() > 1 && !may_join[block.index()] {
            let cause = "several blocks branch to it, and no construct names it";
            return Err(Error::refused(format!("{MODE} does not allow block {label}: {cause}")));
        }
        if let Some(branch) = ctx.terminator(label)
            && let View::BranchConditional { if_true, if_false, .. } = ctx.view(branch)
            && if_true == if_false
        {
            let cause = "both targets of its conditional branch are the same";
            return Err(Error::refused(format!("{MODE} does not allow block {label}: {cause}")));
        }
    }
    Ok(())
}

/// Whether the invocations that run `op` together may go on in other subgroups.
fn repacks(op: Op) -> bool {
    matches!(
        op,
        Op::TraceRayKHR
            | Op::TraceNV
            | Op::TraceMotionNV
            | Op::TraceRayMotionNV
            | Op::ExecuteCallableKHR
            | Op::ExecuteCallableNV
            | Op::ReportIntersectionKHR
            | Op::ReorderThreadWithHintNV
            | Op::ReorderThreadWithHitObjectNV
            | Op::HitObjectTraceRayNV
            | Op::HitObjectTraceRayMotionNV
            | Op::HitObjectExecuteShaderNV
            | Op::ReorderThreadWithHintEXT
            | Op::ReorderThreadWithHitObjectEXT
            | Op::HitObjectTraceRayEXT
            | Op::HitObjectTraceRayMotionEXT
            | Op::HitObjectExecuteShaderEXT
            | Op::HitObjectReorderExecuteShaderEXT
            | Op::HitObjectTraceReorderExecuteEXT
            | Op::HitObjectTraceMotionReorderExecuteEXT
    )
}

fn remove(ctx: &mut IrContext) -> Result<()> {
    kill_in_section(ctx, Section::ExecutionModes, declares_mode);
    remove_extension(ctx, EXTENSION);
    Ok(())
}
