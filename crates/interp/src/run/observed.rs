//! What can be seen of a run from outside.

use super::log::Log;
use super::memory::External;
use crate::address::{Address, Space};
use crate::inputs::Inputs;
use crate::interface::Slot;
use crate::layout::Leaf;
use crate::scalar::{Cell, Scalar};
use rustc_hash::FxHashSet;
use std::fmt;

/// Where a result is, in terms that do not depend on the module's ids.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Place {
    WorkgroupSize {
        axis: u32,
    },
    Discarded {
        invocation: u32,
    },
    EventCount {
        invocation: u32,
    },
    /// Which operation the event is, or else one scalar of its operands.
    Event {
        invocation: u32,
        index: u32,
        operand: Option<u32>,
    },
    /// An output at the end, or when a geometry shader emitted a vertex as that event.
    Output {
        invocation: u32,
        event: Option<u32>,
        slot: Slot,
    },
    Returned {
        invocation: u32,
        component: u32,
    },
    Exported {
        name: u64,
        component: u32,
    },
    Memory(Address),
    /// A hash of the barriers, atomics, and volatile and coherent accesses.
    EventOrder {
        invocation: u32,
    },
    /// A volatile load of an input, by the number of events before it. More may be added.
    Reread {
        invocation: u32,
        events: u32,
        nth: u32,
    },
    /// The invocation began one critical section and ended it.
    CriticalSection {
        invocation: u32,
    },
    /// Memory that is written, and is accessed only inside a critical section.
    Guarded(Address),
    /// A hash of what the decorations of a written output ask of the pipeline.
    Treatment(Slot),
    /// It reads as 0 if the run does not make this demand, and else as undefined.
    Demand(Demand),
}

/// What a run needs in order to have a meaning. The second module may need less, but not more.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Demand {
    /// This descriptor, argument or buffer address is valid.
    Resource(Address),
    /// The driver finds `NonUniform` on an index, though it belongs on the resource.
    DistantNonUniform,
}

impl Place {
    /// Whether it holds something that the module computed.
    pub fn is_result(self) -> bool {
        matches!(
            self,
            Self::Discarded { .. }
                | Self::Event { .. }
                | Self::Output { .. }
                | Self::Returned { .. }
                | Self::Exported { .. }
                | Self::Memory(_)
        )
    }

    /// What it means that the second module differs here, if the values would not tell.
    pub fn complaint(self) -> Option<String> {
        Some(match self {
            Self::EventOrder { invocation } => format!(
                "the barriers, atomics, and volatile or coherent accesses of invocation \
                 {invocation} differ in kind, place or order"
            ),
            Self::Reread { invocation, .. } => {
                format!("invocation {invocation} loses or moves a volatile load of an input")
            }
            Self::CriticalSection { invocation } => {
                format!("invocation {invocation} no longer has exactly one critical section")
            }
            Self::Guarded(address) => format!("{address} is accessed outside the critical section"),
            Self::Treatment(slot) => format!("output {slot} is decorated differently"),
            Self::Demand(Demand::Resource(address)) => {
                let is_element = address.space() != Space::Physical && address != address.base();
                let part = if is_element { "an element of " } else { "" };
                format!("{part}{} is used afterwards, but not before", address.object_name())
            }
            Self::Demand(Demand::DistantNonUniform) => {
                "a resource that differs between invocations loses its NonUniform".into()
            }
            _ => return None,
        })
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let invocation = match *self {
            Self::WorkgroupSize { axis } => {
                return write!(f, "dimension {axis} of the workgroup size");
            }
            Self::Memory(address) => return address.fmt(f),
            Self::Exported { component, .. } => {
                return write!(f, "component {component} of an exported variable");
            }
            Self::Discarded { invocation } => {
                f.write_str("whether the fragment is discarded")?;
                invocation
            }
            Self::EventCount { invocation } => {
                f.write_str("the number of side effects")?;
                invocation
            }
            Self::Event { invocation, index, operand } => {
                match operand {
                    Some(operand) => write!(f, "operand scalar {operand} of side effect {index}")?,
                    None => write!(f, "the kind of side effect {index}")?,
                }
                invocation
            }
            Self::Output { invocation, event, slot } => {
                write!(f, "output {slot}")?;
                event.map_or(Ok(()), |event| write!(f, " at side effect {event}"))?;
                invocation
            }
            Self::Returned { invocation, component } => {
                write!(f, "component {component} of the returned value")?;
                invocation
            }
            other => return f.write_str(&other.complaint().unwrap_or_default()),
        };
        if invocation == 0 { Ok(()) } else { write!(f, " of invocation {invocation}") }
    }
}

/// How likely a value is to show a fault in what is computed from it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Richness {
    Zero,
    Plain,
    Rich,
}

impl Richness {
    #[inline]
    pub fn of(cell: Cell) -> Self {
        const FLOAT_ONE: u64 = 1f32.to_bits() as u64;
        match cell.get() {
            None | Some(0) => Self::Zero,
            Some(1 | 2 | FLOAT_ONE) => Self::Plain,
            Some(_) => Self::Rich,
        }
    }
}

#[derive(Debug, Default)]
pub(crate) struct Observed {
    /// All but memory. Sorted by place once the run is over.
    pub values: Vec<(Place, Scalar, Cell)>,
    pub memory: External,
    pub demands: FxHashSet<Demand>,
    /// Kept only on request.
    pub log: Option<Log>,
    /// What the run cost.
    pub work: u64,
    /// How many SPIR-V instructions were executed.
    pub instructions: u64,
    /// Whether each block of the program was entered.
    pub entered: Vec<bool>,
    /// What each register was left with, in a sample of the invocations.
    pub richness: Vec<Richness>,
}

impl Observed {
    pub fn record(&mut self, place: Place, scalar: Scalar, bits: u64) {
        self.values.push((place, scalar, Cell::new(bits)));
    }

    pub fn get(&self, inputs: &Inputs, place: Place, scalar: Scalar) -> Cell {
        let cell = match place {
            Place::Memory(address) => self.memory.read(inputs, address, &Leaf::new(0, scalar)),
            Place::Demand(demand) if self.demands.contains(&demand) => Cell::UNDEFINED,
            Place::Demand(_) => Cell::new(0),
            _ => match self.values.binary_search_by_key(&place, |(place, ..)| *place) {
                Ok(index) => self.values[index].2,
                Err(_) if matches!(place, Place::EventCount { .. } | Place::Discarded { .. }) => {
                    Cell::new(0)
                }
                Err(_) => Cell::UNDEFINED,
            },
        };
        let is_local_pointer = scalar == Scalar::Pointer && Address(cell.bits).is_local();
        if is_local_pointer { Cell::UNDEFINED } else { cell }
    }

    /// Every place that the run gave a value, in no particular order.
    pub fn places(&self) -> impl Iterator<Item = (Place, Scalar)> {
        let stores = self.memory.stores().map(|(address, scalar)| (Place::Memory(address), scalar));
        let demands = self.demands.iter().map(|demand| (Place::Demand(*demand), Scalar::Bool));
        self.values.iter().map(|(place, scalar, _)| (*place, *scalar)).chain(stores).chain(demands)
    }
}
