//! What an invocation does whose number and order count.

use super::observed::{Observed, Place};
use crate::scalar::{Cell, Scalar, mix};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum Interlock {
    #[default]
    Before,
    Inside,
    After,
    /// It did not begin once and then end once, which legalization has yet to repair.
    Irregular {
        is_inside: bool,
    },
}

#[derive(Debug, Default)]
pub(super) struct Trace {
    pub invocation: u32,
    /// A helper has no side effects.
    pub is_helper: bool,
    pub count: u32,
    /// A hash of the events that are too frequent to list.
    order: u64,
    /// The number of events at the latest volatile load of an input, and such loads since.
    rereads: (u32, u32),
    interlock: Interlock,
    pub barriers: u32,
    pub texel_writes: u64,
}

impl Trace {
    pub fn new(invocation: u32) -> Self {
        Self { invocation, ..Self::default() }
    }

    /// Adds an event that is all said by `signature`.
    pub fn note(&mut self, signature: u64) {
        if !self.is_helper {
            self.order = mix(self.order, signature ^ u64::from(self.count));
            self.count += 1;
        }
    }

    /// Adds an event whose operands are compared one by one.
    pub fn list(
        &mut self,
        observed: &mut Observed,
        signature: u64,
        operands: impl IntoIterator<Item = (Scalar, Cell)>,
    ) {
        if self.is_helper {
            return;
        }
        let (invocation, index) = (self.invocation, self.count);
        let place = |operand| Place::Event { invocation, index, operand };
        observed.record(place(None), Scalar::Handle, signature);
        let numbered = (0..).zip(operands);
        observed
            .values
            .extend(numbered.map(|(nth, (scalar, cell))| (place(Some(nth)), scalar, cell)));
        self.count += 1;
    }

    pub fn reread(&mut self, observed: &mut Observed) {
        let nth = if self.rereads.0 == self.count { self.rereads.1 } else { 0 };
        self.rereads = (self.count, nth + 1);
        let place = Place::Reread { invocation: self.invocation, events: self.count, nth };
        observed.record(place, Scalar::Bool, 1);
    }

    pub fn interlock(&mut self, begins: bool) {
        self.interlock = match (self.interlock, begins) {
            (Interlock::Before, true) => Interlock::Inside,
            (Interlock::Inside, false) => Interlock::After,
            _ => Interlock::Irregular { is_inside: begins },
        };
    }

    pub fn is_in_critical_section(&self) -> bool {
        matches!(self.interlock, Interlock::Inside | Interlock::Irregular { is_inside: true })
    }

    pub fn finish(&self, observed: &mut Observed) {
        let invocation = self.invocation;
        if self.count > 0 {
            observed.record(Place::EventCount { invocation }, Scalar::WORD, self.count.into());
            observed.record(Place::EventOrder { invocation }, Scalar::Handle, self.order);
        }
        if self.interlock == Interlock::After {
            observed.record(Place::CriticalSection { invocation }, Scalar::Bool, 1);
        }
    }
}
