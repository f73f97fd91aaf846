//! Compares what two runs did.

use crate::inputs::Inputs;
use crate::run::{Observed, Place};
use crate::scalar::{Cell, Scalar};
use std::fmt;

/// Floats agree if they differ by at most this many times their type's epsilon, relatively.
const TOLERANCE: f64 = 4.0;
/// A difference may be this many times what noise does to the value.
const NOISE_MARGIN: f64 = 4.0;
/// How often the first module is run with noise before a difference is believed.
pub(super) const NOISY_RUNS: u32 = 24;

/// A place where the second run does not give the defined value of the first.
#[derive(Clone, Copy, Debug)]
pub(super) struct Mismatch {
    place: Place,
    scalar: Scalar,
    before: u64,
    after: Cell,
    /// How many noisy runs left the place undefined.
    blanks: u32,
}

/// The mismatches, in the order of their places.
pub(super) fn mismatches(
    inputs: &Inputs,
    before: &Observed,
    after: &Observed,
    strict_float: bool,
) -> Vec<Mismatch> {
    let mismatch = |(place, scalar)| {
        let (before, after) =
            (before.get(inputs, place, scalar).get()?, after.get(inputs, place, scalar));
        let agrees = after.get().is_some_and(|after| agree(scalar, before, after, strict_float));
        (!agrees).then_some(Mismatch { place, scalar, before, after, blanks: 0 })
    };
    let mut found: Vec<Mismatch> =
        before.places().chain(after.places()).filter_map(mismatch).collect();
    found.sort_unstable_by_key(|it| (it.place, it.scalar));
    found
}

fn agree(scalar: Scalar, before: u64, after: u64, strict_float: bool) -> bool {
    if before == after || !scalar.is_float() {
        return before == after;
    }
    let (before, after) = (scalar.real(before), scalar.real(after));
    let tolerance = TOLERANCE * scalar.epsilon() * before.abs() + scalar.least_normal();
    (before.is_nan() && after.is_nan())
        || (!strict_float && before.is_finite() && (before - after).abs() <= tolerance)
}

/// How far apart two values are, if both are numbers.
fn distance(scalar: Scalar, first: u64, second: Cell) -> Option<f64> {
    let second = second.get()?;
    let distance = match scalar {
        _ if first == second => 0.0,
        _ if scalar.is_float() => (scalar.real(first) - scalar.real(second)).abs(),
        _ => scalar.signed(first.wrapping_sub(second)).unsigned_abs() as f64,
    };
    distance.is_finite().then_some(distance)
}

impl Mismatch {
    /// Whether `noisy`, the first run with its rounding disturbed, is off by about as much.
    /// A run that did not finish is `None`.
    pub fn is_explained_by(&mut self, inputs: &Inputs, noisy: Option<&Observed>) -> bool {
        let Self { place, scalar, before, after, .. } = *self;
        let noise =
            noisy.and_then(|noisy| distance(scalar, before, noisy.get(inputs, place, scalar)));
        match (noise, distance(scalar, before, after)) {
            (Some(noise), Some(difference)) => noise > 0.0 && difference <= noise * NOISE_MARGIN,
            (Some(_), None) => false,
            (None, None) => true,
            (None, Some(_)) => {
                self.blanks += 1;
                self.blanks > NOISY_RUNS / 2
            }
        }
    }
}

impl fmt::Display for Mismatch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let show = |bits: u64| match self.scalar {
            Scalar::Bool => (bits != 0).to_string(),
            Scalar::Int(_) => format!("{} ({bits:#x})", self.scalar.signed(bits)),
            Scalar::Pointer | Scalar::Handle => format!("{bits:#x}"),
            Scalar::Double => format!("{:?}", self.scalar.real(bits)),
            _ => format!("{:?}", self.scalar.real(bits) as f32),
        };
        let after = self.after.get().map_or("undefined".into(), show);
        write!(f, "{}: {} before, {after} after", self.place, show(self.before))
    }
}
