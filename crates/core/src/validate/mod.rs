//! The validator: one sweep over the module that trusts no cached analysis.
//!
//! The sweep records a [`Fact`] for each id as it meets the definition, so a rule reads one small
//! record for each operand. Entry points, names and decorations refer forward, and come last.
//!
//! A rule belongs here only if `spirv-val` has it too, in the universal environment.

/// Fails the current check unless the condition holds. The rest is a format string.
macro_rules! require {
    ($condition:expr, $($message:tt)+) => {
        if !$condition {
            return Err($crate::validate::report::Fault::new(format_args!($($message)+)));
        }
    };
}

/// Fails the current check.
macro_rules! reject {
    ($($message:tt)+) => {
        return Err($crate::validate::report::Fault::new(format_args!($($message)+)))
    };
}

mod annotations;
mod arithmetic;
mod composites;
mod constants;
mod control_flow;
mod debug_info;
mod entry_points;
mod facts;
mod features;
mod functions;
mod glsl;
mod images;
mod layout;
mod memory;
mod operands;
mod report;
mod structured;
mod synchronization;
mod types;

use crate::{Error, ErrorKind, Id, Inst, IrContext, Op, Result};
use facts::{Fact, Shape, Site};
use report::Check;

/// The word of the header that holds the id bound.
const BOUND_WORD: usize = 3;

impl IrContext {
    /// Checks the rules of SPIR-V that passes rely on or could break, as relaxed by
    /// [`IrContext::options`]. The error has the kind [`ErrorKind::Invalid`] and shows the first
    /// instruction found at fault.
    pub fn validate(&self) -> Result<()> {
        let (bound, limit) = (self.id_bound(), self.options().max_id_bound);
        // The id limit is at least 2, even in a module with no ids and a bound of 1.
        let has_ids = || self.instructions().any(|inst| self.result(inst) != Id::NONE);
        let message = if bound > limit {
            format!("the id bound {bound} is over the maximum of {limit}")
        } else if self.id_limit() > bound && has_ids() {
            format!("the id {} is not below the id bound {bound}", Id::new(self.id_limit() - 1))
        } else {
            return Validator::new(self).module().map_err(|fault| fault.into_error(self));
        };
        Err(Error::new(ErrorKind::Invalid, message).at_word(BOUND_WORD))
    }
}

/// The state of the sweep. Each file of this module adds a family of rules to it.
struct Validator<'a> {
    ctx: &'a IrContext,
    features: features::Features,
    facts: Vec<Fact>,
    /// Where the sweep is.
    site: Site,
    flow: control_flow::Flow,
    declared: types::Declared<'a>,
    usage: entry_points::Usage,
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

impl<'a> Validator<'a> {
    fn new(ctx: &'a IrContext) -> Self {
        Self {
            ctx,
            features: features::Features::new(ctx),
            facts: vec![Fact::UNDEFINED; ctx.id_limit() as usize],
            site: Site::MODULE,
            flow: control_flow::Flow::default(),
            declared: types::Declared::default(),
            usage: entry_points::Usage::default(),
        }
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
