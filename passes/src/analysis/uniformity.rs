//! Which values are the same in all invocations.

use super::Facts;
use super::legality::may_repeat;
use super::workgroup::built_in;
use rustc_hash::FxHashSet;
use spirv_opt_core::{BuiltIn, Decoration, Id, IrContext, Op, StorageClass};

/// The most instructions that a value may depend on.
const MAX_SLICE: usize = 64;

/// The invocations that have to agree on a value.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Among {
    /// Those of one subgroup, which is all that the `Uniform` decoration speaks for.
    Subgroup,
    All,
}

/// Whether the invocations compute the same `value`.
pub(crate) fn is_uniform(ctx: &IrContext, facts: &Facts, value: Id, among: Among) -> bool {
    let within_subgroup = among == Among::Subgroup;
    let (mut pending, mut seen) = (vec![value], FxHashSet::default());
    while let Some(id) = pending.pop() {
        if !seen.insert(id) || (within_subgroup && ctx.has_decoration(id, Decoration::Uniform)) {
            continue;
        }
        let Some(def) = ctx.def(id).filter(|_| seen.len() <= MAX_SLICE) else { return false };
        let follows_operands = match ctx.op(def) {
            Op::Phi | Op::Undef | Op::FunctionParameter => false,
            Op::Variable if within_subgroup && is_same_in_workgroup(ctx, id) => continue,
            op if op.is_variable() => matches!(
                ctx.storage_class_of(id),
                Some(
                    StorageClass::Uniform
                        | StorageClass::UniformConstant
                        | StorageClass::PushConstant
                )
            ),
            _ if ctx.is_global(def) => continue,
            _ => may_repeat(ctx, facts, def),
        };
        if !follows_operands {
            return false;
        }
        pending.extend(ctx.id_operands(def));
    }
    true
}

fn is_same_in_workgroup(ctx: &IrContext, variable: Id) -> bool {
    matches!(built_in(ctx, variable), Some(BuiltIn::WorkgroupId | BuiltIn::NumWorkgroups))
}
