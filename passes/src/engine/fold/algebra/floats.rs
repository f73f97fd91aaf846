//! Floating-point arithmetic. A rule that names no licence keeps every bit, except those of a NaN.

pub(super) const RULES: &[super::Rule] = crate::rules! {
    fadd_zero:                FAdd(x, 0.0) => x, needs NO_SIGNED_ZERO;
    fadd_minus_zero:          FAdd(x, -0.0) => x;
    fadd_negation:            FAdd(x, FNegate(y)) => FSub(x, y);
    fsub_zero:                FSub(x, 0.0) => x;
    fsub_minus_zero:          FSub(x, -0.0) => x, needs NO_SIGNED_ZERO;
    fsub_from_zero:           FSub(0.0, x) => FNegate(x), needs NO_SIGNED_ZERO;
    fsub_from_minus_zero:     FSub(-0.0, x) => FNegate(x);
    fsub_negation:            FSub(x, FNegate(y)) => FAdd(x, y);
    fsub_from_negation:       FSub(once(FNegate(x)), A) => FSub(FNegate(A), x);

    fadd_to_sum:              FAdd(once(FAdd(x, A)), B) => FAdd(x, FAdd(A, B)), if small(A) && small(B) && roomy(x), needs REASSOCIATE | NO_SIGNED_ZERO;
    fadd_to_difference:       FAdd(once(FSub(x, A)), B) => FAdd(x, FSub(B, A)), if small(A) && small(B) && roomy(x), needs REASSOCIATE | NO_SIGNED_ZERO;
    fadd_to_complement:       FAdd(once(FSub(A, x)), B) => FSub(FAdd(A, B), x), if small(A) && small(B) && roomy(x), needs REASSOCIATE | NO_SIGNED_ZERO;
    fsub_from_sum:            FSub(once(FAdd(x, A)), B) => FAdd(x, FSub(A, B)), if small(A) && small(B) && roomy(x), needs REASSOCIATE | NO_SIGNED_ZERO;
    fsub_from_difference:     FSub(once(FSub(x, A)), B) => FSub(x, FAdd(A, B)), if small(A) && small(B) && roomy(x), needs REASSOCIATE | NO_SIGNED_ZERO;
    fsub_from_complement:     FSub(once(FSub(A, x)), B) => FSub(FSub(A, B), x), if small(A) && small(B) && roomy(x), needs REASSOCIATE | NO_SIGNED_ZERO;
    fsub_sum:                 FSub(B, once(FAdd(x, A))) => FSub(FSub(B, A), x), if small(A) && small(B) && roomy(x), needs REASSOCIATE | NO_SIGNED_ZERO;
    fsub_difference:          FSub(B, once(FSub(x, A))) => FSub(FAdd(A, B), x), if small(A) && small(B) && roomy(x), needs REASSOCIATE | NO_SIGNED_ZERO;
    fsub_complement:          FSub(B, once(FSub(A, x))) => FAdd(x, FSub(B, A)), if small(A) && small(B) && roomy(x), needs REASSOCIATE | NO_SIGNED_ZERO;

    ffactor_sum:              FAdd(once(FMul(y, x)), once(FMul(z, x))) => FMul(FAdd(y, z), x), if roomy(x), needs TRANSFORM | NO_SIGNED_ZERO;
    ffactor_difference:       FSub(once(FMul(y, x)), once(FMul(z, x))) => FMul(FSub(y, z), x), if roomy(x), needs TRANSFORM | NO_SIGNED_ZERO;

    fmul_zero:                FMul(x, 0.0) => 0.0, if varying(x), needs NO_NAN | NO_INF | NO_SIGNED_ZERO;
    fmul_minus_zero:          FMul(x, -0.0) => 0.0, if varying(x), needs NO_NAN | NO_INF | NO_SIGNED_ZERO;
    fmul_one:                 FMul(x, 1.0) => x;
    fmul_minus_one:           FMul(x, -1.0) => FNegate(x);
    fmul_twice:               FMul(FMul(x, A), B) => FMul(x, FMul(A, B)), needs REASSOCIATE;
    fmul_inverse:             FMul(once(FDiv(A, x)), B) => FDiv(FMul(A, B), x), needs REASSOCIATE | RECIPROCAL;
    fmul_quotient:            FMul(once(FDiv(x, A)), B) => FMul(x, FDiv(B, A)), needs REASSOCIATE | RECIPROCAL;
    fmul_negations:           FMul(FNegate(x), FNegate(y)) => FMul(x, y);
    fmul_negation:            FMul(once(FNegate(x)), A) => FMul(x, FNegate(A));
    square_magnitude:         FMul(FAbs(x), FAbs(x)) => FMul(x, x);
    fmul_reciprocal:          FMul(x, once(FDiv(1.0, y))) => FDiv(x, y), needs RECIPROCAL;

    scale_by_zero:            VectorTimesScalar(x, 0.0) => 0.0, if varying(x), needs NO_NAN | NO_INF | NO_SIGNED_ZERO;
    scale_zero:               VectorTimesScalar(0.0, x) => 0.0, if varying(x), needs NO_NAN | NO_INF | NO_SIGNED_ZERO;
    scale_by_one:             VectorTimesScalar(x, 1.0) => x;
    scale_by_minus_one:       VectorTimesScalar(x, -1.0) => FNegate(x);
    scale_negation:           VectorTimesScalar(once(FNegate(x)), A) => VectorTimesScalar(x, FNegate(A));
    scale_twice:              VectorTimesScalar(VectorTimesScalar(x, A), B) => VectorTimesScalar(x, FMul(A, B)), needs REASSOCIATE;

    fdiv_by_power_of_two:     FDiv(x, A) => FMul(x, FDiv(1.0, A)), if invertible(A), needs RECIPROCAL;
    fdiv_zero:                FDiv(0.0, x) => 0.0, if varying(x), needs NO_NAN | NO_SIGNED_ZERO;
    fdiv_product:             FDiv(once(FMul(x, A)), B) => FMul(x, FDiv(A, B)), needs REASSOCIATE | RECIPROCAL;
    fdiv_twice:               FDiv(once(FDiv(x, A)), B) => FDiv(x, FMul(A, B)), needs REASSOCIATE | RECIPROCAL;
    fdiv_negations:           FDiv(FNegate(x), FNegate(y)) => FDiv(x, y);
    fdiv_negation:            FDiv(once(FNegate(x)), A) => FDiv(x, FNegate(A));
    fdiv_by_negation:         FDiv(A, once(FNegate(x))) => FDiv(FNegate(A), x);

    fnegate_twice:            FNegate(FNegate(x)) => x;
    fnegate_difference:       FNegate(once(FSub(x, y))) => FSub(y, x), needs NO_SIGNED_ZERO;
    fnegate_product:          FNegate(once(FMul(x, A))) => FMul(x, FNegate(A));
    fnegate_quotient:         FNegate(once(FDiv(x, A))) => FDiv(x, FNegate(A));
    fnegate_inverse:          FNegate(once(FDiv(A, x))) => FDiv(FNegate(A), x);

    fmin_self:                FMin(x, x) => x;
    fmax_self:                FMax(x, x) => x;
    nmin_self:                NMin(x, x) => x;
    nmax_self:                NMax(x, x) => x;
    fmin_of_fmax:             FMin(once(FMax(x, A)), B) => FClamp(x, A, B), if FOrdLessThan(A, B), needs NO_NAN | NO_SIGNED_ZERO;
    fmax_of_fmin:             FMax(once(FMin(x, B)), A) => FClamp(x, A, B), if FOrdLessThan(A, B), needs NO_NAN | NO_SIGNED_ZERO;
    fabs_twice:               FAbs(FAbs(x)) => FAbs(x);
    fabs_of_negation:         FAbs(FNegate(x)) => FAbs(x);
    floor_twice:              Floor(Floor(x)) => Floor(x);
    ceil_twice:               Ceil(Ceil(x)) => Ceil(x);
    trunc_twice:              Trunc(Trunc(x)) => Trunc(x);
    fclamp_twice:             FClamp(FClamp(x, y, z), y, z) => FClamp(x, y, z), needs NO_NAN | NO_SIGNED_ZERO;
    nclamp_twice:             NClamp(NClamp(x, y, z), y, z) => NClamp(x, y, z), needs NO_SIGNED_ZERO;
    mix_same:                 FMix(x, x, y) => x, needs TRANSFORM | NO_NAN | NO_INF | NO_SIGNED_ZERO;
    mix_at_zero:              FMix(x, y, 0.0) => x, needs NO_NAN | NO_INF | NO_SIGNED_ZERO;
    mix_at_one:               FMix(x, y, 1.0) => y, needs NO_NAN | NO_INF | NO_SIGNED_ZERO;
    first_power:              Pow(x, 1.0) => x, needs TRANSFORM;
    second_power:             Pow(x, 2.0) => FMul(x, x), needs TRANSFORM;
};
