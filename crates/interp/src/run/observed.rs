//! What can be seen of a run from outside.

use super::memory::External;
use crate::address::Address;
use crate::inputs::Inputs;
use crate::interface::Slot;
use crate::layout::Leaf;
use crate::scalar::{Cell, Scalar};
use std::fmt;

/// Where a result is, in terms that do not depend on the module's ids.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Place {
    WorkgroupSize {
        axis: u32,
    },
    Discarded,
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
        event: Option<u32>,
        slot: Slot,
    },
    Returned {
        component: u32,
    },
    Memory(Address),
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::WorkgroupSize { axis } => write!(f, "dimension {axis} of the workgroup size"),
            Self::Discarded => f.write_str("whether the fragment is discarded"),
            Self::EventCount { invocation } => {
                write!(f, "the number of side effects of invocation {invocation}")
            }
            Self::Event { invocation, index, operand } => {
                match operand {
                    Some(operand) => write!(f, "operand scalar {operand}")?,
                    None => f.write_str("the kind")?,
                }
                write!(f, " of side effect {index} of invocation {invocation}")
            }
            Self::Output { event: None, slot } => write!(f, "output {slot}"),
            Self::Output { event: Some(event), slot } => {
                write!(f, "output {slot} at side effect {event}")
            }
            Self::Returned { component } => {
                write!(f, "component {component} of the returned value")
            }
            Self::Memory(address) => address.fmt(f),
        }
    }
}

#[derive(Debug, Default)]
pub(crate) struct Observed {
    /// All but memory. Sorted by place once the run is over.
    pub values: Vec<(Place, Scalar, Cell)>,
    pub memory: External,
    /// How many SPIR-V instructions were executed.
    pub instructions: u64,
    /// Whether each block of the program was entered.
    pub entered: Vec<bool>,
    /// Whether each register was left with a value other than zero, in a sample of the invocations.
    pub nonzero_registers: Vec<bool>,
}

impl Observed {
    pub fn get(&self, inputs: &Inputs, place: Place, scalar: Scalar) -> Cell {
        let cell = match place {
            Place::Memory(address) => self.memory.read(inputs, address, &Leaf::new(0, scalar)),
            _ => match self.values.binary_search_by_key(&place, |(place, ..)| *place) {
                Ok(index) => self.values[index].2,
                Err(_) if matches!(place, Place::EventCount { .. } | Place::Discarded) => {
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
        self.values.iter().map(|(place, scalar, _)| (*place, *scalar)).chain(stores)
    }
}
