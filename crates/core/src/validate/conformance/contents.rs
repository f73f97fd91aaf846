//! What each type holds at any depth, so that no rule has to walk a type.

use crate::grammar::FPEncoding;
use crate::validate::{Current, Sweep, each_id};
use crate::{Capability, Decoration, Id, Op, StorageClass};

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub(crate) struct Contents: u32 {
        const BITS_16 = 1 << 0;
        const BITS_32 = 1 << 1;
        const BITS_64 = 1 << 2;
        /// A number of that width, without the capability to compute with it.
        const STORED_8 = 1 << 3;
        const STORED_16 = 1 << 4;
        const BFLOAT16 = 1 << 5;
        const FLOAT8 = 1 << 6;
        const FLOAT4_OR_6 = 1 << 7;
        /// A shared exponent or an `MXInt8`.
        const SCALE = 1 << 8;
        /// A boolean that is not a built-in member.
        const PLAIN_BOOL = 1 << 9;
        const MATRIX = 1 << 10;
        const COOPERATIVE_MATRIX = 1 << 11;
        /// A vector whose length is an id.
        const ID_VECTOR = 1 << 12;
        const LONG_VECTOR = 1 << 13;
        const SPECIALIZED_VECTOR = 1 << 14;
        const ARRAY = 1 << 15;
        const BLOCK = 1 << 16;
        /// An offset, a stride or a block.
        const LAYOUT = 1 << 17;
        /// A pointer into `PhysicalStorageBuffer`.
        const ADDRESS = 1 << 18;
        const IMAGE_OR_SAMPLER = 1 << 19;
        /// An event, a pipe or the like.
        const KERNEL_OBJECT = 1 << 20;
        const DESCRIPTOR = 1 << 21;
        const NO_NULL = 1 << 22;
        /// A pointer that logical addressing restricts.
        const POINTER = 1 << 24;
        /// Such a pointer into a storage class that has no variable pointers.
        const FIXED_POINTER = 1 << 23;

        const MICROSCALING = Self::FLOAT4_OR_6.bits() | Self::SCALE.bits();
    }
}

impl Contents {
    /// The size in bytes of the largest scalar.
    pub(crate) fn largest_scalar(self) -> u32 {
        let sizes = [(Self::BITS_64, 8), (Self::BITS_32, 4), (Self::BITS_16, 2)];
        sizes.into_iter().find(|it| self.contains(it.0)).map_or(1, |it| it.1)
    }

    fn when(self, condition: bool) -> Self {
        if condition { self } else { Self::empty() }
    }
}

impl<'a> Sweep<'a> {
    #[inline(always)]
    pub(crate) fn contents(&self, ty: Id) -> Contents {
        self.notes.contents[ty]
    }

    #[inline(always)]
    pub(crate) fn holds(&self, ty: Id, contents: Contents) -> bool {
        self.contents(ty).intersects(contents)
    }

    /// The element type of an array, or any other type itself.
    #[inline]
    pub(crate) fn without_array(&self, ty: Id) -> Id {
        match self.op_of(ty) {
            Op::TypeArray | Op::TypeRuntimeArray => self.ctx.part_type(ty, 0),
            _ => ty,
        }
    }

    /// What is left of `ty` without any of its dimensions.
    pub(crate) fn without_arrays(&self, ty: Id) -> Id {
        self.notes.roots[ty].some().unwrap_or(ty)
    }

    pub(crate) fn is_block_array(&self, ty: Id) -> bool {
        let element = self.without_array(ty);
        element != ty && self.is_block(element)
    }

    pub(crate) fn gather_contents(&mut self, it: &Current<'a>) {
        let ([first, second], ty) = (it.ids(), it.result);
        let has_stride =
            || self.marks(ty).has_any([Decoration::ArrayStride, Decoration::ArrayStrideIdEXT]);
        let of_length = |count: Option<u32>| match count {
            Some(count) => Contents::LONG_VECTOR.when(count > 4),
            None => Contents::SPECIALIZED_VECTOR,
        };
        let contents = match it.op {
            Op::TypeBool => Contents::PLAIN_BOOL,
            Op::TypeInt | Op::TypeFloat => self.of_number(it),
            Op::TypeVector => self.contents(first) | of_length(Some(second.get())),
            Op::TypeVectorIdEXT => {
                self.contents(first)
                    | Contents::ID_VECTOR
                    | of_length(self.ctx.constant_u32(second))
            }
            Op::TypeMatrix => self.contents(first) | Contents::MATRIX,
            Op::TypeCooperativeMatrixKHR | Op::TypeCooperativeMatrixNV => {
                self.contents(first) | Contents::COOPERATIVE_MATRIX
            }
            Op::TypeArray | Op::TypeRuntimeArray => {
                let contents = self.contents(first) | Contents::LAYOUT.when(has_stride());
                self.notes.roots[ty] = self.without_arrays(first);
                contents | Contents::ARRAY
            }
            Op::TypeStruct => self.of_struct(it),
            Op::TypePointer | Op::TypeUntypedPointerKHR => match StorageClass(first.get()) {
                StorageClass::PhysicalStorageBuffer => Contents::ADDRESS | Contents::BITS_64,
                class => {
                    let is_fixed = self.features.restricts_pointers
                        && !self.features.allows_variable_pointer(class);
                    let is_laid_out = !self.allows_layout(class)
                        && (has_stride() || self.holds(second, Contents::LAYOUT));
                    Contents::POINTER.when(self.features.restricts_pointers)
                        | Contents::FIXED_POINTER.when(is_fixed)
                        | Contents::LAYOUT.when(is_laid_out)
                }
            },
            Op::TypeForwardPointer => {
                let is_address = StorageClass(second.get()) == StorageClass::PhysicalStorageBuffer;
                self.notes.contents[first] =
                    (Contents::ADDRESS | Contents::BITS_64).when(is_address);
                return;
            }
            Op::TypeImage | Op::TypeSampler => Contents::IMAGE_OR_SAMPLER | Contents::DESCRIPTOR,
            Op::TypeSampledImage => Contents::IMAGE_OR_SAMPLER,
            Op::TypeAccelerationStructureKHR | Op::TypeBufferEXT => {
                Contents::DESCRIPTOR | Contents::NO_NULL
            }
            Op::TypeTensorARM => {
                Contents::DESCRIPTOR | Contents::NO_NULL.when(it.operands.len() < 3)
            }
            Op::TypeEvent | Op::TypeDeviceEvent | Op::TypeReserveId | Op::TypeQueue => {
                Contents::KERNEL_OBJECT
            }
            Op::TypeOpaque | Op::TypePipe | Op::TypePipeStorage | Op::TypeNamedBarrier => {
                Contents::KERNEL_OBJECT | Contents::NO_NULL
            }
            Op::TypeRayQueryKHR | Op::TypeHitObjectNV | Op::TypeHitObjectEXT => Contents::NO_NULL,
            _ => return,
        };
        self.notes.contents[ty] = contents;
    }

    fn of_number(&self, it: &Current<'a>) -> Contents {
        let (is_int, lacks) = (it.op == Op::TypeInt, |needed| !self.features.has(needed));
        let of_width = match it.operands[0] {
            8 => Contents::STORED_8.when(is_int && lacks(Capability::Int8)),
            16 if is_int => Contents::BITS_16 | Contents::STORED_16.when(lacks(Capability::Int16)),
            16 => Contents::BITS_16 | Contents::STORED_16.when(lacks(Capability::Float16)),
            32 => Contents::BITS_32,
            64 => Contents::BITS_64,
            _ => Contents::empty(),
        };
        match it.operands.get(1).map(|word| FPEncoding(*word)) {
            _ if is_int => of_width,
            None => of_width,
            Some(FPEncoding::BFloat16KHR) => Contents::BITS_16 | Contents::BFLOAT16,
            Some(FPEncoding::Float8E4M3EXT | FPEncoding::Float8E5M2EXT) => Contents::FLOAT8,
            Some(FPEncoding::Float8UnsignedE8M0EXT | FPEncoding::MXInt8EXT) => Contents::SCALE,
            Some(_) => Contents::FLOAT4_OR_6,
        }
    }

    fn of_struct(&self, it: &Current<'a>) -> Contents {
        let members = self.member_marks(it.result);
        let mut contents: Contents = each_id(it.operands).map(|ty| self.contents(ty)).collect();
        contents -= Contents::PLAIN_BOOL.when(members.has(Decoration::BuiltIn));
        let has_offsets = members.has_any([
            Decoration::Offset,
            Decoration::OffsetIdEXT,
            Decoration::MatrixStride,
        ]);
        contents
            | Contents::LAYOUT.when(has_offsets)
            | (Contents::BLOCK | Contents::LAYOUT).when(self.is_block(it.result))
    }

    /// Whether Vulkan lets the types in `class` have offsets and strides.
    pub(crate) fn allows_layout(&self, class: StorageClass) -> bool {
        match class {
            StorageClass::UniformConstant => false,
            StorageClass::Workgroup => {
                self.features.has(Capability::WorkgroupMemoryExplicitLayoutKHR)
            }
            StorageClass::Function | StorageClass::Private => !self.features.since(5),
            _ => true,
        }
    }
}
