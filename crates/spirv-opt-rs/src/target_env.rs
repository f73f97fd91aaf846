//! The environments that `--target-env` names.

use crate::{Error, ErrorKind, IrContext, Result, Version};
use std::{fmt, str::FromStr};

/// Each name, with the minor number of the newest SPIR-V 1.x that the environment must accept.
const ENVIRONMENTS: &[(&str, u8)] = &[
    ("spv1.0", 0),
    ("spv1.1", 1),
    ("spv1.2", 2),
    ("spv1.3", 3),
    ("spv1.4", 4),
    ("spv1.5", 5),
    ("spv1.6", 6),
    ("vulkan1.0", 0),
    ("vulkan1.1", 3),
    ("vulkan1.1spv1.4", 4),
    ("vulkan1.2", 5),
    ("vulkan1.3", 6),
    ("vulkan1.4", 6),
    ("opencl1.2", 0),
    ("opencl1.2embedded", 0),
    ("opencl2.0", 0),
    ("opencl2.0embedded", 0),
    ("opencl2.1", 0),
    ("opencl2.1embedded", 0),
    ("opencl2.2", 2),
    ("opencl2.2embedded", 2),
    ("opengl4.0", 0),
    ("opengl4.1", 0),
    ("opengl4.2", 0),
    ("opengl4.3", 0),
    ("opengl4.5", 0),
];

/// Where a module will run, parsed from a name such as `vulkan1.2`. It limits the SPIR-V version.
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
}

impl TargetEnv {
    /// Every environment.
    pub fn all() -> impl Iterator<Item = Self> {
        ENVIRONMENTS.iter().map(|&(name, minor)| Self { name, version: Version::new(1, minor) })
    }

    /// The newest SPIR-V version that it accepts.
    pub fn version(self) -> Version {
        self.version
    }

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
