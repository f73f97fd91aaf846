//! Which of several inputs a value was read from, where phis and selects decide that at run time.

use super::{Part, Source, trace};
use crate::analysis::lanes::is_same_in_all_lanes;
use crate::analysis::pointers::path;
use crate::edit::builder::Builder;
use crate::limits::{MAX_CHOSEN_INTERPOLANTS, MAX_INTERPOLANT_FORKS};
use spirv_opt_core::{At, Id, Inst, IrContext, Op, View};

/// The ways from a value back to inputs.
#[derive(Default)]
pub(super) struct Choice {
    pub(super) inputs: Vec<Source>,
    /// The phis and selects on those ways. The value itself is the first, if there is any.
    forks: Vec<Part>,
    /// For each fork, its operand words that hold values, and where each leads.
    arms: Vec<Vec<(usize, Arm)>>,
}

/// A position in the inputs or in the forks.
#[derive(Clone, Copy)]
enum Arm {
    Input(usize),
    Fork(usize),
}

impl Choice {
    /// `None` if `part` may be anything but a part of an input.
    pub(super) fn of(ctx: &IrContext, part: Part) -> Option<Self> {
        let (mut choice, part) = (Self::default(), trace(ctx, part)?);
        if let Some(input) = Source::loaded_as(ctx, &part) {
            choice.inputs.push(input);
            return Some(choice);
        }
        choice.forks.push(part);
        while let Some(fork) = choice.forks.get(choice.arms.len()).cloned() {
            let def = ctx.def(fork.value)?;
            let operands = match ctx.view(def) {
                View::Select { condition, .. } if is_one_choice(ctx, condition, &fork) => {
                    vec![1, 2]
                }
                _ if ctx.op(def) == Op::Phi => (0..ctx.operands(def).len()).step_by(2).collect(),
                _ => return None,
            };
            let follow = |operand: usize| {
                let part = Part { value: ctx.id_at(def, operand), path: fork.path.clone() };
                Some((operand, choice.add(ctx, trace(ctx, part)?)?))
            };
            let arms = operands.into_iter().map(follow).collect::<Option<_>>()?;
            choice.arms.push(arms);
        }
        (!choice.inputs.is_empty()).then_some(choice)
    }

    fn add(&mut self, ctx: &IrContext, part: Part) -> Option<Arm> {
        match Source::loaded_as(ctx, &part) {
            Some(input) => {
                let input = from_variable(ctx, input)?;
                find_or_push(&mut self.inputs, input, MAX_CHOSEN_INTERPOLANTS).map(Arm::Input)
            }
            None => find_or_push(&mut self.forks, part, MAX_INTERPOLANT_FORKS).map(Arm::Fork),
        }
    }

    /// Gives each fork a twin that chooses among the positions of the inputs. Returns the position
    /// of the one that the value was read from, unless there is only one.
    pub(super) fn emit_position(&self, ctx: &mut IrContext) -> Option<Id> {
        if self.inputs.len() == 1 {
            return None;
        }
        // The forks of a loop refer to each other, so all twins are made before any is filled in.
        let twins: Vec<Inst> =
            self.forks.iter().map(|fork| emit_twin(ctx, fork)).collect::<Option<_>>()?;
        for (twin, arms) in twins.iter().zip(&self.arms) {
            for &(operand, arm) in arms {
                let position = match arm {
                    Arm::Input(index) => ctx.u32_constant(index as u32),
                    Arm::Fork(index) => ctx.result(twins[index]),
                };
                ctx.set_operand(*twin, operand, position);
            }
        }
        Some(ctx.result(twins[0]))
    }
}

/// A phi or select that goes the same way as `fork`, and gives an integer.
fn emit_twin(ctx: &mut IrContext, fork: &Part) -> Option<Inst> {
    let (def, zero) = (ctx.def(fork.value)?, ctx.u32_constant(0));
    let operands: Vec<Id> = match ctx.view(def) {
        View::Select { mut condition, .. } => {
            if ctx.lanes(ctx.type_of(condition)).1 > 1 {
                let lane = fork.path.first().copied().unwrap_or(0);
                condition = Builder::before(ctx, def).extract(condition, lane);
            }
            vec![condition, zero, zero]
        }
        _ => ctx.phi_entries(def).flat_map(|(_, from)| [zero, from]).collect(),
    };
    let twin = ctx.emit(At::Before(def), ctx.op(def), ctx.type_of(zero), operands);
    ctx.def(twin)
}

/// Whether all of `part` is chosen alike by a select on `condition`.
fn is_one_choice(ctx: &IrContext, condition: Id, part: &Part) -> bool {
    !part.path.is_empty() || is_same_in_all_lanes(ctx, condition)
}

/// The same input by a path from its variable, since a pointer that was made in a branch is not
/// at hand after it. `None` if an index is computed.
fn from_variable(ctx: &IrContext, mut input: Source) -> Option<Source> {
    let (variable, indices) = path(ctx, input.pointer);
    for index in indices.iter().rev() {
        input.path.push(ctx.constant_u32(*index)?);
    }
    (ctx.def_op(variable) == Op::Variable).then_some(Source { pointer: variable, ..input })
}

fn find_or_push<T: PartialEq>(items: &mut Vec<T>, item: T, limit: usize) -> Option<usize> {
    items.iter().position(|it| *it == item).or_else(|| {
        let end = items.len();
        (end < limit).then(|| items.push(item)).map(|()| end)
    })
}
