//! The environments that `--target-env` names.

use crate::{Error, ErrorKind, IrContext, Result, Version};
use spirv_opt_core::{Client, Profile};
use std::{fmt, str::FromStr};

/// Each name, with the minor number of the newest SPIR-V 1.x that the environment must accept.
const ENVIRONMENTS: &[(&str, u8, Client)] = &[
    ("spv1.0", 0, Client::Universal),
    ("spv1.1", 1, Client::Universal),
    ("spv1.2", 2, Client::Universal),
    ("spv1.3", 3, Client::Universal),
    ("spv1.4", 4, Client::Universal),
    ("spv1.5", 5, Client::Universal),
    ("spv1.6", 6, Client::Universal),
    ("vulkan1.0", 0, Client::Vulkan(0)),
    ("vulkan1.1", 3, Client::Vulkan(1)),
    ("vulkan1.1spv1.4", 4, Client::Vulkan(1)),
    ("vulkan1.2", 5, Client::Vulkan(2)),
    ("vulkan1.3", 6, Client::Vulkan(3)),
    ("vulkan1.4", 6, Client::Vulkan(4)),
    ("opencl1.2", 0, Client::OpenCl(12, Profile::Full)),
    ("opencl1.2embedded", 0, Client::OpenCl(12, Profile::Embedded)),
    ("opencl2.0", 0, Client::OpenCl(20, Profile::Full)),
    ("opencl2.0embedded", 0, Client::OpenCl(20, Profile::Embedded)),
    ("opencl2.1", 0, Client::OpenCl(21, Profile::Full)),
    ("opencl2.1embedded", 0, Client::OpenCl(21, Profile::Embedded)),
    ("opencl2.2", 2, Client::OpenCl(22, Profile::Full)),
    ("opencl2.2embedded", 2, Client::OpenCl(22, Profile::Embedded)),
    ("opengl4.0", 0, Client::OpenGl),
    ("opengl4.1", 0, Client::OpenGl),
    ("opengl4.2", 0, Client::OpenGl),
    ("opengl4.3", 0, Client::OpenGl),
    ("opengl4.5", 0, Client::OpenGl),
];

/// Where a module will run, parsed from a name such as `vulkan1.2`. It limits the SPIR-V version,
/// and may add the rules of Vulkan, OpenCL or OpenGL.
///
/// ```
/// use spirv_opt_rs::{TargetEnv, Version};
///
/// let env: TargetEnv = "vulkan1.1".parse()?;
/// assert_eq!(env.version(), Version::new(1, 3));
/// # Ok::<(), spirv_opt_rs::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TargetEnv {
    name: &'static str,
    version: Version,
    client: Client,
}

impl TargetEnv {
    /// Every environment.
    pub fn all() -> impl Iterator<Item = Self> {
        ENVIRONMENTS.iter().map(|&(name, minor, client)| Self {
            name,
            version: Version::new(1, minor),
            client,
        })
    }

    /// The newest SPIR-V version that it accepts.
    pub fn version(self) -> Version {
        self.version
    }

    pub(crate) fn client(self) -> Client {
        self.client
    }

    /// Refuses a module whose version is too new.
    pub(crate) fn check(self, ctx: &IrContext) -> Result<()> {
        if ctx.version() > self.version {
            let message = format!(
                "the module is SPIR-V {}, but {self} accepts nothing newer than {}",
                ctx.version(),
                self.version
            );
            return Err(Error::new(ErrorKind::Invalid, message).at_word(1));
        }
        Ok(())
    }
}

impl FromStr for TargetEnv {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        Self::all().find(|env| env.name == name).ok_or_else(|| {
            let known = Self::all().map(|env| env.name).collect::<Vec<_>>().join(", ");
            let message =
                format!("unknown target environment {name:?}; the known ones are {known}");
            Error::new(ErrorKind::Usage, message)
        })
    }
}

impl fmt::Display for TargetEnv {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name)
    }
}
