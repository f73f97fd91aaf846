//! Pointers. An address is a space, an object in that space, and a byte offset.
//!
//! Outside the two local spaces the object number comes from the interface, so an address means
//! the same in every module.

use spirv_opt_core::StorageClass;
use std::fmt;

const OFFSET_BITS: u32 = 40;
const OBJECT_BITS: u32 = 20;
const BINDING_BITS: u32 = 14;
/// Objects start in the middle of their range, so that a negative offset stays inside it.
const ORIGIN: u64 = 1 << (OFFSET_BITS - 1);

pub(crate) const MAX_OBJECTS: usize = 1 << OBJECT_BITS;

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
    /// The texels that atomics work on, by image.
    Texels,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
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

    /// Whether it depends on how the module numbers its variables.
    pub fn is_local(self) -> bool {
        matches!(self.space(), Space::Private | Space::Shared)
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (object, offset) = (self.object(), self.offset() as i64);
        match self.space() {
            Space::Uniform | Space::Storage => {
                let (set, binding) = (object >> BINDING_BITS, object % (1 << BINDING_BITS));
                write!(f, "set {set}, binding {binding}, byte {offset}")
            }
            Space::Class => write!(f, "{} memory, byte {offset}", StorageClass(object as u32)),
            Space::Argument => write!(f, "argument {object}, byte {offset}"),
            Space::Linked => write!(f, "a linked variable, byte {offset}"),
            Space::Texels => f.write_str("a texel that is accessed atomically"),
            Space::Physical | Space::Private | Space::Shared => write!(f, "address {:#x}", self.0),
        }
    }
}
