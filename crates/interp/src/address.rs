//! Pointers. An address is a space, an object in that space, and a byte offset.
//!
//! Outside the two local spaces the object number comes from the interface, so an address means
//! the same in every module. The value of an image or sampler is the address of its descriptor.

use crate::scalar::mix;
use spirv_opt_core::StorageClass;
use std::fmt;

const OFFSET_BITS: u32 = 40;
const OBJECT_BITS: u32 = 20;
const BINDING_BITS: u32 = 14;
/// Objects start in the middle of their range, so that a negative offset stays inside it.
const ORIGIN: u64 = 1 << (OFFSET_BITS - 1);

pub(crate) const MAX_OBJECTS: usize = 1 << OBJECT_BITS;
/// The distance between the buffers of an array of descriptors.
pub(crate) const DESCRIPTOR_STRIDE: u64 = 1 << 28;
/// The distance between the four components of a texel.
pub(crate) const COMPONENT_STRIDE: u64 = 8;
const TEXEL_STRIDE: u64 = 4 * COMPONENT_STRIDE;
const IMAGE_SIDE: u64 = 1 << 12;
const IMAGE_LAYERS: u64 = 1 << 10;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Space {
    /// What device addresses point to.
    Physical,
    /// Variables of one invocation.
    Private,
    /// Variables that a workgroup shares.
    Shared,
    /// Uniform buffers, images and samplers, by set and binding.
    Uniform,
    /// Storage buffers, by set and binding.
    Storage,
    /// Push constants, payloads and the like, by storage class.
    Class,
    /// What the parameters of a kernel or exported function point to, by position.
    Argument,
    /// Variables that other modules link to, by name.
    Linked,
    /// The texels of images, by image.
    Texels,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Address(pub u64);

impl Address {
    /// The start of an object. Only the low bits of its number count.
    pub fn new(space: Space, object: u64) -> Self {
        let object = object % MAX_OBJECTS as u64;
        Self(((space as u64) << OBJECT_BITS | object) << OFFSET_BITS | ORIGIN)
    }

    pub fn of_descriptor(space: Space, set: u32, binding: u32) -> Self {
        Self::new(space, (u64::from(set) << BINDING_BITS) + u64::from(binding))
    }

    /// Where this image has a texel. Images have no edge: far texels are scattered over the layers.
    pub fn texel(self, x: u64, y: u64, layer: u64) -> Self {
        let far = [self.offset(), x / IMAGE_SIDE, y / IMAGE_SIDE, layer / IMAGE_LAYERS];
        let scatter = if far == [0; 4] { 0 } else { far.into_iter().fold(0, mix) };
        let layer = layer.wrapping_add(scatter) % IMAGE_LAYERS;
        let index = (layer * IMAGE_SIDE + y % IMAGE_SIDE) * IMAGE_SIDE + x % IMAGE_SIDE;
        Self::new(Space::Texels, self.object() as u64).plus(index * TEXEL_STRIDE)
    }

    /// The start of its object.
    #[inline]
    pub fn base(self) -> Self {
        Self(self.0 >> OFFSET_BITS << OFFSET_BITS | ORIGIN)
    }

    /// The start of the buffer that it is in, which may be an element of an array of descriptors.
    #[inline]
    pub fn buffer(self) -> Self {
        Self(self.0 & !(DESCRIPTOR_STRIDE - 1))
    }

    /// The set and binding, or whatever else names its object.
    pub fn object_name(self) -> String {
        let object = self.object();
        match self.space() {
            Space::Uniform | Space::Storage | Space::Texels => {
                format!("set {}, binding {}", object >> BINDING_BITS, object % (1 << BINDING_BITS))
            }
            Space::Class => format!("{} memory", StorageClass(object as u32)),
            Space::Argument => format!("argument {object}"),
            Space::Linked => "a linked variable".into(),
            Space::Physical | Space::Private | Space::Shared => {
                format!("the memory around address {:#x}", self.0)
            }
        }
    }

    #[inline]
    pub fn space(self) -> Space {
        match self.0 >> (OFFSET_BITS + OBJECT_BITS) {
            1 => Space::Private,
            2 => Space::Shared,
            3 => Space::Uniform,
            4 => Space::Storage,
            5 => Space::Class,
            6 => Space::Argument,
            7 => Space::Linked,
            8 => Space::Texels,
            _ => Space::Physical,
        }
    }

    #[inline]
    pub fn object(self) -> usize {
        (self.0 >> OFFSET_BITS) as usize % MAX_OBJECTS
    }

    /// The offset from the start of the object. A negative one wraps around.
    #[inline]
    pub fn offset(self) -> u64 {
        (self.0 % (1 << OFFSET_BITS)).wrapping_sub(ORIGIN)
    }

    #[inline]
    pub fn plus(self, bytes: u64) -> Self {
        Self(self.0.wrapping_add(bytes))
    }

    /// Whether it is reached through a set and binding.
    pub fn is_descriptor(self) -> bool {
        matches!(self.space(), Space::Uniform | Space::Storage)
    }

    /// Whether it depends on how the module numbers its variables.
    pub fn is_local(self) -> bool {
        matches!(self.space(), Space::Private | Space::Shared)
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.space() {
            Space::Physical | Space::Private | Space::Shared => write!(f, "address {:#x}", self.0),
            Space::Texels => {
                let (index, byte) = (self.offset() / TEXEL_STRIDE, self.offset() % TEXEL_STRIDE);
                let (row, x) = (index / IMAGE_SIDE, index % IMAGE_SIDE);
                let (layer, y) = (row / IMAGE_SIDE, row % IMAGE_SIDE);
                let (image, component) = (self.object_name(), byte / COMPONENT_STRIDE);
                write!(f, "{image}, texel ({x}, {y}, {layer}), component {component}")
            }
            _ => write!(f, "{}, byte {}", self.object_name(), self.offset() as i64),
        }
    }
}
