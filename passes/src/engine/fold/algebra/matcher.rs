//! Matches the patterns of rules, and checks their guards and licences.

use super::index::{Outline, candidates};
use super::plan::Plan;
use super::vocabulary::VARIABLES;
use super::{Guard, Operator, Preference, Rule, Signature, Sort, Term};
use crate::analysis::evaluate::{
    Number, Operation, Value, decode_float, encode_float, sign_extend, splat,
};
use crate::analysis::legality::may_be_poison;
use crate::analysis::portability::may_replace_undefined;
use crate::engine::fold::{Fold, Folded};
use smallvec::SmallVec;
use spirv_opt_core::{Id, Inst, Op};

/// Applies the first rule that fits, and gives its name.
#[inline]
pub(in crate::engine::fold) fn apply(
    fold: &mut Fold<'_>,
    operation: Operation,
    arguments @ [x, y, z]: [Id; 3],
) -> Option<(&'static str, Folded)> {
    let candidates = Some(candidates(operation)).filter(|it| !it.is_empty())?;
    let outline = Outline::of(fold.ctx, arguments);
    candidates.iter().filter(|it| outline.covers(it.outline)).find_map(|candidate| {
        let arguments = if candidate.is_swapped { [y, x, z] } else { arguments };
        Some((candidate.rule().name, apply_rule(fold, candidate.rule(), arguments)?))
    })
}

#[inline(never)]
fn apply_rule(fold: &mut Fold<'_>, rule: &'static Rule, arguments: [Id; 3]) -> Option<Folded> {
    let Term::Apply(root, terms) = rule.pattern else { return None };
    let mut found = Match {
        fold,
        rule,
        variables: [Id::NONE; VARIABLES.len()],
        instructions: SmallVec::new(),
        plan: None,
    };
    found.instructions.push((root, fold.inst));
    found.solve(Goals { terms, values: &arguments, then: None });
    found.plan?.carry_out(fold)
}

/// Terms that still have to match these values, and what is left after them.
#[derive(Clone, Copy)]
struct Goals<'a> {
    terms: &'static [Term],
    values: &'a [Id],
    then: Option<&'a Goals<'a>>,
}

/// A rule, and what its pattern has matched so far.
pub(super) struct Match<'a> {
    pub(super) fold: &'a Fold<'a>,
    rule: &'static Rule,
    variables: [Id; VARIABLES.len()],
    instructions: SmallVec<[(&'static Operator, Inst); 6]>,
    plan: Option<Plan>,
}

impl Match<'_> {
    /// What a variable matched, or [`Id::NONE`] for any other term.
    pub(super) fn value(&self, term: &Term) -> Id {
        match term {
            Term::Value(number) | Term::Constant(number) => self.variables[usize::from(*number)],
            _ => Id::NONE,
        }
    }

    /// Whether the goals can be met so that the rule applies. If so, there is a plan.
    fn solve(&mut self, mut goals: Goals<'_>) -> bool {
        let ctx = &*self.fold.ctx;
        loop {
            let ([term, terms @ ..], [id, values @ ..]) = (goals.terms, goals.values) else {
                let Some(then) = goals.then else { return self.accept() };
                goals = *then;
                continue;
            };
            goals = Goals { terms, values, ..goals };
            let fits = match *term {
                Term::Value(number) => self.bind(number, *id),
                Term::Constant(number) => ctx.is_constant(*id) && self.bind(number, *id),
                Term::Literal(number) => self.is_literal(*id, number),
                Term::Undef => ctx.def_op(*id) == Op::Undef,
                Term::Apply(operator, terms) => return self.descend(operator, terms, *id, &goals),
                Term::Once(&Term::Apply(operator, terms)) => {
                    return ctx.only_use(*id).is_some()
                        && self.descend(operator, terms, *id, &goals);
                }
                Term::Once(_) | Term::Bits(_) | Term::Width(_) => false,
            };
            if !fits {
                return false;
            }
        }
    }

    fn bind(&mut self, number: u8, id: Id) -> bool {
        let variable = &mut self.variables[usize::from(number)];
        if *variable == Id::NONE {
            *variable = id;
        }
        *variable == id
    }

    fn is_literal(&self, id: Id, literal: f64) -> bool {
        splat(self.fold.ctx, id).is_some_and(|bits| {
            self.fold.number(id).and_then(|number| literal_bits(literal, number)) == Some(bits)
        })
    }

    /// Matches the instruction that computes `id`, with its operands in either order.
    fn descend(
        &mut self,
        operator: &'static Operator,
        terms: &'static [Term],
        id: Id,
        then: &Goals<'_>,
    ) -> bool {
        let ctx = &*self.fold.ctx;
        let Some(def) = ctx.def(id) else { return false };
        let (operation, first) = Operation::of(ctx, def);
        if operation != operator.operation
            || !self.fold.may_merge_with(id, operator.sort == Sort::Float)
        {
            return false;
        }
        let [x, y, z] = self.fold.arguments(def, first);
        let (variables, depth) = (self.variables, self.instructions.len());
        [[x, y, z], [y, x, z]].iter().take(1 + usize::from(operator.commutes())).any(|values| {
            self.variables = variables;
            self.instructions.truncate(depth);
            self.instructions.push((operator, def));
            self.solve(Goals { terms, values, then: Some(then) })
        })
    }

    fn accept(&mut self) -> bool {
        if self.rule.guards.iter().all(|guard| self.holds(guard) == Some(true))
            && self.instructions.iter().all(|(it, inst)| self.admits(it, *inst) == Some(true))
        {
            self.plan = Plan::new(self, &self.rule.result);
        }
        self.plan.is_some()
    }

    /// Whether `inst` has types that the proof covers, and grants the licences.
    fn admits(&self, operator: &Operator, inst: Inst) -> Option<bool> {
        let ctx = &*self.fold.ctx;
        let (result, source) = match operator.signature {
            // It computes nothing, so the type does not matter.
            Signature::Choose => return Some(true),
            Signature::Uniform | Signature::Shift | Signature::Scale => {
                Number::of(ctx, ctx.result_type(inst)).map(|(number, _)| (number, number))?
            }
            _ => {
                let [argument] = ctx.ids(inst);
                (Number::of(ctx, ctx.result_type(inst))?.0, self.fold.number(argument)?)
            }
        };
        let granted = self.fold.floats.licences(result) & self.fold.floats.licences(source);
        Some(granted.contains(self.rule.needs) && operator.signature.allows(source, result))
    }

    fn holds(&self, guard: &Guard) -> Option<bool> {
        let ctx = &*self.fold.ctx;
        Some(match guard {
            Guard::Holds(comparison) => self.compute(comparison, Id::NONE)?.splat()? == 1,
            Guard::PowerOfTwo(constant) => {
                let Value { number, lanes } = Value::of(ctx, self.value(constant))?;
                lanes.iter().all(|it| it.is_power_of_two() && sign_extend(*it, number.width()) > 0)
            }
            Guard::Defined(variable) => !may_be_poison(ctx, self.value(variable)),
            Guard::Prefers(preference, variable) => {
                let id = self.value(variable);
                let every_float = |test: fn(f64) -> bool| {
                    let Value { number, lanes } = Value::of(ctx, id)?;
                    Some(lanes.iter().all(|it| test(decode_float(*it, number.width()))))
                };
                match preference {
                    Preference::Small => every_float(|it| it.abs() <= 256.0)?,
                    Preference::Invertible => every_float(|it| libm::frexp(it).0.abs() == 0.5)?,
                    Preference::Roomy => {
                        !self.fold.is_low_precision && self.fold.number(id)?.width() >= 32
                    }
                    Preference::FillsUndef => may_replace_undefined(ctx, self.fold.facts, id),
                    Preference::Varying => !ctx.is_constant(id),
                    Preference::FixedDivisor => {
                        ctx.def_op(id).is_spec_constant() || splat(ctx, id)? != 0
                    }
                }
            }
        })
    }
}

impl Signature {
    /// Whether it goes from a `source` to a `result`, as far as their widths tell.
    pub(super) fn allows(self, source: Number, result: Number) -> bool {
        match self {
            Signature::Widen => source.width() < result.width(),
            Signature::Narrow => source.width() > result.width(),
            _ => true,
        }
    }
}

/// The bits of `literal` as a `number`, if that can hold it.
pub(super) fn literal_bits(literal: f64, number: Number) -> Option<u64> {
    match number {
        Number::Float(width) => {
            encode_float(literal, width).filter(|bits| decode_float(*bits, width) == literal)
        }
        Number::Bool => Some(literal as u64),
        Number::Int(width) => {
            let bits = literal as i64 as u64 & number.mask();
            (sign_extend(bits, width) as f64 == literal).then_some(bits)
        }
    }
}
