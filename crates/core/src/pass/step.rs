//! Steps: the runs of the engines inside a pass, which observers see and a limit can cut short.

use super::{Observer, Outcome};
use crate::{Error, Id, IrContext, Result};
use std::cell::{Cell, RefCell};

/// One run of one engine, on a function or on the module. A pass that is not made of engines is
/// one step.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Step<'a> {
    number: u32,
    pass: &'a str,
    engine: Option<&'static str>,
    function: Option<Id>,
}

impl<'a> Step<'a> {
    /// Its place among the steps of the whole run, from 1.
    pub fn number(&self) -> u32 {
        self.number
    }

    /// The name of the engine, or of the pass if this is all of it.
    pub fn name(&self) -> &'a str {
        self.engine.unwrap_or(self.pass)
    }

    /// The name of the pass that it belongs to.
    pub fn pass(&self) -> &'a str {
        self.pass
    }

    /// The function that it works on, unless it works on the module.
    pub fn function(&self) -> Option<Id> {
        self.function
    }

    /// Its number, name and function, such as `step 12 (unroll on %4 "main")`.
    pub fn describe(&self, ctx: &IrContext) -> String {
        let place = match self.function.map(|function| (function, ctx.name(function))) {
            Some((function, Some(name))) => format!(" on {function} {name:?}"),
            Some((function, None)) => format!(" on {function}"),
            None => String::new(),
        };
        format!("step {} ({}{place})", self.number, self.name())
    }

    pub(super) fn is_whole_pass(&self) -> bool {
        self.engine.is_none()
    }
}

/// What a pass runs its engines through, so that each run is a [`Step`].
#[derive(Clone, Copy)]
pub struct Steps<'a> {
    gate: Option<&'a dyn Gate>,
    function: Option<Id>,
}

impl Steps<'_> {
    /// Steps that all run, and that nobody sees.
    pub const UNSEEN: Self = Self { gate: None, function: None };

    /// The same, for steps that work on `function`.
    pub fn on(self, function: Id) -> Self {
        Self { function: Some(function), ..self }
    }

    /// Runs `work` as the step `name`. Past a limit it gives the default instead, which has to mean
    /// that nothing was done.
    #[inline]
    pub fn run<T: Default>(
        self,
        ctx: &mut IrContext,
        name: &'static str,
        work: impl FnOnce(&mut IrContext) -> T,
    ) -> T {
        self.step(ctx, Some(name), Need::Optional, work).unwrap_or_default()
    }

    /// Runs a step that no limit skips, because the module may not be valid without it.
    #[inline]
    pub fn repair<T: Default>(
        self,
        ctx: &mut IrContext,
        name: &'static str,
        work: impl FnOnce(&mut IrContext) -> T,
    ) -> T {
        self.step(ctx, Some(name), Need::Required, work).unwrap_or_default()
    }

    /// Runs all of a pass as one step.
    pub fn whole_pass(
        self,
        ctx: &mut IrContext,
        run: impl FnOnce(&mut IrContext) -> Result<Outcome>,
    ) -> Result<Outcome> {
        self.step(ctx, None, Need::Optional, run).unwrap_or(Ok(Outcome::new(false)))
    }

    #[inline]
    fn step<T>(
        self,
        ctx: &mut IrContext,
        engine: Option<&'static str>,
        need: Need,
        work: impl FnOnce(&mut IrContext) -> T,
    ) -> Option<T> {
        if self.gate.is_some_and(|gate| !gate.enter(ctx, engine, self.function, need)) {
            return None;
        }
        let result = work(ctx);
        self.gate.inspect(|gate| gate.leave(ctx));
        Some(result)
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Need {
    Optional,
    Required,
}

/// Hides the lifetimes of a [`Stepper`] from the passes.
trait Gate {
    /// Starts a step, unless it is to be skipped.
    fn enter(
        &self,
        ctx: &IrContext,
        engine: Option<&'static str>,
        function: Option<Id>,
        need: Need,
    ) -> bool;

    fn leave(&self, ctx: &IrContext);
}

/// Counts the steps of one pass, and shows them to the observer.
pub(super) struct Stepper<'a> {
    observer: RefCell<&'a mut dyn Observer>,
    limit: u32,
    /// The step that started last. Before any has, only its number and pass mean something.
    latest: Cell<Step<'a>>,
    /// The revision at which the running step started, if one is running.
    started_at: Cell<Option<u64>>,
    has_skipped: Cell<bool>,
    /// The observer's error. Engines cannot fail, so it waits here while the rest are skipped.
    failure: RefCell<Option<Error>>,
}

impl<'a> Stepper<'a> {
    /// For `pass`, which follows `done` steps, and skips what it can after step `limit`.
    pub(super) fn new(
        observer: &'a mut dyn Observer,
        pass: &'a str,
        done: u32,
        limit: u32,
    ) -> Self {
        Self {
            observer: RefCell::new(observer),
            limit,
            latest: Cell::new(Step { number: done, pass, engine: None, function: None }),
            started_at: Cell::new(None),
            has_skipped: Cell::new(false),
            failure: RefCell::new(None),
        }
    }

    pub(super) fn steps(&self) -> Steps<'_> {
        Steps { gate: Some(self), function: None }
    }

    pub(super) fn latest(&self) -> Step<'a> {
        self.latest.get()
    }

    /// The step that started and, since it panicked, did not end.
    pub(super) fn unfinished(&self) -> Option<Step<'a>> {
        self.started_at.get().map(|_| self.latest())
    }

    pub(super) fn has_skipped(&self) -> bool {
        self.has_skipped.get()
    }

    pub(super) fn take_failure(&self) -> Option<Error> {
        self.failure.take()
    }

    /// Calls the observer unless it has failed, and returns whether all is still well.
    fn tell(&self, call: impl FnOnce(&mut dyn Observer) -> Result<()>) -> bool {
        let mut failure = self.failure.borrow_mut();
        if failure.is_none() {
            *failure = call(*self.observer.borrow_mut()).err();
        }
        failure.is_none()
    }
}

impl Gate for Stepper<'_> {
    fn enter(
        &self,
        ctx: &IrContext,
        engine: Option<&'static str>,
        function: Option<Id>,
        need: Need,
    ) -> bool {
        debug_assert!(self.unfinished().is_none(), "a step cannot hold another");
        let Step { number: done, pass, .. } = self.latest();
        if done >= self.limit && need == Need::Optional {
            self.has_skipped.set(true);
            return false;
        }
        let step = Step { number: done.saturating_add(1), pass, engine, function };
        if !self.tell(|observer| observer.before_step(ctx, step)) {
            return false;
        }
        log::trace!("{pass}: {}", step.describe(ctx));
        self.latest.set(step);
        self.started_at.set(Some(ctx.revision()));
        true
    }

    fn leave(&self, ctx: &IrContext) {
        let changed = self.started_at.take() != Some(ctx.revision());
        self.tell(|observer| observer.after_step(ctx, self.latest(), changed));
    }
}
