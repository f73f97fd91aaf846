//! Runs one entry point of both modules, trial after trial.

use super::coverage::{Coverage, Marks};
use super::judge::{Mismatch, NOISY_RUNS, mismatches};
use super::search::{Candidate, Search};
use super::{Difference, Report, Settings, Verdict};
use crate::entry::Entry;
use crate::inputs::Inputs;
use crate::lower::{Lowered, lower};
use crate::program::Program;
use crate::run::{Limits, Machine, Observed, Place, Stop};
use crate::scalar::mix;
use spirv_opt_core::{Id, IrContext};
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

/// Without barriers invocations do not wait for each other, so a few stand for the workgroup.
const SAMPLED_INVOCATIONS: u32 = 8;

/// An endless loop is given up after this much at first, and later as the search goes on.
const LEAST_INVOCATION_WORK: u64 = 100_000;
/// The second module is taken not to finish if it executes this many times more instructions.
const SLOWDOWN: u64 = 16;

/// The evidence from all entry points.
#[derive(Default)]
pub(super) struct Tally {
    trials: u32,
    blocks: BTreeSet<Id>,
    executed: [BTreeSet<Id>; 2],
    instructions: [u64; 2],
}

impl Tally {
    pub fn into_report(self, verdict: Verdict) -> Report {
        let [before, after] = self.executed;
        Report {
            verdict,
            trials: self.trials,
            blocks: self.blocks.len(),
            blocks_executed: before.len(),
            executed_after: after.into_iter().collect(),
            instructions_before: self.instructions[0],
            instructions_after: self.instructions[1],
            unchecked_passes: Vec::new(),
        }
    }
}

/// How a trial ended, unless the modules agreed.
enum Failure {
    /// It says nothing, for this reason.
    Void(String),
    Differs(String),
}

pub(super) struct Trials<'a> {
    /// The module and entry point, before and after.
    sides: [(&'a IrContext, &'a Entry); 2],
    settings: &'a Settings,
    budget: u64,
    search: Search,
    machine: Machine,
    /// The programs for each specialization so far.
    programs: BTreeMap<usize, Lowered<Rc<[Program; 2]>>>,
    /// The blocks of each side that were executed in trials that ran to the end.
    executed: [Marks; 2],
    coverage: Coverage,
    block_count: usize,
    step_count: usize,
}

impl<'a> Trials<'a> {
    pub fn new(
        sides: [(&'a IrContext, &'a Entry); 2],
        settings: &'a Settings,
        budget: u64,
    ) -> Self {
        Self {
            sides,
            settings,
            budget,
            search: Search::new(sides[0].0, settings.seed, settings.vary_spec_constants),
            machine: Machine::default(),
            programs: BTreeMap::new(),
            executed: Default::default(),
            coverage: Coverage::default(),
            block_count: 0,
            step_count: 0,
        }
    }

    pub fn run(mut self, tally: &mut Tally) -> Verdict {
        let entry = self.sides[0].1;
        let mut reasons: BTreeMap<String, u32> = BTreeMap::new();
        let (mut last_progress, mut has_observed) = (0, false);
        let mut difference = None;
        for trial in 0..self.settings.trials {
            if self.is_done(trial - last_progress) {
                break;
            }
            let candidate = self.search.next();
            let (progress, work) = (self.coverage.progress(), self.machine.work);
            match self.trial(&candidate, tally) {
                Ok(()) => has_observed = true,
                Err(Failure::Void(reason)) => *reasons.entry(reason).or_default() += 1,
                Err(Failure::Differs(description)) => {
                    difference = Some(Difference::new(
                        entry,
                        self.settings.seed.wrapping_add(trial.into()),
                        description,
                    ));
                    break;
                }
            }
            if self.coverage.progress() != progress {
                self.search.reward(candidate, self.machine.work - work);
                last_progress = trial;
            }
        }
        self.count_blocks(tally);
        let commonest = reasons
            .iter()
            .max_by_key(|(_, count)| **count)
            .map_or("was not run", |(reason, _)| reason);
        match difference {
            Some(difference) => Verdict::Differs(difference),
            None if has_observed => Verdict::Same,
            None => Verdict::Inconclusive(format!("entry point {:?} {commonest}", entry.name)),
        }
    }

    /// Whether more trials are unlikely to be worth their time, after `idle` without progress.
    fn is_done(&self, idle: u32) -> bool {
        const LEAST_PATIENCE: u32 = 12;
        let (work, seen) = (self.machine.work, self.coverage.sound_blocks.count());
        let unseen = self.block_count - seen;
        let patience = LEAST_PATIENCE + 8 * unseen as u32;
        // Reaching a block once does not show that all it computes matters, so large programs go on.
        let steps = self.step_count as u32;
        let is_thorough = idle > patience + 8 * steps
            || (idle > patience + steps && work > self.budget / 30)
            || work > self.budget / 6;
        match seen {
            0 => idle > 20 * patience || work / 2 > self.budget,
            _ => (idle > patience && is_thorough) || work > self.budget,
        }
    }

    fn programs(&mut self, specialization: usize) -> Lowered<Rc<[Program; 2]>> {
        let lower_both = || {
            let values = &self.search.specializations[specialization];
            let [before, after] = self
                .sides
                .map(|(ctx, entry)| lower(ctx, entry, values, self.settings.strict_float));
            let programs = [before?, after?];
            const WORK_OF_LOWERING_A_STEP: u64 = 16;
            self.machine.work += programs.iter().map(|it| it.steps.len() as u64).sum::<u64>()
                * WORK_OF_LOWERING_A_STEP;
            (self.block_count, self.step_count) =
                (programs[0].blocks.len(), programs[1].steps.len());
            Ok(Rc::new(programs))
        };
        self.programs.entry(specialization).or_insert_with(lower_both).clone()
    }

    fn trial(&mut self, candidate: &Candidate, tally: &mut Tally) -> Result<(), Failure> {
        let programs = self
            .programs(candidate.specialization)
            .map_err(|reason| Failure::Void(format!("cannot be run: {reason}")))?;
        let ([first, second], inputs) = (&*programs, &candidate.inputs);
        let limits = Limits {
            work: self.budget / 5,
            invocation_work: LEAST_INVOCATION_WORK
                .max(self.machine.work / 64)
                .max(4 * self.machine.longest_invocation),
            invocations: if first.has_barrier || self.sides[0].1.shares_outputs() {
                u32::MAX
            } else {
                SAMPLED_INVOCATIONS
            },
        };
        let before = self
            .machine
            .run(first, inputs, limits, None)
            .map_err(|stop| Failure::Void(stop.to_string()))?;

        let allowance = (before.instructions + 1000) * SLOWDOWN;
        let generous = Limits { work: allowance * 4, invocation_work: u64::MAX, ..limits };
        let after = match self.machine.run(second, inputs, generous, None) {
            Ok(after) => after,
            Err(stop) => {
                let is_fault = match stop {
                    Stop::Undefined(_) => true,
                    Stop::OutOfSteps { instructions } => instructions > allowance,
                    Stop::OutOfMemory => false,
                };
                let is_believed =
                    is_fault && self.noisy_runs(first, inputs, limits).all(|noisy| noisy.is_ok());
                let description = format!("{stop} afterwards");
                return Err(if is_believed {
                    Failure::Differs(format!("it {description}, but not before"))
                } else {
                    Failure::Void(description)
                });
            }
        };
        let found = mismatches(inputs, &before, &after, self.settings.strict_float);
        if let Some(mismatch) = self.beyond_rounding(found, first, inputs, limits) {
            return Err(Failure::Differs(mismatch.to_string()));
        }

        tally.trials += 1;
        for (side, observed) in [&before, &after].into_iter().enumerate() {
            tally.instructions[side] += observed.instructions;
            self.executed[side].add(&observed.entered);
        }
        self.weigh(inputs, &before)
    }

    fn noisy_runs(
        &mut self,
        program: &Program,
        inputs: &Inputs,
        limits: Limits,
    ) -> impl Iterator<Item = Result<Observed, Stop>> {
        let runs = if self.settings.strict_float { 0 } else { NOISY_RUNS };
        (0..runs).map(move |run| {
            self.machine.run(program, inputs, limits, Some(mix(inputs.data.seed, run.into())))
        })
    }

    /// The first of `mismatches` that other rounding in `program` does not explain.
    fn beyond_rounding(
        &mut self,
        mut mismatches: Vec<Mismatch>,
        program: &Program,
        inputs: &Inputs,
        limits: Limits,
    ) -> Option<Mismatch> {
        let mut runs = self.noisy_runs(program, inputs, limits);
        while !mismatches.is_empty()
            && let Some(noisy) = runs.next()
        {
            let noisy = noisy.ok();
            mismatches.retain_mut(|mismatch| !mismatch.is_explained_by(inputs, noisy.as_ref()));
        }
        mismatches.first().copied()
    }

    /// Notes how much a run that both sides agree on has shown.
    fn weigh(&mut self, inputs: &Inputs, observed: &Observed) -> Result<(), Failure> {
        let results =
            observed.places().filter(|(place, _)| !matches!(place, Place::WorkgroupSize { .. }));
        let (mut defined, mut undefined) = (0, 0);
        for (place, scalar) in results {
            *if observed.get(inputs, place, scalar).defined {
                &mut defined
            } else {
                &mut undefined
            } += 1;
        }

        self.coverage.add(observed, defined > undefined);
        if defined == 0 {
            return Err(Failure::Void("writes nothing that is defined and can be observed".into()));
        }
        Ok(())
    }

    fn count_blocks(&self, tally: &mut Tally) {
        let Some(programs) = self.programs.values().find_map(|it| it.as_ref().ok()) else { return };
        tally.blocks.extend(programs[0].blocks.iter().map(|block| block.label));
        for (side, program) in programs.iter().enumerate() {
            let executed = program
                .blocks
                .iter()
                .enumerate()
                .filter(|(index, _)| self.executed[side].contains(*index));
            tally.executed[side].extend(executed.map(|(_, block)| block.label));
        }
    }
}
