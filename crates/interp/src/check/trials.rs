//! Runs one entry point of both modules, trial after trial.

use super::coverage::{Coverage, Marks};
use super::judge::{Mismatch, NOISY_RUNS, mismatches};
use super::search::{Candidate, Search};
use super::{Difference, Report, Settings, Verdict};
use crate::entry::Entry;
use crate::inputs::Inputs;
use crate::lower::{Lowered, Setting, lower};
use crate::program::Program;
use crate::run::{Machine, Observed, Place, Plan, Stop, Turn};
use crate::scalar::mix;
use spirv_opt_core::{Id, IrContext};
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

/// An endless loop is given up after this much at first, and later as the search goes on.
const LEAST_INVOCATION_WORK: u64 = 100_000;
/// The second module is taken not to finish if it executes this many times more instructions.
const SLOWDOWN: u64 = 16;

/// The work that one entry point may take.
#[derive(Clone, Copy)]
pub(super) struct Budget {
    total: u64,
    one_run: u64,
}

impl Budget {
    /// For entry point `index` of `count`, when those before it have `spent` some of the `steps`.
    pub fn share(steps: u64, spent: u64, count: usize, index: usize) -> Self {
        let (fair, left) = (steps / count as u64, steps.saturating_sub(spent));
        let most = steps / count.min(4) as u64;
        // What cheap entry points leave goes to later ones, and none is starved by costly ones.
        let total = (left / (count - index) as u64).clamp(fair, most);
        Self { total, one_run: (most / 5).min(left.max(fair)) }
    }
}

/// The evidence from all entry points.
#[derive(Default)]
pub(super) struct Tally {
    pub work: u64,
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
    linked: &'a BTreeSet<String>,
    settings: &'a Settings,
    budget: Budget,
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
        linked: &'a BTreeSet<String>,
        settings: &'a Settings,
        budget: Budget,
    ) -> Self {
        Self {
            sides,
            linked,
            settings,
            budget,
            search: Search::new(sides[0].0, sides[0].1, settings),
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
            let candidate = self.search.next(&self.coverage);
            let (progress, work) = (self.coverage.progress(), self.machine.work);
            match self.trial(&candidate, tally) {
                Ok(()) => has_observed = true,
                Err(Failure::Void(reason)) => *reasons.entry(reason).or_default() += 1,
                Err(Failure::Differs(description)) => {
                    difference = Some(Difference::new(
                        &entry.name,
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
        tally.work += self.machine.work;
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
        let (work, seen) = (self.machine.work, self.coverage.sound_blocks[0].count());
        let budget = self.budget.total;
        let unseen = self.block_count - seen;
        let patience = LEAST_PATIENCE + 8 * unseen as u32;
        // Reaching a block once does not show that all it computes matters, so large programs go on.
        let steps = self.step_count as u32;
        let is_thorough = idle > patience + 8 * steps
            || (idle > patience + steps && work > budget / 30)
            || work > budget / 6;
        match seen {
            0 => idle > 20 * patience || work / 2 > budget,
            _ => (idle > patience && is_thorough) || work > budget,
        }
    }

    fn programs(&mut self, specialization: usize) -> Lowered<Rc<[Program; 2]>> {
        let lower_both = || {
            let setting = Setting {
                constants: &self.search.specializations[specialization],
                exact_floats: self.settings.strict_float,
                linked: self.linked,
            };
            let [before, after] = self.sides.map(|(ctx, entry)| lower(ctx, entry, setting));
            let programs = [before?, after?];
            const WORK_OF_LOWERING_A_STEP: usize = 16;
            let size = |program: &Program| program.steps.len() + program.constants.len();
            self.machine.work +=
                (programs.iter().map(size).sum::<usize>() * WORK_OF_LOWERING_A_STEP) as u64;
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
        if let Some(description) = declared_difference(first, second) {
            return Err(Failure::Differs(description));
        }
        let plan = Plan {
            work: self.budget.one_run,
            invocation_work: LEAST_INVOCATION_WORK
                .max(self.machine.work / 64)
                .max(4 * self.machine.longest_invocation),
            needs: first.needs.union(second.needs),
            runs_all: self.sides[0].1.shares_outputs(),
            keeps_log: false,
            samples_registers: false,
        };
        let before = self
            .machine
            .run(first, inputs, plan, None)
            .map_err(|stop| Failure::Void(stop.to_string()))?;

        // One store of a whole array may become a loop.
        let allowance = (before.instructions.max(before.work) + 1000) * SLOWDOWN;
        let generous = Plan {
            work: allowance * 4,
            invocation_work: u64::MAX,
            samples_registers: true,
            ..plan
        };
        let after = match self.machine.run(second, inputs, generous, None) {
            Ok(after) => after,
            Err(stop) => {
                let is_fault = match stop {
                    Stop::Divergent(_) => true,
                    Stop::Undefined(_) => self.turns(first, inputs, plan).is_empty(),
                    Stop::OutOfSteps { instructions } => {
                        instructions > allowance && self.turns(first, inputs, plan).is_empty()
                    }
                    Stop::OutOfMemory => false,
                };
                let is_believed =
                    is_fault && self.noisy_runs(first, inputs, plan).all(|noisy| noisy.is_ok());
                let description = format!("{stop} afterwards");
                return Err(if is_believed {
                    Failure::Differs(format!("it {description}, but not before"))
                } else {
                    Failure::Void(description)
                });
            }
        };
        let found = mismatches(inputs, &before, &after, &first.floats, self.settings.strict_float);
        if !found.is_empty() {
            let turns = self.turns(first, inputs, plan);
            if !turns.is_empty() && turns != self.turns(second, inputs, generous) {
                return Err(Failure::Void("has lanes that race for memory".into()));
            }
        }
        let difference = found.iter().map(Mismatch::magnitude).max().unwrap_or(0);
        if let Some(mismatch) = self.beyond_rounding(found, first, inputs, plan) {
            return Err(Failure::Differs(mismatch.to_string()));
        }

        tally.trials += 1;
        for (side, observed) in [&before, &after].into_iter().enumerate() {
            tally.instructions[side] += observed.instructions;
            self.executed[side].add(observed.entered.iter().copied(), 0);
        }
        self.weigh(inputs, [&before, &after], difference)
    }

    /// The order in which lanes get to memory that they race for. Lanes take turns at each subgroup
    /// operation, so removing an unused one may rightly change who wins.
    fn turns(&mut self, program: &Program, inputs: &Inputs, plan: Plan) -> Vec<Turn> {
        if !plan.is_lockstep(inputs) {
            return Vec::new();
        }
        let logged = self.machine.run(program, inputs, Plan { keeps_log: true, ..plan }, None);
        logged.ok().and_then(|observed| observed.log).map_or_else(Vec::new, |log| log.turns())
    }

    fn noisy_runs(
        &mut self,
        program: &Program,
        inputs: &Inputs,
        plan: Plan,
    ) -> impl Iterator<Item = Result<Observed, Stop>> {
        let runs = if self.settings.strict_float { 0 } else { NOISY_RUNS };
        (0..runs).map(move |run| {
            self.machine.run(program, inputs, plan, Some(mix(inputs.data.seed, run.into())))
        })
    }

    /// The first of `mismatches` that other rounding in `program` does not explain.
    fn beyond_rounding(
        &mut self,
        mut mismatches: Vec<Mismatch>,
        program: &Program,
        inputs: &Inputs,
        plan: Plan,
    ) -> Option<Mismatch> {
        let mut runs = self.noisy_runs(program, inputs, plan);
        while !mismatches.is_empty()
            && let Some(noisy) = runs.next()
        {
            let noisy = noisy.ok();
            mismatches.retain_mut(|mismatch| !mismatch.is_explained_by(inputs, noisy.as_ref()));
        }
        mismatches.first().copied()
    }

    /// Notes how much a run that both sides agree on has shown.
    fn weigh(
        &mut self,
        inputs: &Inputs,
        runs: [&Observed; 2],
        difference: usize,
    ) -> Result<(), Failure> {
        let observed = runs[0];
        let (mut defined, mut undefined, mut has_events) = (0, 0, false);
        for (place, scalar) in observed.places() {
            has_events |= matches!(place, Place::EventCount { .. } | Place::Reread { .. });
            if place.is_result() {
                let is_defined = observed.get(inputs, place, scalar).is_defined();
                *if is_defined { &mut defined } else { &mut undefined } += 1;
            }
        }
        self.coverage.add(runs, defined > undefined, difference, self.search.next_reward());
        if defined == 0 && !has_events {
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

/// How the two programs differ to a pipeline or a linker, if they do.
fn declared_difference(before: &Program, after: &Program) -> Option<String> {
    // A call to an import may be dead. If it is not, its loss shows as that of an event.
    let to_imports = before.declared_to_imports.as_ref().zip(after.declared_to_imports.as_ref());
    let clauses = || [(&before.declared, &after.declared)].into_iter().chain(to_imports);
    let lost = clauses().find_map(|(before, after)| before.difference(after).next());
    let gained = clauses().find_map(|(before, after)| after.difference(before).next());
    let strays = after.has_stray_handle && !before.has_stray_handle;
    let gained = gained
        .map(String::as_str)
        .or(strays.then_some("uses an image or sampler outside the block that loads it"));
    let lost = lost.map(|clause| format!("it {clause} before, but not afterwards"));
    lost.or(gained.map(|clause| format!("it {clause} afterwards, but not before")))
}
