//! What a wide program has besides plain code. Each has only a few features, so that they are used
//! often, and so that one that pins all code does not hide what the others would show.

use super::Generator;
use fastrand::Rng;
use spirv_opt_core::Id;
use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Stage {
    Compute,
    Fragment,
    Geometry,
    RayGeneration,
    Kernel,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Feature {
    /// Subgroup operations, derivatives, waterfall loops and `Uniform`.
    Subgroups,
    CooperativeMatrices,
    /// Arrays of buffers, and buffers that only some runs use.
    Descriptors,
    Images,
    /// Several names for one buffer, image or argument.
    Aliasing,
    Volatile,
    VulkanMemoryModel,
    /// Pointers as values: variable pointers, or a kernel's generic and `ByVal` parameters.
    Pointers,
    /// Physical pointers, whose indices may pass the end of a row.
    Addresses,
    /// Operations that are defined only under their condition.
    Guards,
    /// Floats that round, and float controls.
    Rounding,
    Linkage,
    /// Inputs that matter to the pipeline even if nothing reads them.
    UnreadInputs,
    Specialization,
    EntryPoints,
}

impl Feature {
    const ALL: [Self; 15] = [
        Self::Subgroups,
        Self::CooperativeMatrices,
        Self::Descriptors,
        Self::Images,
        Self::Aliasing,
        Self::Volatile,
        Self::VulkanMemoryModel,
        Self::Pointers,
        Self::Addresses,
        Self::Guards,
        Self::Rounding,
        Self::Linkage,
        Self::UnreadInputs,
        Self::Specialization,
        Self::EntryPoints,
    ];

    fn suits(self, stage: Stage) -> bool {
        match self {
            Self::CooperativeMatrices => stage == Stage::Compute,
            Self::Subgroups | Self::Descriptors => {
                matches!(stage, Stage::Compute | Stage::Fragment)
            }
            Self::UnreadInputs => matches!(stage, Stage::Fragment | Stage::Geometry),
            Self::Images | Self::VulkanMemoryModel => stage != Stage::Kernel,
            _ => true,
        }
    }

    /// The first minor version of SPIR-V in which the generator writes it.
    fn since(self) -> u8 {
        match self {
            Self::Subgroups | Self::Pointers => 3,
            Self::CooperativeMatrices | Self::VulkanMemoryModel | Self::Addresses => 5,
            _ => 0,
        }
    }

    /// A feature that this one needs or meets in real code, and how often it comes along in percent.
    fn companion(self) -> Option<(Self, u32)> {
        Some(match self {
            Self::CooperativeMatrices => (Self::VulkanMemoryModel, 100),
            Self::Subgroups => (Self::Descriptors, 50),
            Self::Images => (Self::Aliasing, 50),
            Self::Pointers => (Self::Volatile, 30),
            _ => return None,
        })
    }
}

#[derive(Clone, Copy, Default)]
pub(super) struct Features(u32);

impl Features {
    pub(super) fn draw(rng: &mut Rng, stage: Stage) -> Self {
        let suitable: Vec<Feature> =
            Feature::ALL.into_iter().filter(|feature| feature.suits(stage)).collect();
        let mut bits = 0;
        for _ in 0..rng.u32(1..=3) {
            let feature = suitable[rng.u32(..suitable.len() as u32) as usize];
            bits |= 1 << feature as u32;
            if let Some((companion, percent)) = feature.companion() {
                bits |= u32::from(rng.u32(0..100) < percent) << companion as u32;
            }
        }
        Self(bits)
    }

    pub(super) fn has(self, feature: Feature) -> bool {
        self.0 >> feature as u32 & 1 == 1
    }

    fn iter(self) -> impl Iterator<Item = Feature> {
        Feature::ALL.into_iter().filter(move |feature| self.has(*feature))
    }

    pub(super) fn least_minor_version(self) -> u8 {
        self.iter().map(Feature::since).max().unwrap_or(0)
    }
}

impl fmt::Debug for Features {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.iter()).finish()
    }
}

impl Generator {
    pub(super) fn has(&self, feature: Feature) -> bool {
        self.style.features.has(feature)
    }

    pub(super) fn is_kernel(&self) -> bool {
        self.style.stage == Stage::Kernel
    }

    pub(super) fn is_wide(&self) -> bool {
        self.style.features.0 != 0
    }

    fn any_feature(&mut self) -> Option<Feature> {
        self.pick_any(&self.style.features.iter().collect::<Vec<_>>())
    }

    /// An unsigned integer from one of the features, made with no branch and in any control flow.
    pub(super) fn feature_word(&mut self, depth: u32) -> Option<Id> {
        Some(match self.any_feature()? {
            Feature::Subgroups => self.subgroup_word(depth),
            Feature::Descriptors => self.descriptor_word(None, depth),
            Feature::Images if self.rng.bool() => self.texture_word(None, depth),
            Feature::Pointers if self.rng.bool() => self.stepped_word(),
            Feature::CooperativeMatrices
            | Feature::Guards
            | Feature::Rounding
            | Feature::UnreadInputs
            | Feature::Specialization
            | Feature::EntryPoints => return None,
            _ => {
                let memory = self.any_memory();
                let cell = self.cell(memory, false, depth);
                self.read(cell)
            }
        })
    }

    /// A statement that uses one of the features.
    pub(super) fn feature_statement(&mut self) {
        match self.any_feature() {
            Some(Feature::Subgroups) => match self.rng.u32(0..4) {
                0 => self.waterfall(),
                1 => self.guarded_statement(),
                _ => {
                    let word = match self.is_converged() && self.rng.bool() {
                        true => self.neighbor_word(),
                        false => self.subgroup_word(1),
                    };
                    self.use_later(word);
                }
            },
            Some(Feature::CooperativeMatrices) if self.is_converged() => self.matrix_statement(),
            Some(Feature::Guards | Feature::Descriptors) => self.guarded_statement(),
            Some(Feature::Images) if self.chance(30) => self.guarded_statement(),
            Some(Feature::Rounding) => self.rounding_statement(),
            Some(Feature::UnreadInputs) => self.drop_input(),
            Some(Feature::Specialization) => self.specialized_array(),
            _ => self.memory_statement(),
        }
    }
}
