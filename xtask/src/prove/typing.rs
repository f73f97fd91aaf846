//! Works out which parts of a rule have the same type, and lists the types that it can apply to.

use anyhow::{Result, ensure};
use spirv_opt_passes::algebra::vocabulary::VARIABLES;
use spirv_opt_passes::algebra::{Guard, Rule, Signature, Sort, Term};

/// The type of one lane.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Scalar {
    Bool,
    Int(u32),
    Float(u32),
    Real,
}

impl Scalar {
    pub const INTS: [Scalar; 4] =
        [Scalar::Int(8), Scalar::Int(16), Scalar::Int(32), Scalar::Int(64)];
    pub const FLOATS: [Scalar; 3] = [Scalar::Float(16), Scalar::Float(32), Scalar::Float(64)];

    pub fn width(self) -> u32 {
        match self {
            Scalar::Bool | Scalar::Real => 1,
            Scalar::Int(width) | Scalar::Float(width) => width,
        }
    }

    /// Whether the matcher takes `literal` for a value of this type.
    fn holds(self, literal: f64) -> bool {
        match self {
            Scalar::Bool => literal == 0.0 || literal == 1.0,
            Scalar::Int(width) => {
                let limit = 2f64.powi(width as i32 - 1);
                literal.fract() == 0.0 && (-limit..limit).contains(&literal)
            }
            Scalar::Float(_) | Scalar::Real => true,
        }
    }
}

/// A term, with the number of its type.
pub struct Node {
    pub term: &'static Term,
    pub ty: usize,
    pub arguments: Vec<Node>,
}

/// A rule whose terms have types. The first types are those of the variables.
pub struct Typed {
    pub rule: &'static Rule,
    pub pattern: Node,
    pub result: Node,
    pub conditions: Vec<Node>,
    types: Types,
}

#[derive(Default)]
struct Types {
    /// For each type, the one that stands for all that are equal to it.
    leaders: Vec<usize>,
    /// For each leader. `None` for a variable that the rule does not have.
    sorts: Vec<Option<Sort>>,
    narrower: Vec<(usize, usize)>,
    literals: Vec<(usize, f64)>,
}

impl Types {
    fn add(&mut self, sort: Option<Sort>) -> usize {
        self.leaders.push(self.sorts.len());
        self.sorts.push(sort);
        self.sorts.len() - 1
    }

    fn unify(&mut self, first: usize, second: usize) -> Result<()> {
        let (kept, merged) = (self.leaders[first], self.leaders[second]);
        match (self.sorts[kept], self.sorts[merged]) {
            (Some(Sort::Any), sort) => self.sorts[kept] = sort,
            (a, b) => ensure!(a == b || b == Some(Sort::Any), "it mixes {a:?} and {b:?}"),
        }
        self.leaders.iter_mut().filter(|it| **it == merged).for_each(|it| *it = kept);
        Ok(())
    }

    fn infer(&mut self, term: &'static Term, is_pattern: bool) -> Result<Node> {
        let mut arguments = Vec::new();
        let ty = match *term {
            Term::Once(inner) => return self.infer(inner, is_pattern),
            Term::Value(number) | Term::Constant(number) => {
                let (ty, name) = (usize::from(number), VARIABLES[usize::from(number)]);
                ensure!(is_pattern || self.sorts[ty].is_some(), "{name} is not in the pattern");
                self.sorts[ty].get_or_insert(Sort::Any);
                ty
            }
            Term::Literal(literal) => {
                self.literals.push((self.sorts.len(), literal));
                self.add(Some(Sort::Any))
            }
            Term::Undef => self.add(Some(Sort::Any)),
            Term::Bits(variable) | Term::Width(variable) => {
                ensure!(!is_pattern, "a pattern cannot match bits() or width()");
                arguments.push(self.infer(variable, false)?);
                let ty = self.add(Some(Sort::Int));
                if let Term::Bits(_) = term {
                    self.unify(ty, arguments[0].ty)?;
                }
                ty
            }
            Term::Apply(operator, terms) => {
                let source = self.add(Some(operator.sort));
                for (index, term) in terms.iter().enumerate() {
                    arguments.push(self.infer(term, is_pattern)?);
                    let wanted = match (operator.signature, index) {
                        (Signature::Shift, 1) => self.add(Some(Sort::Int)),
                        (Signature::Choose, 0) => self.add(Some(Sort::Bool)),
                        _ => source,
                    };
                    self.unify(wanted, arguments[index].ty)?;
                }
                self.result_of(operator.signature, operator.sort, source)
            }
        };
        Ok(Node { term, ty, arguments })
    }

    fn result_of(&mut self, signature: Signature, sort: Sort, source: usize) -> usize {
        match signature {
            Signature::Uniform | Signature::Shift | Signature::Scale | Signature::Choose => source,
            Signature::Compare => self.add(Some(Sort::Bool)),
            Signature::Convert(sort) => self.add(Some(sort)),
            Signature::Widen | Signature::Narrow => {
                let result = self.add(Some(sort));
                let widens = signature == Signature::Widen;
                self.narrower.push(if widens { (source, result) } else { (result, source) });
                result
            }
        }
    }
}

impl Typed {
    pub fn new(rule: &'static Rule) -> Result<Self> {
        let mut types = Types::default();
        for _ in VARIABLES {
            types.add(None);
        }
        let (pattern, result) =
            (types.infer(&rule.pattern, true)?, types.infer(&rule.result, false)?);
        types.unify(pattern.ty, result.ty)?;
        let conditions = rule.guards.iter().filter_map(|guard| match guard {
            Guard::Holds(condition) => Some(types.infer(condition, false)),
            Guard::PowerOfTwo(_) | Guard::Defined(_) | Guard::Prefers(..) => None,
        });
        let conditions = conditions.collect::<Result<_>>()?;
        Ok(Self { rule, pattern, result, conditions, types })
    }

    /// The numbers of the variables that the rule has.
    pub fn variables(&self) -> impl Iterator<Item = usize> {
        (0..VARIABLES.len()).filter(|number| self.types.sorts[*number].is_some())
    }

    fn leaders(&self) -> impl Iterator<Item = (usize, Sort)> {
        let Types { leaders, sorts, .. } = &self.types;
        (0..sorts.len()).filter(|ty| leaders[*ty] == *ty).filter_map(|ty| Some((ty, sorts[ty]?)))
    }

    /// What the type `ty` is in one of the [instances](Self::instances).
    pub fn scalar(&self, instance: &[Scalar], ty: usize) -> Scalar {
        let position = self.leaders().position(|(leader, _)| leader == self.types.leaders[ty]);
        instance[position.expect("every term has a sort")]
    }

    /// Each way to choose the rule's distinct types, narrow ones first.
    pub fn instances(&self, ints: &[Scalar], floats: &[Scalar]) -> Vec<Vec<Scalar>> {
        let mut all = vec![Vec::new()];
        for (_, sort) in self.leaders() {
            let choices = match sort {
                Sort::Bool => vec![Scalar::Bool],
                Sort::Int => ints.to_vec(),
                Sort::Float => floats.to_vec(),
                Sort::Any => [&[Scalar::Bool], ints, floats].concat(),
            };
            let extend = |start: &Vec<Scalar>| -> Vec<Vec<Scalar>> {
                choices.iter().map(|it| [start, &[*it][..]].concat()).collect()
            };
            all = all.iter().flat_map(extend).collect();
        }
        all.retain(|instance| {
            let of = |ty: &usize| self.scalar(instance, *ty);
            let is_narrower = |a: Scalar, b: Scalar| a.width() < b.width() || a == Scalar::Real;
            self.types.narrower.iter().all(|(a, b)| is_narrower(of(a), of(b)))
                && self.types.literals.iter().all(|(ty, literal)| of(ty).holds(*literal))
        });
        all.sort_by_key(|instance| instance.iter().map(|it| it.width()).max());
        all
    }
}
