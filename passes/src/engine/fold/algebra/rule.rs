//! What a rule is, and the notation for it.

use super::Licences;
use super::vocabulary::{Operator, Signature, Sort};

/// An identity: where `pattern` matches and the guards hold, `result` may take its place.
#[derive(Debug)]
pub struct Rule {
    /// What the log and the prover call it.
    pub name: &'static str,
    /// What it applies to.
    pub pattern: Term,
    /// What that becomes.
    pub result: Term,
    /// What else has to hold.
    pub guards: &'static [Guard],
    /// What every float in the pattern has to grant.
    pub needs: Licences,
}

/// An expression in a rule.
#[derive(Debug)]
pub enum Term {
    /// Any value, with its number among the rule's variables.
    Value(u8),
    /// Any constant, numbered likewise.
    Constant(u8),
    /// This number in every lane. `true` is 1.
    Literal(f64),
    /// An `OpUndef`.
    Undef,
    /// An instruction and its arguments.
    Apply(&'static Operator, &'static [Term]),
    /// A term whose value has only this use.
    Once(&'static Term),
    /// The constant mask of the bits that a variable can have set.
    Bits(&'static Term),
    /// The width of a variable.
    Width(&'static Term),
}

/// A condition of a rule.
#[derive(Debug)]
pub enum Guard {
    /// This comparison of constants is true in every lane.
    Holds(Term),
    /// This integer constant is a power of two in every lane, and positive if read as signed.
    PowerOfTwo(Term),
    /// This variable is not poison.
    Defined(Term),
    /// The rule is wanted only for such a variable. No proof relies on that.
    Prefers(Preference, Term),
}

/// A reason to hold back a rule that would be allowed.
#[derive(Clone, Copy, Debug)]
pub enum Preference {
    /// `small(A)`: a float of at most 256. Shaders round by adding and subtracting larger ones.
    Small,
    /// `invertible(A)`: a float whose reciprocal is exact.
    Invertible,
    /// `roomy(x)`: a float of 32 bits or more, even in effect, so that a new intermediate result is
    /// unlikely to overflow.
    Roomy,
    /// `varying(x)`: not a constant. Shaders spell NaN and infinity as operations on constants.
    Varying,
    /// `fixed_divisor(x)`: a specialization constant, or a constant other than zero.
    FixedDivisor,
    /// `fills_undef(x)`: no consumer minds it in place of an undefined value.
    FillsUndef,
}

impl Term {
    /// Whether its value is known when the rule is applied.
    pub fn is_constant(&self) -> bool {
        match self {
            Term::Value(_) | Term::Undef | Term::Once(_) => false,
            Term::Constant(_) | Term::Literal(_) | Term::Bits(_) | Term::Width(_) => true,
            Term::Apply(_, arguments) => arguments.iter().all(Term::is_constant),
        }
    }

    /// [`Licences::IEEE`] if it computes a float, since a device may have to flush that.
    pub const fn implied_licences(&self) -> Licences {
        match self {
            Term::Once(term) => term.implied_licences(),
            Term::Apply(operator, all) => {
                let computes_float = matches!(operator.sort, Sort::Float)
                    && !matches!(operator.signature, Signature::Compare);
                let mut implied = if computes_float { Licences::IEEE } else { Licences::empty() };
                let mut arguments = *all;
                while let [argument, rest @ ..] = arguments {
                    implied = implied.union(argument.implied_licences());
                    arguments = rest;
                }
                implied
            }
            _ => Licences::empty(),
        }
    }
}

/// A list of rules, in the notation that [`algebra`](crate::algebra) describes.
#[doc(hidden)]
#[macro_export]
macro_rules! rules {
    ($(
        $name:ident: $root:ident $operands:tt => $result:tt $(($($arguments:tt)*))?
        $(, if $($guard:ident $subject:tt)&&+)? $(, needs $($licence:ident)|+)?;
    )*) => {{
        use $crate::algebra::{Rule, Term, vocabulary::*};
        &[$({
            const PATTERN: Term = $crate::term!($root $operands);
            Rule {
                name: stringify!($name),
                pattern: PATTERN,
                result: $crate::term!($result $(($($arguments)*))?),
                guards: &[$($($crate::guard!($guard $subject)),+)?],
                needs: PATTERN.implied_licences()$($(.union($crate::algebra::Licences::$licence))+)?,
            }
        }),*]
    }};
}

/// One term of a rule.
#[doc(hidden)]
#[macro_export]
macro_rules! term {
    (true) => { Term::Literal(1.0) };
    (false) => { Term::Literal(0.0) };
    (undef) => { Term::Undef };
    ($number:literal) => { Term::Literal($number as f64) };
    (($number:literal)) => { Term::Literal($number as f64) };
    ($variable:ident) => { $variable };
    (once($($term:tt)*)) => { Term::Once(&$crate::term!($($term)*)) };
    (bits($variable:ident)) => { Term::Bits(&$variable) };
    (width($variable:ident)) => { Term::Width(&$variable) };
    ($operator:ident($($list:tt)*)) => { Term::Apply(&$operator, $crate::term!([] $($list)*)) };

    // A list of arguments, of which those in square brackets are done.
    ([$($done:expr),*]) => { &[$($done),*] };
    ([$($done:expr),*] - $number:literal $(, $($rest:tt)*)?) => {
        $crate::term!([$($done,)* Term::Literal(-$number as f64)] $($($rest)*)?)
    };
    ([$($done:expr),*] $head:tt $(($($list:tt)*))? $(, $($rest:tt)*)?) => {
        $crate::term!([$($done,)* $crate::term!($head $(($($list)*))?)] $($($rest)*)?)
    };
}

/// One guard of a rule.
#[doc(hidden)]
#[macro_export]
macro_rules! guard {
    (defined($variable:ident)) => {
        $crate::algebra::Guard::Defined($variable)
    };
    (power_of_two($variable:ident)) => {
        $crate::algebra::Guard::PowerOfTwo($variable)
    };
    ($preference:ident($variable:ident)) => {
        $crate::algebra::Guard::Prefers($preference, $variable)
    };
    ($($comparison:tt)*) => {
        $crate::algebra::Guard::Holds($crate::term!($($comparison)*))
    };
}
