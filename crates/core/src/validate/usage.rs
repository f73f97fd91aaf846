//! What each function calls and uses, and which entry points reach it.
//!
//! Entry points may share a large call tree, so nothing here walks the tree once for each.

use super::ViolationKind;
use super::report::Fault;
use super::stages::{Entries, Limit, Stages};
use crate::{Id, IdMap, Inst};
use std::ops::Range;
use std::panic::Location;

/// The longest list of uses that is copied into a function's callers.
const MAX_SUMMARY: usize = 64;
/// Up to this many entry points, walking the call tree for each is cheaper than summaries.
const FEW_ENTRY_POINTS: usize = 8;

struct Function {
    /// Its part of [`Usage::uses`].
    uses: Range<usize>,
    /// A part of [`Usage::uses`] that leads to the same variables, perhaps by a shorter way.
    summary: Range<usize>,
    /// The entry points that reach it.
    stages: Stages,
}

/// The first instruction of a function that calls a function or uses a module-scope variable.
#[derive(Clone, Copy)]
pub(crate) struct Use {
    pub(crate) id: Id,
    pub(crate) inst: Inst,
}

struct Limited {
    function: usize,
    inst: Inst,
    limit: Limit,
    check: &'static Location<'static>,
}

#[derive(Default)]
pub(crate) struct Usage {
    functions: Vec<Function>,
    /// One more than each function's index.
    numbers: IdMap<u32>,
    uses: Vec<Use>,
    /// The kinds of entry point in the module. A limit on others needs no record.
    present: Stages,
    limited: Vec<Limited>,
    /// Who last saw each id: a function, or later a walk.
    stamps: IdMap<u32>,
    stamp: u32,
}

impl Usage {
    pub(crate) fn new(present: Stages) -> Self {
        Self { present, ..Self::default() }
    }

    pub(crate) fn begin_function(&mut self, function: Id) {
        self.forget();
        let uses = self.uses.len()..self.uses.len();
        self.functions.push(Function { summary: uses.clone(), uses, stages: Stages::empty() });
        self.numbers[function] = self.functions.len() as u32;
    }

    pub(crate) fn end_function(&mut self) {
        if let Some(function) = self.functions.last_mut() {
            (function.uses.end, function.summary.end) = (self.uses.len(), self.uses.len());
        }
    }

    /// Makes every id new again.
    pub(crate) fn forget(&mut self) {
        self.stamp += 1;
    }

    #[inline]
    pub(crate) fn is_new(&mut self, id: Id) -> bool {
        std::mem::replace(&mut self.stamps[id], self.stamp) != self.stamp
    }

    /// Notes that `inst` of the current function calls `id`, or uses the variable `id`.
    #[inline]
    pub(crate) fn note_use(&mut self, id: Id, inst: Inst) {
        if self.is_new(id) {
            self.uses.push(Use { id, inst });
        }
    }

    /// Notes that `inst` of the current function is not for every entry point.
    #[inline]
    #[track_caller]
    pub(crate) fn limit(&mut self, limit: Limit, inst: Inst) {
        if limit.forbidden.intersects(self.present)
            && let Some(function) = self.functions.len().checked_sub(1)
        {
            self.limited.push(Limited { function, inst, limit, check: Location::caller() });
        }
    }

    fn index(&self, function: Id) -> Option<usize> {
        (self.numbers[function] as usize).checked_sub(1)
    }

    /// Finds the entry points that reach each function. It gains each of their bits at most once.
    pub(crate) fn resolve(&mut self, entries: &Entries) {
        let roots = entries.all.iter().filter_map(|it| Some((self.index(it.function)?, it.stages)));
        let mut pending: Vec<(usize, Stages)> = roots.collect();
        while let Some((index, stages)) = pending.pop() {
            let function = &mut self.functions[index];
            if !function.stages.contains(stages) {
                function.stages |= stages;
                let uses = &self.uses[function.uses.clone()];
                pending.extend(uses.iter().filter_map(|it| Some((self.index(it.id)?, stages))));
            }
        }
        if entries.all.len() > FEW_ENTRY_POINTS {
            self.callees_first().0.into_iter().for_each(|index| self.summarize(index));
        }
    }

    /// The functions that entry points reach, callees first, and a call among them that recurses.
    pub(crate) fn callees_first(&self) -> (Vec<usize>, Option<Inst>) {
        #[derive(Clone, Copy, PartialEq)]
        enum State {
            New,
            Open,
            Done,
        }
        let mut states = vec![State::New; self.functions.len()];
        let (mut order, mut recursion, mut stack) = (Vec::new(), None, Vec::new());
        for (root, function) in self.functions.iter().enumerate() {
            if states[root] == State::New && !function.stages.is_empty() {
                states[root] = State::Open;
                stack.push((root, function.uses.clone()));
            }
            while let Some((caller, uses)) = stack.last_mut() {
                let Some(Use { id, inst }) = uses.next().map(|index| self.uses[index]) else {
                    states[*caller] = State::Done;
                    order.extend(stack.pop().map(|it| it.0));
                    continue;
                };
                match self.index(id).map(|callee| (callee, states[callee])) {
                    Some((callee, State::New)) => {
                        states[callee] = State::Open;
                        stack.push((callee, self.functions[callee].uses.clone()));
                    }
                    Some((_, State::Open)) => recursion = recursion.or(Some(inst)),
                    _ => {}
                }
            }
        }
        (order, recursion)
    }

    /// Replaces each callee that has a short summary by that summary.
    fn summarize(&mut self, function: usize) {
        self.forget();
        let start = self.uses.len();
        for own in self.functions[function].uses.clone() {
            let callee = self.index(self.uses[own].id).map(|it| self.functions[it].summary.clone());
            for index in callee.filter(|it| it.len() <= MAX_SUMMARY).unwrap_or(own..own + 1) {
                let Use { id, inst } = self.uses[index];
                self.note_use(id, inst);
            }
        }
        self.functions[function].summary = start..self.uses.len();
    }

    /// Calls `visit` with each variable that `root` or its callees use, and that is still new.
    pub(crate) fn new_variables(&mut self, root: Id, mut visit: impl FnMut(Use)) {
        let mut pending = Vec::new();
        let mut next = self.index(root);
        while let Some(function) = next {
            for index in self.functions[function].summary.clone() {
                let found = self.uses[index];
                if self.is_new(found.id) {
                    match self.index(found.id) {
                        Some(callee) => pending.push(callee),
                        None => visit(found),
                    }
                }
            }
            next = pending.pop();
        }
    }

    /// Each use in a function, with the entry points that reach it.
    pub(crate) fn uses(&self) -> impl Iterator<Item = (Use, Stages)> + '_ {
        let functions = self.functions.iter();
        functions.flat_map(|it| self.uses[it.uses.clone()].iter().map(|found| (*found, it.stages)))
    }

    /// The entry points that reach `function`.
    pub(crate) fn stages(&self, function: Id) -> Stages {
        self.index(function).map_or(Stages::empty(), |index| self.functions[index].stages)
    }

    /// A fault for each limited instruction that the wrong entry point reaches.
    pub(crate) fn broken_limits(&self) -> impl Iterator<Item = Fault> + '_ {
        self.limited.iter().filter_map(|it| {
            let fault = it.limit.fault(self.functions[it.function].stages, it.check)?;
            Some(fault.at(it.inst))
        })
    }
}

impl Limit {
    /// The fault, if an instruction with this limit is reached by `stages`.
    pub(crate) fn fault(self, stages: Stages, check: &'static Location<'static>) -> Option<Fault> {
        let wrong = stages & self.forbidden;
        let message = match wrong.first_model() {
            _ if wrong.is_empty() => return None,
            Some(model) => {
                format!("{}, but a {model} entry point reaches this instruction", self.rule)
            }
            None => self.rule.to_owned(),
        };
        let fault =
            Fault::found_by(check, message).vuid(self.vuid).about(ViolationKind::EntryPoint);
        Some(if self.is_essential { fault } else { fault.inessential() })
    }
}
