//! [`Specializer`]: many variants of one shader, made while an engine runs.

use crate::optimizer::contain_panics;
use crate::{IrContext, Optimized, Report, Result};
use spirv_opt_passes::Variants;

/// A shader that is prepared once, and then gives a variant for each set of values of its
/// specialization constants, on any number of threads.
///
/// A variant behaves like the output of `--specialize`: every constant is fixed, branches on them
/// are folded, loops are unrolled where that makes them smaller, and dead code is gone.
///
/// ```
/// use spirv_opt_rs::{ErrorKind, Specializer};
///
/// # let shader = std::fs::read("../../tests/shaders/pbr.vert.spv")?;
/// const SKINNED: u32 = 0;
///
/// let specializer = Specializer::from_bytes(&shader)?;
/// let skinned = specializer.variant_words(&[(SKINNED, true.into())])?;
/// let rigid = specializer.variant_words(&[(SKINNED, false.into())])?;
/// assert!(rigid.output.len() < skinned.output.len());
///
/// let unfit = specializer.variant_words(&[(SKINNED, 0.5.into())]);
/// assert_eq!(unfit.unwrap_err().kind(), ErrorKind::Usage);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
pub struct Specializer {
    variants: Variants,
}

impl Specializer {
    /// Validates and prepares a module. Its [options](IrContext::options_mut) hold for every variant.
    pub fn new(module: IrContext) -> Result<Self> {
        contain_panics(|| {
            module.validate()?;
            Ok(Self { variants: Variants::new(module)? })
        })
    }

    /// [`Specializer::new`] for a module given as words.
    pub fn from_words(words: &[u32]) -> Result<Self> {
        contain_panics(|| Self::new(IrContext::from_words(words)?))
    }

    /// [`Specializer::new`] for the contents of a `.spv` file.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        contain_panics(|| Self::new(IrContext::from_bytes(bytes)?))
    }

    /// Makes the constants that get no value stay specialization constants, which the pipeline can
    /// still set, instead of being fixed at their defaults.
    #[must_use]
    pub fn leaving_others_open(mut self) -> Self {
        self.variants.leaves_others_open = true;
        self
    }

    /// Ignores the values for ids that the module lacks, as Vulkan does, so that one list serves
    /// all the stages of a pipeline.
    #[must_use]
    pub fn ignoring_unknown_ids(mut self) -> Self {
        self.variants.ignores_unknown_ids = true;
        self
    }

    /// The variant for `values`, which are by `SpecId`. The other constants get their defaults,
    /// unless they are [left open](Specializer::leaving_others_open).
    ///
    /// It fails with [`ErrorKind::Usage`](crate::ErrorKind::Usage) for an id that is given twice or
    /// that the module lacks (unless that is [ignored](Specializer::ignoring_unknown_ids)), a value
    /// that the constant's type cannot hold, or values that leave an array without elements.
    /// The variant is validated only under
    /// [`Options::validate_after_all`](crate::Options::validate_after_all).
    pub fn variant_words(&self, values: &[(u32, SpecValue)]) -> Result<Optimized<Vec<u32>>> {
        self.variant(values, IrContext::to_words)
    }

    /// [`Specializer::variant_words`], as the contents of a `.spv` file.
    pub fn variant_bytes(&self, values: &[(u32, SpecValue)]) -> Result<Optimized<Vec<u8>>> {
        self.variant(values, IrContext::to_bytes)
    }

    fn variant<T>(
        &self,
        values: &[(u32, SpecValue)],
        write: fn(&IrContext) -> Result<T>,
    ) -> Result<Optimized<T>> {
        contain_panics(|| {
            let literals = values.iter().map(|(spec_id, value)| (*spec_id, value.0.clone()));
            let mut ctx = self.variants.variant(literals)?;
            let report =
                Report { changed: true, warnings: ctx.take_warnings(), ..Report::default() };
            Ok(Optimized { output: write(&ctx)?, report })
        })
    }
}

/// The value of a specialization constant, made with `into()`.
///
/// A `bool` fits a boolean, a finite float fits a float, and an integer fits any type that can hold
/// it. A string is a literal as in assembly, where the infinity of 32-bit floats is `"0x1p+128"`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct SpecValue(String);

macro_rules! spec_value_from {
    ($($ty:ty),*) => {$(
        impl From<$ty> for SpecValue {
            fn from(value: $ty) -> Self {
                Self(value.to_string())
            }
        }
    )*};
}

spec_value_from!(bool, i32, u32, i64, u64, &str);

impl From<f64> for SpecValue {
    fn from(value: f64) -> Self {
        // This spelling keeps the point of `2.0`, so no float passes for an integer.
        Self(format!("{value:?}"))
    }
}

impl From<f32> for SpecValue {
    fn from(value: f32) -> Self {
        f64::from(value).into()
    }
}
