//! Removes extensions, and names those that several passes add or remove.

use super::sweep::kill_in_section;
use spirv_opt_core::operand::NAME;
use spirv_opt_core::{IrContext, Op, Section};

/// Allows `NonSemantic` sets before SPIR-V 1.6.
pub(crate) const NON_SEMANTIC_INFO: &str = "SPV_KHR_non_semantic_info";
/// Brings `OpExtInstWithForwardRefsKHR`.
pub(crate) const FORWARD_REFERENCES: &str = "SPV_KHR_relaxed_extended_instruction";

/// Removes every declaration of the extension `name`.
pub(crate) fn remove_extension(ctx: &mut IrContext, name: &str) {
    kill_in_section(ctx, Section::Extensions, |ctx, inst| {
        ctx.op(inst) == Op::Extension && ctx.string_at(inst, NAME) == name
    });
}
