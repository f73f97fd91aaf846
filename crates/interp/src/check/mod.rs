//! The equivalence check.

mod coverage;
mod judge;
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
use trials::{Tally, Trials};

/// Tests whether `after` does all that `before` is defined to do.
///
/// Each entry point and exported function of `before` runs beside its namesake in `after`, on
/// inputs that are chosen to reach as many blocks as possible. `after` may give any value where
/// `before` gives an undefined one, and runs in which `before` has undefined behavior do not
/// count. Both modules should be valid. The same arguments give the same report on every host.
pub fn compare(before: &IrContext, after: &IrContext, settings: &Settings) -> Report {
    let (entries, counterparts) = (Entry::all(before), Entry::all(after));
    let mut tally = Tally::default();
    let mut verdict =
        Verdict::Inconclusive("the module has no entry point or exported function".into());
    for (index, entry) in entries.iter().enumerate() {
        let counterpart =
            counterparts.iter().find(|it| (it.model, &it.name) == (entry.model, &entry.name));
        let outcome = match counterpart {
            Some(counterpart) => {
                let budget = settings.steps / entries.len().min(4) as u64;
                Trials::new([(before, entry), (after, counterpart)], settings, budget)
                    .run(&mut tally)
            }
            None => Verdict::Differs(Difference::new(
                entry,
                settings.seed,
                "it is missing afterwards".into(),
            )),
        };
        match outcome {
            Verdict::Differs(_) => return tally.into_report(outcome),
            Verdict::Inconclusive(_) if index > 0 => {}
            _ => verdict = outcome,
        }
    }
    tally.into_report(verdict)
}
