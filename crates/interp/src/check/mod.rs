//! The equivalence check.

mod coverage;
mod judge;
mod linkage;
mod report;
mod search;
mod settings;
mod trials;
mod verify;

pub use report::{Difference, Report, Verdict};
pub use settings::Settings;
pub use verify::{verify_passes, verify_passes_observed};

use crate::entry::Entry;
use spirv_opt_core::IrContext;
use std::collections::BTreeMap;
use trials::{Budget, Tally, Trials};

/// Tests whether `after` does all that `before` is defined to do.
///
/// Each entry point and exported function of `before` runs beside its namesake in `after`, on
/// inputs that are chosen to reach as many blocks as possible. `after` may give any value where
/// `before` gives an undefined one, and runs in which `before` has undefined behavior do not
/// count. Both modules should be valid. The same arguments give the same report on every host.
pub fn compare(before: &IrContext, after: &IrContext, settings: &Settings) -> Report {
    let mut tally = Tally::default();
    let missing = |name: &str, what: &str| {
        Verdict::Differs(Difference::new(
            name,
            settings.seed,
            format!("{what} is missing afterwards"),
        ))
    };
    let linked = match linkage::common_variables(before, after) {
        Ok(linked) => linked,
        Err(name) => return tally.into_report(missing(&name, "this exported variable")),
    };
    let (entries, counterparts) = (Entry::all(before), Entry::all(after));
    let counterparts: BTreeMap<_, _> =
        counterparts.iter().rev().map(|entry| ((entry.model, &entry.name), entry)).collect();
    let mut verdict =
        Verdict::Inconclusive("the module has no entry point or exported function".into());
    for (index, entry) in entries.iter().enumerate() {
        let outcome = match counterparts.get(&(entry.model, &entry.name)) {
            Some(counterpart) => {
                let budget = Budget::share(settings.steps, tally.work, entries.len(), index);
                Trials::new([(before, entry), (after, counterpart)], &linked, settings, budget)
                    .run(&mut tally)
            }
            None => missing(&entry.name, "it"),
        };
        match outcome {
            Verdict::Differs(_) => return tally.into_report(outcome),
            Verdict::Inconclusive(_) if index > 0 => {}
            _ => verdict = outcome,
        }
    }
    tally.into_report(verdict)
}
