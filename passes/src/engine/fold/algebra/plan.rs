//! Builds the result of a rule. Its types and constants are worked out first, and the module changes
//! only if all of them are right.

use super::matcher::{Match, literal_bits};
use super::vocabulary::Signs;
use super::{Operator, Signature, Sort, Term};
use crate::analysis::evaluate::{Number, Operation, Value, decode_float, evaluate_as};
use crate::engine::fold::{Fold, Folded};
use smallvec::SmallVec;
use spirv_opt_core::{Id, Op, Type};

/// The result in postfix order.
pub(super) struct Plan(SmallVec<[Step; 5]>);

enum Step {
    Existing(Id),
    Constant(Value, Id),
    Compute { operator: &'static Operator, ty: Id, arity: usize },
}

impl Plan {
    pub(super) fn new(found: &Match<'_>, result: &Term) -> Option<Plan> {
        let mut plan = Plan(SmallVec::new());
        // The driver casts a value that has the wrong signedness.
        plan.add(found, result, found.fold.ty, Signs::Mixed)?;
        Some(plan)
    }

    /// Adds the steps that give `term` the type `ty`, or the other signedness if `signs` allows.
    fn add(&mut self, found: &Match<'_>, term: &Term, ty: Id, signs: Signs) -> Option<()> {
        let (ctx, id) = (&*found.fold.ctx, found.value(term));
        let step = match *term {
            Term::Value(_) | Term::Constant(_) if ctx.type_of(id) == ty => Step::Existing(id),
            _ if term.is_constant() => {
                let value = found.compute(term, ty)?;
                let is_new = matches!(term, Term::Apply(..));
                let fits = Number::of(ctx, ty)? == value.shape()
                    && !(is_new && found.fold.is_low_precision && !value.fits_low_precision());
                fits.then_some(Step::Constant(value, ty))?
            }
            Term::Value(_) => {
                let is_alike = Number::of(ctx, ctx.type_of(id))? == Number::of(ctx, ty)?;
                (signs == Signs::Mixed && is_alike).then_some(Step::Existing(id))?
            }
            Term::Apply(operator, arguments) => {
                for (index, argument) in arguments.iter().enumerate() {
                    let wanted = found.argument_type(operator, arguments, index, ty)?;
                    (index > 0 || found.may_compute(operator, wanted, ty)?).then_some(())?;
                    let is_amount = operator.signature == Signature::Shift && index == 1;
                    let signs = if is_amount { Signs::Mixed } else { operator.signs };
                    self.add(found, argument, wanted, signs)?;
                }
                Step::Compute { operator, ty, arity: arguments.len() }
            }
            _ => return None,
        };
        self.0.push(step);
        Some(())
    }

    pub(super) fn carry_out(self, fold: &mut Fold<'_>) -> Option<Folded> {
        let (mut values, last) = (SmallVec::<[Id; 4]>::new(), self.0.len() - 1);
        for (index, step) in self.0.into_iter().enumerate() {
            let value = match step {
                Step::Existing(id) => id,
                Step::Constant(value, ty) => value.intern(fold.ctx, ty),
                Step::Compute { operator, ty, arity } => {
                    let (op, mut operands) = match operator.operation {
                        Operation::Core(op) => (op, SmallVec::<[u32; 5]>::new()),
                        Operation::Glsl(op) => {
                            (Op::ExtInst, [fold.ctx.import("GLSL.std.450").get(), op.0][..].into())
                        }
                    };
                    operands.extend(values.drain(values.len() - arity..).map(Id::get));
                    if index == last {
                        return fold.rewrite(op, operands);
                    }
                    let id = fold.emit(op, ty, operands);
                    if operator.sort == Sort::Float {
                        fold.share_float_mode(id);
                    }
                    id
                }
            };
            values.push(value);
        }
        values.pop().map(Folded::Value)
    }
}

impl Match<'_> {
    /// The value of a constant term. `ty` is its type, where its variables do not tell.
    pub(super) fn compute(&self, term: &Term, ty: Id) -> Option<Value> {
        let ctx = &*self.fold.ctx;
        match *term {
            Term::Constant(_) => Value::of(ctx, self.value(term)),
            Term::Literal(literal) => {
                let shape = Number::of(ctx, ty)?;
                Some(Value::splatted(shape, literal_bits(literal, shape.0)?))
            }
            Term::Bits(variable) => {
                let id = self.value(variable);
                Some(Value::splatted(
                    Number::of(ctx, ctx.type_of(id))?,
                    self.fold.possible_bits(id)?,
                ))
            }
            // With `RelaxedPrecision` the device chooses the width.
            Term::Width(variable) if !self.fold.is_low_precision => {
                let width = self.fold.number(self.value(variable))?.width();
                Some(Value::splatted(Number::of(ctx, ty)?, width.into()))
            }
            Term::Apply(operator, terms) => {
                let mut arguments = SmallVec::<[Value; 3]>::new();
                for (index, term) in terms.iter().enumerate() {
                    let ty = self.argument_type(operator, terms, index, ty)?;
                    let value = self.compute(term, ty)?;
                    (Number::of(ctx, ty)? == value.shape()).then(|| arguments.push(value))?;
                }
                let shape = match operator.signature {
                    Signature::Compare => (Number::Bool, arguments[0].lanes.len()),
                    _ => Number::of(ctx, ty)?,
                };
                let value = evaluate_as(operator.operation, shape, &arguments, self.fold.floats)?;
                (operator.signature.allows(arguments[0].number, shape.0)
                    && !loses_part(operator, &arguments, &value))
                .then_some(value)
            }
            _ => None,
        }
    }

    /// The type of `term`, if one of its variables has it.
    fn own_type(&self, term: &Term) -> Option<Id> {
        match *term {
            Term::Value(_) | Term::Constant(_) => Some(self.fold.ctx.type_of(self.value(term))),
            Term::Bits(variable) => self.own_type(variable),
            Term::Apply(operator, arguments) => match operator.signature {
                Signature::Uniform => self.common_type(arguments),
                Signature::Shift | Signature::Scale => self.own_type(&arguments[0]),
                Signature::Choose => self.common_type(&arguments[1..]),
                Signature::Compare => {
                    let ctx = &*self.fold.ctx;
                    let declared =
                        |op, operands: &[u32]| ctx.find_declarations(op, Id::NONE, operands).next();
                    let boolean = declared(Op::TypeBool, &[])?;
                    match Number::of(ctx, self.common_type(arguments)?)?.1 {
                        1 => Some(boolean),
                        lanes => declared(Op::TypeVector, &[boolean.get(), lanes as u32]),
                    }
                }
                Signature::Widen | Signature::Narrow | Signature::Convert(_) => None,
            },
            _ => None,
        }
    }

    fn common_type(&self, terms: &[Term]) -> Option<Id> {
        terms.iter().find_map(|term| self.own_type(term))
    }

    /// The type of one argument of an instruction whose result is a `ty`.
    fn argument_type(
        &self,
        operator: &Operator,
        arguments: &[Term],
        index: usize,
        ty: Id,
    ) -> Option<Id> {
        match (operator.signature, index) {
            (Signature::Shift, 1) => self.own_type(&arguments[1]).or(Some(ty)),
            (Signature::Scale, 1) => Some(self.fold.ctx.lanes(ty).0),
            (Signature::Choose, 0) => self.own_type(&arguments[0]),
            (Signature::Uniform | Signature::Shift | Signature::Scale | Signature::Choose, _) => {
                Some(ty)
            }
            _ => self.common_type(arguments),
        }
    }

    /// Whether an instruction from a first argument of type `source` to a `result` is valid, and
    /// means the same to every consumer.
    fn may_compute(&self, operator: &Operator, source: Id, result: Id) -> Option<bool> {
        let (ctx, facts) = (&*self.fold.ctx, self.fold.facts);
        let (from, source_lanes) = Number::of(ctx, source)?;
        if operator.signature == Signature::Choose {
            // The select that is there shows that its type can be chosen.
            let is_like_root = self.fold.op == Op::Select && result == self.fold.ty;
            let (_, lanes) = ctx.lanes(result);
            let fits =
                source_lanes == lanes as usize || (source_lanes == 1 && facts.selects_composites);
            return Some(fits && (is_like_root || Number::of(ctx, result).is_some()));
        }
        let (to, lanes) = Number::of(ctx, result)?;
        let connects =
            matches!(operator.operation, Operation::Core(Op::LogicalAnd | Op::LogicalOr));
        if connects && lanes > 1 {
            // naga takes these only on scalars.
            return Some(false);
        }
        let has_right_sign = |ty: Id| match (ctx.ty(ctx.lanes(ty).0), operator.signs) {
            (Type::Int { signed, .. }, Signs::Unsigned) => !signed,
            // A kernel has no signed types.
            (Type::Int { signed, .. }, Signs::Signed) => signed || !facts.structured,
            _ => true,
        };
        Some(
            lanes == source_lanes
                && (lanes > 1 || operator.signature != Signature::Scale)
                && operator.signature.allows(from, to)
                && [source, result].into_iter().all(has_right_sign)
                && facts.is_plain_data(ctx, source)
                && (facts.structured || matches!(operator.operation, Operation::Core(_))),
        )
    }
}

/// Whether a float sum of constants had to be rounded. What it loses may be the very epsilon that
/// keeps a difference from cancelling to zero.
fn loses_part(operator: &Operator, arguments: &[Value], result: &Value) -> bool {
    let sign = match operator.operation {
        Operation::Core(Op::FAdd) => 1.0,
        Operation::Core(Op::FSub) => -1.0,
        _ => return false,
    };
    (0..result.lanes.len()).any(|lane| {
        let [a, b, sum] = [&arguments[0], &arguments[1], result]
            .map(|value| decode_float(value.lanes[lane], value.number.width()));
        sum - a != sign * b || sum - sign * b != a
    })
}
