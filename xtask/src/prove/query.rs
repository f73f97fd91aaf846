//! Asks whether a rule can go wrong for one choice of types.
//!
//! Where the pattern has no undefined behavior, the result must have none. Where the pattern is not
//! poison either, the result must be the same value.

use super::semantics::{Meaning, literal, meaning, sort};
use super::solver::{Answer, Solver};
use super::typing::{Node, Scalar, Typed};
use anyhow::{Context, Result, ensure};
use spirv_opt_passes::algebra::vocabulary::VARIABLES;
use spirv_opt_passes::algebra::{Guard, Licences, Signature, Term};

pub struct Query {
    /// Declarations, and what may be assumed.
    premises: String,
    claim: String,
    /// What a counterexample shows.
    shown: String,
}

impl Query {
    pub fn new(typed: &Typed, instance: &[Scalar]) -> Result<Self> {
        let mut script = Script { typed, instance, lines: Vec::new(), undefined: Vec::new() };
        if instance.iter().any(|it| matches!(it, Scalar::Float(_))) {
            script.declare("rounding", "RoundingMode");
            script.assume("(or (= rounding RNE) (= rounding RTZ))");
        }
        let mut shown = String::new();
        for number in typed.variables() {
            let name = VARIABLES[number];
            script.declare(name, &sort(typed.scalar(instance, number)));
            script.declare(&format!("{name}_is_poison"), "Bool");
            shown += &format!("{name} {name}_is_poison ");
        }
        for guard in typed.rule.guards {
            match *guard {
                Guard::Defined(Term::Value(number)) => {
                    script.assume(&format!("(not {}_is_poison)", VARIABLES[usize::from(number)]));
                }
                Guard::PowerOfTwo(Term::Constant(number)) => {
                    script.assume_power_of_two(number.into());
                }
                // A proof with fewer premises still holds.
                _ => {}
            }
        }
        for condition in &typed.conditions {
            let name = script.add(condition, Part::Condition)?;
            script.assume(&name);
        }
        let ty = typed.scalar(instance, typed.pattern.ty);
        for (name, node, part) in
            [("after", &typed.result, Part::Result), ("before", &typed.pattern, Part::Pattern)]
        {
            let value = script.add(node, part)?;
            script.define(name, ty, &value, &format!("{value}_is_poison"));
            let undefined = std::mem::take(&mut script.undefined).join(" ");
            script
                .lines
                .push(format!("(define-const {name}_is_undefined Bool (or false {undefined}))"));
        }
        script.assume("(not before_is_undefined)");
        let ignores_sign =
            matches!(ty, Scalar::Float(_)) && typed.rule.needs.contains(Licences::NO_SIGNED_ZERO);
        let is_same = match ignores_sign {
            true => "(or (= before after) (fp.eq before after))",
            false => "(= before after)",
        };
        Ok(Self {
            premises: script.lines.join("\n"),
            claim: format!(
                "(and (not after_is_undefined) (or before_is_poison (and (not after_is_poison) {is_same})))"
            ),
            shown: shown + "before after after_is_poison after_is_undefined",
        })
    }

    /// Whether the solver finds anything that the rule applies to.
    pub fn can_apply(&self, solver: &mut Solver) -> Result<bool> {
        let script = format!("{}\n(assert (not before_is_poison))", self.premises);
        Ok(matches!(solver.solve(&script, "before")?, Answer::Sat(_)))
    }

    /// Looks for values for which the rule is wrong.
    pub fn refute(&self, solver: &mut Solver) -> Result<Answer> {
        let Self { premises, claim, shown } = self;
        solver.solve(&format!("{premises}\n(assert (not {claim}))"), shown)
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Part {
    Pattern,
    Result,
    Condition,
}

/// Each value `NAME` in it comes with a `NAME_is_poison`.
struct Script<'a> {
    typed: &'a Typed,
    instance: &'a [Scalar],
    lines: Vec<String>,
    /// The conditions under which the instructions added so far have undefined behavior.
    undefined: Vec<String>,
}

impl Script<'_> {
    fn declare(&mut self, name: &str, sort: &str) {
        self.say_once(format!("(declare-const {name} {sort})"));
    }

    fn assume(&mut self, formula: &str) {
        self.say_once(format!("(assert {formula})"));
    }

    fn say_once(&mut self, line: String) {
        if !self.lines.contains(&line) {
            self.lines.push(line);
        }
    }

    /// It is written as a list of cases, for the solver to take one by one.
    fn assume_power_of_two(&mut self, variable: usize) {
        let (name, ty) = (VARIABLES[variable], self.typed.scalar(self.instance, variable));
        let case = |bit| format!("(= {name} {})", literal((1u64 << bit) as f64, ty));
        let cases: Vec<String> = (0..ty.width() - 1).map(case).collect();
        self.assume(&format!("(or {})", cases.join(" ")));
    }

    /// Has the solver take each amount of a shift by itself. The cases leave no value out.
    fn split_amount(&mut self, variable: usize, width: u32) {
        let (name, ty) = (VARIABLES[variable], self.typed.scalar(self.instance, variable));
        let case = |amount: u32| format!("(= {name} {})", literal(amount.into(), ty));
        let cases: Vec<String> = (0..width).map(case).collect();
        self.assume(&format!(
            "(or {} (bvuge {name} {}))",
            cases.join(" "),
            literal(width.into(), ty)
        ));
    }

    fn define(&mut self, name: &str, ty: Scalar, value: &str, poison: &str) {
        self.lines.push(format!("(define-const {name} {} {value})", sort(ty)));
        self.lines.push(format!("(define-const {name}_is_poison Bool {poison})"));
    }

    fn scalar(&self, node: &Node) -> Scalar {
        self.typed.scalar(self.instance, node.ty)
    }

    /// Adds the value of `node`, and gives its name.
    fn add(&mut self, node: &Node, part: Part) -> Result<String> {
        let arguments = node.arguments.iter().map(|it| self.add(it, part));
        let arguments: Vec<String> = arguments.collect::<Result<_>>()?;
        let (ty, name) = (self.scalar(node), format!("t{}", self.lines.len()));
        match *node.term {
            Term::Value(number) => {
                let variable = VARIABLES[usize::from(number)];
                self.define(&name, ty, variable, &format!("{variable}_is_poison"));
            }
            Term::Constant(number) => {
                self.define(&name, ty, VARIABLES[usize::from(number)], "false")
            }
            Term::Literal(number) => self.define(&name, ty, &literal(number, ty), "false"),
            Term::Undef => {
                // It may be any value but poison, so it may be the one that the rule gives.
                let is_chosen = part == Part::Pattern && ty == self.scalar(&self.typed.result);
                ensure!(is_chosen, "undef has to be in the pattern, with the type of the result");
                self.define(&name, ty, "after", "false");
            }
            Term::Bits(&(Term::Value(number) | Term::Constant(number))) => {
                let (mask, value) =
                    (format!("bits_of_{}", VARIABLES[usize::from(number)]), &arguments[0]);
                self.declare(&mask, &sort(ty));
                self.assume(&format!("(or {value}_is_poison (= {value} (bvand {value} {mask})))"));
                self.define(&name, ty, &mask, "false");
            }
            Term::Width(_) => {
                let width = self.scalar(&node.arguments[0]).width();
                self.define(&name, ty, &literal(width.into(), ty), "false");
            }
            Term::Apply(..) => self.apply(&name, node, &arguments, part)?,
            Term::Once(_) | Term::Bits(_) => unreachable!("typing and the notation rule these out"),
        }
        if part == Part::Pattern && matches!(ty, Scalar::Float(_)) {
            for (licence, test) in [(Licences::NO_NAN, "isNaN"), (Licences::NO_INF, "isInfinite")] {
                if self.typed.rule.needs.contains(licence) {
                    self.assume(&format!("(not (fp.{test} {name}))"));
                }
            }
        }
        Ok(name)
    }

    fn apply(&mut self, name: &str, node: &Node, arguments: &[String], part: Part) -> Result<()> {
        let (Term::Apply(operator, _), Some(first), Some(last)) =
            (node.term, node.arguments.first(), node.arguments.last())
        else {
            anyhow::bail!("an operator has no arguments")
        };
        let types = [first, last, node].map(|it| self.scalar(it));
        let Meaning { value, poison, undefined } =
            meaning(operator.name, types, part != Part::Pattern)
                .with_context(|| format!("{} has no meaning for {:?}", operator.name, types[0]))?;
        match (operator.signature, last.term) {
            (Signature::Shift, &Term::Constant(amount)) => {
                self.split_amount(amount.into(), types[0].width());
            }
            // This is always true, but has the solver take each choice by itself.
            (Signature::Choose, _) if part == Part::Pattern => {
                self.assume(&format!("(or (= {0} true) (= {0} false))", arguments[0]));
            }
            _ => {}
        }
        self.declare(&format!("{name}_whim"), "Bool");
        let bindings = arguments.iter().zip(["a", "b", "c"]);
        let bindings: Vec<String> = bindings
            .map(|(it, letter)| format!("({letter} {it}) (p{letter} {it}_is_poison)"))
            .collect();
        let bound =
            |formula: &str| format!("(let ((whim {name}_whim) {}) {formula})", bindings.join(" "));
        let inherited = match operator.signature {
            Signature::Choose => "pa (ite a pb pc)".into(),
            _ => ["pa", "pb", "pc"][..arguments.len()].join(" "),
        };
        self.define(name, types[2], &bound(&value), &bound(&format!("(or {poison} {inherited})")));
        if part != Part::Pattern && node.term.is_constant() {
            // Where a constant has no value, the rule is not applied.
            self.assume(&format!("(not (or {name}_is_poison {}))", bound(&undefined)));
        } else {
            self.undefined.push(bound(&undefined));
        }
        Ok(())
    }
}
