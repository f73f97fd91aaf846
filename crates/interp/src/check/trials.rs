//! Runs one entry point of both modules, trial after trial.

use super::judge::{Mismatch, mismatches};
use super::search::{Candidate, Search};
use super::{Difference, Report, Settings, Verdict};
use crate::entry::Entry;
use crate::inputs::Inputs;
use crate::lower::{Lowered, lower};
use crate::program::Program;
use crate::run::{Limits, Machine, Observed, Place, Stop};
use crate::scalar::mix;
use spirv_opt_core::{Id, IdSet, IrContext};
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

/// Without barriers invocations do not wait for each other, so a few stand for the workgroup.
const SAMPLED_INVOCATIONS: u32 = 8;
/// How often the first module is run with noise before a difference is believed.
const NOISY_RUNS: u64 = 24;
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
    executed: [Vec<bool>; 2],
    /// The blocks that were executed in trials whose results were mostly defined.
    seen: IdSet,
    seen_count: usize,
    block_count: usize,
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
            seen: IdSet::new(),
            seen_count: 0,
            block_count: 0,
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
            let before = (self.seen_count, self.executed[0].iter().filter(|it| **it).count());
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
            if before != (self.seen_count, self.executed[0].iter().filter(|it| **it).count()) {
                self.search.reward(&candidate);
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
        let unseen = self.block_count - self.seen_count;
        let (patience, budgets) = match self.seen_count {
            0 => (200, 4),
            seen if seen < unseen => (100, 2),
            _ => (20 + (4 * unseen).min(60) as u32, 1),
        };
        idle > patience || self.machine.work / budgets > self.budget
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
            self.block_count = programs[0].blocks.len();
            for (executed, program) in self.executed.iter_mut().zip(&programs) {
                executed.resize(program.blocks.len(), false);
            }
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
            work: self.budget,
            invocation_work: self.budget / 16,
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
            self.executed[side]
                .iter_mut()
                .zip(&observed.entered)
                .for_each(|(ever, now)| *ever |= now);
        }
        self.weigh(first, inputs, &before)
    }

    fn noisy_runs(
        &mut self,
        program: &Program,
        inputs: &Inputs,
        limits: Limits,
    ) -> impl Iterator<Item = Result<Observed, Stop>> {
        let runs = if self.settings.strict_float { 0 } else { NOISY_RUNS };
        (0..runs).map(move |run| {
            self.machine.run(program, inputs, limits, Some(mix(inputs.data.seed, run)))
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
            let noisy = noisy.ok()?;
            mismatches.retain(|mismatch| !mismatch.is_explained_by(inputs, &noisy));
        }
        mismatches.first().copied()
    }

    /// Notes how much a run that both sides agree on has shown.
    fn weigh(
        &mut self,
        program: &Program,
        inputs: &Inputs,
        observed: &Observed,
    ) -> Result<(), Failure> {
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
        if defined == 0 {
            return Err(Failure::Void("writes nothing that is defined and can be observed".into()));
        }
        if defined > undefined {
            for (block, _) in
                program.blocks.iter().zip(&observed.entered).filter(|(_, entered)| **entered)
            {
                self.seen_count += usize::from(self.seen.insert(block.label));
            }
        }
        Ok(())
    }

    fn count_blocks(&self, tally: &mut Tally) {
        let Some(programs) = self.programs.values().find_map(|it| it.as_ref().ok()) else { return };
        tally.blocks.extend(programs[0].blocks.iter().map(|block| block.label));
        for (side, program) in programs.iter().enumerate() {
            let blocks = program.blocks.iter().zip(&self.executed[side]);
            tally.executed[side]
                .extend(blocks.filter(|(_, executed)| **executed).map(|(block, _)| block.label));
        }
    }
}
