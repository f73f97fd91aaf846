//! Replaces decoration groups with decorations of each target.

use spirv_opt_core::operand::TARGET;
use spirv_opt_core::{
    Analyses, At, Error, Id, Inst, IrContext, Op, Outcome, Pass, Result, Section,
};

#[derive(Default)]
pub(super) struct FlattenDecorations;

impl Pass for FlattenDecorations {
    fn name(&self) -> &str {
        "flatten-decorations"
    }

    /// The decoration manager follows each edit, so it is preserved like every other analysis.
    fn run(&self, ctx: &mut IrContext) -> Result<Outcome> {
        let before = ctx.revision();
        let annotations: Vec<Inst> = ctx.section(Section::Annotations).collect();
        for &inst in &annotations {
            match ctx.op(inst) {
                Op::GroupDecorate => apply_directly(ctx, inst, 1)?,
                Op::GroupMemberDecorate => apply_directly(ctx, inst, 2)?,
                _ => {}
            }
        }
        for inst in annotations {
            if ctx.op(inst) == Op::DecorationGroup {
                ctx.kill_inst(inst);
            }
        }
        Ok(Outcome::new(ctx.revision() != before).preserving(Analyses::all()))
    }
}

/// Gives each target of `application` the group's decorations. A target is `target_words` long:
/// an id, or an id and a member.
fn apply_directly(ctx: &mut IrContext, application: Inst, target_words: usize) -> Result<()> {
    let &[group, ref targets @ ..] = ctx.operands(application) else { return Ok(()) };
    let (group, targets) = (Id::new(group), targets.to_vec());
    let decorations: Vec<Inst> = ctx.decorations(group).map(|it| it.inst).collect();
    for target in targets.chunks(target_words) {
        for &decoration in &decorations {
            let op = match (ctx.op(decoration), target) {
                (op, [_]) => op,
                (Op::Decorate, _) => Op::MemberDecorate,
                (Op::DecorateString, _) => Op::MemberDecorateString,
                (op, _) => {
                    let cause =
                        format!("the group {group} has an {op}, which a member cannot take");
                    return Err(Error::refused(cause));
                }
            };
            let operands = [target, &ctx.operands(decoration)[TARGET + 1..]].concat();
            ctx.insert(At::Before(application), op, operands);
        }
    }
    Ok(())
}
