//! Replaces the instructions of three AMD extensions with core and KHR ones.

mod ballot;
mod cube;

use crate::analysis::code::find_code;
use crate::edit::builder::Builder;
use crate::edit::sweep::kill_in_section;
use spirv_opt_core::grammar::Scope;
use spirv_opt_core::operand::NAME;
use spirv_opt_core::{
    Capability, Error, ExtSet, GlslOp, Id, Inst, IrContext, Op, Result, Section, words,
};

const BALLOT: &str = "SPV_AMD_shader_ballot";
/// Each is the name of an extension and of its instruction set.
const EXTENSIONS: [&str; 3] = [BALLOT, "SPV_AMD_gcn_shader", "SPV_AMD_shader_trinary_minmax"];

pub(super) fn run(ctx: &mut IrContext) -> Result<()> {
    let had_ballot = ctx.has_extension(BALLOT);
    for inst in find_code(ctx, |_| true) {
        ballot::replace_group_operation(ctx, inst, had_ballot);
        if let Some(replacement) = replace_extended(ctx, inst)? {
            ctx.clone_decorations(ctx.result(inst), replacement, |_| true);
            ctx.replace_def(ctx.result(inst), replacement);
        }
    }
    // Vulkan allows `Groups` only with the extension, so they stay or go together.
    let keeps_ballot = had_ballot && ballot::needs_groups(ctx);
    for section in [Section::Extensions, Section::Imports] {
        kill_in_section(ctx, section, |ctx, inst| {
            let name = ctx.string_at(inst, NAME);
            EXTENSIONS.contains(&&*name)
                && !(keeps_ballot && name == BALLOT && section == Section::Extensions)
        });
    }
    if had_ballot && !keeps_ballot {
        kill_in_section(ctx, Section::Capabilities, |ctx, inst| {
            ctx.operands(inst) == words![Capability::Groups]
        });
    }
    Ok(())
}

/// Computes the value of `inst` anew, if it is of one of the sets.
fn replace_extended(ctx: &mut IrContext, inst: Inst) -> Result<Option<Id>> {
    let is_replaced = |set| {
        matches!(set, ExtSet::AmdShaderBallot | ExtSet::AmdGcnShader | ExtSet::AmdTrinaryMinMax)
    };
    let extended = ctx.ext_inst(inst).filter(|it| is_replaced(it.set));
    let Some(info) = extended.and_then(|it| it.set.instruction(it.number)) else { return Ok(None) };
    let ([_set, _number, x, y, z], ty) = (ctx.ids(inst), ctx.result_type(inst));
    let emit = &mut Builder::before(ctx, inst);
    Ok(Some(match info.name() {
        "SwizzleInvocationsAMD" => ballot::swizzle(emit, x, y),
        "SwizzleInvocationsMaskedAMD" => ballot::swizzle_masked(emit, x, y),
        "WriteInvocationAMD" => ballot::write_invocation(emit, x, y, z),
        "MbcntAMD" => ballot::count_lower_bits(emit, x),
        "CubeFaceIndexAMD" => cube::face_index(emit, x),
        "CubeFaceCoordAMD" => cube::face_coordinates(emit, ty, x),
        "TimeAMD" => read_clock(emit, ty),
        name => trinary(emit, name, ty, [x, y, z])
            .ok_or_else(|| Error::refused(format!("{name} has no replacement")))?,
    }))
}

fn read_clock(emit: &mut Builder<'_>, ty: Id) -> Id {
    emit.ctx.add_extension("SPV_KHR_shader_clock");
    emit.ctx.add_capability(Capability::ShaderClockKHR);
    let scope = emit.ctx.u32_constant(Scope::Subgroup.0);
    emit.op(Op::ReadClockKHR, ty, [scope])
}

/// The least, greatest or middle one of three numbers, for a `name` such as `UMid3AMD`.
fn trinary(emit: &mut Builder<'_>, name: &str, ty: Id, [x, y, z]: [Id; 3]) -> Option<Id> {
    let (kind, choice) = name.split_at_checked(1)?;
    let [min, max, clamp] = match kind {
        "F" => [GlslOp::FMin, GlslOp::FMax, GlslOp::FClamp],
        "U" => [GlslOp::UMin, GlslOp::UMax, GlslOp::UClamp],
        "S" => [GlslOp::SMin, GlslOp::SMax, GlslOp::SClamp],
        _ => return None,
    };
    let op = match choice {
        "Min3AMD" => min,
        "Max3AMD" => max,
        "Mid3AMD" => {
            let [low, high] = [min, max].map(|op| emit.glsl(op, ty, [y, z]));
            return Some(emit.glsl(clamp, ty, [x, low, high]));
        }
        _ => return None,
    };
    let partial = emit.glsl(op, ty, [x, y]);
    Some(emit.glsl(op, ty, [partial, z]))
}
