//! The algebraic rules: identities on one lane, written as data. The matcher applies them, and
//! `cargo xtask prove` proves them from the same lines.
//!
//! ```text
//! name: PATTERN => RESULT [, if GUARD && ...] [, needs LICENCE | ...];
//! ```
//!
//! | In a term | Stands for |
//! |---|---|
//! | `IAdd(x, y)` | An [operator](vocabulary). In a pattern, operands commute where they can. |
//! | `x`, `y`, `z`, `w`, `c`, `d` | Any value |
//! | `A`, `B`, `C` | Any constant. A result's parts that have only constants are computed at once. |
//! | `0`, `-1`, `0.5`, `true` | That number in every lane. A whole result needs brackets: `(-1)`. |
//! | `undef` | An `OpUndef` |
//! | `once(...)` | An instruction that nothing else uses |
//! | `bits(x)`, `width(x)` | The constant mask of the bits that `x` can have set, and its width |
//!
//! A guard is a comparison of constants that holds in every lane, `power_of_two(A)` for a positive
//! integer with one bit set, `defined(x)` for a value that is not poison, or a [`Preference`].
//! Rules are tried in the order in which they are written.
//!
//! A rule need not mention types, signedness, decorations or `RelaxedPrecision`: where its result
//! would get one of those wrong, it does not apply.

mod conversions;
mod floats;
mod index;
mod integers;
mod logic;
mod masks;
mod matcher;
mod plan;
mod rule;
pub mod vocabulary;

pub use crate::analysis::float_controls::Licences;
pub(super) use matcher::apply;
pub use rule::{Guard, Preference, Rule, Term};
pub use vocabulary::{Operator, Signature, Sort};

const FAMILIES: &[&[Rule]] =
    &[integers::RULES, masks::RULES, logic::RULES, conversions::RULES, floats::RULES];

/// Every rule.
pub fn all() -> impl Iterator<Item = &'static Rule> {
    FAMILIES.iter().copied().flatten()
}
