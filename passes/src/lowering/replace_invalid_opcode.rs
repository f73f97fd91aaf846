//! Replaces the instructions that the stage of a shader does not have.

use spirv_opt_core::grammar::Class;
use spirv_opt_core::{
    Capability, EntryPoint, ExecutionMode, ExecutionModel, Id, IdSet, Inst, IrContext, Op, Result,
    Section, Version,
};

/// What stands for the result of a removed instruction: easy to spot in a debugger.
const MARKER: u64 = 0xDEAD_BEEF_DEAD_BEEF;

pub(super) fn run(ctx: &mut IrContext) -> Result<()> {
    // The stage of a library's functions is not known yet.
    if ctx.has_capability(Capability::Linkage) || !ctx.has_capability(Capability::Shader) {
        return Ok(());
    }
    let grouped = functions_with_derivative_groups(ctx);
    remove(ctx, needs_derivatives, |entry| {
        entry.model == ExecutionModel::Fragment || grouped.contains(entry.function)
    });
    if ctx.version() < Version::new(1, 3) {
        remove(ctx, |op| op == Op::ControlBarrier, |entry| has_workgroups(entry.model));
    }
    Ok(())
}

/// Removes the `restricted` instructions from the functions that no entry point `allows` them in.
fn remove(ctx: &mut IrContext, restricted: fn(Op) -> bool, allows: impl Fn(&EntryPoint) -> bool) {
    let (allowing, forbidding): (Vec<_>, Vec<_>) = ctx.entry_points().into_iter().partition(allows);
    if forbidding.is_empty() {
        return;
    }
    let allowed = ctx.call_graph().bottom_up(allowing.iter().map(|it| it.function));
    let allowed: IdSet = allowed.into_iter().collect();
    let code = ctx.functions().filter(|it| !allowed.contains(*it)).flat_map(|it| ctx.body(it));
    let invalid: Vec<Inst> = code.filter(|inst| restricted(ctx.op(*inst))).collect();
    for inst in invalid {
        ctx.warn(format!("removed an {}, which this shader stage does not have", ctx.op(inst)));
        match ctx.result_type(inst).some() {
            Some(ty) => {
                let is_numeric = ctx.scalar_width(ctx.lanes(ty).0).is_some();
                let marker =
                    if is_numeric { ctx.splat_constant(ty, MARKER) } else { ctx.null_constant(ty) };
                ctx.replace_def(ctx.result(inst), marker);
            }
            None => ctx.kill_inst(inst),
        }
    }
}

fn functions_with_derivative_groups(ctx: &IrContext) -> IdSet {
    let grouped = |inst| match *ctx.operands(inst) {
        [function, mode] => matches!(
            ExecutionMode(mode),
            ExecutionMode::DerivativeGroupQuadsKHR | ExecutionMode::DerivativeGroupLinearKHR
        )
        .then_some(Id::new(function)),
        _ => None,
    };
    ctx.section(Section::ExecutionModes).filter_map(grouped).collect()
}

fn has_workgroups(model: ExecutionModel) -> bool {
    matches!(
        model,
        ExecutionModel::TessellationControl
            | ExecutionModel::GLCompute
            | ExecutionModel::Kernel
            | ExecutionModel::TaskNV
            | ExecutionModel::MeshNV
            | ExecutionModel::TaskEXT
            | ExecutionModel::MeshEXT
    )
}

fn needs_derivatives(op: Op) -> bool {
    match op.class() {
        Class::Derivative => true,
        // The grammar marks implicit-LOD sampling only by its name.
        Class::Image => {
            op == Op::ImageQueryLod
                || op.info().is_some_and(|it| it.name().ends_with("ImplicitLod"))
        }
        _ => false,
    }
}
