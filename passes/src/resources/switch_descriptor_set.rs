//! Moves the resources of one descriptor set to another.

use super::binding::{parse_pair, set_value};
use crate::flag::Transform;
use spirv_opt_core::{Decoration, Inst, IrContext, Result, Section};

pub(super) const ARGUMENT: &str = "FROM:TO";

pub(super) fn parse(argument: Option<&str>) -> Result<Transform> {
    let (from, to) = parse_pair(argument.unwrap_or_default(), ARGUMENT)?;
    Ok(Box::new(move |ctx| {
        switch(ctx, from, to);
        Ok(())
    }))
}

fn switch(ctx: &mut IrContext, from: u32, to: u32) {
    let decorations = ctx.section(Section::Annotations).filter_map(|inst| ctx.as_decoration(inst));
    let sets =
        decorations.filter(|it| it.kind == Decoration::DescriptorSet && it.parameters == [from]);
    for inst in sets.map(|it| it.inst).collect::<Vec<Inst>>() {
        set_value(ctx, inst, to);
    }
}
