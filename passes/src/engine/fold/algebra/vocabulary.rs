//! The names that rules are written in. A new operator also needs its meaning in the prover.

#![allow(non_upper_case_globals, missing_docs, reason = "these are the names in the notation")]

use super::{Preference, Term};
use crate::analysis::evaluate::Operation;
use spirv_opt_core::{GlslOp, Op};

pub const x: Term = Term::Value(0);
pub const y: Term = Term::Value(1);
pub const z: Term = Term::Value(2);
pub const w: Term = Term::Value(3);
pub const c: Term = Term::Value(4);
pub const d: Term = Term::Value(5);
pub const A: Term = Term::Constant(6);
pub const B: Term = Term::Constant(7);
pub const C: Term = Term::Constant(8);

/// The name of each variable, by its number.
pub const VARIABLES: [&str; 9] = ["x", "y", "z", "w", "c", "d", "A", "B", "C"];

pub const small: Preference = Preference::Small;
pub const invertible: Preference = Preference::Invertible;
pub const roomy: Preference = Preference::Roomy;
pub const varying: Preference = Preference::Varying;
pub const fixed_divisor: Preference = Preference::FixedDivisor;
pub const fills_undef: Preference = Preference::FillsUndef;

/// An instruction that works on each lane by itself.
#[derive(Debug)]
pub struct Operator {
    pub name: &'static str,
    pub signature: Signature,
    /// That of its arguments.
    pub sort: Sort,
    pub(super) signs: Signs,
    pub(super) operation: Operation,
}

/// A kind of scalar, of any width.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sort {
    Bool,
    Int,
    Float,
    Any,
}

/// How the types of an operator's arguments and result are related, signedness aside.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Signature {
    /// They are all the same.
    Uniform,
    /// The second argument is an integer of any width.
    Shift,
    /// The second argument is a scalar.
    Scale,
    /// The result is a boolean.
    Compare,
    /// The first argument is a boolean.
    Choose,
    /// The result is wider than the argument.
    Widen,
    /// The result is narrower than the argument.
    Narrow,
    /// The result is of this other sort.
    Convert(Sort),
}

/// Which integer types a new instruction may have. SPIR-V mostly ignores their signedness, but naga
/// goes by it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Signs {
    /// Any mix: the instruction has no signedness, and front ends mix its operands too.
    Mixed,
    /// The result's own type.
    Alike,
    Signed,
    Unsigned,
}

macro_rules! operators {
    ($($signature:expr, $sort:ident, $signs:ident: $($name:ident $(= $operation:expr)?),+;)*) => {
        $($(pub const $name: Operator = Operator {
            name: stringify!($name),
            signature: $signature,
            sort: Sort::$sort,
            signs: Signs::$signs,
            operation: operators!(@operation $name $($operation)?),
        };)+)*
    };
    (@operation $name:ident) => { Core(Op::$name) };
    (@operation $name:ident $operation:expr) => { $operation };
}

use Operation::{Core, Glsl};
use Signature::{Choose, Compare, Convert, Narrow, Scale, Shift, Uniform, Widen};

operators! {
    Uniform, Int, Mixed: IAdd, ISub, IMul, Not;
    Uniform, Int, Mixed: And = Core(Op::BitwiseAnd), Or = Core(Op::BitwiseOr), Xor = Core(Op::BitwiseXor);
    Uniform, Int, Unsigned: UDiv, UMod, UMin = Glsl(GlslOp::UMin), UMax = Glsl(GlslOp::UMax);
    Uniform, Int, Signed: SNegate, SDiv, SRem, SMod, SMin = Glsl(GlslOp::SMin), SMax = Glsl(GlslOp::SMax);
    Uniform, Int, Alike: FindILsb = Glsl(GlslOp::FindILsb);
    Shift, Int, Alike: Shl = Core(Op::ShiftLeftLogical);
    Shift, Int, Unsigned: UShr = Core(Op::ShiftRightLogical);
    Shift, Int, Signed: SShr = Core(Op::ShiftRightArithmetic);
    Compare, Int, Mixed: IEqual, INotEqual;
    Compare, Int, Unsigned: ULessThan, ULessThanEqual, UGreaterThan, UGreaterThanEqual;
    Compare, Int, Signed: SLessThan, SLessThanEqual, SGreaterThan, SGreaterThanEqual;

    Uniform, Bool, Alike: LogicalAnd, LogicalOr, LogicalNot, LogicalEqual, LogicalNotEqual;
    Choose, Any, Alike: Select;

    Uniform, Float, Alike: FAdd, FSub, FMul, FDiv, FNegate;
    Uniform, Float, Alike: FAbs = Glsl(GlslOp::FAbs), Pow = Glsl(GlslOp::Pow), FMix = Glsl(GlslOp::FMix);
    Uniform, Float, Alike: Floor = Glsl(GlslOp::Floor), Ceil = Glsl(GlslOp::Ceil), Trunc = Glsl(GlslOp::Trunc);
    Uniform, Float, Alike: FMin = Glsl(GlslOp::FMin), FMax = Glsl(GlslOp::FMax), FClamp = Glsl(GlslOp::FClamp);
    Uniform, Float, Alike: NMin = Glsl(GlslOp::NMin), NMax = Glsl(GlslOp::NMax), NClamp = Glsl(GlslOp::NClamp);
    Scale, Float, Alike: VectorTimesScalar;
    Compare, Float, Alike: FOrdEqual, FOrdNotEqual, FUnordNotEqual;
    Compare, Float, Alike: FOrdLessThan, FOrdLessThanEqual, FOrdGreaterThan, FOrdGreaterThanEqual;

    Widen, Int, Unsigned: UWiden = Core(Op::UConvert);
    Widen, Int, Signed: SWiden = Core(Op::SConvert);
    Widen, Float, Alike: FWiden = Core(Op::FConvert);
    Narrow, Int, Unsigned: UNarrow = Core(Op::UConvert);
    Narrow, Int, Signed: SNarrow = Core(Op::SConvert);
    Narrow, Float, Alike: FNarrow = Core(Op::FConvert);
    Convert(Sort::Float), Int, Unsigned: ConvertUToF;
    Convert(Sort::Float), Int, Signed: ConvertSToF;
}

impl Operator {
    pub(super) const fn commutes(&self) -> bool {
        match self.operation {
            Core(op) => crate::engine::fold::is_commutative(op),
            Glsl(op) => matches!(op, GlslOp::UMin | GlslOp::UMax | GlslOp::SMin | GlslOp::SMax),
        }
    }
}
