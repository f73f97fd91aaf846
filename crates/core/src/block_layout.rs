//! How much room types take in a block, for the validator and for the pass that packs structs.

use crate::{Decoration, Id, Inst, IrContext, Op, Type, ValidatorOptions};
use rustc_hash::FxHashMap;

const VEC4_BYTES: u64 = 16;
const POINTER_BYTES: u64 = 8;

/// How types are aligned, by the names of the Vulkan specification.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Alignment {
    /// Like `Base`, but arrays, matrices and structs start at multiples of 16, as in std140.
    Extended,
    /// A vector is aligned to two or four components, as in std430.
    Base,
    /// Everything is aligned like its largest scalar.
    Scalar,
}

/// Which padding at the end of a type counts as part of it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Padding {
    /// That of structs, arrays and matrices.
    All,
    /// Only that of structs, as in HLSL's constant buffers.
    OfStructs,
    /// Only that of the last column of a column-major matrix, as in spirv-val.
    OfColumns,
}

/// An offset or a stride.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Distance {
    /// No decoration gives it.
    #[default]
    Missing,
    /// It is known only after specialization, or on the device.
    Unknown,
    /// So many bytes.
    Bytes(u32),
}

impl Distance {
    /// The number of bytes, if it is known.
    pub fn bytes(self) -> Option<u64> {
        match self {
            Self::Bytes(bytes) => Some(bytes.into()),
            Self::Missing | Self::Unknown => None,
        }
    }

    fn of(ctx: &IrContext, kind: Decoration, parameters: &[u32]) -> Self {
        let is_id = matches!(kind, Decoration::OffsetIdEXT | Decoration::ArrayStrideIdEXT);
        let bytes = |word: &u32| if is_id { ctx.constant_u32(Id::new(*word)) } else { Some(*word) };
        parameters.first().and_then(bytes).map_or(Self::Unknown, Self::Bytes)
    }
}

/// A type, with what the enclosing member says about the matrices in it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Part {
    /// The type.
    pub ty: Id,
    /// The member's `MatrixStride`.
    pub matrix_stride: Distance,
    /// Whether the member is `RowMajor` rather than `ColMajor`, if it is either.
    pub row_major: Option<bool>,
}

impl Part {
    /// A type that no member encloses.
    pub fn of(ty: Id) -> Self {
        Self { ty, ..Self::default() }
    }

    /// For a matrix: its component type, how many vectors lie in memory, and their length.
    pub fn matrix_vectors(self, ctx: &IrContext) -> Option<(Id, u32, u32)> {
        let Type::Matrix { column, count: columns } = ctx.ty(self.ty) else { return None };
        let (component, rows) = ctx.lanes(column);
        let is_row_major = self.row_major == Some(true);
        Some(if is_row_major { (component, rows, columns) } else { (component, columns, rows) })
    }
}

/// A member of a struct.
#[derive(Clone, Copy, Debug, Default)]
pub struct Member {
    /// What it holds.
    pub part: Part,
    /// Where it starts.
    pub offset: Distance,
    /// The instruction that gives the offset as a literal, unless a group shares it.
    pub own_offset: Option<Inst>,
}

/// The members of the struct `ty`.
pub fn members(ctx: &IrContext, ty: Id) -> Vec<Member> {
    let member = |ty: &u32| Member { part: Part::of(Id::new(*ty)), ..Member::default() };
    let mut members: Vec<Member> = ctx.def_operands(ty).iter().map(member).collect();
    for decoration in ctx.decorations(ty) {
        let Some(member) = decoration.member.and_then(|it| members.get_mut(it as usize)) else {
            continue;
        };
        let distance = || Distance::of(ctx, decoration.kind, decoration.parameters);
        match decoration.kind {
            Decoration::Offset | Decoration::OffsetIdEXT => {
                member.offset = distance();
                member.own_offset = (decoration.group.is_none()
                    && decoration.kind == Decoration::Offset)
                    .then_some(decoration.inst);
            }
            Decoration::MatrixStride => member.part.matrix_stride = distance(),
            Decoration::RowMajor => member.part.row_major = Some(true),
            Decoration::ColMajor => member.part.row_major = Some(false),
            _ => {}
        }
    }
    members
}

/// The stride of the array type `ty`.
pub fn array_stride(ctx: &IrContext, ty: Id) -> Distance {
    ctx.decorations(ty)
        .find(|it| matches!(it.kind, Decoration::ArrayStride | Decoration::ArrayStrideIdEXT))
        .map_or(Distance::Missing, |it| Distance::of(ctx, it.kind, it.parameters))
}

/// The room that a type takes, in bytes.
#[derive(Clone, Copy, Debug)]
pub struct Extent {
    /// What its offset must be a multiple of.
    pub alignment: u64,
    /// Its size, unless that is unknown or over 4 GB. A runtime array counts as one element.
    pub size: Option<u64>,
}

impl Extent {
    const UNKNOWN: Self = Self { alignment: 1, size: None };
}

/// Measures types with the strides and offsets that they have, each once.
pub struct Layouter {
    alignment: Alignment,
    padding: Padding,
    /// Whether a vector that is a member is aligned like its components.
    is_relaxed: bool,
    descriptors: Vec<(Op, Extent)>,
    aggregates: FxHashMap<Part, Extent>,
}

impl Layouter {
    /// A layouter that has measured nothing yet.
    pub fn new(alignment: Alignment, padding: Padding) -> Self {
        Self {
            alignment,
            padding,
            is_relaxed: false,
            descriptors: Vec::new(),
            aggregates: FxHashMap::default(),
        }
    }

    /// Aligns a vector that is a member like its components, if `is_relaxed`.
    pub(crate) fn relaxed(self, is_relaxed: bool) -> Self {
        Self { is_relaxed, ..self }
    }

    /// What the offset of a member of the type `ty` and the given `extent` must be a multiple of.
    pub(crate) fn member_alignment(&self, ctx: &IrContext, ty: Id, extent: Extent) -> u64 {
        match ctx.def_op(ty) {
            Op::TypeVector | Op::TypeVectorIdEXT if self.is_relaxed => {
                scalar_bytes(ctx, ctx.part_type(ty, 0)).unwrap_or(1)
            }
            Op::TypeStruct
                if self.padding == Padding::OfColumns && ctx.def_operands(ty).is_empty() =>
            {
                1
            }
            _ => extent.alignment,
        }
    }

    /// Takes the room of the descriptors in a heap from `options`.
    pub(crate) fn with_descriptors(mut self, options: &ValidatorOptions) -> Self {
        for (op, layout) in [
            (Op::TypeBufferEXT, options.buffer_descriptor_layout),
            (Op::TypeAccelerationStructureKHR, options.buffer_descriptor_layout),
            (Op::TypeImage, options.image_descriptor_layout),
            (Op::TypeSampledImage, options.image_descriptor_layout),
            (Op::TypeSampler, options.sampler_descriptor_layout),
            (Op::TypeTensorARM, options.tensor_descriptor_layout),
        ] {
            self.descriptors.extend(layout.map(|it| {
                (op, Extent { alignment: it.alignment.max(1).into(), size: Some(it.size.into()) })
            }));
        }
        self
    }

    /// Forgets the struct `ty`, whose offsets have changed.
    pub fn forget(&mut self, ty: Id) {
        self.aggregates.remove(&Part::of(ty));
    }

    /// The room that `part` takes.
    pub fn measure(&mut self, ctx: &IrContext, part: Part) -> Extent {
        // Parts that are missing go on the stack above the aggregate, which is then tried again.
        let mut pending = Vec::new();
        self.known(ctx, part, &mut pending);
        while let Some(&aggregate) = pending.last() {
            let waiting = pending.len();
            // Stands in until then, so that even a type that holds itself comes to an end.
            self.aggregates.entry(aggregate).or_insert(Extent::UNKNOWN);
            let extent = match ctx.def_op(aggregate.ty) {
                Op::TypeStruct => self.of_struct(ctx, aggregate.ty, &mut pending),
                _ => self.of_array(ctx, aggregate, &mut pending),
            };
            if pending.len() == waiting {
                self.aggregates.insert(aggregate, extent);
                pending.pop();
            }
        }
        self.known(ctx, part, &mut pending)
    }

    /// The extent of `part`. If it is an aggregate that is not measured yet, it is added to `missing`.
    fn known(&self, ctx: &IrContext, part: Part, missing: &mut Vec<Part>) -> Extent {
        let aggregate = match (ctx.def_op(part.ty), ctx.def_operands(part.ty)) {
            (Op::TypeStruct, _) => Part::of(part.ty),
            (Op::TypeArray | Op::TypeRuntimeArray, _) => part,
            (Op::TypeMatrix, _) => return self.of_matrix(ctx, part).unwrap_or(Extent::UNKNOWN),
            (Op::TypePointer | Op::TypeUntypedPointerKHR, _) => {
                return Extent { alignment: POINTER_BYTES, size: Some(POINTER_BYTES) };
            }
            (Op::TypeInt | Op::TypeFloat, _) => return self.of_vector(ctx, part.ty, 1),
            (Op::TypeVector, &[component, count]) => {
                return self.of_vector(ctx, Id::new(component), count);
            }
            (Op::TypeVectorIdEXT, &[component, count]) => {
                let count = ctx.constant_u32(Id::new(count));
                return count
                    .map_or(Extent::UNKNOWN, |it| self.of_vector(ctx, Id::new(component), it));
            }
            (op, _) => {
                return self
                    .descriptors
                    .iter()
                    .find(|it| it.0 == op)
                    .map_or(Extent::UNKNOWN, |it| it.1);
            }
        };
        self.aggregates.get(&aggregate).copied().unwrap_or_else(|| {
            missing.push(aggregate);
            Extent::UNKNOWN
        })
    }

    fn of_vector(&self, ctx: &IrContext, component: Id, count: u32) -> Extent {
        let Some(bytes) = scalar_bytes(ctx, component) else { return Extent::UNKNOWN };
        let aligned_lanes = match (self.alignment, count) {
            (Alignment::Scalar, _) | (_, 0 | 1) => 1,
            (_, 2) => 2,
            _ => 4,
        };
        Extent { alignment: bytes * aligned_lanes, size: Some(bytes * u64::from(count)) }
    }

    fn of_matrix(&self, ctx: &IrContext, part: Part) -> Option<Extent> {
        let (component, vectors, lanes) = part.matrix_vectors(ctx)?;
        let mut vector = self.of_vector(ctx, component, lanes);
        if self.padding == Padding::OfColumns && part.row_major != Some(true) {
            vector.size = part.matrix_stride.bytes();
        }
        Some(self.repeat(vector, Some(vectors), part.matrix_stride))
    }

    fn of_array(&self, ctx: &IrContext, array: Part, missing: &mut Vec<Part>) -> Extent {
        let element = self.known(ctx, Part { ty: ctx.part_type(array.ty, 0), ..array }, missing);
        let is_unbounded = ctx.def_op(array.ty) == Op::TypeRuntimeArray;
        let count = if is_unbounded { Some(1) } else { ctx.part_count(array.ty) };
        self.repeat(element, count, array_stride(ctx, array.ty))
    }

    fn of_struct(&self, ctx: &IrContext, ty: Id, missing: &mut Vec<Part>) -> Extent {
        let (mut alignment, mut end) = (self.of_aggregate(1), Some(0));
        for member in members(ctx, ty) {
            let extent = self.known(ctx, member.part, missing);
            alignment = alignment.max(self.member_alignment(ctx, member.part.ty, extent));
            end = end.and_then(|end: u64| Some(end.max(member.offset.bytes()? + extent.size?)));
        }
        let multiple = if self.padding == Padding::OfColumns { 1 } else { alignment };
        Extent { alignment, size: end.map(|end| end.next_multiple_of(multiple)) }
    }

    /// The extent of `count` elements that are `stride` apart.
    fn repeat(&self, element: Extent, count: Option<u32>, stride: Distance) -> Extent {
        let size = || {
            let (stride, size) = (stride.bytes()?, element.size?);
            let last = if self.padding == Padding::All { stride } else { size };
            (u64::from(count?.checked_sub(1)?) * stride).checked_add(last)
        };
        let size = size().filter(|size| *size <= u32::MAX.into());
        Extent { alignment: self.of_aggregate(element.alignment), size }
    }

    fn of_aggregate(&self, alignment_of_parts: u64) -> u64 {
        match self.alignment {
            Alignment::Extended => alignment_of_parts.max(VEC4_BYTES),
            Alignment::Base | Alignment::Scalar => alignment_of_parts,
        }
    }
}

/// The size of a number type that fills whole bytes.
pub(crate) fn scalar_bytes(ctx: &IrContext, ty: Id) -> Option<u64> {
    let is_number = matches!(ctx.def_op(ty), Op::TypeInt | Op::TypeFloat);
    let bits = ctx.def_operands(ty).first().filter(|bits| is_number && **bits % 8 == 0)?;
    Some(u64::from(bits / 8)).filter(|bytes| *bytes > 0)
}
