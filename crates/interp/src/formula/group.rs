//! Reductions and scans across invocations.

use super::Formula::{self, Exact, Signed, Unsigned};
use crate::scalar::Scalar;
use spirv_opt_core::Op;

/// How `op` combines two values of type `scalar`, and what it gives for none.
pub(crate) fn group_formula(op: Op, scalar: Scalar) -> Option<(Formula, u64)> {
    let (ones, float) = (scalar.mask(), |real: f64| scalar.round(real));
    // The core, kernel and AMD families spell the same operations with different affixes.
    let name = op.info()?.name().strip_prefix("OpGroup")?.trim_start_matches("NonUniform");
    Some(match name.trim_end_matches("NonUniformAMD").trim_end_matches("KHR") {
        "IAdd" => (Formula::ADD, 0),
        "IMul" => (Formula::MULTIPLY, 1),
        "UMin" => (Unsigned(u64::min), ones),
        "UMax" => (Unsigned(u64::max), 0),
        "SMin" => (Signed(i64::min), ones >> 1),
        "SMax" => (Signed(i64::max), ones ^ ones >> 1),
        "BitwiseAnd" | "LogicalAnd" => (Formula::AND, ones),
        "BitwiseOr" | "LogicalOr" => (Formula::Or, 0),
        "BitwiseXor" | "LogicalXor" => (Unsigned(|a, b| a ^ b), 0),
        "FAdd" => (Formula::FLOAT_ADD, float(0.0)),
        "FMul" => (Formula::FLOAT_MULTIPLY, float(1.0)),
        "FMin" => (Exact(|a, b, _| libm::fmin(a, b)), float(f64::INFINITY)),
        "FMax" => (Exact(|a, b, _| libm::fmax(a, b)), float(f64::NEG_INFINITY)),
        _ => return None,
    })
}
