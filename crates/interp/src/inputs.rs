//! The world outside a module. Each value is a function of its place in the interface and its
//! type, so it does not matter which loads a module makes, or in what order.

use crate::address::{Address, Space};
use crate::interface::{Channel, Port, Slot};
use crate::layout::{Leaf, SUBGROUP_SIZE};
use crate::overlap::Overlap;
use crate::scalar::{Scalar, fraction, mix, pick};
use spirv_opt_core::BuiltIn;
use std::rc::Rc;

/// How integers are drawn.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Integers {
    Between(u16, u16),
    /// Powers of two with exponents in this range.
    Powers(u8, u8),
    /// 0, -1, the least and greatest values, and small numbers.
    Boundaries,
    AnyBits,
    /// The bits of floats, for buffers that are declared as words.
    FloatBits,
    /// One of the others for each value.
    Mixed,
}

/// How floats are drawn.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Floats {
    Between(f32, f32),
    /// Often exactly 0 or 1, as weights and switches are.
    Switches,
    /// Both signs, many magnitudes, and small whole numbers.
    Wide,
    /// Both zeros and subnormal numbers, among ordinary ones.
    Edges {
        has_non_finite: bool,
    },
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Style {
    pub seed: u64,
    pub integers: Integers,
    pub floats: Floats,
}

impl Style {
    /// The last of `tweaks` that picks `key`, or else this style.
    fn tweaked<'a>(&'a self, tweaks: &'a [Tweak], key: u64) -> &'a Style {
        let picks_it = |tweak: &&Tweak| mix(key, tweak.style.seed).is_multiple_of(tweak.one_in);
        tweaks.iter().rfind(picks_it).map_or(self, |tweak| &tweak.style)
    }

    /// The value of type `scalar` for the place that `key` names.
    pub fn value(&self, key: u64, scalar: Scalar) -> u64 {
        let random = mix(self.seed, key);
        match scalar {
            Scalar::Bool => random & 1,
            Scalar::Int(_) => self.integer(self.integers, random, scalar) & scalar.mask(),
            Scalar::Pointer => Address::new(Space::Physical, mix(key, 0)).0,
            Scalar::Handle => Address::new(Space::Physical, mix(key, 0)).plus(mix(key, 1) >> 32).0,
            _ => self.float(random, scalar),
        }
    }

    fn integer(&self, integers: Integers, random: u64, scalar: Scalar) -> u64 {
        let between = |low: u64, high: u64| low + random % (high - low + 1);
        let least = 1 << (scalar.width() - 1);
        match integers {
            Integers::Between(low, high) => between(low.into(), high.into()),
            Integers::Powers(low, high) => 1 << between(low.into(), high.into()),
            Integers::Boundaries => {
                pick(random, &[0, 1, 2, 3, 6, u64::MAX, u64::MAX - 1, least, least, least - 1])
            }
            Integers::AnyBits => random,
            Integers::FloatBits => match scalar.width() {
                16 => self.float(random, Scalar::Half),
                32 => self.float(random, Scalar::Single),
                _ => random,
            },
            Integers::Mixed => {
                use Integers::{AnyBits, Between, Boundaries, FloatBits};
                let choice =
                    pick(random, &[Between(0, 3), Between(0, 40), Boundaries, AnyBits, FloatBits]);
                self.integer(choice, mix(random, 0), scalar)
            }
        }
    }

    fn float(&self, random: u64, scalar: Scalar) -> u64 {
        let unit = fraction(random);
        scalar.round(match self.floats {
            Floats::Edges { has_non_finite } => {
                let (tiny, huge) = (unit * scalar.least_normal(), f64::INFINITY);
                let all = [0.0, -0.0, tiny, -tiny, 1.0, unit, -unit, huge, -huge, f64::NAN];
                pick(random, &all[..if has_non_finite { all.len() } else { all.len() - 3 }])
            }
            Floats::Between(low, high) => f64::from(low) + unit * f64::from(high - low),
            Floats::Switches => pick(random, &[0.0, 1.0, unit, unit]),
            Floats::Wide => {
                let whole = (unit * 8.0) as u8 as f64;
                pick(
                    random,
                    &[
                        unit,
                        -unit,
                        unit * 4.0,
                        unit * -4.0,
                        unit * 100.0,
                        unit / 100.0,
                        whole,
                        -1.0,
                    ],
                )
            }
        })
    }
}

/// Another style for some of the places.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Tweak {
    pub style: Style,
    pub one_in: u64,
}

/// All that one run reads.
#[derive(Clone, Debug)]
pub(crate) struct Inputs {
    /// Uniforms, push constants and arguments: mostly sizes, strides and options.
    pub parameters: Style,
    pub tweaks: Vec<Tweak>,
    /// Storage buffers, images and stage inputs.
    pub data: Style,
    /// Each picks whole buffers.
    pub buffer_tweaks: Vec<Tweak>,
    /// Each picks single values, so that most of a path that depends on data stays as it was.
    pub data_tweaks: Vec<Tweak>,
    pub workgroup: [u32; 3],
    /// The size of a kernel's workgroup, if the module leaves it to the host.
    pub kernel_size: u32,
    pub buffer_size: u64,
    /// Whether invocations run side by side, on unlike inputs, even if they exchange no values.
    pub is_crowded: bool,
    /// The resources that share their memory.
    pub overlap: Option<Rc<Overlap>>,
    /// If given, binding 0 of set 0 starts with these bytes, and all other memory is zero.
    pub given: Option<Vec<u8>>,
}

/// Which invocation of a workgroup this is.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Position {
    pub index: u32,
    pub size: [u32; 3],
    pub grouping: Grouping,
}

impl Position {
    /// A number for whoever hands it its arguments and takes its results.
    pub fn caller(self) -> u64 {
        if self.grouping == Grouping::Workgroup { 0 } else { self.index.into() }
    }
}

/// What the invocations of a run are to each other.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Grouping {
    /// They are one workgroup or patch, and have the same stage inputs.
    #[default]
    Workgroup,
    /// Each four are a quad of fragments, of a primitive of their own.
    Quads,
    /// They are vertices, rays or calls that only happen to share a subgroup.
    Strangers,
}

impl Inputs {
    pub fn parameter(&self, key: u64, scalar: Scalar) -> u64 {
        self.parameters.tweaked(&self.tweaks, key).value(key, scalar)
    }

    pub fn datum(&self, key: u64, scalar: Scalar) -> u64 {
        self.data.tweaked(&self.data_tweaks, key).value(key, scalar)
    }

    /// The one name of the byte at `address`.
    #[inline]
    pub fn resolve(&self, address: Address) -> Address {
        self.overlap.as_ref().map_or(address, |overlap| overlap.resolve(address))
    }

    /// What memory holds before the run.
    pub fn memory(&self, address: Address, leaf: &Leaf) -> u64 {
        if leaf.scalar == Scalar::Handle {
            return address.0;
        }
        if leaf.scalar == Scalar::Pointer
            && let Some(pointer) = self.overlap.as_ref().and_then(|overlap| overlap.pointer)
        {
            return pointer.0;
        }
        if let Some(given) = &self.given {
            let start = address.0.wrapping_sub(Address::of_descriptor(Space::Storage, 0, 0).0);
            let bytes = usize::try_from(start)
                .ok()
                .and_then(|start| given.get(start..))
                .unwrap_or_default();
            return bytes.iter().take(8).rfold(0, |high, low| high << 8 | u64::from(*low))
                & leaf.byte_mask;
        }
        match address.space() {
            Space::Uniform | Space::Class => self.parameter(address.0, leaf.scalar),
            _ => {
                let style = self.data.tweaked(&self.buffer_tweaks, address.object() as u64);
                let style = Style { seed: self.data.seed, ..*style };
                style.tweaked(&self.data_tweaks, address.0).value(address.0, leaf.scalar)
            }
        }
    }

    pub fn stage_input(&self, port: &Port, position: Position) -> u64 {
        let (slot, scalar) = (port.slot, port.leaf.scalar);
        let owner = match position.grouping {
            Grouping::Workgroup => 0,
            Grouping::Quads => position.index & !3,
            Grouping::Strangers => position.index,
        };
        let key = slot.key().wrapping_add(owner.into());
        let key = match slot.channel {
            Channel::BuiltIn(built_in) => {
                match self.built_in(built_in, slot, key, scalar, position) {
                    Some(value) => return value & scalar.mask(),
                    None => key,
                }
            }
            Channel::Location { .. } => key ^ port.qualifiers.interpolation << 32,
        };
        let corner = u64::from(position.index % 4);
        let is_interpolated =
            position.grouping == Grouping::Quads && scalar.is_float() && !port.qualifiers.is_flat;
        if !is_interpolated || corner == 0 {
            self.datum(key, scalar)
        } else if self.is_crowded {
            self.datum(mix(key, corner), scalar)
        } else {
            // Neighbours that are alike mostly stay together, which derivatives need.
            let slope = (fraction(mix(self.data.seed, mix(key, corner))) - 0.5) / 4.0;
            scalar.round(scalar.real(self.datum(key, scalar)) * (1.0 + slope))
        }
    }

    /// The built-ins whose values must agree with each other or lie in a range.
    fn built_in(
        &self,
        built_in: BuiltIn,
        slot: Slot,
        key: u64,
        scalar: Scalar,
        position: Position,
    ) -> Option<u64> {
        let Position { index, size, .. } = position;
        let axis = slot.component as usize % 3;
        let local = [index % size[0], index / size[0] % size[1], index / size[0] / size[1]][axis];
        let random = || mix(self.data.seed, key);
        let groups =
            self.workgroup[axis] + pick(mix(self.parameters.seed, axis as u64), &[1, 1, 2, 5]);
        let lane = index % SUBGROUP_SIZE;
        let lanes = |mask: u64| if slot.component == 0 { mask as u32 } else { 0 };
        let value = match built_in {
            BuiltIn::LocalInvocationId => local,
            BuiltIn::LocalInvocationIndex | BuiltIn::GlobalLinearId => index,
            BuiltIn::InvocationId if size[0] > 1 => index,
            BuiltIn::GlobalInvocationId => self.workgroup[axis] * size[axis] + local,
            BuiltIn::WorkgroupId => self.workgroup[axis],
            BuiltIn::NumWorkgroups => groups,
            BuiltIn::WorkgroupSize | BuiltIn::EnqueuedWorkgroupSize => size[axis],
            BuiltIn::GlobalSize => groups * size[axis],
            BuiltIn::GlobalOffset | BuiltIn::HelperInvocation => 0,
            BuiltIn::WorkDim | BuiltIn::PatchVertices => 3,
            BuiltIn::SubgroupSize | BuiltIn::SubgroupMaxSize => SUBGROUP_SIZE,
            BuiltIn::SubgroupId => index / SUBGROUP_SIZE,
            BuiltIn::SubgroupLocalInvocationId => lane,
            BuiltIn::NumSubgroups | BuiltIn::NumEnqueuedSubgroups => {
                size.iter().product::<u32>().div_ceil(SUBGROUP_SIZE)
            }
            BuiltIn::SubgroupEqMask => lanes(1 << lane),
            BuiltIn::SubgroupGeMask => lanes(u64::MAX << lane),
            BuiltIn::SubgroupGtMask => lanes(u64::MAX << (lane + 1)),
            BuiltIn::SubgroupLeMask => lanes(!(u64::MAX << (lane + 1))),
            BuiltIn::SubgroupLtMask => lanes(!(u64::MAX << lane)),
            BuiltIn::FragCoord if slot.component < 2 => {
                let first = random() % pick(self.data.seed, &[2, 8, 64]);
                let pixel = first ^ u64::from(index >> slot.component & 1);
                return Some(scalar.round(pixel as f64 + 0.5));
            }
            _ if matches!(scalar, Scalar::Int(_)) => {
                (random() % pick(self.data.seed, &[3, 6, 24])) as u32
            }
            _ => return None,
        };
        Some(value.into())
    }
}
