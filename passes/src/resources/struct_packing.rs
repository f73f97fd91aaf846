//! Gives the members of a struct the offsets that a packing rule assigns.
//!
//! The rule decides alignment and padding. The types of the members may be shared, so they keep
//! their own strides and offsets, and their sizes follow from those.

use super::binding::set_value;
use crate::flag::Transform;
use spirv_opt_core::block_layout::{Alignment, Layouter, Padding, Part, members};
use spirv_opt_core::{Decoration, Error, ErrorKind, Id, IrContext, Op, Result, Section};

type Rule = (Alignment, Padding);

const STD140: Rule = (Alignment::Extended, Padding::All);
const STD430: Rule = (Alignment::Base, Padding::All);
const HLSL_CBUFFER: Rule = (Alignment::Extended, Padding::OfStructs);
const SCALAR: Rule = (Alignment::Scalar, Padding::All);

const RULES: [(&str, Rule); 8] = [
    ("std140", STD140),
    ("std140EnhancedLayout", STD140),
    ("std430", STD430),
    ("std430EnhancedLayout", STD430),
    ("hlslCbuffer", HLSL_CBUFFER),
    ("hlslCbufferPackOffset", HLSL_CBUFFER),
    ("scalar", SCALAR),
    ("scalarEnhancedLayout", SCALAR),
];

pub(super) fn parse(argument: Option<&str>) -> Result<Transform> {
    let text = argument.unwrap_or_default();
    let parsed = text
        .rsplit_once(':')
        .and_then(|(name, rule)| Some((name.to_owned(), RULES.iter().find(|it| it.0 == rule)?.1)));
    let (name, rule) = parsed.ok_or_else(|| {
        let rules = RULES.map(|it| it.0).join(", ");
        Error::new(
            ErrorKind::Usage,
            format!("expected NAME:RULE, found {text:?}; the rules are {rules}"),
        )
    })?;
    Ok(Box::new(move |ctx| pack(ctx, &name, rule)))
}

fn pack(ctx: &mut IrContext, name: &str, (alignment, padding): Rule) -> Result<()> {
    let structs = ctx.section(Section::Globals).filter(|inst| ctx.op(*inst) == Op::TypeStruct);
    let is_named = |ty: &Id| ctx.name(*ty).as_deref() == Some(name);
    let named: Vec<Id> = structs.map(|inst| ctx.result(inst)).filter(is_named).collect();
    if named.is_empty() {
        return Err(Error::refused(format!("no struct is named {name:?}")));
    }
    let mut layouter = Layouter::new(alignment, padding);
    named.into_iter().try_for_each(|ty| {
        assign_offsets(ctx, &mut layouter, ty)
            .map_err(|cause| Error::refused(format!("cannot pack the struct {name:?}: {cause}")))
    })
}

fn assign_offsets(ctx: &mut IrContext, layouter: &mut Layouter, ty: Id) -> Result<(), String> {
    let (members, mut offsets, mut end) = (members(ctx, ty), Vec::new(), 0u64);
    for (index, member) in members.iter().enumerate() {
        let extent = layouter.measure(ctx, member.part);
        let size = extent.size.ok_or_else(|| format!("member {index} has no known size"))?;
        let offset = end.next_multiple_of(extent.alignment);
        offsets.push(u32::try_from(offset).map_err(|_| "it would be over 4 GB")?);
        end = offset + size;
    }
    let is_laid_out_around = |user| match ctx.op(user) {
        Op::TypeStruct => true,
        _ => ctx.has_decoration(ctx.result(user), Decoration::ArrayStride),
    };
    if layouter.measure(ctx, Part::of(ty)).size.is_some_and(|old| end > old)
        && ctx.users(ty).into_iter().any(is_laid_out_around)
    {
        return Err("it would outgrow its place in another type".to_owned());
    }
    layouter.forget(ty);
    for (index, (member, offset)) in (0..).zip(members.into_iter().zip(offsets)) {
        match member.own_offset {
            Some(inst) => set_value(ctx, inst, offset),
            None => {
                ctx.remove_decorations(ty, |it| {
                    it.member == Some(index) && it.kind == Decoration::Offset
                });
                ctx.decorate_member(ty, index, Decoration::Offset, &[offset]);
            }
        }
    }
    Ok(())
}
