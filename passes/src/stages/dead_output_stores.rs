//! Removes the stores to outputs that the next stage is said not to read.

use super::access::{Access, accesses};
use super::dead_outputs::remove_unread_stores;
use super::interface::{Interface, built_ins, is_observed, only_stage};
use super::live_inputs::{LiveInputs, OPTIONAL};
use crate::analysis::Facts;
use crate::analysis::legality::may_reshape;
use crate::flag::Transform;
use crate::limits::MAX_INTERFACE_SCALARS;
use spirv_opt_core::{IrContext, Result, StorageClass};

pub(super) fn parse(argument: Option<&str>) -> Result<Transform> {
    let live: LiveInputs = argument.unwrap_or_default().parse()?;
    Ok(Box::new(move |ctx| run(ctx, &live)))
}

fn run(ctx: &mut IrContext, live: &LiveInputs) -> Result<()> {
    let [writers @ .., _fragment] = &super::ORDER;
    let model = only_stage(ctx, writers)?;
    let outputs = Interface::new(ctx, model, StorageClass::Output)?;
    let facts = Facts::new(ctx);
    for output in &outputs.variables {
        if may_reshape(ctx, &facts, output.id) {
            remove_unread_stores(ctx, output, |slot| live.locations.contains(&slot.location));
        }
    }

    for output in built_ins(ctx, model, StorageClass::Output) {
        let is_unread = OPTIONAL.contains(&output.kind)
            && !live.built_ins.contains(&output.kind.0)
            && outputs
                .counts
                .of(ctx.pointee_of(output.variable))
                .is_some_and(|it| it <= MAX_INTERFACE_SCALARS)
            && !is_observed(ctx, output.variable)
            && may_reshape(ctx, &facts, output.variable);
        let Some(pointers) = output.pointers.filter(|_| is_unread) else { continue };
        let uses: Vec<Access> =
            pointers.into_iter().flat_map(|it| accesses(ctx, &outputs.counts, it)).collect();
        if !uses.iter().any(Access::may_read) {
            uses.iter().for_each(|store| ctx.kill_inst(store.inst));
        }
    }
    Ok(())
}
