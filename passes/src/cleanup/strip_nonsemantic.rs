//! Removes `NonSemantic` instructions, and the decorations that only reflection reads.

use crate::edit::extensions::{NON_SEMANTIC_INFO, remove_extension};
use crate::edit::non_semantic::remove_sets;
use crate::edit::sweep::kill_decorations;
use spirv_opt_core::{Decoration, ExtSet, IrContext, Op, Result, Section, Version};

const REFLECTION: [Decoration; 3] =
    [Decoration::UserSemantic, Decoration::UserTypeGOOGLE, Decoration::CounterBuffer];

pub(super) fn run(ctx: &mut IrContext) -> Result<()> {
    remove_sets(ctx, ExtSet::is_non_semantic);
    kill_decorations(ctx, |kind| REFLECTION.contains(&kind));
    remove_extension(ctx, NON_SEMANTIC_INFO);
    remove_extension(ctx, "SPV_GOOGLE_user_type");

    // These extensions also bring instructions that other decorations may need.
    let uses = |ctx: &IrContext, op| ctx.section(Section::Annotations).any(|it| ctx.op(it) == op);
    let has_strings = uses(ctx, Op::DecorateString) || uses(ctx, Op::MemberDecorateString);
    if !has_strings {
        remove_extension(ctx, "SPV_GOOGLE_decorate_string");
    } else if ctx.version() < Version::new(1, 4) {
        ctx.add_extension("SPV_GOOGLE_decorate_string");
    }
    if ctx.version() >= Version::new(1, 2) || !uses(ctx, Op::DecorateId) {
        remove_extension(ctx, "SPV_GOOGLE_hlsl_functionality1");
    }
    Ok(())
}
