//! Compares what two runs did.

use crate::float_controls::{Control, FloatControls};
use crate::inputs::Inputs;
use crate::run::{Observed, Place};
use crate::scalar::{Cell, Scalar, Tags};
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
    floats: &FloatControls,
    strict_float: bool,
) -> Vec<Mismatch> {
    let mismatch = |(place, scalar)| {
        let (before, after) =
            (before.get(inputs, place, scalar).get()?, after.get(inputs, place, scalar));
        let agrees = after.get().is_some_and(|after| {
            before == after
                || (scalar.is_float()
                    && agree(scalar, [before, after], floats.get(scalar), strict_float))
        });
        (!agrees).then_some(Mismatch { place, scalar, before, after, blanks: 0 })
    };
    let mut found: Vec<Mismatch> =
        before.places().chain(after.places()).filter_map(mismatch).collect();
    found.sort_unstable_by_key(|it| (it.place, it.scalar));
    found
}

/// Whether two floats with different bits are as good as equal.
fn agree(scalar: Scalar, bits: [u64; 2], control: Control, is_strict: bool) -> bool {
    let [before, after] = bits.map(|bits| scalar.real(bits));
    if before == after || before.is_nan() {
        return if before.is_nan() {
            after.is_nan()
        } else {
            !control.keeps_zero_sign && !is_strict
        };
    }
    let may_flush = !control.keeps_subnormals && !control.flushes_subnormals;
    let slack = if may_flush { scalar.least_normal() } else { 0.0 };
    let tolerance = TOLERANCE * scalar.epsilon() * before.abs() + slack;
    !is_strict && !control.is_directed && before.is_finite() && (before - after).abs() <= tolerance
}

/// How far apart two values are, if both are numbers.
fn distance(scalar: Scalar, first: u64, second: Cell) -> Option<f64> {
    let second = second.get()?;
    let distance = match scalar {
        _ if first == second => 0.0,
        // A hash is as wrong when it is near as when it is far.
        Scalar::Handle => 1.0,
        _ if scalar.is_float() => (scalar.real(first) - scalar.real(second)).abs(),
        _ => scalar.signed(first.wrapping_sub(second)).unsigned_abs() as f64,
    };
    distance.is_finite().then_some(distance)
}

impl Mismatch {
    /// How large it is beside the value, from 0 for a thousandth of a millionth, in powers of four.
    pub fn magnitude(&self) -> usize {
        let distance =
            distance(self.scalar, self.before, self.after).filter(|_| self.scalar.is_float());
        let relative =
            distance.map_or(0.0, |it| (it / self.scalar.real(self.before).abs()).min(1.0));
        ((relative * 1e9) as u32).checked_ilog(4).unwrap_or(0) as usize
    }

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
        if let Some(complaint) = self.place.complaint() {
            return f.write_str(&complaint);
        }
        let show = |bits: u64| match self.scalar {
            Scalar::Bool => (bits != 0).to_string(),
            Scalar::Int(_) => format!("{} ({bits:#x})", self.scalar.signed(bits)),
            Scalar::Pointer | Scalar::Handle => format!("{bits:#x}"),
            Scalar::Double => format!("{:?}", self.scalar.real(bits)),
            _ => format!("{:?}", self.scalar.real(bits) as f32),
        };
        let flaw = if self.after.tags.contains(Tags::POISON) { "poison" } else { "undefined" };
        let after = self.after.get().map_or(flaw.into(), show);
        write!(f, "{}: {} before, {after} after", self.place, show(self.before))
    }
}
