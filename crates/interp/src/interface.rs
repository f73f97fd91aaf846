//! Where each scalar of a stage's input or output variable sits in the pipeline's interface.

use crate::address::Address;
use crate::layout::{LayoutId, Layouts, Leaf};
use crate::scalar::mix;
use spirv_opt_core::{BuiltIn, Decoration, ExecutionModel, Id, IrContext, StorageClass, Type};
use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Channel {
    BuiltIn(BuiltIn),
    /// `index` tells the two sources of dual-source blending apart.
    Location {
        location: u32,
        index: u32,
    },
}

/// The name of a scalar that both sides of an interface agree on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Slot {
    pub channel: Channel,
    pub component: u32,
    pub vertex: Option<u32>,
}

impl Slot {
    pub fn key(self) -> u64 {
        let channel = match self.channel {
            Channel::BuiltIn(built_in) => !u64::from(built_in.0),
            Channel::Location { location, .. } => location.into(),
        };
        mix(channel, u64::from(self.vertex.unwrap_or(0)) << 32 | u64::from(self.component))
    }
}

impl fmt::Display for Slot {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.channel {
            Channel::BuiltIn(built_in) => write!(f, "{built_in}")?,
            Channel::Location { location, index: 0 } => write!(f, "location {location}")?,
            Channel::Location { location, index } => {
                write!(f, "location {location}, index {index}")?
            }
        }
        write!(f, ", component {}", self.component)?;
        self.vertex.map_or(Ok(()), |vertex| write!(f, ", vertex {vertex}"))
    }
}

/// The decorations that tell the pipeline how to make an input.
const INTERPOLATION: [Decoration; 4] =
    [Decoration::Flat, Decoration::NoPerspective, Decoration::Centroid, Decoration::Sample];
/// Those that tell it what to do with an output.
const TREATMENT: [Decoration; 7] = [
    Decoration::Invariant,
    Decoration::Patch,
    Decoration::PerPrimitiveEXT,
    Decoration::Stream,
    Decoration::XfbBuffer,
    Decoration::XfbStride,
    Decoration::Offset,
];

/// What the decorations of a variable and its members say about one scalar.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Qualifiers {
    pub is_flat: bool,
    pub is_per_sample: bool,
    pub is_passed_through: bool,
    /// One bit for each of [`INTERPOLATION`].
    pub interpolation: u64,
    /// A hash of those of [`TREATMENT`], or 0 for none.
    pub treatment: u64,
}

impl Qualifiers {
    /// These, and those of `member` of `id`, or of `id` itself.
    fn and(mut self, ctx: &IrContext, id: Id, member: Option<u32>) -> Self {
        let mut treatment = Vec::new();
        for decoration in ctx.decorations(id).filter(|decoration| decoration.member == member) {
            let kind = decoration.kind;
            self.is_flat |= kind == Decoration::Flat;
            self.is_per_sample |= kind == Decoration::Sample;
            self.is_passed_through |= kind == Decoration::PassthroughNV;
            if let Some(bit) = INTERPOLATION.iter().position(|known| *known == kind) {
                self.interpolation |= 1 << bit;
            }
            if TREATMENT.contains(&kind) {
                let value = decoration.parameters.first().copied().unwrap_or(0);
                treatment.push(mix(kind.0.into(), value.into()));
            }
        }
        treatment.sort_unstable();
        treatment.dedup();
        Self { treatment: treatment.into_iter().fold(self.treatment, u64::wrapping_add), ..self }
    }
}

/// A slot, and the scalar in a variable that holds it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Port {
    pub slot: Slot,
    pub variable: Address,
    pub leaf: Leaf,
    pub qualifiers: Qualifiers,
}

/// Whether the outermost array of `variable` counts vertices rather than locations.
fn is_per_vertex(ctx: &IrContext, model: Option<ExecutionModel>, variable: Id) -> bool {
    use ExecutionModel as M;
    let is_input = ctx.storage_class_of(variable) == Some(StorageClass::Input);
    let element = ctx.part_type(ctx.pointee_of(variable), 0);
    let is_patch = [variable, element]
        .iter()
        .any(|id| ctx.decorations_of_kind(*id, Decoration::Patch).next().is_some());
    matches!(ctx.ty(ctx.pointee_of(variable)), Type::Array { .. })
        && match model {
            Some(M::TessellationControl) => !is_patch,
            Some(M::TessellationEvaluation | M::Geometry) => is_input && !is_patch,
            Some(M::MeshEXT | M::MeshNV) => !is_input,
            _ => ctx.has_decoration(variable, Decoration::PerVertexKHR),
        }
}

/// The ports of `variable`, which lives at `address`.
pub(crate) fn ports(
    ctx: &IrContext,
    layouts: &Layouts,
    model: Option<ExecutionModel>,
    variable: Id,
    address: Address,
) -> Vec<Port> {
    let ty = ctx.pointee_of(variable);
    let qualifiers = Qualifiers::default().and(ctx, variable, None);
    let mut walk = Walk { ctx, layouts, address, qualifiers, ports: Vec::new() };
    let start = |vertex| {
        let value = |kind| ctx.decoration_value(variable, kind);
        let index = value(Decoration::Index).unwrap_or(0);
        let mut slot =
            Slot { channel: Channel::Location { location: 0, index }, component: 0, vertex };
        redirect(&mut slot, value);
        slot
    };
    if is_per_vertex(ctx, model, variable) {
        for (vertex, part) in
            (0..).map_while(|index| Some((index, layouts.part(layouts.of(ty), index)?)))
        {
            walk.visit(ctx.part_type(ty, 0), part.layout, part.offset, start(Some(vertex)));
        }
    } else {
        walk.visit(ty, layouts.of(ty), 0, start(None));
    }
    walk.ports
}

/// Applies the decorations of a variable or member to the slot of its first scalar.
fn redirect(slot: &mut Slot, value: impl Fn(Decoration) -> Option<u32>) {
    if let Some(built_in) = value(Decoration::BuiltIn) {
        (slot.channel, slot.component) = (Channel::BuiltIn(BuiltIn(built_in)), 0);
    } else if let Channel::Location { location, .. } = &mut slot.channel {
        *location = value(Decoration::Location).unwrap_or(*location);
        slot.component = value(Decoration::Component).unwrap_or(0);
    }
}

struct Walk<'a> {
    ctx: &'a IrContext,
    layouts: &'a Layouts,
    address: Address,
    /// Those of the variable.
    qualifiers: Qualifiers,
    ports: Vec<Port>,
}

impl Walk<'_> {
    fn visit(&mut self, ty: Id, layout: LayoutId, offset: u64, mut next: Slot) {
        let (ctx, layouts) = (self.ctx, self.layouts);
        let mut pending = vec![(ty, layout, offset, self.qualifiers, 0)];
        while let Some((ty, layout, offset, qualifiers, index)) = pending.pop() {
            let is_struct = matches!(ctx.ty(ty), Type::Struct { .. });
            if !is_struct && !matches!(ctx.ty(ty), Type::Array { .. } | Type::Matrix { .. }) {
                self.vector(layout, offset, qualifiers, &mut next);
            } else if let Some(part) =
                layouts.part(layout, index).filter(|_| layouts[layout].cells > 0)
            {
                if is_struct {
                    redirect(&mut next, |kind| {
                        ctx.member_decoration(ty, index, kind)?.first().copied()
                    });
                }
                pending.push((ty, layout, offset, qualifiers, index + 1));
                let (part_type, offset) = (ctx.part_type(ty, index), offset + part.offset);
                let qualifiers = qualifiers.and(ctx, ty, Some(index));
                pending.push((part_type, part.layout, offset, qualifiers, 0));
            }
        }
    }

    /// Adds a scalar or vector at `next`, and moves that past it.
    fn vector(&mut self, layout: LayoutId, offset: u64, qualifiers: Qualifiers, next: &mut Slot) {
        let (scalar, count) = (self.layouts[layout].scalar, self.layouts[layout].cells);
        let mut slot = *next;
        for lane in 0..count {
            if let (Channel::Location { location, .. }, 4..) = (&mut slot.channel, slot.component) {
                (*location, slot.component) = (location.wrapping_add(1), 0);
            }
            let leaf = Leaf::new(offset + u64::from(lane) * scalar.size(), scalar);
            self.ports.push(Port { slot, variable: self.address, leaf, qualifiers });
            let is_located = matches!(slot.channel, Channel::Location { .. });
            slot.component = slot.component.wrapping_add(if is_located {
                scalar.width().div_ceil(32)
            } else {
                1
            });
        }
        if let Channel::Location { location, .. } = &mut slot.channel {
            (*location, slot.component) = (location.wrapping_add(1), next.component);
        }
        *next = slot;
    }
}
