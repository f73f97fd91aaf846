//! Runs SPIR-V modules, and tests whether two of them behave alike.
//!
//! [`compare`] runs every entry point and exported function of two modules on the same seeded
//! inputs. [`verify_passes`] does so around a pipeline and names the pass at fault.
//! [`run_workgroup`] runs a compute shader on given words.
//!
//! A module is lowered to a flat program over scalar registers, each of which knows whether it is
//! defined. Inputs and results are keyed by the interface, never by id, so two modules that differ
//! in everything else still see the same world. It shares no arithmetic and no judgement of
//! what is safe with the optimizer.

mod address;
mod check;
mod entry;
mod float_controls;
mod formula;
mod inputs;
mod interface;
mod layout;
mod lower;
mod names;
mod overlap;
mod program;
mod run;
mod scalar;
mod workgroup;

pub use check::{
    Difference, Report, Settings, Verdict, compare, verify_passes, verify_passes_observed,
};
pub use workgroup::run_workgroup;
