//! The offsets and strides of the types in buffers, push constants and other laid-out memory.

use crate::block_layout::{
    Alignment, Distance, Layouter, Member, Padding, Part, array_stride, members, scalar_bytes,
};
use crate::validate::Client;
use crate::validate::conformance::variables::Variable;
use crate::validate::essential::memory::Pointer;
use crate::validate::{Check, Current, Sweep, ViolationKind};
use crate::{Capability, Decoration, Id, IrContext, Op, StorageClass};
use rustc_hash::FxHashSet;

/// A vector that fits in so many bytes may not straddle a multiple of it.
const LINE: u64 = 16;

/// What has been measured and checked so far.
#[derive(Default)]
pub(crate) struct Layouts {
    /// One for each [`Alignment`].
    layouters: [Option<Layouter>; 3],
    /// The parts that were checked, each with its offset within a [`LINE`].
    checked: FxHashSet<(Alignment, Part, u64)>,
}

impl<'a> Sweep<'a> {
    pub(crate) fn variable_layout(
        &mut self,
        it: &Current<'a>,
        Variable { class, data, .. }: Variable,
    ) {
        let is_laid_out = match class {
            StorageClass::Workgroup => self.is_block(data),
            StorageClass::UniformConstant => false,
            _ => self.has_layout(class),
        };
        if is_laid_out {
            self.check_layout(it, class, data);
        }
    }

    /// Checks the layout of a `ty` that is reached through `pointer`, unless a variable shows it.
    #[inline]
    pub(crate) fn accessed_layout(&mut self, it: &Current<'a>, pointer: Pointer, ty: Id) {
        if (pointer.pointee == Id::NONE || pointer.class == StorageClass::PhysicalStorageBuffer)
            && self.has_layout(pointer.class)
        {
            self.check_layout(it, pointer.class, ty);
        }
    }

    fn has_layout(&self, class: StorageClass) -> bool {
        match class {
            StorageClass::Uniform
            | StorageClass::StorageBuffer
            | StorageClass::PhysicalStorageBuffer
            | StorageClass::PushConstant => true,
            StorageClass::Workgroup => {
                self.features.has(Capability::WorkgroupMemoryExplicitLayoutKHR)
            }
            StorageClass::UniformConstant => self.features.has(Capability::DescriptorHeapEXT),
            _ => false,
        }
    }

    fn check_layout(&mut self, it: &Current<'a>, class: StorageClass, ty: Id) {
        // An array of blocks is an array of descriptors, and has no stride.
        let ty = if self.is_block_array(ty) { self.without_array(ty) } else { ty };
        let options = self.options;
        if options.skip_block_layout
            || !matches!(self.op_of(ty), Op::TypeStruct | Op::TypeArray | Op::TypeRuntimeArray)
        {
            return;
        }
        let alignment = match class {
            StorageClass::Workgroup if options.workgroup_scalar_block_layout => Alignment::Scalar,
            StorageClass::Workgroup => Alignment::Base,
            _ if options.scalar_block_layout => Alignment::Scalar,
            StorageClass::Uniform
                if !options.uniform_buffer_standard_layout
                    && !self.marks(ty).has(Decoration::BufferBlock) =>
            {
                Alignment::Extended
            }
            _ => Alignment::Base,
        };
        let mut layouts = std::mem::take(&mut self.notes.layouts);
        let is_relaxed = options.relax_block_layout || self.client != Client::Vulkan(0);
        let layouter = layouts.layouters[alignment as usize].get_or_insert_with(|| {
            Layouter::new(alignment, Padding::OfColumns)
                .relaxed(is_relaxed)
                .with_descriptors(options)
        });

        let mut walk =
            Walk { ctx: self.ctx, layouter, alignment, is_relaxed, class, pending: Vec::new() };
        let mut next = Some((Part::of(ty), 0));
        while let Some((part, offset)) = next {
            if layouts.checked.insert((alignment, part, offset)) {
                let outcome = walk.part(part, offset);
                self.note_rule(
                    self.ctx.def(part.ty).unwrap_or(it.inst),
                    ViolationKind::BlockLayout,
                    |_| outcome,
                );
            }
            next = walk.pending.pop();
        }
        self.notes.layouts = layouts;
    }
}

/// Checks the aggregates in one type.
struct Walk<'a> {
    ctx: &'a IrContext,
    layouter: &'a mut Layouter,
    alignment: Alignment,
    /// Whether a vector need only be aligned like its components.
    is_relaxed: bool,
    class: StorageClass,
    pending: Vec<(Part, u64)>,
}

impl Walk<'_> {
    fn part(&mut self, part: Part, offset: u64) -> Check {
        match self.ctx.def_op(part.ty) {
            Op::TypeStruct => self.structure(part.ty, offset),
            _ => self.array(part, offset),
        }
    }

    fn visit(&mut self, part: Part, offset: u64) {
        match self.ctx.def_op(part.ty) {
            Op::TypeStruct => self.pending.push((Part::of(part.ty), offset % LINE)),
            Op::TypeArray | Op::TypeRuntimeArray => self.pending.push((part, offset % LINE)),
            _ => {}
        }
    }

    /// Where the rules apply, and which they are.
    fn setting(&self) -> String {
        let rules = match self.alignment {
            Alignment::Extended => "extended",
            Alignment::Base => "base",
            Alignment::Scalar => "scalar",
        };
        format!("in {} with {rules} alignment", self.class)
    }

    fn structure(&mut self, ty: Id, start: u64) -> Check {
        let mut members: Vec<(usize, Member)> =
            members(self.ctx, ty).into_iter().enumerate().collect();
        members.sort_by_key(|(_, member)| member.offset.bytes());
        let (mut free, mut is_open_ended) = (0, false);
        for (index, Member { part, offset, .. }) in members {
            require!(
                offset != Distance::Missing,
                "in {}, member {index} needs an Offset",
                self.class
            );
            self.matrix(part, index)?;
            self.visit(part, start + offset.bytes().unwrap_or_default());
            let Some(offset) = offset.bytes() else { continue };
            require!(
                !is_open_ended,
                vuid = "OpTypeRuntimeArray-04680",
                "member {index} lies after a runtime array"
            );
            let (op, extent) = (self.ctx.def_op(part.ty), self.layouter.measure(self.ctx, part));
            let is_vector = matches!(op, Op::TypeVector | Op::TypeVectorIdEXT);
            let is_loose = is_vector && self.is_relaxed && self.alignment != Alignment::Scalar;
            let alignment = self.layouter.member_alignment(self.ctx, part.ty, extent);
            let size = extent.size.unwrap_or_default();
            require!(
                offset % alignment == 0,
                "{}, the offset of member {index} must be a multiple of {alignment}",
                self.setting()
            );
            require!(
                offset >= free,
                "{}, member {index} cannot start before {free}",
                self.setting()
            );
            let within_line = (start + offset) % LINE;
            require!(
                !is_loose || within_line == 0 || within_line + size <= LINE,
                "{}, the vector that is member {index} cannot straddle a multiple of {LINE} bytes",
                self.setting()
            );
            is_open_ended = op == Op::TypeRuntimeArray;
            let is_padded =
                self.alignment != Alignment::Scalar && matches!(op, Op::TypeStruct | Op::TypeArray);
            free = (offset + size).next_multiple_of(if is_padded { alignment } else { 1 });
        }
        Ok(())
    }

    /// Checks the matrix that member `index` is, or is an array of.
    fn matrix(&mut self, mut part: Part, index: usize) -> Check {
        while matches!(self.ctx.def_op(part.ty), Op::TypeArray | Op::TypeRuntimeArray) {
            part.ty = self.ctx.part_type(part.ty, 0);
        }
        let Some((component, _, lanes)) = part.matrix_vectors(self.ctx) else { return Ok(()) };
        require!(
            part.row_major.is_some() && part.matrix_stride != Distance::Missing,
            "in {}, member {index} needs a MatrixStride, and RowMajor or ColMajor",
            self.class
        );
        let (stride, alignment) = (
            part.matrix_stride.bytes().unwrap_or_default(),
            self.layouter.measure(self.ctx, part).alignment,
        );
        let least = scalar_bytes(self.ctx, component).unwrap_or_default() * u64::from(lanes);
        require!(
            stride % alignment == 0 && stride >= least,
            "{}, the MatrixStride of member {index} must be a multiple of {alignment}, and at least {least}",
            self.setting()
        );
        Ok(())
    }

    fn array(&mut self, array: Part, start: u64) -> Check {
        let (element, stride) = (
            Part { ty: self.ctx.part_type(array.ty, 0), ..array },
            array_stride(self.ctx, array.ty),
        );
        require!(stride != Distance::Missing, "in {}, an array needs an ArrayStride", self.class);
        // After so many elements, the offsets within a line repeat.
        let distinct = self.ctx.part_count(array.ty).map_or(1, u64::from).min(LINE);
        let step = stride.bytes().unwrap_or_default();
        let distinct = if step % LINE == 0 { 1 } else { distinct };
        (0..distinct).for_each(|index| self.visit(element, start + index * step));
        let Some(stride) = stride.bytes() else { return Ok(()) };
        let alignment = self.layouter.measure(self.ctx, array).alignment;
        let least = self.layouter.measure(self.ctx, element).size.unwrap_or_default().max(1);
        require!(
            stride % alignment == 0 && stride >= least,
            "{}, the ArrayStride must be a multiple of {alignment}, and at least {least}",
            self.setting()
        );
        Ok(())
    }
}
