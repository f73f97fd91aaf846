//! How each type is spread over registers and over memory.
//!
//! Memory follows the module's offsets and strides where it gives them, and C's rules elsewhere.

use crate::address::{Address, DESCRIPTOR_STRIDE, Space};
use crate::scalar::Scalar;
use rustc_hash::FxHashMap;
use spirv_opt_core::{Capability, Decoration, Id, IdMap, IrContext, Op, StorageClass, Type};
use std::rc::Rc;

/// The invocations in a subgroup, which also share each cooperative matrix.
pub(crate) const SUBGROUP_SIZE: u32 = 32;

/// An index into [`Layouts`]. The default is that of `void`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct LayoutId(u32);

#[derive(Clone, Copy, Debug)]
pub(crate) struct Member {
    pub layout: LayoutId,
    pub offset: u64,
    pub first_cell: u32,
    /// Whether it is `Volatile` or `Coherent`.
    pub is_watched: bool,
}

#[derive(Clone, Debug)]
pub(crate) enum Shape {
    Scalar,
    /// A runtime array has no count.
    Sequence {
        element: LayoutId,
        count: Option<u32>,
        stride: u64,
    },
    Struct(Vec<Member>),
}

#[derive(Clone, Debug)]
pub(crate) struct Layout {
    pub shape: Shape,
    /// The type of its first scalar.
    pub scalar: Scalar,
    /// How many scalars it has, or `u32::MAX` for more.
    pub cells: u32,
    pub size: u64,
    align: u64,
    /// Whether a member of it, at any depth, is watched.
    pub has_watched_member: bool,
    /// The layout that a `MatrixStride` made this one from.
    pub unstrided: Option<LayoutId>,
}

impl Layout {
    fn new(shape: Shape, scalar: Scalar, cells: u32, size: u64, align: u64) -> Self {
        Self { shape, scalar, cells, size, align, has_watched_member: false, unstrided: None }
    }
}

/// One scalar of a value in memory.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Leaf {
    pub offset: u64,
    pub scalar: Scalar,
    /// Ones in the bytes that it takes.
    pub byte_mask: u64,
}

impl Leaf {
    pub fn new(offset: u64, scalar: Scalar) -> Self {
        Self { offset, scalar, byte_mask: u64::MAX >> (64 - 8 * scalar.size()) }
    }
}

pub(crate) struct Layouts {
    layouts: Vec<Layout>,
    of_type: IdMap<LayoutId>,
    leaves: FxHashMap<LayoutId, Rc<[Leaf]>>,
    pads_three_to_four: bool,
}

impl std::ops::Index<LayoutId> for Layouts {
    type Output = Layout;

    fn index(&self, id: LayoutId) -> &Layout {
        &self.layouts[id.0 as usize]
    }
}

impl Layouts {
    pub fn new(ctx: &IrContext) -> Self {
        let shape = Shape::Struct(Vec::new());
        Self {
            layouts: vec![Layout::new(shape, Scalar::Handle, 0, 0, 1)],
            of_type: IdMap::new(),
            leaves: FxHashMap::default(),
            pads_three_to_four: ctx.has_capability(Capability::Kernel),
        }
    }

    pub fn of(&self, ty: Id) -> LayoutId {
        self.of_type[ty]
    }

    fn add(&mut self, layout: Layout) -> LayoutId {
        self.layouts.push(layout);
        LayoutId(self.layouts.len() as u32 - 1)
    }

    pub fn scalar(&mut self, scalar: Scalar) -> LayoutId {
        let size = scalar.size();
        self.add(Layout::new(Shape::Scalar, scalar, 1, size, size))
    }

    pub fn sequence(
        &mut self,
        element: LayoutId,
        count: Option<u32>,
        stride: Option<u64>,
    ) -> LayoutId {
        let Layout { scalar, cells, size, align, has_watched_member, .. } = self[element];
        let stride = stride.unwrap_or(size);
        let length = count.unwrap_or(0);
        self.add(Layout {
            shape: Shape::Sequence { element, count, stride },
            scalar,
            cells: cells.saturating_mul(length),
            // The rows of a row-major matrix interleave its columns.
            size: stride
                .saturating_mul(length.saturating_sub(1).into())
                .saturating_add(size.max(stride)),
            align,
            has_watched_member,
            unstrided: None,
        })
    }

    /// Lays out the type `ty`, whose parts are laid out. Fails if `number` gives no length for it.
    pub fn declare(
        &mut self,
        ctx: &IrContext,
        ty: Id,
        number: impl Fn(Id) -> Option<u32>,
    ) -> Option<()> {
        const BRAIN_FLOAT_ENCODING: u32 = 0;
        let stride = |element: Id| {
            let is_block = [Decoration::Block, Decoration::BufferBlock]
                .iter()
                .any(|kind| ctx.has_decoration(element, *kind));
            let declared = ctx.decoration_value(ty, Decoration::ArrayStride).map(u64::from);
            declared.or((is_block && holds_descriptors(ctx, ty)).then_some(DESCRIPTOR_STRIDE))
        };
        self.of_type[ty] = match ctx.ty(ty) {
            Type::Void | Type::Function { .. } => LayoutId::default(),
            Type::Bool => self.scalar(Scalar::Bool),
            Type::Int { width: width @ 1..=64, .. } => self.scalar(Scalar::Int(width as u8)),
            Type::Float { width: 16 } => self.scalar(Scalar::Half),
            Type::Float { width: 32 } => self.scalar(Scalar::Single),
            Type::Float { width: 64 } => self.scalar(Scalar::Double),
            Type::Pointer { .. } => self.scalar(Scalar::Pointer),
            Type::Vector { component, count } => self.vector(self.of(component), count),
            Type::Matrix { column, count } => self.sequence(self.of(column), Some(count), None),
            Type::Array { element, length: id } => {
                self.sequence(self.of(element), Some(number(id)?), stride(element))
            }
            Type::RuntimeArray { element } => {
                self.sequence(self.of(element), None, stride(element))
            }
            Type::Struct { members } => self.structure(ctx, ty, members),
            Type::SampledImage { .. } => {
                let handle = self.scalar(Scalar::Handle);
                self.sequence(handle, Some(2), None)
            }
            _ => match (ctx.def_op(ty), ctx.def_operands(ty)) {
                (Op::TypeFloat, [16, BRAIN_FLOAT_ENCODING]) => self.scalar(Scalar::BrainHalf),
                (Op::TypeFloat, &[width @ 1..=64, _]) => self.scalar(Scalar::Int(width as u8)),
                (Op::TypeVectorIdEXT, &[component, count]) => {
                    self.sequence(self.of(Id::new(component)), Some(number(Id::new(count))?), None)
                }
                (
                    Op::TypeCooperativeMatrixKHR | Op::TypeCooperativeMatrixNV,
                    &[component, _scope, rows, columns, ..],
                ) => {
                    const MAX_SHARE: u32 = 16;
                    let elements = number(Id::new(rows))?.saturating_mul(number(Id::new(columns))?);
                    let share = elements.div_ceil(SUBGROUP_SIZE).min(MAX_SHARE);
                    self.sequence(self.of(Id::new(component)), Some(share), None)
                }
                _ => self.scalar(Scalar::Handle),
            },
        };
        Some(())
    }

    fn vector(&mut self, component: LayoutId, count: u32) -> LayoutId {
        let id = self.sequence(component, Some(count), None);
        if self.pads_three_to_four {
            let layout = &mut self.layouts[id.0 as usize];
            layout.size = layout.size.checked_next_power_of_two().unwrap_or(u64::MAX);
            layout.align = layout.size;
        }
        id
    }

    fn structure(&mut self, ctx: &IrContext, ty: Id, types: &[u32]) -> LayoutId {
        #[derive(Clone, Default)]
        struct Declared {
            offset: Option<u64>,
            matrix_stride: Option<u64>,
            row_major: bool,
            is_watched: bool,
        }
        let mut declared = vec![Declared::default(); types.len()];
        for decoration in ctx.decorations(ty) {
            let Some(member) = decoration.member.and_then(|it| declared.get_mut(it as usize))
            else {
                continue;
            };
            let value = decoration.parameters.first().map(|it| u64::from(*it));
            match decoration.kind {
                Decoration::Offset => member.offset = value,
                Decoration::MatrixStride => member.matrix_stride = value,
                Decoration::RowMajor => member.row_major = true,
                Decoration::Volatile | Decoration::Coherent => member.is_watched = true,
                _ => {}
            }
        }
        let is_packed = ctx.has_decoration(ty, Decoration::CPacked);
        let round_up = |size: u64, align| size.checked_next_multiple_of(align).unwrap_or(u64::MAX);
        let (mut size, mut align, mut cells) = (0, 1, 0u32);
        let mut members = Vec::with_capacity(types.len());
        for (ty, declared) in types.iter().zip(declared) {
            let mut layout = self.of(Id::new(*ty));
            if let Some(stride) = declared.matrix_stride {
                layout = self.with_matrix_stride(layout, stride, declared.row_major);
            }
            let member = &self[layout];
            let member_align = if is_packed { 1 } else { member.align };
            let offset = declared.offset.unwrap_or(round_up(size, member_align));
            members.push(Member {
                layout,
                offset,
                first_cell: cells,
                is_watched: declared.is_watched,
            });
            size = size.max(offset.saturating_add(member.size));
            align = align.max(member_align);
            cells = cells.saturating_add(member.cells);
        }
        let scalar = members.first().map_or(Scalar::Handle, |first| self[first.layout].scalar);
        let has_watched_member = members
            .iter()
            .any(|member| member.is_watched || self[member.layout].has_watched_member);
        let layout =
            Layout::new(Shape::Struct(members), scalar, cells, round_up(size, align), align);
        self.add(Layout { has_watched_member, ..layout })
    }

    /// `layout`, a matrix or arrays of one, as a struct member's decorations arrange it.
    fn with_matrix_stride(
        &mut self,
        layout: LayoutId,
        matrix_stride: u64,
        row_major: bool,
    ) -> LayoutId {
        let (mut levels, mut component) = (Vec::new(), layout);
        while let Shape::Sequence { element, count, stride } = self[component].shape {
            levels.push((component, count, stride));
            component = element;
        }
        let [.., (.., between_columns), (.., within_column)] = &mut levels[..] else {
            return layout;
        };
        if row_major {
            *between_columns = std::mem::replace(within_column, matrix_stride);
        } else {
            *between_columns = matrix_stride;
        }
        levels.iter().rev().fold(component, |element, (unstrided, count, stride)| {
            let strided = self.sequence(element, *count, Some(*stride));
            self.layouts[strided.0 as usize].unstrided = Some(*unstrided);
            strided
        })
    }

    /// Part `index` of a composite, unless it has none.
    pub fn part(&self, layout: LayoutId, index: u32) -> Option<Member> {
        match self[layout].shape {
            Shape::Scalar => None,
            Shape::Struct(ref members) => members.get(index as usize).copied(),
            Shape::Sequence { element, count, stride } => (index < count?).then(|| Member {
                layout: element,
                offset: stride.saturating_mul(index.into()),
                first_cell: self[element].cells.saturating_mul(index),
                is_watched: false,
            }),
        }
    }

    /// Every scalar of `layout`, in the order of its registers. The caller bounds their number.
    pub fn leaves(&mut self, layout: LayoutId) -> Rc<[Leaf]> {
        if let Some(known) = self.leaves.get(&layout) {
            return known.clone();
        }
        let mut leaves = Vec::new();
        let mut pending = vec![(layout, 0u64, 0)];
        while let Some((layout, offset, index)) = pending.pop() {
            if let Shape::Scalar = self[layout].shape {
                leaves.push(Leaf::new(offset, self[layout].scalar));
            } else if let Some(part) = self.part(layout, index).filter(|_| self[layout].cells > 0) {
                pending.push((layout, offset, index + 1));
                pending.push((part.layout, offset.saturating_add(part.offset), 0));
            }
        }
        self.leaves.entry(layout).or_insert(leaves.into()).clone()
    }
}

/// Whether the array of blocks `ty` is one of buffers, rather than of stage inputs or outputs.
fn holds_descriptors(ctx: &IrContext, ty: Id) -> bool {
    let block = ctx.part_type(ty, 0);
    let points_to_it = |class: StorageClass| {
        ctx.find_declarations(Op::TypePointer, Id::NONE, &[class.0, ty.get()]).next().is_some()
    };
    ctx.member_decoration(block, 0, Decoration::Offset).is_some()
        && !points_to_it(StorageClass::Input)
        && !points_to_it(StorageClass::Output)
}

/// What `ty` is made of once all arrays around it are taken away, and how many those are.
pub(crate) fn innermost_element(ctx: &IrContext, mut ty: Id) -> (Id, usize) {
    let mut depth = 0;
    while let Type::Array { element, .. } | Type::RuntimeArray { element } = ctx.ty(ty) {
        (ty, depth) = (element, depth + 1);
    }
    (ty, depth)
}

/// Where `variable` is, if it has a binding. Variables at one binding are one resource.
pub(crate) fn descriptor_address(ctx: &IrContext, variable: Id) -> Option<Address> {
    let binding = ctx.decoration_value(variable, Decoration::Binding)?;
    let set = ctx.decoration_value(variable, Decoration::DescriptorSet).unwrap_or(0);
    let (block, _) = innermost_element(ctx, variable_type(ctx, variable));
    let is_storage = ctx.storage_class_of(variable) == Some(StorageClass::StorageBuffer)
        || ctx.has_decoration(block, Decoration::BufferBlock);
    let space = if is_storage { Space::Storage } else { Space::Uniform };
    Some(Address::of_descriptor(space, set, binding))
}

/// The type of what `variable` holds, be it typed or not.
pub(crate) fn variable_type(ctx: &IrContext, variable: Id) -> Id {
    match (ctx.def_op(variable), ctx.def_operands(variable)) {
        (Op::UntypedVariableKHR, [_class, ty, ..]) => Id::new(*ty),
        _ => ctx.pointee_of(variable),
    }
}
