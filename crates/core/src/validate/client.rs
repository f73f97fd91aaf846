//! The APIs that consume SPIR-V.

/// The API whose rules apply besides the universal ones.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Client {
    /// None.
    Universal,
    /// With the minor number of its version.
    Vulkan(u8),
    /// With ten times its version.
    OpenCl(u8, Profile),
    /// Of any version.
    OpenGl,
}

/// A profile of OpenCL.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Profile {
    /// For desktop devices.
    Full,
    /// Without 64-bit integers.
    Embedded,
}

impl Client {
    /// Whether it is a version of Vulkan.
    #[inline]
    pub(crate) fn is_vulkan(self) -> bool {
        matches!(self, Self::Vulkan(_))
    }

    #[inline]
    pub(crate) fn is_opencl(self) -> bool {
        matches!(self, Self::OpenCl(..))
    }
}
