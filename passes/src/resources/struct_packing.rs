//! Gives the members of a struct the offsets that a packing rule assigns.
//!
//! The rule decides alignment and padding. The types of the members may be shared, so they keep
//! their own strides and offsets, and their sizes follow from those.

use super::binding::set_value;
use crate::analysis::types::peel_arrays;
use crate::flag::Transform;
use rustc_hash::FxHashMap;
use spirv_opt_core::{
    Decoration, Error, ErrorKind, Id, Inst, IrContext, Op, Result, Section, Type,
};

const VEC4_BYTES: u64 = 16;
const POINTER_BYTES: u64 = 8;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Rule {
    Std140,
    Std430,
    /// Like `Std140`, but a member may start in the padding that ends an array or matrix.
    HlslCbuffer,
    Scalar,
}

const RULES: [(&str, Rule); 8] = [
    ("std140", Rule::Std140),
    ("std140EnhancedLayout", Rule::Std140),
    ("std430", Rule::Std430),
    ("std430EnhancedLayout", Rule::Std430),
    ("hlslCbuffer", Rule::HlslCbuffer),
    ("hlslCbufferPackOffset", Rule::HlslCbuffer),
    ("scalar", Rule::Scalar),
    ("scalarEnhancedLayout", Rule::Scalar),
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

fn pack(ctx: &mut IrContext, name: &str, rule: Rule) -> Result<()> {
    let structs = ctx.section(Section::Globals).filter(|inst| ctx.op(*inst) == Op::TypeStruct);
    let mut packer = Packer { rule, structs: FxHashMap::default() };
    let mut found = false;
    for ty in structs.map(|inst| ctx.result(inst)).collect::<Vec<_>>() {
        if ctx.name(ty).as_deref() == Some(name) {
            found = true;
            let refuse =
                |cause| Error::refused(format!("cannot pack the struct {name:?}: {cause}"));
            packer.assign_offsets(ctx, ty).map_err(refuse)?;
        }
        let extent = packer.measure_struct(ctx, ty);
        packer.structs.extend(extent.map(|extent| (ty, extent)));
    }
    found.then_some(()).ok_or_else(|| Error::refused(format!("no struct is named {name:?}")))
}

/// The room that a type takes, in bytes.
#[derive(Clone, Copy)]
struct Extent {
    alignment: u64,
    /// With any padding that the next member may not use.
    size: u64,
}

/// The layout decorations of one member.
#[derive(Clone, Copy, Default)]
struct Member {
    ty: Id,
    offset: Option<u32>,
    /// The instruction that gives the offset, unless a group shares it.
    own_offset: Option<Inst>,
    matrix_stride: Option<u32>,
    row_major: bool,
}

fn members(ctx: &IrContext, ty: Id) -> Vec<Member> {
    let types = ctx.def_operands(ty).iter();
    let mut members: Vec<_> =
        types.map(|ty| Member { ty: Id::new(*ty), ..Member::default() }).collect();
    for decoration in ctx.decorations(ty) {
        let Some(member) = decoration.member.and_then(|it| members.get_mut(it as usize)) else {
            continue;
        };
        match decoration.kind {
            Decoration::Offset => {
                member.offset = decoration.parameters.first().copied();
                member.own_offset = decoration.group.is_none().then_some(decoration.inst);
            }
            Decoration::MatrixStride => {
                member.matrix_stride = decoration.parameters.first().copied()
            }
            Decoration::RowMajor => member.row_major = true,
            _ => {}
        }
    }
    members
}

struct Packer {
    rule: Rule,
    structs: FxHashMap<Id, Extent>,
}

impl Packer {
    fn assign_offsets(&self, ctx: &mut IrContext, ty: Id) -> Result<(), String> {
        let mut end: u64 = 0;
        let mut offsets = Vec::new();
        for (index, member) in members(ctx, ty).into_iter().enumerate() {
            let extent = self.measure(ctx, member);
            let extent = extent.ok_or_else(|| format!("member {index} has no known size"))?;
            let offset = end.next_multiple_of(extent.alignment);
            offsets.push(u32::try_from(offset).map_err(|_| "it would be over 4 GB")?);
            end = offset + extent.size;
        }
        let is_laid_out_around = |user| match ctx.op(user) {
            Op::TypeStruct => true,
            _ => ctx.has_decoration(ctx.result(user), Decoration::ArrayStride),
        };
        if self.measure_struct(ctx, ty).is_some_and(|old| end > old.size)
            && ctx.users(ty).into_iter().any(is_laid_out_around)
        {
            return Err("it would outgrow its place in another type".to_owned());
        }
        for (index, (member, offset)) in (0..).zip(members(ctx, ty).into_iter().zip(offsets)) {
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

    /// The extent of a struct with the offsets that it has.
    fn measure_struct(&self, ctx: &IrContext, ty: Id) -> Option<Extent> {
        let (mut alignment, mut end) = (self.aggregate_alignment(1), 0);
        for member in members(ctx, ty) {
            let extent = self.measure(ctx, member)?;
            alignment = alignment.max(extent.alignment);
            end = end.max(u64::from(member.offset?) + extent.size);
        }
        Some(Extent { alignment, size: end.next_multiple_of(alignment) })
    }

    fn measure(&self, ctx: &IrContext, member: Member) -> Option<Extent> {
        let (arrays, element) = peel_arrays(ctx, member.ty);
        let inner = match ctx.ty(element) {
            Type::Struct { .. } => *self.structs.get(&element)?,
            Type::Pointer { .. } => Extent { alignment: POINTER_BYTES, size: POINTER_BYTES },
            Type::Matrix { column, count: columns } => {
                let (component, rows) = ctx.lanes(column);
                let (vectors, lanes) =
                    if member.row_major { (rows, columns) } else { (columns, rows) };
                self.repeat(self.vector(ctx, component, lanes)?, vectors, member.matrix_stride?)?
            }
            _ => self.vector(ctx, ctx.lanes(element).0, ctx.lanes(element).1)?,
        };
        arrays.into_iter().rev().try_fold(inner, |inner, array| {
            let is_unbounded = ctx.def_op(array) == Op::TypeRuntimeArray;
            let count = if is_unbounded { 1 } else { ctx.part_count(array)? };
            self.repeat(inner, count, ctx.decoration_value(array, Decoration::ArrayStride)?)
        })
    }

    fn vector(&self, ctx: &IrContext, component: Id, count: u32) -> Option<Extent> {
        let bytes = u64::from(ctx.scalar_width(component).filter(|bits| bits % 8 == 0)? / 8);
        let aligned_lanes =
            if self.rule == Rule::Scalar { 1 } else { u64::from(count).next_power_of_two() };
        Some(Extent { alignment: bytes * aligned_lanes, size: bytes * u64::from(count) })
    }

    /// The extent of `count` elements that are `stride` bytes apart, unless it is over 4 GB.
    fn repeat(&self, element: Extent, count: u32, stride: u32) -> Option<Extent> {
        let last = if self.rule == Rule::HlslCbuffer { element.size } else { stride.into() };
        let size = (u64::from(count.checked_sub(1)?) * u64::from(stride)).checked_add(last)?;
        let alignment = self.aggregate_alignment(element.alignment);
        (size <= u32::MAX.into()).then_some(Extent { alignment, size })
    }

    fn aggregate_alignment(&self, of_parts: u64) -> u64 {
        match self.rule {
            Rule::Std140 | Rule::HlslCbuffer => of_parts.max(VEC4_BYTES),
            Rule::Std430 | Rule::Scalar => of_parts,
        }
    }
}
