//! What each operator means, in SMT-LIB. It follows the specifications, and shares nothing with the
//! optimizer's constant folder.

use super::typing::Scalar;

/// The meaning of an operator, as formulas over its arguments `a`, `b` and `c`.
pub struct Meaning {
    pub value: String,
    /// When it gives poison although no argument is.
    pub poison: String,
    /// When running it is undefined behavior. `pa` and `pb` tell whether `a` and `b` are poison.
    pub undefined: String,
}

/// The sizes of the exponent and the significand. The 8-bit format is only for exhaustive checks.
fn format(width: u32) -> &'static str {
    match width {
        8 => "4 4",
        16 => "5 11",
        32 => "8 24",
        _ => "11 53",
    }
}

pub fn sort(ty: Scalar) -> String {
    match ty {
        Scalar::Bool => "Bool".into(),
        Scalar::Int(width) => format!("(_ BitVec {width})"),
        Scalar::Float(width) => format!("(_ FloatingPoint {})", format(width)),
        Scalar::Real => "Real".into(),
    }
}

pub fn literal(number: f64, ty: Scalar) -> String {
    let sign = |negate: &str, magnitude: String| match number.is_sign_negative() {
        true => format!("({negate} {magnitude})"),
        false => magnitude,
    };
    let decimal = format!("{:.60}", number.abs());
    match ty {
        Scalar::Bool => (number != 0.0).to_string(),
        Scalar::Int(width) => sign("bvneg", format!("(_ bv{} {width})", number.abs() as u64)),
        Scalar::Float(width) => {
            sign("fp.neg", format!("((_ to_fp {}) RNE {decimal})", format(width)))
        }
        Scalar::Real => sign("-", decimal),
    }
}

/// `first` and `last` are the types of the first and last arguments. Where environments differ, the
/// result of a rule gets the meaning with more poison, and its pattern the one with less.
pub fn meaning(name: &str, [first, last, result]: [Scalar; 3], is_result: bool) -> Option<Meaning> {
    let never = || "false".to_string();
    let (value, poison, undefined) = match first {
        Scalar::Bool => (boolean(name)?.into(), never(), never()),
        Scalar::Int(width) => {
            let number = |it: f64| literal(it, first);
            let (zero, lowest) =
                (number(0.0), format!("(bvshl {} {})", number(1.0), number((width - 1).into())));
            let overflows = format!("(and (or pa (= a {lowest})) (= b {}))", number(-1.0));
            let poison = match name {
                "Shl" | "UShr" | "SShr" => format!("(bvuge b {})", literal(width.into(), last)),
                "SRem" | "SMod" if is_result => format!("(or (bvslt a {zero}) (bvslt b {zero}))"),
                _ => never(),
            };
            let undefined = match name {
                "UDiv" | "UMod" => format!("(or pb (= b {zero}))"),
                "SDiv" | "SRem" | "SMod" => format!("(or pb (= b {zero}) {overflows})"),
                _ => never(),
            };
            (integer(name, width, last.width(), result)?, poison, undefined)
        }
        Scalar::Float(_) => {
            let poison = if name.ends_with("Clamp") { "(fp.gt b c)".into() } else { never() };
            (float(name, first, result)?, poison, never())
        }
        Scalar::Real => {
            let poison = match name {
                "FDiv" => "(= b 0.0)",
                "FClamp" | "NClamp" => "(> b c)",
                "Pow" => "(or (< a 0.0) (and (= a 0.0) (<= b 0.0)))",
                _ => "false",
            };
            (real(name)?.into(), poison.into(), never())
        }
    };
    Some(Meaning { value, poison, undefined })
}

fn boolean(name: &str) -> Option<&'static str> {
    Some(match name {
        "Select" => "(ite a b c)",
        "LogicalAnd" => "(and a b)",
        "LogicalOr" => "(or a b)",
        "LogicalNot" => "(not a)",
        "LogicalEqual" => "(= a b)",
        "LogicalNotEqual" => "(xor a b)",
        _ => return None,
    })
}

fn resize(value: &str, from: u32, to: u32, extension: &str) -> String {
    match to.checked_sub(from) {
        Some(more) => format!("((_ {extension}_extend {more}) {value})"),
        None => format!("((_ extract {} 0) {value})", to - 1),
    }
}

fn integer(name: &str, width: u32, last_width: u32, result: Scalar) -> Option<String> {
    let shift = |op: &str| format!("({op} a {})", resize("b", last_width, width, "zero"));
    let formula = match name {
        "Shl" => return Some(shift("bvshl")),
        "UShr" => return Some(shift("bvlshr")),
        "SShr" => return Some(shift("bvashr")),
        "UWiden" | "UNarrow" => return Some(resize("a", width, result.width(), "zero")),
        "SWiden" | "SNarrow" => return Some(resize("a", width, result.width(), "sign")),
        "ConvertUToF" | "ConvertSToF" if result != Scalar::Real => {
            let unsigned = if name == "ConvertUToF" { "_unsigned" } else { "" };
            return Some(format!("((_ to_fp{unsigned} {}) rounding a)", format(result.width())));
        }
        "FindILsb" => {
            let number = |it: f64| literal(it, result);
            return Some((0..width).rev().fold(number(-1.0), |higher, bit| {
                format!("(ite (= ((_ extract {bit} {bit}) a) #b1) {} {higher})", number(bit.into()))
            }));
        }
        "IAdd" => "(bvadd a b)",
        "ISub" => "(bvsub a b)",
        "IMul" => "(bvmul a b)",
        "SNegate" => "(bvneg a)",
        "UDiv" => "(bvudiv a b)",
        "UMod" => "(bvurem a b)",
        "SDiv" => "(bvsdiv a b)",
        "SRem" => "(bvsrem a b)",
        "SMod" => "(bvsmod a b)",
        "Not" => "(bvnot a)",
        "And" => "(bvand a b)",
        "Or" => "(bvor a b)",
        "Xor" => "(bvxor a b)",
        "UMin" => "(ite (bvult b a) b a)",
        "UMax" => "(ite (bvult a b) b a)",
        "SMin" => "(ite (bvslt b a) b a)",
        "SMax" => "(ite (bvslt a b) b a)",
        "IEqual" => "(= a b)",
        "INotEqual" => "(distinct a b)",
        "ULessThan" => "(bvult a b)",
        "ULessThanEqual" => "(bvule a b)",
        "UGreaterThan" => "(bvugt a b)",
        "UGreaterThanEqual" => "(bvuge a b)",
        "SLessThan" => "(bvslt a b)",
        "SLessThanEqual" => "(bvsle a b)",
        "SGreaterThan" => "(bvsgt a b)",
        "SGreaterThanEqual" => "(bvsge a b)",
        _ => return None,
    };
    Some(formula.into())
}

/// `whim` is a choice that the device may make either way, anew for each instruction.
fn float(name: &str, source: Scalar, result: Scalar) -> Option<String> {
    let extreme = |a: &str, b: &str, order: &str| {
        let ordered = format!(
            "(ite (fp.{order} {a} {b}) {a} (ite (fp.{order} {b} {a}) {b} (ite whim {a} {b})))"
        );
        match name.starts_with('N') {
            true => format!("(ite (fp.isNaN {a}) {b} (ite (fp.isNaN {b}) {a} {ordered}))"),
            false => ordered,
        }
    };
    let formula = match name {
        "FMin" | "NMin" => return Some(extreme("a", "b", "lt")),
        "FMax" | "NMax" => return Some(extreme("a", "b", "gt")),
        "FClamp" | "NClamp" => return Some(extreme(&extreme("a", "b", "gt"), "c", "lt")),
        "FWiden" | "FNarrow" => {
            return Some(format!("((_ to_fp {}) rounding a)", format(result.width())));
        }
        "FMix" => {
            let rest = format!("(fp.sub rounding {} c)", literal(1.0, source));
            return Some(format!(
                "(fp.add rounding (fp.mul rounding a {rest}) (fp.mul rounding b c))"
            ));
        }
        "FAdd" => "(fp.add rounding a b)",
        "FSub" => "(fp.sub rounding a b)",
        "FMul" | "VectorTimesScalar" => "(fp.mul rounding a b)",
        "FDiv" => "(fp.div rounding a b)",
        "FNegate" => "(fp.neg a)",
        "FAbs" => "(fp.abs a)",
        "Floor" => "(fp.roundToIntegral RTN a)",
        "Ceil" => "(fp.roundToIntegral RTP a)",
        "Trunc" => "(fp.roundToIntegral RTZ a)",
        "FOrdEqual" => "(fp.eq a b)",
        "FOrdNotEqual" => "(or (fp.lt a b) (fp.gt a b))",
        "FUnordNotEqual" => "(not (fp.eq a b))",
        "FOrdLessThan" => "(fp.lt a b)",
        "FOrdLessThanEqual" => "(fp.leq a b)",
        "FOrdGreaterThan" => "(fp.gt a b)",
        "FOrdGreaterThanEqual" => "(fp.geq a b)",
        _ => return None,
    };
    Some(formula.into())
}

fn real(name: &str) -> Option<&'static str> {
    Some(match name {
        "FAdd" => "(+ a b)",
        "FSub" => "(- a b)",
        "FMul" | "VectorTimesScalar" => "(* a b)",
        "FDiv" => "(/ a b)",
        "FNegate" => "(- a)",
        "FAbs" => "(ite (< a 0.0) (- a) a)",
        "Floor" => "(to_real (to_int a))",
        "Ceil" => "(- (to_real (to_int (- a))))",
        "FMin" | "NMin" => "(ite (< b a) b a)",
        "FMax" | "NMax" => "(ite (< a b) b a)",
        "FClamp" | "NClamp" => "(ite (< a b) b (ite (< c a) c a))",
        "FMix" => "(+ (* a (- 1.0 c)) (* b c))",
        "Pow" => "(^ a b)",
        "FWiden" | "FNarrow" => "a",
        "FOrdEqual" => "(= a b)",
        "FOrdNotEqual" | "FUnordNotEqual" => "(distinct a b)",
        "FOrdLessThan" => "(< a b)",
        "FOrdLessThanEqual" => "(<= a b)",
        "FOrdGreaterThan" => "(> a b)",
        "FOrdGreaterThanEqual" => "(>= a b)",
        _ => return None,
    })
}
