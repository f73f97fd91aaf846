//! The validator: one sweep over the module.
//!
//! The sweep records a [`Fact`] for each id as it meets the definition, so a rule reads one small
//! record for each operand. Entry points, names and decorations refer forward, and come last.
//!
//! The rules come in two tiers. The [`essential`] ones are those that passes rely on, so no module
//! that breaks one is optimized. An instruction that keeps them goes on to the [`conformance`]
//! rules, which are all the others. A rule belongs in either only if `spirv-val` has it too.

/// Fails the current check unless the condition holds. The rest is as for `reject!`.
macro_rules! require {
    ($condition:expr, $($rule:tt)+) => {
        if !$condition {
            reject!($($rule)+);
        }
    };
}

/// Fails the current check with a formatted message. Before it, `vuid = "None-04633"` gives the
/// end of the rule's name among Vulkan's rules for standalone SPIR-V.
macro_rules! reject {
    (vuid = $vuid:expr, $($message:tt)+) => {
        return Err($crate::validate::report::Fault::new(format_args!($($message)+)).vuid($vuid))
    };
    ($($message:tt)+) => {
        return Err($crate::validate::report::Fault::new(format_args!($($message)+)))
    };
}

mod client;
mod conformance;
mod essential;
mod facts;
mod options;
mod report;
mod stages;
mod truncation;
mod usage;
mod violation;

pub use client::{Client, Profile};
pub use options::{DescriptorLayout, ValidatorOptions};
pub use violation::{Violation, ViolationKind};

use crate::{Error, ErrorKind, Id, IdMap, Inst, IrContext, Op, Result};
use essential::{control_flow::Flow, features::Features, types::Declared};
use facts::{Fact, Shape, Site};
use report::{Check, Fault};

/// The word of the header that holds the id bound.
const BOUND_WORD: usize = 3;

impl IrContext {
    /// Checks the rules of SPIR-V that passes rely on, as relaxed by [`IrContext::options`]. The
    /// error has the kind [`ErrorKind::Invalid`] and shows the first instruction found at fault.
    /// A `Validator` checks the other rules too.
    pub fn validate(&self) -> Result<()> {
        let mut options = ValidatorOptions::default();
        options.follow(self.options());
        let first = self.sweep(&options, Client::Universal, Depth::Essential).into_iter().next();
        first.map_or(Ok(()), |violation| Err(violation.into()))
    }

    /// Every violation of the universal rules and of those of `client`.
    #[doc(hidden)]
    pub fn violations(&self, options: &ValidatorOptions, client: Client) -> Vec<Violation> {
        self.sweep(options, client, Depth::All)
    }

    fn sweep(&self, options: &ValidatorOptions, client: Client, depth: Depth) -> Vec<Violation> {
        let (bound, limit) = (self.id_bound(), options.max_id_bound);
        // The id limit is at least 2, even in a module with no ids and a bound of 1.
        let has_ids = || self.instructions().any(|inst| self.result(inst) != Id::NONE);
        let message = if bound > limit {
            format!("the id bound {bound} is over the maximum of {limit}")
        } else if self.id_limit() > bound && has_ids() {
            format!("the id {} is not below the id bound {bound}", Id::new(self.id_limit() - 1))
        } else {
            let faults = Sweep::run(self, options, client, depth);
            let mut violations = report::describe(self, faults, client);
            if violations.iter().any(|it| it.is_essential) {
                violations.splice(..0, truncation::violation(self));
            }
            return violations;
        };
        vec![Violation::of_error(&Error::new(ErrorKind::Limit, message).at_word(BOUND_WORD))]
    }
}

/// Which rules a sweep checks.
#[derive(Clone, Copy, PartialEq)]
enum Depth {
    /// The essential ones, up to the first fault.
    Essential,
    All,
}

/// The state of the sweep. Each file of the two tiers adds a family of rules to it.
struct Sweep<'a> {
    ctx: &'a IrContext,
    options: &'a ValidatorOptions,
    client: Client,
    depth: Depth,
    features: Features,
    facts: IdMap<Fact>,
    /// Where the sweep is.
    site: Site,
    flow: Flow,
    declared: Declared<'a>,
    entries: stages::Entries,
    usage: usage::Usage,
    notes: conformance::Notes<'a>,
    /// The faults that the sweep went on after.
    faults: Vec<Fault>,
}

/// The instruction being checked.
#[derive(Clone, Copy)]
struct Current<'a> {
    inst: Inst,
    op: Op,
    result: Id,
    ty: Id,
    /// The shape of `ty`.
    shape: Shape,
    operands: &'a [u32],
}

impl<'a> Sweep<'a> {
    /// Every fault of `ctx`, in the order found.
    fn run(
        ctx: &'a IrContext,
        options: &'a ValidatorOptions,
        client: Client,
        depth: Depth,
    ) -> Vec<Fault> {
        let entries = stages::Entries::new(ctx);
        let mut sweep = Self {
            ctx,
            options,
            client,
            depth,
            features: Features::new(ctx, options),
            facts: IdMap::with_limit(ctx.module.dense_id_limit()),
            site: Site::MODULE,
            flow: Flow::default(),
            declared: Declared::default(),
            usage: usage::Usage::new(entries.stages()),
            entries,
            notes: conformance::Notes::default(),
            faults: Vec::new(),
        };
        let last = sweep.module().err();
        sweep.faults.extend(last);
        sweep.faults
    }

    #[inline(always)]
    fn current(&self, inst: Inst) -> Current<'a> {
        let ctx = self.ctx;
        let (op, result, ty) = (ctx.op(inst), ctx.result(inst), ctx.result_type(inst));
        Current { inst, op, result, ty, shape: self.shape(ty), operands: ctx.operands(inst) }
    }

    /// Runs `rule` on `inst`, and blames `inst` for a fault that names no other.
    #[inline(always)]
    fn check(&mut self, inst: Inst, rule: impl FnOnce(&mut Self, &Current<'a>) -> Check) -> Check {
        let current = self.current(inst);
        rule(self, &current).map_err(|fault| fault.at(inst))
    }

    /// Like [`Sweep::check`], for essential rules that the rest of the sweep can do without.
    #[inline(always)]
    fn check_and_go_on(
        &mut self,
        inst: Inst,
        rule: impl FnOnce(&mut Self, &Current<'a>) -> Check,
    ) -> Check {
        self.check(inst, rule).or_else(|fault| self.recover(inst, fault))
    }

    /// Records `fault`, and defines the result of `inst` so that its uses are not faults too.
    #[cold]
    fn recover(&mut self, inst: Inst, fault: Fault) -> Check {
        let it = self.current(inst);
        let is_defined = self.fact(it.result).site != Site::NOWHERE;
        if self.depth == Depth::Essential || (!is_defined && self.define(&it).is_err()) {
            return Err(fault);
        }
        self.faults.push(fault);
        Ok(())
    }

    /// Whether the conformance rules are checked.
    #[inline(always)]
    fn is_thorough(&self) -> bool {
        self.depth == Depth::All
    }

    /// Whether `id` will do for an operand that must be a constant, but that legalization can make
    /// one. `spirv-val` never allows for that, so only the check on behalf of the passes does.
    fn is_or_may_become_constant(&self, id: Id) -> bool {
        self.is_any_constant(id) || (self.options.before_hlsl_legalization && !self.is_thorough())
    }

    /// Records the outcome of a conformance rule about `inst`.
    #[inline(always)]
    fn note(&mut self, inst: Inst, outcome: Check) {
        if let Err(fault) = outcome {
            self.record_inessential(fault.at(inst));
        }
    }

    #[cold]
    fn record_inessential(&mut self, fault: Fault) {
        self.faults.push(fault.inessential());
    }
}

impl Current<'_> {
    /// The first `N` operand words as ids, with [`Id::NONE`] for any that are absent.
    #[inline(always)]
    fn ids<const N: usize>(&self) -> [Id; N] {
        ids_of(self.operands)
    }
}

#[inline(always)]
fn ids_of<const N: usize>(words: &[u32]) -> [Id; N] {
    std::array::from_fn(|index| words.get(index).map_or(Id::NONE, |word| Id::new(*word)))
}

#[inline(always)]
fn each_id(words: &[u32]) -> impl ExactSizeIterator<Item = Id> + Clone + '_ {
    words.iter().map(|word| Id::new(*word))
}
